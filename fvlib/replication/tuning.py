"""Tuning each of the 2019 methods for each matcher on a dataset's validation fingers, with equal budgets."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from fvlib import stages
from fvlib.arrays import Shape
from fvlib.evaluation.protocols import strictest_protocol
from fvlib.evaluation.rates import eer, margin
from fvlib.learning.model import Model
from fvlib.methods.method import Method
from fvlib.methods.qin2019 import LEARNED, method_2019
from fvlib.regions.stack import Regions
from fvlib.settings import Settings
from fvlib.veins.baselines import BASELINES

# Each list starts with the default, which wins a tie.
SCALES = (1, 0.7, 1.4)  # times a baseline's default
BLURS = (0, 1, 2)  # a network's scale is fixed, so its map is blurred instead; σ in pixels
# Each method's scale, its threshold, and the values of that.
KNOBS = {
    "repeated-line-tracking": ("reach", "percentile", (50, 25, 75)),
    "maximum-curvature": ("sigma", "percentile", (50, 25, 75)),
    "region-growth": ("reach", "percentile", (35, 55, 75)),
    "wide-line": ("radius", "tolerance", (1 / 255, 0.5 / 255, 2 / 255)),
    "gabor": ("wavelength", "percentile", (0, 25, 50)),
    "mean-curvature": ("sigma", "percentile", (0, 25, 50)),
    "difference-curvature": ("sigma", "percentile", (50, 25, 75)),
    "principal-curvature": ("sigma", "percentile", (50, 25, 75)),
} | dict.fromkeys(LEARNED, ("smoothing", "vein_percent", (0, 30, 50)))
RANGES = {
    "hamming": ((20, 60), (15, 45), (10, 30)),
    "miura": ((6, 18), (10, 30), (3, 9)),
    "subregion": ((2, 3), (4, 8), (1, 2)),
    "global": ((5, 13), (10, 30), (3, 7)),
}


@dataclass(frozen=True)
class Candidate:
    name: str
    matcher: str
    scale: float
    threshold: float
    max_shift: Shape

    def method(self, settings: Settings) -> Method:
        scale, threshold, _ = KNOBS[self.name]
        matching = replace(settings, matcher=self.matcher, max_shift=self.max_shift)
        return method_2019(self.name, matching, {scale: self.scale, threshold: self.threshold})


def candidates(name: str, matcher: str) -> list[Candidate]:
    scale, _, thresholds = KNOBS[name]
    scales = [factor * BASELINES[name].defaults[scale] for factor in SCALES] if name in BASELINES else BLURS
    return [Candidate(name, matcher, *values) for values in product(scales, thresholds, RANGES[matcher])]


def tune(
    name: str,
    matcher: str,
    validation: Regions,
    settings: Settings,
    model: Model | None = None,
    own_threshold: bool = False,
) -> Candidate:
    """The candidate with the lowest EER and, among equals, the widest margin.

    With `own_threshold`, only those that keep the method's default threshold compete.
    """
    trials = candidates(name, matcher)
    if own_threshold:
        trials = [trial for trial in trials if trial.threshold == trials[0].threshold]
    return min(trials, key=lambda trial: badness(trial.method(settings), validation, model))


def badness(method: Method, validation: Regions, model: Any) -> tuple[float, float]:
    """The EER under the strictest protocol, and then how narrow the margin is."""
    protocol = strictest_protocol(validation.samples)
    scores = stages.score(method, stages.encode(method, validation, model), protocol)
    room = np.nan_to_num(margin(scores.genuine, scores.impostor), nan=-np.inf)
    return round(eer(scores.genuine, scores.impostor), 12), -room
