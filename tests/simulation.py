"""Experiments whose true EER is known, with scores that are not independent."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from fvlib.data.dataset import finger_numbers
from fvlib.data.loading import synthetic_dataset
from fvlib.evaluation.intervals import difference, estimate_eer
from fvlib.evaluation.protocols import dry_run


def noise(design, shared, rng):
    """Standard normal values for each kind of pair. `shared` of their variance is not the pair's own."""
    finger = finger_numbers(design.samples)
    drawn = []
    for pairs in (design.genuine_pairs, design.impostor_pairs):
        total = np.sqrt(1 - shared) * rng.standard_normal(len(pairs))
        for owner in (finger // 2, finger, np.arange(len(finger))):
            effects, owners = rng.standard_normal(owner.max() + 1), owner[pairs]
            twice = np.where(owners[:, 0] == owners[:, 1], 4, 2)
            total += np.sqrt(shared / 3 / twice) * effects[owners].sum(axis=1)
        drawn.append(total)
    return drawn


def coverage(subjects, rate, shared, experiments):
    """How often the interval holds `rate`, and how often the paired one holds the gap to 1.5 times that."""
    design, rng = dry_run("cross-pairs", synthetic_dataset(subjects, 3).samples), np.random.default_rng(0)
    held = []
    for _ in range(experiments):
        common, estimates = noise(design, shared, rng), []
        for truth in (rate, 1.5 * rate):
            genuine, impostor = (
                0.8 * a + 0.6 * b for a, b in zip(common, noise(design, shared, rng), strict=True)
            )
            scores = replace(design, genuine=genuine, impostor=impostor - 2 * ndtri(truth))
            estimates.append(estimate_eer(scores))
        first, gap = estimates[0], difference(*estimates)
        held.append([first.low <= rate <= first.high, gap.low <= -0.5 * rate <= gap.high])
    return np.mean(held, axis=0)
