"""Resampling."""

import numpy as np
from PIL import Image

from fvlib.arrays import BoolArray, FloatArray, Shape


def resize(image: FloatArray | BoolArray, shape: Shape) -> FloatArray:
    """Bilinear and anti-aliased. Pillow does it several times as fast as scikit-image."""
    picture = Image.fromarray(np.ascontiguousarray(image, np.float32))
    return np.array(picture.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))
