"""Timing for Table 3."""

import os
import time
from collections.abc import Callable, Iterable
from statistics import mean
from unittest.mock import patch

from fvlib.cache import caching


def mean_seconds[Item](work: Callable[[Item], object], items: Iterable[Item]) -> float:
    """The mean time of `work` on one item, with no cache or cluster, after a first call that compiles."""
    times = []
    with caching(None), patch.dict(os.environ, FVLIB_SCHEDULER=""):
        for index, item in enumerate(items):
            if index == 0:
                work(item)
            start = time.perf_counter()
            work(item)
            times.append(time.perf_counter() - start)
    return mean(times)
