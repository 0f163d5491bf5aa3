"""The outline that Qin & Wang 2019 cite (Kumar & Zhou 2012). It needs a bright background."""

import numpy as np
import scipy

from fvlib.arrays import FloatArray
from fvlib.errors import AcquisitionError
from fvlib.regions.outline import Outline, mask_outline

BACKGROUND_LEVEL = 230 / 255


def kumar_zhou_outline(image: FloatArray) -> Outline:
    """The largest dark area that no Sobel edge crosses, with its holes filled."""
    edges = np.hypot(scipy.ndimage.sobel(image, 0), scipy.ndimage.sobel(image, 1))
    parts, count = scipy.ndimage.label((image < BACKGROUND_LEVEL) & (edges <= 2 * np.sqrt(np.mean(edges**2))))
    mask = (
        scipy.ndimage.binary_fill_holes(parts == 1 + np.bincount(parts.ravel())[1:].argmax())
        if count
        else None
    )
    if mask is None or mask.all():
        raise AcquisitionError("no dark finger on a bright background; try the traced outline")
    return mask_outline(mask)
