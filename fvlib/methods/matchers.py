"""One small object for each way to compare templates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray, Shape
from fvlib.compute.place import Compute
from fvlib.compute.tiles import by_listed_pairs, by_pairs, image_map
from fvlib.errors import require_choice
from fvlib.matching.correlation import check_shift
from fvlib.matching.elastic import Shortlists, elastic_distances
from fvlib.matching.hamming import PAPER_SHIFT, best_alignment, shifted_hamming
from fvlib.matching.miura import MIURA_SHIFT, miura_alignment, miura_distance
from fvlib.matching.subregion import (
    GLOBAL_SHIFT,
    SHAPE_WINDOW,
    WINDOW_SHIFT,
    Features,
    every_pair,
    global_distances,
    local_distances,
)
from fvlib.methods.designs import DATABASE_A
from fvlib.regions.roi import PAPER_SHAPE
from fvlib.regions.stack import Regions
from fvlib.settings import Settings
from fvlib.veins.sift import Keypoints, joined_keypoints, listed_keypoints

Codes = Any  # one template for each image: an array, or a `Stacked`
SHAPES = {2019: PAPER_SHAPE, 2013: DATABASE_A.shape}


@dataclass(frozen=True)
class Matcher:
    """What a result says of its matcher. `paper` is whose size of region it works on."""

    name: str
    max_shift: tuple[int, ...] = ()
    paper: int = 2019

    on_device: ClassVar[bool] = False  # whether a device that the user names does the work

    @property
    def shifts(self) -> Shape:
        rows, columns = self.max_shift
        return rows, columns

    def __str__(self) -> str:
        return self.name + (" at ±{}/±{}".format(*self.max_shift) if self.max_shift else "")

    def alignment(self, gallery: BoolArray, probe: BoolArray) -> Shape | None:
        """The one shift that lays the probe's code on the gallery's, if the matcher has such a thing."""
        return None

    def shortlists(self, gallery: Codes) -> Callable[[Codes], IntArray]:
        """From one probe to the indices of the gallery's templates that are worth comparing with it."""
        count = len(gallery)
        return lambda _: np.arange(count)


class CodeMatcher(Matcher):
    """A matcher that `--matcher` can name."""

    home: ClassVar[int]  # the paper that has it
    usual_shift: ClassVar[Shape]  # there
    trims: ClassVar[bool] = True  # whether the range of shifts comes off both sides of a code
    thickens: ClassVar[bool] = True  # whether it takes a baseline's lines thickened

    def templates(self, codes: BoolArray, regions: Regions) -> Codes:
        """What `distances` takes."""
        return codes

    def distances(self, gallery: Codes, probes: Codes, compute: Compute) -> FloatArray:
        raise NotImplementedError

    def of_one_code(self, gallery: Features, probes: Features, window: Shape, compute: Compute) -> FloatArray:
        """`distances` for the 2013 paper's templates, which always have keypoints."""
        return self.distances(gallery.codes[:, 0], probes.codes[:, 0], compute)

    def of_pairs(
        self, gallery: Features, probes: Features, pairs: IntArray, windows: Sequence[Shape], compute: Compute
    ) -> FloatArray:
        """The SIFT distance and then each code's, as (pairs, 1 + codes). Only the 2013 matchers have it."""
        raise NotImplementedError

    def of_all_pairs(
        self, gallery: Features, probes: Features, windows: Sequence[Shape], compute: Compute
    ) -> FloatArray:
        """`of_pairs`, as (gallery, probes, 1 + codes)."""
        distances = self.of_pairs(gallery, probes, every_pair(len(gallery), len(probes)), windows, compute)
        return distances.reshape(len(gallery), len(probes), 1 + len(windows))


class Hamming(CodeMatcher):
    home, usual_shift, trims, on_device = 2019, PAPER_SHIFT, False, True

    def distances(self, gallery: Codes, probes: Codes, compute: Compute) -> FloatArray:
        return by_pairs(compute, shifted_hamming, gallery, probes, self.shifts, compute.matching_device)

    def alignment(self, gallery: BoolArray, probe: BoolArray) -> Shape:
        return best_alignment(gallery, probe, self.shifts)


class Miura(CodeMatcher):
    home, usual_shift, thickens, on_device = 2019, MIURA_SHIFT, False, True

    def distances(self, gallery: Codes, probes: Codes, compute: Compute) -> FloatArray:
        return by_pairs(compute, miura_distance, gallery, probes, self.shifts, compute.matching_device)

    def alignment(self, gallery: BoolArray, probe: BoolArray) -> Shape:
        return miura_alignment(gallery, probe, self.shifts)


class Subregion(CodeMatcher):
    home, usual_shift = 2013, WINDOW_SHIFT

    def templates(self, codes: BoolArray, regions: Regions) -> Features:
        return Features(codes[:, None].astype(np.uint8), keypoints_of(regions.images, regions))

    def distances(self, gallery: Features, probes: Features, compute: Compute) -> FloatArray:
        return self.of_one_code(gallery, probes, SHAPE_WINDOW, compute)

    def of_one_code(self, gallery: Features, probes: Features, window: Shape, compute: Compute) -> FloatArray:
        return self.of_all_pairs(gallery, probes, [window], compute)[..., 1]

    def of_pairs(
        self, gallery: Features, probes: Features, pairs: IntArray, windows: Sequence[Shape], compute: Compute
    ) -> FloatArray:
        sizes = [rescaled(window, self.home, self.paper) for window in windows]
        fallback = rescaled(GLOBAL_SHIFT, self.home, self.paper)
        return by_listed_pairs(compute, local_distances, gallery, probes, pairs, sizes, self.shifts, fallback)


class Global(CodeMatcher):
    home, usual_shift = 2013, GLOBAL_SHIFT

    def distances(self, gallery: Codes, probes: Codes, compute: Compute) -> FloatArray:
        pairs = every_pair(len(gallery), len(probes))
        return self.of_codes(gallery, probes, pairs, compute).reshape(len(gallery), len(probes))

    def of_codes(self, gallery: Codes, probes: Codes, pairs: IntArray, compute: Compute) -> FloatArray:
        return by_listed_pairs(compute, global_distances, gallery, probes, pairs, self.shifts)

    def of_pairs(
        self, gallery: Features, probes: Features, pairs: IntArray, windows: Sequence[Shape], compute: Compute
    ) -> FloatArray:
        columns = [by_listed_pairs(compute, local_distances, gallery, probes, pairs, [])]
        for code in range(len(windows)):
            columns.append(self.of_codes(gallery.codes[:, code], probes.codes[:, code], pairs, compute))
        return np.column_stack(columns)


class Elastic(Matcher):
    def distances(self, gallery: IntArray, probes: IntArray, compute: Compute) -> FloatArray:
        return by_pairs(compute, elastic_distances, gallery, probes, self.shifts)

    def shortlists(self, gallery: IntArray) -> Shortlists:
        return Shortlists(gallery, self.shifts)


MATCHERS = {"hamming": Hamming, "miura": Miura, "subregion": Subregion, "global": Global}
PAPERS_OWN = {2019: "hamming", 2013: "subregion"}


def choose_matcher(
    settings: Settings, paper: int, binary: bool = True, shape: Shape | None = None, scaled: bool = True
) -> CodeMatcher:
    """The matcher and range that `settings` name, else the paper's. Only binary codes suit the 2019 ones.

    The usual range is `scaled` to regions of another `shape` than the paper's, or else stays in pixels.
    """
    name, chosen_shift = settings.matcher or PAPERS_OWN[paper], settings.max_shift
    require_choice("matcher", name, MATCHERS)
    if MATCHERS[name].home == 2019 and not binary:
        name, chosen_shift = PAPERS_OWN[paper], ()
    kind = MATCHERS[name]
    shape = shape or SHAPES[paper]
    usual = in_proportion(kind.usual_shift, SHAPES[kind.home], shape if scaled else SHAPES[paper])
    rows, columns = chosen_shift or usual
    check_shift((rows, columns), shape, sides=2 if kind.trims else 1)
    return kind(name, (rows, columns), paper)


def rescaled(lengths: Shape, home: int, paper: int) -> Shape:
    """Lengths from one paper's regions, as the same shares of another's."""
    return in_proportion(lengths, SHAPES[home], SHAPES[paper])


def in_proportion(lengths: Shape, home: Shape, shape: Shape) -> Shape:
    rows, columns = np.rint(np.multiply(lengths, shape) / home).astype(int).tolist()
    return rows, columns


def keypoints_of(images: FloatArray, regions: Regions) -> Keypoints:
    """Of the regions' own images, or of filtered ones."""
    tiles = image_map(regions.compute, listed_keypoints, (images, regions.masks), label="keypoints")
    return joined_keypoints(tiles)
