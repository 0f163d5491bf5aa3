"""A finger's surface, unrolled as a cone's, so that a roll of the finger becomes a shift."""

import cv2
import numpy as np

from fvlib.arrays import BoolArray, FloatArray, Shape
from fvlib.regions.align import centres, full_columns, levelled, stretch
from fvlib.regions.outline import Outline, fit_line

REACH = 0.92  # of the way from the axis to each edge
ANGLE = 1.0  # radians round the finger, either way, that the rows are spread over
RIM = 0.04  # of the width: nearer an edge than this, a pixel is not trusted


def unroll(image: FloatArray, outline: Outline, shape: Shape) -> tuple[FloatArray, BoolArray]:
    """The surface between two straight lines fitted to the edges, and which of its pixels are in view."""
    image, outline = outline.in_view(image)
    full = full_columns(outline)
    cos, sin = np.cos(outline.tilt), np.sin(outline.tilt)
    top_across, top_along = levelled(outline.top, full, outline.tilt)
    bottom_across, bottom_along = levelled(outline.bottom, full, outline.tilt)
    axis = float(np.median(top_across) + np.median(bottom_across)) / 2
    start, stop = stretch(outline, full, axis)
    u = centres(start, stop, 2 * shape[1])
    # A rounded fingertip or a dark corner would bend the lines.
    height = bottom_across - top_across
    body = height >= (0.8 * np.median(height) if len(full) < image.shape[1] else 0)
    top_slope, top_offset = fit_line(top_along[body], top_across[body])
    bottom_slope, bottom_offset = fit_line(bottom_along[body], bottom_across[body])
    top = top_offset + top_slope * u
    bottom = bottom_offset + bottom_slope * u

    turn = REACH * np.sin(centres(-ANGLE, ANGLE, 2 * shape[0]))[:, None] / np.sin(ANGLE)
    v = (top + bottom) / 2 + turn * (bottom - top) / 2
    y, x = (v * cos + u * sin).astype(np.float32), (u * cos - v * sin).astype(np.float32)
    box = max(1, int((stop - start) / shape[1] / 1.5)) | 1  # against aliasing
    surface = cv2.remap(cv2.blur(image, (box, box)), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    column = np.rint(x).astype(int).clip(0, image.shape[1] - 1)
    rim = RIM * (bottom - top)
    on_finger = (y > outline.top[column] + rim) & (y < outline.bottom[column] - rim)
    in_view = on_finger & (x >= 0) & (x <= image.shape[1] - 1) & (y >= 0) & (y <= len(image) - 1)
    surface = cv2.resize(surface, shape[::-1], interpolation=cv2.INTER_AREA)
    seen = cv2.resize(np.float32(in_view), shape[::-1], interpolation=cv2.INTER_AREA)
    return surface, seen > 0.9
