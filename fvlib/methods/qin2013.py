"""The six features of Qin et al. 2013, and its two fusions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fvlib.arrays import FloatArray, Shape
from fvlib.errors import InputError
from fvlib.evaluation.trials import DATABASE_A, Trials, spread_over_sessions, trial_pairs
from fvlib.learning.fusion import FUSED, Fusion, fit_sum, fit_svm
from fvlib.matching.subregion import ORIENTATION_WINDOW, SHAPE_WINDOW, Features
from fvlib.methods.matchers import Matcher, choose_matcher
from fvlib.methods.method import Codes, Method, has_pattern
from fvlib.regions.batch import Regions
from fvlib.settings import Settings
from fvlib.veins.multi_feature import CODES, prefilter, vein_code
from fvlib.veins.sift import find_keypoints

SINGLE = ("maximum-curvature", "mean-curvature", "sift", "gabor", "orientation", "difference-curvature")
FUSIONS = ("fusion-sum", "fusion-svm")
NAMES = (*SINGLE, *FUSIONS)  # in the order of the paper's tables
FUSED_CODES = [name for name in FUSED.values() if name in CODES]


@dataclass(frozen=True)
class FusedFeatures(Features):
    """Features, with the rule that fuses their distances."""

    fusion: Fusion

    def __getitem__(self, images: object) -> FusedFeatures:
        return FusedFeatures(self.codes[images], self.keypoints[images], self.fusion)  # type: ignore[call-overload]


def features(regions: Regions, names: Sequence[str], thicken: bool = True) -> Features:
    """The keypoints and the named codes of the prefiltered regions."""
    images, masks = prefilter(regions.images), regions.masks
    codes = np.empty((len(images), len(names), *images.shape[1:]), np.uint8)
    for index, name in enumerate(names):
        codes[:, index] = vein_code(name, images, masks, None if thicken else (CODES[name][0], 0))
    return Features(codes, find_keypoints(images, masks))


def windows(names: Sequence[str]) -> list[Shape]:
    return [ORIENTATION_WINDOW if name == "orientation" else SHAPE_WINDOW for name in names]


def method(name: str, settings: Settings) -> Method:
    matcher = choose_matcher(settings, 2013, binary=name in CODES and name != "orientation")
    names = FUSED_CODES if name in FUSIONS else [name] * (name in CODES)

    def encode(regions: Regions, fusion: Fusion | None) -> Codes:
        found = features(regions, names, thicken=matcher.thickens)
        if name not in FUSIONS:
            return found
        if not isinstance(fusion, Fusion):
            raise InputError(f"{name} needs a model that was fitted for it; see fvlib.stages.fit")
        return FusedFeatures(found.codes, found.keypoints, fusion)

    def distance(gallery: Codes, probes: Codes) -> FloatArray:
        if names and name not in FUSIONS and matcher.name != "subregion":
            return matcher.distances(gallery.codes[:, 0], probes.codes[:, 0])
        first, second = (Features(each.codes, each.keypoints) for each in (gallery, probes))
        distances = matcher.feature_distances(first, second, windows(names))
        return gallery.fusion(distances) if name in FUSIONS else distances[..., -1]

    fit = partial(_fit, name, matcher, settings.seed) if name in FUSIONS else None
    described = (matcher.name, matcher.max_shift) if names else ("keypoints", ())
    return Method(name, encode, distance, fit, DATABASE_A.shape, *described)


def _fit(name: str, matcher: Matcher, seed: int, *parts: Regions) -> Fusion:
    """Train on database A's pairs within each part."""
    rng = np.random.default_rng(seed)
    distances, genuine = [], []
    for part in parts:
        chosen = part.of_samples(spread_over_sessions(part.samples, DATABASE_A.images))
        found, pairs = features(chosen, FUSED_CODES), trial_pairs(chosen.samples, DATABASE_A, rng)
        pairs = pairs[has_pattern(found, chosen.masks)[pairs].all(axis=1)]
        distances.append(matcher.pair_distances(found, found, pairs, windows(FUSED_CODES)))
        genuine.append(Trials(chosen.samples, pairs, {}).genuine)
    scores = np.concatenate(distances), np.concatenate(genuine)
    return fit_sum(*scores) if name == "fusion-sum" else fit_svm(*scores, rng)
