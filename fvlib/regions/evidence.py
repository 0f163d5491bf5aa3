"""How well an outline explains an image. A finger has texture all over, and no sharp step inside."""

from dataclasses import dataclass

import cv2
import numpy as np

from fvlib.arrays import FloatArray, median
from fvlib.regions.edges import GRID, STRONG_EDGE, edge_sharpness

TEXTURE_SCALE = 3.0  # σ on the grid
NOISE_GAIN = 0.0036  # of the texture filter over a pixel's difference from the next, on white noise
PATCH = (21, 7)
UNLIT, SATURATED = 0.14, 0.99  # in √grey
RIM = 3  # rows inside an edge, where its own step lies
STEP_WEIGHT = 6  # a row that holds a step outweighs this many rows of texture
BESIDE = np.array([[0.04], [0.2], [-0.06], [-0.15]])  # of the width, inside an edge and outside it
CLEAR_CHANGE = 0.24  # in √grey, as a share of the finger's
ROWS = np.arange(GRID, dtype=np.float32)[:, None]


@dataclass(frozen=True)
class Evidence:
    """From 0 to 1 at each pixel of the grid."""

    texture: FloatArray
    steps: FloatArray

    def tissue_share(self, top: FloatArray, bottom: FloatArray) -> float:
        """How much of what lies between two edges is like tissue."""
        inside = (top.astype(np.float32) + RIM < ROWS) & (bottom.astype(np.float32) - RIM > ROWS)
        area = max(int(np.count_nonzero(inside)), 1)
        tissue = float(self.texture[inside].sum() - STEP_WEIGHT * self.steps[inside].sum())
        return max(tissue / area, 0)


def standing_out(grey: FloatArray, top: FloatArray, bottom: FloatArray) -> float:
    """From 0.5 to 1, as the light changes across at least one edge. A vein is no edge."""
    contrast, shown = 0.0, bottom > top
    for edge, inwards in ((top, bottom - top), (bottom, top - bottom)):
        columns = np.flatnonzero(shown & (edge > 0) & (edge < GRID - 1))
        if len(columns) > GRID / 10:
            rows = (edge[columns] + BESIDE * inwards[columns]).astype(int).clip(0, GRID - 1)
            near, far, near_out, far_out = grey[rows, columns]
            change = np.maximum(abs(near - near_out), abs(far - far_out))
            contrast = max(contrast, median(change) / max(median(far), UNLIT))
    return min(max(contrast / CLEAR_CHANGE, 0.5), 1)


def evidence_of(grey: FloatArray, without_veins: FloatArray) -> Evidence:
    # Only change along the finger counts as texture: its edges, lamps and shading run with it.
    smooth = cv2.GaussianBlur(grey, (0, 0), TEXTURE_SCALE)
    curve = abs(cv2.Sobel(smooth, -1, 2, 0, ksize=1))
    noise = abs(cv2.Sobel(grey, -1, 2, 0, ksize=1))
    texture = (cv2.blur(curve, PATCH) / (NOISE_GAIN * cv2.blur(noise, PATCH) + 1e-6) - 1.2).clip(0.3, 1)
    texture[grey > SATURATED] = 0.7  # which tells nothing either way
    texture[grey < UNLIT] = 0
    slope = cv2.Sobel(cv2.blur(without_veins, (5, 1)), -1, 0, 1, scale=1 / 8)
    steps = (edge_sharpness(abs(slope), 5) / STRONG_EDGE - 0.5).clip(0, 1)
    return Evidence(texture, steps)
