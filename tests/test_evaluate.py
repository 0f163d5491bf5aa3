import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import fvlib
from fvlib import stages
from fvlib.methods.table import DEFAULT_METHOD, get_method
from fvlib.settings import Settings


@pytest.fixture
def evaluate(command):
    def run(*words):
        status, output, errors = command("evaluate", *words, "--json")
        assert status == 0, errors
        return json.loads(output)

    return run


@pytest.mark.parametrize(
    ("matcher", "function"), [("hamming", "shifted_hamming"), ("miura", "miura_distance")]
)
def test_the_command_equals_the_public_functions(evaluate, scanned, matcher, function):
    regions = [fvlib.extract_roi(fvlib.read_image(path)) for path in sorted(scanned.rglob("*.png"))]
    codes = np.array([fvlib.segment(r.image, "gabor", mask=r.mask) for r in regions])
    first, second = (codes.reshape(8, 2, 2, 39, 146)[:, session].reshape(16, 39, 146) for session in (0, 1))
    distances = getattr(fvlib, function)(first, second, max_shift=(2, 5))
    same = np.kron(np.eye(8), np.ones((2, 2))).astype(bool)
    options = "--method gabor --protocol cross-pairs --max-shift 2 5 --matcher"
    (result,) = evaluate(scanned, *options.split(), matcher)
    assert 0 < result["eer_percent"] == 100 * fvlib.eer(distances[same], distances[~same])
    assert (result["genuine"], result["impostor"], result["failed"], result["fingers"]) == (32, 224, 0, "all")


def test_the_defaults_are_stated(command):
    status, output, errors = command("evaluate", "synthetic")
    assert status == 0 and DEFAULT_METHOD in errors
    assert all(
        word in output for word in ("synthetic", "all fingers", "two-session", "±16/±42", DEFAULT_METHOD)
    )


def test_failed_images_are_listed_and_count_as_rejections(evaluate, scanned, tmp_path):
    folder = shutil.copytree(scanned, tmp_path / "scans")
    probes = sorted(folder.glob("*/session2/*.png"))
    probes[0].write_bytes(b"")
    probes[2].write_bytes(probes[2].read_bytes()[:2000])
    for path in probes[4:10]:
        Image.new("L", (320, 160), 90).save(path)
    (result,) = evaluate(folder)
    assert set(result["failures"]) == {
        p.relative_to(folder).as_posix() for p in [probes[0], probes[2], *probes[4:10]]
    }
    assert (result["failed"], result["genuine"]) == (8, 16) and result["eer_percent"] >= 50
    assert result["failure_to_acquire_percent"] == 25 and result["rank_1_percent"] <= 50


@pytest.mark.parametrize("everywhere", [False, True])
def test_codes_without_a_pattern_never_match(scanned, everywhere):
    method = replace(get_method("gabor", Settings()), encode=lambda rois, _: rois.masks & everywhere)
    templates = stages.encode(method, stages.regions(stages.Study(fvlib.load_dataset(scanned), Settings())))
    assert len(templates.failures) == 32
    assert stages.rates(stages.score(method, templates, "all-pairs"))["eer_percent"] == 100


def test_a_manifests_mask_replaces_the_outline(scanned, tmp_path):
    mask = np.zeros((160, 320), np.uint8)
    mask[60:100] = 1
    Image.fromarray(mask).save(tmp_path / "mask.png")
    paths = sorted(scanned.rglob("1.png"))[:2]
    rows = "".join(f"{path},{finger},mask.png\n" for finger, path in enumerate(paths))
    (tmp_path / "list.csv").write_text("path,finger,mask\n" + rows, encoding="utf-8")
    rois = stages.regions(stages.Study(fvlib.load_dataset(tmp_path / "list.csv"), Settings()))
    assert np.array_equal(rois.images[0], fvlib.extract_roi(fvlib.read_image(paths[0]), mask=mask).image)


def test_a_method_that_learns_is_scored_on_test_fingers_and_never_sees_them(evaluate, scanned, tmp_path):
    folder = shutil.copytree(scanned, tmp_path / "scans")
    options = ["--method", "cnn", "--method", "gabor", "--profile", "quick", "--cache", tmp_path / "cache"]
    results = evaluate(folder, *options)
    assert [(r["method"], r["fingers"], r["genuine"]) for r in results] == [
        ("cnn", "test", 8),
        ("gabor", "test", 8),
    ]
    (folder / "finger8/session1/1.png").unlink()
    evaluate(folder, *options)
    assert len(list(tmp_path.glob("cache/fvlib-cache/train_network-*"))) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("evaluate nowhere", "no dataset 'nowhere'"),
        ("evaluate", "Missing argument"),
        ("evaluate synthetic --method gabbor", "did you mean 'gabor'"),
        ("evaluate synthetic --protocol both", "unknown protocol"),
        ("evaluate synthetic --roi lee", "unknown roi"),
        ("evaluate synthetic --matcher x", "unknown matcher"),
        ("evaluate synthetic --max-shift 48 60", "does not fit"),
        ("evaluate synthetic --max-shift 20 60 --matcher miura", "does not fit"),
        ("evaluate synthetic --max-shift a b", "Invalid value for '--max-shift'"),
        ("evaluate synthetic --seed -1", "whole numbers"),
        ("evaluate synthetic --method cnn --fingers all", "training fingers"),
        ("evaluate synthetic --method cnn --model nowhere", "no usable model"),
        ("reproduce -p step 5", "did you mean 'steps'"),
        ("reproduce -p profile quick", "unknown parameter"),
        ("evaluate ~nobody-at-all/x", "no dataset"),
        ("reproduce -p steps many", "whole numbers"),
        ("reproduce -p steps", "-p NAME VALUE"),
        ("reproduce -p sequence_length 4", "odd"),
        ("reproduce -p max_shift 10", "two numbers"),
        ("reproduce -p fingers 1", "2 are needed"),
        ("reproduce --paper 2020", "unknown paper"),
        ("fetch hkpu", "choose from nupt, fvrt"),
        ("fetch nupt --source /mirror", "http"),
        ("inspect synthetic --plot sheet.txt", ".png"),
        ("evaluate synthetic --device nowhere", "cannot use the device 'nowhere'"),
        ("reproduce --device cuda:99", "cannot use the device"),
        ("evaluate synthetic --scores .", "cannot write"),
        ("evaluate synthetic --scores s.txt --score-format xml", "unknown score format"),
        ("evaluate synthetic --score-format pyeer", "--scores FILE"),
        ("metrics nowhere.csv", "nowhere.csv"),
        ("compare a.png b.png --method fusion-sum", "must be trained"),
        ("compare a.png b.png --threshold nan", "finite"),
        ("compare a.png b.png --run nowhere", "not a run folder"),
        ("identify a.png synthetic", "cannot read a.png"),
        ("identify a.png synthetic --top 0", "--top"),
        ("reproduce --profile fast", "unknown profile"),
    ],
)
def test_a_mistake_ends_with_one_line(command, words, message):
    status, output, errors = command(*words.split())
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert message in errors


def test_the_deployed_errors_do_not_depend_on_who_else_is_scored(evaluate, scanned):
    (everyone,), (test,) = (
        evaluate(scanned, "--method", "gabor", "--fingers", part) for part in ("all", "test")
    )
    assert everyone["deployed"] == test["deployed"] and 0 < test["deployed"]["threshold"] < 0.5


def test_a_baseline_needs_no_torch(scanned):
    script = (
        "import sys; from fvlib.commands.cli import app; assert 'numpy' not in sys.modules;"
        "app(['evaluate', sys.argv[1]], standalone_mode=False); assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script, scanned]).returncode == 0


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--method gabor --matcher subregion", (2019, "subregion", [2, 3], "all")),
        ("--method gabor --matcher global", (2019, "global", [5, 13], "all")),
        ("--method gabor --paper 2013", (2013, "subregion", [5, 5], "all")),
        ("--method gabor --paper 2013 --matcher hamming", (2013, "hamming", [43, 91], "all")),
        ("--method orientation --matcher miura --max-shift 6 18", (2013, "subregion", [5, 5], "all")),
        ("--method orientation --matcher global", (2013, "global", [10, 20], "all")),
        ("--paper 2013", (2013, "subregion", [5, 5], "all")),
        ("--matcher miura", (2019, "miura", [6, 18], "all")),
        ("--method sift", (2013, "keypoints", [], "all")),
        ("--method fusion-sum", (2013, "subregion", [5, 5], "test")),
        ("--method fusion-svm --matcher global", (2013, "global", [10, 20], "test")),
    ],
)
def test_papers_and_matchers_combine(evaluate, scanned, options, expected):
    (result,) = evaluate(scanned, "--protocol", "one-session", *options.split())
    assert (result["paper"], result["matcher"], result["max_shift"], result["fingers"]) == expected
    assert result["eer_percent"] < 40 and result["failed"] == 0


def test_images_without_keypoints_are_counted_and_still_scored(evaluate, scanned, monkeypatch):
    monkeypatch.setattr("fvlib.veins.sift.CONTRAST_THRESHOLD", 10)
    sift, local = evaluate(scanned, "--method", "sift", "--method", "orientation")
    (whole,) = evaluate(scanned, "--method", "orientation", "--matcher", "global")
    assert (sift["without_keypoints"], sift["failed"], sift["eer_percent"]) == (32, 0, 50)
    assert local["eer_percent"] == whole["eer_percent"] < 40


def test_output_survives_a_windows_code_page(scanned):
    program = [sys.executable, "-c", "from fvlib.commands.cli import main; main()"]
    output = subprocess.check_output(
        [*program, "evaluate", scanned], env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "d′" in output.decode("utf-8")
