"""A run's `run.json`: what was run, on what, and which notebooks have finished."""

import json
import platform
import re
import sys
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fvlib.compute.device import torch_device
from fvlib.compute.place import LOCAL, Compute
from fvlib.compute.store import library_versions
from fvlib.compute.threads import thread_count
from fvlib.data.splits import split_fingers
from fvlib.errors import InputError
from fvlib.files.digests import digest
from fvlib.files.storage import write_text
from fvlib.report.ownership import LOCK
from fvlib.stages import Study

FORMAT_VERSION = 1
MAP_PRECISION = {"cpu": "int16", "other devices": "float32"}  # of the networks' products, once trained
SYSTEM_FILES = {".DS_Store", "desktop.ini", "Thumbs.db"}  # which a file manager leaves in an empty folder
PRESENTATION = ("commands", "plots", "report")  # packages on which no number depends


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


def is_another_database(before: dict[str, Any], record: dict[str, Any]) -> bool:
    """An edited or a moved database is the same one."""
    return bool(before) and all(before[key] != record[key] for key in ("origin_digest", "dataset_digest"))


def still_valid(before: dict[str, Any], record: dict[str, Any]) -> dict[str, Any]:
    """The notebooks that ran on this very data, parameters and code."""
    current = source_digest(), inputs_of(record)
    return {
        name: e for name, e in before.get("notebooks", {}).items() if (e["source"], e["inputs"]) == current
    }


def stale_notebooks(record: dict[str, Any]) -> list[str]:
    return [name for name, entry in record["notebooks"].items() if entry["inputs"] != inputs_of(record)]


def inputs_of(record: dict[str, Any]) -> str:
    return digest(record["dataset_digest"], record["profile"], record["parameters"])


def describe(study: Study, profile: str) -> dict[str, Any]:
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
        "versions": {"fvlib": version("fvlib"), "source": source_digest()} | library_versions(),
        "hardware": hardware(study.compute or LOCAL),
        "map_precision": MAP_PRECISION,
    }


def hardware(compute: Compute = LOCAL) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = model[1] if model else platform.processor() or platform.machine()
    accelerator = "" if (device := device_in_use(compute)) == "cpu" else f", and the device {device}"
    return f"{processor}, {compute.threads or thread_count()} threads, {platform.system()}{accelerator}"


def device_in_use(compute: Compute) -> str:
    """With none named, the best one, if this process has had a use for torch."""
    return compute.device or (str(torch_device("")) if "torch" in sys.modules else "cpu")


@cache
def source_digest() -> str:
    """A hash of every source file that a run's numbers can depend on."""
    package = Path(__file__).parents[1]
    files = sorted([*package.rglob("*.py"), *package.rglob("*.safetensors")])
    return digest([file for file in files if file.relative_to(package).parts[0] not in PRESENTATION])


def reproduced_with(record: dict[str, Any]) -> dict[str, Any]:
    """The changes that the whole run was made with. Its `changes` are those of the notebook last opened."""
    return record.get("reproduced_with", record.get("changes", {}))
