"""A finger that fades into its background is traced too narrow. Its true edge is a faint step further out."""

import cv2
import numpy as np

from fvlib.arrays import FloatArray
from fvlib.regions.edges import COLUMNS, GRID, at_rows, best_path

REACH = 14  # rows of the grid
FAINT_STEP = 0.006  # sharpness at which a step's reward levels off
OUTWARDS = 0.02  # reward for each row further out, since veins make steps too


def out_to_rims(grey: FloatArray, top: FloatArray, bottom: FloatArray) -> tuple[FloatArray, FloatArray]:
    shown = bottom > top
    upper, lower = top - _to_rim(grey, top), bottom + _to_rim(grey[::-1], GRID - 1 - bottom)
    return upper, np.where(shown, lower, upper)


def _to_rim(grey: FloatArray, edge: FloatArray) -> FloatArray:
    """Rows from the upper edge up to the best step of either kind, or 0 if there is none."""
    smooth = cv2.GaussianBlur(edge[None], (0, 0), 8, borderType=cv2.BORDER_REPLICATE)[0]
    strip = at_rows(grey, smooth - np.arange(-2, REACH + 2)[:, None])
    slope = cv2.Sobel(cv2.blur(strip, (5, 1)), -1, 0, 1, scale=1 / 8)
    reward = np.tanh(abs(slope[2:-2]) / FAINT_STEP)
    path = best_path(np.ascontiguousarray(reward.T + OUTWARDS * np.arange(REACH, dtype=np.float32)))
    if reward[path, COLUMNS].mean() < 0.6:
        return np.zeros(GRID)
    return edge - smooth + cv2.GaussianBlur(path[None].astype(float), (0, 0), 2)[0]
