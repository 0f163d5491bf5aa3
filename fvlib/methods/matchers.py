"""The choice of matcher for a code."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray, Shape
from fvlib.errors import require_choice
from fvlib.evaluation.trials import DATABASE_A
from fvlib.matching.correlation import check_shift
from fvlib.matching.hamming import PAPER_SHIFT, shifted_hamming
from fvlib.matching.miura import MIURA_SHIFT, miura_distance
from fvlib.matching.subregion import (
    GLOBAL_SHIFT,
    SHAPE_WINDOW,
    WINDOW_SHIFT,
    Features,
    every_pair,
    global_distances,
    local_distances,
)
from fvlib.methods.method import Codes
from fvlib.regions.batch import Regions
from fvlib.regions.roi import PAPER_SHAPE
from fvlib.settings import Settings
from fvlib.tiles import by_pairs
from fvlib.veins.sift import find_keypoints

SHAPES = {2019: PAPER_SHAPE, 2013: DATABASE_A.shape}
# Each matcher's paper, and its range of shifts there.
MATCHERS = {
    "hamming": (2019, PAPER_SHIFT),
    "miura": (2019, MIURA_SHIFT),
    "subregion": (2013, WINDOW_SHIFT),
    "global": (2013, GLOBAL_SHIFT),
}


@dataclass(frozen=True)
class Matcher:
    """A matcher, at the size of `paper`'s regions."""

    name: str
    paper: int
    max_shift: Shape

    @property
    def thickens(self) -> bool:
        """Whether it takes a baseline's thickened lines. Miura's matcher is made for thin ones."""
        return self.name != "miura"

    def templates(self, codes: BoolArray, regions: Regions) -> Codes:
        """What `code_distances` takes: the codes, with keypoints if the matcher needs them."""
        if self.name != "subregion":
            return codes
        return Features(codes[:, None].astype(np.uint8), find_keypoints(regions.images, regions.masks))

    def code_distances(self, gallery: Codes, probes: Codes) -> FloatArray:
        if self.name != "subregion":
            return self.distances(gallery, probes)
        return self.feature_distances(gallery, probes, [SHAPE_WINDOW])[..., 1]

    def distances(self, gallery: Codes, probes: Codes) -> FloatArray:
        """(gallery, probes) distances between two stacks of codes, for any matcher but `subregion`."""
        if self.name == "global":
            pairs = every_pair(len(gallery), len(probes))
            return global_distances(gallery, probes, pairs, self.max_shift).reshape(len(gallery), len(probes))
        function = shifted_hamming if self.name == "hamming" else miura_distance
        return by_pairs(function, gallery, probes, self.max_shift)

    def feature_distances(self, gallery: Features, probes: Features, windows: Sequence[Shape]) -> FloatArray:
        """`pair_distances` for all pairs, as (gallery, probes, 1 + codes)."""
        distances = self.pair_distances(gallery, probes, every_pair(len(gallery), len(probes)), windows)
        return distances.reshape(len(gallery), len(probes), 1 + len(windows))

    def pair_distances(
        self, gallery: Features, probes: Features, pairs: IntArray, windows: Sequence[Shape]
    ) -> FloatArray:
        """The SIFT distance and then each code's, by sub-regions or globally, as (pairs, 1 + codes)."""
        if self.name == "subregion":
            sizes = [rescaled(window, 2013, self.paper) for window in windows]
            fallback = rescaled(GLOBAL_SHIFT, 2013, self.paper)
            return local_distances(gallery, probes, pairs, sizes, self.max_shift, fallback)
        whole = (
            global_distances(gallery.codes[:, k], probes.codes[:, k], pairs, self.max_shift)
            for k in range(len(windows))
        )
        return np.column_stack([local_distances(gallery, probes, pairs, []), *whole])


def choose_matcher(
    settings: Settings, paper: int, binary: bool = True, shape: Shape | None = None
) -> Matcher:
    """The matcher and range that `settings` name, else the paper's. Only binary codes suit the 2019 ones."""
    own = "hamming" if paper == 2019 else "subregion"
    name, chosen_shift = settings.matcher or own, settings.max_shift
    require_choice("matcher", name, MATCHERS)
    if MATCHERS[name][0] == 2019 and not binary:
        name, chosen_shift = own, ()
    home, usual = MATCHERS[name]
    rows, columns = chosen_shift or rescaled(usual, home, paper)
    check_shift((rows, columns), shape or SHAPES[paper], sides=1 if name == "hamming" else 2)
    return Matcher(name, paper, (rows, columns))


def rescaled(lengths: Shape, home: int, paper: int) -> Shape:
    """Lengths from one paper's regions, as the same shares of another's."""
    rows, columns = np.rint(np.multiply(lengths, SHAPES[paper]) / SHAPES[home]).astype(int).tolist()
    return rows, columns
