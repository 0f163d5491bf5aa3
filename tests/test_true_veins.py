"""Notebook 13 and its data, on synthetic fingers and on a look-alike of CHASE_DB1."""

import shutil
from itertools import product

import nbformat
import numpy as np
import pandas as pd
import pytest
from cells import plain
from checkout import ROOT
from drawn_eyes import SIZE, write_eyes
from pytest import approx
from skimage.measure import label
from sklearn.metrics import average_precision_score

import fvlib
from fvlib import stages
from fvlib.commands.reproduce import reproduce
from fvlib.data.loading import synthetic_dataset
from fvlib.data.splits import samples_of
from fvlib.learning.labels import VEIN, draw_examples
from fvlib.regions import retina
from fvlib.replication.truth import true_vessels
from fvlib.report.record import read_record
from fvlib.settings import Settings
from fvlib.veins.baselines import BASELINES, detect_unscaled


@pytest.fixture(scope="module")
def eyes(tmp_path_factory):
    return write_eyes(tmp_path_factory.mktemp("eyes") / "CHASEDB1")


@pytest.fixture(scope="module")
def notebook(eyes, tmp_path_factory):
    """The names that notebook 13 defines, after a very short run on `eyes`."""
    out, cells = (
        tmp_path_factory.mktemp("run"),
        nbformat.read(ROOT / "notebooks/13_true_veins.ipynb", 4).cells,
    )
    short = {"fingers": 8, "directions": 1, "sequence_length": 3, "steps": 40, "validation_pixels": 100}
    names = {"dataset": eyes, "profile": "quick", "out": out, "changes": short}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(retina, "RETINA_SHAPE", (SIZE // 2, SIZE // 2))
        for cell in cells:
            if cell.cell_type == "code" and "parameters" not in cell.metadata.get("tags", ()):
                exec(cell.source, names)
    return names


def test_retinas_are_scored_but_have_no_supervised_code(notebook):
    results = pd.read_csv(notebook["out"] / "results.csv").query("table == 'scores'")
    scores = results.pivot_table("value", "method", "metric")
    assert len(scores) == 12 and scores.loc[["cnn", "gabor"], "average-precision"].min() > 70
    assert list(scores.index[scores["dice"].isna()]) == ["scnn-lstm"]
    assert scores.loc["second-observer", "dice"] == approx(100 * 2 * 6 / (6 + 8), abs=4)
    assert "eyes, which are biometric data" in (notebook["out"] / "index.html").read_text(encoding="utf-8")


def test_the_measures_of_a_code():
    measures = plain("13").dice, plain("13").centre_line_dice, plain("13").connectivity
    vessels = np.zeros((24, 61), bool)
    vessels[3], vessels[10] = True, True
    one, cut = vessels & (np.arange(24) < 5)[:, None], vessels & (np.arange(61) != 30)
    assert [measure(one, vessels) for measure in measures] == approx([2 / 3, 2 / 3, 1 / 2])
    assert [measure(cut, vessels) for measure in measures] == approx([120 / 121, 120 / 121, 1800 / 61**2])
    assert [measure(0 * one > 0, vessels) for measure in measures] == [0, 0, 0]


def test_average_precision_is_scikit_learns_and_ties_cost_nothing():
    rng = np.random.default_rng(0)
    vessels, mask = rng.random((2, 60, 60)) < [[[0.2]], [[0.9]]]
    vessels &= mask
    response = vessels + rng.normal(size=vessels.shape)
    found = plain("13").image_scores(response, None, vessels, mask)
    assert found["average-precision"] == approx(average_precision_score(vessels[mask], response[mask]))
    top = np.indices(mask.shape)[0] < 12  # which raster order would find at once
    flat = plain("13").image_scores(np.zeros(mask.shape), None, top & mask, mask)
    assert [flat["average-precision"], flat["dice-at-true-size"]] == approx([0.2, 0.2], abs=0.04)


def test_no_child_is_in_two_parts_and_no_file_may_be_missing(eyes, tmp_path):
    data = fvlib.load_dataset(eyes.parent)
    children = [{s.subject for s in samples_of(data, part)} for part in ("train", "validation", "test")]
    assert len(data) == 28 and list(map(len, children)) == [4, 3, 7] and len(set.union(*children)) == 14
    (shutil.copytree(eyes, tmp_path / "copy") / "2nd_label/Image_09R_2ndHO.png").unlink()
    with pytest.raises(fvlib.InputError, match=r"lacks .*09R_2ndHO"):
        fvlib.load_dataset(tmp_path / "copy")


def test_retinas_run_only_the_last_notebook(eyes, command, tmp_path, monkeypatch):
    executed = []
    monkeypatch.setattr("fvlib.commands.reproduce.execute", lambda path, *_: executed.append(path.stem))
    folder = reproduce(str(eyes), None, tmp_path / "run", {})
    assert executed == ["13_true_veins"] and len(read_record(folder)["notebooks"]) == 13
    for words in (["evaluate", eyes], ["inspect", eyes], ["reproduce", "--dataset", eyes, "--paper", 2019]):
        status, _, errors = command(*words)
        assert status == 2 and "retinas" in errors


def test_halving_keeps_a_thin_vessel_whole():
    marks = np.eye(960, 999, dtype=bool)
    assert label(retina.marks_in_retina(marks)).max() == 1


@pytest.mark.parametrize("roi", ["traced", "traced-plain"])
def test_a_synthetic_fingers_true_veins_lie_on_its_regions_valleys(roi):
    study = stages.Study(synthetic_dataset(2, 2), Settings(roi=roi))
    regions = stages.regions(study)
    (truth,), (response, _) = (
        true_vessels(study.data, regions, roi),
        detect_unscaled(regions.images, regions.masks, "gabor"),
    )
    shifts = list(product(range(-2, 3), range(-6, 7, 3)))
    assert max(shifts, key=lambda shift: response[np.roll(truth, shift, (1, 2))].mean()) == (0, 0)


@pytest.mark.parametrize("name", BASELINES)
def test_a_detectors_response_is_what_its_code_is_made_from(name):
    regions = stages.regions(stages.Study(synthetic_dataset(1, 1), Settings()))
    responses, codes = detect_unscaled(regions.images, regions.masks, name)
    assert (codes == fvlib.segment(regions.images, name, regions.masks)).all()
    for response, code, mask in zip(responses, codes, regions.masks, strict=True):
        assert response[code].min() > np.median(response[mask & ~code])


def test_a_larger_image_keeps_the_detectors_scale_and_gives_more_examples():
    images = np.random.default_rng(0).random((1, 78, 292), np.float32)
    _, codes = detect_unscaled(images, np.ones(images.shape, bool), "mean-curvature")
    assert (codes == fvlib.segment(images, "mean-curvature", sigma=2.25)).all()
    examples = draw_examples(images, codes.astype(np.int8), 50_000, np.random.default_rng(0))
    assert (examples.labels == VEIN).sum() == 4 * 80
