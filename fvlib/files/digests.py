"""Hashes of content. Stored models and runs hold some, so the same content must always give the same."""

import dataclasses
import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fvlib.files.archives import open_file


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
        contents = [getattr(value, field.name) for field in dataclasses.fields(value)]
        yield from _chunks([type(value).__name__, *contents])
    elif isinstance(value, dict):
        yield from _chunks(sorted(value.items()))
    elif isinstance(value, list | tuple):
        yield f"[{len(value)}".encode()
        for item in value:
            yield from _chunks(item)
    elif value is None or isinstance(value, str | int | float | np.generic):
        yield f"{value!r};".encode()
    else:
        raise TypeError(f"cannot hash {type(value).__name__}")
