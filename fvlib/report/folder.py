"""A run folder: where it is, what may be published from it, and its `run.json`."""

import html
import json
import os
import platform
import re
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2

from fvlib.cache import digest, source_digest
from fvlib.data.dataset import Dataset
from fvlib.data.known_layouts import LAYOUTS
from fvlib.data.loading import dataset_name, dataset_path, load_dataset
from fvlib.data.open_sets import OPEN_SETS
from fvlib.data.splits import split_fingers
from fvlib.device import device_in_use
from fvlib.errors import InputError, require_choice
from fvlib.parallel import thread_count
from fvlib.privacy import ignore, refuse_tracked
from fvlib.report.ownership import LOCK, locked, replacing, written
from fvlib.report.page import write_page
from fvlib.report.plan import planned_study
from fvlib.settings import PROFILES, make_settings
from fvlib.stages import Study
from fvlib.storage import write_text

FORMAT_VERSION = 1
LIBRARIES = ("fvlib", "numba", "numpy", "pillow", "scikit-learn", "scipy", "torch")
SKIPPED = "tables/skipped.md"
SYSTEM_FILES = {".DS_Store", "desktop.ini", "Thumbs.db"}  # which a file manager leaves in an empty folder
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
    dataset: str | Path, data: Dataset, profile: str, changes: Mapping[str, object]
) -> tuple[Study, dict[str, Any]]:
    """Check a run before any image is decoded. Return its study, and its record with no notebook finished."""
    changes = {name: value for name, value in changes.items() if value is not None}
    study = planned_study(data, make_settings(profile, **changes))
    return study, _describe(study, profile) | {
        "origin_digest": digest(dataset_origin(dataset)),
        "changes": {name: getattr(study.settings, name) for name in changes},
        "notebooks": {},
    }


def join_run(
    dataset: str | Path, profile: str, folder: Path, changes: Mapping[str, object]
) -> tuple[Study, dict[str, Any]]:
    """Open or start the run in a folder, for one notebook. Its parameters and finished notebooks are kept."""
    read_record(folder)  # a folder that is no run's must not get a lock
    with locked(folder):
        before = read_record(folder)
        changes = before.get("changes", {}) | {k: value for k, value in changes.items() if value is not None}
        study, record = plan_run(dataset, load_for(dataset, changes), profile, changes)
        if is_another_database(before, record):
            raise InputError(f"{folder} holds a run on another database; name another folder as out")
        guard(folder, record)
        write_record(folder, record := record | {"notebooks": before.get("notebooks", {})})
    return study, record


def load_for(dataset: str | Path, changes: Mapping[str, object]) -> Dataset:
    return load_dataset(dataset, pattern=str(changes.get("pattern") or ""))


def is_another_database(before: dict[str, Any], record: dict[str, Any]) -> bool:
    """An edited or a moved database is the same one."""
    return bool(before) and all(before[key] != record[key] for key in ("origin_digest", "dataset_digest"))


def guard(folder: Path, record: dict[str, Any]) -> None:
    """Let no real finger that is written to the folder into git."""
    if not record["synthetic"]:
        refuse_tracked(folder, *PRIVATE)
        # run.json lists the fingers, and a user's own may bear people's names.
        is_public = record["dataset"] in {*OPEN_SETS, *(layout.name for layout in LAYOUTS)}
        ignore(folder, BIOMETRIC_GITIGNORE + "!/run.json\n" * is_public)


def still_valid(before: dict[str, Any], record: dict[str, Any]) -> dict[str, Any]:
    """The notebooks that ran on this very data, parameters and code."""
    current = source_digest(), inputs_of(record)
    return {
        name: e for name, e in before.get("notebooks", {}).items() if (e["source"], e["inputs"]) == current
    }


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
    # A tree that needs a pattern goes by its own name, and its run remembers the pattern.
    own = reports / f"{dataset_name(dataset)}-{profile}"
    if changes.get("pattern") or (
        (own / "run.json").is_file() and read_record(own)["changes"].get("pattern")
    ):
        return own
    return (reports / f"{load_dataset(dataset).name}-{profile}").resolve()


def read_record(folder: Path) -> dict[str, Any]:
    """The folder's `run.json`, or nothing for a new folder. Any other is refused, to keep its files."""
    litter = {LOCK, ".gitignore", *SYSTEM_FILES}
    if not folder.exists() or (folder.is_dir() and {path.name for path in folder.iterdir()} <= litter):
        return {}
    try:
        record = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        later = record["format_version"] > FORMAT_VERSION
    except OSError, ValueError, KeyError, TypeError:
        raise InputError(
            f"{folder} exists and is not a run folder; name a new or empty one with --out"
        ) from None
    if later:
        raise InputError(f"{folder} was written by a later fvlib; upgrade, or name another folder with --out")
    for entry in record["notebooks"].values():  # before 0.4.1, only the whole run named its source
        entry.setdefault("source", record["versions"]["source"])
    return record


def write_record(folder: Path, record: dict[str, Any]) -> None:
    write_text(folder / "run.json", json.dumps(record, indent=1, ensure_ascii=False) + "\n")


def record_notebook(folder: Path, notebook: str, seconds: float, skipped: Mapping[str, str]) -> list[str]:
    """Note that a notebook has run and what it skipped, and return the stale ones. Hold the lock."""
    record = read_record(folder)
    entry = {"seconds": round(seconds, 1), "inputs": inputs_of(record), "skipped": dict(skipped)}
    entry |= {"device": device_in_use(), "source": source_digest()}
    record["notebooks"] = dict(sorted((record["notebooks"] | {notebook: entry}).items()))
    write_record(folder, record)
    renew_page(folder, record)
    return stale_notebooks(record)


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


def stale_notebooks(record: dict[str, Any]) -> list[str]:
    return [name for name, entry in record["notebooks"].items() if entry["inputs"] != inputs_of(record)]


def inputs_of(record: dict[str, Any]) -> str:
    return digest(record["dataset_digest"], record["profile"], record["parameters"])


def _describe(study: Study, profile: str) -> dict[str, Any]:
    """Everything about a run that is known before it starts. It names no path."""
    data = study.data
    return {
        "format_version": FORMAT_VERSION,
        "dataset": data.name,
        "synthetic": data.synthetic,
        "dataset_digest": digest([(s.source, s.mask, s.finger, s.session, s.split) for s in data.samples]),
        "cropped": data.cropped,
        "images": len(data),
        "split": split_fingers(data),
        "profile": profile,
        "seed": study.settings.seed,
        "parameters": asdict(study.settings),
        "versions": {
            "python": platform.python_version(),
            "source": source_digest(),
            "opencv": cv2.__version__,
        }
        | {name: version(name) for name in LIBRARIES},
        "hardware": hardware(),
    }


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = model[1] if model else platform.processor() or platform.machine()
    accelerator = "" if (device := device_in_use()) == "cpu" else f", and the device {device}"
    return f"{processor}, {thread_count()} threads, {platform.system()}{accelerator}"
