"""Reading image files."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from fvlib.arrays import FloatArray, as_grey
from fvlib.errors import AcquisitionError, InputError

FORMATS = ("BMP", "JPEG", "PNG", "PPM", "TIFF")
SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff"}
MAX_PIXELS = 50_000_000


def read_image(path: str | Path, green: bool = False) -> FloatArray:
    """Read a BMP, JPEG, PNG, PGM or TIFF file as upright 2-D float32 grey values in [0, 1].

    A 16-bit file whose values all fit in 12 bits is taken to come from a 12-bit sensor.
    With `green`, a colour image gives its green channel in place of its brightness.

    Raises
    ------
    AcquisitionError
        If the file is missing, damaged or larger than 50 megapixels.
    """
    try:
        with Image.open(path, formats=FORMATS) as file:
            if file.width * file.height > MAX_PIXELS:
                raise InputError(f"{file.width} × {file.height} is over 50 megapixels; shrink it")
            ImageOps.exif_transpose(file, in_place=True)
            return _grey(file.convert("RGB").getchannel("G") if green else file)
    except Image.UnidentifiedImageError:
        reason = "it is empty, or not a BMP, JPEG, PNG, PGM or TIFF image"
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or str(error)
    raise AcquisitionError(f"cannot read {Path(path).name}: {reason}")


def _grey(image: Image.Image) -> FloatArray:
    if image.mode.startswith("I"):
        values = np.asarray(image)
        return as_grey(values / (4095 if values.max() <= 4095 else 65535))
    return as_grey(np.asarray(image if image.mode in ("F", "L") else image.convert("L")))
