"""Resampling a finger along its own axis."""

import cv2
import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray, Shape, median
from fvlib.compute.kernels import kernel
from fvlib.regions.outline import Outline
from fvlib.regions.quality import NO_FINGER, PoorCaptureError
from fvlib.regions.resize import resize

NEAR_BORDER = 0.06  # of the image's length: a finger that ends this near its border fills the view


class Levelled:
    """The finger between its median edges, less `margin` of its width on each side, at any size."""

    def __init__(self, image: FloatArray, outline: Outline, margin: float) -> None:
        self.image, outline = outline.in_view(image)
        full = full_columns(outline)
        width = median((outline.bottom - outline.top)[full])
        top, bottom = outline.top + margin * width, outline.bottom - margin * width
        first, last = (median(levelled(edge, full, outline.tilt)[0]) for edge in (top, bottom))
        self.across, self.along = (first, last), stretch(outline, full, (first + last) / 2)
        self.finger = top, bottom, full[0], full[-1], np.cos(outline.tilt), np.sin(outline.tilt)
        self.finely: dict[int, FloatArray] = {}  # by the step between samples

    def read(self, shape: Shape) -> tuple[FloatArray, BoolArray]:
        """The region, and its mask."""
        # A sharp image is blurred a little and sampled sparsely, still more finely than the result.
        height, length = self.across[1] - self.across[0], self.along[1] - self.along[0]
        step = max(1, int(min(height / shape[0], length / shape[1]) / 1.5))
        if step not in self.finely:
            image = cv2.blur(self.image, (step | 1, step | 1)) if step > 1 else self.image
            self.finely[step], _ = self._sample(
                image, max(2, round(height / step)), max(2, round(length / step))
            )
        return resize(self.finely[step], shape), self._sample(self.image, *shape)[1]

    def _sample(self, image: FloatArray, rows: int, columns: int) -> tuple[FloatArray, BoolArray]:
        values, inside = np.empty((rows, columns), np.float32), np.empty((rows, columns), bool)
        _sample(
            values, inside, image, centres(*self.across, rows), centres(*self.along, columns), *self.finger
        )
        return values, inside


def align(image: FloatArray, outline: Outline, margin: float, shape: Shape) -> tuple[FloatArray, BoolArray]:
    return Levelled(image, outline, margin).read(shape)


def full_columns(outline: Outline) -> IntArray:
    """The columns in which the finger has at least half its median width."""
    height = outline.bottom - outline.top
    width = median(height[height > 0]) if height.max() > 0 else 0
    full = np.flatnonzero(height >= width / 2)
    if width < 5 or len(full) < 5 or abs(outline.tilt) > np.pi / 4:
        raise PoorCaptureError(NO_FINGER, " that lies along the image")
    return full


def levelled(edge: FloatArray, columns: IntArray, tilt: float) -> tuple[FloatArray, FloatArray]:
    """Where an edge lies in these columns: across the finger's axis, and along it."""
    cos, sin = np.cos(tilt), np.sin(tilt)
    return edge[columns] * cos - columns * sin, columns * cos + edge[columns] * sin


def stretch(outline: Outline, full: IntArray, across: float) -> tuple[float, float]:
    """Where the region starts and stops along the axis.

    It is as long as the scanner's view, so that its scale is the same in every image, and it ends at the
    fingertip if that is in view.
    """
    columns = len(outline.top)
    cos, sin = np.cos(outline.tilt), np.sin(outline.tilt)
    ends = full[[0, -1]] + [-0.5, 0.5]
    if outline.given is not None:
        start, stop = (ends + across * sin) / cos
        return start, stop
    borders = np.array([-0.5, columns - 0.5])
    open_ended = (abs(ends - borders) < NEAR_BORDER * columns) | (np.array([-1, 1]) == outline.tip)
    left, right = np.where(open_ended, borders, ends)
    if outline.tip:
        middle = (ends[int(outline.tip > 0)] + across * sin) / cos - outline.tip * (right - left) / 2
    else:
        middle = ((left + right) / 2 + across * sin) / cos
    return middle - (right - left) / 2, middle + (right - left) / 2


def centres(start: float, stop: float, count: int) -> FloatArray:
    return start + (np.arange(count) + 0.5) * (stop - start) / count


@kernel(fastmath=True)
def _sample(
    values: FloatArray,
    inside: BoolArray,
    image: FloatArray,
    across: FloatArray,
    along: FloatArray,
    top: FloatArray,
    bottom: FloatArray,
    first: int,
    last: int,
    cos: float,
    sin: float,
) -> None:
    """Bilinear samples. One beyond the finger repeats the nearest on it: a flat fill would draw a vein."""
    one, last_row = np.uint64(1), len(image) - 1.001
    for i in range(len(across)):
        for j in range(len(along)):
            wanted_y, wanted_x = across[i] * cos + along[j] * sin, along[j] * cos - across[i] * sin
            x = min(max(wanted_x, first), last - 0.001)
            column = np.uint64(int(x))
            y = min(max(min(max(wanted_y, top[column] + 0.5), bottom[column] - 0.5), 0.0), last_row)
            row = np.uint64(int(y))
            right, down = x - int(x), y - int(y)
            upper = image[row, column] + right * (image[row, column + one] - image[row, column])
            lower = image[row + one, column] + right * (
                image[row + one, column + one] - image[row + one, column]
            )
            values[i, j] = upper + down * (lower - upper)
            inside[i, j] = abs(y - wanted_y) <= 0.5 and abs(x - wanted_x) < 1
