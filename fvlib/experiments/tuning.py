"""Tuning a user's method and the built-in ones alike, on validation fingers."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from fvlib.errors import InputError
from fvlib.methods.matchers import SHAPES, in_proportion
from fvlib.methods.method import Method
from fvlib.methods.parameters import Parameters
from fvlib.regions.stack import Regions
from fvlib.replication.sweeps import few_of
from fvlib.replication.tuning import BLURS, KNOBS, RANGES, SCALES, badness
from fvlib.settings import Settings

THICKENINGS = (0, 1, 1.5, 2, 3)  # at 39 rows, as the baselines' defaults were chosen from
MOST_SETTINGS = 9  # of its own parameters, as a baseline has three scales and three thresholds
SHRINKINGS = (1, 0.75, 0.5)  # of the range of a matcher that `RANGES` does not have


def check_grid(method: Method) -> None:
    for part in method.parts:
        check_grid(part)
    if (count := prod(map(len, method.grid.values()))) > MOST_SETTINGS or not count:
        raise InputError(
            f"{method.name}'s grid has {count} settings, and each rival gets {MOST_SETTINGS}; "
            f"give it 1 to {MOST_SETTINGS}"
        )


def tuned(method: Method, validation: Regions, model: Any, settings: Settings) -> dict[str, Any]:
    """The `parameters` of lowest EER, and how many `trials` that took.

    The thickening is chosen first, and then the rest together. What the user has named stays.
    """
    variant, best, trials = method.variant, dict[str, Any](), 0
    if variant is None:
        return {"parameters": best, "trials": trials}
    chosen = few_of(validation, settings)
    for grid in (_thickenings(method), {**_own_grid(method), **_ranges(method)}):
        if free := {key: values for key, values in grid.items() if key not in method.fixed}:
            candidates = [best | dict(zip(free, values, strict=True)) for values in product(*free.values())]
            best = min(candidates, key=lambda each: badness(variant(**each), chosen, model))
            trials += len(candidates)
    return {"parameters": best, "trials": trials}


def _thickenings(method: Method) -> Mapping[str, Sequence[float]]:
    """In each list the present value comes first, and so wins a tie."""
    if "thickening" not in method.parameters:
        return {}
    present, scale = method.parameters["thickening"], method.shape[0] / SHAPES[2019][0]
    nearest_first = sorted((radius * scale for radius in THICKENINGS), key=lambda r: abs(r - present))
    return {"thickening": [present, *nearest_first[1:]]}


def _own_grid(method: Method) -> Parameters:
    if method.grid:
        return method.grid
    for scale, threshold, thresholds in (KNOBS[name] for name in KNOBS if name == method.detector):
        if scale in method.parameters:
            scales = BLURS if method.network else [factor * method.parameters[scale] for factor in SCALES]
            return {scale: scales} | ({threshold: thresholds} if threshold in method.parameters else {})
    return {}


def _ranges(method: Method) -> Parameters:
    if not (present := method.matcher.max_shift):
        return {}
    if method.matcher.name in RANGES:
        usual, *others = RANGES[method.matcher.name]
        return {
            "max_shift": [present, *(in_proportion(each, usual, method.matcher.shifts) for each in others)]
        }
    return {"max_shift": [tuple(round(factor * shift) for shift in present) for factor in SHRINKINGS]}
