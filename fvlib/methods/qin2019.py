"""The ten methods of Qin & Wang 2019."""

from functools import partial
from importlib import import_module

from fvlib.arrays import BoolArray, FloatArray
from fvlib.errors import InputError
from fvlib.learning.inference import grey_levels, probabilities
from fvlib.learning.model import PSVM, Model, Network
from fvlib.learning.threshold import UNSUPERVISED, binarise
from fvlib.methods.matchers import choose_matcher
from fvlib.methods.method import Codes, Method
from fvlib.regions.batch import Regions
from fvlib.settings import Settings
from fvlib.tiles import by_images
from fvlib.veins.baselines import BASELINES, segment, thicken
from fvlib.veins.filters import percentile_within, smooth

FITS = {"cnn": "fit_cnn", "scnn-lstm-unsupervised": "fit_unsupervised", "scnn-lstm": "fit_supervised"}
NAMES = (*BASELINES, *FITS)  # in the order of the paper's tables


def method(name: str, settings: Settings, parameters: dict[str, float] | None = None) -> Method:
    """`parameters` replace a baseline's defaults, or are those of `learned_codes`."""
    matcher = choose_matcher(settings, 2019)

    def encode(regions: Regions, model: Model | None) -> Codes:
        if name in FITS:
            codes = learned_codes(name, regions, model, **(parameters or {}))
        else:
            radius = BASELINES[name].thickening if matcher.thickens else 0
            codes = by_images(
                _codes, (regions.images, regions.masks), name, parameters or {}, radius, label=name
            )
        return matcher.templates(codes, regions)

    fit = partial(_fit, name, settings) if name in FITS else None
    return Method(
        name, encode, matcher.code_distances, fit, matcher=matcher.name, max_shift=matcher.max_shift
    )


def _codes(
    images: FloatArray, masks: BoolArray, baseline: str, parameters: dict[str, float], thickening: float
) -> BoolArray:
    return thicken(segment(images, baseline, masks, **parameters), masks, thickening)


def _fit(name: str, settings: Settings, train: Regions, validation: Regions) -> Model:
    fitting = import_module("fvlib.learning.fitting")  # which imports torch
    return getattr(fitting, FITS[name])(train, validation, settings)


def learned_codes(
    name: str, regions: Regions, model: Model | None, smoothing: float = 0, vein_percent: float = 0
) -> BoolArray:
    """The paper's codes, unless the last two parameters are given. They are for tuning.

    `smoothing` is the σ of a blur of the map. `vein_percent` replaces the method's threshold by the one
    that leaves this much of each finger as vein.
    """
    networks, psvm, threshold = _parts(name, model)
    probability = probabilities(networks, psvm, regions.images)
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
