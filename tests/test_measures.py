import numpy as np
import pytest
from hypothesis import given, strategies as st
from pytest import approx

from fvlib.data.loading import synthetic_dataset
from fvlib.evaluation.identification import ranks
from fvlib.evaluation.measures import as_deployed, field_measures
from fvlib.evaluation.protocols import PROTOCOLS, protocol_scores
from fvlib.evaluation.scores import Scores, mean_over_templates

SAMPLES = synthetic_dataset(2, 2).samples


def scored(protocol, matrix):
    return protocol_scores(protocol, SAMPLES, lambda gallery, probes: matrix[np.ix_(gallery, probes)])


def symmetric(seed):
    matrix = np.triu(np.random.default_rng(seed).choice([1, 2, 3, 4, 5, 6, np.inf], (16, 16)), 1)
    return matrix + matrix.T


@pytest.mark.parametrize("protocol", PROTOCOLS)
@given(seed=st.integers(0, 999))
def test_a_rank_counts_the_fingers_that_are_at_least_as_near(protocol, seed):
    matrix, expected = symmetric(seed), []
    for p, probe in enumerate(SAMPLES):
        sessions = {"one-session": probe.session, "all-pairs": "12"}.get(
            protocol, "1" * (probe.session == "2")
        )
        nearest = {}
        for g, gallery in enumerate(SAMPLES):
            if g != p and gallery.session in sessions:
                nearest[gallery.finger] = min(nearest.get(gallery.finger, np.inf), matrix[g, p])
        if nearest:
            own = nearest[probe.finger]
            expected.append(sum(distance <= own for distance in nearest.values()) if own < np.inf else np.inf)
    assert ranks(scored(protocol, matrix)).tolist() == expected


@pytest.mark.parametrize("protocol", ["one-session", "cross-pairs", "all-pairs"])
def test_each_score_knows_its_images(protocol):
    matrix = np.arange(256.0).reshape(16, 16)
    scores = scored(protocol, matrix).among(["001/f1", "002/f2"])
    for distances, pairs in (
        (scores.genuine, scores.genuine_pairs),
        (scores.impostor, scores.impostor_pairs),
    ):
        assert distances.tolist() == matrix[tuple(pairs.T)].tolist()
        assert set(pairs.ravel()) == {0, 1, 2, 3, 12, 13, 14, 15}


def test_the_mean_over_templates_leaves_failed_ones_out():
    matrix = np.arange(16.0)[:, None].repeat(16, axis=1)
    matrix[[4, 8, 9]] = np.inf
    scores = mean_over_templates(scored("cross-pairs", matrix))
    assert (
        scores.genuine.tolist() == np.repeat([0.5, 5, np.inf, 12.5], 2).tolist()
        and len(scores.impostor) == 24
    )


def test_a_far_finer_than_one_impostor_score_is_not_measurable():
    found = field_measures(Scores(np.array([0.5, 1.5, 20]), np.arange(1.0, 1001)), ranked=False)
    assert found["frr_percent_at_far_percent"] == {"1": approx(100 / 3), "0.1": approx(100 / 3), "0.01": None}


def test_a_deployed_threshold_comes_from_the_validation_scores_alone():
    validation = Scores(np.array([0.1, 0.2]), np.array([0.6, 0.9]))
    test = Scores(np.array([0.3, 0.5, np.inf, 0.1]), np.array([0.35, 0.7]))
    assert as_deployed(validation, test) == approx({"threshold": 0.4, "far_percent": 50, "frr_percent": 50})


def test_failures_do_not_loosen_a_threshold():
    scores = Scores(np.array([0.2, np.inf, np.inf]), np.array([0.6, 0.7, 0.8, np.inf]))
    assert as_deployed(scores, scores) == approx({"threshold": 0.4, "far_percent": 0, "frr_percent": 200 / 3})
    assert as_deployed(Scores(np.array([np.inf]), scores.impostor), scores) is None


def test_a_threshold_between_equal_scores_accepts_nothing():
    scores = Scores(np.array([0.5]), np.array([0.5]))
    assert as_deployed(scores, scores) == approx({"threshold": 0.5, "far_percent": 0, "frr_percent": 100})
