"""Tiles, killed runs, and a real Dask cluster on loopback."""

import json
import shutil
import socket
import subprocess
import sysconfig
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import fvlib
from fvlib import stages
from fvlib.compute import cluster, tiles
from fvlib.compute.place import Compute
from fvlib.files.digests import digest
from fvlib.methods.acquisition import extract_regions
from fvlib.methods.table import get_method
from fvlib.settings import Settings

PROGRAMS = Path(sysconfig.get_path("scripts"))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def all_scores(data, name, compute=None):
    _, scores = stages.run(
        stages.Study(data, Settings(), compute), get_method(name, Settings()), "all-pairs", "all"
    )
    return np.r_[scores.genuine, scores.impostor].tolist()


def shrink_tiles(monkeypatch):
    for name, size in {
        "compute.tiles.PAIRS": 64,
        "compute.tiles.GALLERY": 8,
        "compute.tiles.IMAGES": 7,
        "compute.tiles.SIDE": 9,
        "methods.acquisition.TILE": 5,
    }.items():
        monkeypatch.setattr(f"fvlib.{name}", size)


@pytest.mark.parametrize("name", ["gabor", "elastic-ridges", "orientation"])
def test_no_score_depends_on_tiles_or_threads(scanned, monkeypatch, name):
    whole = all_scores(fvlib.load_dataset(scanned), name)
    shrink_tiles(monkeypatch)
    assert all_scores(fvlib.load_dataset(scanned), name, Compute(threads=1)) == whole


def test_only_missing_tiles_are_computed(tmp_path):
    def doubled(values):
        doubled.calls.append(values[0])
        return 2 * values

    doubled.calls = []
    by_twos = partial(tiles.by_images, Compute(cache=tmp_path), doubled, label="", images=2)
    by_twos((np.arange(4),))
    assert by_twos((np.arange(6),)).tolist() == [0, 2, 4, 6, 8, 10]
    assert doubled.calls == [0, 2, 4]


def test_a_killed_run_resumes_to_the_same_scores(scanned, tmp_path):
    def start(name):
        options = (
            "--method",
            "cnn",
            "--profile",
            "quick",
            "--cache",
            tmp_path / name,
            "--scores",
            tmp_path / f"{name}.csv",
        )
        return subprocess.Popen(
            [PROGRAMS / "fvlib", "evaluate", scanned, *options], stdout=subprocess.DEVNULL
        )

    def entries():
        return {path.name: path.stat().st_mtime_ns for path in tmp_path.glob("killed/fvlib-cache/[a-z]*")}

    process = start("killed")
    wait_until(lambda: any(name.startswith("train_network") for name in entries()))
    process.kill()
    assert process.wait() != 0 and not (tmp_path / "killed.csv").exists()
    finished = {name: at for name, at in entries().items() if not name.startswith("train_network")}
    assert start("killed").wait() == start("unbroken").wait() == 0
    assert finished and finished.items() <= entries().items()
    assert (tmp_path / "killed.csv").read_bytes() == (tmp_path / "unbroken.csv").read_bytes()


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A scheduler's address, and its two worker processes by name."""
    home = tmp_path_factory.mktemp("dask")
    with ExitStack() as stack:

        def start(*words):
            local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
            process = stack.enter_context(
                subprocess.Popen([PROGRAMS / "dask", *words, *local], cwd=home, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        wait_until(
            lambda: (home / "scheduler.json").exists() and (home / "scheduler.json").read_text().endswith("}")
        )
        address = json.loads((home / "scheduler.json").read_text())["address"]
        workers = {
            name: start("worker", address, "--name", name, "--nthreads", "1", "--no-nanny") for name in "ab"
        }
        with cluster.connection(address) as client:
            client.wait_for_workers(2, timeout=120)
        cluster._connect.cache_clear()
        yield address, workers
        cluster._connect(address).close()


@pytest.mark.parametrize("name", ["gabor", "elastic-ridges", "orientation"])
def test_a_cluster_gives_the_same_scores(dask, scanned, monkeypatch, name):
    local, submit, sent = all_scores(fvlib.load_dataset(scanned), name), cluster.submit, set()
    shrink_tiles(monkeypatch)
    monkeypatch.setattr(cluster, "submit", lambda client, work: sent.add(work.func) or submit(client, work))
    assert all_scores(fvlib.load_dataset(scanned), name, Compute(scheduler=dask[0])) == local
    assert len(sent) >= 3  # regions, templates and distances


def test_the_command_takes_a_scheduler(dask, scanned, command):
    assert command("evaluate", scanned, "--scheduler", dask[0])[:2] == command("evaluate", scanned)[:2]


def test_a_worker_that_cannot_see_the_images_or_has_other_code_stops_the_run(
    dask, scanned, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    data = fvlib.load_dataset(shutil.copytree(scanned, tmp_path / "scans"))
    only_here = tuple(replace(sample, source=Path("scans", sample.name)) for sample in data.samples)
    compute = Compute(scheduler=dask[0])
    with pytest.raises(fvlib.InputError, match="same path"):
        extract_regions(compute, data, only_here, (39, 146), "traced")
    monkeypatch.setattr("fvlib.veins.ridges.LEVEL", 12)
    with pytest.raises(fvlib.InputError, match="other code"):
        all_scores(data, "elastic-ridges", compute)


def test_a_named_device_reaches_the_workers(dask, scanned):
    with pytest.raises(fvlib.InputError, match="cannot use the device 'cuda:99'"):
        all_scores(fvlib.load_dataset(scanned), "gabor", Compute(device="cuda:99", scheduler=dask[0]))


def test_a_worker_killed_midway_changes_no_score(dask, monkeypatch):
    (address, workers), codes = dask, np.random.default_rng(0).random((120, 39, 146)) < 0.4
    monkeypatch.setattr(tiles, "PAIRS", 1200)
    submit, sent = cluster.submit, []

    def submit_and_kill(client, work):
        sent.append(submit(client, work))
        if len(sent) == 6:
            victim = next(a for a, w in client.scheduler_info()["workers"].items() if w["name"] == "a")
            wait_until(lambda: client.processing()[victim] or client.has_what()[victim])
            workers["a"].kill()
        return sent[-1]

    monkeypatch.setattr(cluster, "submit", submit_and_kill)
    remote = tiles.by_pairs(Compute(scheduler=address), fvlib.shifted_hamming, codes, codes)
    assert workers["a"].wait(10) != 0 and len(sent) == 12
    assert digest(remote) == digest(fvlib.shifted_hamming(codes, codes))


def test_a_scheduler_that_does_not_answer_is_named(command, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        status, _, errors = command(
            "evaluate", "synthetic", "--scheduler", "{}:{}".format(*ours.getsockname())
        )
    assert status == 2 and "no Dask scheduler" in errors.splitlines()[-1]
