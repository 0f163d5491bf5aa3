"""Raw images with their outlines drawn, many to a page."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from fvlib.arrays import BoolArray, FloatArray
from fvlib.plots.pictures import outlined
from fvlib.plots.theme import RED
from fvlib.regions.resize import resize

TILE = (104, 176)
LABEL_ROWS, GAP, TITLE_ROWS = 14, 4, 34


def thumbnail(image: FloatArray, mask: BoolArray | None, vertical: bool) -> FloatArray:
    """The image, turned level and brightened, with its outline inside a thin margin."""
    level = np.rot90(image / max(float(image.max()), 1e-6), vertical)
    small = np.pad(resize(level, TILE).clip(0, 1) ** 0.7, 1, mode="edge")
    inside = np.zeros(TILE, bool) if mask is None else resize(np.rot90(mask, vertical), TILE) > 0.5
    return outlined(small, np.pad(inside, 1))


def plot_outlines(tiles: Sequence[tuple[NDArray, str, float | None]], title: str) -> Figure:
    """Each tile is a thumbnail, a name, and a certainty or None for a failure."""
    columns = max(4, int(np.ceil(np.sqrt(len(tiles)))))
    height, width = np.add(tiles[0][0].shape[:2], (LABEL_ROWS + GAP, GAP))
    rows = ceil(len(tiles) / columns)
    sheet = np.ones((TITLE_ROWS + height * rows, width * columns, 3), np.float32)
    figure = Figure((sheet.shape[1] / 100, len(sheet) / 100))
    axes = figure.add_axes((0, 0, 1, 1))
    for index, (picture, name, certainty) in enumerate(tiles):
        row, column = divmod(index, columns)
        y, x = TITLE_ROWS + row * height + LABEL_ROWS, column * width
        sheet[y : y + len(picture), x : x + picture.shape[1]] = picture
        label = "FAILED " if certainty is None else f"{certainty:.2f} "
        label += f"…{name[-28:]}" if len(name) > 28 else name
        axes.text(x + 1, y - 3, label, size=6, color=RED if certainty is None else "black", parse_math=False)
    axes.text(4, 22, title, size=12, weight="bold", parse_math=False)
    axes.imshow(sheet, interpolation="none")
    axes.set_axis_off()
    return figure
