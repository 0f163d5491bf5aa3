"""Spreading work over the cores.

Kernels are serial and release the GIL, and a thread pool runs them: numba's own threads clash with torch's.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from fvlib.compute.progress import progress
from fvlib.errors import InputError

_this_thread = threading.local()
_most = ContextVar("most_threads", default=0)


def become_worker() -> None:
    """Mark this thread as one of many, so that it starts no threads of its own."""
    _this_thread.is_worker = True


def is_worker() -> bool:
    return getattr(_this_thread, "is_worker", False)


@contextmanager
def limited_threads(most: int) -> Iterator[None]:
    """For the work in a block. No result depends on it, so no algorithm has to pass it on."""
    with _most.set(most or _most.get()):
        yield


def thread_count() -> int:
    """The limit in force, else `$FVLIB_THREADS`, else every core that this process may use."""
    if is_worker():
        return 1
    wanted = str(_most.get() or os.environ.get("FVLIB_THREADS") or 0)
    if not wanted.isdecimal():
        raise InputError(f"FVLIB_THREADS is {wanted!r}; set it to a whole number, or unset it")
    return int(wanted) or os.process_cpu_count() or 1


def spans(count: int, largest: int, pieces: int = 1) -> list[slice]:
    """Near-equal slices that cover range(count), none longer than `largest`, in a multiple of `pieces`."""
    number = min(count, -(-count // (largest * pieces)) * pieces)
    return [slice(count * i // number, count * (i + 1) // number) for i in range(number)]


@cache
def _prepared_libraries(for_kernels: bool) -> ThreadpoolController:
    if for_kernels:  # they call SciPy's BLAS, which is slow to import and which the controller must see
        import scipy.linalg  # noqa: F401

    # Once glibc has seen a block this large freed, it reuses smaller ones. Until then it maps new pages for
    # every image, and threads wait for each other to do so.
    np.empty(31 * 2**20, np.uint8)
    return ThreadpoolController().select(user_api="blas")


def one_blas_thread(for_kernels: bool = False) -> AbstractContextManager:
    """For products in single precision, whose last bits depend on how BLAS shares them among its threads."""
    return nullcontext() if is_worker() else _prepared_libraries(for_kernels).limit(limits=1)


def thread_map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
) -> Iterator[Result]:
    """`map` on every core, in order, with BLAS held to one thread a worker."""
    if is_worker() or (len(items) == 1 and thread_count() > 1):
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(thread_count(), initializer=become_worker)
    try:
        with one_blas_thread(for_kernels=True), progress(label, len(items)) as bar:
            for result in pool.map(function, items):
                bar.update()
                yield result
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # an interrupt must not wait for long items
