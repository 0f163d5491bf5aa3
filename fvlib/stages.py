"""The five stages that notebooks and commands share: regions, fit, encode, score and rates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray, Shape
from fvlib.cache import default_compute
from fvlib.compute.place import LOCAL, Compute
from fvlib.data.dataset import Dataset, Sample
from fvlib.data.loading import load_dataset
from fvlib.data.splits import samples_of, subset
from fvlib.errors import InputError, require_choice
from fvlib.evaluation.measures import error_rates
from fvlib.evaluation.protocols import protocol_scores
from fvlib.evaluation.scores import Scores
from fvlib.learning.model import Provenance
from fvlib.methods.acquisition import check_roi, extract_regions, regions_as
from fvlib.methods.matchers import MATCHERS, Codes
from fvlib.methods.method import Method
from fvlib.regions.retina import retina_regions
from fvlib.regions.roi import PAPER_SHAPE
from fvlib.regions.stack import Regions, failures
from fvlib.settings import Settings

ALL = slice(None)


@dataclass(frozen=True)
class Study:
    """A dataset, the settings to study it with, and where the work runs and is kept."""

    data: Dataset
    settings: Settings
    compute: Compute | None = None  # None follows `use_cache` and the environment

    def __post_init__(self) -> None:
        check_roi(self.settings.roi)
        if self.settings.matcher:
            require_choice("matcher", self.settings.matcher, MATCHERS)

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
    compute: Compute = LOCAL  # where they are matched: their study's

    @property
    def failures(self) -> dict[str, str]:
        return failures(self.samples, self.reasons)

    @property
    def failed_share(self) -> float:
        return float(self.failed.mean())

    @cached_property
    def failed(self) -> BoolArray:
        return np.array(list(map(bool, self.reasons)))


def load_study(
    dataset: str | Path, settings: Settings, compute: Compute | None = None, whole: bool = False
) -> Study:
    """The study of a dataset by its name. Unless it is wanted `whole`, the settings limit its size."""
    data = load_dataset(dataset, settings.cropped, settings.pattern)
    return Study(data if whole else subset(data, settings.fingers, settings.images), settings, compute)


def regions(study: Study, part: str = "all", shape: Shape = PAPER_SHAPE, unrolled: bool = False) -> Regions:
    """The finger regions of `all` fingers, or of the `train`, `validation` or `test` ones."""
    return regions_of(study, samples_of(study.data, part), shape, unrolled)


def regions_of(
    study: Study,
    samples: Sequence[Sample],
    shape: Shape = PAPER_SHAPE,
    unrolled: bool = False,
    **options: Any,
) -> Regions:
    """The regions of any of the study's samples. `options` are those of `extract_regions`."""
    compute = study.compute or default_compute()
    if study.data.retinas:
        return replace(retina_regions(samples), compute=compute)
    return extract_regions(compute, study.data, samples, shape, study.settings.roi, unrolled, **options)


def regions_for(study: Study, method: Method, part: str = "all") -> Regions:
    """`regions`, of the size and kind that a method takes."""
    if not method.roi:
        return regions(study, part, method.shape, method.unrolled)
    compute, samples = study.compute or default_compute(), samples_of(study.data, part)
    return extract_regions(compute, study.data, samples, method.shape, method.roi, method.unrolled)


def fit(study: Study, method: Method) -> Any:
    """Train a method that learns. It never sees a test finger."""
    if method.fit is None:
        return None
    return method.fit(regions_for(study, method, "train"), regions_for(study, method, "validation"))


def provenance(study: Study) -> Provenance:
    """What a model fitted to this study has seen."""
    pictures = [pixels for part in ("train", "validation") for pixels in regions(study, part).pictures]
    return Provenance(study.data.name, study.settings.roi, pictures)


def refuse_seen(rois: Regions, trained_on: Provenance) -> None:
    """Raise if a model has seen one of the pictures that it is to be tested on."""
    known = set(trained_on.pictures)
    each = zip(rois.samples, rois.digests, strict=True)
    if seen := [sample.name for sample, pixels in each if pixels in known or sample.source_digest in known]:
        raise InputError(
            f"{len(seen)} of the images to score, such as {seen[0]}, are also training images; "
            "score other fingers (--fingers test), or remove the copies"
        )


def encode(method: Method, rois: Regions, model: Any = None) -> Templates:
    """Each region's code. One with no pattern is a failure: two of them would match perfectly."""
    wanted = tuple(method.shape), method.unrolled
    if not isinstance(rois, Regions) or (rois.images.shape[1:], rois.unrolled) != wanted:
        raise InputError(f"{method.name} takes regions of its own; get them from fvlib.stages.regions_for")
    rois = regions_as(method, rois) if method.roi else rois
    codes = method.encode(rois, model)
    patterned = method.usable(codes, rois.masks)
    reasons = (
        why or ("" if ok else "no vein pattern") for why, ok in zip(rois.reasons, patterned, strict=True)
    )
    return Templates(rois.samples, codes, tuple(reasons), rois.compute)


def score(
    method: Method, templates: Templates, protocol: str | IntArray, session: str | None = None
) -> Scores:
    """The distances of a protocol, within one session if it is named. A failed image matches nothing.

    A protocol is a name, or rows of (gallery, probe) indices into the samples.
    """

    def compare(gallery: IntArray, probes: IntArray) -> FloatArray:
        return distances(method, templates, templates, gallery, probes)

    return protocol_scores(protocol, templates.samples, compare, session)


def distances(
    method: Method, gallery: Templates, probes: Templates, rows: Any = ALL, columns: Any = ALL
) -> FloatArray:
    """The matrix of distances, or some of its rows and columns. A failure's are infinite."""
    failed = gallery.failed[rows, None] | probes.failed[columns]
    return checked_distances(method, gallery.codes[rows], probes.codes[columns], gallery.compute, failed)


def checked_distances(
    method: Method, gallery: Codes, probes: Codes, compute: Compute, failed: BoolArray | bool = False
) -> FloatArray:
    found = np.where(failed, np.inf, method.distance(gallery, probes, compute))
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
