"""Files that are whole or absent: atomic writes, and arrays stored without pickle."""

import json
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from fvlib.arrays import Arrays


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def safe_name(text: str) -> str:
    """Any text as part of a file's name."""
    return re.sub(r"[^\w.-]+", "-", text).strip(".-")


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def packed(arrays: Arrays) -> bytes:
    # safetensors copies raw memory, so a strided view must be laid out first.
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def unpacked(content: bytes) -> Arrays:
    return safetensors.numpy.load(content)


def save_arrays(path: Path, arrays: Arrays) -> None:
    with atomic(path) as partial:
        partial.write_bytes(packed(arrays))


def load_arrays(path: Path) -> Arrays:
    return safetensors.numpy.load_file(path)


def json_array(value: object) -> np.ndarray:
    """Plain values as bytes, to be stored among arrays."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def json_value(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def nest(**groups: Arrays) -> Arrays:
    """Several sets of arrays as one, with names of the form `group/name`."""
    return {f"{group}/{name}": array for group, arrays in groups.items() for name, array in arrays.items()}


def unnest(arrays: Arrays, group: str) -> Arrays:
    """One of the groups that `nest` joined."""
    return {name.partition("/")[2]: array for name, array in arrays.items() if name.startswith(f"{group}/")}
