"""One very short run on a user's folder, and what it leaves behind."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import product

import nbformat
import pandas as pd
import pytest
from lab import private_copies
from pytest import approx

from fvlib import load_dataset
from fvlib.commands.reproduce import reproduce
from fvlib.compute.place import LOCAL
from fvlib.errors import InputError
from fvlib.evaluation.intervals import Interval
from fvlib.files.storage import load_arrays
from fvlib.learning.model import Network
from fvlib.learning.sequences import sequence_offsets
from fvlib.methods.qin2019 import NAMES_2019
from fvlib.methods.table import LABELS
from fvlib.report.folder import join_run, plan_run
from fvlib.report.notebooks import NOTEBOOKS
from fvlib.report.record import read_record, write_record
from fvlib.report.rows import rows_of
from fvlib.report.run import open_run
from fvlib.settings import PROFILES


def test_every_figure_and_table_is_written(run_folder):
    for number in range(1, 12):
        place = "samples" if number in (2, 3, 6, 9) else "figures"
        assert {path.suffix for path in run_folder.glob(f"{place}/qin2019_fig{number:02}.*")} >= {
            ".png",
            ".pdf",
        }
    for number in (1, 2, 3):
        assert {path.suffix for path in run_folder.glob(f"tables/qin2019_table{number}.*")} == {
            ".csv",
            ".md",
            ".tex",
        }
    table = pd.read_csv(run_folder / "tables/qin2019_table2.csv", index_col=0)
    assert (
        list(table.index) == [LABELS[name] for name in NAMES_2019]
        and table["EER % (paper, HKPU)"].iloc[-1] == 2.38
    )


def test_the_2013_papers_figures_and_tables_are_written(run_folder):
    for number in range(1, 8):
        assert (
            run_folder / ("samples" if number in (3, 4) else "figures") / f"qin2013_fig{number:02}.png"
        ).exists()
    tables = [
        pd.read_csv(run_folder / f"tables/qin2013_table{n}.csv", index_col=0, dtype=str) for n in range(1, 6)
    ]
    assert tables[0].loc["Difference curvature", "all EER % (paper, database A)"] == "3.32"
    assert list(tables[1].loc["Scores supplied with database B"])[:2] == ["not available", "2.16"]
    assert tables[2].loc["As database B: all: Weighted sum", "shape (paper)"] == "0.80"
    svm = tables[3].loc["all: SVM fusion"]
    assert (svm["GAR %"], svm["GAR % (paper, database A)"]) == ("not measurable", "86.67")
    assert not [column for column in tables[4] if "disjoint" in column and "paper" in column]


def test_running_one_paper_keeps_the_others_results_only_if_they_are_current(
    run_folder, scanned, tmp_path, monkeypatch
):
    monkeypatch.setattr("fvlib.commands.reproduce.execute", lambda *_: None)
    copy = shutil.copytree(run_folder, tmp_path / "run")
    changes = read_record(copy)["changes"]
    reproduce(str(scanned), "quick", copy, changes, paper=2013)
    assert set(pd.read_csv(copy / "results.csv")["paper"]) == {"qin2019", "beyond", "verdicts", "own"}
    assert (copy / "tables/qin2019_table2.md").exists() and not list(copy.glob("*/qin2013_*"))
    reproduce(str(scanned), "quick", copy, changes | {"seed": 1}, paper=2013)
    assert not (copy / "results.csv").exists() and not list(copy.glob("*/qin2019_*"))


def test_a_papers_results_go_if_any_of_its_notebooks_is_outdated(run_folder, scanned, tmp_path, monkeypatch):
    monkeypatch.setattr("fvlib.commands.reproduce.execute", lambda *_: None)
    record = read_record(copy := shutil.copytree(run_folder, tmp_path / "run"))
    record["notebooks"]["05_evaluation"]["inputs"] = "others"
    (copy / "run.json").write_text(json.dumps(record))
    reproduce(str(scanned), "quick", copy, record["changes"], paper=2013)
    assert not (copy / "tables/qin2019_table2.md").exists() and (copy / "tables/beyond_methods.md").exists()


def test_every_eer_has_an_interval(run_folder):
    eers = pd.read_csv(run_folder / "results.csv").query("metric.str.match('eer($|-[abd])')")
    eers = eers.dropna(subset="value")
    assert set(eers["paper"]) == {"qin2019", "qin2013", "beyond", "verdicts", "own"}
    assert eers[["low", "high"]].notna().all(axis=None)


def test_a_rehearsal_judges_only_what_needs_no_training(run_folder):
    verdicts = pd.read_csv(run_folder / "tables/verdicts_claims.csv", index_col=0)
    trained = verdicts.index.str.contains("CNN|encoding|whole method|K of|directions|fusion|SVM")
    assert (verdicts["verdict"] == "not assessed").tolist() == trained.tolist() and not trained.all()
    assert verdicts.loc["2019: the SCNN-LSTM beats the CNN", "effect (paper)"] == "0.43"
    seeds = pd.read_csv(run_folder / "tables/verdicts_seeds.csv", index_col=0)
    expected = seeds[["seed 0 EER %", "seed 1 EER %"]].std(axis=1)
    assert list(seeds["standard deviation over seeds"]) == approx(list(expected), abs=0.02)


def test_every_network_is_trained_for_each_seed_and_the_mean_is_judged(run_folder):
    networks = [Network.from_arrays(load_arrays(path)) for path in run_folder.glob("cache/train_network-*")]
    kinds = Counter((n.recurrent, n.offsets.tobytes(), len(n.history["loss"])) for n in networks)
    assert len(kinds) > 10 and all(count % 2 == 0 for count in kinds.values())
    # Along the finger at K = 3, for 5 steps: the sweep, plain regions, the centre's label and six votes.
    assert kinds[True, sequence_offsets(0, 3).tobytes(), 5] == 4 * 2
    eers = pd.read_csv(run_folder / "results.csv").query("metric == 'eer' and protocol == 'two-session'")
    means = eers.query("table in ('seeds', 'as_published')").pivot_table("value", "method", "table").dropna()
    assert len(means) == 3 and list(means["as_published"]) == approx(list(means["seeds"]))


def test_the_2019_claims_are_judged_under_three_conditions_and_two_protocols(run_folder):
    results = pd.read_csv(run_folder / "results.csv").query("paper == 'verdicts'")
    tables = {"as set": "as_published", "equally tuned": "equally_tuned", "plain regions": "plain_regions"}
    effects = results.query("table == 'conditions' and variant == '2019: the SCNN-LSTM beats the CNN'")
    effects = effects.query("metric == 'effect'").set_index(["subset", "protocol"])["value"]
    assert set(effects.index) == set(product(tables, ("two-session", "cross-pairs")))
    eers = results.query("table in @tables.values()").set_index(["table", "protocol", "method"])["value"]
    for (condition, protocol), effect in effects.items():
        these = eers.sort_index()[tables[condition], protocol]
        assert len(these) == 10 and effect == approx(these["cnn"] - these["scnn-lstm-unsupervised"], abs=1e-4)


def test_fingers_with_no_true_masks_skip_the_last_notebook(run_folder):
    assert (
        "13_true_veins, all of it: only synthetic and chase" in (run_folder / "tables/skipped.md").read_text()
    )


def test_the_page_holds_everything_offline_with_the_verdicts_first(run_folder):
    page = (run_folder / "index.html").read_text(encoding="utf-8")
    names = re.findall(r"<code>(\w+)</code>", page)
    assert names[:2] == ["verdicts_claims_forest", "verdicts_claims"]
    assert sorted(names) == sorted(
        p.stem for kind in ("*/*.png", "tables/*.csv") for p in run_folder.glob(kind)
    )
    assert "Figure 7. Validation EER" in page and not re.search(r'src="(?!data:)|href="(\w+:|/)', page)


@pytest.mark.parametrize("method", ["elastic-ridges", "cnn"])
def test_compare_decides_with_a_runs_threshold(run_folder, scanned, command, method):
    images = [scanned / f"finger5/session{n}/1.png" for n in (1, 2)]
    _, output, _ = command("compare", *images, "--run", run_folder, "--method", method, "--json")
    model = ["--model", run_folder] * (method == "cnn")
    _, rates, _ = command(
        "evaluate", scanned, "--method", method, *model, "--protocol", "cross-pairs", "--json"
    )
    found, deployed = json.loads(output), json.loads(rates)[0]["deployed"]
    assert {key: found[key] for key in deployed} == approx(deployed)
    assert found["match"] == (found["distance"] <= deployed["threshold"])
    assert "leave out --max-shift" in command("compare", *images, "--run", run_folder, "--max-shift", 1, 1)[2]


def test_a_run_of_version_0_4_gives_its_thresholds(run_folder, scanned, command, tmp_path):
    copy = shutil.copytree(run_folder, tmp_path / "run", ignore=shutil.ignore_patterns("cache"))
    compare = "compare", *(scanned / f"finger5/session{n}/1.png" for n in (1, 2)), "--json", "--run", copy
    now, record = json.loads(command(*compare)[1]), read_record(copy)
    for key in ("thresholds", "holds_for"):
        del record["notebooks"]["10_beyond_the_papers"][key]
    write_record(copy, record)
    join_run(copy, plan_run(scanned, "quick", {"seed": 9}, LOCAL)[1])  # as opening a notebook does
    then = json.loads(command(*compare)[1])
    assert [then[key] for key in ("threshold", "frr_percent")] == approx(
        [now["threshold"], now["frr_percent"]]
    )


def test_a_synthetic_run_gives_no_threshold(command, tmp_path):
    open_run("00_data", "synthetic", "quick", tmp_path)
    assert "synthetic fingers" in command("compare", "a.png", "b.png", "--run", tmp_path)[2]


def test_the_record_has_the_parameters_and_no_path(run_folder):
    text = (run_folder / "run.json").read_text(encoding="utf-8")
    record = json.loads(text)
    assert record["parameters"]["directions"] == 2 and len(record["notebooks"]) == len(NOTEBOOKS)
    assert len({entry["inputs"] for entry in record["notebooks"].values()}) == 1
    assert run_folder.parent.parent.name not in text


def test_notebooks_and_command_give_equal_error_rates(run_folder, scanned, command):
    methods = [word for name in NAMES_2019 for word in ("--method", name)]
    _, output, _ = command("evaluate", scanned, *methods, "--model", run_folder, "--json")
    results = pd.read_csv(run_folder / "results.csv").query(
        "paper == 'qin2019' and table == '2' and metric == 'eer'"
    )
    for key, column in (("eer_percent", "value"), ("eer_low_percent", "low"), ("eer_high_percent", "high")):
        assert [result[key] for result in json.loads(output)] == approx(list(results[column]))
    assert results["value"].nunique() > 1


def test_a_model_refuses_its_own_training_images_under_any_name(run_folder, scanned, command, tmp_path):
    renamed = shutil.copytree(scanned, tmp_path / "renamed")
    (renamed / "finger1").rename(renamed / "finger9")
    status, _, errors = command("evaluate", renamed, "--method", "cnn", "--model", run_folder)
    assert status == 2 and "4 of the images to score, such as finger9/" in errors


def test_git_sees_no_biometric_data(run_folder, tmp_path):
    copy = shutil.copytree(run_folder, tmp_path / "run")
    subprocess.run(["git", "init", "--quiet"], cwd=copy, check=True)
    listing = ["git", "ls-files", "--others", "--exclude-standard"]
    files = subprocess.check_output(listing, cwd=copy, text=True).split()
    assert {file.split("/")[0] for file in files} == {
        ".gitignore",
        "results.csv",
        "figures",
        "tables",
    }


def test_a_folder_that_is_not_a_run_is_left_alone(command, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    status, _, errors = command("reproduce", "--out", tmp_path)
    assert status == 2 and "not a run folder" in errors
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_notebook_has_only_its_own_parameters_and_names_stale_ones(tmp_path):
    open_run("00_data", "synthetic", "quick", tmp_path, seed=3).finish()
    run = open_run(
        "01_labeling", "synthetic", "quick", tmp_path, {"votes": 5, "steps": 9}, votes=6, steps=None
    )
    assert run.study.settings == replace(PROFILES["quick"], votes=6, steps=9)
    with pytest.warns(UserWarning, match="rerun 00_data"):
        run.finish()
    assert open_run("01_labeling", "synthetic", "quick", tmp_path, votes=None).is_reference


def test_a_notebook_shows_a_table_without_what_could_not_be_measured(tmp_path):
    run = open_run("test", "synthetic", "quick", tmp_path)
    results = {"gabor": {"eer": Interval(0.02, 0.01, 0.03), "gar": float("nan")}}
    shown = run.table("own_table", "Caption.", rows_of(results, "method metric"))
    assert shown.to_dict() == {"EER %": {"Gabor filters": "2.00 (1.00\xa0to\xa03.00)"}}
    assert "not measurable" in (tmp_path / "tables/own_table.md").read_text(encoding="utf-8")


def test_a_databases_name_stays_text(scanned, tmp_path):
    run = open_run("test", shutil.copytree(scanned, tmp_path / "=1+1 <b> $x_"), "paper", tmp_path / "run")
    for value in (1, 2):
        run.table("qin2019_table2", "Caption.", [{"method": "cnn", "metric": "eer", "value": value}])
    results = pd.read_csv(run.folder / "results.csv")
    assert results[["database", "value"]].to_numpy().tolist() == [["'=1+1 <b> $x_", 2]]
    assert "&lt;b&gt;" in (run.folder / "tables/qin2019_table2.md").read_text(encoding="utf-8")
    run.table(
        "own_names", "<i>", [{"method": name, "metric": "eer", "value": -1} for name in ("=2+2", "<u>")]
    )
    run.finish()
    page = (run.folder / "index.html").read_text(encoding="utf-8")
    assert "<u>" not in page and "<b>" not in page and ">&lt;u&gt;<" in page and ">=2+2<" in page
    assert "\n'=2+2,-1.00," in (run.folder / "tables/own_names.csv").read_text(encoding="utf-8")
    assert r"\$x\_" in (run.folder / "tables/qin2019_table2.tex").read_text(encoding="utf-8")


def test_lab_opens_ignored_copies_and_keeps_their_edits(scanned):
    open_run("04_matching", scanned, "paper", None, max_shift=(3, 3))
    copies = private_copies(str(scanned))
    cells = nbformat.read(copies / "00_data.ipynb", as_version=4).cells
    (injected,) = (cell.source for cell in cells if "injected-parameters" in cell.metadata.tags)
    assert "max_shift" not in injected
    assert json.dumps(str(scanned)) in injected and (copies.parent / ".gitignore").exists()
    (copies / "00_data.ipynb").write_text("edited")
    assert (private_copies(str(scanned)) / "00_data.ipynb").read_text() == "edited"


def test_another_database_of_the_same_name_replaces_no_run(scanned, tmp_path):
    first, second = (shutil.copytree(scanned, tmp_path / name / "images") for name in "ab")
    for edited_or_moved in (first, second, first):
        open_run("test", edited_or_moved, "paper", None)
    shutil.copy(first / "finger1/session1/1.png", first / "finger1/session1/3.png")
    open_run("test", first, "paper", None)
    with pytest.raises(InputError, match="another database"):
        open_run("test", second, "paper", None)


@pytest.mark.runs_notebooks
def test_a_handful_of_uneven_fingers_gets_what_can_be_computed(scanned, tmp_path, command):
    for name in (
        "1/session1/1",
        "1/session1/2",
        "1/session2/1",
        "2/session1/1",
        "2/session1/2",
        "3/session1/1",
    ):
        finger, _, image = name.split("/")
        (tmp_path / "scans" / finger).mkdir(parents=True, exist_ok=True)
        shutil.copy(scanned / f"finger{name}.png", tmp_path / "scans" / finger / f"{name[-3]}{image}.png")
    status, output, _ = command("reproduce", "--dataset", tmp_path / "scans", "--out", tmp_path / "run")
    skipped = (tmp_path / "run/tables/skipped.md").read_text(encoding="utf-8")
    assert status == 0 and skipped in output
    for line in ("02_training, all of it: nothing can be trained", "Figure 11: the two-session", "09_fusion"):
        assert line in skipped
    results = pd.read_csv(tmp_path / "run/results.csv").groupby(["paper", "table"])["method"].nunique()
    assert (results["qin2019", "1"], results["qin2013", "1"]) == (7, 6) and ("qin2019", "2") not in results


def test_a_session_without_genuine_pairs_is_skipped_with_the_reason(scanned, tmp_path):
    folder = shutil.copytree(scanned, tmp_path / "scans")
    for path in folder.glob("*/*/2.png"):
        path.unlink()
    run = open_run("test", folder, "paper", tmp_path / "run")
    assert run.protocols(["one-session", "two-session"], run.study.data.samples) == ["two-session"]
    assert "no genuine pairs" in run.skipped["the one-session scores"]


def test_a_test_picture_among_the_training_ones_stops_the_run(scanned, tmp_path):
    folder = shutil.copytree(scanned, tmp_path / "scans")
    shutil.copytree(folder / "finger1", folder / "finger9")
    with pytest.raises(InputError, match=r"00_data: 4 of the images .* also training images"):
        reproduce(str(folder), "quick", tmp_path / "run", {})


@pytest.mark.parametrize("out", ["reports/scans-quick", "run"])
def test_a_run_inside_its_dataset_adds_no_finger(run_folder, scanned, tmp_path, out):
    folder = shutil.copytree(scanned, tmp_path / "scans")
    shutil.copytree(run_folder, folder / out, ignore=shutil.ignore_patterns("cache"))
    assert load_dataset(folder).fingers == load_dataset(scanned).fingers


def test_a_folder_with_only_a_file_managers_litter_is_empty(tmp_path):
    (tmp_path / ".DS_Store").touch()
    assert read_record(tmp_path) == {}


def test_opening_a_notebook_does_not_renew_an_earlier_versions_results(
    run_folder, scanned, tmp_path, monkeypatch, command
):
    copy = shutil.copytree(run_folder, tmp_path / "run", ignore=shutil.ignore_patterns("cache"))
    record = read_record(copy)
    record["versions"]["source"] = "earlier"
    for entry in record["notebooks"].values():
        del entry["source"]  # as 0.4.0 wrote it
        entry.pop("thresholds", None)
    write_record(copy, record)
    open_run("00_data", scanned, "quick", copy, record["changes"]).finish()
    images = [scanned / f"finger5/session{n}/1.png" for n in (1, 2)]
    assert "Another version" in command("compare", *images, "--run", copy)[2]
    monkeypatch.setattr("fvlib.commands.reproduce.execute", lambda *_: None)
    reproduce(str(scanned), "quick", copy, record["changes"], paper=2013)
    assert not list(copy.glob("*/qin2019_*"))


def test_a_threshold_is_not_paired_with_another_seeds_model(run_folder, scanned, tmp_path, command):
    copy = shutil.copytree(run_folder, tmp_path / "run", ignore=shutil.ignore_patterns("cache"))
    with pytest.warns(UserWarning, match="10_beyond_the_papers"):
        open_run("03_encoding", scanned, "quick", copy, seed=5).finish()
    compare = "compare", *(scanned / f"finger5/session{n}/1.png" for n in (1, 2)), "--run", copy
    assert command(*compare)[0] == 0
    assert "no threshold for cnn" in command(*compare, "--method", "cnn")[2]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' names are always Unicode")
def test_names_that_are_not_utf_8_can_be_written_and_drawn(scanned, tmp_path, command):
    name = os.fsdecode("手指".encode("gbk"))
    folder = shutil.copytree(scanned, tmp_path / name)
    (folder / "finger8").rename(folder / name)
    scores, plot = tmp_path / "scores.csv", ("--plot", tmp_path / "plot.png")
    images = sorted((folder / name).glob("*/1.png"))
    for words in (("evaluate", folder, "--scores", scores), ("inspect", folder), ("compare", *images)):
        assert command(*words, *plot)[0] == 0
    assert command("metrics", scores.rename(scores.with_stem(name)), *plot)[0] == 0
    open_run("00_data", folder, "quick", tmp_path / "run").finish()
    assert len(read_record(tmp_path / "run")["split"]["test"]) == 4
