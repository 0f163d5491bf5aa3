"""Reading image files."""

from math import ceil
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from fvlib.arrays import FloatArray, as_grey
from fvlib.errors import AcquisitionError, InputError
from fvlib.files.archives import open_file

FORMATS = ("BMP", "GIF", "JPEG", "JPEG2000", "PNG", "PPM", "TIFF", "WEBP")
PAGED_SUFFIXES = {".gif", ".tif", ".tiff", ".webp"}
JPEG_SUFFIXES = {".j2k", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"}
SUFFIXES = PAGED_SUFFIXES | JPEG_SUFFIXES | {".bmp", ".dib", ".pbm", ".pgm", ".png", ".pnm", ".ppm"}
MAX_PIXELS = 50_000_000
TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
LUMA, GREEN = np.array([0.299, 0.587, 0.114]), np.array([0.0, 1.0, 0.0])
DARK_NOISE = 0.1  # of the brightest value: subtracting a dark frame leaves values this far below black


def read_image(path: str | Path, green: bool = False) -> FloatArray:
    """Read an image file's first page as upright 2-D float32 grey values in [0, 1], with every bit kept.

    The formats are BMP, GIF, JPEG, JPEG 2000, PNG, PGM, TIFF and WebP. A deep file does not say how many of
    its bits the sensor filled, so white may be under 1; a finger's region does not depend on that.
    With `green`, a colour image gives its green channel in place of its brightness.

    Raises
    ------
    AcquisitionError
        If the file is missing, damaged or larger than 50 megapixels.
    """
    try:
        with open_file(Path(path)) as file:
            return _tiff(file, green) if _is_tiff(file) else _picture(file, green)
    except Image.UnidentifiedImageError:
        reason = "it is empty, or not a BMP, GIF, JPEG, JPEG 2000, PNG, PGM, TIFF or WebP image"
    except Exception as error:  # each decoder has errors of its own for a damaged file
        reason = getattr(error, "strerror", None) or str(error) or "it is damaged"
    raise AcquisitionError(f"cannot read {Path(path).name}: {reason}")


def page_count(path: Path) -> int:
    """1 for a file that cannot be read, which `read_image` reports."""
    if path.suffix.lower() not in PAGED_SUFFIXES:
        return 1
    try:
        with open_file(path) as file:
            if not _is_tiff(file):
                return getattr(Image.open(file, formats=FORMATS), "n_frames", 1)
            import tifffile

            with tifffile.TiffFile(file) as tiff:
                return max(len(_full_pages(tiff)), tiff.pages.first.imagedepth)
    except Exception:
        return 1


def _is_tiff(file: BinaryIO) -> bool:
    start = file.read(4)
    file.seek(0)
    return start in TIFF_STARTS


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{width} × {height} is over 50 megapixels; shrink it")


def _picture(file: BinaryIO, green: bool, page: int = 0) -> FloatArray:
    with Image.open(file, formats=FORMATS) as image:
        image.seek(page)
        _check_size(*image.size)
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        if image.format in ("PNG", "PPM", "JPEG2000") and image.mode in ("RGB", "RGBA", "LA"):
            import cv2  # Pillow keeps only 8 bits of a colour

            image.load()  # which reports damage better
            file.seek(0)
            flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
            colours = cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)
            if colours is not None and colours.dtype != np.uint8:
                return _upright(_grey(colours[..., ::-1], green), orientation)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):
            return _grey(np.asarray(image), green)
        return as_grey(np.asarray(image.convert("RGB").getchannel("G") if green else image.convert("L")))


def _full_pages(tiff: Any) -> list[Any]:
    """A thumbnail may come first."""
    return [page for page in tiff.pages if not page.is_reduced] or [tiff.pages.first]


def _tiff(file: BinaryIO, green: bool) -> FloatArray:
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        page = _full_pages(tiff)[0]
        if np.max(page.bitspersample) <= 8 and page.sampleformat == tifffile.SAMPLEFORMAT.UINT:
            return _picture(file, green, page.index)  # Pillow knows palettes and inks
        planes = page.imagedepth * ceil(page.samplesperpixel / 4)
        _check_size(page.imagewidth, page.imagelength * planes)
        kinds = tifffile.PHOTOMETRIC
        if page.photometric not in (kinds.MINISWHITE, kinds.MINISBLACK, kinds.RGB):
            raise InputError("its colours are neither grey nor RGB; save it as one of those")
        rows, columns = page.imagelength, page.imagewidth
        values = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, 2).reshape(rows, columns, -1)
        channels = values[..., :3] if page.photometric == kinds.RGB else values[..., 0]
        grey = _grey(channels, green, inverted=page.photometric == kinds.MINISWHITE)
        return _upright(grey, int(page.tags.valueof("Orientation", 1)))


def _grey(values: NDArray, green: bool, inverted: bool = False) -> FloatArray:
    """From deep values on any usual scale, with or without a last axis of red, green and blue."""
    whole = values.dtype.kind != "f"
    lowest, highest = float(values.min()), float(values.max())
    if not np.isfinite([lowest, highest]).all():
        raise InputError("it holds values that are not finite; replace them")
    if lowest < -DARK_NOISE * max(highest, 0):  # signed values, with mid-grey at 0
        halves = (2**7, 2**11, 2**15, 2**31) if whole else (1.5,)
        half = next((half for half in halves if max(-lowest, highest) <= half), None)
        if half is None:
            raise InputError("its values are negative beyond −1, so black is unknown; put black at 0")
        black, white = (-half, half - 1) if whole else (-1, 1)
    else:
        whites = [4095, 65535] if whole else [1, 255, 4095, 65535]
        if inverted and whole:  # black is then the top of the scale, so the scale matters
            whites = [255, 1023, 4095, 16383, 65535]
        slack = 1 if whole else 2  # filters overshoot
        black = 0
        white = next((white for white in whites if highest <= slack * white), highest)
    grey = (values.astype(np.float64) - black) / (white - black)
    if grey.ndim == 3:
        grey = grey @ (GREEN if green else LUMA)
    return as_grey((1 - grey if inverted else grey).clip(0))


def _upright(grey: FloatArray, orientation: int) -> FloatArray:
    image = Image.fromarray(grey)
    image.getexif()[ExifTags.Base.Orientation] = orientation
    return np.array(ImageOps.exif_transpose(image))
