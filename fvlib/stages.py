"""The five stages that notebooks and commands share: regions, fit, encode, score and rates."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray, Shape
from fvlib.data.dataset import Dataset, Sample, fingers_of
from fvlib.data.loading import load_dataset
from fvlib.data.splits import samples_of, subset
from fvlib.errors import InputError, require_choice
from fvlib.evaluation.measures import error_rates
from fvlib.evaluation.protocols import protocol_scores
from fvlib.evaluation.scores import Scores
from fvlib.evaluation.trials import spread_over_sessions
from fvlib.learning.model import Provenance
from fvlib.methods import get_method
from fvlib.methods.matchers import MATCHERS
from fvlib.methods.method import Codes, Method
from fvlib.regions.batch import Regions, extract_regions, failures
from fvlib.regions.retina import retina_regions
from fvlib.regions.roi import PAPER_SHAPE, ROIS
from fvlib.settings import Settings

ALL = slice(None)


@dataclass(frozen=True)
class Study:
    """A dataset, and the settings to study it with."""

    data: Dataset
    settings: Settings

    def __post_init__(self) -> None:
        require_choice("roi", self.settings.roi, ROIS)
        require_choice("matcher", self.settings.matcher or "hamming", MATCHERS)

    def changed(self, **changes: Any) -> Study:
        return replace(self, settings=replace(self.settings, **changes))

    def seeded(self) -> list[Study]:
        """The study once for each of its `seeds`."""
        return [self.changed(seed=self.settings.seed + number) for number in range(self.settings.seeds)]

    def side_study(self, **changes: Any) -> Study:
        """A variant whose networks train only until their validation loss no longer falls."""
        return self.changed(
            steps=min(self.settings.steps, self.settings.side_steps), stop_early=True, **changes
        )


@dataclass(frozen=True)
class Templates:
    """One code for each sample, and why it failed, if it did."""

    samples: tuple[Sample, ...]
    codes: Codes
    reasons: tuple[str, ...]

    @property
    def failures(self) -> dict[str, str]:
        return failures(self.samples, self.reasons)

    @property
    def failed_share(self) -> float:
        return float(self.failed.mean())

    @cached_property
    def failed(self) -> BoolArray:
        return np.array(list(map(bool, self.reasons)))


def load_study(dataset: str, settings: Settings) -> Study:
    """A command's study. The settings size the synthetic set; real data is always used whole."""
    data = load_dataset(dataset, settings.cropped, settings.pattern)
    if data.retinas:
        raise InputError(f"{data.name} holds retinas, not fingers; run fvlib reproduce --dataset chase")
    return Study(subset(data, settings.fingers, settings.images) if data.synthetic else data, settings)


def regions(study: Study, part: str = "all", shape: Shape = PAPER_SHAPE, unrolled: bool = False) -> Regions:
    """The finger regions of `all` fingers, or of the `train`, `validation` or `test` ones."""
    samples = samples_of(study.data, part)
    if study.data.retinas:
        return retina_regions(samples)
    return extract_regions(study.data, samples, shape, study.settings.roi, unrolled)


def regions_for(study: Study, method: Method, part: str = "all") -> Regions:
    """`regions`, of the size and kind that a method takes."""
    return regions(study, part, method.shape, method.unrolled)


def fewer_fingers(study: Study, part: str) -> Regions:
    """All the regions of at most `sweep_fingers` fingers."""
    rois = regions(study, part)
    images = Counter(sample.finger for sample in rois.samples)
    return rois.of_fingers(
        sorted(images, key=lambda finger: images[finger] < 2)[: study.settings.sweep_fingers]
    )


def sweep_regions(study: Study, part: str) -> Regions:
    """The few regions of a sweep: about `sweep_images`, spread over `fewer_fingers`."""
    rois = fewer_fingers(study, part)
    each = max(2, study.settings.sweep_images // len(fingers_of(rois.samples)))
    return rois.of_samples(spread_over_sessions(rois.samples, each))


def fit(study: Study, method: Method) -> Any:
    """Train a method that learns. It never sees a test finger."""
    if method.fit is None:
        return None
    return method.fit(regions_for(study, method, "train"), regions_for(study, method, "validation"))


def short_run(study: Study, part: str, **changes: Any) -> Templates:
    """The unsupervised SCNN-LSTM's codes of `sweep_regions`, after `sweep_steps` with changed settings."""
    from fvlib.learning import fitting  # which imports torch

    settings = replace(study.settings, **changes)
    train, validation = regions(study, "train"), regions(study, "validation")
    model = fitting.fit_unsupervised(train, validation, settings, short=True)
    return encode(get_method("scnn-lstm-unsupervised", settings), sweep_regions(study, part), model)


def provenance(study: Study) -> Provenance:
    """What a model fitted to this study has seen."""
    pictures = [
        pixels for part in ("train", "validation") for pixels in regions(study, part).digests if pixels
    ]
    return Provenance(study.data.name, study.settings.roi, pictures)


def refuse_seen(rois: Regions, trained_on: Provenance) -> None:
    """Raise if a model has seen one of the pictures that it is to be tested on."""
    known = set(trained_on.pictures)
    if seen := [
        sample.name for sample, pixels in zip(rois.samples, rois.digests, strict=True) if pixels in known
    ]:
        raise InputError(
            f"{len(seen)} of the images to score, such as {seen[0]}, are also training images; "
            "score other fingers (--fingers test), or remove the copies"
        )


def encode(method: Method, rois: Regions, model: Any = None) -> Templates:
    """Each region's code. One with no pattern is a failure: two of them would match perfectly."""
    if method.shape != PAPER_SHAPE and rois.images.shape[1:] != method.shape:
        raise InputError(f"{method.name} takes regions of its own; get them from fvlib.stages.regions_for")
    codes = method.encode(rois, model)
    patterned = method.usable(codes, rois.masks)
    reasons = (
        why or ("" if ok else "no vein pattern") for why, ok in zip(rois.reasons, patterned, strict=True)
    )
    return Templates(rois.samples, codes, tuple(reasons))


def score(method: Method, templates: Templates, protocol: str, session: str | None = None) -> Scores:
    """The distances of a protocol, within one session if it is named. A failed image matches nothing."""

    def compare(gallery: IntArray, probes: IntArray) -> FloatArray:
        return distances(method, templates, templates, gallery, probes)

    return protocol_scores(protocol, templates.samples, compare, session)


def distances(
    method: Method, gallery: Templates, probes: Templates, rows: Any = ALL, columns: Any = ALL
) -> FloatArray:
    """The matrix of distances, or some of its rows and columns. A failure's are infinite."""
    found = method.distance(gallery.codes[rows], probes.codes[columns])
    found = np.where(gallery.failed[rows, None] | probes.failed[columns], np.inf, found)
    if not (found > -np.inf).all():
        raise InputError(f"{method.name}'s distance gave NaN or -inf; return numbers, or inf for no match")
    return found


def run(study: Study, method: Method, protocol: str, part: str = "test") -> tuple[Templates, Scores]:
    """The first four stages in one call."""
    templates = encode(method, regions_for(study, method, part), fit(study, method))
    return templates, score(method, templates, protocol)


def rates(scores: Scores) -> dict[str, float]:
    """The EER in percent with its 95% interval, d′, and how many scores they rest on."""
    return error_rates(scores)
