"""Contrast-limited adaptive histogram equalisation (CLAHE; Zuiderveld 1994)."""

from numbers import Real

import cv2
import numpy as np
from numpy.typing import ArrayLike

from fvlib.arrays import BoolArray, FloatArray
from fvlib.errors import InputError
from fvlib.regions.roi import images_and_masks


def clahe(images: ArrayLike, mask: ArrayLike | None = None, clip: float = 2, tiles: int = 8) -> FloatArray:
    """Equalise the grey levels of a region, or of each of a stack, tile by tile.

    Parameters
    ----------
    mask : finger pixels. Their range of greys is spread over 256 levels first, because veins are faint
    clip : no level counts for more than this many times the mean, which limits the gain
    tiles : how many square tiles lie along the longer side
    """
    if not (isinstance(clip, Real) and clip >= 1 and isinstance(tiles, int) and tiles >= 1):
        raise InputError(f"clip must be 1 or more, and tiles a whole number; got {clip!r} and {tiles!r}")
    grey, finger = images_and_masks(images, mask, getattr(images, "unrolled", False))
    rows, columns = shape = grey.shape[-2:]
    side = -(-max(shape) // tiles)
    down, along = -(-rows // side), -(-columns // side)
    equaliser = cv2.createCLAHE(clip, (along, down))

    def equalised(image: FloatArray, inside: BoolArray) -> FloatArray:
        low, high = (image[inside].min(), image[inside].max()) if inside.any() else (0, 0)
        if low == high:
            return image
        levels = np.rint(255 * ((image - low) / (high - low)).clip(0, 1)).astype(np.uint8)
        whole_tiles = np.pad(levels, ((0, down * side - rows), (0, along * side - columns)), "reflect")
        return equaliser.apply(whole_tiles)[:rows, :columns] / np.float32(255)

    stack = map(equalised, grey.reshape(-1, *shape), finger.reshape(-1, *shape), strict=True)
    return np.array(list(stack), np.float32).reshape(grey.shape)
