"""Regions that are left as they are, such as those of palms and wrists."""

import numpy as np
from numpy.typing import ArrayLike

from fvlib.arrays import Shape, as_binary, as_grey
from fvlib.errors import AcquisitionError
from fvlib.regions.resize import resize
from fvlib.regions.roi import Region

AS_GIVEN = "none"  # in place of one of `ROIS`


def region_as_given(image: ArrayLike, shape: Shape, mask: ArrayLike | None, unrolled: bool) -> Region:
    """Not outlined, turned or evened, and resized only if it is not of this shape."""
    if np.size(image) == 0 or np.ptp(grey := as_grey(image)) == 0:
        raise AcquisitionError("the image is blank")
    inside = np.ones(grey.shape, bool) if mask is None else as_binary(mask, "mask")
    if inside.shape != grey.shape:
        raise AcquisitionError(f"the mask is {inside.shape} and the image {grey.shape}; make them equal")
    if grey.shape != tuple(shape):
        grey, inside = resize(grey, shape), resize(inside, shape) > 0.5
    return Region(grey, inside, unrolled=unrolled)
