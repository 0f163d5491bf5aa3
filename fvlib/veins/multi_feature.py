"""The codes of Qin et al. 2013, for its regions of 83 or 90 rows."""

from collections.abc import Callable

import numpy as np
import scipy
from numpy.typing import NDArray

from fvlib.arrays import BoolArray, FloatArray, IntArray
from fvlib.compute.threads import thread_map
from fvlib.veins.baselines import image_tiles, segment, thicken
from fvlib.veins.curvature import difference_and_orientation
from fvlib.veins.filters import above_otsu, above_positive_median

# Each code's scale in pixels (σ, or Gabor's wavelength) and the radius that thickens it, in the order of
# the paper's tables. The numbers come from benchmarks/tune_multi_feature.py.
CODES = {
    "maximum-curvature": (3.0, 4),
    "mean-curvature": (3.0, 0),
    "gabor": (16.0, 0),
    "orientation": (3.0, 0),
    "difference-curvature": (2.25, 2),
}


def prefilter(images: FloatArray) -> FloatArray:
    """The paper's 5 × 5 Gaussian with σ = 3, which comes before every method."""
    return scipy.ndimage.gaussian_filter(images, 3, mode="mirror", radius=2, axes=(-2, -1))


def vein_code(
    name: str, images: FloatArray, masks: BoolArray, tuning: tuple[float, float] | None = None
) -> IntArray:
    """One of `CODES` for a stack of prefiltered regions: 0 or 1, or for `orientation` 0…7."""
    scale, thickening = tuning or CODES[name]
    if name == "orientation":
        return _in_tiles(lambda tile: difference_and_orientation(tile, scale)[1], images) * masks
    parameter = "wavelength" if name == "gabor" else "sigma"
    codes = segment(images, name, masks, **{parameter: scale})
    return thicken(codes, masks, thickening).astype(np.uint8)


def shape_variant(
    images: FloatArray, masks: BoolArray, otsu: bool = False, valleys_only: bool = True
) -> IntArray:
    """The shape code under other readings of the paper: Otsu's threshold, or bright ridges kept."""
    sigma, thickening = CODES["difference-curvature"]
    threshold = above_otsu if otsu else above_positive_median
    response = _in_tiles(lambda tile: difference_and_orientation(tile, sigma, valleys_only)[0], images)
    return thicken(threshold(response, masks), masks, thickening).astype(np.uint8)


def _in_tiles(function: Callable[[FloatArray], NDArray], images: FloatArray) -> NDArray:
    return np.concatenate(list(thread_map(lambda tile: function(images[tile]), image_tiles(images))))
