"""Real-valued ridge features, for the project's own method. Lengths suit unrolled regions of 48 × 112."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from fvlib.arrays import BoolArray, FloatArray, IntArray
from fvlib.compute.threads import thread_map
from fvlib.errors import InputError
from fvlib.regions.roi import Region, extract_roi, images_and_masks
from fvlib.regions.stack import Regions
from fvlib.veins.cleaning import cleaned

RIDGE_SHAPE = (48, 112)
SCALES = (1.3, 2.7)  # σ of the derivatives, across the finger
SQUEEZE = 0.7  # their σ along it, where a region's pixels are longer, over that
HALO = (0.7, 8.0)  # σ across and along the finger of the light that is subtracted
ALONG = 0.85  # weight of a derivative along the finger, where joints make the strongest false ridges
DEPTH = 0.5  # weight of the Laplacian, against the two channels that give a ridge's direction
BRIGHT = 0.5  # weight of a bright ridge, which is only the space between veins
NEIGHBOURHOOD = 3.0  # σ over which contrast is evened
QUIET = 0.3  # times the median energy: weaker places stay weak, so that noise is not raised to a vein
LEAST_ENERGY = 1e-11  # so that rounding error is not raised to a pattern
RIM = 0.4  # weight lost at the first and last rows, where the skin turns away
ENDS = 4  # columns over which the features fade at the view's ends, which all fingers share
LEVEL = 24  # root mean square of a template's whole numbers


def ridge_templates(
    images: ArrayLike | Region | Regions | Sequence[Region],
    masks: ArrayLike | None = None,
    scales: Sequence[float] | None = None,
    remove_halo: bool = True,
    even_contrast: bool = True,
    clean: bool = True,
) -> IntArray:
    """The templates of unrolled regions, for `elastic_distances`.

    Parameters
    ----------
    images : what `extract_roi` gives with `unrolled=True`, or its images; one or several
    masks : finger pixels. A region brings its own
    scales, remove_halo, even_contrast, clean : for taking steps of the method away

    Returns
    -------
    Three channels a scale at every second pixel, as int8 ([images,] rows / 2, columns / 2, channels).
    """
    grey, finger = images_and_masks(images, masks, unrolled=True)
    stack, inside = grey.reshape(-1, *grey.shape[-2:]), finger.reshape(-1, *grey.shape[-2:])
    sigmas = SCALES if scales is None else scales
    templates = np.zeros((*stack[:, ::2, ::2].shape, 3 * len(sigmas)), np.int8)

    weights = _border_weights(*stack.shape[1:])

    def encode(index: int) -> None:
        flat = flatten(stack[index], inside[index], remove_halo)
        flat = cleaned(flat) if clean else flat
        channels = [ridge_channels(flat, inside[index], sigma, even_contrast) for sigma in sigmas]
        templates[index] = quantised((np.dstack(channels) * weights)[::2, ::2])

    list(thread_map(encode, np.flatnonzero(inside.any(axis=(1, 2))).tolist()))
    return templates if grey.ndim == 3 else templates[0]


def elastic_templates(
    images: ArrayLike | str | Path | Iterable[ArrayLike | str | Path],
    cropped: bool = False,
    vertical: bool | None = None,
) -> IntArray:
    """The templates of raw images, for `elastic_distances`: `extract_roi` and `ridge_templates` in one call.

    Parameters
    ----------
    images : a grey image or its file, or a list of those
    cropped, vertical : as for `extract_roi`
    """
    region = partial(extract_roi, shape=RIDGE_SHAPE, cropped=cropped, vertical=vertical, unrolled=True)
    if isinstance(images, str | Path):
        return ridge_templates(region(images))
    if not isinstance(images, Iterable):
        raise InputError("elastic_templates takes raw images or their files; give regions to ridge_templates")
    items: list[Any] = list(images)
    if items and np.ndim(items[0]) == 1:  # the rows of one image
        return ridge_templates(region(items))
    return ridge_templates(list(thread_map(region, items)))


def flatten(image: FloatArray, mask: BoolArray, remove_halo: bool = True) -> FloatArray:
    """Log grey, in which gain is an offset and gamma a factor, less the light along each row."""
    log = np.log(image.clip(0) + np.float32(0.01))
    if remove_halo:
        log -= _mean_within(log, mask, *HALO)
    return np.where(mask, log, _mean_within(log, mask, NEIGHBOURHOOD, NEIGHBOURHOOD))


def ridge_channels(flat: FloatArray, mask: BoolArray, sigma: float, even_contrast: bool = True) -> FloatArray:
    """The Hessian as (rows, columns, 3): a valley's depth, and its direction at twice the angle."""
    smooth = _blur(flat, sigma, SQUEEZE * sigma)
    xx = ALONG**2 * cv2.Sobel(smooth, -1, 2, 0, borderType=cv2.BORDER_REFLECT)
    xy = ALONG * cv2.Sobel(smooth, -1, 1, 1, borderType=cv2.BORDER_REFLECT)
    yy = cv2.Sobel(smooth, -1, 0, 2, borderType=cv2.BORDER_REFLECT)
    weight = np.where(xx + yy > 0, np.float32(1), np.float32(BRIGHT))
    channels = np.dstack([DEPTH * (xx + yy), xx - yy, 2 * xy]) * weight[..., None]
    energy = np.square(channels).sum(axis=2)
    local = _mean_within(energy, mask, NEIGHBOURHOOD, NEIGHBOURHOOD) if even_contrast else 0
    gain = mask / np.sqrt(local + QUIET * np.median(energy[mask]) + LEAST_ENERGY)
    return channels * gain[..., None]


def quantised(features: FloatArray) -> IntArray:
    """One image's features at a fixed strength, or zeros if they are only rounding error."""
    strength = np.sqrt(np.square(features).mean())
    scaled = features * (LEVEL / strength) if strength > 0.1 else 0 * features
    return np.rint(scaled).clip(-127, 127).astype(np.int8)


def _border_weights(rows: int, columns: int) -> FloatArray:
    across = 1 - RIM * np.linspace(-1, 1, rows) ** 4
    from_an_end = np.minimum(np.arange(columns), np.arange(columns)[::-1]) + 1
    return np.outer(across, np.minimum(from_an_end / ENDS, 1)).astype(np.float32)[..., None]


def _mean_within(values: FloatArray, mask: BoolArray, across: float, along: float) -> FloatArray:
    """A Gaussian mean over the finger's pixels alone."""
    return _blur(values * mask, across, along) / (_blur(mask.astype(np.float32), across, along) + 1e-6)


def _blur(values: FloatArray, across: float, along: float) -> FloatArray:
    return cv2.GaussianBlur(values, (0, 0), along, sigmaY=across, borderType=cv2.BORDER_REFLECT)
