"""The 2019 paper's learned methods, from regions to a model and from there to codes."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace

import numpy as np

from fvlib.arrays import Arrays, BoolArray, FloatArray, IntArray, Shape
from fvlib.compute.device import torch_device
from fvlib.compute.place import Compute
from fvlib.compute.store import remember
from fvlib.compute.tiles import by_images
from fvlib.data.dataset import fingers_of
from fvlib.errors import InputError
from fvlib.learning.inference import example_scores, log_odds, probabilities
from fvlib.learning.labels import PER_CLASS, Examples, draw_examples, label_regions
from fvlib.learning.model import Model, Network
from fvlib.learning.psvm import PSVM, fit_psvm
from fvlib.learning.sequences import direction_sequences
from fvlib.learning.threshold import UNSUPERVISED, ThresholdSearch, binarise, grey_levels, search_threshold
from fvlib.learning.training import Schedule
from fvlib.matching.hamming import PAPER_SHIFT
from fvlib.methods.training import train_cnn, train_directions
from fvlib.regions.stack import Regions
from fvlib.settings import Settings, eq_17_settings
from fvlib.veins.baselines import paper_areas
from fvlib.veins.filters import percentile_within, smooth

TILE = 12  # regions of the paper's size, for a probability map


def vote_labels(regions: Regions, votes: int) -> IntArray:
    return by_images(regions.compute, label_regions, (regions.images, regions.masks), votes, label="labels")


def labelled_examples(train: Regions, validation: Regions, settings: Settings) -> tuple[Examples, Examples]:
    """Label both sets of regions, and draw balanced examples from each."""
    rng = np.random.default_rng(settings.seed)

    def draw(regions: Regions, per_class: int) -> Examples:
        return draw_examples(regions.images, vote_labels(regions, settings.votes), per_class, rng)

    return draw(train, PER_CLASS), draw(validation, settings.validation_pixels)


def training_schedule(settings: Settings) -> Schedule:
    return Schedule(
        settings.steps, settings.validate_every, settings.seed, settings.step_loss, settings.stop_early
    )


def fit_learned(name: str, settings: Settings, train: Regions, validation: Regions) -> Model:
    """Each of the three methods goes one step further than the one before."""
    examples = labelled_examples(train, validation, settings)
    model = Model(train_cnn(*examples, training_schedule(settings), train.compute))
    if name != "cnn":
        model = fit_directions(model.cnn, *examples, settings, train.compute)
    if name == "scnn-lstm":
        model = replace(model, threshold=threshold_search(model, train, settings).best())
    return model


def fit_directions(
    cnn: Network,
    train: Examples,
    validation: Examples,
    settings: Settings,
    compute: Compute,
    recurrent: bool = True,
) -> Model:
    """One SCNN-LSTM a direction, and the P-SVM that joins them."""
    sequences = direction_sequences(settings.directions, settings.sequence_length, settings.patch_step)
    schedule = training_schedule(settings)
    lstms = train_directions(cnn, sequences, train, validation, schedule, compute, recurrent)
    numbers = remember(compute, _psvm, lstms, validation, str(torch_device(compute.device)))
    *coefficients, intercept, w, gamma = numbers.tolist()
    return Model(cnn, lstms, PSVM(tuple(coefficients), intercept, w, gamma))


def _psvm(lstms: Sequence[Network], validation: Examples, device: str) -> FloatArray:
    psvm = fit_psvm(example_scores(lstms, validation, device), validation.labels)
    return np.r_[psvm.coefficients, psvm.intercept, psvm.w, psvm.gamma]


def probability_maps(networks: Sequence[Network], psvm: PSVM | None, regions: Regions) -> FloatArray:
    """P(vein) at every pixel. With no P-SVM, it is the one network's own output."""
    return _maps(probabilities, regions.images, regions.compute, tuple(networks), psvm)


def maps_of_images(model: Model, images: FloatArray, compute: Compute) -> FloatArray:
    return _maps(probabilities, images, compute, model.lstms, model.psvm)


def learned_maps(name: str, regions: Regions, model: Model | None) -> FloatArray:
    networks, psvm, _ = _parts(name, model)
    return probability_maps(networks, psvm, regions)


def odds_maps(network: Network, regions: Regions) -> FloatArray:
    return _maps(log_odds, regions.images, regions.compute, network)


def _maps(
    function: Callable[..., FloatArray], images: FloatArray, compute: Compute, *arguments: object
) -> FloatArray:
    tile = max(1, round(TILE / paper_areas(images)))
    # Unless a device is named, each of a cluster's workers takes its own best.
    device = compute.device if compute.scheduler else str(torch_device(compute.device))
    return by_images(compute, function, (images,), *arguments, device, label="probability maps", images=tile)


def threshold_regions(train: Regions, settings: Settings) -> Regions:
    """The images of a fixed random choice of training fingers, about `threshold_images` in all."""
    usable = train.acquired()
    fingers = np.random.default_rng(settings.seed).permutation(fingers_of(usable.samples)).tolist()
    return usable.of_fingers(fingers[: max(2, len(fingers) * settings.threshold_images // len(usable))])


def threshold_search(model: Model, train: Regions, settings: Settings) -> ThresholdSearch:
    chosen = threshold_regions(train, settings)
    return search_among(grey_levels(probability_maps(model.lstms, model.psvm, chosen)), chosen, settings)


def search_among(levels: IntArray, regions: Regions, settings: Settings) -> ThresholdSearch:
    """The search on these regions' maps. It matches by eq. 17, whichever matcher scores the test."""
    max_shift = eq_17_settings(settings).max_shift or PAPER_SHIFT
    fingers = [sample.finger for sample in regions.samples]
    return ThresholdSearch(**remember(regions.compute, _search, levels, regions.masks, fingers, max_shift))


def _search(levels: IntArray, masks: BoolArray, fingers: list[str], max_shift: Shape) -> Arrays:
    return asdict(search_threshold(levels, masks, fingers, max_shift))


def learned_codes(
    name: str, regions: Regions, model: Model | None, smoothing: float = 0, vein_percent: float = 0
) -> BoolArray:
    """The paper's codes, unless the last two parameters are given. They are for tuning.

    `smoothing` is the σ of a blur of the map. `vein_percent` replaces the method's threshold by the one
    that leaves this much of each finger as vein.
    """
    networks, psvm, threshold = _parts(name, model)
    probability = probability_maps(networks, psvm, regions)
    if smoothing:
        probability = smooth(probability, smoothing)
    if vein_percent:
        return regions.masks & (
            probability >= percentile_within(probability, regions.masks, 100 - vein_percent)
        )
    return binarise(grey_levels(probability), regions.masks, threshold)


def _parts(name: str, model: Model | None) -> tuple[list[Network], PSVM | None, int]:
    if model is not None:
        networks, psvm = ([model.cnn], None) if name == "cnn" else (list(model.lstms), model.psvm)
        threshold = model.threshold if name == "scnn-lstm" else UNSUPERVISED
        if networks and threshold is not None:
            return networks, psvm, threshold
    raise InputError(f"{name} needs a model that was fitted for it; see fvlib.stages.fit")
