"""A band between two traced edges, bright or dark, and how well the image supports them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray, median, share
from fvlib.regions.edges import COLUMNS, GRID, STRONG_EDGE, Edge, trace_edges
from fvlib.regions.outline import fit_line

LEVEL_ENOUGH = 0.25  # rows of the grid a column
BACKLIGHT = 0.78  # least √grey of a bright background
UNSEEN = 0.45  # the support of an edge that is out of frame
FROM_CENTRE = COLUMNS - (GRID - 1) / 2
MIDDLE_HALF = abs(FROM_CENTRE) < GRID / 4


@dataclass(frozen=True)
class Band:
    """Two edges on a grid that was sheared by `slope`, and negated if the finger is the darker."""

    grey: FloatArray
    slope: float
    top: Edge
    bottom: Edge

    def support(self, columns: IntArray) -> float:
        """The share of both edges that is sharp there. An edge out of frame is neither right nor wrong."""
        total = np.zeros(GRID)
        for edge, grey in self.sides:
            sharpness = edge.sharpness * _is_step(edge, grey) if self.dark else edge.sharpness
            total += np.where(edge.outside, UNSEEN, sharpness / (sharpness + STRONG_EDGE / 2))
        # A dark band needs a bright ground on both sides. Else it may be the gap beside a lamp.
        grounds = (-median(edge.level(grey, -4)[edge.seen]) for edge, grey in self.sides if edge.seen.any())
        unlit = self.dark and min(grounds, default=0) < BACKLIGHT
        return float(total[columns].mean() / 2) * (0.8 if unlit else 1)

    @property
    def soft(self) -> bool:
        """Whether the edges are only a fading of the light."""
        return median(np.maximum(self.top.sharpness, self.bottom.sharpness)) < 1.5 * STRONG_EDGE

    @cached_property
    def dark(self) -> bool:
        return bool(self.grey.sum() < 0)

    @property
    def sides(self) -> tuple[tuple[Edge, FloatArray], ...]:
        return (self.top, self.grey), (self.bottom, self.grey[::-1])

    def lines(self) -> tuple[FloatArray, FloatArray]:
        """The two edges as smooth rows of the grid."""
        return _continued(self.top, self.slope), len(self.grey) - 1 - _continued(self.bottom, self.slope)

    def across(self, inwards: int, columns: BoolArray = MIDDLE_HALF) -> FloatArray:
        """The grey values some rows inside the edges, or outside them."""
        values = [edge.level(grey, inwards)[edge.seen & columns] for edge, grey in self.sides]
        return np.concatenate(values) if any(map(len, values)) else np.zeros(1)


def levelled_band(grey: FloatArray) -> Band:
    """Tracing takes the finger to lie along the middle row, so a tilted one is sheared and traced again."""
    slope, sheared, frame = 0.0, grey, np.zeros(GRID)
    for _ in range(3):
        band = Band(sheared, slope, *trace_edges(sheared, frame))
        rise = np.concatenate([_rises(band.top), -_rises(band.bottom)])
        if len(rise) < 16:
            break
        remaining_slope = float(rise.sum()) / len(rise)
        if abs(remaining_slope) < LEVEL_ENOUGH:
            break
        slope += remaining_slope
        padding = int(abs(slope) * GRID / 2 + 1)
        frame = padding - slope * FROM_CENTRE
        shear = np.array([[1, 0, 0], [slope, 1, -frame[0]]])
        size = (GRID, GRID + 2 * padding)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        sheared = cv2.warpAffine(grey, shear, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return band


def _rises(edge: Edge) -> FloatArray:
    """Rows a column, over each stretch of 8 columns whose two ends are seen."""
    both_seen = edge.seen[8:] & edge.seen[:-8]
    return (edge.rows[8:] - edge.rows[:-8])[both_seen] / 8


def _is_step(edge: Edge, grey: FloatArray) -> BoolArray:
    """The inner side of a glowing edge falls as far as a step, but slowly."""
    outside, near, far = (edge.level(grey, rows) for rows in (-3, 3, 12))
    return near - outside > 0.55 * (far - outside)


def _continued(edge: Edge, slope: float) -> FloatArray:
    """The edge, smoothed, and carried on in a straight line where it has left the frame."""
    rows, seen, beyond = edge.rows, edge.seen, edge.frame - 1
    if np.count_nonzero(edge.outside):
        if share(seen) > 0.25:
            rise, start = fit_line(COLUMNS[seen], rows[seen])
            beyond = np.minimum(beyond, start + rise * COLUMNS)
        elif slope and share(seen) > 0.08:
            beyond = np.minimum(beyond, median(rows[seen]))
        rows = np.where(edge.outside, beyond, rows)
    return cv2.GaussianBlur(rows[None], (17, 1), 2, borderType=cv2.BORDER_REPLICATE)[0]
