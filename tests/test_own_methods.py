import json
import sys

import pytest

import fvlib
from fvlib import stages
from fvlib.learning.model import load_model
from fvlib.methods.qin2019 import LEARNED, NAMES_2019
from fvlib.methods.table import get_method
from fvlib.replication import tuning
from fvlib.settings import Settings
from fvlib.veins.baselines import BASELINES

MODULE = """
import numpy as np
import fvlib

def gabor(image, mask):
    print("chatter")
    return fvlib.segment(image, "gabor", mask)

def tensor(image, mask, model):
    import torch
    return torch.tensor(image - model, requires_grad=True).ravel()

def cosine(gallery, probes):
    return -gallery @ probes.T

def fit(train, validation):
    assert {s.finger for s in train.samples + validation.samples} == {f"finger{n}" for n in (1, 2, 3, 4)}
    return train.images.mean(axis=0)

learned = fvlib.OwnMethod(tensor, cosine, fit)
grey = lambda image, mask: image
small = lambda image, mask: mask[:5]
ragged = fvlib.OwnMethod(lambda image, mask: image[image > 0.5], cosine)
scalar = fvlib.OwnMethod(grey, lambda gallery, probes: 0.0)
undefined = fvlib.OwnMethod(grey, lambda gallery, probes: np.full((len(gallery), len(probes)), np.nan))
"""


@pytest.fixture(autouse=True)
def module(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    yield tmp_path / "mine.py"
    sys.modules.pop("mine", None)


@pytest.mark.parametrize("matcher", ["hamming", "subregion"])
def test_a_bare_extractor_is_treated_as_a_baseline_is(command, scanned, matcher):
    _, output, _ = command(
        "evaluate", scanned, "--method", "gabor", "--method", "mine:gabor", "--matcher", matcher, "--json"
    )
    ours, own = json.loads(output)
    assert own["method"] == "mine:gabor" and own["difference"]["points"] == 0
    assert {key for key in ours if ours[key] != own[key]} == {
        "method",
        "paper",
        "own",
        "pipeline",
        "difference",
    }


def test_a_torch_embedding_learns_without_the_test_fingers(command, scanned):
    status, output, errors = command(
        "evaluate", scanned, "--method", "mine:learned", "--protocol", "one-session", "--json"
    )
    assert status == 0, errors
    (result,) = json.loads(output)
    assert (result["fingers"], result["matcher"]) == ("test", "own") and result["eer_percent"] < 50


def test_an_edit_takes_effect_despite_the_cache(command, scanned, module):
    words = "evaluate", scanned, "--method", "mine.py:gabor", "--cache", "cache", "--json"
    before = json.loads(command(*words)[1])[0]
    module.write_text(MODULE.replace('fvlib.segment(image, "gabor", mask)', "mask"))
    assert (before["failed"], json.loads(command(*words)[1])[0]["failed"]) == (0, 32)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent:x", "cannot import absent"),
        (":x", "module:object"),
        ("mine:absent", "no function"),
        ("mine:grey", "must be binary"),
        ("mine:small", "as the regions are"),
        ("mine:ragged", "one shape"),
        ("mine:scalar", "(gallery, probes)"),
        ("mine:undefined", "NaN"),
    ],
)
def test_a_faulty_method_is_named(command, scanned, name, message):
    status, output, errors = command("evaluate", scanned, "--method", name)
    assert (status, output) == (2, "") and message in errors.splitlines()[-1]


def test_baselines_are_tuned_with_equal_budgets_from_their_defaults(scanned):
    rois = stages.regions(stages.Study(fvlib.load_dataset(scanned), Settings()), "validation")
    assert {len(set(tuning.candidates(b, m))) for b in NAMES_2019 for m in tuning.RANGES} == {27}
    for name in BASELINES:
        codes = [
            stages.encode(c.method(Settings()), rois).codes for c in tuning.candidates(name, "hamming")[::3]
        ]
        assert (codes[0] == stages.encode(get_method(name, Settings()), rois).codes).all()
        assert len({each.tobytes() for each in codes}) == 9, name


def test_the_learned_methods_are_tuned_likewise(scanned, run_folder):
    rois = stages.regions(stages.Study(fvlib.load_dataset(scanned), Settings()), "validation").take([0, 1])
    model, _ = load_model(run_folder)
    for name in LEARNED:
        trials = tuning.candidates(name, "hamming")[::3]
        codes = [stages.encode(trial.method(Settings()), rois, model).codes for trial in trials]
        assert (codes[0] == stages.encode(get_method(name, Settings()), rois, model).codes).all()
        assert len({each.tobytes() for each in codes}) == 9, name
        assert [each[rois.masks].mean() for each in codes[1:3]] == pytest.approx([0.3, 0.5], abs=0.01)


def test_tuning_picks_the_lowest_validation_error(scanned):
    rois = stages.regions(stages.Study(fvlib.load_dataset(scanned), Settings()))

    def error(candidate):
        method = candidate.method(Settings())
        return stages.rates(stages.score(method, stages.encode(method, rois), "cross-pairs"))["eer_percent"]

    errors = list(map(error, tuning.candidates("gabor", "miura")))
    assert error(tuning.tune("gabor", "miura", rois, Settings())) == min(errors) < max(errors)
    kept = tuning.tune("wide-line", "miura", rois, Settings(), own_threshold=True)
    assert kept.threshold == BASELINES["wide-line"].defaults["tolerance"]


def test_the_range_of_shifts_is_held_to_the_methods_own_shape():
    large, small = (fvlib.OwnMethod(print, shape=shape) for shape in ((128, 256), (16, 64)))
    assert get_method(large, Settings(max_shift=(40, 60))).matcher.max_shift == (40, 60)
    with pytest.raises(fvlib.InputError, match="codes of 16 × 64"):
        get_method(small, Settings())


def test_the_range_of_shifts_scales_with_a_shape_parameter_but_not_with_an_own_shape():
    assert get_method(fvlib.OwnMethod(print, shape=(78, 292))).matcher.max_shift == (20, 60)
    assert get_method(fvlib.OwnMethod(print), shape="78x292").matcher.max_shift == (40, 120)
