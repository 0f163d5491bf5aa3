"""A step between the finger region and any method."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fvlib.arrays import FloatArray, as_grey
from fvlib.compute.tiles import by_images
from fvlib.errors import InputError, require_choice
from fvlib.methods.method import Method
from fvlib.methods.user_code import function_of, name_of, of_each_region, require_region_shape
from fvlib.regions.stack import Regions
from fvlib.veins.contrast import clahe

PREPROCESSING = {"clahe": clahe}


def preprocessed(method: Method, given: str | Callable[..., Any]) -> Method:
    """The method on regions that one of `PREPROCESSING`, or a user's `function(image, mask)`, has changed."""
    name, is_own = name_of(given), not isinstance(given, str) or ":" in given
    if not is_own:
        require_choice("preprocessing", name, [*PREPROCESSING, "module:function"])
    function = function_of(given) if is_own else PREPROCESSING[name]

    def changed(regions: Regions) -> Regions:
        if is_own:
            return replace(regions, images=_own_images(name, function, regions))
        stacks = regions.images, regions.masks
        return replace(regions, images=by_images(regions.compute, function, stacks, label=name))

    encode, fit, maps = method.encode, method.fit, method.maps
    return replace(
        method,
        encode=lambda regions, model: encode(changed(regions), model),
        fit=None if fit is None else lambda train, validation: fit(changed(train), changed(validation)),
        maps=None if maps is None else lambda regions, model: maps(changed(regions), model),
        steps=(name, *method.steps),
        own=method.own or is_own,
    )


def _own_images(name: str, function: Callable[..., Any], regions: Regions) -> FloatArray:
    images = of_each_region(name, function, regions)
    require_region_shape(images, regions, f"{name}'s images")
    try:
        return as_grey(images, stack=True)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
