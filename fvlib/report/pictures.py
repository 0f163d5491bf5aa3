"""A figure as the bytes of a file, and as a notebook shows it."""

import io

from IPython.display import Image
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

FILE_DPI, PREVIEW_DPI = 130, 85


def picture_files(figure: Figure) -> dict[str, bytes]:
    """By suffix. The same figure always gives the same bytes."""
    metadata = {"png": {"Title": figure.get_suptitle()}, "pdf": {"CreationDate": None}}
    return {kind: _drawn(figure, kind, FILE_DPI, metadata[kind]) for kind in metadata}


def preview(figure: Figure) -> Image:
    return Image(_drawn(figure, "png", PREVIEW_DPI), alt=figure.get_suptitle())


def _drawn(figure: Figure, kind: str, dpi: int, metadata: object = None) -> bytes:
    # `savefig` draws twice while a figure has a layout engine, even the one called "none".
    if engine := figure.get_layout_engine():
        FigureCanvasAgg(figure)
        figure.set_dpi(dpi)
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(picture := io.BytesIO(), dpi=dpi, format=kind, metadata=metadata)
    return picture.getvalue()
