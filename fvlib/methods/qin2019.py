"""The ten methods of Qin & Wang 2019."""

from fvlib.arrays import BoolArray, FloatArray
from fvlib.compute.tiles import by_images
from fvlib.learning.model import Model
from fvlib.methods.matchers import Codes, choose_matcher
from fvlib.methods.method import Method
from fvlib.regions.stack import Regions
from fvlib.settings import Settings
from fvlib.veins.baselines import BASELINES, segment, thicken

LEARNED = ("cnn", "scnn-lstm-unsupervised", "scnn-lstm")
NAMES_2019 = (*BASELINES, *LEARNED)  # in the order of the paper's tables


def method_2019(name: str, settings: Settings, parameters: dict[str, float] | None = None) -> Method:
    """`parameters` replace a baseline's defaults, or are those of `learned_codes`."""
    matcher, parameters = choose_matcher(settings, 2019), parameters or {}

    def encode(regions: Regions, model: Model | None) -> Codes:
        if name in LEARNED:
            from fvlib.methods.learned import learned_codes  # which imports torch

            return matcher.templates(learned_codes(name, regions, model, **parameters), regions)
        stacks, radius = (regions.images, regions.masks), BASELINES[name].thickening * matcher.thickens
        codes = by_images(regions.compute, _codes, stacks, name, parameters, radius, label=name)
        return matcher.templates(codes, regions)

    def fit(train: Regions, validation: Regions) -> Model:
        from fvlib.methods.learned import fit_learned

        return fit_learned(name, settings, train, validation)

    return Method(name, encode, matcher.distances, fit if name in LEARNED else None, matcher=matcher)


def _codes(
    images: FloatArray, masks: BoolArray, baseline: str, parameters: dict[str, float], thickening: float
) -> BoolArray:
    return thicken(segment(images, baseline, masks, **parameters), masks, thickening)
