"""The default outline: each edge of a horizontal finger, traced as one smooth path."""

import numba
import numpy as np
from scipy import ndimage

from fvlib.arrays import BoolArray, FloatArray, IntArray
from fvlib.errors import AcquisitionError
from fvlib.regions.outline import Outline
from fvlib.regions.resize import resize

GRID = 128  # edges are traced on a square of this size, whatever the image's
REACH = 84  # rows of the grid, from its own side, in which an edge may lie
NARROWEST = 24  # rows of the grid that a finger fills at the least
STRONG_EDGE = 0.02  # sharpness (in √grey a row) at which an edge's reward levels off
FAINT_EDGE = 0.004  # sharpness under which there is no edge
SHADOWING = 3.0  # how fast an edge loses reward behind another that is nearer the centre
OUT_OF_FRAME = 0.4  # reward for running along the border
BACKLIGHT = 0.75  # least √grey of a bright background, with the image's brightest pixel at 1
STEP_COST = 0.08  # times the square of the rows moved in one column

Edge = tuple[FloatArray, FloatArray]  # row and sharpness in each column


def traced_outline(image: FloatArray) -> Outline:
    """Trace both edges, for a finger brighter than its background and for a darker one; keep the sharper."""
    grey = np.sqrt(resize(image, (GRID, GRID)).clip(0) / max(image.max(), 1e-6))
    # Closing erases the veins, whose sides would pass for the edges of a dark finger.
    bright, dark = _edges(grey), _edges(-ndimage.grey_closing(grey, (9, 1)))
    backlit = _sharpness(dark) > _sharpness(bright) and _all_brighter_outside(grey, dark)
    (top, top_sharpness), (bottom, bottom_sharpness) = dark if backlit else bright
    top_seen, bottom_seen = top_sharpness > FAINT_EDGE, bottom_sharpness > FAINT_EDGE
    top, bottom = _continued(top, top_seen), GRID - 1 - _continued(bottom, bottom_seen)
    in_view = (top_seen & (top > 2)) | (bottom_seen & (bottom < GRID - 3))
    if in_view.mean() < 0.3 or np.median(bottom - top) < NARROWEST:
        raise AcquisitionError("no finger edges found; if the images are regions already, say cropped")

    rows, columns = image.shape
    x, grid_x = np.arange(columns), (np.arange(GRID) + 0.5) * columns / GRID - 0.5
    top, bottom = (np.interp(x, grid_x, (edge + 0.5) * rows / GRID - 0.5) for edge in (top, bottom))
    y = np.arange(rows)[:, None]
    # Huang et al. 2010: the axis is the line fitted to the edges' midpoints.
    tilt = np.arctan(np.polyfit(x, (top + bottom) / 2, 1)[0])
    return Outline((y >= top) & (y <= bottom), top, bottom, tilt)


def _edges(grey: FloatArray) -> tuple[Edge, Edge]:
    """The upper and lower edges of a bright band, each counted from its own side."""
    slope = ndimage.gaussian_filter(grey, (0.8, 1.0), order=(1, 0), mode="nearest")
    slopes = slope, -slope[::-1]
    edges = [_trace(side, REACH) for side in slopes]
    # The inner side of one edge's glow can pass for the other edge, so the fainter keeps its distance.
    fainter = int(edges[1][1].mean() < edges[0][1].mean())
    room = GRID - 1 - edges[1 - fainter][0] - NARROWEST
    if (edges[fainter][0] > room).mean() > 0.25:  # less than that may be a fingertip
        edges[fainter] = _trace(slopes[fainter], int(room.min()))
    return edges[0], edges[1]


def _sharpness(edges: tuple[Edge, Edge]) -> float:
    return float(np.mean([sharpness for _, sharpness in edges]))


def _all_brighter_outside(grey: FloatArray, edges: tuple[Edge, Edge]) -> bool:
    """Tells a bright background from a lamp or a glowing edge with darkness beyond it."""
    y = np.arange(GRID)[:, None]
    outside = (y < edges[0][0]) | (y[::-1] < edges[1][0])
    if not 0.1 < outside.mean() < 0.9:
        return False
    dim, typical = np.quantile(grey[outside], (0.2, 0.5))
    return bool(typical > BACKLIGHT and dim > np.median(grey[~outside]))


def _trace(slope: FloatArray, reach: int) -> Edge:
    """The upper edge's row in each column (−1 where it is out of frame), and its sharpness there."""
    rising = slope.clip(0)
    # Shading and the glow inside an edge rise too, but gradually.
    sharpness = (rising - ndimage.grey_opening(rising, (11, 1), mode="constant"))[:reach]
    sharpness = np.vstack([np.zeros(GRID), sharpness])
    reward = np.tanh(sharpness / STRONG_EDGE) + 0.1 * sharpness / STRONG_EDGE
    reward[0] = OUT_OF_FRAME
    strong = np.where(sharpness > STRONG_EDGE, sharpness, 0)
    reward[1:-4] *= np.exp(-SHADOWING * np.cumsum(strong[::-1], axis=0)[::-1][5:])
    path = _best_path(reward)
    return path - 1.0, sharpness[path, np.arange(GRID)]


def _continued(edge: FloatArray, seen: BoolArray) -> FloatArray:
    """The edge, smoothed, and carried on in a straight line where it has left the frame."""
    outside = edge < 0
    if outside.any() and seen.mean() > 0.25:
        x = np.arange(GRID)
        edge = np.where(outside, np.polyval(np.polyfit(x[seen], edge[seen], 1), x).clip(max=-1), edge)
    return ndimage.gaussian_filter1d(edge, 2, mode="nearest")


@numba.njit(nogil=True, cache=True)
def _best_path(reward: FloatArray) -> IntArray:
    """One row a column, maximising the reward less the cost of its steps (dynamic programming)."""
    rows, columns = reward.shape
    total, origin = reward.T.copy(), np.zeros((columns, rows), np.int64)
    for x in range(1, columns):
        for y in range(rows):
            best = -np.inf
            for before in range(max(0, y - 2), min(rows, y + 3)):
                value = total[x - 1, before] - STEP_COST * (y - before) ** 2
                if value > best:
                    best, origin[x, y] = value, before
            total[x, y] += best
    path = np.empty(columns, np.int64)
    path[-1] = total[-1].argmax()
    for x in range(columns - 1, 0, -1):
        path[x - 1] = origin[x, path[x]]
    return path
