"""The project's own method: ridge features of the unrolled finger, matched elastically."""

import numpy as np

from fvlib.arrays import BoolArray, IntArray
from fvlib.compute.tiles import by_images
from fvlib.matching.correlation import check_shift
from fvlib.matching.elastic import ELASTIC_SHIFT
from fvlib.methods.matchers import Elastic
from fvlib.methods.method import Method
from fvlib.regions.stack import Regions
from fvlib.settings import Settings
from fvlib.veins.ridges import RIDGE_SHAPE, ridge_templates

ELASTIC_RIDGES = "elastic-ridges"


def elastic_method(settings: Settings) -> Method:
    """A range of shifts that was chosen along with a matcher is that matcher's, and does not apply here."""
    rows, columns = (not settings.matcher and settings.max_shift) or ELASTIC_SHIFT
    check_shift((rows, columns), RIDGE_SHAPE, sides=1)
    matcher = Elastic("elastic", (rows, columns))
    return Method(
        ELASTIC_RIDGES, _encode, matcher.distances, None, RIDGE_SHAPE, matcher, _has_ridges, unrolled=True
    )


def _encode(regions: Regions, _: None) -> IntArray:
    return by_images(regions.compute, ridge_templates, (regions.images, regions.masks), label="ridges")


def _has_ridges(templates: IntArray, _: BoolArray) -> BoolArray:
    return np.count_nonzero(templates, axis=(1, 2, 3)) > 0
