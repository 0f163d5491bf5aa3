"""The six features of Qin et al. 2013, and its two fusions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray, Shape
from fvlib.compute.place import Compute
from fvlib.compute.tiles import by_images
from fvlib.data.dataset import finger_numbers
from fvlib.data.splits import spread_over_sessions
from fvlib.errors import InputError
from fvlib.evaluation.scores import Scores, pooled, scores_of_pairs
from fvlib.learning.fusion import FUSED, Fusion, fit_sum, fit_svm
from fvlib.matching.subregion import ORIENTATION_WINDOW, SHAPE_WINDOW, Features
from fvlib.methods.designs import DATABASE_A, trial_pairs
from fvlib.methods.matchers import CodeMatcher, Codes, Matcher, choose_matcher, keypoints_of
from fvlib.methods.method import Method, Storage, has_pattern, thickening_of, thickening_step
from fvlib.methods.parameters import Parameters, number, own_parameters, step
from fvlib.regions.stack import Regions
from fvlib.settings import Settings
from fvlib.veins.baselines import LENGTHS, responses, thicken
from fvlib.veins.multi_feature import CODES, prefilter, vein_code

SINGLE_FEATURES = (
    *("maximum-curvature", "mean-curvature", "sift", "gabor", "orientation", "difference-curvature"),
)
FUSIONS = ("fusion-sum", "fusion-svm")
NAMES_2013 = (*SINGLE_FEATURES, *FUSIONS)  # in the order of the paper's tables
FUSED_CODES = [name for name in FUSED.values() if name in CODES]

Tunings = Mapping[str, tuple[float, float]]  # each code's scale and thickening
ByFeature = Mapping[str, Scores]  # several features' scores for the same pairs


@dataclass(frozen=True)
class FusedFeatures(Features):
    """Features, with the rule that fuses their distances."""

    fusion: Fusion

    def __getitem__(self, images: object) -> FusedFeatures:
        return FusedFeatures(self.codes[images], self.keypoints[images], self.fusion)  # type: ignore[call-overload]


def features_of(regions: Regions, names: Sequence[str], tunings: Tunings = CODES) -> Features:
    """The keypoints and the named codes of the prefiltered regions."""
    images = prefilter(regions.images)
    codes = np.empty((len(images), len(names), *images.shape[1:]), np.uint8)
    for index, name in enumerate(names):
        tuning = tunings[name]
        codes[:, index] = by_images(regions.compute, _code, (images, regions.masks), name, tuning, label=name)
    return Features(codes, keypoints_of(images, regions))


def _code(images: FloatArray, masks: BoolArray, name: str, tuning: tuple[float, float]) -> IntArray:
    return vein_code(name, images, masks, tuning)


def windows_for(names: Sequence[str]) -> list[Shape]:
    return [ORIENTATION_WINDOW if name == "orientation" else SHAPE_WINDOW for name in names]


def method_2013(
    name: str, settings: Settings, parameters: Parameters | None = None, shape: Shape | None = None
) -> Method:
    shape, binary = shape or DATABASE_A.shape, name in CODES and name != "orientation"
    matcher = choose_matcher(settings, 2013, binary, shape)
    names = FUSED_CODES if name in FUSIONS else [name] * (name in CODES)
    values = _values(name, parameters or {}, binary, matcher)
    scale = {key: value for key, value in values.items() if key != "thickening"}
    radius = values.get("thickening", 0)
    tunings = {name: (next(iter(scale.values())), radius)} if scale else CODES

    def finish(codes: BoolArray, regions: Regions) -> Features:
        thick = thicken(codes, regions.masks, radius)
        return replace(features_of(regions, []), codes=thick[:, None].astype(np.uint8))

    def maps(regions: Regions, _: None) -> FloatArray:
        return responses(prefilter(regions.images), regions.masks, name, scale)

    def encode(regions: Regions, fusion: Fusion | None) -> Codes:
        found = features_of(regions, names, tunings)
        if name not in FUSIONS:
            return found
        if not isinstance(fusion, Fusion):
            raise InputError(f"{name} needs a model that was fitted for it; see fvlib.stages.fit")
        return FusedFeatures(found.codes, found.keypoints, fusion)

    def distance(gallery: Codes, probes: Codes, compute: Compute) -> FloatArray:
        first, second = (Features(each.codes, each.keypoints) for each in (gallery, probes))
        if name in CODES:
            return matcher.of_one_code(first, second, windows_for(names)[0], compute)
        distances = matcher.of_all_pairs(first, second, windows_for(names), compute)
        return gallery.fusion(distances) if name in FUSIONS else distances[..., 0]

    return Method(
        name,
        encode,
        distance,
        partial(_fit, name, matcher, settings.seed) if name in FUSIONS else None,
        shape,
        matcher if names else Matcher("keypoints"),
        steps=("blurred", step(name, scale), *[thickening_step(radius)] * binary),
        parameters=values,
        finish=finish if binary else None,
        maps=maps if binary else None,
        storage=Storage(Fusion.to_arrays, Fusion.from_arrays) if name in FUSIONS else None,
    )


def _values(name: str, parameters: Parameters, binary: bool, matcher: CodeMatcher) -> dict[str, float]:
    """A code's scale and, if it is binary, its thickening."""
    if name not in CODES:
        return own_parameters(name, parameters, [])
    (scale, radius), key = CODES[name], "wavelength" if name == "gabor" else "sigma"
    given = own_parameters(name, parameters, [key, *["thickening"] * binary])
    values = {key: number(key, given.get(key, scale), LENGTHS[key], DATABASE_A.shape[0])}
    return values | {"thickening": thickening_of(given, radius * matcher.thickens)} if binary else values


def feature_scores(
    regions: Regions, found: Features, names: Sequence[str], pairs: IntArray, matcher: CodeMatcher
) -> dict[str, Scores]:
    """The scores of these pairs by SIFT, and by each of the codes in `found`, which `names` names."""
    sift, *others = matcher.of_pairs(found, found, pairs, windows_for(names), regions.compute).T
    same = np.equal(*finger_numbers(regions.samples)[pairs].T)

    def scores(distances: FloatArray, usable: BoolArray) -> Scores:
        distances = np.where(usable[pairs].all(axis=1), distances, np.inf)
        return scores_of_pairs(distances, pairs, same, regions.samples, unordered=True)

    by_feature = {"sift": scores(sift, np.array(regions.reasons) == "")}
    for index, name in enumerate(names):
        by_feature[name] = scores(others[index], has_pattern(found.codes[:, index], regions.masks))
    return by_feature


def distances_to_fuse(scores: ByFeature) -> tuple[FloatArray, FloatArray]:
    """The genuine and the impostor distances of the three fused features, each as (pairs, 3)."""
    three = [scores[name] for name in FUSED.values()]
    genuine = np.column_stack([each.genuine for each in three])
    return genuine, np.column_stack([each.impostor for each in three])


def fit_fusion(name: str, scores: ByFeature, rng: np.random.Generator) -> Fusion:
    genuine, impostor = distances_to_fuse(scores)
    return fit_sum(genuine, impostor) if name == "fusion-sum" else fit_svm(genuine, impostor, rng)


def fused_scores(fusion: Fusion, scores: ByFeature) -> Scores:
    genuine, impostor = distances_to_fuse(scores)
    return replace(scores["sift"], genuine=fusion(genuine), impostor=fusion(impostor))


def _fit(name: str, matcher: CodeMatcher, seed: int, *parts: Regions) -> Fusion:
    """Train on database A's pairs within each part."""
    rng, by_part = np.random.default_rng(seed), []
    for part in parts:
        chosen = part.of_samples(spread_over_sessions(part.samples, DATABASE_A.images))
        pairs = trial_pairs(chosen.samples, DATABASE_A, rng)
        by_part.append(feature_scores(chosen, features_of(chosen, FUSED_CODES), FUSED_CODES, pairs, matcher))
    scores = {feature: pooled([each[feature] for each in by_part]) for feature in FUSED.values()}
    return fit_fusion(name, scores, rng)
