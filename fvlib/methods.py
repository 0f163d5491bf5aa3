"""The table of methods: for each, how a region becomes a code, and how codes are compared."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module

from fvlib.arrays import BoolArray, FloatArray, Shape
from fvlib.cache import cached
from fvlib.errors import InputError, require_choice
from fvlib.learning.inference import enhance
from fvlib.learning.model import Model
from fvlib.learning.threshold import UNSUPERVISED, binarise
from fvlib.matching.correlation import check_shift
from fvlib.matching.hamming import PAPER_SHIFT, shifted_hamming
from fvlib.matching.miura import MIURA_SHIFT, miura_distance
from fvlib.regions.batch import Regions
from fvlib.regions.roi import PAPER_SHAPE
from fvlib.settings import Settings
from fvlib.veins.baselines import BASELINES, segment, thicken

# In the order of the paper's tables.
LABELS = {
    "repeated-line-tracking": "Repeated line tracking",
    "maximum-curvature": "Maximum curvature",
    "region-growth": "Region growth (reconstruction)",
    "wide-line": "Wide line detector",
    "gabor": "Gabor filters",
    "mean-curvature": "Mean curvature",
    "difference-curvature": "Difference curvature",
    "cnn": "CNN",
    "scnn-lstm-unsupervised": "SCNN-LSTM, unsupervised",
    "scnn-lstm": "SCNN-LSTM, supervised",
}
FITS = {"cnn": "fit_cnn", "scnn-lstm-unsupervised": "fit_unsupervised", "scnn-lstm": "fit_supervised"}
# The distance, its usual range of shifts, and on how many sides of a code a shift costs pixels.
MATCHERS = {"hamming": (shifted_hamming, PAPER_SHIFT, 1), "miura": (miura_distance, MIURA_SHIFT, 2)}
DEFAULT_METHOD = "wide-line"  # the lowest error on the tuning fingers of those that need no training


@dataclass(frozen=True)
class Method:
    """`fit` takes training and validation regions, and its model goes to `encode`."""

    name: str
    encode: Callable[[Regions, Model | None], BoolArray]
    distance: Callable[[BoolArray, BoolArray], FloatArray]
    fit: Callable[[Regions, Regions], Model] | None = None
    shape: Shape = PAPER_SHAPE


def shift_range(settings: Settings) -> Shape:
    """The chosen range of shifts, else the matcher's usual one."""
    require_choice("matcher", settings.matcher, MATCHERS)
    _, usual, sides = MATCHERS[settings.matcher]
    rows, columns = settings.max_shift or usual
    check_shift((rows, columns), PAPER_SHAPE, sides)
    return rows, columns


def get_method(name: str, settings: Settings) -> Method:
    """One of `LABELS`, with the matcher and the training that `settings` ask for."""
    require_choice("method", name, LABELS)
    max_shift = shift_range(settings)
    distance = partial(cached(MATCHERS[settings.matcher][0]), max_shift=max_shift)
    if name in BASELINES:
        radius = BASELINES[name].thickening if settings.matcher == "hamming" else 0
        return Method(name, lambda regions, _: _codes(regions.images, regions.masks, name, radius), distance)
    return Method(name, partial(_learned_codes, name), distance, partial(_fit, name, settings))


@cached
def _codes(images: FloatArray, masks: BoolArray, baseline: str, thickening: float) -> BoolArray:
    return thicken(segment(images, baseline, masks), masks, thickening)


def _fit(name: str, settings: Settings, train: Regions, validation: Regions) -> Model:
    fitting = import_module("fvlib.learning.fitting")  # which imports torch
    return getattr(fitting, FITS[name])(train, validation, settings)


def _learned_codes(name: str, regions: Regions, model: Model | None) -> BoolArray:
    if model is not None:
        networks, psvm = ([model.cnn], None) if name == "cnn" else (list(model.lstms), model.psvm)
        threshold = model.threshold if name == "scnn-lstm" else UNSUPERVISED
        if networks and threshold is not None:
            return binarise(enhance(networks, psvm, regions.images), regions.masks, threshold)
    raise InputError(f"{name} needs a model that was fitted for it; see fvlib.stages.fit")
