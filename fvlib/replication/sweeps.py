"""Trying many settings of the 2019 methods, on few images and with short training."""

from collections import Counter
from dataclasses import replace
from typing import Any

from fvlib.data.dataset import fingers_of
from fvlib.data.splits import spread_over_sessions
from fvlib.methods.table import get_method
from fvlib.regions.stack import Regions
from fvlib.settings import Settings
from fvlib.stages import Study, Templates, encode, fit, regions


def fewer_fingers(study: Study, part: str) -> Regions:
    """All the regions of at most `sweep_fingers` fingers."""
    return _fewer(regions(study, part), study.settings)


def sweep_regions(study: Study, part: str) -> Regions:
    return few_of(regions(study, part), study.settings)


def few_of(rois: Regions, settings: Settings) -> Regions:
    """The few regions of a sweep: about `sweep_images`, spread over at most `sweep_fingers` fingers."""
    rois = _fewer(rois, settings)
    each = max(2, settings.sweep_images // len(fingers_of(rois.samples)))
    return rois.of_samples(spread_over_sessions(rois.samples, each))


def _fewer(rois: Regions, settings: Settings) -> Regions:
    images = Counter(sample.finger for sample in rois.samples)
    return rois.of_fingers(sorted(images, key=lambda finger: images[finger] < 2)[: settings.sweep_fingers])


def short_run(study: Study, part: str, **changes: Any) -> Templates:
    """The unsupervised SCNN-LSTM's codes of `sweep_regions`, after `sweep_steps` with changed settings."""
    from fvlib.methods.learned import fit_directions, labelled_examples  # which imports torch

    study = study.changed(**changes)
    settings, train = study.settings, regions(study, "train")
    cnn = fit(study, get_method("cnn", settings)).cnn
    examples = labelled_examples(train, regions(study, "validation"), settings)
    model = fit_directions(cnn, *examples, replace(settings, steps=settings.sweep_steps), train.compute)
    return encode(get_method("scnn-lstm-unsupervised", settings), sweep_regions(study, part), model)
