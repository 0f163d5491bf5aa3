"""`--device` and `--scheduler`. They go into the environment, which the notebooks' kernels inherit."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from fvlib import cluster
from fvlib.device import matches_on_device, torch_device


@contextmanager
def running_on(device: str | None, scheduler: str | None) -> Iterator[None]:
    """Both are tried before any work starts."""
    chosen = {
        name: value for name, value in (("FVLIB_DEVICE", device), ("FVLIB_SCHEDULER", scheduler)) if value
    }
    before = {name: os.environ[name] for name in chosen if name in os.environ}
    os.environ.update(chosen)
    try:
        if matches_on_device():
            torch_device()
        cluster.connection()
        with redirect_stdout(sys.stderr):  # what a user's method prints must not mix with the result
            yield
    finally:
        for name in chosen:
            del os.environ[name]
        os.environ.update(before)
