"""Timing for Table 3."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import mean

from fvlib.regions.stack import Regions


def uncached(regions: Regions) -> Regions:
    """The same regions, for work that is done afresh and on this machine."""
    return replace(regions, compute=replace(regions.compute, cache=None, scheduler=""))


def mean_seconds[Item](work: Callable[[Item], object], items: Sequence[Item]) -> float:
    """The mean time of `work` on one item, after a first call that compiles."""
    work(items[0])
    times = []
    for item in items:
        start = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - start)
    return mean(times)
