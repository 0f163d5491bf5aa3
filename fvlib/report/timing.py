"""Timing for Table 3."""

import time
from collections.abc import Callable, Iterable
from statistics import mean
from typing import TypeVar

from fvlib.cache import caching

Item = TypeVar("Item")


def mean_seconds(work: Callable[[Item], object], items: Iterable[Item]) -> float:
    """The mean time of `work` on one item, with the cache off, after a first call that loads and compiles."""
    times = []
    with caching(None):
        for index, item in enumerate(items):
            if index == 0:
                work(item)
            start = time.perf_counter()
            work(item)
            times.append(time.perf_counter() - start)
    return mean(times)
