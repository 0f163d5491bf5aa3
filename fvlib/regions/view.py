"""The scanner's view: what is left of an image without its housing, margins and padding."""

from math import ceil

import cv2
import numpy as np

from fvlib.arrays import BoolArray, FloatArray, median, share
from fvlib.regions.edges import GRID
from fvlib.regions.outline import View

LAYERS = 3  # such as padding, round a margin, round housing
DEEPEST = 0.7  # of the image, from each side
ROUNDING = 1.1 / 255
SMALLEST = 16  # pixels that a view has, each way
EVEN = 0.012  # in √grey: how far a frame's pixels may stray, beyond their noise
STRAIGHT = 0.6  # of a frame's length, along which something else must begin at once
CROOKED = 0.08  # lines of the grid by which that may typically stray from a straight line
SOFTNESS = 4  # lines of the grid over which a frame may fade


def small_copy(image: FloatArray) -> FloatArray:
    """√grey on the grid, with the brightest pixel at 1. The root lets a dim edge count."""
    box = [size // GRID | 1 for size in image.shape[::-1]]  # against aliasing; faster than INTER_AREA
    small = cv2.resize(cv2.blur(image, box), (GRID, GRID))
    return np.sqrt(np.maximum(small, 0) / max(small.max(), 1e-6))


def find_view(image: FloatArray) -> tuple[View, FloatArray]:
    """The view, and its `small_copy`."""
    view, cuts = (slice(0, len(image)), slice(0, image.shape[1])), list(map(_repeated_lines, _sides(image)))
    for _ in range(LAYERS + 1):
        view = _trimmed(view[0], *cuts[:2]), _trimmed(view[1], *cuts[2:])
        grey = small_copy(inner := image[view])
        cuts = [ceil(_frame_lines(side) * inner.shape[n // 2] / GRID) for n, side in enumerate(_sides(grey))]
        if not any(cuts):
            break
    return view, grey


def entry_side(grey: FloatArray) -> int | None:
    """For a `small_copy` that is empty but for a stub at one side: 0 top, 1 bottom, 2 left or 3 right."""
    sides = _sides(cv2.blur(grey, (5, 5)))
    spreads = [np.ptp(side[0]) for side in sides]
    for number, (side, near) in enumerate(zip(sides, spreads, strict=True)):
        flanks = max(spreads[2:] if number < 2 else spreads[:2])
        if near > 0.1 and flanks < 0.4 * near and np.ptp(side[-int(0.4 * GRID) :]) < 0.4 * near:
            return number
    return None


def _trimmed(span: slice, first: int, last: int) -> slice:
    start, stop = span.start + first, span.stop - last
    return slice(start, stop) if stop - start >= SMALLEST else span


def _sides(image: FloatArray) -> tuple[FloatArray, ...]:
    """The image with its top, bottom, left and right side first."""
    return image, image[::-1], image.T, image.T[::-1]


def _repeated_lines(side: FloatArray) -> int:
    """Padding, whose lines are alike. A camera's noise makes true lines differ."""
    if abs(side[0] - side[1]).max() > ROUNDING:
        return 0
    depth = int((abs(side[: int(DEEPEST * len(side))] - side[0]) <= ROUNDING).all(axis=1).argmin())
    # A saturated background is alike too, but a finger enters it bit by bit.
    return depth if share(side[depth] != side[0]) > 0.3 else 0


def _frame_lines(side: FloatArray) -> int:
    """How many lines are of one even grey, if they end in a straight step. A finger's edge never is."""
    border = side[0, 4:-4]
    level, noise = median(border), median(abs(border[1:] - border[:-1]))
    tolerance = EVEN + 1.5 * noise
    if share(abs(border - level) > 2 * tolerance) > 0.1:
        return 0
    lines = cv2.blur(np.ascontiguousarray(side[: int(DEEPEST * GRID) + SOFTNESS + 2]), (7, 1))[:, 4:-4]
    unlike = (abs(lines - level) > tolerance).mean(axis=1)
    depth = int((unlike > 0.1).argmax())
    if not 0 < depth <= DEEPEST * GRID or unlike[depth + 1] < STRAIGHT:
        return 0
    near = lines[depth - 1 : depth + SOFTNESS + 1]
    change = abs(np.diff(near, axis=0)).mean(axis=1)
    steepest = int(change.argmax())
    fading = steepest + int(np.append(change[steepest:] < 0.25 * change[steepest], True).argmax())
    stepping = abs(near[fading] - level) > tolerance
    return depth + fading - 1 if _is_straight(near[: fading + 1], stepping) else 0


def _is_straight(step: FloatArray, where: BoolArray) -> bool:
    """Whether the places at which the light changes lie on a line, to a fraction of a pixel."""
    if share(where) < STRAIGHT:
        return False
    change = abs(np.diff(step[:, where] ** 2, axis=0))
    places, along = np.arange(len(change)) @ change / change.sum(axis=0), np.flatnonzero(where)
    half = len(along) // 2  # medians, because a lamp or a finger may touch the frame
    slope = median((places[-half:] - places[:half]) / (along[-half:] - along[:half]))
    level = places - slope * along
    return median(abs(level - median(level))) < CROOKED
