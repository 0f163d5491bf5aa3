"""The networks' matrix kernels, against NumPy."""

import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st
from scipy import signal

from fvlib.learning.hartley import PERIOD, grid, to_blocks, transform
from fvlib.learning.products import LANES, ROWS, add_products, layer, mix, mixture

SEEDS = st.integers(0, 999)


def products(inputs, weights, dtype):
    sums = np.ones((ROWS, weights.shape[1] + LANES), np.float32)
    add_products(sums, inputs, layer(torch.tensor(weights), dtype))
    assert (sums[:, weights.shape[1] :] == 1).all()
    return sums[:, : weights.shape[1]] - 1


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.int16, 2e-4)])
@given(seed=SEEDS, pairs=st.integers(1, 220), outputs=st.integers(1, 50), size=st.sampled_from([1, 1e4]))
def test_products_are_numpys(dtype, tolerance, seed, pairs, outputs, size):
    rng = np.random.default_rng(seed)
    inputs = size * rng.standard_normal((ROWS, 2 * pairs), np.float32)
    weights = rng.standard_normal((2 * pairs, outputs), np.float32)
    inputs[0] = 0
    lengths = np.linalg.norm(inputs, axis=1, keepdims=True) * np.linalg.norm(weights, axis=0).max()
    assert (abs(products(inputs, weights, dtype) - inputs @ weights) <= tolerance * (lengths + 0.1)).all()


@pytest.mark.parametrize("values", [np.ones(600), -np.ones(600), np.eye(2)[0], -np.eye(2)[1]])
def test_the_largest_sums_do_not_overflow(values):
    inputs, weights = np.float32([values] * ROWS), np.float32(values[:, None])
    assert products(inputs, weights, torch.int16) == pytest.approx(inputs @ weights, rel=1e-3)


@given(seed=SEEDS, channels=st.sampled_from([8, 24]))
def test_a_mixture_acts_on_each_channel(seed, channels):
    rng = np.random.default_rng(seed)
    matrix = rng.standard_normal((7, 5)) * (rng.random((7, 5)) < 0.4)
    inputs = rng.standard_normal((ROWS, 5, channels), np.float32)
    outputs = np.ones((ROWS, 7 * channels), np.float32)
    mix(outputs, inputs.reshape(ROWS, -1), mixture(matrix, channels))
    assert np.allclose(outputs.reshape(ROWS, 7, channels), matrix @ inputs, atol=1e-5)


@given(seed=SEEDS)
def test_blocks_on_a_spectrum_are_a_correlation(seed):
    rng = np.random.default_rng(seed)
    image, window, (down, along) = rng.random((6, 6)), rng.random((5, 5)), transform(grid(6))
    blocks = (to_blocks(5) @ window.ravel()).reshape(-1, 2, 2)
    spectrum = blocks @ (along @ down @ image.ravel()).reshape(-1, 2, 1)
    found = down.T @ along.T @ spectrum.ravel() / PERIOD**2
    assert np.allclose(found, signal.correlate(image, window, "same").ravel())
