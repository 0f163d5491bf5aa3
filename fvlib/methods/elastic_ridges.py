"""The project's own method: ridge features of the unrolled finger, matched elastically."""

import numpy as np

from fvlib.arrays import BoolArray, IntArray
from fvlib.matching.correlation import check_shift
from fvlib.matching.elastic import ELASTIC_SHIFT, elastic_distances
from fvlib.methods.method import Method
from fvlib.settings import Settings
from fvlib.tiles import by_pairs
from fvlib.veins.ridges import RIDGE_SHAPE, ridge_templates

NAME = "elastic-ridges"


def method(settings: Settings) -> Method:
    """A range of shifts that was chosen along with a matcher is that matcher's, and does not apply here."""
    rows, columns = (not settings.matcher and settings.max_shift) or ELASTIC_SHIFT
    check_shift((rows, columns), RIDGE_SHAPE, sides=1)
    return Method(
        NAME,
        encode=lambda regions, _: ridge_templates(regions.images, regions.masks),
        distance=lambda gallery, probes: by_pairs(elastic_distances, gallery, probes, (rows, columns)),
        shape=RIDGE_SHAPE,
        matcher="elastic",
        max_shift=(rows, columns),
        usable=_has_ridges,
        unrolled=True,
    )


def _has_ridges(templates: IntArray, _: BoolArray) -> BoolArray:
    return np.count_nonzero(templates, axis=(1, 2, 3)) > 0
