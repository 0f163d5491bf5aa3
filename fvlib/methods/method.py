"""What a method is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, Shape
from fvlib.compute.place import Compute
from fvlib.matching.subregion import Features
from fvlib.methods.matchers import Codes, Matcher
from fvlib.regions.roi import PAPER_SHAPE
from fvlib.regions.stack import Regions


def has_pattern(codes: Codes, masks: BoolArray) -> BoolArray:
    """Whether each image's codes vary over its finger. Two constant codes would match perfectly."""
    layers = codes.codes if isinstance(codes, Features) else codes[:, None]
    varies = (
        mask.any() and np.ptp(each[:, mask].astype(int), axis=1).all()
        for each, mask in zip(layers, masks, strict=True)
    )
    return np.fromiter(varies, bool)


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
