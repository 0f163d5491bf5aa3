"""The cache. An entry's key is a hash of the inputs, of the code, and of the libraries' versions."""

import platform
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from threading import Event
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

    def fill(self, work: Callable[[], Any]) -> Any:
        """Store and return `work()`, unless another process has done so since `recall` found nothing."""
        with self.claimed():
            if (result := self.recall()) is None:
                self.store(result := work())
        return result

    @contextmanager
    def claimed(self, abandoned: Event | None = None) -> Iterator[None]:
        """Wait for whoever is computing this entry. The system frees the claim of a process that dies."""
        with ExitStack() as held:
            if isinstance(self.cache, str | Path):
                from filelock import FileLock, Timeout  # slow to import

                lock = Path(self.cache, f".{self.name}.lock")
                try:
                    held.enter_context(FileLock(lock).acquire(cancel_check=(abandoned or Event()).is_set))
                    held.callback(_remove, lock)
                except Timeout:
                    raise CancelledError from None
                except OSError:  # as in a read-only cache; without the lock, work is at worst repeated
                    pass
            yield


def _remove(lock: Path) -> None:
    with suppress(OSError):  # Windows removes it on release
        lock.unlink()


def entry_for(compute: Compute, function: Callable[..., Any], *arguments: object) -> Entry:
    """Where the result of a pure function belongs."""
    return entries_like(compute, function, arguments)(arguments)


def entries_like(compute: Compute, function: Callable[..., Any], example: tuple) -> Callable[[tuple], Entry]:
    """`entry_for`, for any arguments of the example's classes. The code is hashed only once."""
    if compute.cache is None:
        return lambda _: Entry()
    code = Fingerprint(function, example)
    code.forget_memos()

    def entry(arguments: tuple) -> Entry:
        key = digest(code.digest, library_versions(), arguments)
        return Entry(compute.cache, f"{function.__name__.strip('_')}-{key}.safetensors")

    return entry


def remember[Stored: (np.ndarray, Arrays)](
    compute: Compute, function: Callable[..., Stored], *arguments: object
) -> Stored:
    """`function(*arguments)`, from the cache or else computed on this machine."""
    entry = entry_for(compute, function, *arguments)
    if (result := entry.recall()) is None:
        with limited_threads(compute.threads):
            result = entry.fill(partial(function, *arguments))
    return result
