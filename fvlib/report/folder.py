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
from fvlib.data.loading import dataset_path, load_dataset
from fvlib.data.splits import split_fingers
from fvlib.device import device_in_use
from fvlib.errors import InputError, require_choice
from fvlib.parallel import thread_count
from fvlib.report.page import write_page
from fvlib.report.plan import planned_study
from fvlib.settings import PROFILES, make_settings
from fvlib.stages import Study
from fvlib.storage import write_text

FORMAT_VERSION = 1
LIBRARIES = ("fvlib", "numba", "numpy", "pillow", "scikit-learn", "scipy", "torch")
SKIPPED = "tables/skipped.md"
SYSTEM_FILES = {".DS_Store", "desktop.ini", "Thumbs.db"}  # which a file manager leaves in an empty folder
BIOMETRIC_GITIGNORE = """\
# Finger images, codes and models made from real data are biometric data.
/*
!/.gitignore
!/results.csv
!/run.json
!/figures/
!/tables/
"""


def prepare_folder(
    dataset: str | Path, profile: str, out: str | Path | None, changes: Mapping[str, object], resume: bool
) -> tuple[Study, Path, dict[str, Any]]:
    """Check a run before any image is decoded, and write its record. Return its study, folder and record.

    With `resume`, the parameters and finished notebooks that the folder has are kept. Without it, only
    notebooks that ran on these very inputs still count as finished.
    """
    require_choice("profile", profile, PROFILES)
    data = load_dataset(dataset)
    folder = _location(data, profile, out)
    before = read_record(folder)
    kept = before if resume else {}
    changes = kept.get("changes", {}) | {name: value for name, value in changes.items() if value is not None}
    study = planned_study(data, make_settings(profile, **changes))
    record = _describe(study, profile) | {
        "origin_digest": digest(dataset_origin(dataset)),
        "changes": {name: getattr(study.settings, name) for name in changes},
    }
    done, current = before.get("notebooks", {}), (source_digest(), _inputs(record))
    still_valid = {name: e for name, e in done.items() if (e["source"], e["inputs"]) == current}
    record["notebooks"] = done if resume else still_valid
    # An edited or a moved database is the same one. Another with the same name must not replace its results.
    if before and not out and all(before[key] != record[key] for key in ("origin_digest", "dataset_digest")):
        raise InputError(f"{folder} holds a run on another database of this name; name a folder with --out")
    write_record(folder, record)
    return study, folder, record


def dataset_origin(dataset: str | Path) -> str:
    """A name for the dataset that means the same in any working directory."""
    return "synthetic" if dataset == "synthetic" else str(dataset_path(dataset))


def _location(data: Dataset, profile: str, out: str | Path | None) -> Path:
    """`out`, else `<dataset>-<profile>` under `$FVLIB_REPORTS` or `reports/`."""
    if out:
        return Path(os.path.expanduser(out)).resolve()
    here = Path.cwd()
    project = here.parent if here.name == "notebooks" else here  # where Jupyter starts a kernel
    return Path(os.environ.get("FVLIB_REPORTS") or project / "reports").resolve() / f"{data.name}-{profile}"


def read_record(folder: Path) -> dict[str, Any]:
    """The folder's `run.json`, or nothing for a new folder. Any other is refused, to keep its files."""
    if not folder.exists() or (folder.is_dir() and {path.name for path in folder.iterdir()} <= SYSTEM_FILES):
        return {}
    try:
        record = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        later = record["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, KeyError, TypeError):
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
    if not record["synthetic"]:
        write_text(folder / ".gitignore", BIOMETRIC_GITIGNORE)


def record_notebook(
    folder: Path, record: dict[str, Any], notebook: str, seconds: float, skipped: Mapping[str, str]
) -> list[str]:
    """Note that a notebook has run and what it skipped, renew the page, and return the stale notebooks."""
    inputs = _inputs(record)
    done = read_record(folder)["notebooks"]
    done[notebook] = {"seconds": round(seconds, 1), "inputs": inputs, "skipped": dict(skipped)}
    done[notebook] |= {"device": device_in_use(), "source": source_digest()}
    done = dict(sorted(done.items()))
    write_record(folder, record | {"notebooks": done})
    lines = [
        html.escape(f"- {name}, {what}: {why}.", quote=False)
        for name, entry in done.items()
        for what, why in entry.get("skipped", {}).items()
    ]
    if lines:
        write_text(
            folder / SKIPPED, "\n".join(["Skipped, because the data does not allow it:", "", *lines, ""])
        )
    else:
        (folder / SKIPPED).unlink(missing_ok=True)
    stale = stale_notebooks(record | {"notebooks": done})
    write_page(folder, record | {"notebooks": done}, stale)
    return stale


def stale_notebooks(record: dict[str, Any]) -> list[str]:
    return [name for name, entry in record["notebooks"].items() if entry["inputs"] != _inputs(record)]


def _inputs(record: dict[str, Any]) -> str:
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
