import numpy as np
import pytest
import reference
from cells import plain
from hypothesis import given, settings, strategies as st
from pytest import approx

import fvlib
from fvlib import stages
from fvlib.data import synthetic
from fvlib.data.loading import synthetic_dataset
from fvlib.evaluation.rates import errors_at_eer, margin
from fvlib.matching import elastic
from fvlib.matching.elastic import RIGID, SUPPLE, strip_shifts
from fvlib.methods.table import get_method
from fvlib.settings import Settings


def random_templates(seed, *shape):
    return np.random.default_rng(seed).normal(0, 24, shape).clip(-127, 127).astype(np.int8)


def template_of(image):
    region = fvlib.extract_roi(image, (48, 112), unrolled=True)
    return fvlib.ridge_templates(region.image[None], region.mask[None])


@settings(max_examples=20)
@given(
    seed=st.integers(0, 999),
    size=st.tuples(st.integers(1, 3), st.integers(1, 2)),
    steps=st.tuples(st.integers(0, 1), st.integers(0, 3)),
)
def test_the_distance_is_the_best_of_all_deformations(seed, size, steps):
    a, b = random_templates(seed, 2, 2 * size[0], 4 * size[1], 3)
    perfect, max_shift = 24**2 * a.size, (2 * steps[0], 2 * steps[1])
    costs = np.rint(np.array([0.1, 0.1]) * (perfect / 8)), np.rint(np.array([0.05, 0.2]) * (perfect / 4))
    path, score = reference.elastic(a, b, steps, *costs)
    assert fvlib.elastic_distances(a[None], b[None], max_shift)[0, 0] == 1 - score / perfect
    distance, plain_path, _ = plain("10").elastic_match(a, b, steps)
    assert distance == 1 - score / perfect
    if steps[1] < size[1] and steps[0] < size[0]:  # further out, shifts off the probe tie at zero
        assert strip_shifts(a, b, max_shift).tolist() == (2 * np.array(plain_path)).tolist()
        assert strip_shifts(a, b, max_shift).tolist() == (2 * (np.array(path) - steps)).tolist()


@pytest.mark.parametrize("stiffness", [SUPPLE, RIGID])
def test_the_notebooks_match_is_the_distance_at_full_size(stiffness):
    a, b = random_templates(2, 2, 24, 56, 6)
    distance, _, _ = plain("10").elastic_match(a, b, block_cost=stiffness.block, strip_cost=stiffness.strip)
    assert fvlib.elastic_distances(a, b, stiffness=stiffness) == distance


@pytest.mark.parametrize("finger", [1, 2, 3])
def test_a_template_is_the_notebooks(finger):
    image = synthetic.render(synthetic.Capture(3, finger, 1, 1)).image
    region = fvlib.extract_roi(image, (48, 112), unrolled=True)
    mask = region.mask.copy()
    mask[:9, :30] = False
    expected = plain("10").ridge_template(region.image, mask)
    apart = abs(fvlib.ridge_templates(region.image, mask).astype(int) - expected)
    assert apart.max() <= 1 and apart.mean() < 0.005  # single precision rounds a few the other way


def test_a_level_finger_unrolls_as_in_the_notebook():
    y, x = np.indices((120, 280))
    image, mask = (1 + np.sin(y / 4) * np.cos(x / 9)) / 2, abs(y - 59.5) < 40 + x / 20
    image /= image.max()
    region = fvlib.extract_roi(image, (48, 112), mask=mask, vertical=False, unrolled=True)
    assert region.image == approx(plain("10").unroll(image, mask), abs=0.003)


def test_a_distance_depends_on_its_two_images_alone(monkeypatch):
    monkeypatch.setattr(elastic, "GALLERY_AT_ONCE", 3)
    stack = random_templates(0, 8, 24, 56, 6)
    alone = [[fvlib.elastic_distances(a[None], b[None])[0, 0] for b in stack[5:]] for a in stack[:5]]
    assert fvlib.elastic_distances(stack[:5], stack[5:]).tolist() == alone


def test_strips_follow_a_bend_that_a_rigid_match_cannot():
    (template,) = random_templates(1, 1, 24, 56, 6)
    bent = np.hstack([np.roll(strip, k, axis=0) for k, strip in enumerate(np.hsplit(template, 4))])
    assert strip_shifts(template, bent).tolist() == [[0, 0], [2, 0], [4, 0], [6, 0]]
    pair = template[None], bent[None]
    assert fvlib.elastic_distances(*pair) < 0.15 and fvlib.elastic_distances(*pair, stiffness=RIGID) > 0.7


def test_a_roll_becomes_a_shift(monkeypatch):
    scene = synthetic.Capture(3, 1, 1, 1)
    level = template_of(synthetic.render(scene).image)
    rng = np.random.default_rng([3, 1, 1])
    draw = dict(zip(synthetic.POSE_SPREAD, rng.normal(size=8), strict=True))["roll"]
    between, within = synthetic.POSE_SPREAD["roll"]
    monkeypatch.setitem(synthetic.POSE_SPREAD, "roll", (between + 0.33 / abs(draw), within))
    rolled = template_of(synthetic.render(scene).image)
    # Near the axis a row is 0.92 / sin(1) / 24 = 0.046 radians.
    assert abs(strip_shifts(level[0], rolled[0])) == approx(np.tile([0.33 / 0.046, 0], (4, 1)), abs=2)
    assert fvlib.elastic_distances(level, rolled) < 0.5  # strangers are at 0.8


@pytest.mark.parametrize("change", [lambda image: 0.4 * image, lambda image: image**0.6])
def test_gain_and_gamma_hardly_matter(change):
    image = synthetic.render(synthetic.Capture(3, 2, 1, 1)).image
    assert fvlib.elastic_distances(template_of(image), template_of(change(image))) < 0.05


def test_a_flat_or_masked_region_has_an_empty_template_and_matches_nothing():
    masks = np.ones((2, 48, 112), bool) & np.reshape([True, False], (2, 1, 1))
    templates = fvlib.ridge_templates(np.full((2, 48, 112), 0.4), masks)
    assert not templates.any() and not get_method("elastic-ridges", Settings()).usable(templates, masks).any()
    assert (fvlib.elastic_distances(templates, templates) == 1).all()


def test_it_beats_the_best_binary_code_on_unseen_synthetic_fingers():
    study, found = stages.Study(synthetic_dataset(6, 3, seed=21), Settings()), {}
    for name in ("elastic-ridges", "wide-line"):
        method = get_method(name, Settings())
        found[name] = stages.score(
            method, stages.encode(method, stages.regions_for(study, method)), "cross-pairs"
        )
    ours, theirs = (stages.rates(scores)["eer_percent"] for scores in found.values())
    assert ours < theirs / 2
    with pytest.raises(fvlib.InputError, match="regions_for"):
        stages.encode(get_method("elastic-ridges", Settings()), stages.regions(study))


def test_error_counts_and_margin():
    assert errors_at_eer([0.1, 0.2, 0.6], [0.5, 0.7, 0.8]) == (1, 1)
    assert errors_at_eer([0.1, 0.2], [0.5, 0.7]) == (0, 0)
    assert margin([1, 1, np.inf], [4, 6, np.inf]) == 4
