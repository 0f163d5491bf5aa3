"""Notebooks that run at once, and the cache that they share."""

import subprocess
import sys
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Barrier, Event

import nbformat
import numpy as np
import pytest
from papermill import PapermillExecutionError

from fvlib.commands.execution import execute
from fvlib.commands.schedule import lanes, run_all
from fvlib.compute.place import Compute
from fvlib.compute.store import Entry
from fvlib.errors import InputError
from fvlib.report.notebooks import NOTEBOOKS

NAMES = [notebook.name for notebook in NOTEBOOKS]
PATIENCE_SECONDS = 120  # reached only if a test fails


def test_the_longest_notebook_starts_with_the_first_and_timing_runs_alone():
    log, together = [], Barrier(2, timeout=PATIENCE_SECONDS)

    def run(notebook, _):
        log.append(notebook.name)
        if notebook.name in ("00_data", "11_verdicts"):
            together.wait()
        log.append(notebook.name)

    run_all(NOTEBOOKS, run, 2)
    assert set(log[:2]) == {"00_data", "11_verdicts"} and log[-2:] == ["06_timing"] * 2
    assert sorted(log) == sorted(NAMES * 2)


def test_one_thread_or_a_cluster_means_one_notebook_at_a_time(monkeypatch):
    assert [lanes(Compute(threads=8)), lanes(Compute(threads=8, scheduler="cluster"))] == [2, 1]
    monkeypatch.setenv("FVLIB_THREADS", "1")
    assert lanes(Compute()) == 1


def test_a_failure_stops_the_other_notebook_and_starts_no_more():
    started = []

    def run(notebook, abandoned):
        started.append(notebook.name)
        if notebook.name == "11_verdicts":
            assert abandoned.wait(PATIENCE_SECONDS)
            raise CancelledError
        if notebook.name == "02_training":
            raise InputError("the cause")

    with pytest.raises(InputError, match="the cause"):
        run_all(NOTEBOOKS, run, 2)
    assert sorted(started) == ["00_data", "02_training", "11_verdicts"]


def test_a_fault_that_both_meet_is_reported_by_the_first_notebook():
    met = Event()

    def run(notebook, _):
        met.wait(PATIENCE_SECONDS) if notebook.name == "00_data" else met.set()
        raise InputError(notebook.name)

    with pytest.raises(InputError, match="00_data"):
        run_all(NOTEBOOKS, run, 2)


def test_an_abandoned_notebook_is_interrupted_and_can_tidy_up(tmp_path):
    path, busy, abandoned = tmp_path / "endless.ipynb", tmp_path / "busy", Event()
    source = f"import os, time\ntry:\n open({str(busy)!r}, 'w').close(); time.sleep({PATIENCE_SECONDS})\n"
    cell = nbformat.v4.new_code_cell(source + f"finally:\n os.remove({str(busy)!r})")
    metadata = {"language_info": {"name": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=metadata), path)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(execute, path, tmp_path / "executed.ipynb", {}, {}, abandoned)
        while not (busy.exists() or running.done()):
            time.sleep(0.05)
        abandoned.set()
    with pytest.raises(PapermillExecutionError, match="KeyboardInterrupt"):
        running.result()
    assert not busy.exists()


def test_an_entry_that_several_want_is_computed_once(tmp_path):
    entry, calls = Entry(tmp_path, "entry"), []

    def work():
        calls.append(time.sleep(0.1))
        return np.arange(3)

    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(entry.fill, [work] * 3))
    assert len(calls) == 1 and np.array_equal(results, [[0, 1, 2]] * 3)
    assert [path.name for path in tmp_path.iterdir()] == ["entry"]


def test_a_wait_can_be_abandoned_and_a_killed_process_frees_its_claim(tmp_path):
    script = "import sys; from fvlib.compute.store import Entry\n"
    script += "with Entry(sys.argv[1], 'entry').claimed(): print(flush=True); input()"
    entry, pipes = Entry(tmp_path, "entry"), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], **pipes) as other:
        other.stdout.readline()
        (abandoned := Event()).set()
        with pytest.raises(CancelledError), entry.claimed(abandoned):
            pass
        other.kill()
    assert entry.fill(lambda: np.arange(3)).tolist() == [0, 1, 2]
