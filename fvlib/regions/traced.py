"""The default outline: the band that shows tissue, and where it ends."""

import cv2
import numpy as np

from fvlib.arrays import FloatArray, Shape, median, share
from fvlib.errors import AcquisitionError
from fvlib.regions.bands import Band, is_backlit, levelled_band
from fvlib.regions.edges import COLUMNS, GRID, NARROWEST, trace_edges
from fvlib.regions.outline import Outline, fit_line
from fvlib.regions.tissue import shows_tissue

CLEAR_CONTRAST = 0.08  # in √grey, between the finger and the background beside it
VEIN_DEPTH = 0.1  # in √grey: a deeper valley may be the gap beside a lamp or another finger


def traced_outline(image: FloatArray) -> Outline:
    """Trace both edges, for a finger brighter than its background and for a darker one; keep the better."""
    grey = _small_copy(image)
    # Closing erases the veins, whose sides would pass for edges.
    closed = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((9, 1), np.uint8))
    bright, dark = levelled_band(np.minimum(closed, grey + VEIN_DEPTH)), levelled_band(-closed)
    # Where one edge is out of frame, the background is as good a band as the finger, but has no texture.
    bands = (dark, bright) if is_backlit(dark, bright) else (bright, dark)
    for band in bands:
        outline = _outline(band, image.shape)
        if outline and shows_tissue(image, outline):
            return outline
    raise AcquisitionError("no finger found; if the images are regions already, say cropped")


def _small_copy(image: FloatArray) -> FloatArray:
    """√grey on the grid, with the brightest pixel at 1. The root lets a dim edge count."""
    box = [size // GRID | 1 for size in image.shape[::-1]]  # against aliasing; faster than INTER_AREA
    small = cv2.resize(cv2.blur(image, box), (GRID, GRID))
    return np.sqrt(np.maximum(small, 0) / max(small.max(), 1e-6))


def _outline(band: Band, shape: Shape) -> Outline | None:
    """The band in the image's own pixels, unless it is too faint, short or narrow for a finger."""
    top, bottom = band.lines()
    in_view = [edge.seen & (edge.depth > 2) for edge in (band.top, band.bottom)]
    if share(in_view[0] | in_view[1]) < 0.3 or median(bottom - top) < NARROWEST:
        return None
    start, stop = _extent(band, top, bottom)
    if stop - start < 0.3 * GRID:
        return None
    tip, body = 0, COLUMNS[start:stop]
    if stop - start < GRID:  # what lies beyond a fingertip must not draw the edges away from it
        band = Band(band.grey, band.slope, *trace_edges(band.grey, band.top.frame, slice(start, stop)))
        top, bottom = band.lines()
        widths = (bottom - top)[start:stop]
        if (width := median(widths)) < NARROWEST:
            return None
        narrow = widths < 0.8 * width
        tip = int(narrow[-1] and stop < GRID) - int(narrow[0] and start > 0)
        body = body[~narrow] if tip else body

    rows, columns = shape
    x = np.arange(columns, dtype=float)
    grid_x = (COLUMNS + 0.5) * columns / GRID - 0.5
    top, bottom = ((edge - band.top.frame + 0.5) * rows / GRID - 0.5 for edge in (top, bottom))
    # Huang et al. 2010: the axis is the line fitted to the edges' midpoints.
    slope, _ = fit_line(grid_x[body], (top + bottom)[body] / 2)
    tilt = np.arctan(slope)
    top, bottom = np.interp(x, grid_x, top), np.interp(x, grid_x, bottom)
    shown = (x > start * columns / GRID - 0.5) & (x < stop * columns / GRID - 0.5)
    return Outline(top, np.where(shown, np.maximum(bottom, top), top), tilt, tip, band.certainty)


def _extent(band: Band, top: FloatArray, bottom: FloatArray) -> tuple[int, int]:
    """The run of columns that shows the finger: it differs from the background there, or has an edge."""
    upper, lower = median(top), median(bottom)
    middle = int((upper + lower) / 2)
    background = median(band.across(-4))
    core = cv2.reduce(band.grey[max(0, middle - 3) : middle + 4], 0, cv2.REDUCE_AVG)[0] - background
    contrast = median(core)
    if abs(contrast) <= CLEAR_CONTRAST:
        return 0, GRID
    evidence = core / contrast > 0.3
    if share(evidence) == 1:
        return 0, GRID
    for edge, outwards in ((band.top, upper - top), (band.bottom, bottom - lower)):
        if edge.seen.any():
            sharp = edge.sharpness > 0.3 * median(edge.sharpness[edge.seen])
            evidence |= sharp & (abs(outwards) < 0.15 * (lower - upper))
    gain = np.append(0, np.cumsum(2 * evidence - 1))
    stop = int((gain - np.minimum.accumulate(gain)).argmax())
    return int(gain[: stop + 1].argmin()), stop
