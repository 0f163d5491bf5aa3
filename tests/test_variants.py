"""A method with one step or parameter changed, fusions, tuning, and stored and shipped models."""

import random
from dataclasses import replace

import numpy as np
import pytest
from cells import plain

import fvlib
from fvlib import stages
from fvlib.data import synthetic_dataset
from fvlib.learning.model import SHIPPED_FOLDER, Model, load_model
from fvlib.methods import LABELS, get_method
from fvlib.methods.stored import model_path
from fvlib.regions.roi import marks_in_region
from fvlib.settings import Settings

FEW = synthetic_dataset(subjects=4, images=1)
OTHER = replace(synthetic_dataset(subjects=2, images=1, seed=1), name="other")


@pytest.fixture(scope="module")
def regions():
    return stages.regions(stages.Study(FEW, Settings()), "validation")


def distances(method, regions):
    method = get_method(method)
    templates = stages.encode(method, regions)
    return stages.distances(method, templates, templates)


def thin(image, mask, sigma=2.25):
    return fvlib.segment(image, "maximum-curvature", mask, sigma=sigma)


def noise(train, validation):
    import torch

    return np.float32([random.random(), np.random.random(), torch.rand(())])  # noqa: NPY002


def embedding(fit=noise, **more):
    return fvlib.OwnMethod(
        lambda image, mask, model: np.r_[image[5:30, 9::20].ravel()[:60] * np.repeat(model, 20)],
        lambda gallery, probes: abs(gallery[:, None] - probes).sum(axis=2),
        fit,
        name="mine",
        **more,
    )


def test_principal_curvature_and_clahe_are_the_notebooks(regions):
    for image, mask in zip(regions.images, regions.masks, strict=True):
        for values in ({}, {"sigma": 3, "floor": 20, "percentile": 70}):
            code = fvlib.segment(image, "principal-curvature", mask, **values)
            assert code.any() and (code == plain("12").principal_curvature(image, mask, **values)).all()
        for values in ({}, {"clip": 5, "tiles": 3}):
            assert np.allclose(
                fvlib.clahe(image, **values), plain("12").clahe(image, **values), atol=1.1 / 255
            )
    flat = np.full((39, 146), 0.4, np.float32)
    assert not fvlib.segment(flat, "principal-curvature").any() and (fvlib.clahe(flat) == flat).all()


def test_an_own_code_is_thickened_as_the_built_in_one_is(regions):
    built_in = distances("maximum-curvature", regions)
    for own in (fvlib.OwnMethod(thin, thickening=2), fvlib.OwnMethod(thin, base="maximum-curvature")):
        assert np.array_equal(distances(own, regions), built_in)
    assert np.array_equal(distances(thin, regions), distances("maximum-curvature:thickening=0", regions))
    changed = get_method(fvlib.OwnMethod(thin, base="maximum-curvature"), sigma="3")
    assert np.array_equal(distances(changed, regions), distances("maximum-curvature:sigma=3", regions))


def test_a_thin_code_is_described_apart_and_warned_of(capsys):
    ours, own = fvlib.evaluate(OTHER, ["maximum-curvature", thin])
    assert "thickened by 2" in ours["pipeline"] and "thin → not thickened" in own["pipeline"]
    assert capsys.readouterr().err.count("is not thickened") == 1


@pytest.mark.parametrize(
    "name",
    [
        "gabor:wavelength=8,max_shift=5,12",
        "wide-line:preprocess=clahe",
        "wide-line:roi=traced-plain",
        "mean-curvature:matcher=miura,shape=48x96",
        "elastic-ridges:scales=1x2,remove_halo=false",
        "elastic-ridges:shape=64x64",
        "gabor:paper=2013,wavelength=12,thickening=2,matcher=global",
    ],
)
def test_parameters_take_effect_and_a_methods_name_gives_it_back(name):
    study = stages.Study(synthetic_dataset(1, 1), Settings())
    usual, method = get_method(name.partition(":")[0]), get_method(name)
    found = [distances(m, stages.regions_for(study, m)) for m in (usual, method, get_method(method.name))]
    assert not np.allclose(found[0], found[1]) and np.array_equal(found[1], found[2])
    assert usual.pipeline("traced") != method.pipeline("traced")


def test_keywords_are_parameters_too():
    assert get_method("gabor", wavelength=8, max_shift=(5, 12)).name == "gabor:wavelength=8,max_shift=5x12"
    assert [get_method(name).name for name in LABELS] == list(LABELS)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gabor:wavelenght=8", "did you mean 'wavelength'"),
        ("gabor:wavelength=long", "must be a number"),
        ("gabor:wavelength=900", "from 2 to"),
        ("gabor:wavelength", "key=value"),
        ("gabor:opening=3,opening=5", "one value"),
        ("gabor:shape=64", "rows and columns"),
        ("gabor:preprocess=blur", "unknown preprocessing"),
        ("gabor:roi=lee", "unknown roi"),
        ("wide-line:paper=2013", "unknown paper"),
        ("elastic-ridges:matcher=miura", "keeps its matcher"),
        ("cnn:steps=0", "whole numbers"),
        ("gabor+", "unknown method"),
        ("gabor+sift@mean", "rule of fusion"),
    ],
)
def test_a_wrong_parameter_is_named(name, message):
    with pytest.raises(fvlib.InputError, match=message):
        get_method(name)


def test_a_replaced_detectors_parameter_is_refused_and_a_large_shape_is_shrunk():
    with pytest.raises(fvlib.InputError, match="unknown thin parameter 'percentile'"):
        get_method(fvlib.OwnMethod(thin, base="maximum-curvature"), percentile=10)
    assert get_method("elastic-ridges").sized((480, 640)).shape == (112, 144)


def test_compare_draws_a_saved_fusion(command, scanned, tmp_path):
    fvlib.evaluate(FEW, "gabor+wide-line", save_model=tmp_path)
    pair = scanned / "finger1/session1/1.png", scanned / "finger1/session1/2.png"
    words = "--method", "gabor+wide-line", "--model", tmp_path, "--plot", tmp_path / "pair.png"
    assert command("compare", *pair, *words)[0] == 0 and (tmp_path / "pair.png").exists()


def test_own_preprocessing_comes_before_any_method(regions):
    own = fvlib.OwnMethod(base="gabor", preprocess=lambda image, mask: 1 - image)
    assert np.array_equal(
        distances(own, regions), distances("gabor", replace(regions, images=1 - regions.images))
    )
    with pytest.raises(fvlib.InputError, match="as the regions are"):
        distances(fvlib.OwnMethod(base="gabor", preprocess=lambda image, mask: image[1:]), regions)


def test_an_own_region_is_a_mask_or_a_finished_region(regions):
    study, raw = stages.Study(FEW, Settings()), regions.samples[0].read()
    band = np.zeros(raw.shape, bool)
    band[50:110] = True
    for region, expected in [
        (lambda image: band, fvlib.extract_roi(raw, mask=band).image),
        (lambda image: image[60:99, 80:226], raw[60:99, 80:226]),
    ]:
        method = get_method(fvlib.OwnMethod(base="gabor", region=region))
        own = stages.regions_for(study, method, "validation")
        assert np.array_equal(own.images[0], expected)
        assert np.array_equal(distances(method, regions), distances("gabor", own))  # they are found again


def test_an_own_method_may_take_unrolled_regions():
    own = fvlib.OwnMethod(
        fvlib.ridge_templates, fvlib.elastic_distances, shape=(48, 112), unrolled=True, name="again"
    )
    scores = fvlib.evaluate(OTHER, ["elastic-ridges", own]).scores
    assert np.array_equal(scores["other", "again"].impostor, scores["other", "elastic-ridges"].impostor)


def test_images_that_are_left_as_they_are_keep_their_shape_and_pixels():
    seen = []
    own = fvlib.OwnMethod(
        base="gabor:max_shift=2x2", preprocess=lambda image, mask: seen.append(image) or image
    )
    (result,) = fvlib.evaluate(OTHER, own, roi="none")
    assert result["shape"] == [160, 320] and np.array_equal(seen[0], OTHER.samples[0].read())


def test_the_seed_reaches_an_own_fit_and_nothing_else():
    before = random.getstate()
    first, again, other = (
        stages.fit(stages.Study(FEW, Settings()), get_method(embedding(), Settings(seed=seed)))
        for seed in (0, 0, 1)
    )
    assert (first == again).all() and (first != other).all() and random.getstate() == before
    told = get_method(embedding(lambda train, validation, seed: seed), Settings(seed=7))
    assert stages.fit(stages.Study(FEW, Settings()), told) == 7


def test_a_fusion_is_the_weighted_sum_of_z_scores_from_the_validation_fingers():
    study, names = stages.Study(FEW, Settings()), ["gabor", "elastic-ridges"]
    method = get_method("+".join(names))
    fusion = stages.fit(study, method).fusion

    def both(part):
        scores = [stages.run(study, get_method(name), "cross-pairs", part)[1] for name in names]
        return np.column_stack([np.r_[each.genuine, each.impostor] for each in scores])

    z = (both("test") - both("validation").mean(axis=0)) / both("validation").std(axis=0)
    _, scores = stages.run(study, method, "cross-pairs")
    assert np.allclose(np.r_[scores.genuine, scores.impostor], z @ fusion.weights)
    assert fusion.weights.sum() == pytest.approx(1)


def test_a_saved_model_gives_the_same_scores_and_knows_its_pictures(tmp_path):
    own = embedding(save=lambda model: {"gains": model}, load=lambda arrays: arrays["gains"])
    methods = [own, get_method((own, "gabor"), rule="svm")]
    trained = fvlib.evaluate(FEW, methods, train_on=OTHER, save_model=tmp_path, seed=3)
    loaded = fvlib.evaluate(FEW, [own, methods[1]], model=tmp_path)
    for key, scores in trained.scores.items():
        assert np.array_equal(scores.impostor, loaded.scores[key].impostor)
    assert [(each["fingers"], each["trained_on"]) for each in loaded] == [("all", "other")] * 2
    renamed = replace(FEW, name="renamed", samples=OTHER.samples + FEW.samples[8:])
    assert fvlib.evaluate(renamed, own, model=tmp_path)[0]["fingers"] == "test"
    with pytest.raises(fvlib.InputError, match="also training images"):
        fvlib.evaluate(OTHER, own, model=tmp_path, fingers="all")
    model_path(tmp_path, get_method(own)).write_bytes(b"damaged")
    with pytest.raises(fvlib.InputError, match="no usable model"):
        fvlib.evaluate(FEW, own, model=tmp_path)
    with pytest.raises(fvlib.InputError, match="a save and a load"):
        fvlib.evaluate(FEW, embedding(), save_model=tmp_path)


def test_tuning_is_equal_sees_no_test_finger_and_keeps_what_was_named(monkeypatch):
    fingers = set()

    def badness(method, validation, model):
        fingers.update(sample.finger for sample in validation.samples)
        return abs(method.parameters["thickening"] - 1), method.matcher.max_shift

    monkeypatch.setattr("fvlib.experiments.tuning.badness", badness)
    own = fvlib.OwnMethod(thin, grid={"sigma": list(np.linspace(1, 3, 9))})
    results = fvlib.evaluate(FEW, [own, "gabor", "gabor:thickening=3"], tune=True)
    tuned = [each["tuned"][0] for each in results]
    assert [each["trials"] for each in tuned] == [32, 32, 27]
    assert fingers == set(fvlib.data.split_fingers(FEW)["validation"]) and results[0]["fingers"] == "test"
    assert all("thickened by 1 → hamming at ±10/±30" in each["pipeline"] for each in results.rows[:2])
    assert "thickened by 3" in results[2]["pipeline"]
    with pytest.raises(fvlib.InputError, match="each rival gets 9"):
        fvlib.evaluate(FEW, replace(own, grid={"sigma": range(1, 11)}), tune=True)


def test_a_fusions_parts_are_tuned_as_they_are_alone_and_its_stored_model_is_untuned(tmp_path):
    names = ["gabor:thickening=0", "wide-line:max_shift=4x12"]
    fusion = "+".join(names)
    results = fvlib.evaluate(FEW, [*names, fusion], tune=True)
    *alone, fused = (each["tuned"][0] for each in results)
    assert fused == {"parameters": {}, "trials": 27 + 14, "parts": alone}

    def genuine(method, **options):
        (scores,) = fvlib.evaluate(FEW, [method], fingers="test", **options).scores.values()
        return scores.genuine

    parts = tuple(get_method(name, **each["parameters"]) for name, each in zip(names, alone, strict=True))
    expected, untuned = genuine(parts), genuine(fusion)
    assert not np.array_equal(expected, untuned)
    assert np.array_equal(genuine(fusion, tune=True, save_model=tmp_path), expected)
    assert np.array_equal(genuine(fusion, model=tmp_path), untuned)
    assert np.array_equal(genuine(fusion, model=tmp_path, tune=True), expected)
    with pytest.raises(fvlib.InputError, match="each rival gets 9"):
        fvlib.evaluate(FEW, ("gabor", fvlib.OwnMethod(thin, grid={"sigma": range(1, 11)})), tune=True)


def test_the_shipped_networks_are_small_and_find_true_veins():
    model, provenance = load_model("shipped")
    assert sum(path.stat().st_size for path in SHIPPED_FOLDER.iterdir()) < 4_000_000
    assert (provenance.dataset, len(model.lstms)) == ("synthetic", 4)
    again = Model.from_arrays(model.to_arrays())
    assert (again.threshold, list(again.psvm.coefficients)) == (
        model.threshold,
        list(model.psvm.coefficients),
    )
    sample = OTHER.samples[0]
    probability = fvlib.vein_probability(fvlib.extract_roi(sample.read()))
    veins = marks_in_region(sample.read(), sample.read_vessels()[0], "traced", False, False)
    assert probability.shape == (39, 146) and probability[veins].mean() > 1.5 * probability[~veins].mean()


def test_compare_takes_parameters_and_the_shipped_networks(command, scanned):
    pair = scanned / "finger1/session1/1.png", scanned / "finger1/session1/2.png"
    status, output, errors = command("compare", *pair, "--method", "cnn:vein_percent=40", "--json")
    assert status == 0 and '"model": "shipped"' in output and "synthetic" in errors
    assert "trained already" in command("compare", *pair, "--method", "cnn:steps=5")[2]
