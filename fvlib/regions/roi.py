"""Turning, aligning and cropping a finger to its region of interest."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from fvlib.arrays import BoolArray, FloatArray, Shape, as_binary, as_grey
from fvlib.errors import AcquisitionError, InputError, require_choice
from fvlib.regions.kumar_zhou import kumar_zhou_outline
from fvlib.regions.outline import Outline, mask_outline
from fvlib.regions.resize import resize
from fvlib.regions.traced import traced_outline

PAPER_SHAPE = (39, 146)
LIGHT_SCALE = (1.5 / 39, 30 / 146)  # σ of the lighting estimate, as shares of the region's rows and columns


@dataclass(frozen=True)
class Recipe:
    """The outline finder, the share of the width to trim from each edge, and whether to even the light."""

    outline: Callable[[FloatArray], Outline]
    margin: float = 0
    even_light: bool = False


ROIS = {
    "traced": Recipe(traced_outline, margin=0.125, even_light=True),
    "traced-plain": Recipe(traced_outline),
    "kumar-zhou": Recipe(kumar_zhou_outline),
}


@dataclass(frozen=True)
class Region:
    """An aligned, horizontal finger region, and which of its pixels show the finger."""

    image: FloatArray
    mask: BoolArray


def lies_vertically(image: FloatArray, cropped: bool = False) -> bool:
    """Whether the finger runs down the image: its edges lie along it, as does a cropped region's length."""
    if cropped:
        return image.shape[0] > image.shape[1]
    small = resize(image, (64, 64))
    down, across = (np.square(np.diff(small, axis=axis)).sum() for axis in (0, 1))
    return bool(across > down)


def find_finger(image: ArrayLike, roi: str = "traced", vertical: bool | None = None) -> BoolArray:
    """The finger's mask, in the image's shape. The parameters are those of `extract_roi`."""
    require_choice("roi", roi, ROIS)
    grey, turns = _horizontal(as_grey(image), vertical)
    return np.ascontiguousarray(np.rot90(ROIS[roi].outline(grey).mask, -turns))


def extract_roi(
    image: ArrayLike,
    shape: Shape = PAPER_SHAPE,
    roi: str = "traced",
    *,
    mask: ArrayLike | None = None,
    cropped: bool = False,
    vertical: bool | None = None,
) -> Region:
    """Find the finger, level it, crop the background away and resize.

    Parameters
    ----------
    image : 2-D grey image
    shape : rows and columns of the result
    roi : "traced" also trims the glowing edges and evens the light; "traced-plain" does neither, and nor
        does "kumar-zhou", the outline that Qin & Wang 2019 cite
    mask : the finger's mask, to use in place of an outline
    cropped : the image is a region already, so it is neither outlined nor trimmed
    vertical : whether to turn the image a quarter anticlockwise first; by default the image decides

    Raises
    ------
    AcquisitionError
        If the image shows no finger.
    """
    require_choice("roi", roi, ROIS)
    if np.shape(shape) != (2,) or min(shape) < 5:
        raise InputError(f"shape must be (rows, columns), each at least 5, got {shape}")
    recipe, grey = ROIS[roi], as_grey(image)
    if mask is not None and np.shape(mask) != grey.shape:
        raise AcquisitionError(f"the mask is {np.shape(mask)} and the image {grey.shape}; make them equal")
    grey, turns = _horizontal(grey, vertical, cropped)
    inside = np.ones(grey.shape, bool) if mask is None else np.rot90(as_binary(mask, "mask"), turns)
    if not cropped:
        grey, inside = _align(
            grey, recipe.outline(grey) if mask is None else mask_outline(inside), recipe.margin
        )
    region = resize(grey, shape)
    return Region(even_light(region) if recipe.even_light else region, resize(inside, shape) > 0.5)


def even_light(region: FloatArray) -> FloatArray:
    """Divide by the lighting, so that tissue is 0.5.

    Side lamps make long bright bands, which every detector would take for veins shared by all fingers.
    """
    # Mirrored along the finger: repeating the last column would let one dark border darken a long stretch.
    light = ndimage.gaussian_filter(
        region, np.multiply(LIGHT_SCALE, region.shape), mode=("nearest", "reflect")
    )
    return (0.5 * region / np.maximum(light, 1e-6)).clip(0, 1)


def _horizontal(grey: FloatArray, vertical: bool | None, cropped: bool = False) -> tuple[FloatArray, int]:
    if grey.min() == grey.max():
        raise AcquisitionError("the image is blank")
    turns = int(lies_vertically(grey, cropped) if vertical is None else vertical)
    return np.rot90(grey, turns), turns


def _align(image: FloatArray, outline: Outline, margin: float) -> tuple[FloatArray, BoolArray]:
    """Level the axis, and keep the rows between the median top and bottom of the finger's full columns."""
    height = outline.bottom - outline.top
    width = np.median(height[height > 0])
    if width < 5 or abs(outline.tilt) > np.pi / 4:
        raise AcquisitionError("the outline is not that of a finger lying along the image")
    full = np.flatnonzero(height >= width / 2)
    top, bottom = outline.top + margin * width, outline.bottom - margin * width

    cos, sin = np.cos(outline.tilt), np.sin(outline.tilt)
    first, last = (np.median(edge[full] * cos - full * sin) for edge in (top, bottom))
    start, stop = (full[[0, -1]] + (first + last) / 2 * sin) / cos
    across = np.linspace(first + 0.5, last - 0.5, max(2, round(last - first)))[:, None]
    along = np.linspace(start, stop, max(2, round(stop - start)))
    y, x = across * cos + along * sin, along * cos - across * sin

    # A pixel beyond the finger repeats the nearest one on it: a flat fill would draw a false vein there.
    column = np.rint(x).astype(int).clip(full[0], full[-1])
    nearest = y.clip(top[column] + 0.5, bottom[column] - 0.5).clip(0, len(image) - 1)
    inside = (abs(nearest - y) <= 0.5) & (abs(column - x) < 1)
    return ndimage.map_coordinates(image, [nearest, x], order=1, mode="nearest"), inside
