"""Any method's templates as named arrays, each with one entry for each image."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fvlib.arrays import Arrays
from fvlib.files.storage import nest, unnest
from fvlib.matching.subregion import Features
from fvlib.methods.fused import FusedTemplates
from fvlib.methods.matchers import Codes
from fvlib.veins.sift import Keypoints


def as_arrays(templates: Codes) -> Arrays:
    if isinstance(templates, FusedTemplates):
        parts = {f"part{number}": as_arrays(part) for number, part in enumerate(templates.parts)}
        return nest(**parts) | {"usable": templates.usable}
    if isinstance(templates, Features):
        return {"codes": templates.codes} | vars(templates.keypoints)
    return {"codes": np.asarray(templates)}


def from_arrays(arrays: Arrays, model: Any) -> Codes:
    if "usable" in arrays:
        parts = (from_arrays(unnest(arrays, f"part{n}"), own) for n, own in enumerate(model.models))
        return FusedTemplates(tuple(parts), arrays["usable"], model.fusion)
    if "counts" in arrays:
        keypoints = Keypoints(arrays["counts"], arrays["positions"], arrays["descriptors"])
        return Features(arrays["codes"], keypoints)
    return arrays["codes"]


def joined(batches: Sequence[Arrays]) -> Arrays:
    """One batch of several. Lists of keypoints are padded to the longest."""
    whole = {}
    for name, first in batches[0].items():
        parts = [batch[name] for batch in batches]
        size = np.max([part.shape for part in parts], axis=0)[1:]
        whole[name], start = np.zeros((sum(map(len, parts)), *size), first.dtype), 0
        for part in parts:
            whole[name][start : start + len(part), *map(slice, part.shape[1:])] = part
            start += len(part)
    return whole
