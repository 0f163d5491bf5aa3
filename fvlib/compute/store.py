"""The cache. An entry's key is a hash of the inputs, of the code, and of the libraries' versions."""

import platform
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from fvlib.arrays import Arrays
from fvlib.compute.fingerprint import Fingerprint
from fvlib.compute.place import Compute
from fvlib.compute.threads import limited_threads
from fvlib.files.digests import digest
from fvlib.files.storage import load_arrays, packed, save_arrays, unpacked

LIBRARIES = (
    *(
        "imagecodecs",
        "numba",
        "numpy",
        "pillow",
        "scikit-image",
        "scikit-learn",
        "scipy",
        "tifffile",
        "torch",
    ),
)


@cache
def library_versions() -> dict[str, str]:
    import cv2  # whose package goes by several names

    versions = {name: version(name) for name in LIBRARIES}
    return {"python": platform.python_version(), "opencv": cv2.__version__} | versions


@dataclass(frozen=True)
class Entry:
    """The place of one result: an array, or a dict of arrays."""

    cache: str | Path | dict[str, bytes] | None = None
    name: str = ""

    def recall(self) -> Any:
        """What was stored, or None when it is missing or damaged."""
        if self.cache is None:
            return None
        try:
            if isinstance(self.cache, dict):
                arrays = unpacked(self.cache[self.name])
            else:
                arrays = load_arrays(Path(self.cache, self.name))
        except KeyError, FileNotFoundError, SafetensorError:
            return None
        return arrays.get("", arrays)

    def store(self, result: np.ndarray | Arrays) -> None:
        arrays = result if isinstance(result, dict) else {"": result}
        if isinstance(self.cache, dict):
            self.cache[self.name] = packed(arrays)
        elif self.cache is not None:
            save_arrays(Path(self.cache, self.name), arrays)


def entry_for(compute: Compute, function: Callable[..., Any], *arguments: object) -> Entry:
    """Where the result of a pure function belongs."""
    if compute.cache is None:
        return Entry()
    code = Fingerprint(function, arguments)
    code.forget_memos()
    key = digest(code.digest, library_versions(), arguments)
    return Entry(compute.cache, f"{function.__name__.strip('_')}-{key}.safetensors")


def remember[Stored: (np.ndarray, Arrays)](
    compute: Compute, function: Callable[..., Stored], *arguments: object
) -> Stored:
    """`function(*arguments)`, from the cache or else computed on this machine."""
    entry = entry_for(compute, function, *arguments)
    if (result := entry.recall()) is None:
        with limited_threads(compute.threads):
            entry.store(result := function(*arguments))
    return result
