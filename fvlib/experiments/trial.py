"""One method through every round of a plan."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fvlib import stages
from fvlib.compute.progress import tell
from fvlib.data.dataset import fingers_of
from fvlib.data.splits import samples_of, split_fingers
from fvlib.evaluation.identification import meets_every_finger
from fvlib.evaluation.intervals import Estimate, estimate_eer, resampled_unit
from fvlib.evaluation.measures import as_deployed, field_measures, open_set_measures
from fvlib.evaluation.pair_lists import OPEN_SET
from fvlib.evaluation.protocols import PROTOCOLS, part_obstacle
from fvlib.evaluation.rates import eer
from fvlib.evaluation.scores import Scores, side_by_side
from fvlib.experiments.plan import Plan, Round
from fvlib.experiments.shelf import Shelf
from fvlib.experiments.tuning import tuned
from fvlib.matching.subregion import Features
from fvlib.methods.fused import FusedModel, with_trained_parts
from fvlib.methods.matchers import Hamming
from fvlib.methods.method import Method

THIN = 0.25  # of the finger: every built-in code marks more, once it is thickened


@dataclass(frozen=True)
class Trained:
    """A method that is ready to be scored."""

    method: Method
    model: Any
    tuning: dict[str, Any] | None
    untuned_model: Any  # the one to store, since a stored model is opened with the method as it was named


@dataclass(frozen=True)
class Outcome:
    scores: Scores
    estimate: Estimate
    measures: dict[str, Any]


def trained(method: Method, model: Any, shelf: Shelf, parts: Round, tune: bool) -> Trained:
    """A method that learns does so unless it has a `model`."""
    if method.fit and model is None:
        regions = shelf.regions(method, parts.train), shelf.regions(method, parts.validation)
        for name, why in (regions[0].failures | regions[1].failures).items():
            tell(f"Failed, and so left out of {method.name}'s training: {name}: {why}")
        model = method.fit(*regions)
    if not tune:
        return Trained(method, model, None, model)
    if method.parts:
        return _with_tuned_parts(method, model, shelf, parts)
    tuning = tuned(method, shelf.regions(method, parts.validation), model, shelf.study.settings)
    if method.variant and tuning["parameters"]:
        method = replace(method.variant(**tuning["parameters"]), name=method.name)
    return Trained(method, model, tuning, model)


def _with_tuned_parts(fusion: Method, model: FusedModel, shelf: Shelf, split: Round) -> Trained:
    """Each part is tuned as it would be alone. Its distances then change, so the rule is fitted again."""
    each = zip(fusion.parts, model.models, strict=True)
    parts = [trained(part, its_model, shelf, split, tune=True) for part, its_model in each]
    method = replace(fusion, parts=tuple(part.method for part in parts))
    method = with_trained_parts(method, [part.model for part in parts], shelf.study.settings.seed)
    assert method.fit
    refitted = method.fit(shelf.regions(method, split.train), shelf.regions(method, split.validation))
    tunings = [part.tuning for part in parts if part.tuning]
    trials = sum(one["trials"] for one in tunings)
    tuning: dict[str, Any] = {"parameters": {}, "trials": trials, "parts": tunings}
    return Trained(replace(method, name=fusion.name), refitted, tuning, model)


def scored(ready: list[Trained], shelf: Shelf, plan: Plan) -> Outcome:
    """There is one of `ready` for each round. The rounds' scores are pooled, and so share one threshold."""
    name, parts, bare = ready[0].method.name, [], []
    failures: dict[str, str] = {}
    for each, test in zip(ready, (one.test for one in plan.rounds), strict=True):
        regions = shelf.regions(each.method, test)
        templates = stages.encode(each.method, regions, each.model)
        parts.append(stages.score(each.method, templates, plan.protocol))
        failures |= templates.failures
        if isinstance(templates.codes, Features):
            bare.append(int((~templates.failed & (templates.codes.keypoints.counts == 0)).sum()))
    tell(*(f"Failed for {name}: {image}: {why}" for image, why in failures.items()))
    tell(_thin_note(ready[-1].method, templates, regions.masks))
    if sum(bare):
        tell(
            f"{name}: {sum(bare)} images have no keypoint. "
            "Their SIFT distance is √2, and codes match globally."
        )

    ranked = plan.protocol_name in PROTOCOLS or all(map(meets_every_finger, parts))
    by_fold = [100 * eer(part.genuine, part.impostor) for part in parts] if len(parts) > 1 else None
    scores = side_by_side(parts)
    estimate = estimate_eer(scores)
    measures = field_measures(scores, estimate, ranked) | {
        "resampled": resampled_unit(scores),
        "deployed": _deployed(ready[0], shelf, plan, scores),
        "finger_count": len(fingers_of(scores.samples)),
        "images": len(scores.samples),
        "failed": len(failures),
        "failure_to_acquire_percent": 100 * len(failures) / len(scores.samples),
        "failures": failures,
    }
    if bare:
        measures["without_keypoints"] = sum(bare)
    if by_fold:
        measures["fold_eer_percent"] = by_fold
    if plan.protocol_name == OPEN_SET:
        measures |= open_set_measures(scores)
    if tunings := [each.tuning for each in ready if each.tuning]:
        measures["tuned"] = tunings
    return Outcome(scores, estimate, measures)


def _deployed(ready: Trained, shelf: Shelf, plan: Plan, scores: Scores) -> dict[str, float] | None:
    protocol = plan.protocol_name
    if len(plan.rounds) > 1 or plan.part == "validation" or protocol not in (*PROTOCOLS, "fvc", "nom"):
        return None
    if any(part_obstacle(protocol, plan.data, name) for name in ("validation", "test")):
        return None
    if plan.part == "all":
        split = split_fingers(plan.data)
        return as_deployed(scores.among(split["validation"]), scores.among(split["test"]))
    regions = shelf.regions(ready.method, samples_of(plan.data, "validation"))
    templates = stages.encode(ready.method, regions, ready.model)
    return as_deployed(stages.score(ready.method, templates, protocol), scores)


def _thin_note(method: Method, templates: stages.Templates, masks: np.ndarray) -> str:
    """Eq. 17 punishes thin lines, so a user's would lose to the thickened built-in codes for that alone."""
    is_bare = method.own and not method.detector and "thickening" not in method.fixed
    if not is_bare or not isinstance(method.matcher, Hamming) or method.parameters.get("thickening") != 0:
        return ""
    if not 0 < (share := templates.codes.sum() / max(1, masks.sum())) < THIN:
        return ""
    return (
        f"{method.name} marks only {share:.0%} of the finger, and is not thickened as the built-in thin "
        "codes are. For a fair comparison, give it a thickening, such as :thickening=2, or add --tune."
    )
