"""What an outline finder returns."""

from dataclasses import dataclass, replace

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray
from fvlib.errors import AcquisitionError

View = tuple[slice, slice]  # rows and columns
WHOLE = slice(0, None), slice(0, None)


@dataclass(frozen=True)
class Outline:
    """A horizontal finger's edges, as their rows in each column, and its clockwise tilt in radians.

    An edge may lie outside the image, and the edges meet in a column that shows no finger.
    """

    top: FloatArray
    bottom: FloatArray
    tilt: float
    tip: int = 0  # the side on which a fingertip is in view: −1 left, 1 right, 0 neither
    certainty: float = 1  # from 0 to 1
    given: BoolArray | None = None  # the mask that the edges came from
    view: View = WHOLE  # the image without its housing and margins

    def mask(self, rows: int) -> BoolArray:
        y = np.arange(rows)[:, None]
        if self.given is not None:
            return self.given
        first, stop, _ = self.view[0].indices(rows)
        return (y > self.top) & (y < self.bottom) & (y >= first) & (y < stop)

    def in_view(self, image: FloatArray) -> tuple[FloatArray, Outline]:
        """The view alone, and the outline in its coordinates."""
        rows, columns = self.view
        top, bottom = self.top[columns] - rows.start, self.bottom[columns] - rows.start
        return np.ascontiguousarray(image[self.view]), replace(self, top=top, bottom=bottom, view=WHOLE)


def mask_outline(mask: BoolArray) -> Outline:
    """The outline of a mask, with the tilt that its second moments give."""
    y, x = np.nonzero(mask)
    if len(y) < 25:
        raise AcquisitionError("the finger's mask is empty")
    (yy, xy), (_, xx) = np.cov(y, x)
    top = mask.argmax(axis=0)
    bottom = np.where(mask.any(axis=0), len(mask) - mask[::-1].argmax(axis=0), top)
    return Outline(top - 0.5, bottom - 0.5, 0.5 * np.arctan2(2 * xy, xx - yy), given=mask)


def fit_line(x: FloatArray | IntArray, y: FloatArray) -> tuple[float, float]:
    """The slope and intercept of least squares, in a tenth of `np.polyfit`'s time."""
    x_mean, y_mean = x.sum() / len(x), y.sum() / len(y)
    centred = x - x_mean
    slope = float(centred @ y / max(float(centred @ centred), 1e-9))
    return slope, float(y_mean - slope * x_mean)
