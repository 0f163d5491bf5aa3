"""Results kept on disk, keyed by their inputs and by fvlib's source.

Nothing is cached until `use_cache` names a folder, as a run and `fvlib evaluate` do.
"""

import dataclasses
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from fvlib.archives import open_file
from fvlib.arrays import Arrays
from fvlib.storage import load_arrays, packed, save_arrays, unpacked

PACKAGE = Path(__file__).parent
# Nothing that is cached imports these (tests/test_project.py), so restyling a figure keeps the models.
PRESENTATION = ("report", "commands")

IN_MEMORY = Path(os.devnull)  # in place of a folder, for what must not reach the disk

_folder: Path | None = None
_memory: dict[Path, bytes] = {}


def use_cache(folder: Path | None) -> None:
    """Keep results in `folder` from now on, or nowhere."""
    global _folder
    _folder = folder


@contextmanager
def caching(folder: Path | None) -> Iterator[None]:
    """`use_cache` for the length of a block."""
    before = _folder
    use_cache(folder)
    try:
        yield
    finally:
        use_cache(before)
        if before != IN_MEMORY:
            _memory.clear()


def digest(*values: object) -> str:
    """A hash of arrays, plain values, containers and dataclasses. A path stands for its file's content."""
    hasher = hashlib.sha256()
    for chunk in _chunks(values):
        hasher.update(chunk)
    return hasher.hexdigest()[:32]


def _chunks(value: object) -> Iterator[bytes | memoryview]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode()
        yield np.ascontiguousarray(value).data
    elif isinstance(value, Path):
        try:
            with open_file(value) as file:
                yield hashlib.file_digest(file, "sha256").digest()
        except OSError as error:  # whoever reads the file reports it
            yield f"unreadable {error.errno}".encode()
    elif dataclasses.is_dataclass(value):
        yield from _chunks(
            [type(value).__name__, *(getattr(value, f.name) for f in dataclasses.fields(value))]
        )
    elif isinstance(value, dict):
        yield from _chunks(sorted(value.items()))
    elif isinstance(value, list | tuple):
        yield f"[{len(value)}".encode()
        for item in value:
            yield from _chunks(item)
    elif value is None or isinstance(value, str | int | float | np.generic):
        yield f"{value!r};".encode()
    else:
        raise TypeError(f"cannot key a cache on {type(value).__name__}")


@cache
def source_digest() -> str:
    """A hash of every source file that a cached result can depend on."""
    files = sorted(PACKAGE.rglob("*.py"))
    return digest([file for file in files if file.relative_to(PACKAGE).parts[0] not in PRESENTATION])


def cache_path(name: str, *inputs: object) -> Path | None:
    """Where the result of `name` for these inputs belongs, or None when nothing is cached."""
    return _folder and _folder / f"{name.strip('_')}-{digest(source_digest(), inputs)}.safetensors"


def recall(path: Path | None) -> Any:
    """What `store` put at `path`, or None when it is missing or damaged."""
    with suppress(KeyError, FileNotFoundError, SafetensorError):
        if path is not None:
            arrays = unpacked(_memory[path]) if path.parent == IN_MEMORY else load_arrays(path)
            return arrays.get("", arrays)
    return None


def store(path: Path | None, result: np.ndarray | Arrays) -> None:
    arrays = result if isinstance(result, dict) else {"": result}
    if path is not None and path.parent == IN_MEMORY:
        _memory[path] = packed(arrays)
    elif path is not None:
        save_arrays(path, arrays)


def cached[**Parameters, Stored: (np.ndarray, Arrays)](
    function: Callable[Parameters, Stored],
) -> Callable[Parameters, Stored]:
    """Cache a pure function that returns an array or a dict of arrays."""

    @wraps(function)
    def wrapper(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Stored:
        path = cache_path(function.__name__, args, kwargs)
        if (result := recall(path)) is None:
            store(path, result := function(*args, **kwargs))
        return result

    return wrapper
