from dataclasses import replace
from itertools import product

import numpy as np
from cells import plain
from hypothesis import given, settings, strategies as st
from pytest import approx
from sklearn.svm import SVC

import fvlib
from fvlib import stages
from fvlib.data.dataset import Sample, finger_numbers
from fvlib.data.splits import spread_over_sessions
from fvlib.evaluation.rates import operating_point
from fvlib.evaluation.scores import scores_of_pairs
from fvlib.learning.fusion import fit_sum, fit_svm, weight_grid
from fvlib.methods.designs import DATABASE_A, DATABASE_B, trial_pairs
from fvlib.methods.qin2013 import SINGLE_FEATURES
from fvlib.methods.table import get_method
from fvlib.replication.halves import finger_halves, random_halves
from fvlib.replication.trials import GLOBAL, finger_types, run_trials
from fvlib.settings import PROFILES, Settings


def trials_of(design, subjects, types):
    samples = tuple(
        Sample(f"{subject}{hand}{digit}{image}", None, f"{subject}{hand}{digit}", hand=hand, digit=digit)
        for subject, (hand, digit), image in product(range(subjects), types, range(design.images))
    )
    pairs = trial_pairs(samples, design, np.random.default_rng(0))
    same = np.equal(*finger_numbers(samples)[pairs].T)
    return scores_of_pairs(np.arange(len(pairs), dtype=float), pairs, same, samples, unordered=True)


def counts_by_type(design, subjects, digits):
    trials = trials_of(design, subjects, list(product(("left", "right"), digits)))
    kinds = {name: trials.among(fingers) for name, fingers in finger_types(trials.samples, design).items()}
    return {name: (len(these.genuine), len(these.impostor)) for name, these in kinds.items()}


def test_the_papers_score_counts():
    digits = ("index", "middle", "ring")
    expected = dict.fromkeys(digits, (6390, 250_275)) | {"all": (19_170, 2_263_125)}
    assert counts_by_type(DATABASE_A, 71, digits) == expected
    expected = dict.fromkeys(("left-index", "right-index"), (510, 57_120)) | {"all": (1020, 229_840)}
    assert counts_by_type(DATABASE_B, 85, ["index"]) == expected


def test_images_are_spread_evenly_over_sessions():
    sizes = {("a", "1"): 6, ("a", "2"): 6, ("b", "1"): 1, ("b", "2"): 5, ("c", "2"): 2}
    samples = [Sample(f"{f}{s}{i}", None, f, s) for (f, s), size in sizes.items() for i in range(size)]
    assert (
        " ".join(s.name for s in spread_over_sessions(samples, 4))
        == "a10 a11 a20 a21 b10 b20 b21 b22 c20 c21"
    )


def test_only_the_finger_disjoint_halves_share_no_finger():
    trials, rng = {"sift": trials_of(DATABASE_B, 10, [("", "")])}, np.random.default_rng(0)

    def halves(halve):
        """Each half's pairs, by number, and its fingers."""
        both = [half["sift"] for half in halve(trials, rng)]
        fingers = [{half.samples[i].finger for i in half.impostor_pairs.ravel()} for half in both]
        return [{*half.genuine, *half.impostor} for half in both], fingers, len(both[0].genuine)

    (train, test), (first, second), genuine = halves(random_halves)
    assert (len(train), len(test), len(train | test), genuine, len(first & second)) == (390, 390, 780, 30, 10)
    (train, test), (first, second), _ = halves(finger_halves)
    assert len(train) == len(test) == 190 and not first & second


def scores(seed, gap=2.0):
    rng = np.random.default_rng(seed)
    genuine = np.arange(330) < 30
    return (rng.normal(size=(330, 3)) - gap * rng.random(3) * genuine[:, None]) * [1, 10, 0.1], genuine


@settings(max_examples=15)
@given(seed=st.integers(0, 999), gap=st.sampled_from([0, 2, 8]))
def test_the_weight_search_equals_trying_every_weight(seed, gap):
    distances, genuine = scores(seed, gap)
    z = plain("09").z_scores(distances, training=distances)
    fusion = fit_sum(distances[genuine], distances[~genuine])
    assert fusion.weights == approx(plain("09").best_weights(z[genuine], z[~genuine], fvlib.eer))
    assert fusion(distances) == approx(plain("09").weighted_sum(z, fusion.weights))


def test_every_weight_is_tried_with_the_most_even_first():
    grid = weight_grid()
    assert len(grid) == 231 and grid[0].tolist() == [0.3, 0.35, 0.35]
    assert np.array_equal(grid, plain("09").every_weight())


def test_the_svms_distance_is_libsvms_negated_decision():
    (distances, genuine), (others, _) = scores(0), scores(1)
    mean, spread = distances.mean(axis=0), distances.std(axis=0)
    svm = SVC(C=1.2, gamma=0.006, tol=1e-6).fit((distances - mean) / spread, np.where(genuine, 1, -1))
    fused = fit_svm(distances[genuine], distances[~genuine], np.random.default_rng(0))(others)
    assert fused == approx(-svm.decision_function((others - mean) / spread), abs=0.01)


def test_the_svms_distance_is_the_notebooks():
    (distances, genuine), (others, _), notebook = scores(0), scores(1), plain("09")
    z = notebook.z_scores(distances, training=distances)
    svm = notebook.train_svm(z[genuine], np.random.default_rng(0).permutation(z[~genuine]))
    fused = fit_svm(distances[genuine], distances[~genuine], np.random.default_rng(0))(others)
    assert fused == approx(notebook.svm_distance(notebook.z_scores(others, distances), svm), abs=1e-9)


def test_a_failure_trains_nothing_and_stays_rejected():
    distances, genuine = scores(2)
    failed = np.vstack([distances, [np.inf] * 3])
    fused = fit_sum(failed[np.r_[genuine, True]], distances[~genuine], [0, 1, 0])(failed)
    without = fit_sum(distances[genuine], distances[~genuine], [0, 1, 0])(distances)
    assert fused[-1] == np.inf and fused[:-1] == approx(without)


def test_the_operating_point_nearest_a_far():
    genuine, impostor = [0.5, 1.5, 2.5, 9], np.arange(10)
    assert operating_point(genuine, impostor, 0.26, nearest=True) == (0.3, 0.25)
    assert operating_point(genuine, impostor, 0.26) == (0.2, 0.5)
    assert operating_point(genuine, impostor, 0.09, nearest=True) is None


def test_the_notebooks_trials_equal_the_commands_scores(scanned):
    study = stages.Study(fvlib.load_dataset(scanned), Settings())
    trials = run_trials(study, replace(DATABASE_A, halves_impostors=False))
    methods = {name: get_method(name, Settings(), 2013) for name in SINGLE_FEATURES}
    methods[GLOBAL] = get_method("difference-curvature", Settings(matcher="global"), 2013)
    rois = stages.regions(study, shape=DATABASE_A.shape)
    for name, method in methods.items():
        found = stages.score(method, stages.encode(method, rois), "all-pairs")
        assert np.array_equal(found.genuine, trials[name].genuine), name
        assert np.array_equal(found.impostor, trials[name].impostor), name


def test_the_rehearsals_mean_distances_stay_where_they_were():
    # Not for nbval, which has no tolerance: builds of OpenCV differ in a few keypoint pairs, by 1e-5 here.
    genuine_and_impostor = {
        "sift": (0.5343, 0.6139),
        "maximum-curvature": (0.3039, 0.4220),
        "mean-curvature": (0.3335, 0.4312),
        "gabor": (0.2046, 0.3158),
        "orientation": (0.6304, 0.7802),
        "difference-curvature": (0.3160, 0.4369),
    }
    trials = run_trials(stages.load_study("synthetic", PROFILES["quick"]), DATABASE_B)
    for name, means in genuine_and_impostor.items():
        scores = trials[name]
        assert (scores.genuine.mean(), scores.impostor.mean()) == approx(means, abs=2e-4), name
