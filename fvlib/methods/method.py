"""What a method is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fvlib.arrays import Arrays, BoolArray, FloatArray, Shape
from fvlib.compute.place import Compute
from fvlib.matching.subregion import Features
from fvlib.methods.matchers import Codes, Matcher
from fvlib.methods.parameters import Parameters, number
from fvlib.methods.user_code import name_of
from fvlib.regions.roi import PAPER_SHAPE
from fvlib.regions.stack import Regions

Roi = str | Callable[[FloatArray], Any]  # a kind of region, or a user's function that finds one
THICKEST = 50  # pixels


def has_pattern(codes: Codes, masks: BoolArray) -> BoolArray:
    """Whether each image's codes vary over its finger. Two constant codes would match perfectly."""
    layers = codes.codes if isinstance(codes, Features) else codes[:, None]
    varies = (
        mask.any() and np.ptp(each[:, mask].astype(int), axis=1).all()
        for each, mask in zip(layers, masks, strict=True)
    )
    return np.fromiter(varies, bool)


def thickening_of(parameters: Parameters, usual: float) -> float:
    return number("thickening", parameters.get("thickening", usual), 0, THICKEST)


def thickening_step(radius: float) -> str:
    return f"thickened by {radius:.3g}" if radius >= 1 else "not thickened"


@dataclass(frozen=True)
class Storage:
    """From a model to arrays, and back."""

    save: Callable[[Any], Arrays]
    load: Callable[[Arrays], Any]


@dataclass(frozen=True)
class Method:
    """How regions of `shape` become templates, and how two stacks of those give (gallery, probes) distances.

    `fit` takes training and validation regions, and its model goes to `encode`. `matcher` describes
    `distance`, for results and pictures.
    """

    name: str
    encode: Callable[[Regions, Any], Codes]
    distance: Callable[[Codes, Codes, Compute], FloatArray]
    fit: Callable[[Regions, Regions], Any] | None = None
    shape: Shape = PAPER_SHAPE
    matcher: Matcher = field(default_factory=lambda: Matcher("own"))
    usable: Callable[[Codes, BoolArray], BoolArray] = has_pattern
    unrolled: bool = False  # whether it takes unrolled regions
    roi: Roi = ""  # its own kind of region, in place of the settings'
    # What it is.
    paper: int | None = None
    own: bool = False  # whether any step is a user's code
    network: bool = False  # whether its model is the 2019 paper's
    detector: str = ""  # the built-in method whose first step it has
    parts: tuple[Method, ...] = ()  # of a fusion
    steps: tuple[str, ...] = ()  # between the region and the matcher, in words
    # How it can be changed: `variant(**parameters)` is the same method with others.
    parameters: Parameters = field(default_factory=dict, hash=False)  # the numbers that it works with
    fixed: Parameters = field(default_factory=dict, hash=False)  # those that the user has named
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict, hash=False)  # for tuning
    variant: Callable[..., Method] | None = None
    finish: Callable[[BoolArray, Regions], Codes] | None = None  # from any binary codes to its templates
    # What else it can give.
    maps: Callable[[Regions, Any], FloatArray] | None = None  # before the threshold; higher on veins
    storage: Storage | None = None

    def sized(self, shape: Shape) -> Method:
        """The method for regions of this shape, unless the user has named one."""
        if self.variant is None or "shape" in self.fixed:
            return self
        return replace(self.variant(shape=shape), name=self.name)

    def pipeline(self, roi: str, cropped: bool = False) -> str:
        """Every step from the image to the distance. `roi` is the settings'."""
        if self.parts:
            return f"{self.matcher} of " + " and ".join(f"[{p.pipeline(roi, cropped)}]" for p in self.parts)
        kind = name_of(self.roi or roi)
        if kind == "none":
            region = "image as it is"
        elif cropped:
            region = f"cropped region ({kind})"
        else:
            region = f"{kind} region" + ", unrolled" * self.unrolled
        matcher = [] if self.matcher.name == "own" else [str(self.matcher)]
        return " → ".join(["{}, {} × {}".format(region, *self.shape), *self.steps, *matcher])
