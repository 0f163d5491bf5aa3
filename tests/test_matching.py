import time

import numpy as np
import pytest
import torch
from cells import plain
from hypothesis import given, strategies as st

import fvlib
from fvlib.matching import correlation, on_device
from fvlib.matching.hamming import best_alignment
from fvlib.matching.sliding import distances_at_thresholds

MATCHERS = [(fvlib.shifted_hamming, plain("04").equation_17, 1), (fvlib.miura_distance, plain("04").miura, 2)]
# Naming any device takes the GPU's path.
DEVICES = ["", "cpu", *["cuda"] * torch.cuda.is_available()]
each_matcher = pytest.mark.parametrize(("matcher", "equation", "sides"), MATCHERS)


def of_every_pair(equation, gallery, probes, max_shift):
    return [[equation(a, b, max_shift) for b in probes] for a in gallery]


@each_matcher
@pytest.mark.parametrize("device", DEVICES)
@given(data=st.data())
def test_a_matcher_is_exactly_its_equation(matcher, equation, sides, device, data):
    shape = data.draw(st.tuples(st.integers(1, 9), st.integers(1, 14)))
    max_shift = data.draw(st.tuples(*(st.integers(0, (size - 1) // sides) for size in shape)))
    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    gallery, probes = (rng.random((n, *shape)) < rng.choice([0, 0.1, 0.5, 1], (n, 1, 1)) for n in (2, 35))
    assert matcher(gallery, probes, max_shift, device).tolist() == of_every_pair(
        equation, gallery, probes, max_shift
    )


@each_matcher
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("shape", "max_shift"), [((39, 146), (20, 60)), ((240, 400), (4, 6)), ((500, 700), (2, 2))]
)
def test_rounding_stays_exact_on_large_codes(matcher, equation, sides, shape, max_shift, device, monkeypatch):
    codes = np.random.default_rng(0).random((3, *shape)) < np.reshape([0.02, 0.5, 0.99], (3, 1, 1))
    max_shift = (max_shift[0] // sides, max_shift[1] // sides)
    assert matcher(codes, codes[1:], max_shift, device).tolist() == of_every_pair(
        equation, codes, codes[1:], max_shift
    )


@each_matcher
def test_tiles_land_in_their_places(matcher, equation, sides, monkeypatch):
    monkeypatch.setattr(correlation, "TILE_PIXELS", 5 * 7 * 9)
    codes = np.random.default_rng(1).random((24, 7, 9)) < 0.4
    assert matcher(codes[:11], codes[11:], (1, 2)).tolist() == of_every_pair(
        equation, codes[:11], codes[11:], (1, 2)
    )
    assert matcher(codes[:0], codes, (1, 2)).shape == (0, 24)


@given(data=st.data())
def test_lowering_the_threshold_gives_equation_17_at_each(data):
    shape = data.draw(st.tuples(st.integers(1, 12), st.integers(1, 24)))
    max_shift = data.draw(st.tuples(*(st.integers(0, size - 1) for size in shape)))
    thresholds = np.array(
        sorted(data.draw(st.sets(st.integers(0, 255), min_size=1, max_size=8)), reverse=True)
    )
    levels = np.random.default_rng(data.draw(st.integers(0, 999))).integers(
        256, size=(3, *shape), dtype=np.uint8
    )
    expected = [fvlib.shifted_hamming(levels[:1] > t, levels > t, max_shift)[0] for t in thresholds]
    assert (
        pytest.approx(np.array(expected))
        == distances_at_thresholds(levels[0], levels, thresholds, max_shift).T
    )


def test_counts_of_a_large_code_do_not_overflow():
    levels = np.stack([np.full((200, 200), 9, np.uint8), np.zeros((200, 200), np.uint8)])
    assert distances_at_thresholds(levels[0], levels, np.array([9, 5]), (1, 1)) == pytest.approx(
        np.array([[0, 0], [0, 1]])
    )


def test_the_best_alignment_undoes_a_shift():
    template = np.random.default_rng(2).random((39, 146)) < 0.4
    assert best_alignment(template, np.roll(template, (-3, 17), (0, 1))) == (3, -17)


def test_codes_may_be_0_and_1_or_0_and_255():
    codes = np.random.default_rng(3).random((2, 8, 8)) < 0.5
    expected = fvlib.shifted_hamming(codes, codes, (1, 1))
    assert (fvlib.shifted_hamming(codes * 1.0, codes * np.uint8(255), (1, 1)) == expected).all()


@pytest.mark.parametrize(
    ("gallery", "max_shift", "message"),
    [
        (np.zeros(8), (1, 1), "stacks"),
        (np.zeros((1, 8, 9)), (1, 1), "one code size"),
        (np.full((1, 8, 8), 0.5), (1, 1), "binary"),
        *((np.zeros((1, 8, 8)), shift, "max_shift") for shift in [(8, 1), (-1, 1), (1.5, 1), 3]),
    ],
)
def test_bad_input_is_named(gallery, max_shift, message):
    with pytest.raises(fvlib.InputError, match=message):
        fvlib.shifted_hamming(gallery, np.zeros((1, 8, 8)), max_shift)


def test_threads_take_turns_on_the_device_so_that_its_memory_stays_bounded(monkeypatch):
    search, running, most = on_device._best_shifts, [], []

    def watched(*arguments):
        running.append(None)
        time.sleep(0.01)
        most.append(len(running))
        running.pop()
        return search(*arguments)

    monkeypatch.setattr(on_device, "_best_shifts", watched)
    monkeypatch.setattr(correlation, "TILE_PIXELS", 2 * 8 * 8)
    monkeypatch.setenv("FVLIB_THREADS", "4")
    fvlib.shifted_hamming(np.eye(8) * np.ones((6, 1, 1)), np.ones((6, 8, 8)), (1, 1), "cpu")
    assert most == [1] * 9
