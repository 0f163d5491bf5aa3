"""`fvlib evaluate`: the five stages, for each method in turn."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tabulate import tabulate

from fvlib import stages
from fvlib.cache import caching
from fvlib.data.dataset import fingers_of
from fvlib.data.loading import load_dataset
from fvlib.data.splits import samples_of, subset
from fvlib.errors import InputError, require_choice
from fvlib.evaluation.protocols import check_protocol, default_protocol
from fvlib.learning.model import Provenance, load_model
from fvlib.methods import DEFAULT_METHOD, get_method, shift_range
from fvlib.regions.batch import Regions
from fvlib.settings import default_profile, make_settings
from fvlib.storage import write_text


def evaluate(
    dataset: str,
    names: Sequence[str],
    protocol: str | None,
    part: str | None,
    profile: str | None,
    model_folder: Path | None,
    cache: Path | None,
    changes: Mapping[str, object],
) -> list[dict[str, Any]]:
    """One result for each method. Notes and failures go to standard error."""
    model, provenance = load_model(model_folder) if model_folder else (None, None)
    if provenance:
        if changes.get("roi") not in (None, provenance.roi):
            raise InputError(f"the model was trained on {provenance.roi} regions; leave --roi out")
        changes = {**changes, "roi": provenance.roi}
    profile = profile or default_profile(dataset == "synthetic")
    settings = make_settings(profile, **changes)
    data = load_dataset(dataset, settings.cropped)
    study = stages.Study(
        subset(data, settings.fingers, settings.images) if data.synthetic else data, settings
    )

    methods = [get_method(name, settings) for name in dict.fromkeys(names or [DEFAULT_METHOD])]
    learns = any(method.fit for method in methods)
    part = part or ("test" if learns else "all")
    require_choice("--fingers", part, ("all", "test"))
    if learns and part == "all" and model is None:
        raise InputError("a method that learns cannot be scored on its training fingers; use --fingers test")
    if model and not learns:
        raise InputError("--model is for methods that learn; add --method scnn-lstm or --method cnn")
    samples = samples_of(study.data, part)
    protocol = protocol or default_protocol(samples)
    check_protocol(protocol, samples)

    _tell(*data.notes)
    if not names:
        _tell(f"Using {DEFAULT_METHOD}, the most accurate method that needs no training.")
    results = []
    # Methods that learn share their networks through the cache. Unless asked, no template outlives the call.
    with TemporaryDirectory() as scratch, caching(_private(cache) or (Path(scratch) if learns else None)):
        rois = stages.regions(study, part)
        _tell(*(f"The same picture: {', '.join(group)}" for group in rois.duplicates))
        if learns:
            _refuse_seen(rois, provenance or stages.provenance(study))
        for method in methods:
            templates = stages.encode(method, rois, model or stages.fit(study, method))
            _tell(*(f"Failed for {method.name}: {name}: {why}" for name, why in templates.failures.items()))
            results.append(
                {"method": method.name, "database": data.name, "protocol": protocol, "fingers": part}
                | stages.rates(stages.score(method, templates, protocol))
                | {"finger_count": len(fingers_of(samples)), "images": len(samples)}
                | {"failed": len(templates.failures), "failures": templates.failures}
                | {"matcher": settings.matcher, "max_shift": list(shift_range(settings))}
                | {"roi": settings.roi, "cropped": data.cropped}
                | ({"model": str(model_folder)} if model else {"profile": profile, "seed": settings.seed})
            )
    return results


def summary(results: list[dict[str, Any]]) -> str:
    first = results[0]
    heading = (
        "{database}, {fingers} fingers ({finger_count}, with {images} images), {protocol} protocol, "
        "{roi} regions, {matcher} matcher at ±{max_shift[0]}/±{max_shift[1]}"
    ).format(**first)
    columns = {"method": "method", "eer_percent": "EER %", "d_prime": "d′"}
    columns |= {name: name for name in ("genuine", "impostor", "failed")}
    rows = [[result[key] for key in columns] for result in results]
    return f"{heading}\n\n{tabulate(rows, list(columns.values()), floatfmt='.2f')}"


def _refuse_seen(rois: Regions, provenance: Provenance) -> None:
    known = set(provenance.pictures)
    if seen := [
        sample.name for sample, pixels in zip(rois.samples, rois.digests, strict=True) if pixels in known
    ]:
        raise InputError(
            f"{len(seen)} of the images to score, such as {seen[0]}, are also training images; "
            "score other fingers (--fingers test), or remove the copies"
        )


def _private(cache: Path | None) -> Path | None:
    """A folder of our own inside the user's, which git ignores: it holds biometric data."""
    if cache is None:
        return None
    write_text(cache / "fvlib" / ".gitignore", "*\n")
    return cache / "fvlib"


def _tell(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)
