"""Random unrolled regions, each with and without what a scanner adds, to train the cleaning network on.

They share nothing with the `synthetic` dataset, and vary far more: in the veins' number, width, depth and
course, in the length of finger in view, and in the blur, the noise and the light.
"""

import cv2
import numpy as np

from fvlib.veins.ridges import RIDGE_SHAPE, flatten

ROWS, COLUMNS = RIDGE_SHAPE
FINER = 2  # veins are drawn this many times as large


def drawn_pair(seed):
    """A flattened region as a scanner gives it, the finger's own part of that, and the mask."""
    rng = np.random.default_rng(seed)
    squeeze = between(rng, 0.45, 1.3)  # a long view squeezes everything along the finger
    veins = vein_shadows(rng, squeeze)
    tissue = rng.uniform(0, 0.5) * blobs(rng, between(rng, 1.7, 7), squeeze)
    own = 0.015 * between(rng, 0.3, 4) * (tissue - veins)
    strength = own.std()
    own += joints(rng, squeeze)

    seen = own + glow(rng) + strength * between(rng, 0.03, 0.9) * blobs(rng, between(rng, 1, 3.5), squeeze)
    seen = cv2.GaussianBlur(seen, (0, 0), between(rng, 0.2, 1.2))
    noise = blobs(rng, between(rng, 0.2, 0.7), 1) * np.exp(0.25 * blobs(rng, 15, 1))
    seen += strength * between(rng, 0.04, 1.3) * noise
    mask = random_mask(rng)
    return *(flatten(np.float32(0.4 * np.exp(log)), mask) for log in (seen, own)), mask


def between(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def blobs(rng, sigma, squeeze, shape=RIDGE_SHAPE):
    """Smooth noise with a standard deviation of 1."""
    smooth = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), sigma * squeeze, sigmaY=sigma)
    return (smooth - smooth.mean()) / smooth.std()


def vein_shadows(rng, squeeze):
    """Three layers of veins, each with a width of its own, that branch from one another."""
    shadows, points = np.zeros(RIDGE_SHAPE, np.float32), []
    wander, spread, widest = between(rng, 0.15, 0.7), rng.uniform(0.15, 0.7), between(rng, 1.3, 3.6)
    for layer in range(3):
        lines = np.zeros((FINER * ROWS, FINER * COLUMNS), np.uint8)
        for _ in range(rng.integers(1, 5 + 2 * layer)):
            steps = int(rng.uniform(0.4, 1.3) * (200, 80, 45)[layer])
            heading = rng.normal(0, spread * (1 + layer)) * np.exp(-np.arange(steps) / rng.uniform(30, 300))
            heading += wander * blobs(rng, between(rng, 4, 14), 1, (1, steps + 40))[0, :steps]
            path = np.cumsum([squeeze * np.cos(heading), np.sin(heading)], axis=1).T * rng.choice([-1, 1])
            if points and rng.random() < 0.7:
                path += points[rng.integers(len(points))]
            else:
                path += rng.random(2) * (COLUMNS, ROWS) - path[steps // 2]
            points.extend(path[::15])
            depth = int(rng.uniform(90, 255))
            cv2.polylines(lines, [np.int32(16 * FINER * path)], False, depth, 2, cv2.LINE_AA, 4)
        width = max(0.6, widest * 0.72**layer * rng.uniform(0.8, 1.2))
        small = cv2.resize(np.float32(lines), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
        blurred = cv2.GaussianBlur(small, (0, 0), width * squeeze, sigmaY=width)
        shadows += blurred * width * rng.uniform(0.5, 0.9) ** layer
    shadows *= np.exp(0.4 * blobs(rng, 9, squeeze))
    return shadows / (shadows.std() + 1e-6)


def joints(rng, squeeze):
    """One or two bright bands across the finger, or bright patches."""
    y, x = np.indices(RIDGE_SHAPE)
    light = np.zeros(RIDGE_SHAPE, np.float32)
    for _ in range(rng.integers(1, 3)):
        along = (x - rng.uniform(0, COLUMNS)) / (rng.uniform(15, 35) * squeeze)
        across = (y - rng.normal(ROWS / 2, 5)) / between(rng, 12, 200)
        light += between(rng, 0.04, 0.4) * np.exp(-(along**2) - across**2)
    return light


def glow(rng):
    """Light at the edges, which wavers where the outline is not straight."""
    y = np.linspace(-1, 1, ROWS)[:, None] + 0.04 * rng.random() * blobs(rng, 20, 1)
    upper, lower = rng.uniform(-0.4, 0.9, 2)
    return np.float32(np.where(y < 0, upper, lower) * abs(y) ** rng.uniform(3, 8))


def random_mask(rng):
    """Mostly all of the region. Else an edge or an end is out of view."""
    y, x = np.indices(RIDGE_SHAPE)
    mask = np.ones(RIDGE_SHAPE, bool)
    if rng.random() < 0.4:
        mask &= y > rng.uniform(-5, 8) + rng.normal(0, 0.1) * (x - COLUMNS / 2)
    if rng.random() < 0.3:
        mask &= x > rng.uniform(0, 20) + rng.normal(0, 0.2) * (y - ROWS / 2)
    return mask[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
