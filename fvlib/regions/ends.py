"""Where a finger ends along its length: at its tip, or behind housing or a dark corner."""

import cv2
import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray, median, share
from fvlib.compute.kernels import kernel
from fvlib.regions.bands import MIDDLE_HALF, Band
from fvlib.regions.edges import COLUMNS, GRID, STRONG_EDGE, at_rows, best_path, edge_sharpness

CLEAR_CONTRAST = 0.08  # in √grey, between the finger and the background beside it
LINES = 40  # along the finger, on each of which an end is sought
DEEPEST = 48  # columns of the grid from the border
SLIVER = 2  # columns: cutting so little off a part of the width would leave a notch that does more harm
SHARP_END = 0.012  # in √grey a column: the light of a joint fades more slowly
DARKER, BRIGHTER = 0.75, 1.2  # in √grey: all that lies beyond an end, over the finger just before it
ACROSS = np.linspace(0.05, 0.95, LINES, dtype=np.float32)[:, None]


def extent(band: Band, top: FloatArray, bottom: FloatArray) -> tuple[int, int]:
    """The run of columns that shows the finger: it differs from the background there, or has an edge."""
    edged = _with_edges(band)
    upper, lower = median(top[edged]), median(bottom[edged])
    middle = int((upper + lower) / 2)
    background = median(band.across(-4, MIDDLE_HALF if edged.all() else edged))
    core = cv2.reduce(band.grey[max(0, middle - 3) : middle + 4], 0, cv2.REDUCE_AVG)[0] - background
    contrast = median(core[edged])
    if abs(contrast) <= CLEAR_CONTRAST:
        return 0, GRID
    evidence = core / contrast > 0.3
    if evidence.all():
        return 0, GRID
    for edge, outwards in ((band.top, upper - top), (band.bottom, bottom - lower)):
        if (edged & edge.seen).any():
            sharp = edge.sharpness > 0.3 * median(edge.sharpness[edged & edge.seen])
            evidence |= sharp & edge.seen & (abs(outwards) < 0.15 * (lower - upper))
    gain = np.append(0, np.cumsum(2 * evidence - 1))
    stop = int((gain - np.minimum.accumulate(gain)).argmax())
    return int(gain[: stop + 1].argmin()), stop


def _with_edges(band: Band) -> BoolArray:
    """The columns of a finger that is only partly inserted, where both edges stop together. Otherwise all."""
    # Edges that run near the border may only be leaving the frame.
    top, bottom = ((edge.sharpness > STRONG_EDGE / 2) & (edge.depth > 5) for edge in (band.top, band.bottom))
    is_short = share(top | bottom) < 0.65 and share(top & bottom) > max(0.1, 0.6 * share(top | bottom))
    return top & bottom if is_short else np.ones(GRID, bool)


def within_ends(band: Band, top: FloatArray, bottom: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The edges, drawn in to whatever cuts across the finger. They meet where none of it is left."""
    lines = cv2.transpose(abs(at_rows(band.grey, top + ACROSS * (bottom - top))))
    first, last = _end(lines), _end(lines[::-1].copy())
    if not (first.any() or last.any()):
        return top, bottom
    shown: BoolArray = (first[:, None] <= COLUMNS) & (GRID - last[:, None] > COLUMNS)
    above, below = shown.argmax(axis=0) / LINES, shown[::-1].argmax(axis=0) / LINES
    new_top = top + above * (bottom - top)
    return new_top, np.where(shown.any(axis=0), bottom - below * (bottom - top), new_top)


def _end(lines: FloatArray) -> IntArray:
    """On each of (columns, lines), how many of the first columns lie beyond the finger, as a smooth path."""
    near, unlike = lines[: DEEPEST + 4], np.empty((DEEPEST, LINES), bool)
    _mark_unlike(unlike, near, lines[DEEPEST:-DEEPEST].mean(axis=0))
    if np.count_nonzero(unlike) < LINES / 4:
        return np.zeros(LINES, int)
    sharpness = edge_sharpness(abs(cv2.Sobel(near, -1, 0, 1, scale=1 / 8)))[:DEEPEST]
    reward = np.tanh(sharpness / SHARP_END) * unlike - np.float32(0.3)
    reward[0] = 0  # the finger leaves the view
    path = best_path(np.ascontiguousarray(reward.T))
    if path.max() <= SLIVER and share(path > 0) < 0.75:
        return np.zeros(LINES, int)
    return np.where(path > 0, path + 2, 0)  # the step's soft side goes too


@kernel()
def _mark_unlike(unlike: BoolArray, near: FloatArray, middle: FloatArray) -> None:
    """Where all that lies further out on a line is darker than the finger just within, or all is brighter."""
    for line in range(LINES):
        darkest = brightest = near[0, line]
        for x in range(DEEPEST):
            outer, inner = near[max(x - 3, 0), line], near[x + 4, line]
            darkest, brightest = min(darkest, outer), max(brightest, outer)
            tissue = max(inner, middle[line])  # all is brighter than a bold vein
            unlike[x, line] = (brightest < np.float32(DARKER) * inner) | (
                darkest > np.float32(BRIGHTER) * tissue
            )
