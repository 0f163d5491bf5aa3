"""The detectors that look for valleys in the grey surface."""

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray
from fvlib.compute.kernels import kernel
from fvlib.veins.filters import (
    EIGHT_ANGLES,
    NOISE_FLOOR,
    Detection,
    above_positive_median,
    gaussian_derivatives,
)

GRID_STEPS = ((0, 1), (-1, 1), (-1, 0), (-1, -1))  # (dy, dx) at 0°, 45°, 90° and 135°


def curvatures(images: FloatArray, sigma: float, angles: FloatArray) -> FloatArray:
    """κ = I″ / (1 + I′²)^(3/2) along each angle, as (angles, images, rows, columns). Veins are positive."""
    derivatives = gaussian_derivatives(images, sigma, (0, 1), (1, 0), (0, 2), (1, 1), (2, 0))
    x, y, xx, xy, yy = (derivative.ravel() for derivative in derivatives)
    return _steer(x, y, xx, xy, yy, angles).reshape(len(angles), *images.shape)


def maximum_curvature(images: FloatArray, masks: BoolArray, sigma: float, percentile: float) -> Detection:
    """Centres of the valleys in four families of profiles, joined up (Miura et al. 2007)."""
    kappa = curvatures(images, sigma, np.arange(4) * np.pi / 4) * masks
    centres = connect_centres(_score_centres(kappa, NOISE_FLOOR))
    return centres, above_positive_median(centres, masks, percentile)


def mean_curvature(images: FloatArray, masks: BoolArray, sigma: float, percentile: float) -> Detection:
    """Where the gradient's direction diverges: H = ½ div(∇I / |∇I|) > 0 (Song et al. 2011)."""
    dy, dx = gaussian_derivatives(images, sigma, (1, 0), (0, 1))
    norm = np.sqrt(dy**2 + dx**2) + 1e-6
    curvature = (np.gradient(dy / norm, axis=1) + np.gradient(dx / norm, axis=2)) / 2
    return curvature, above_positive_median(curvature, masks, percentile)


def principal_curvature(
    images: FloatArray, masks: BoolArray, sigma: float, floor: float, percentile: float
) -> Detection:
    """The greater eigenvalue of the derivative of the gradient's direction (Choi et al. 2009).

    Gradients under `floor` percent of the finger's steepest are noise, and have no direction.
    """
    dy, dx = gaussian_derivatives(images, sigma, (1, 0), (0, 1))
    norm = np.hypot(dy, dx)
    least = np.maximum(floor / 100 * (norm * masks).max(axis=(1, 2), keepdims=True), NOISE_FLOOR)
    gain = (norm >= least) / np.maximum(norm, least)
    yy, yx = gaussian_derivatives(dy * gain, sigma / np.sqrt(2), (1, 0), (0, 1))
    xy, xx = gaussian_derivatives(dx * gain, sigma / np.sqrt(2), (1, 0), (0, 1))
    curvature = (xx + yy + np.hypot(xx - yy, xy + yx)) / 2
    return curvature, above_positive_median(curvature, masks, percentile)


def difference_curvature(images: FloatArray, masks: BoolArray, sigma: float, percentile: float) -> Detection:
    """The greatest difference between perpendicular curvatures, in valleys only (Qin et al. 2013)."""
    difference, _ = difference_and_orientation(images, sigma)
    return difference, above_positive_median(difference, masks, percentile)


def difference_and_orientation(
    images: FloatArray, sigma: float, valleys_only: bool = True
) -> tuple[FloatArray, IntArray]:
    """The greatest difference D between perpendicular curvatures, and its direction (eqs. 2-4).

    Direction 0…7 stands for the paper's j = 1…8, the angle jπ/8 across the vein; a tie takes the lowest.
    D is as large on a bright ridge, so `valleys_only` keeps it only where the two curvatures sum above 0.
    """
    return _greatest_difference(curvatures(images, sigma, EIGHT_ANGLES), valleys_only, NOISE_FLOOR)


@kernel(error_model="numpy")
def _steer(
    x: FloatArray, y: FloatArray, xx: FloatArray, xy: FloatArray, yy: FloatArray, angles: FloatArray
) -> FloatArray:
    kappa = np.empty((len(angles), len(x)))
    for j in range(len(angles)):
        cos, sin = np.cos(angles[j]), np.sin(angles[j])
        for p in range(len(x)):
            stretch = 1 + (x[p] * cos - y[p] * sin) ** 2
            kappa[j, p] = (xx[p] * cos**2 - 2 * xy[p] * sin * cos + yy[p] * sin**2) / (
                stretch * np.sqrt(stretch)
            )
    return kappa


@kernel()
def _greatest_difference(kappa: FloatArray, valleys_only: bool, floor: float) -> tuple[FloatArray, IntArray]:
    response, direction = np.zeros(kappa.shape[1:]), np.zeros(kappa.shape[1:], np.uint8)
    for n, y, x in np.ndindex(response.shape):
        best, total = floor, 0.0
        for j in range(8):
            one, other = kappa[j, n, y, x], kappa[(j + 4) % 8, n, y, x]
            if one - other > best:
                best, total, direction[n, y, x] = one - other, one + other, j
        if best > floor and (total > floor or not valleys_only):
            response[n, y, x] = best
    return response, direction


@kernel()
def _score_centres(kappa: FloatArray, floor: float) -> FloatArray:
    """Add depth × width at the deepest point of each run of positive curvature along each grid line."""
    _, count, rows, columns = kappa.shape
    scores = np.zeros((count, rows, columns))
    for j, (dy, dx) in enumerate(GRID_STEPS):
        for n, start_y, start_x in np.ndindex(scores.shape):
            if 0 <= start_y - dy < rows and 0 <= start_x - dx < columns:
                continue  # a line starts at the border
            y, x, width, depth, peak = start_y, start_x, 0, 0.0, (0, 0)
            while True:
                inside = 0 <= y < rows and 0 <= x < columns
                if inside and kappa[j, n, y, x] > floor:
                    width += 1
                    if kappa[j, n, y, x] > depth:
                        depth, peak = kappa[j, n, y, x], (y, x)
                elif width:
                    scores[n, peak[0], peak[1]] += depth * width
                    width, depth = 0, 0.0
                if not inside:
                    break
                y, x = y + dy, x + dx
    return scores


@kernel()
def connect_centres(scores: FloatArray) -> FloatArray:
    """Miura's connection step: the best, over four directions, of the weaker side's support."""
    count, rows, columns = scores.shape
    joined = np.zeros(scores.shape)
    for n in range(count):
        v = scores[n]
        for dy, dx in GRID_STEPS:
            for y in range(2 * abs(dy), rows - 2 * abs(dy)):
                for x in range(2 * abs(dx), columns - 2 * abs(dx)):
                    ahead = max(v[y + dy, x + dx], v[y + 2 * dy, x + 2 * dx])
                    behind = max(v[y - dy, x - dx], v[y - 2 * dy, x - 2 * dx])
                    joined[n, y, x] = max(joined[n, y, x], min(ahead, behind))
    return joined
