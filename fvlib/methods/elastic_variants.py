"""`elastic-ridges` with other parameters, or on regions of another shape."""

import math
from dataclasses import replace
from typing import Any

from fvlib.arrays import BoolArray, FloatArray, IntArray, Shape
from fvlib.compute.tiles import by_images
from fvlib.matching.bending import BLOCKS, STRIPS
from fvlib.matching.correlation import check_shift
from fvlib.methods.elastic_ridges import elastic_method
from fvlib.methods.matchers import Elastic, in_proportion
from fvlib.methods.method import Method
from fvlib.methods.parameters import Parameters, numbers, own_parameters, step, truth
from fvlib.regions.stack import Regions
from fvlib.settings import Settings
from fvlib.veins.ridges import ridge_templates

SWITCHES = ("remove_halo", "even_contrast", "clean")
MOST_PIXELS = 128 * 128  # matching takes time in proportion to their square


def elastic_variant(name: str, settings: Settings, parameters: Parameters, shape: Shape | None) -> Method:
    given = own_parameters(name, parameters, ["scales", *SWITCHES])
    changes: dict[str, Any] = {key: truth(key, given[key]) for key in SWITCHES if key in given}
    if "scales" in given:
        changes["scales"] = numbers("scales", given["scales"], 0.3, 20)

    def encode(regions: Regions, _: None) -> IntArray:
        return by_images(regions.compute, _ridges, (regions.images, regions.masks), changes, label="ridges")

    if shape is None:
        method = elastic_method(settings)
    else:
        method = _resized(elastic_method(Settings()), shape, () if settings.matcher else settings.max_shift)
    return replace(method, encode=encode if changes else method.encode, steps=(step("ridges", changes),))


def _resized(method: Method, wanted: Shape, max_shift: tuple[int, ...]) -> Method:
    """Small enough to match, and so that every second pixel divides into the matcher's blocks and strips."""
    scale, units = min(1, math.sqrt(MOST_PIXELS / math.prod(wanted))), (2 * BLOCKS, 2 * STRIPS)
    rows, columns = (max(1, round(scale * n / unit)) * unit for n, unit in zip(wanted, units, strict=True))
    usual = in_proportion(method.matcher.shifts, method.shape, (rows, columns))
    matcher = Elastic(method.matcher.name, max_shift or usual)
    check_shift(matcher.shifts, (rows, columns), sides=1)
    return replace(method, shape=(rows, columns), matcher=matcher, distance=matcher.distances)


def _ridges(images: FloatArray, masks: BoolArray, changes: dict[str, Any]) -> IntArray:
    return ridge_templates(images, masks, **changes)
