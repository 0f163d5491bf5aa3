"""Training the 2013 paper's fusions on half of the trials, and testing them on the other half."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial, update_wrapper
from typing import Any

import numpy as np

from fvlib.arrays import Arrays, BoolArray
from fvlib.compute.place import LOCAL, Compute
from fvlib.compute.store import remember
from fvlib.compute.threads import thread_map
from fvlib.data.dataset import finger_numbers
from fvlib.evaluation.intervals import Estimate, estimate_eer
from fvlib.evaluation.rates import frr_at_far, operating_point
from fvlib.evaluation.scores import Scores
from fvlib.files.storage import json_array, json_value
from fvlib.learning.fusion import FUSED, Fusion, fit_sum
from fvlib.methods.qin2013 import ByFeature, distances_to_fuse, fit_fusion, fused_scores
from fvlib.replication.trials import among

PAPER_FAR = 1e-4

Halves = tuple[dict[str, Scores], dict[str, Scores]]  # to train, and to test
Halving = Callable[[ByFeature, np.random.Generator], Halves]


def random_halves(trials: ByFeature, rng: np.random.Generator) -> Halves:
    """The paper's: half of the genuine and half of the impostor scores, so every finger is on both sides."""
    same, different = (_half_of(len(kind), rng) for kind in (trials["sift"].genuine, trials["sift"].impostor))
    train = {name: scores.where(same, different) for name, scores in trials.items()}
    return train, {name: scores.where(~same, ~different) for name, scores in trials.items()}


def _half_of(count: int, rng: np.random.Generator) -> BoolArray:
    chosen = np.zeros(count, bool)
    chosen[rng.choice(count, count // 2, replace=False)] = True
    return chosen


def finger_halves(trials: ByFeature, rng: np.random.Generator) -> Halves:
    """The scores among half of the fingers, and those among the others."""
    samples, pairs = trials["sift"].samples, trials["sift"].genuine_pairs
    names = dict(zip(finger_numbers(samples), (sample.finger for sample in samples), strict=True))
    paired = np.unique(finger_numbers(samples)[pairs])  # so that both halves have genuine scores
    first = {names[number] for number in rng.choice(paired, len(paired) // 2, replace=False)}
    return among(trials, first), among(trials, set(names.values()) - first)


def fuse_halves(
    trials: ByFeature,
    halve: Halving,
    published_weights: Sequence[float],
    repeats: int,
    seed: int,
    compute: Compute = LOCAL,
) -> list[dict[str, Any]]:
    """Train each fusion on one half and test it on the other, beside the single features.

    Returns a row for each repeat and method: its EER's `estimate`, its rates in percent and any weights.
    """
    three = {name: trials[name] for name in FUSED.values()}
    work = update_wrapper(partial(_halves, halve), _halves)  # so that `halve` is hashed as code
    found = remember(compute, work, three, tuple(published_weights), repeats, seed)
    rows = json_value(found["rows"])
    return [
        row | {"estimate": Estimate(**row["estimate"], replicates=replicates)}
        for row, replicates in zip(rows, found["replicates"], strict=True)
    ]


def _halves(
    halve: Halving, three: ByFeature, published_weights: Sequence[float], repeats: int, seed: int
) -> Arrays:
    def repeat(number: int) -> list[dict[str, Any]]:
        rng = np.random.default_rng([seed, number])
        train, test = halve(three, rng)
        fusions = {
            "fusion-sum": fit_fusion("fusion-sum", train, rng),
            "fusion-sum-published": fit_sum(*distances_to_fuse(train), published_weights),
            "fusion-svm": fit_fusion("fusion-svm", train, rng),
        }
        return [{"half": number} | row for row in _tested(test, fusions)]

    rows = [row for rows in thread_map(repeat, range(repeats), "halves") for row in rows]
    replicates = np.array([row["estimate"].pop("replicates") for row in rows])
    return {"rows": json_array(rows), "replicates": replicates}


def _tested(trials: ByFeature, fusions: Mapping[str, Fusion]) -> Iterator[dict[str, Any]]:
    for name, scores in trials.items():
        yield {"method": name} | _rates(scores)
    for name, fusion in fusions.items():
        weights = {f"weight-{part}": weight for part, weight in zip(FUSED, fusion.weights, strict=True)}
        yield {"method": name} | _rates(fused_scores(fusion, trials)) | weights


def _rates(scores: Scores) -> dict[str, Any]:
    """NaN where there are too few impostor scores."""
    estimate, genuine, impostor = estimate_eer(scores), np.sort(scores.genuine), np.sort(scores.impostor)
    far, frr = operating_point(genuine, impostor, PAPER_FAR, nearest=True) or (np.nan, np.nan)
    coarse = frr_at_far(genuine, impostor, 0.01)
    rates = {
        "eer": estimate.value,
        "gar": 1 - frr,
        "far": far,
        "gar-at-1": np.nan if coarse is None else 1 - coarse,
    }
    return {"estimate": asdict(estimate)} | {name: 100 * rate for name, rate in rates.items()}
