"""Spreading tiles of work over the cores.

Kernels are serial and release the GIL, and a thread pool runs them: numba's own threads clash with torch's.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """`$FVLIB_THREADS`, else every core that this process may use."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("FVLIB_THREADS", 0)) or usable or 1


def spans(count: int, largest: int, pieces: int = 1) -> list[slice]:
    """Near-equal slices that cover range(count), none longer than `largest`, in a multiple of `pieces`."""
    number = min(count, -(-count // (largest * pieces)) * pieces)
    return [slice(count * i // number, count * (i + 1) // number) for i in range(number)]


def progress(label: str | None, total: int, initial: int = 0) -> tqdm:
    """A bar on standard error that appears only once the work has lasted two seconds."""
    return tqdm(desc=label, total=total, initial=initial, delay=2, mininterval=2, disable=label is None)


@cache
def _native_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that the controller sees it)

    return ThreadpoolController().select(user_api="blas")


def thread_map(
    function: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
) -> Iterator[Result]:
    """`map` on every core, in order, with BLAS held to one thread a worker."""
    if len(items) == 1:
        yield function(items[0])
        return
    with (
        _native_pools().limit(limits=1),
        ThreadPoolExecutor(thread_count()) as pool,
        progress(label, len(items)) as bar,
    ):
        for result in pool.map(function, items):
            bar.update()
            yield result
