import numpy as np
import pytest
import reference
from cells import plain
from hypothesis import given, settings, strategies as st
from pytest import approx
from threadpoolctl import threadpool_limits

import fvlib
from fvlib import stages
from fvlib.compute.threads import limited_threads
from fvlib.data import synthetic
from fvlib.data.loading import synthetic_dataset
from fvlib.evaluation.rates import errors_at_eer, margin
from fvlib.matching import elastic
from fvlib.matching.bending import NEAR, gallery_blocks, probe_bands, strip_totals
from fvlib.matching.elastic import RIGID, SUPPLE, Shortlists, alignment
from fvlib.matching.handicap import handicaps
from fvlib.matching.stretch import STRETCHES, stretched
from fvlib.methods.table import get_method
from fvlib.settings import Settings
from fvlib.veins.cleaning import CLEANING_LAYERS, cleaned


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
def test_bending_finds_the_best_of_all_deformations(seed, size, steps):
    a, b = random_templates(seed, 2, 2 * size[0], 4 * size[1], 3)
    costs = np.random.default_rng(seed).integers(0, 500, (2, 2))
    bands = probe_bands(stretched(b, [(1, 1)], np.add(steps, NEAR))[0], size[0])
    totals = strip_totals(
        gallery_blocks(a[None]), bands, np.zeros(1, int), np.zeros((1, 2), int), steps, costs
    )
    assert totals[0, -1].max() == reference.elastic(a, b, steps, *costs)[1]


@settings(max_examples=10)
@given(seed=st.integers(0, 999), steps=st.tuples(st.integers(0, 4), st.integers(0, 5)))
def test_the_coarse_search_never_beats_the_full_one_and_equals_it_in_a_small_range(seed, steps):
    a, b = random_templates(seed, 2, 12, 16, 6)
    full, _ = plain("10").whole_match(a, b, [(1, 1)], steps)
    fast = fvlib.elastic_distances(a, b, (2 * steps[0], 2 * steps[1]), stretches=[(1, 1)])
    assert fast == approx(full, abs=1e-12) if max(steps) < 2 else fast >= full - 1e-12


@pytest.mark.parametrize(("stiffness", "stretch"), [(SUPPLE, STRETCHES[4]), (RIGID, STRETCHES[10])])
def test_the_notebooks_match_is_the_distance_at_full_size(stiffness, stretch):
    a = template_of(synthetic.render(synthetic.Capture(3, 1, 1, 1)).image)[0]
    b = (
        np.roll(stretched(a, [np.reciprocal(stretch)], (0, 0))[0], (3, -7), (0, 1))
        .clip(-127, 127)
        .astype(np.int8)
    )
    course = plain("10")
    bending, path, _ = course.elastic_match(
        a, course.stretched(b, *stretch), (8, 21), stiffness.block, stiffness.strip
    )
    expected = (bending + 0.15 * abs(np.log(stretch)).sum()) * (1 + course.handicap(a) + course.handicap(b))
    assert fvlib.elastic_distances(a, b, stiffness=stiffness) == approx(expected, abs=2e-4)
    if stiffness == SUPPLE:
        found = alignment(a, b)
        assert (found.stretch, (found.shifts // 2).tolist()) == (stretch, np.array(path).tolist())
        assert course.coarse_pose(a, b, STRETCHES)[0] == stretch


@pytest.mark.parametrize("stretch", STRETCHES)
def test_a_stretch_is_the_notebooks(stretch):
    template = random_templates(3, 24, 56, 6)
    apart = abs(stretched(template, [stretch], (3, 12))[0] - plain("10").stretched(template, *stretch))
    assert apart.max() <= 1 and apart.mean() < 1e-3


def test_a_smooth_template_has_the_notebooks_handicap():
    rough = random_templates(4, 24, 56, 6)
    smooth = rough[::4, ::4].repeat(4, 0).repeat(4, 1)
    assert handicaps(np.array([rough, smooth])) == approx([0, plain("10").handicap(smooth)])
    assert plain("10").handicap(smooth) > 0.05


def test_cleaning_is_the_notebooks_network_and_takes_noise_off_a_vein():
    y, x = np.indices((48, 112))
    vein = np.float32(-0.02 * np.exp(-((y - 10 - x / 4) ** 2) / 8))
    noisy = vein + np.random.default_rng(0).normal(0, 0.01, vein.shape).astype(np.float32)
    assert cleaned(noisy) == approx(plain("10").cleaned(noisy.astype(float), CLEANING_LAYERS), abs=1e-6)
    left, before = (plain("10").ridge_features(each - vein, 1.3).std() for each in (cleaned(noisy), noisy))
    assert left < 0.6 * before
    assert cleaned(noisy[:47, :111]).shape == (47, 111)


def test_a_shortlist_holds_the_nearest_templates(monkeypatch):
    monkeypatch.setattr(elastic, "SHORTLIST", (0.04, 3))
    images = [synthetic.render(synthetic.Capture(3, 1, session, 1)).image for session in (1, 2)]
    enrolled, probe = fvlib.elastic_templates(images)
    gallery = random_templates(5, 300, 24, 56, 6)
    gallery[271] = enrolled
    found = Shortlists(gallery)(probe[None])
    assert len(found) == 12 and 271 in found
    assert Shortlists(gallery[:3])(probe[None]).tolist() == [0, 1, 2]


@pytest.mark.parametrize("finger", [1, 2, 3])
def test_a_template_is_the_notebooks(finger):
    image = synthetic.render(synthetic.Capture(3, finger, 1, 1)).image
    region = fvlib.extract_roi(image, (48, 112), unrolled=True)
    mask = region.mask.copy()
    mask[:9, :30] = False
    expected = plain("10").ridge_template(region.image, mask, CLEANING_LAYERS)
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


def test_a_template_is_the_same_alone_and_in_a_stack_however_many_threads_blas_has():
    images = [synthetic.render(synthetic.Capture(29, finger, 1, 1)).image for finger in range(5)]
    with threadpool_limits(2), limited_threads(2):
        assert np.array_equal(fvlib.elastic_templates(images), list(map(fvlib.elastic_templates, images)))


def test_strips_follow_a_bend_that_a_rigid_match_cannot():
    (template,) = random_templates(1, 1, 24, 56, 6)
    bent = np.hstack([np.roll(strip, k, axis=0) for k, strip in enumerate(np.hsplit(template, 4))])
    assert alignment(template, bent).shifts.tolist() == [[0, 0], [2, 0], [4, 0], [6, 0]]
    pair = template[None], bent[None]
    assert fvlib.elastic_distances(*pair) < 0.2 and fvlib.elastic_distances(*pair, stiffness=RIGID) > 0.7


def test_a_roll_becomes_a_shift(monkeypatch):
    scene = synthetic.Capture(3, 1, 1, 1)
    level = template_of(synthetic.render(scene).image)
    rng = np.random.default_rng([3, 1, 1])
    draw = dict(zip(synthetic.POSE_SPREAD, rng.normal(size=8), strict=True))["roll"]
    between, within = synthetic.POSE_SPREAD["roll"]
    monkeypatch.setitem(synthetic.POSE_SPREAD, "roll", (between + 0.33 / abs(draw), within))
    rolled = template_of(synthetic.render(scene).image)
    # Near the axis a row is 0.92 / sin(1) / 24 = 0.046 radians.
    assert abs(alignment(level[0], rolled[0]).shifts) == approx(np.tile([0.33 / 0.046, 0], (4, 1)), abs=2)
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
