"""Experiments whose true EER is known, with scores that are not independent."""

from dataclasses import astuple, dataclass, replace

import numpy as np
from scipy.special import ndtri

from fvlib.data.dataset import finger_numbers
from fvlib.data.loading import synthetic_dataset
from fvlib.evaluation.intervals import detectable, difference, estimate_eer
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


# Each rival's EER as a multiple of the first method's, and the correlation of the two methods' scores.
RIVALS = {"equal": (1, 0.64), "worse": (1.5, 0.64), "near copy": (1.1, 0.98), "far worse": (3, 0.64)}


@dataclass(frozen=True)
class Outcome:
    """What the paired intervals of many experiments did."""

    coverage: float  # the share that held the true difference
    power: float  # the share that left out zero
    width: float  # their median width, over the range that holds 95% of the measured differences
    smallest_effect: float  # the median of what they said that they could show


def simulate(subjects, rate, shared, experiments, rivals=RIVALS, protocol="cross-pairs", images=3):
    """How often a method's interval holds its true `rate`, and an `Outcome` for each rival."""
    design, rng = dry_run(protocol, synthetic_dataset(subjects, images).samples), np.random.default_rng(0)

    def measured(truth, genuine, impostor):
        return estimate_eer(replace(design, genuine=genuine, impostor=impostor - 2 * ndtri(truth)))

    held, gaps = [], {name: [] for name in rivals}
    for _ in range(experiments):
        own, other = noise(design, shared, rng), noise(design, shared, rng)
        first = measured(rate, *own)
        held.append(first.low <= rate <= first.high)
        for name, (multiple, alike) in rivals.items():
            mixed = (alike * a + np.sqrt(1 - alike**2) * b for a, b in zip(own, other, strict=True))
            rival = measured(multiple * rate, *mixed)
            gaps[name].append((*astuple(difference(rival, first)), detectable(rival, first)))
    return np.mean(held), {name: outcome(gaps[name], (rivals[name][0] - 1) * rate) for name in rivals}


def outcome(gaps, truth):
    value, low, high, smallest = np.transpose(gaps)
    return Outcome(
        coverage=np.mean((low <= truth) & (truth <= high)),
        power=np.mean((low > 0) | (high < 0)),
        width=np.median(high - low) / np.ptp(np.quantile(value, [0.025, 0.975])),
        smallest_effect=np.median(smallest),
    )
