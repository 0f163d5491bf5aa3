"""Any methods' distances fused into one, by the rules of Qin et al. 2013."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fvlib.arrays import Arrays, BoolArray, FloatArray, IntArray, Shape
from fvlib.compute.place import Compute
from fvlib.data.splits import spread_over_sessions
from fvlib.errors import InputError, require_choice
from fvlib.evaluation.protocols import protocol_scores, strictest_protocol
from fvlib.files.storage import nest, unnest
from fvlib.learning.fusion import Fusion, fit_sum, fit_svm
from fvlib.methods.acquisition import regions_as
from fvlib.methods.designs import DATABASE_A
from fvlib.methods.matchers import Codes, Matcher
from fvlib.methods.method import Method, Storage
from fvlib.regions.stack import Regions

RULES = {"sum": "weighted sum", "svm": "SVM"}
MOST_PARTS = 5  # the weights are searched on a grid


@dataclass(frozen=True)
class FusedModel:
    """Each part's own model, or None, and the rule that joins their distances."""

    models: tuple[Any, ...]
    fusion: Fusion


@dataclass(frozen=True)
class FusedTemplates:
    """Each part's templates, and whether all of an image's are usable."""

    parts: tuple[Codes, ...]
    usable: BoolArray
    fusion: Fusion

    def __len__(self) -> int:
        return len(self.usable)

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        """What a picture of them shows: the first part's that are plain arrays."""
        return next((each for each in self.parts if isinstance(each, np.ndarray)), np.empty(0))

    def __getitem__(self, images: Any) -> FusedTemplates:
        return FusedTemplates(tuple(each[images] for each in self.parts), self.usable[images], self.fusion)


def fused_method(parts: Sequence[Method], rule: str, seed: int) -> Method:
    """Parts that learn do so first. The fusion is then fitted on the validation fingers."""
    require_choice("rule of fusion", rule, RULES)
    if not 2 <= len(parts) <= MOST_PARTS:
        raise InputError(f"a fusion takes 2 to {MOST_PARTS} methods, got {len(parts)}")
    name = "+".join(part.name for part in parts) + f"@{rule}" * (rule != "sum")

    def encode(regions: Regions, model: FusedModel | None) -> FusedTemplates:
        if not isinstance(model, FusedModel):
            raise InputError(f"{name} needs a model that was fitted for it; see fvlib.stages.fit")
        return FusedTemplates(*_encoded(parts, regions, model.models), model.fusion)

    def distance(gallery: FusedTemplates, probes: FusedTemplates, compute: Compute) -> FloatArray:
        each = zip(parts, gallery.parts, probes.parts, strict=True)
        return gallery.fusion(np.stack([part.distance(a, b, compute) for part, a, b in each], axis=-1))

    def variant(shape: Shape) -> Method:
        # A part's `fit` may stand for a model that was given.
        return fused_method([replace(part.sized(shape), fit=part.fit) for part in parts], rule, seed)

    can_be_stored = all(part.storage or not part.fit for part in parts)
    return Method(
        name,
        encode,
        distance,
        partial(_fit, parts, rule, seed),
        parts[0].shape,
        Matcher(RULES[rule]),
        lambda templates, _: templates.usable,
        parts[0].unrolled,
        own=any(part.own for part in parts),
        parts=tuple(parts),
        variant=variant,
        storage=Storage(partial(_saved, parts), partial(_loaded, parts)) if can_be_stored else None,
    )


def with_trained_parts(method: Method, models: Sequence[Any], seed: int) -> Method:
    """A fusion whose parts take these models, where they are not None, in place of training."""
    parts = [
        part if model is None else replace(part, fit=lambda *_, given=model: given)
        for part, model in zip(method.parts, models, strict=True)
    ]
    (rule,) = (rule for rule, words in RULES.items() if words == method.matcher.name)
    return fused_method(parts, rule, seed)


def _encoded(
    parts: Sequence[Method], regions: Regions, models: Sequence[Any]
) -> tuple[tuple[Codes, ...], BoolArray]:
    templates, usable = [], np.ones(len(regions), bool)
    for part, model in zip(parts, models, strict=True):
        own = regions_as(part, regions)
        templates.append(part.encode(own, model))
        usable &= part.usable(templates[-1], own.masks)
    return tuple(templates), usable


def _fit(parts: Sequence[Method], rule: str, seed: int, train: Regions, validation: Regions) -> FusedModel:
    models = tuple(
        part.fit(regions_as(part, train), regions_as(part, validation)) if part.fit else None
        for part in parts
    )
    chosen = validation.of_samples(spread_over_sessions(validation.samples, DATABASE_A.images))
    templates, usable = _encoded(parts, chosen, models)

    def compare(part: Method, codes: Codes, gallery: IntArray, probes: IntArray) -> FloatArray:
        distances = part.distance(codes[gallery], codes[probes], chosen.compute)
        return np.where(usable[gallery, None] & usable[probes], distances, np.inf)

    protocol = strictest_protocol(chosen.samples)
    scores = [
        protocol_scores(protocol, chosen.samples, partial(compare, part, codes))
        for part, codes in zip(parts, templates, strict=True)
    ]
    kinds = np.column_stack([s.genuine for s in scores]), np.column_stack([s.impostor for s in scores])
    fusion = fit_sum(*kinds) if rule == "sum" else fit_svm(*kinds, np.random.default_rng(seed))
    return FusedModel(models, fusion)


def _saved(parts: Sequence[Method], model: FusedModel) -> Arrays:
    each = enumerate(zip(parts, model.models, strict=True))
    groups = {f"part{number}": part.storage.save(own) for number, (part, own) in each if part.storage}
    return nest(fusion=model.fusion.to_arrays(), **groups)


def _loaded(parts: Sequence[Method], arrays: Arrays) -> FusedModel:
    models = (
        part.storage.load(unnest(arrays, f"part{number}")) if part.storage else None
        for number, part in enumerate(parts)
    )
    return FusedModel(tuple(models), Fusion.from_arrays(unnest(arrays, "fusion")))
