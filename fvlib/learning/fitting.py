"""The learned methods' training, step after step, from regions to a model."""

from dataclasses import replace

import numpy as np

from fvlib.arrays import IntArray
from fvlib.data.dataset import fingers_of
from fvlib.learning.inference import enhance, example_scores
from fvlib.learning.labels import PER_CLASS, Examples, draw_examples, label_regions
from fvlib.learning.model import Model, Network
from fvlib.learning.psvm import fit_psvm
from fvlib.learning.sequences import direction_sequences
from fvlib.learning.threshold import ThresholdSearch, search_threshold
from fvlib.learning.training import Schedule, train_cnn, train_directions
from fvlib.matching.hamming import PAPER_SHIFT
from fvlib.regions.batch import Regions
from fvlib.settings import Settings, eq_17_settings


def examples(train: Regions, validation: Regions, settings: Settings) -> tuple[Examples, Examples]:
    """Label both sets of regions, and draw balanced examples from each."""
    rng = np.random.default_rng(settings.seed)

    def draw(regions: Regions, per_class: int) -> Examples:
        labels = label_regions(regions.images, regions.masks, settings.votes)
        return draw_examples(regions.images, labels, per_class, rng)

    return draw(train, PER_CLASS), draw(validation, settings.validation_pixels)


def schedule(settings: Settings) -> Schedule:
    return Schedule(
        settings.steps, settings.validate_every, settings.seed, settings.step_loss, settings.stop_early
    )


def fit_cnn(train: Regions, validation: Regions, settings: Settings) -> Model:
    return Model(train_cnn(*examples(train, validation, settings), schedule(settings)))


def fit_directions(
    cnn: Network, train: Examples, validation: Examples, settings: Settings, recurrent: bool = True
) -> Model:
    """One SCNN-LSTM a direction, and the P-SVM that joins them."""
    sequences = direction_sequences(settings.directions, settings.sequence_length, settings.patch_step)
    lstms = train_directions(cnn, sequences, train, validation, schedule(settings), recurrent)
    return Model(cnn, lstms, fit_psvm(example_scores(lstms, validation), validation.labels))


def fit_unsupervised(train: Regions, validation: Regions, settings: Settings, short: bool = False) -> Model:
    """With `short`, the SCNN-LSTMs train for `sweep_steps` only."""
    drawn = examples(train, validation, settings)
    cnn = train_cnn(*drawn, schedule(settings))
    return fit_directions(cnn, *drawn, replace(settings, steps=settings.sweep_steps) if short else settings)


def threshold_regions(train: Regions, settings: Settings) -> Regions:
    """The images of a fixed random choice of training fingers, about `threshold_images` in all."""
    usable = train.acquired()
    fingers = np.random.default_rng(settings.seed).permutation(fingers_of(usable.samples)).tolist()
    return usable.of_fingers(fingers[: max(2, len(fingers) * settings.threshold_images // len(usable))])


def threshold_search(model: Model, train: Regions, settings: Settings) -> ThresholdSearch:
    chosen = threshold_regions(train, settings)
    return search_among(enhance(model.lstms, model.psvm, chosen.images), chosen, settings)


def search_among(levels: IntArray, regions: Regions, settings: Settings) -> ThresholdSearch:
    """The search on these regions' maps. It matches by eq. 17, whichever matcher scores the test."""
    rows, columns = eq_17_settings(settings).max_shift or PAPER_SHIFT
    fingers = [sample.finger for sample in regions.samples]
    return search_threshold(levels, regions.masks, fingers, (rows, columns))


def fit_supervised(train: Regions, validation: Regions, settings: Settings) -> Model:
    model = fit_unsupervised(train, validation, settings)
    return replace(model, threshold=threshold_search(model, train, settings).best())
