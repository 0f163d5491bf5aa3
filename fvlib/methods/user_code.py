"""Importing and calling a user's functions."""

import importlib
import random
import runpy
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from fvlib.compute.progress import progress
from fvlib.errors import InputError
from fvlib.regions.stack import Regions


def imported(reference: str) -> Any:
    """What `module:object` or `file.py:object` names, or None if the module has no such thing."""
    source, _, attribute = reference.rpartition(":")
    if not source.endswith(".py") and not all(part.isidentifier() for part in source.split(".")):
        raise InputError(f"{reference!r} names no module; give module:object or file.py:object")
    sys.path.insert(0, str(Path(source).parent.resolve() if source.endswith(".py") else Path.cwd()))
    try:
        names = runpy.run_path(source) if source.endswith(".py") else vars(importlib.import_module(source))
    except (ImportError, SyntaxError, FileNotFoundError) as error:
        raise InputError(f"cannot import {source} ({error}); give module:object or file.py:object") from None
    finally:
        del sys.path[0]
    return names.get(attribute)


def function_of(given: str | Callable[..., Any]) -> Callable[..., Any]:
    """A function, or the one that a reference names."""
    if not callable(found := imported(given) if isinstance(given, str) else given):
        raise InputError(f"{given} is no function; check the name")
    return found


def name_of(given: object) -> str:
    return given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)


def as_numpy(value: Any) -> np.ndarray:
    """A copy of an array or a tensor: the user's function may fill the same buffer again."""
    return np.array(value.detach().cpu().numpy() if hasattr(value, "detach") else value)


def of_each_region(name: str, function: Callable[..., Any], regions: Regions) -> np.ndarray:
    """`function(image, mask)`, stacked. A failed region is not shown to it, and gets zeros."""
    found, usable = [], np.flatnonzero(regions.masks.any(axis=(1, 2)))
    if not len(usable):
        raise InputError(f"no image gave a finger region; {regions.samples[0].name}: {regions.reasons[0]}")
    with progress(name, len(usable)) as bar:
        for index in usable:
            found.append(as_numpy(function(regions.images[index].copy(), regions.masks[index].copy())))
            bar.update()
    if len({each.shape for each in found}) != 1 or found[0].dtype.kind not in "buif":
        raise InputError(f"{name} must give an array of numbers, of one shape for every region")
    stack = np.stack(found)
    results = np.zeros((len(regions), *stack.shape[1:]), stack.dtype)
    results[usable] = stack
    return results


def require_region_shape(stack: np.ndarray, regions: Regions, what: str) -> None:
    if stack.shape != regions.masks.shape:
        wanted = regions.masks.shape[1:]
        raise InputError(f"{what} must be {wanted}, as the regions are; got {stack.shape[1:]}")


@contextmanager
def seeded(seed: int, may_import_torch: bool = False) -> Iterator[None]:
    """Python's, NumPy's and torch's global generators, which users' code draws from, for one block only."""
    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        if may_import_torch or "torch" in sys.modules:
            import torch

            undo.enter_context(torch.random.fork_rng(range(torch.cuda.device_count())))
            torch.manual_seed(seed)
        yield
