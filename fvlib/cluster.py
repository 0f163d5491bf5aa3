"""Running tiles on a Dask cluster: `$FVLIB_SCHEDULER`, which `--scheduler` sets."""

import os
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from fvlib.cache import source_digest
from fvlib.errors import InputError
from fvlib.parallel import become_worker, is_worker

PATIENCE_SECONDS = 20
AHEAD = 4  # tiles sent for each worker thread: enough to keep it busy, and few enough to hold in memory


def connection() -> Any:
    """A client of the scheduler, or None if none is named."""
    address = os.environ.get("FVLIB_SCHEDULER")
    return _connect(address) if address and not is_worker() else None


def capacity(client: Any) -> int:
    return AHEAD * max(1, sum(client.nthreads().values()))


def submit[Result](client: Any, work: Callable[[], Result]) -> Callable[[], Result]:
    """Start `work`, and return what waits for its result.

    The task carries its own inputs, so the scheduler can repeat it if its worker dies.
    """
    return client.submit(partial(_on_worker, source_digest(), work), pure=False).result


@cache
def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask; run pip install "dask[distributed]"') from None
    try:
        client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error}); run dask scheduler") from None
    try:
        client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
    except TimeoutError:
        client.close()
        raise InputError(f"the scheduler has no worker; run dask worker {address}") from None
    return client


def _on_worker[Result](source: str, work: Callable[[], Result]) -> Result:
    if source != source_digest():
        raise InputError("a worker has another version of fvlib; install this one there, and restart it")
    become_worker()
    return work()
