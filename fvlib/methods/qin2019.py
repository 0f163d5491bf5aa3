"""The ten methods of Qin & Wang 2019, and its pipeline for any other detector."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fvlib.arrays import BoolArray, FloatArray, Shape
from fvlib.compute.tiles import by_images
from fvlib.learning.model import Model
from fvlib.methods.matchers import CodeMatcher, Codes, choose_matcher
from fvlib.methods.method import Method, Storage, thickening_of, thickening_step
from fvlib.methods.parameters import Parameters, number, own_parameters, step
from fvlib.regions.roi import PAPER_SHAPE
from fvlib.regions.stack import Regions
from fvlib.settings import Settings, with_changes
from fvlib.veins.baselines import BASELINES, DETECTORS, detector_settings, responses, segment, thicken

LEARNED = ("cnn", "scnn-lstm-unsupervised", "scnn-lstm")
NAMES_2019 = (*BASELINES, *LEARNED)  # in the order of the paper's tables
ENCODING = {"smoothing": 20, "vein_percent": 100}  # of `learned_codes`, with the most that each may be
TRAINING = (
    *("votes", "directions", "sequence_length", "patch_step", "step_loss", "steps", "stop_early"),
    *("validate_every", "validation_pixels", "threshold_images"),
)


def method_2019(
    name: str, settings: Settings, parameters: Parameters | None = None, shape: Shape | None = None
) -> Method:
    """`parameters` replace a detector's defaults or, for a network, the settings' and `ENCODING`."""
    shape = shape or PAPER_SHAPE
    build = _learned if name in LEARNED else _detector
    return build(name, settings, parameters or {}, shape, choose_matcher(settings, 2019, shape=shape))


def code_method(
    name: str, detect: Callable[[Regions, Any], BoolArray], matcher: CodeMatcher, shape: Shape, radius: float
) -> Method:
    """Binary codes from `detect`, thickened by `radius`, for one of the matchers."""

    def finish(codes: BoolArray, regions: Regions) -> Codes:
        return matcher.templates(thicken(codes, regions.masks, radius), regions)

    return Method(
        name,
        lambda regions, model: finish(detect(regions, model), regions),
        matcher.distances,
        shape=shape,
        matcher=matcher,
        steps=(thickening_step(radius),),
        parameters={"thickening": radius},
        finish=finish,
    )


def _detector(name: str, _: Settings, parameters: Parameters, shape: Shape, matcher: CodeMatcher) -> Method:
    given = own_parameters(name, parameters, [*DETECTORS[name].defaults, "thickening"])
    changes = {key: number(key, value) for key, value in given.items() if key != "thickening"}
    values = detector_settings(name, changes, shape)

    def detect(regions: Regions, _: None) -> BoolArray:
        return by_images(regions.compute, _codes, (regions.images, regions.masks), name, changes, label=name)

    usual = DETECTORS[name].thickening * matcher.thickens * shape[0] / PAPER_SHAPE[0]
    method = code_method(name, detect, matcher, shape, thickening_of(given, usual))
    return replace(
        method,
        steps=(step(name, values), *method.steps),
        parameters={**values, **method.parameters},
        maps=lambda regions, _: responses(regions.images, regions.masks, name, changes),
    )


def _codes(images: FloatArray, masks: BoolArray, detector: str, parameters: dict[str, float]) -> BoolArray:
    return segment(images, detector, masks, **parameters)


def _learned(
    name: str, settings: Settings, parameters: Parameters, shape: Shape, matcher: CodeMatcher
) -> Method:
    given = own_parameters(name, parameters, [*ENCODING, "thickening", *TRAINING])
    encoding = {key: number(key, given[key], 0, most) for key, most in ENCODING.items() if key in given}
    training = {key: given[key] for key in TRAINING if key in given}
    settings = with_changes(settings, **training)

    def detect(regions: Regions, model: Model | None) -> BoolArray:
        from fvlib.methods.learned import learned_codes  # which imports torch

        return learned_codes(name, regions, model, **encoding)

    def maps(regions: Regions, model: Model | None) -> FloatArray:
        from fvlib.methods.learned import learned_maps

        return learned_maps(name, regions, model)

    def fit(train: Regions, validation: Regions) -> Model:
        from fvlib.methods.learned import fit_learned

        return fit_learned(name, settings, train, validation)

    method = code_method(name, detect, matcher, shape, thickening_of(given, 0))
    return replace(
        method,
        fit=fit,
        steps=(step(name, training | encoding), *method.steps),
        parameters={**dict.fromkeys(ENCODING, 0), **encoding, **method.parameters},
        maps=maps,
        network=True,
        storage=Storage(Model.to_arrays, Model.from_arrays),
    )
