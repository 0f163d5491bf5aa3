"""What an outline finder returns."""

from dataclasses import dataclass

import numpy as np

from fvlib.arrays import BoolArray, FloatArray
from fvlib.errors import AcquisitionError


@dataclass(frozen=True)
class Outline:
    """A horizontal finger's mask, its edges' rows in each column, and its clockwise tilt in radians.

    An edge may lie outside the image.
    """

    mask: BoolArray
    top: FloatArray
    bottom: FloatArray
    tilt: float


def mask_outline(mask: BoolArray) -> Outline:
    """The outline of a mask, with the tilt that its second moments give."""
    y, x = np.nonzero(mask)
    if len(y) < 25:
        raise AcquisitionError("the finger's mask is empty")
    (yy, xy), (_, xx) = np.cov(y, x)
    top = mask.argmax(axis=0)
    bottom = np.where(mask.any(axis=0), len(mask) - mask[::-1].argmax(axis=0), top)
    return Outline(mask, top - 0.5, bottom - 0.5, 0.5 * np.arctan2(2 * xy, xx - yy))
