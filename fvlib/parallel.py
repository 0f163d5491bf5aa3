"""Spreading tiles of work over the cores.

Kernels are serial and release the GIL, and a thread pool runs them: numba's own threads clash with torch's.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from fvlib.errors import InputError
from fvlib.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """`$FVLIB_THREADS`, else every core that this process may use."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = os.environ.get("FVLIB_THREADS") or "0"
    if not wanted.isdecimal():
        raise InputError(f"FVLIB_THREADS is {wanted!r}; set it to a whole number, or unset it")
    return int(wanted) or usable or 1


def spans(count: int, largest: int, pieces: int = 1) -> list[slice]:
    """Near-equal slices that cover range(count), none longer than `largest`, in a multiple of `pieces`."""
    number = min(count, -(-count // (largest * pieces)) * pieces)
    return [slice(count * i // number, count * (i + 1) // number) for i in range(number)]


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
