"""A run folder: where it is, how a run starts in it, and what may be published from it."""

import html
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fvlib.compute.place import Compute
from fvlib.data.labels.known_layouts import LAYOUTS
from fvlib.data.loading import dataset_name, dataset_path, load_dataset
from fvlib.data.open_sets import OPEN_SETS
from fvlib.data.splits import samples_of
from fvlib.errors import InputError, require_choice
from fvlib.evaluation.protocols import check_protocol
from fvlib.files.digests import digest
from fvlib.files.privacy import ignore, refuse_tracked
from fvlib.files.storage import write_text
from fvlib.methods.matchers import choose_matcher
from fvlib.regions.roi import ROIS
from fvlib.report.notebooks import training_obstacle
from fvlib.report.ownership import locked, replacing, written
from fvlib.report.page import write_page
from fvlib.report.record import (
    describe,
    inputs_of,
    is_another_database,
    read_record,
    reproduced_with,
    source_digest,
    stale_notebooks,
    write_record,
)
from fvlib.report.thresholds import finished_notebooks
from fvlib.settings import PROFILES, make_settings
from fvlib.stages import Study, load_study

SKIPPED = "tables/skipped.md"
PRIVATE = ("cache", "index.html", "lab", "models", "notebooks", "samples")
BIOMETRIC_GITIGNORE = """\
# Finger images, codes and models made from real data are biometric data.
/*
!/.gitignore
!/results.csv
!/figures/
!/tables/
"""


def plan_run(
    dataset: str | Path, profile: str, changes: Mapping[str, object], compute: Compute
) -> tuple[Study, dict[str, Any]]:
    """Check a run before any image is decoded. Return its study, and its record with no notebook finished."""
    changes = {name: value for name, value in changes.items() if value is not None}
    study = _runnable(load_study(dataset, make_settings(profile, **changes), compute))
    return study, describe(study, profile) | {
        "origin_digest": digest(dataset_origin(dataset)),
        "changes": {name: getattr(study.settings, name) for name in changes},
        "notebooks": {},
    }


def _runnable(study: Study) -> Study:
    """With too few fingers to train on, all of them are test fingers, unless a manifest says otherwise."""
    require_choice("roi", study.settings.roi, ROIS)  # the notebooks draw its outline
    data = study.data
    if training_obstacle(data) and data.assigned_split:
        data = replace(data, samples=tuple(replace(sample, split="test") for sample in data.samples))
    test = samples_of(data, "test")
    if not data.retinas:
        check_protocol("all-pairs", test)
    choose_matcher(study.settings, 2019)
    return replace(study, data=data)


def join_run(folder: Path, planned: dict[str, Any]) -> None:
    """Open or start the run in a folder, for one notebook. The finished notebooks are kept."""
    read_record(folder)  # a folder that is no run's must not get a lock
    with locked(folder):
        before = read_record(folder)
        if is_another_database(before, planned):
            raise InputError(f"{folder} holds a run on another database; name another folder as out")
        guard(folder, planned)
        kept = {"notebooks": finished_notebooks(folder, before), "reproduced_with": reproduced_with(before)}
        write_record(folder, planned | kept)


def guard(folder: Path, record: dict[str, Any]) -> None:
    """Let no real finger that is written to the folder into git."""
    if not record["synthetic"]:
        refuse_tracked(folder, *PRIVATE)
        # run.json lists the fingers, and a user's own may bear people's names.
        is_public = record["dataset"] in {*OPEN_SETS, *(layout.name for layout in LAYOUTS)}
        ignore(folder, BIOMETRIC_GITIGNORE + "!/run.json\n" * is_public)


def dataset_origin(dataset: str | Path) -> str:
    """A name for the dataset that means the same in any working directory."""
    return "synthetic" if dataset == "synthetic" else str(dataset_path(dataset))


def run_location(
    dataset: str | Path, profile: str, out: str | Path | None, changes: Mapping[str, object]
) -> Path:
    """`out`, else `<dataset>-<profile>` under `$FVLIB_REPORTS` or `reports/`."""
    require_choice("profile", profile, PROFILES)
    if out:
        return Path(os.path.expanduser(out)).resolve()
    here = Path.cwd()
    project = here.parent if here.name == "notebooks" else here  # where Jupyter starts a kernel
    reports = Path(os.environ.get("FVLIB_REPORTS") or project / "reports").resolve()
    name = dataset_name(dataset) if changes.get("pattern") else load_dataset(dataset).name
    return (reports / f"{name}-{profile}").resolve()


def record_notebook(folder: Path, notebook: str, entry: Mapping[str, Any]) -> dict[str, Any]:
    """Note that a notebook has run, and return the record. Hold the lock."""
    record = read_record(folder)
    entry = {**entry, "inputs": inputs_of(record), "source": source_digest()}
    record["notebooks"] = dict(sorted((record["notebooks"] | {notebook: entry}).items()))
    write_record(folder, record)
    return record


def renew_page(folder: Path, record: dict[str, Any]) -> None:
    """Write `index.html`, and the list of what was skipped."""
    lines = [
        html.escape(f"- {name}, {what}: {why}.", quote=False)
        for name, entry in record["notebooks"].items()
        for what, why in entry.get("skipped", {}).items()
    ]
    outputs = [path for name in written(folder) if (path := folder / name).is_file()]
    with replacing(folder, [SKIPPED, "index.html"]):
        if lines:
            heading = "Skipped, because the data does not allow it:"
            write_text(folder / SKIPPED, "\n".join([heading, "", *lines, ""]))
        else:
            (folder / SKIPPED).unlink(missing_ok=True)
        write_page(folder, outputs, record, stale_notebooks(record))
