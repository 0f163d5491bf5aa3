"""Finger-vein verification: regions, vein codes, distances and error rates."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `fvlib --help` does not wait for numba and SciPy.
_HOMES = {
    "AcquisitionError": "errors",
    "InputError": "errors",
    "OwnMethod": "methods.own",
    "elastic_distances": "matching.elastic",
    "ridge_templates": "veins.ridges",
    "eer": "evaluation.rates",
    "extract_roi": "regions.roi",
    "find_finger": "regions.roi",
    "load_dataset": "data.loading",
    "miura_distance": "matching.miura",
    "read_image": "data.images",
    "segment": "veins.baselines",
    "shifted_hamming": "matching.hamming",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fvlib' has no attribute {name!r}")
    return getattr(import_module(f"fvlib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
