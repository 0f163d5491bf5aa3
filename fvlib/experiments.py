"""The experiments of Qin et al. 2013, which several notebooks share."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fvlib.arrays import BoolArray, FloatArray
from fvlib.data.dataset import shows_any
from fvlib.data.splits import split_fingers
from fvlib.evaluation.intervals import estimate_eer
from fvlib.evaluation.rates import frr_at_far, operating_point
from fvlib.evaluation.scores import Scores
from fvlib.evaluation.trials import (
    DATABASE_B,
    Design,
    Halves,
    Trials,
    finger_types,
    spread_over_sessions,
    trial_pairs,
)
from fvlib.learning.fusion import FUSED, Fusion, fit_sum, fit_svm
from fvlib.matching.subregion import SHAPE_WINDOW, global_distances, local_distances
from fvlib.methods import qin2013
from fvlib.methods.method import has_pattern
from fvlib.parallel import thread_map
from fvlib.regions.batch import Regions, extract_regions
from fvlib.stages import Study
from fvlib.veins.multi_feature import CODES, prefilter, shape_variant

GLOBAL = "difference-curvature-global"
PAPER_FAR = 1e-4
LEAST_FINGERS = 4  # two for each of two halves


def design_regions(study: Study, design: Design) -> Regions:
    """The regions of the images that a design uses, at its size."""
    samples = spread_over_sessions(study.data.samples, design.images)
    return extract_regions(study.data, samples, design.shape, study.settings.roi)


def run_trials(study: Study, design: Design) -> Trials:
    """Every single feature's distances under a design, and the shape code's global ones."""
    rois = design_regions(study, design)
    pairs = trial_pairs(rois.samples, design, np.random.default_rng(study.settings.seed))
    found = qin2013.features(rois, list(CODES))
    local = local_distances(found, found, pairs, qin2013.windows(list(CODES)))
    codes = dict(zip(CODES, found.codes.swapaxes(0, 1), strict=True))
    codes[GLOBAL] = codes["difference-curvature"]
    distances = dict(zip(["sift", *CODES], local.T, strict=True))
    distances[GLOBAL] = global_distances(codes[GLOBAL], codes[GLOBAL], pairs)
    for name, values in distances.items():
        usable = has_pattern(codes[name], rois.masks) if name in codes else np.array(rois.reasons) == ""
        distances[name] = np.where(usable[pairs].all(axis=1), values, np.inf)
    return Trials(rois.samples, pairs, distances)


def subsets(study: Study, trials: Trials, design: Design) -> dict[str, Trials]:
    """The trials of each known type of finger, of all fingers, and of the test fingers alone.

    A subset too small to be halved is left out.
    """
    members = finger_types(trials.samples, design) | {"test-fingers": _is_test(study, trials)}
    chosen = {name: trials.among(member) for name, member in members.items()}
    return {name: these for name, these in chosen.items() if name == "all" or can_be_halved(these)}


def can_be_halved(trials: Trials) -> bool:
    usable = np.isfinite(trials_to_fuse(trials)).all(axis=1)
    return len(np.unique(trials.fingers[trials.genuine & usable])) >= LEAST_FINGERS


def fuse_halves(
    trials: Trials,
    halve: Callable[[Trials, np.random.Generator], Halves],
    published_weights: FloatArray,
    repeats: int,
    seed: int,
) -> list[dict[str, Any]]:
    """Train each fusion on one half and test it on the other, beside the single features.

    Returns a row for each repeat and method: its EER's `estimate`, its rates in percent and any weights.
    """
    distances, genuine = trials_to_fuse(trials), trials.genuine

    def repeat(number: int) -> list[dict[str, Any]]:
        rng = np.random.default_rng([seed, number])
        train, test = halve(trials, rng)
        fusions = {
            "fusion-sum": fit_sum(distances[train], genuine[train]),
            "fusion-sum-published": fit_sum(distances[train], genuine[train], published_weights),
            "fusion-svm": fit_svm(distances[train], genuine[train], rng),
        }
        return [{"half": number} | row for row in _tested(trials.where(test), fusions)]

    return [row for rows in thread_map(repeat, range(repeats), "halves") for row in rows]


def trials_to_fuse(trials: Trials) -> FloatArray:
    return np.stack([trials.distances[name] for name in FUSED.values()], axis=1)


def held_out(study: Study, trials: Trials) -> Trials:
    """The trials among the test fingers. If there are others, both fusions train on those and are added."""
    is_test = _is_test(study, trials)
    train, test = trials.among(~is_test), trials.among(is_test)
    distances = trials_to_fuse(train)
    usable = np.isfinite(distances).all(axis=1)
    if len(set(train.genuine[usable])) < 2:
        return test
    fusions = {
        "fusion-sum": fit_sum(distances, train.genuine),
        "fusion-svm": fit_svm(distances, train.genuine, np.random.default_rng(study.settings.seed)),
    }
    return replace(test, distances=test.distances | {n: f(trials_to_fuse(test)) for n, f in fusions.items()})


def shape_readings(
    study: Study, trials: Trials, readings: Mapping[str, Mapping[str, bool]]
) -> dict[str, Scores]:
    """Database B's trials, with the shape code made under each set of `shape_variant`'s options."""
    rois = design_regions(study, DATABASE_B)
    codes = [shape_variant(prefilter(rois.images), rois.masks, **options) for options in readings.values()]
    found = replace(qin2013.features(rois, []), codes=np.stack(codes, axis=1))
    distances = local_distances(found, found, trials.pairs, [SHAPE_WINDOW] * len(codes))[:, 1:]
    distances[np.isinf(trials.distances["difference-curvature"])] = np.inf  # failures to acquire
    return dict(zip(readings, map(trials.scores_from, distances.T), strict=True))


def _is_test(study: Study, trials: Trials) -> BoolArray:
    return shows_any(trials.samples, split_fingers(study.data)["test"])


def _tested(trials: Trials, fusions: Mapping[str, Fusion]) -> Iterator[dict[str, Any]]:
    for name in FUSED.values():
        yield {"method": name} | _rates(trials.scores(name))
    for name, fusion in fusions.items():
        weights = {f"weight-{part}": weight for part, weight in zip(FUSED, fusion.weights, strict=True)}
        yield {"method": name} | _rates(trials.scores_from(fusion(trials_to_fuse(trials)))) | weights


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
    return {"estimate": estimate} | {name: 100 * rate for name, rate in rates.items()}
