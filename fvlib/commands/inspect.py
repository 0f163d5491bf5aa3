"""`fvlib inspect`: what was found in a dataset, and what could not be used."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from fvlib import stages
from fvlib.commands.choice import command_study
from fvlib.commands.likeness import doubtful_labels
from fvlib.commands.outputs import check_plot, save_plot
from fvlib.commands.placement import chosen_compute
from fvlib.compute.progress import tell
from fvlib.data.dataset import files_of
from fvlib.errors import AcquisitionError
from fvlib.methods.acquisition import mostly_vertical
from fvlib.methods.scanner_faults import scanner_notes
from fvlib.regions.roi import find_finger
from fvlib.regions.stack import Regions
from fvlib.settings import default_profile, make_settings

ON_THE_SHEET = 400
LISTED = 10  # fingers or doubtful images in the summary


def inspect(dataset: str, plot: Path | None, changes: dict[str, object]) -> dict[str, Any]:
    settings = make_settings(default_profile(dataset == "synthetic"), **changes)
    compute = chosen_compute()
    study = command_study(dataset, settings, compute)
    data = study.data
    check_plot(plot, files_of(data.samples), private=not data.synthetic)
    tell(*data.notes)
    rois = stages.regions_of(study, data.samples, require_any=False)
    order = np.argsort(rois.certainty, kind="stable").tolist()
    if plot:
        _contact_sheet(study, rois.take(order[:ON_THE_SHEET]), plot)

    images = Counter((sample.finger, sample.session) for sample in data.samples)
    unread = {sample.name for sample, pixels in zip(rois.samples, rois.digests, strict=True) if not pixels}
    return {
        "database": data.name,
        "layout": data.layout,
        "cropped": data.cropped,
        "images": len(data),
        "sessions": data.sessions,
        "counts": {finger: {s: images[finger, s] for s in data.sessions} for finger in data.fingers},
        "unreadable": {name: why for name, why in rois.failures.items() if name in unread},
        "no_finger": {name: why for name, why in rois.failures.items() if name not in unread},
        "duplicates": rois.duplicates,
        "certainty": {
            rois.samples[i].name: round(float(rois.certainty[i]), 3) for i in order if not rois.reasons[i]
        },
        "quality": {s.name: round(q.value, 3) for s, q in zip(rois.samples, rois.qualities, strict=True)},
        "poor": {
            s.name: q.reason
            for s, q in zip(rois.samples, rois.qualities, strict=True)
            if q.value and q.reason
        },
        "scanner": scanner_notes(data),
        "notes": list(data.notes),
        "left_out": data.left_out,
    } | doubtful_labels(study)


def summary(found: dict[str, Any]) -> str:
    """Fingers with the same counts share a row."""
    groups: dict[tuple[int, ...], list[str]] = {}
    for finger, counts in found["counts"].items():
        groups.setdefault(tuple(counts.values()), []).append(finger)
    rows = [
        [len(names), *counts, ", ".join(names[:LISTED]) + ", …" * (len(names) > LISTED)]
        for counts, names in groups.items()
    ]
    headings = ["fingers", *(f"images in session {session}" for session in found["sessions"]), "names"]
    lines = [
        "{database}: {images} images of {} fingers, {layout} layout".format(len(found["counts"]), **found),
        "",
        tabulate(rows, headings, disable_numparse=True),
    ]
    problems = {
        "Unreadable": [f"{name}: {why}" for name, why in found["unreadable"].items()],
        "No finger or no vein pattern": [f"{name}: {why}" for name, why in found["no_finger"].items()],
        "Poor captures": [
            f"{name}: {why}, {found['quality'][name]:.2f}" for name, why in found["poor"].items()
        ],
        "Faults of the scanner or of a session": found["scanner"],
        "The same picture more than once": [", ".join(names) for names in found["duplicates"]],
        "Fingers whose images fall into unlike groups": [
            f"{finger}: {' / '.join(', '.join(names) for names in groups)}"
            for finger, groups in found["unlike_groups"].items()
        ],
        f"Pairs that look like one finger, among {found['fingers_compared']}": [
            " and ".join(pair) for pair in found["alike_fingers"]
        ],
    }
    for heading, entries in problems.items():
        lines += ["", f"{heading}: {len(entries) or 'none'}", *(f"  {entry}" for entry in entries)]
    if doubtful := [item for item in found["certainty"].items() if item[1] < 1][:LISTED]:
        lines += [
            "",
            "Least certain outlines, from 0 to 1:",
            *(f"  {value:.2f} {name}" for name, value in doubtful),
        ]
    left_out: dict[str, list[str]] = {}
    for name, reason in found["left_out"].items():
        left_out.setdefault(reason, []).append(name)
    for reason, names in left_out.items():
        lines += ["", f"Left out, images that {reason}: {len(names)}", *(f"  {name}" for name in names)]
    return "\n".join(lines)


def _contact_sheet(study: stages.Study, rois: Regions, path: Path) -> None:
    from fvlib.plots.contact_sheet import plot_outlines, thumbnail  # matplotlib is slow to import

    vertical, tiles = mostly_vertical(rois.compute, study.data), []
    for sample, failed, certainty in zip(rois.samples, rois.reasons, rois.certainty, strict=True):
        try:
            image, mask = sample.read(), None if failed else sample.read_mask()
            if mask is None and not (failed or study.data.cropped):
                mask = find_finger(image, study.settings.roi, vertical)
        except AcquisitionError:
            image, mask = np.zeros((8, 8), np.float32), None
        tiles.append((thumbnail(image, mask, vertical), sample.name, None if failed else float(certainty)))
    title = f"{study.data.name}: {len(tiles)} of {len(study.data)} outlines, the least certain first"
    save_plot(plot_outlines(tiles, title), path, dpi=100)
