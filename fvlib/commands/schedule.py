"""The order of a run's notebooks, two of which run at once.

None reads another's outputs. They share only the cache, where the second to need a result waits for it.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from threading import Event

from fvlib.compute.place import Compute
from fvlib.compute.threads import thread_count
from fvlib.report.notebooks import Notebook

# One notebook leaves cores idle while it imports, compiles and draws. A third would mostly cost memory.
AT_ONCE = 2


def lanes(compute: Compute) -> int:
    """A cluster's tiles are sent ahead with no lock, so two notebooks could send the same."""
    return 1 if compute.scheduler else min(AT_ONCE, compute.threads or thread_count())


def sharing_cores() -> dict[str, str]:
    """For a kernel with a neighbour: BLAS and OpenMP wait by spinning, on cores that the other needs."""
    shared = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_NUM_THREADS": str(max(1, thread_count() // AT_ONCE))}
    return {name: os.environ.get(name, value) for name, value in shared.items()}


def run_all(notebooks: Sequence[Notebook], run: Callable[[Notebook, Event], None], at_once: int) -> None:
    """`run` each notebook. The event tells it to stop, after an interrupt or another's failure."""
    shared = [each for each in notebooks if not each.alone]
    if at_once > 1:  # the short ones come last, to fill the gaps
        shared[1:] = sorted(shared[1:], key=lambda each: -each.length)
    _side_by_side(shared, run, at_once)
    _side_by_side([each for each in notebooks if each.alone], run, 1)


def _side_by_side(
    notebooks: Sequence[Notebook], run: Callable[[Notebook, Event], None], at_once: int
) -> None:
    failed, abandoned = Event(), Event()

    def attempt(notebook: Notebook) -> None:
        try:
            if not failed.is_set():
                run(notebook, abandoned)
        except BaseException:
            failed.set()
            raise

    pool = ThreadPoolExecutor(at_once)
    try:
        futures = [pool.submit(attempt, notebook) for notebook in notebooks]
        done, _ = wait(futures, return_when=FIRST_EXCEPTION)
        # The first notebook checks the data, so a fault there is reported by it, whichever meets it sooner.
        for future in [*futures[:1], *filter(done.__contains__, futures)]:
            future.result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
