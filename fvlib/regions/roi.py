"""Turning, aligning and cropping a finger to its region of interest."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from fvlib.arrays import BoolArray, FloatArray, Shape, as_binary, as_grey
from fvlib.data.images import read_image
from fvlib.errors import AcquisitionError, InputError, require_choice
from fvlib.regions.align import Levelled, align
from fvlib.regions.kumar_zhou import kumar_zhou_outline
from fvlib.regions.lighting import even_contrast, even_light
from fvlib.regions.outline import WHOLE, Outline, mask_outline
from fvlib.regions.quality import (
    CROPPED_HINT,
    NO_FINGER,
    PARTLY_INSERTED,
    PATCH,
    UNJUDGED,
    PoorCaptureError,
    Quality,
    judge,
    texture_of,
    why_blank,
)
from fvlib.regions.resize import resize
from fvlib.regions.stack import Regions
from fvlib.regions.tissue import shows_tissue
from fvlib.regions.traced import traced_outline
from fvlib.regions.unroll import unroll
from fvlib.regions.view import entry_side, find_view

PAPER_SHAPE = (39, 146)
MARGIN = 0.125  # of the width, on each side: the glowing edges
INNER = np.hanning(66)[1:-1].astype(np.float32) ** 0.5  # weights that spare the borders, where housing lies
BOLD_EDGE = 0.06  # in √grey a pixel: a bolder edge, such as housing has, counts no more


@dataclass(frozen=True)
class Recipe:
    """The outline finder, the share of the width to trim from each edge, and whether to even the light."""

    outline: Callable[[FloatArray], Outline]
    margin: float = 0
    even_light: bool = False


ROIS = {
    "traced": Recipe(traced_outline, margin=MARGIN, even_light=True),
    "traced-plain": Recipe(traced_outline),
    "kumar-zhou": Recipe(kumar_zhou_outline),
}


@dataclass(frozen=True)
class Region:
    """An aligned, horizontal region, which of its pixels show the finger, and how sure its outline is."""

    image: FloatArray
    mask: BoolArray
    certainty: float = 1
    unrolled: bool = False
    quality: Quality = UNJUDGED
    # In the image once it is turned level. A cropped region has none.
    outline: Outline | None = field(default=None, repr=False, compare=False)


def images_and_masks(regions: Any, masks: ArrayLike | None, unrolled: bool) -> tuple[FloatArray, BoolArray]:
    """Like arrays, for one region or a stack. Regions bring their masks, and must be as `unrolled` says."""
    given: Any = regions
    own: Any = None
    kinds = []
    if isinstance(regions, Region):
        given, own, kinds = regions.image, regions.mask, [regions.unrolled]
    elif isinstance(regions, Regions):
        given, own, kinds = regions.images, regions.masks, [regions.unrolled]
    elif isinstance(regions, list | tuple) and regions and all(isinstance(each, Region) for each in regions):
        given, own = [each.image for each in regions], [each.mask for each in regions]
        kinds = [each.unrolled for each in regions]
    if any(kind != unrolled for kind in kinds):
        raise InputError(f"these regions are of the wrong kind; give extract_roi unrolled={unrolled}")
    masks = own if masks is None else masks
    grey = as_grey(given, stack=True)
    finger = np.ones(grey.shape, bool) if masks is None else as_binary(masks, "mask")
    if finger.shape not in (grey.shape, grey.shape[-2:]):
        raise InputError(f"the mask is {finger.shape} and the images {grey.shape}; make them equal")
    return grey, np.broadcast_to(finger, grey.shape)


def lies_vertically(image: FloatArray, cropped: bool = False) -> bool:
    """Whether the finger runs down the image: its edges lie along it, as does a cropped region's length."""
    view, grey = find_view(image)
    image = image[view]
    if cropped:
        return image.shape[0] > image.shape[1]
    if (side := entry_side(grey)) is not None:  # a stub's tip is as strong an edge as its sides
        return side < 2
    small = cv2.blur(cv2.resize(grey, (64, 64)), (2, 2))
    slopes = np.square([cv2.Sobel(small, -1, 0, 1, scale=1 / 8), cv2.Sobel(small, -1, 1, 0, scale=1 / 8)])
    down, across = slopes / (slopes + BOLD_EDGE**2)
    return bool(INNER @ across @ INNER * image.shape[0] > INNER @ down @ INNER * image.shape[1])


def find_finger(
    image: ArrayLike | str | Path, roi: str = "traced", vertical: bool | None = None
) -> BoolArray:
    """The finger's mask, in the image's shape. The parameters are those of `extract_roi`."""
    require_choice("roi", roi, ROIS)
    grey, turns = _horizontal(_grey(image), vertical)
    return np.ascontiguousarray(np.rot90(ROIS[roi].outline(grey).mask(len(grey)), -turns))


def extract_roi(
    image: ArrayLike | str | Path,
    shape: Shape = PAPER_SHAPE,
    roi: str = "traced",
    *,
    mask: ArrayLike | None = None,
    cropped: bool = False,
    vertical: bool | None = None,
    unrolled: bool = False,
) -> Region:
    """Find the finger, level it, crop the background away and resize.

    Parameters
    ----------
    image : a 2-D grey image, or its file
    shape : rows and columns of the result
    roi : "traced" also trims the glowing edges and evens light and contrast; "traced-plain" does not,
        and nor does "kumar-zhou", the outline that Qin & Wang 2019 cite
    mask : the finger's mask, to use in place of an outline
    cropped : the image is a region already, so it is neither outlined nor trimmed
    vertical : whether to turn the image a quarter anticlockwise first; by default the image decides
    unrolled : give the finger's unrolled surface, untrimmed and in its own light, for `elastic-ridges`

    Raises
    ------
    AcquisitionError
        If the image shows no finger, or is too poor to show its veins.
    """
    require_choice("roi", roi, ROIS)
    if np.shape(shape) != (2,) or min(shape) < 5:
        raise InputError(f"shape must be (rows, columns), each at least 5, got {shape}")
    raw = _grey(image)
    if mask is not None and np.shape(mask) != raw.shape:
        raise AcquisitionError(f"the mask is {np.shape(mask)} and the image {raw.shape}; make them equal")
    recipe, (grey, turns) = ROIS[roi], _horizontal(raw, vertical, cropped)
    given = None if mask is None else np.rot90(as_binary(mask, "mask"), turns)
    brightest = float(raw.max())
    if cropped:
        view = WHOLE if given is not None else find_view(grey)[0]
        outline, certainty, quality = None, 1.0, _judge_cropped(grey[view], given, brightest)
        region, inside = _resized(grey[view], given, shape)
    else:
        outline, middle, quality = _judged_outline(grey, recipe, given, brightest)
        if unrolled:
            region, inside = unroll(grey, outline, shape)
        else:
            levelled = middle if recipe.margin == MARGIN else Levelled(grey, outline, recipe.margin)
            region, inside = levelled.read(shape)
        certainty = outline.certainty
    if recipe.even_light and not unrolled:
        region = even_contrast(even_light(region))
    return Region(region, inside, certainty, unrolled, quality, outline)


def capture_quality(
    image: ArrayLike | str | Path, cropped: bool = False, vertical: bool | None = None
) -> Quality:
    """How good a capture is: its `value` from 0 to 1, and the `reason` for a poor one.

    An image that `extract_roi` refuses has the value 0. The parameters are that function's.
    """
    try:
        return extract_roi(image, cropped=cropped, vertical=vertical).quality
    except PoorCaptureError as error:
        return Quality(0, error.reason)


def marks_in_region(
    image: FloatArray, marks: BoolArray, roi: str, cropped: bool, vertical: bool
) -> BoolArray:
    """Marked pixels of an image, carried to where they lie in its region of the paper's size."""
    recipe = ROIS[roi]
    grey, turns = _horizontal(image, vertical)
    cover = np.ascontiguousarray(np.rot90(marks, turns), np.float32)
    if cropped:
        return resize(cover[find_view(grey)[0]], PAPER_SHAPE) > 0.5
    return align(cover, recipe.outline(grey), recipe.margin, PAPER_SHAPE)[0] > 0.5


def _judged_outline(
    grey: FloatArray, recipe: Recipe, given: BoolArray | None, brightest: float
) -> tuple[Outline, Levelled, Quality]:
    """The outline, the middle of the finger, and how good that is."""
    try:
        outline = recipe.outline(grey) if given is None else mask_outline(given)
        middle = Levelled(grey, outline, MARGIN)
        return outline, middle, judge(*middle.read(PATCH), brightest, outline)
    except PoorCaptureError as error:
        refusal = error
    view, small = find_view(grey)
    if entry_side(small) is not None:
        raise PoorCaptureError(PARTLY_INSERTED)
    raise _why_no_finger(grey[view], brightest) if refusal.reason == NO_FINGER else refusal


def _why_no_finger(view: FloatArray, brightest: float) -> PoorCaptureError:
    """With no finger's edges to go by, the whole view may say why."""
    whole = _resized(view.T if len(view) > view.shape[1] else view, None, PATCH)
    if not shows_tissue(view) or not (seen := texture_of(*whole)).is_fleshy or seen.is_busy:
        return PoorCaptureError(why_blank(view, brightest))
    try:
        judge(*whole, brightest)
    except PoorCaptureError as error:
        return error
    is_region = max(view.shape) > 1.25 * min(view.shape)
    return PoorCaptureError(NO_FINGER, CROPPED_HINT * is_region)


def _judge_cropped(grey: FloatArray, given: BoolArray | None, brightest: float) -> Quality:
    quality = judge(*_resized(grey, given, PATCH), brightest)
    if not shows_tissue(grey):
        raise PoorCaptureError(why_blank(grey, brightest))
    return quality


def _resized(grey: FloatArray, given: BoolArray | None, shape: Shape) -> tuple[FloatArray, BoolArray]:
    return resize(grey, shape), np.ones(shape, bool) if given is None else resize(given, shape) > 0.5


def _grey(image: ArrayLike | str | Path) -> FloatArray:
    return read_image(image) if isinstance(image, str | Path) else as_grey(image)


def _horizontal(grey: FloatArray, vertical: bool | None, cropped: bool = False) -> tuple[FloatArray, int]:
    """The image with its finger level and its brightest pixel at 1, and the quarter turns that took."""
    if grey[0, 0] == grey[len(grey) // 2, grey.shape[1] // 2] and np.ptp(grey) == 0:
        raise PoorCaptureError(NO_FINGER, ": the image is blank")
    brightest = grey.max()
    if brightest > 0 and brightest != 1:  # a file does not say how many of its bits the sensor filled
        grey = grey / brightest
    turns = int(lies_vertically(grey, cropped) if vertical is None else vertical)
    if turns:
        grey = cv2.rotate(grey, cv2.ROTATE_90_COUNTERCLOCKWISE)
    return grey, turns
