"""The experiments of Qin et al. 2013. A set of trials is every feature's scores for the same pairs."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.data.dataset import DIGITS, HANDS, Sample, finger_numbers, fingers_of
from fvlib.data.splits import split_fingers, spread_over_sessions
from fvlib.evaluation.scores import Scores
from fvlib.matching.subregion import GLOBAL_SHIFT
from fvlib.methods.designs import DATABASE_B, Design, trial_pairs
from fvlib.methods.matchers import Global, choose_matcher
from fvlib.methods.qin2013 import (
    FUSIONS,
    ByFeature,
    distances_to_fuse,
    feature_scores,
    features_of,
    fit_fusion,
    fused_scores,
)
from fvlib.regions.stack import Regions
from fvlib.settings import Settings
from fvlib.stages import Study, regions_of
from fvlib.veins.multi_feature import CODES, prefilter, shape_variant

GLOBAL = "difference-curvature-global"
LEAST_FINGERS = 4  # two for each of two halves


def design_regions(study: Study, design: Design) -> Regions:
    """The regions of the images that a design uses, at its size."""
    return regions_of(study, spread_over_sessions(study.data.samples, design.images), design.shape)


def run_trials(study: Study, design: Design) -> dict[str, Scores]:
    """Every single feature's scores under a design, and the shape code's global ones."""
    rois, names = design_regions(study, design), list(CODES)
    pairs = trial_pairs(rois.samples, design, np.random.default_rng(study.settings.seed))
    found = features_of(rois, names)
    trials = feature_scores(rois, found, names, pairs, choose_matcher(Settings(), 2013))

    matcher, shape = Global("global", GLOBAL_SHIFT, 2013), trials["difference-curvature"]
    codes = found.codes[:, names.index("difference-curvature")]

    def globally(pairs: IntArray, local: FloatArray) -> FloatArray:
        return np.where(np.isinf(local), np.inf, matcher.of_codes(codes, codes, pairs, rois.compute))

    genuine = globally(shape.genuine_pairs, shape.genuine)
    impostor = globally(shape.impostor_pairs, shape.impostor)
    return trials | {GLOBAL: replace(shape, genuine=genuine, impostor=impostor)}


def among(trials: ByFeature, fingers: Collection[str]) -> dict[str, Scores]:
    return {name: scores.among(fingers) for name, scores in trials.items()}


def finger_types(samples: Sequence[Sample], design: Design) -> dict[str, set[str]]:
    """The fingers of each type that the dataset knows, if it has more than one, and then all."""
    by_type = defaultdict(set)
    for sample in samples:
        is_named = design.names_hands and sample.hand and sample.digit
        by_type[f"{sample.hand}-{sample.digit}" if is_named else sample.digit].add(sample.finger)
    in_order = [*(f"{hand}-{digit}" for hand in HANDS for digit in DIGITS), *DIGITS]
    known = {name: by_type[name] for name in in_order if name in by_type}
    return (known if len(known) > 1 else {}) | {"all": set(fingers_of(samples))}


def subsets(study: Study, trials: ByFeature, design: Design) -> dict[str, dict[str, Scores]]:
    """The trials of each known type of finger, of all fingers, and of the test fingers alone.

    A subset too small to be halved is left out.
    """
    members = finger_types(trials["sift"].samples, design)
    members["test-fingers"] = set(split_fingers(study.data)["test"])
    chosen = {name: among(trials, fingers) for name, fingers in members.items()}
    return {name: these for name, these in chosen.items() if name == "all" or can_be_halved(these)}


def can_be_halved(trials: ByFeature) -> bool:
    usable = np.isfinite(distances_to_fuse(trials)[0]).all(axis=1)
    fingers = finger_numbers(trials["sift"].samples)[trials["sift"].genuine_pairs[usable]]
    return len(np.unique(fingers)) >= LEAST_FINGERS


def held_out(study: Study, trials: ByFeature) -> dict[str, Scores]:
    """The trials among the test fingers. If there are others, both fusions train on those and are added."""
    split = split_fingers(study.data)
    train, test = among(trials, split["train"] + split["validation"]), among(trials, split["test"])
    if not all(np.isfinite(kind).all(axis=1).any() for kind in distances_to_fuse(train)):
        return test
    rng = np.random.default_rng(study.settings.seed)
    return test | {name: fused_scores(fit_fusion(name, train, rng), test) for name in FUSIONS}


def shape_readings(study: Study, readings: Mapping[str, Mapping[str, bool]]) -> dict[str, Scores]:
    """Database B's trials, with the shape code made under each set of `shape_variant`'s options."""
    rois = design_regions(study, DATABASE_B)
    pairs = trial_pairs(rois.samples, DATABASE_B, np.random.default_rng(study.settings.seed))
    codes = [shape_variant(prefilter(rois.images), rois.masks, **options) for options in readings.values()]
    found = replace(features_of(rois, []), codes=np.stack(codes, axis=1))
    scores = feature_scores(rois, found, list(readings), pairs, choose_matcher(Settings(), 2013))
    return {name: scores[name] for name in readings}
