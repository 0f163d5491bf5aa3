"""The default outline: the band that shows tissue, and where it ends."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fvlib.arrays import FloatArray, Shape, median, share
from fvlib.regions.bands import BACKLIGHT, Band, levelled_band
from fvlib.regions.edges import COLUMNS, GRID, NARROWEST, trace_edges
from fvlib.regions.ends import extent, within_ends
from fvlib.regions.evidence import evidence_of, standing_out
from fvlib.regions.outline import Outline, View, fit_line
from fvlib.regions.quality import NO_FINGER, PoorCaptureError
from fvlib.regions.rims import out_to_rims
from fvlib.regions.tissue import shows_tissue
from fvlib.regions.view import find_view

VEIN_DEPTH = 0.1  # in √grey: a deeper valley may be the gap beside a lamp or another finger
LAMP_ROWS = 13  # of the grid: a bright strip that is narrower is no finger
OFF_CENTRE = (slice(40, GRID), slice(0, GRID - 40))  # rows in which to seek a finger that misses the middle
MIDDLE_ROWS, SIDE_ROWS = np.s_[48:80], np.r_[:16, -16:0]
USUAL_WIDTH = 44  # rows of the grid: a narrower band is more likely a gap
TIP = 4  # columns over which a fingertip narrows at the least; slanted housing takes fewer
SHORTEST = 0.15  # of the view
RAGGED = 0.15  # of the width: a mean departure from an even taper that halves the certainty
CONVINCING = 0.62  # merit at which no other outline is tried
BEYOND_DOUBT = 0.75  # more than an outline with an edge out of frame can have
CHALLENGE = 1.1  # how many times that merit another must have


@dataclass(frozen=True)
class Trace:
    """A finger's edges on the view's grid. They meet in a column that shows none."""

    top: FloatArray
    bottom: FloatArray
    tip: int
    slope: float
    width: float
    certainty: float
    soft: bool


def traced_outline(image: FloatArray) -> Outline:
    """The first outline that convinces, or else the best of them all."""
    view, grey = find_view(image)
    # Closing erases the veins, whose sides would pass for edges.
    closed = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((9, 1), np.uint8))
    filled = np.minimum(closed, grey + VEIN_DEPTH)
    evidence, best, best_merit = evidence_of(grey, filled), None, -1.0
    for trace in filter(None, _traces(grey, filled, closed)):
        certainty = trace.certainty * evidence.tissue_share(trace.top, trace.bottom) ** 2
        merit = certainty * min(1, trace.width / USUAL_WIDTH) ** 2
        if merit <= CHALLENGE * best_merit:
            continue
        top, bottom = out_to_rims(grey, trace.top, trace.bottom) if trace.soft else (trace.top, trace.bottom)
        certainty *= standing_out(grey, top, bottom)
        outline = _in_image(replace(trace, top=top, bottom=bottom, certainty=certainty), view, image.shape)
        # Where one edge is out of frame, the background is as good a band as the finger, but is blank.
        if merit > BEYOND_DOUBT or shows_tissue(image, outline):
            best, best_merit = outline, merit
            if merit >= CONVINCING:
                break
    if best is None:
        raise PoorCaptureError(NO_FINGER)
    return best


def _traces(grey: FloatArray, filled: FloatArray, closed: FloatArray) -> Iterator[Trace | None]:
    """The likeliest first: a finger brighter than its background or darker, then with no lamp, then aside."""
    middle, sides = (median(grey[rows].ravel()[::7]) for rows in (MIDDLE_ROWS, SIDE_ROWS))
    for each in (-closed, filled) if sides > max(BACKLIGHT, middle) else (filled, -closed):
        yield _trace(levelled_band(each))
    unlit = cv2.morphologyEx(grey, cv2.MORPH_OPEN, np.ones((LAMP_ROWS, 1), np.uint8))
    unlit = np.where(cv2.dilate(grey - unlit, np.ones((3, 3))) > VEIN_DEPTH, unlit, grey)
    unlit /= max(unlit.max(), 1e-6)
    yield _trace(levelled_band(unlit))
    yield _trace(levelled_band(-unlit))
    for rows in OFF_CENTRE:
        scale = (rows.stop - rows.start) / GRID
        for grey in (filled, -closed):
            if trace := _trace(levelled_band(cv2.resize(grey[rows], (GRID, GRID)))):
                top, bottom = (rows.start + (edge + 0.5) * scale - 0.5 for edge in (trace.top, trace.bottom))
                # An edge cannot leave the frame where only we have cut it.
                inner = top - rows.start if rows.start else rows.stop - 1 - bottom
                if share(inner[bottom > top] < 0) < 0.4:
                    yield replace(
                        trace, top=top, bottom=bottom, slope=trace.slope * scale, width=trace.width * scale
                    )


def _trace(band: Band) -> Trace | None:
    """The band as far as it reaches, unless it is too faint, short or narrow for a finger."""
    top, bottom = band.lines()
    in_view = [edge.seen & (edge.depth > 2) for edge in (band.top, band.bottom)]
    if share(in_view[0] | in_view[1]) < SHORTEST or median(bottom - top) < NARROWEST:
        return None
    start, stop = extent(band, top, bottom)
    if stop - start < SHORTEST * GRID:
        return None
    if stop - start < GRID:  # what lies beyond a fingertip must not draw the edges away from it
        band = Band(band.grey, band.slope, *trace_edges(band.grey, band.top.frame, slice(start, stop)))
        top, bottom = band.lines()
    top, bottom = within_ends(band, top, bottom)
    widths = (bottom - top).clip(0) * ((start <= COLUMNS) & (stop > COLUMNS))
    shown = np.flatnonzero(widths)
    if len(shown) < SHORTEST * GRID or (width := median(widths[shown])) < NARROWEST:
        return None
    narrow = widths[shown] < 0.8 * width
    tip = int(narrow[-TIP:].all() and shown[-1] < GRID - 1) - int(narrow[:TIP].all() and shown[0] > 0)
    body = shown[~narrow] if len(shown) < GRID else shown
    top = top - band.top.frame
    # Huang et al. 2010: the axis is the line fitted to the edges' midpoints.
    slope, _ = fit_line(body, (top + widths / 2)[body])
    taper, first = fit_line(body, widths[body])
    ragged = float(abs(widths[body] - first - taper * body).mean()) / width
    certainty = band.support(shown) / (1 + (ragged / RAGGED) ** 2)
    return Trace(top, top + widths, tip, slope, width, certainty, band.soft)


def _in_image(trace: Trace, view: View, shape: Shape) -> Outline:
    rows, columns = view
    down, along = (rows.stop - rows.start) / GRID, (columns.stop - columns.start) / GRID
    shown = np.flatnonzero(trace.bottom > trace.top)
    x = (np.arange(shape[1]) + 0.5 - columns.start) / along - 0.5  # on the grid
    top, bottom = (
        rows.start + (np.interp(x, shown, edge[shown]) + 0.5) * down - 0.5
        for edge in (trace.top, trace.bottom)
    )
    bottom = np.where((x > shown[0] - 0.5) & (x < shown[-1] + 0.5), bottom, top)
    return Outline(top, bottom, np.arctan(trace.slope * down / along), trace.tip, trace.certainty, view=view)
