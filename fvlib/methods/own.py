"""A user's own method. Nothing that its functions compute is cached."""

import importlib
import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, Shape, as_binary
from fvlib.compute.place import Compute
from fvlib.compute.progress import progress
from fvlib.errors import InputError
from fvlib.methods.matchers import Codes, choose_matcher
from fvlib.methods.method import Method
from fvlib.regions.roi import PAPER_SHAPE
from fvlib.regions.stack import Regions
from fvlib.settings import Settings


@dataclass(frozen=True)
class OwnMethod:
    """The pieces of a method of your own. They may return NumPy arrays or torch tensors.

    Parameters
    ----------
    extract : `extract(image, mask)` gives one region's template, of the same shape for every region.
        With `fit`, it takes the model as a third argument.
    distance : `distance(gallery, probes)` takes two stacks of templates as arrays, and gives the matrix of
        their distances, lower for more alike. Without it, templates are binary codes for fvlib's matchers.
    fit : `fit(train, validation)` takes the two parts' `Regions`, and returns any model
    shape : rows and columns of the regions
    name : for tables; by default that of `extract`
    """

    extract: Callable[..., Any]
    distance: Callable[[Any, Any], Any] | None = None
    fit: Callable[[Regions, Regions], Any] | None = None
    shape: Shape = PAPER_SHAPE
    name: str = ""


def own_method(own: OwnMethod, settings: Settings) -> Method:
    name = own.name or getattr(own.extract, "__name__", "own method")

    def encode(regions: Regions, model: Any) -> Codes:
        return _templates(name, own.extract, regions, *([model] if own.fit else []))

    if (measure := own.distance) is None:
        matcher = choose_matcher(settings, 2019, shape=own.shape)
        what = f"{name} has no distance, so its codes"
        return Method(
            name,
            lambda rois, model: matcher.templates(_codes(encode(rois, model), rois, what), rois),
            matcher.distances,
            own.fit,
            own.shape,
            matcher,
        )

    def distance(gallery: Codes, probes: Codes, _: Compute) -> FloatArray:
        distances, expected = _array(measure(gallery, probes)), (len(gallery), len(probes))
        if distances.shape != expected:
            raise InputError(f"{name}'s distance has shape {distances.shape}; return (gallery, probes)")
        return distances.astype(np.float64)

    return Method(name, encode, distance, own.fit, own.shape, usable=_is_informative)


def imported_method(reference: str) -> OwnMethod | Method:
    """`module:object` or `file.py:object`: an `OwnMethod`, a `Method`, or a bare extractor."""
    source, _, attribute = reference.rpartition(":")
    if not source.endswith(".py") and not all(part.isidentifier() for part in source.split(".")):
        raise InputError(f"{reference!r} names no module; give module:object or file.py:object")
    sys.path.insert(0, str(Path(source).parent.resolve() if source.endswith(".py") else Path.cwd()))
    try:
        names = runpy.run_path(source) if source.endswith(".py") else vars(importlib.import_module(source))
    except (ImportError, SyntaxError) as error:
        raise InputError(f"cannot import {source} ({error}); give module:object or file.py:object") from None
    finally:
        del sys.path[0]
    if isinstance(found := names.get(attribute), OwnMethod | Method):
        return replace(found, name=reference)
    if not callable(found):
        raise InputError(f"{source} has no function or fvlib.OwnMethod called {attribute!r}; check the name")
    return OwnMethod(found, name=reference)


def _templates(name: str, extract: Callable[..., Any], regions: Regions, *model: Any) -> np.ndarray:
    """A failed region is not shown to `extract`, and gets zeros."""
    found, usable = [], np.flatnonzero(regions.masks.any(axis=(1, 2)))
    with progress(name, len(usable)) as bar:
        for index in usable:
            found.append(_array(extract(regions.images[index].copy(), regions.masks[index].copy(), *model)))
            bar.update()
    if len({each.shape for each in found}) != 1 or found[0].dtype.kind not in "buif":
        raise InputError(f"{name} must give an array of numbers, of one shape for every region")
    stack = np.stack(found)
    templates = np.zeros((len(regions), *stack.shape[1:]), stack.dtype)
    templates[usable] = stack
    return templates


def _codes(templates: np.ndarray, regions: Regions, what: str) -> BoolArray:
    if templates.shape != regions.masks.shape:
        raise InputError(
            f"{what} must be {regions.masks.shape[1:]}, as the regions are; got {templates.shape[1:]}"
        )
    return as_binary(templates, what) & regions.masks


def _array(value: Any) -> np.ndarray:
    """A copy: the user's function may fill the same buffer again."""
    return np.array(value.detach().cpu().numpy() if hasattr(value, "detach") else value)


def _is_informative(templates: Codes, _: BoolArray) -> BoolArray:
    flat = templates.reshape(len(templates), -1)
    return np.isfinite(flat).all(axis=1) & flat.any(axis=1)
