"""`fvlib evaluate`: the five stages, for each method in turn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fvlib import stages
from fvlib.commands.choice import Choice, command_study
from fvlib.commands.outputs import check_output, check_plot, save_plot
from fvlib.commands.placement import with_cache
from fvlib.compute.progress import tell
from fvlib.data.dataset import Sample, files_of, fingers_of
from fvlib.data.loading import dataset_path
from fvlib.data.splits import samples_of, split_fingers
from fvlib.errors import InputError, require_choice
from fvlib.evaluation.intervals import Estimate, difference, estimate_eer, resampled_unit
from fvlib.evaluation.measures import as_deployed, field_measures, in_percent
from fvlib.evaluation.protocols import check_protocol, default_protocol, enrolment_note, part_obstacle
from fvlib.evaluation.scores import Scores
from fvlib.matching.subregion import Features
from fvlib.methods.method import Method
from fvlib.score_files.writing import holds_our_scores, score_format, score_paths, write_scores


@dataclass(frozen=True)
class Files:
    cache: Path | None = None
    scores: Path | None = None
    score_format: str | None = None
    plot: Path | None = None


def evaluate(
    dataset: str, choice: Choice, protocol: str | None, part: str | None, files: Files
) -> list[dict[str, Any]]:
    """One result for each method. Notes and failures go to standard error."""
    study, methods = command_study(dataset, choice.settings, choice.compute), choice.methods
    data, learns, trains = study.data, any(m.fit for m in methods), any(map(choice.trains, methods))
    part = part or ("test" if learns else "all")
    require_choice("--fingers", part, ("all", "test"))
    if trains and part == "all":
        raise InputError("a method that learns cannot be scored on its training fingers; use --fingers test")
    samples = samples_of(data, part)
    protocol = protocol or default_protocol(samples)
    check_protocol(protocol, samples)
    inputs = [dataset_path(dataset), *files_of(data.samples)]
    check_plot(files.plot, inputs)
    score_files = _score_files(files, methods, inputs, data.samples)
    tell(*data.notes, enrolment_note(protocol, samples), *choice.notes)

    # Methods that learn share their networks through the cache.
    study = replace(study, compute=with_cache(choice.compute, files.cache, needed=learns))
    kinds = {(method.shape, method.unrolled) for method in methods}
    regions = {kind: stages.regions(study, part, *kind) for kind in kinds}
    first = regions[methods[0].shape, methods[0].unrolled]
    tell(*first.duplicate_notes)
    for seen in filter(None, [choice.provenance, stages.provenance(study) if trains else None]):
        stages.refuse_seen(first, seen)

    results, estimates, curves = [], {}, {}
    for method in methods:
        model = choice.given_model(method) or stages.fit(study, method)
        templates = stages.encode(method, regions[method.shape, method.unrolled], model)
        tell(*(f"Failed for {method.name}: {name}: {why}" for name, why in templates.failures.items()))
        scores = stages.score(method, templates, protocol)
        estimates[method.name] = estimate_eer(scores)
        results.append(
            {"method": method.name, "database": data.name, "protocol": protocol, "fingers": part}
            | field_measures(scores, estimates[method.name])
            | {"resampled": resampled_unit(scores), "difference": _difference(estimates)}
            | {"deployed": _deployed(study, method, model, protocol, part, scores)}
            | _counts(method.name, templates)
            | choice.describe(method)
            | {"cropped": data.cropped}
        )
        if method.name in score_files:
            write_scores(scores, *score_files[method.name])
            tell(*(f"Wrote {path}" for path in score_paths(*score_files[method.name])))
        if files.plot:
            from fvlib.plots.scores import plot_scores, score_points  # matplotlib is slow to import

            curves[method.name] = score_points(scores)
        del scores  # which may take gigabytes
    if files.plot:
        save_plot(plot_scores(curves, f"{data.name}, {part} fingers, {protocol}"), files.plot)
    return results


def _score_files(
    files: Files, methods: list[Method], inputs: list[Path], samples: Sequence[Sample]
) -> dict[str, tuple[Path, str]]:
    """Each method's file and format. With several methods, its name goes into the file's."""
    if files.scores is None:
        if files.score_format:
            raise InputError("--score-format needs a file; add --scores FILE")
        return {}
    check_output(files.scores, inputs)
    form, stem = score_format(files.scores, files.score_format), files.scores.stem
    names = {m.name: re.sub(r"[^\w.-]+", "-", m.name) for m in methods}
    paths = {
        m: files.scores.with_stem(f"{stem}-{name}" if len(methods) > 1 else stem) for m, name in names.items()
    }
    for path in [each for named in paths.values() for each in score_paths(named, form)]:
        check_output(path, inputs)
        if path != files.scores and path.exists() and not holds_our_scores(path, samples):
            raise InputError(f"{path} would be replaced, and holds something else; move it, or name another")
    return {name: (path, form) for name, path in paths.items()}


def _difference(estimates: dict[str, Estimate]) -> dict[str, Any] | None:
    """The latest method's EER less the first one's."""
    first, *others = estimates
    if not others:
        return None
    gap = in_percent(difference(estimates[others[-1]], estimates[first]))
    return {"from": first, "points": gap["value"], "low": gap["low"], "high": gap["high"]}


def _deployed(
    study: stages.Study, method: Method, model: Any, protocol: str, part: str, scores: Scores
) -> dict[str, float] | None:
    if any(part_obstacle(protocol, study.data, name) for name in ("validation", "test")):
        return None
    if part == "all":
        split = split_fingers(study.data)
        return as_deployed(scores.among(split["validation"]), scores.among(split["test"]))
    templates = stages.encode(method, stages.regions_for(study, method, "validation"), model)
    return as_deployed(stages.score(method, templates, protocol), scores)


def _counts(method: str, templates: stages.Templates) -> dict[str, Any]:
    counts = {
        "finger_count": len(fingers_of(templates.samples)),
        "images": len(templates.samples),
        "failed": len(templates.failures),
        "failure_to_acquire_percent": 100 * templates.failed_share,
        "failures": templates.failures,
    }
    if not isinstance(templates.codes, Features):
        return counts
    keypoints = zip(templates.codes.keypoints.counts, templates.reasons, strict=True)
    if bare := sum(not (count or failed) for count, failed in keypoints):
        tell(
            f"{method}: {bare} images have no keypoint. Their SIFT distance is √2, and codes match globally."
        )
    return counts | {"without_keypoints": bare}
