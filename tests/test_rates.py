import tracemalloc

import numpy as np
import pytest
from cells import plain
from hypothesis import given, strategies as st
from pytest import approx

import fvlib
from fvlib.evaluation.rates import d_prime, frr_at_far, roc

tied_scores = st.lists(st.integers(0, 9), min_size=1, max_size=15)
with_failures = st.lists(st.sampled_from([0, 1, 2, 3, np.inf]), min_size=1, max_size=15)


@given(tied_scores | with_failures, tied_scores | with_failures)
def test_eer_is_the_interpolated_crossing(genuine, impostor):
    assert fvlib.eer(genuine, impostor) == approx(plain("05").eer(genuine, impostor))


@pytest.mark.parametrize(
    ("genuine", "impostor", "expected"),
    [
        ([0.1, 0.2, 0.6], [0.5, 0.7], 1 / 3),
        ([0.1, 0.2], [0.3, 0.4], 0),
        ([0.4] * 3, [0.4] * 5, 1 / 2),
        ([0.8, 0.9], [0.1, 0.2], 1),
        ([0.1, 0.1, 0.1, np.inf], [0.5, 0.6, 0.7, 0.8], 1 / 4),
        ([0.1, np.inf, np.inf, np.inf], [0.5, np.inf], 3 / 4),
        ([np.inf], [np.inf], 1),
    ],
)
def test_known_error_rates(genuine, impostor, expected):
    assert fvlib.eer(genuine, impostor) == approx(expected)
    assert plain("05").eer(genuine, impostor) == approx(expected)


@pytest.mark.parametrize(
    ("genuine", "impostor", "message"),
    [([], [1], "no genuine"), ([1], [], "no impostor"), ([np.nan], [1], "NaN")],
)
def test_missing_scores_are_named(genuine, impostor, message):
    with pytest.raises(fvlib.InputError, match=message):
        fvlib.eer(genuine, impostor)


def test_twenty_million_scores_need_one_copy():
    genuine, impostor = np.arange(1e6), 900_000 + np.arange(19e6) / 19
    tracemalloc.start()
    rate = fvlib.eer(genuine, impostor)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rate == approx(0.05, abs=1e-6)
    assert peak < 1.1 * (genuine.nbytes + impostor.nbytes)


@given(tied_scores, tied_scores, st.floats(0, 1))
def test_frr_at_far_never_exceeds_the_far_asked_for(genuine, impostor, far):
    allowed = [t for t in range(-1, 10) if np.mean(np.array(impostor) <= t) <= far]
    expected = approx(np.mean(np.array(genuine) > max(allowed))) if far >= 1 / len(impostor) else None
    assert frr_at_far(genuine, impostor, far) == expected


def test_the_roc_never_accepts_a_failure():
    far, gar = roc([0.1, 0.2, 0.6, np.inf], [0.5, 0.7])
    assert (far.tolist(), gar.tolist()) == ([0, 0.5, 1], [0.5, 0.75, 0.75])


def test_d_prime_fits_the_papers_table():
    assert [d_prime(eer / 100) for eer in (12.85, 4.20, 2.38)] == approx([2.26, 3.45, 3.95], abs=0.015)
    assert d_prime(0) == approx(9.507, abs=1e-3)
