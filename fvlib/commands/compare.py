"""`fvlib compare` and `fvlib identify`: one probe, against one image or against a dataset."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fvlib import stages
from fvlib.commands.choice import Choice, command_study, methods_for, pipeline
from fvlib.commands.outputs import check_plot, save_plot
from fvlib.commands.placement import with_cache
from fvlib.compute.progress import tell
from fvlib.data.dataset import Dataset, Sample, printable
from fvlib.data.loading import with_pages_named
from fvlib.errors import InputError
from fvlib.methods.acquisition import extract_regions, mostly_vertical
from fvlib.methods.matchers import Elastic
from fvlib.methods.method import Method
from fvlib.methods.scanner_faults import flip_that_matches
from fvlib.regions.stack import Regions

Encoded = tuple[Regions, stages.Templates]


def compare(
    a: Path, b: Path, choice: Choice, threshold: Mapping[str, Any], plot: Path | None
) -> dict[str, Any]:
    """`threshold` holds one, and where it is from, or nothing."""
    gallery = _dataset_of(a, choice)
    choice = replace(choice, methods=methods_for(choice, gallery))
    method = _ready_method(choice)
    check_plot(plot, [a, b], private=True)
    first = _single(gallery, choice, mostly_vertical(choice.compute, gallery))
    second = _probe(b, first[0], gallery, choice)
    tell(*choice.notes)
    distance = float(stages.distances(method, first[1], second[1])[0, 0])
    decision = {"match": distance <= threshold["threshold"], **threshold} if threshold else {}
    if threshold.get("threshold_outdated"):
        decision["match"] = None
    if isinstance(method.matcher, Elastic) and (how := flip_that_matches(first[1].codes, second[1].codes)):
        tell(f"{b} would be much nearer if it were {how}.")
    if plot:
        from fvlib.plots.overlay import plot_comparison  # matplotlib is slow to import

        rois, codes = [first[0], second[0]], [first[1].codes, second[1].codes]
        save_plot(plot_comparison(f"{method.name}: distance {distance:.4g}", method, rois, codes), plot)
    return {"method": method.name, "distance": distance} | decision | _settings(choice, gallery)


def identify(probe: Path, dataset: str, choice: Choice, top: int, cache: Path | None) -> dict[str, Any]:
    """Each finger is as near as its nearest image."""
    data = command_study(dataset, choice.settings, choice.compute).data
    choice = replace(choice, methods=methods_for(choice, data))
    method = _ready_method(choice)
    _dataset_of(probe, choice).samples[0].read()  # a bad probe must not wait for the whole set
    compute = with_cache(choice.compute, cache)
    rois = extract_regions(
        compute, data, data.samples, method.shape, method.roi or choice.settings.roi, method.unrolled
    )
    region, template = _probe(probe, rois, data, choice)
    templates = stages.encode(method, rois, choice.model)
    tell(*data.notes, *choice.notes, *(f"Failed: {name}: {why}" for name, why in templates.failures.items()))
    if region.digests[0] in rois.digests:
        tell(f"The probe is in the set, as {rois.samples[rois.digests.index(region.digests[0])].name}.")
    distances = stages.distances(method, templates, template)[:, 0]
    nearest: dict[str, dict[str, Any]] = {}
    for index in np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()]:
        sample = data.samples[index]
        entry = {"finger": sample.finger, "distance": float(distances[index]), "image": sample.name}
        nearest.setdefault(sample.finger, entry)
    candidates = [{"rank": rank, **entry} for rank, entry in enumerate(list(nearest.values())[:top], start=1)]
    counts = {"finger_count": len(data.fingers), "failed": len(templates.failures)}
    return (
        {"method": method.name, "database": data.name, "candidates": candidates}
        | counts
        | _settings(choice, data)
    )


def comparison_summary(result: dict[str, Any]) -> str:
    distance = f"Distance {result['distance']:.4f} by {result['method']} ({pipeline(result)})."
    if "match" not in result:
        return f"{distance}\nNo decision: a threshold depends on the scanner. Give --threshold or --run."
    if result["match"] is None:
        return f"{distance}\nNo decision: the run's threshold is of another version of this method."
    lines = [
        distance,
        f"{'Match' if result['match'] else 'No match'} at the threshold {result['threshold']:.4f}.",
    ]
    if "far_percent" in result:
        errors = "FAR {far_percent:.2f}% and FRR {frr_percent:.2f}%".format(**result)
        lines.append(f"On the test fingers of {result['threshold_from']}, that gave {errors}.")
    return "\n".join(lines)


def identification_summary(result: dict[str, Any]) -> str:
    """Of a search in a dataset, or in a stored gallery."""
    from tabulate import tabulate  # `compare` need not wait for these

    from fvlib.commands.galleries import answer_summary

    if "gallery" in result:
        where, answer = "{gallery}, by {method}".format(**result), answer_summary(result)
    else:
        where = f"{result['database']}, by {result['method']} ({pipeline(result)})"
        answer = "Some finger is always nearest, even if the probe's is not in the set. See fvlib enrol."
    rows = [entry | {"distance": f"{entry['distance']:.4f}"} for entry in result["candidates"]]
    table = tabulate(rows, "keys", disable_numparse=True)
    return f"The nearest of the {result['finger_count']} fingers of {where}\n\n{table}\n\n{answer}"


def _ready_method(choice: Choice) -> Method:
    (method,) = choice.methods
    if choice.trains(method):
        raise InputError(f"{method.name} must be trained; choose another, or for a network give --model DIR")
    return method


def _settings(choice: Choice, data: Dataset) -> dict[str, Any]:
    described = choice.describe(choice.methods[0]) | {"cropped": data.cropped}
    return {name: value for name, value in described.items() if name not in ("profile", "seed")}


def _dataset_of(image: Path, choice: Choice) -> Dataset:
    sample = Sample(printable(str(image)), image.absolute(), "")
    return with_pages_named(Dataset(printable(image.name), "image", (sample,), choice.settings.cropped))


def _probe(image: Path, rois: Regions, gallery: Dataset, choice: Choice) -> Encoded:
    """An image of the gallery's size comes from its scanner, and is turned as the gallery was."""
    data = replace(_dataset_of(image, choice), cropped=gallery.cropped)
    alike = data.samples[0].read().shape == rois.acquired().samples[0].read().shape
    return _single(data, choice, mostly_vertical(rois.compute, gallery if alike else data))


def _single(data: Dataset, choice: Choice, vertical: bool) -> Encoded:
    (method,) = choice.methods
    roi = method.roi or choice.settings.roi
    tell(*data.notes)
    region = extract_regions(
        choice.compute, data, data.samples, method.shape, roi, method.unrolled, False, vertical
    )
    if why := region.reasons[0]:
        raise InputError(f"{data.samples[0].name}: {why}")
    if (quality := region.qualities[0]).reason:
        tell(f"{data.name} is poor ({quality.reason}), with a quality of {quality.value:.2f}.")
    template = stages.encode(method, region, choice.model)
    if template.failures:
        raise InputError(f"{data.name} shows no vein pattern; take the image again")
    return region, template
