"""A retina, made as like a finger region as it can be, so that the 2019 methods run on it unchanged."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy

from fvlib.arrays import BoolArray, FloatArray
from fvlib.compute.threads import thread_map
from fvlib.data.dataset import Sample
from fvlib.data.images import read_image
from fvlib.files.digests import digest
from fvlib.regions.resize import resize
from fvlib.regions.stack import Regions

RETINA_SHAPE = (480, 500)  # half of CHASE_DB1's size: its widest vessels then just fit a patch
RIM = 3  # pixels of the field of view's edge, which is blurred into the black surround
LIGHT_SCALE = 15  # σ of the lighting estimate, in pixels: wider than any vessel


def retina_regions(samples: Sequence[Sample]) -> Regions:
    """Each eye's green channel, where vessels are darkest, with its field of view as the mask."""
    images, masks, digests = zip(*thread_map(_region, samples), strict=True)
    return Regions(
        tuple(samples),
        np.stack(images),
        np.stack(masks),
        ("",) * len(samples),
        digests,
        np.ones(len(samples)),
    )


def marks_in_retina(marks: BoolArray) -> BoolArray:
    """Marks at the region's size. Their centre lines are kept, or halving would break the thin vessels."""
    from skimage.morphology import skeletonize  # slow to import, and rarely needed

    small = resize(marks, RETINA_SHAPE) > 0.5
    centre_lines = (np.argwhere(skeletonize(marks)) + 0.5) * RETINA_SHAPE / marks.shape
    small[tuple(centre_lines.astype(int).T)] = True
    return small


def _region(sample: Sample) -> tuple[FloatArray, BoolArray, str]:
    green, view = read_image(Path(str(sample.source)), green=True), sample.read_mask()
    assert view is not None
    inside = scipy.ndimage.binary_erosion(resize(view, RETINA_SHAPE) > 0.5, iterations=RIM)
    # Outside, the nearest pixel inside is repeated: the black surround would draw a vessel round the view.
    nearest = scipy.ndimage.distance_transform_edt(~inside, return_distances=False, return_indices=True)
    filled = resize(green, RETINA_SHAPE)[tuple(nearest)]
    light = scipy.ndimage.gaussian_filter(filled, LIGHT_SCALE)
    return (0.5 * filled / np.maximum(light, 1e-6)).clip(0, 1), inside, digest(green)
