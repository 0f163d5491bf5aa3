"""A user's own method. Nothing that its functions compute is cached."""

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from fvlib.arrays import Arrays, BoolArray, FloatArray, Shape, as_binary
from fvlib.compute.place import Compute
from fvlib.errors import InputError
from fvlib.methods.matchers import Codes, Matcher
from fvlib.methods.method import Method, Storage, has_pattern
from fvlib.methods.parameters import Parameters, step
from fvlib.methods.user_code import (
    as_numpy,
    imported,
    name_of,
    of_each_region,
    require_region_shape,
    seeded,
)
from fvlib.regions.stack import Regions


@dataclass(frozen=True)
class OwnMethod:
    """The pieces of a method of your own. They may return NumPy arrays or torch tensors.

    Parameters
    ----------
    extract : `extract(image, mask)` gives one region's template, of the same shape for every region.
        With `fit`, it takes the model as a third argument. Its keywords are the method's parameters.
    distance : `distance(gallery, probes)` takes two stacks of templates as arrays, and gives the matrix of
        their distances, lower for more alike. Without it, templates are binary codes for fvlib's matchers.
    fit : `fit(train, validation)` takes the two parts' `Regions`, and returns any model. It runs with the
        global generators seeded, and gets the seed if it has a parameter `seed`
    shape : rows and columns of the regions; by default the base's, else (39, 146)
    name : for tables; by default that of `extract`
    base : a built-in method, whose steps serve for all that are not given here
    region : `region(image)` takes a raw image, and gives the finger's boolean mask or a finished region
    preprocess : `preprocess(image, mask)` gives the region that the next step sees; or "clahe"
    thickening : the radius of the disc that dilates a binary code; by default the base's, else 0
    unrolled : whether the regions are unrolled; by default as the base's, else not
    grid : the values of `extract`'s keywords that tuning tries
    save, load : from the model to a dict of arrays or tensors, and from a dict of arrays to the model
    """

    extract: Callable[..., Any] | None = None
    distance: Callable[[Any, Any], Any] | None = None
    fit: Callable[..., Any] | None = None
    shape: Shape | None = None
    name: str = ""
    base: str = field(default="", kw_only=True)
    region: Callable[[FloatArray], Any] | None = field(default=None, kw_only=True)
    preprocess: Callable[[FloatArray, BoolArray], Any] | str | None = field(default=None, kw_only=True)
    thickening: float | None = field(default=None, kw_only=True)
    unrolled: bool | None = field(default=None, kw_only=True)
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict, kw_only=True, hash=False)
    save: Callable[[Any], Mapping[str, Any]] | None = field(default=None, kw_only=True)
    load: Callable[[Arrays], Any] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not self.extract and (self.fit or not self.base):
            raise InputError("an OwnMethod needs extract or, if it has no fit, a built-in method as its base")
        if bool(self.save) != bool(self.load) or (self.save and not self.fit):
            raise InputError("an OwnMethod's save and load come together, and with fit")

    @property
    def label(self) -> str:
        if self.name or self.extract:
            return self.name or name_of(self.extract)
        changed = map(name_of, filter(None, (self.region, self.preprocess, self.distance)))
        return " with ".join([self.base, *changed])

    @property
    def keywords(self) -> dict[str, Any]:
        """Those of `extract`, with their defaults."""
        found = list(_signature(self.extract).values())[3 if self.fit else 2 :]
        return {each.name: each.default for each in found if each.default is not each.empty}


def imported_method(reference: str) -> OwnMethod | Method:
    """`module:object` or `file.py:object`: an `OwnMethod`, a `Method`, or a bare extractor."""
    found = imported(reference)
    if isinstance(found, Method):
        return replace(found, name=reference, own=True)
    if isinstance(found, OwnMethod):
        return replace(found, name=found.name or reference)
    if not callable(found):
        source, _, attribute = reference.rpartition(":")
        raise InputError(f"{source} has no function or fvlib.OwnMethod called {attribute!r}; check the name")
    return OwnMethod(found, name=reference)


def with_own_extractor(base: Method, own: OwnMethod, keywords: Parameters, seed: int) -> Method:
    """`base` with its first step replaced. A binary code goes through the rest of its steps."""
    assert own.extract
    name, finish = own.label, None if own.distance else base.finish
    keywords = {key: _literal(value) for key, value in keywords.items()}
    extract = partial(own.extract, **keywords)

    def encode(regions: Regions, model: Any) -> Codes:
        models = [model] if own.fit else []
        with seeded(seed):
            templates = of_each_region(name, lambda image, mask: extract(image, mask, *models), regions)
        if finish is None:
            return templates
        what = f"{name} has no distance, so its codes"
        require_region_shape(templates, regions, what)
        return finish(as_binary(templates, what) & regions.masks, regions)

    return replace(
        base,
        encode=encode,
        fit=None if own.fit is None else partial(_fit, own.fit, seed),
        usable=has_pattern if finish else _is_informative,
        steps=(step(name_of(own.extract), keywords), *(base.steps[-1:] if finish else ())),
        parameters={key: value for key, value in base.parameters.items() if finish and key == "thickening"},
        grid=own.grid,
        maps=None,
        network=False,
        detector="",
        storage=Storage(partial(_saved, name, own.save), own.load) if own.save and own.load else None,
    )


def with_own_distance(base: Method, own: OwnMethod) -> Method:
    assert own.distance
    name, measure = own.label, own.distance

    def distance(gallery: Codes, probes: Codes, _: Compute) -> FloatArray:
        distances = as_numpy(measure(gallery, probes))
        if distances.shape != (len(gallery), len(probes)):
            raise InputError(f"{name}'s distance has shape {distances.shape}; return (gallery, probes)")
        return distances.astype(np.float64)

    return replace(base, distance=distance, matcher=Matcher("own"), steps=(*base.steps, name_of(measure)))


def _fit(fit: Callable[..., Any], seed: int, train: Regions, validation: Regions) -> Any:
    """A seed that the user has bound with `partial` stays."""
    takes_seed = "seed" in _signature(fit) and "seed" not in getattr(fit, "keywords", {})
    with seeded(seed, may_import_torch=True):
        return fit(train, validation, seed=seed) if takes_seed else fit(train, validation)


def _saved(name: str, save: Callable[[Any], Mapping[str, Any]], model: Any) -> Arrays:
    found = save(model)
    arrays = {key: as_numpy(value) for key, value in found.items()} if isinstance(found, Mapping) else {}
    if not arrays or any(array.dtype.kind not in "buif" for array in arrays.values()):
        raise InputError(f"{name}'s save must give a dict of arrays or tensors, as state_dict() does")
    return arrays


def _signature(function: Any) -> Mapping[str, inspect.Parameter]:
    with suppress(TypeError, ValueError):  # a compiled function may have none
        return inspect.signature(function).parameters
    return {}


def _literal(value: Any) -> Any:
    """Typed text as the number, truth or tuple that it spells, if it does."""
    if isinstance(value, str):
        with suppress(ValueError, SyntaxError):
            return ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
    return value


def _is_informative(templates: Codes, _: BoolArray) -> BoolArray:
    flat = templates.reshape(len(templates), -1)
    return np.isfinite(flat).all(axis=1) & flat.any(axis=1)
