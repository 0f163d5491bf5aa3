"""Running tiles on a Dask cluster."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from fvlib.compute.fingerprint import Fingerprint
from fvlib.compute.store import library_versions
from fvlib.compute.threads import become_worker
from fvlib.errors import InputError
from fvlib.files.digests import digest

PATIENCE_SECONDS = 20
AHEAD = 4  # tiles sent for each worker thread: enough to keep it busy, and few enough to hold in memory


def connection(address: str) -> Any:
    """A client of the scheduler, or None if none is named."""
    return _connect(address) if address else None


def capacity(client: Any) -> int:
    return AHEAD * max(1, sum(client.nthreads().values()))


def submit[Result](client: Any, work: partial[Result]) -> Callable[[], Result]:
    """Start `work`, and return what waits for its result.

    The task carries its own inputs, so the scheduler can repeat it if its worker dies.
    """
    return client.submit(partial(_on_worker, _code_of(work), work), pure=False).result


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


def _code_of(work: partial) -> str:
    """Builds of one release, such as torch's for the processor and for CUDA, count as the same."""
    releases = {
        name: number.partition("+")[0] for name, number in library_versions().items() if name != "python"
    }
    return digest(Fingerprint(work.func, work.args).digest, releases)


def _on_worker[Result](code: str, work: partial[Result]) -> Result:
    if code != _code_of(work):
        raise InputError(
            "a worker has other code; install the same fvlib and libraries there and restart it, "
            "or undo what was changed in this session"
        )
    become_worker()
    return work()
