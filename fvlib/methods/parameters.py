"""A method's parameters, as they are written after its name: `maximum-curvature:sigma=3,thickening=1`."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

from fvlib.arrays import Shape
from fvlib.errors import InputError, require_choice

Parameters = Mapping[str, Any]  # a value may be text, as typed
COMMON = ("matcher", "max_shift", "preprocess", "roi", "shape")  # which any method takes
SIDES = (5, 2048)  # of a region, in pixels


def split_name(name: str) -> tuple[str, dict[str, Any]]:
    """The name without its parameters, and those. A value may hold a colon or a comma."""
    found = re.fullmatch(r"(.+?):\s*(\w+\s*=.*)", name)
    if not found:
        return name, {}
    parameters: dict[str, Any] = {}
    for item in re.split(r",\s*(?=\w+\s*=)", found[2]):
        key, _, value = map(str.strip, item.partition("="))
        if key in parameters or not value:
            raise InputError(f"{name}: give {key} one value, as in NAME:key=value,key=value")
        parameters[key] = value
    return found[1], parameters


def joined_name(name: str, parameters: Parameters) -> str:
    """The reverse of `split_name`."""
    written = ",".join(f"{key}={as_written(value)}" for key, value in parameters.items())
    return f"{name}:{written}" if written else name


def as_written(value: Any) -> str:
    if isinstance(value, tuple | list):
        return "x".join(map(str, value))
    return getattr(value, "__name__", str(value))


def step(name: str, parameters: Parameters) -> str:
    """One step of a pipeline, in words."""
    values = {key: f"{value:g}" if isinstance(value, float) else value for key, value in parameters.items()}
    listed = ", ".join(f"{key}={as_written(value)}" for key, value in values.items())
    return f"{name} ({listed})" if listed else name


def own_parameters(name: str, parameters: Parameters, known: Collection[str]) -> dict[str, Any]:
    """Those that are not `COMMON`, each of which must be `known`."""
    for key in parameters:
        require_choice(f"{name} parameter", key, [*known, *COMMON])
    return {key: value for key, value in parameters.items() if key in known}


def number(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    try:
        found = float(value)
    except TypeError, ValueError:
        found = math.nan
    if not (math.isfinite(found) and least <= found <= most):
        limits = f" from {least:g} to {most:g}" * math.isfinite(most)
        raise InputError(f"{name} must be a number{limits}, got {value!r}")
    return found


def numbers(name: str, value: Any, least: float, most: float) -> list[float]:
    """From a sequence, or from text such as `10x30` or `10,30`."""
    items = value if isinstance(value, tuple | list) else re.split(r"[x×,]", str(value))
    return [number(name, item, least, most) for item in items]


def rows_and_columns(name: str, value: Any, least: int = SIDES[0]) -> Shape:
    found = numbers(name, value, least, SIDES[1])
    if len(found) != 2 or not all(each.is_integer() for each in found):
        raise InputError(f"{name} takes whole numbers of rows and columns, such as {name}=20x60")
    return int(found[0]), int(found[1])


def truth(name: str, value: Any) -> bool:
    require_choice(f"value for {name}", word := str(value).lower(), ("true", "false"))
    return word == "true"
