"""Tracing the two edges of a level, bright band, each as one smooth path across a square grid."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray, median, share
from fvlib.compute.kernels import kernel

GRID = 128  # edges are traced on a square of this size, whatever the image's
PAST_MIDDLE = 20  # rows by which an edge may lie beyond the middle one
NARROWEST = 24  # rows of the grid that a finger fills at the least
STRONG_EDGE = 0.02  # sharpness (in √grey a row) at which an edge's reward levels off
SHARP_EDGE = 0.05  # sharpness that no vein reaches
FAINT_EDGE = 0.004  # sharpness under which there is no edge
SHADOWING = 3.0  # how fast an edge loses reward behind another that is nearer the centre
OUT_OF_FRAME = 0.4  # reward for running along the border
STEP_COST = 0.08  # times the square of the rows moved in one column
STEP_COSTS = (STEP_COST * np.arange(-2, 3) ** 2).astype(np.float32)
COLUMNS = np.arange(GRID)
ALONG_EDGE = cv2.getGaussianKernel(9, 1.0)
ACROSS_EDGE = cv2.getGaussianKernel(7, 0.8) * np.arange(-3, 4)[:, None] / 0.8**2  # a Gaussian's derivative


@dataclass(frozen=True)
class Edge:
    """In each column: the edge's row, counted from its own side, its sharpness, and if it is out of frame."""

    rows: FloatArray
    sharpness: FloatArray
    outside: BoolArray
    frame: FloatArray  # the row at which the image begins

    @cached_property
    def seen(self) -> BoolArray:
        return self.sharpness > FAINT_EDGE

    @cached_property
    def depth(self) -> FloatArray:
        """Rows from the image's border."""
        return self.rows - self.frame

    def level(self, grey: FloatArray, inwards: int) -> FloatArray:
        """The grey values some rows inside the edge, or outside it. `grey` has the edge's side on top."""
        return grey[np.minimum(np.maximum(self.rows.astype(int) + inwards, 0), len(grey) - 1), COLUMNS]


def trace_edges(grey: FloatArray, frame: FloatArray, columns: slice = slice(GRID)) -> tuple[Edge, Edge]:
    """The upper and lower edges, as `columns` show them.

    `frame` has the image's first row in each column, which a shear moves.
    """
    reach = len(grey) // 2 + PAST_MIDDLE
    start, stop, _ = columns.indices(GRID)
    slope = cv2.sepFilter2D(grey, -1, ALONG_EDGE, ACROSS_EDGE, borderType=cv2.BORDER_REPLICATE)
    sharpness = edge_sharpness(slope[: reach + 10]), edge_sharpness(-slope[::-1][: reach + 10])
    frames = frame, frame[::-1].copy()

    def trace(side: int, rows: int) -> Edge:
        return _best_edge(sharpness[side][:rows], frames[side], start, stop)

    edges = [trace(0, reach), trace(1, reach)]
    # The inner side of one edge's glow can pass for the other edge, so the fainter keeps its distance.
    fainter = int(edges[1].sharpness.sum() < edges[0].sharpness.sum())
    room = (len(grey) - 1 - edges[1 - fainter].rows - NARROWEST)[columns]
    if share(edges[fainter].rows[columns] > room) > 0.25:  # less than that may be a fingertip
        edges[fainter] = trace(fainter, max(1, int(room.min())))
    # With the true edge out of frame, a vein is the next best thing. It has the same tissue on both sides.
    edge = edges[fainter]
    upright = grey[::-1] if fainter else grey
    if edge.sharpness.sum() < SHARP_EDGE * (stop - start) and median(edge.depth) > 10:
        inside = np.maximum(edge.level(upright, 3), edge.level(upright, 8))
        # A finger that is partly inserted has no edge in the other columns.
        beside = edges[1 - fainter].seen if share(edges[1 - fainter].seen) > 0.25 else columns
        if median((inside - edge.level(upright, -10))[beside]) < SHARP_EDGE:
            edges[fainter] = Edge(frames[fainter] - 1, np.zeros(GRID), np.ones(GRID, bool), frames[fainter])
    return edges[0], edges[1]


def at_rows(grey: FloatArray, rows: FloatArray) -> FloatArray:
    """The grey values along (lines, columns), each of which has its own row in each column."""
    columns = np.empty(rows.shape, np.float32)
    columns[:] = COLUMNS
    return cv2.remap(
        grey, columns, rows.astype(np.float32), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )


def edge_sharpness(slope: FloatArray, widest: int = 11) -> FloatArray:
    """Shading and the glow inside an edge rise too, but gradually: a top-hat removes them."""
    return cv2.morphologyEx(
        np.maximum(slope, 0), cv2.MORPH_TOPHAT, np.ones((widest, 1), np.uint8), borderValue=0
    )


def _best_edge(sharpness: FloatArray, frame: FloatArray, start: int, stop: int) -> Edge:
    """Row −1 lies above the grid. Only the columns from `start` to `stop` count."""
    reward = np.zeros((len(sharpness) + 1, GRID), np.float32)
    _fill_rewards(reward, sharpness, frame, start, stop, np.ones(GRID, np.float32))
    rows = best_path(cv2.transpose(reward)) - 1
    outside, along = rows < frame - 0.5, np.zeros(GRID)
    along[start:stop] = sharpness[rows, COLUMNS][start:stop]
    along[outside] = 0
    return Edge(rows.astype(float), along, outside, frame)


def best_path(reward: FloatArray) -> IntArray:
    """One row for each of (columns, rows), maximising the reward less the cost of its steps."""
    total = np.full((len(reward), reward.shape[1] + 4), -1e9, np.float32)  # two rows of padding on each side
    total[0, 2:-2] = reward[0]
    path = np.empty(len(reward), np.int64)
    _fill_path(path, reward, total)
    return path


@kernel(fastmath=True, error_model="numpy")
def _fill_rewards(
    reward: FloatArray, sharpness: FloatArray, frame: FloatArray, start: int, stop: int, shade: FloatArray
) -> None:
    """From the centre outwards, as each sharp edge deepens the `shade` behind it."""
    strong = np.float32(STRONG_EDGE)
    for y in range(len(sharpness) - 1, -2, -1):
        for x in range(np.uint64(start), np.uint64(stop)):
            ratio = sharpness[y, x] / strong if y >= 0 else np.float32(0)
            level = min(ratio, np.float32(3))
            levelled_off = level * (27 + level * level) / (27 + 9 * level * level)  # tanh, to within 0.03
            reward[y + 1, x] = OUT_OF_FRAME if y < frame[x] - 0.5 else (levelled_off + 0.1 * ratio) * shade[x]
        if 0 <= y < len(sharpness) - 3:
            for x in range(np.uint64(start), np.uint64(stop)):
                if sharpness[y + 3, x] > strong:
                    shade[x] *= np.exp(np.float32(-SHADOWING) * sharpness[y + 3, x])


@kernel(fastmath=True)
def _fill_path(path: IntArray, reward: FloatArray, total: FloatArray) -> None:
    """The best `total` that reaches each place, and then the way back from the best in the last column."""
    columns, rows = reward.shape
    for x in range(1, columns):
        for y in range(np.uint64(rows)):
            best = total[x - 1, y] - STEP_COSTS[0]
            for step in range(np.uint64(1), np.uint64(5)):
                best = max(best, total[x - 1, y + step] - STEP_COSTS[step])
            total[x, y + np.uint64(2)] = reward[x, y] + best
    row = 0
    for y in range(rows):
        if total[-1, y + 2] > total[-1, row + 2]:
            row = y
    path[-1] = row
    for x in range(columns - 2, -1, -1):
        before = 0
        for back in range(1, 5):
            if total[x, row + back] - STEP_COSTS[back] > total[x, row + before] - STEP_COSTS[before]:
                before = back
        path[x] = row = row - 2 + before
