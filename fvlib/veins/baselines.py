"""The table of detectors, and `segment`, which runs any of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from fvlib.arrays import BoolArray, FloatArray, disc
from fvlib.compute.threads import spans, thread_map
from fvlib.errors import InputError, require_choice
from fvlib.regions.roi import PAPER_SHAPE, Region, images_and_masks
from fvlib.regions.stack import Regions
from fvlib.veins.curvature import difference_curvature, maximum_curvature, mean_curvature, principal_curvature
from fvlib.veins.filters import Detection
from fvlib.veins.gabor import gabor
from fvlib.veins.line_tracking import repeated_line_tracking
from fvlib.veins.region_growth import region_growth
from fvlib.veins.wide_line import wide_line

TILE_PIXELS = 50_000
# Lengths in pixels, which scale with the region, and the least that each may be.
LENGTHS = {"sigma": 0.3, "smoothing": 0, "reach": 1, "radius": 1, "wavelength": 2, "opening": 3}
RANGES = {"tracks": (1, 10_000_000), "percentile": (0, 100), "tolerance": (0, 1), "floor": (0, 100)}


@dataclass(frozen=True)
class Baseline:
    """A detector, its defaults for 39 rows, and the radius by which its code is thickened for matching."""

    detect: Callable[..., Detection]
    defaults: dict[str, float]
    thickening: float = 0


# In the paper's order. The numbers come from benchmarks/tune_baselines.py.
BASELINES = {
    "repeated-line-tracking": Baseline(
        repeated_line_tracking, {"tracks": 3000, "reach": 6, "smoothing": 0.7, "percentile": 50}, 1.5
    ),
    "maximum-curvature": Baseline(maximum_curvature, {"sigma": 2.25, "percentile": 50}, 2),
    "region-growth": Baseline(region_growth, {"reach": 6, "smoothing": 1.2, "percentile": 35}),
    "wide-line": Baseline(wide_line, {"radius": 7, "smoothing": 0.7, "tolerance": 1 / 255}),
    "gabor": Baseline(gabor, {"wavelength": 10, "opening": 7, "percentile": 0}),
    "mean-curvature": Baseline(mean_curvature, {"sigma": 2.25, "percentile": 0}, 1),
    "difference-curvature": Baseline(difference_curvature, {"sigma": 2.5, "percentile": 50}, 1.5),
}
# The seven, and one that neither paper has, and that so has no vote on the labels.
DETECTORS = BASELINES | {
    "principal-curvature": Baseline(principal_curvature, {"sigma": 1.8, "floor": 4, "percentile": 50}, 1),
}


def segment(
    images: ArrayLike | Region | Regions | Sequence[Region],
    method: str,
    mask: ArrayLike | None = None,
    **parameters: float,
) -> BoolArray:
    """Mark the veins in a finger region, or in a stack of them.

    Parameters
    ----------
    images : (rows, columns) or (images, rows, columns), with dark veins; or what `extract_roi` gives
    method : a name in `DETECTORS`
    mask : finger pixels, for all images or for each; thresholds use only these, and the rest stay 0
    **parameters : the detector's own, with lengths in pixels. Default lengths scale with rows / 39.

    Returns
    -------
    The detector's own code, True on veins, in the shape of `images`.
    """
    require_choice("baseline", method, DETECTORS)
    grey, finger = images_and_masks(images, mask, unrolled=False)
    stack, masks = grey.reshape(-1, *grey.shape[-2:]), finger.reshape(-1, *grey.shape[-2:])
    settings = detector_settings(method, parameters, stack.shape[1:])
    codes = np.empty(stack.shape, bool)

    def detect(tile: slice) -> None:
        _, found = DETECTORS[method].detect(stack[tile], masks[tile], **settings)
        codes[tile] = found & masks[tile]

    list(thread_map(detect, image_tiles(stack), method))
    return codes.reshape(grey.shape)


def responses(images: FloatArray, masks: BoolArray, method: str, parameters: dict[str, float]) -> FloatArray:
    """What `segment` puts its threshold on, for a stack. It is higher on veins."""
    settings = detector_settings(method, parameters, images.shape[1:])
    return _detect(images, masks, method, settings)[0]


def detect_unscaled(images: FloatArray, masks: BoolArray, method: str) -> Detection:
    """A detector's responses and codes for images whose vessels are as wide as in the paper's regions.

    The default lengths then stay as they are, whatever the size, and only the number of tracks grows.
    """
    settings = detector_settings(method, {}, PAPER_SHAPE)
    if "tracks" in settings:
        settings["tracks"] = round(settings["tracks"] * paper_areas(images))
    return _detect(images, masks, method, settings)


def _detect(images: FloatArray, masks: BoolArray, method: str, settings: dict[str, float]) -> Detection:
    found = thread_map(
        lambda tile: DETECTORS[method].detect(images[tile], masks[tile], **settings), image_tiles(images)
    )
    tiles = list(found)
    codes = np.concatenate([code for _, code in tiles])
    return np.concatenate([response for response, _ in tiles]), codes & masks


def paper_areas(images: NDArray) -> float:
    """How many of the paper's regions one image of a stack would cover."""
    return images.shape[1] * images.shape[2] / (PAPER_SHAPE[0] * PAPER_SHAPE[1])


def image_tiles(stack: FloatArray) -> list[slice]:
    """Runs of images that are few enough for their filter responses to stay in the processor's cache."""
    return spans(len(stack), max(1, TILE_PIXELS // (stack.shape[1] * stack.shape[2])))


def thicken(codes: BoolArray, masks: BoolArray, radius: float) -> BoolArray:
    """Dilate a stack of codes by a disc, inside the finger. Thin lines rarely coincide under eq. 17."""
    if radius < 1:
        return codes
    thick, footprint = np.empty(codes.shape, np.uint8), disc(radius).view(np.uint8)
    for code, result in zip(codes.astype(np.uint8), thick, strict=True):
        cv2.dilate(code, footprint, result)
    return thick.view(bool) & masks


def detector_settings(method: str, parameters: dict[str, float], shape: tuple[int, ...]) -> dict[str, float]:
    """All of a detector's parameters, checked, for regions of a shape."""
    defaults = DETECTORS[method].defaults
    for name, value in parameters.items():
        require_choice(f"{method} parameter", name, defaults)
        low, high = RANGES.get(name) or (LENGTHS[name], max(shape))
        if not (isinstance(value, Real) and low <= value <= high):
            raise InputError(f"{name} must be a number from {low} to {high}, got {value!r}")
    settings = dict(defaults)
    for name, value in defaults.items():
        if name in LENGTHS:
            settings[name] = max(value * shape[0] / PAPER_SHAPE[0], LENGTHS[name])
    settings |= parameters
    return {name: int(value) if name == "tracks" else float(value) for name, value in settings.items()}
