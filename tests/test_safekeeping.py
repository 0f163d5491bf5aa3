"""No file of the user's is lost, and no finger reaches git or the temporary folder."""

import os
import shutil
import subprocess
import tempfile

import pytest

from fvlib.commands.reproduce import reproduce
from fvlib.errors import InputError
from fvlib.report.ownership import LEDGER, locked
from fvlib.report.record import read_record
from fvlib.report.run import open_run

ROW = [{"method": "cnn", "metric": "eer", "value": 1}]


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def git(folder, *words):
    return subprocess.check_output(["git", *words], cwd=folder, text=True)


@pytest.fixture
def earlier(run_folder, tmp_path, monkeypatch):
    """A finished run, whose next notebooks write nothing."""
    monkeypatch.setattr("fvlib.commands.reproduce.execute", lambda *_: None)
    return shutil.copytree(run_folder, tmp_path / "run", ignore=shutil.ignore_patterns("cache"))


def test_a_cache_in_the_users_folder_replaces_nothing(scanned, tmp_path, command):
    for name in ("fvlib/.gitignore", ".gitignore", "fvlib-cache/.gitignore"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    assert command("evaluate", scanned, "--method", "gabor", "--cache", tmp_path)[0] == 0
    assert [(tmp_path / name / ".gitignore").read_text() for name in ("fvlib", "", "fvlib-cache")] == [
        "mine",
        "mine",
        "mine\n*\n",
    ]


def test_a_name_that_fvlib_derives_replaces_only_its_own_scores(scanned, tmp_path, command):
    words = (
        "evaluate",
        scanned,
        "--method",
        "gabor",
        "--scores",
        tmp_path / "s.txt",
        "--score-format",
        "pyeer",
    )
    assert command(*words)[0] == command(*words)[0] == 0
    (tmp_path / "s-genuine.txt").write_text("0.5\n")
    assert command(*words)[0] == 2 and (tmp_path / "s-genuine.txt").read_text() == "0.5\n"


def test_a_rerun_that_fails_leaves_the_earlier_run_whole(earlier, monkeypatch):
    def fail_halfway(notebook, _, parameters, environment, abandoned):
        monkeypatch.setattr(os, "environ", os.environ | environment)
        open_run(notebook.stem, **parameters).table("qin2019_table2", "Half done.", ROW)
        raise InputError("stopped")

    monkeypatch.setattr("fvlib.commands.reproduce.execute", fail_halfway)
    before = contents(earlier)
    with pytest.raises(InputError, match="stopped"):
        reproduce("synthetic", "quick", earlier, {})
    assert before.items() <= contents(earlier).items()


@pytest.mark.parametrize("as_version_0_4", [False, True])
def test_a_rerun_drops_the_old_models_and_keeps_the_users_files(earlier, as_version_0_4):
    if as_version_0_4:
        (earlier / LEDGER).unlink()
    mine = (
        "tables/mine.csv",
        "figures/qin2019_fig07 copy.png",
        "models/notes.txt",
        "tables/qin2019_table2.md",
    )
    for name in mine:
        (earlier / name).write_text(name)
    assert (earlier / "models/model.json").exists()
    reproduce("synthetic", "quick", earlier, {})
    assert read_record(earlier)["dataset"] == "synthetic" and not (earlier / "models/model.json").exists()
    assert not list(earlier.glob("tables/qin2019_*")) and not (earlier / "unfinished").exists()
    assert {name.encode() for name in mine} <= set(contents(earlier).values())
    assert (earlier / "tables/mine.csv").exists() and (earlier / "kept/tables/qin2019_table2.md").exists()


def test_results_that_one_papers_run_outdates_are_kept(earlier, scanned):
    reproduce(str(scanned), "quick", earlier, {"seed": 1}, paper=2013)
    assert {"kept/models/weights.safetensors", "kept/tables/qin2019_table2.md"} <= set(contents(earlier))


def test_an_edit_of_the_results_is_kept(tmp_path):
    run = open_run("00_data", "synthetic", "quick", tmp_path)
    run.table("own_table", "Caption.", ROW)
    (tmp_path / "results.csv").write_text(
        edited := (tmp_path / "results.csv").read_text().replace("cnn", "mine")
    )
    run.table("own_table", "Caption.", ROW)
    assert (tmp_path / "kept/results.csv").read_text() == edited


def test_a_second_run_into_a_busy_folder_is_refused(earlier, command, monkeypatch):
    monkeypatch.setattr("fvlib.report.ownership.PATIENCE_SECONDS", 0)
    before = contents(earlier)
    with locked(earlier):
        status, _, errors = command("reproduce", "--out", earlier)
        with pytest.raises(InputError, match="another run"):
            open_run("00_data", "synthetic", "quick", earlier)
    assert status == 2 and "another run is writing" in errors and before.items() <= contents(earlier).items()


def test_two_open_notebooks_keep_each_others_records(tmp_path):
    runs = [open_run(name, "synthetic", "quick", tmp_path) for name in ("00_data", "01_labeling")]
    for number, run in enumerate(runs):
        run.table(f"own_{number}", "Caption.", ROW)
        run.finish()
    assert list(read_record(tmp_path)["notebooks"]) == ["00_data", "01_labeling"]
    assert (tmp_path / "results.csv").read_text().count("cnn") == 2


def test_a_notebook_stops_once_another_has_changed_the_parameters(tmp_path):
    first = open_run("00_data", "synthetic", "quick", tmp_path)
    open_run("01_labeling", "synthetic", "quick", tmp_path, votes=6)
    with pytest.raises(InputError, match="have changed since"):
        first.table("own_table", "Caption.", ROW)


def test_real_fingers_are_not_written_over_tracked_files(scanned, tmp_path, command):
    open_run("00_data", "synthetic", "quick", tmp_path / "run").finish()
    git(tmp_path, "init", "--quiet")
    git(tmp_path, "add", "run")
    status, _, errors = command("reproduce", "--dataset", scanned, "--out", tmp_path / "run")
    assert status == 2 and "git tracks" in errors and not git(tmp_path, "diff")


@pytest.mark.parametrize("name", ["outlines.png", "new folder/[a]*.pdf"])
def test_git_does_not_offer_to_add_a_plot_of_real_fingers(name, scanned, tmp_path, command):
    git(tmp_path, "init", "--quiet")
    images = sorted(scanned.glob("finger1/*/1.png"))
    words = ("inspect", scanned) if name == "outlines.png" else ("compare", *images)
    assert command(*words, "--plot", tmp_path / name)[0] == 0 and (tmp_path / name).exists()
    assert not git(tmp_path, "status", "--porcelain")
    git(tmp_path, "--literal-pathspecs", "add", "--force", name)
    assert "git tracks" in command(*words, "--plot", tmp_path / name)[2]


def test_no_template_reaches_the_disk_unless_a_cache_is_named(scanned, tmp_path, command, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr("fvlib.compute.store.save_arrays", lambda path, _: pytest.fail(f"wrote {path}"))
    options = "--method", "cnn", "--profile", "quick"
    assert command("evaluate", scanned, *options)[0] == 0 and not contents(tmp_path)
