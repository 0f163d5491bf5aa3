"""`fvlib evaluate`: the five stages, for each method in turn."""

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
from fvlib.evaluation.protocols import check_protocol, default_protocol, enrolment_note
from fvlib.learning.model import load_model
from fvlib.methods import DEFAULT_METHOD, FITS, get_method, shift_range
from fvlib.progress import tell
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

    tell(*data.notes, enrolment_note(protocol, samples))
    if not names:
        tell(f"Using {DEFAULT_METHOD}, the most accurate method that needs no training.")
    results = []
    # Methods that learn share their networks through the cache. Unless asked, no template outlives the call.
    with TemporaryDirectory() as scratch, caching(_private(cache) or (Path(scratch) if learns else None)):
        rois = stages.regions(study, part)
        tell(*rois.duplicate_notes)
        if learns:
            stages.refuse_seen(rois, provenance or stages.provenance(study))
        for method in methods:
            templates = stages.encode(method, rois, model or stages.fit(study, method))
            tell(*(f"Failed for {method.name}: {name}: {why}" for name, why in templates.failures.items()))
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
        "{regions} regions, {matcher} matcher at ±{max_shift[0]}/±{max_shift[1]}"
    ).format(**first, regions="cropped" if first["cropped"] else first["roi"])
    columns = {"method": "method", "eer_percent": "EER %", "d_prime": "d′"}
    columns |= {name: name for name in ("genuine", "impostor", "failed")}
    rows = [[result[key] for key in columns] for result in results]
    lines = [heading, "", tabulate(rows, list(columns.values()), floatfmt=".2f")]
    names = {result["method"] for result in results}
    if "region-growth" in names:
        lines.append("region-growth is a reconstruction.")
    if first.get("profile") == "quick" and names & FITS.keys():
        lines.append("The quick profile's training is a rehearsal; --profile paper trains in full.")
    return "\n".join(lines)


def _private(cache: Path | None) -> Path | None:
    """A folder of our own inside the user's, which git ignores: it holds biometric data."""
    if cache is None:
        return None
    write_text(cache / "fvlib" / ".gitignore", "*\n")
    return cache / "fvlib"
