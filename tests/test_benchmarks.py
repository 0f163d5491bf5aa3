"""What the benchmarks measure with."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil

PROCESSES = Path(__file__).parents[1] / "benchmarks/processes.py"


def test_peak_memory_is_in_gib_and_needs_no_resource_module_on_windows(monkeypatch):
    peak_gib = runpy.run_path(str(PROCESSES))["peak_gib"]
    assert 0.9 < peak_gib() / (psutil.Process().memory_info().rss / 2**30) < 100
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "resource", None)
        patch.setattr(sys, "platform", "win32")
        patch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(peak_wset=3 * 2**29))
        assert runpy.run_path(str(PROCESSES))["peak_gib"]() == 1.5
