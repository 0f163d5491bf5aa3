"""A run folder: where it is, what may be published from it, and its `run.json`."""

import json
import os
import platform
import re
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fvlib.cache import digest, source_digest
from fvlib.data.dataset import Dataset
from fvlib.data.splits import split_fingers
from fvlib.errors import InputError
from fvlib.parallel import thread_count
from fvlib.stages import Study
from fvlib.storage import write_text

FORMAT_VERSION = 1
LIBRARIES = ("fvlib", "numba", "numpy", "pillow", "scikit-learn", "scipy", "torch")
BIOMETRIC_GITIGNORE = """\
# Finger images, codes and models made from real data are biometric data.
/*
!/.gitignore
!/results.csv
!/run.json
!/figures/
!/tables/
"""


def run_folder(data: Dataset, profile: str, out: str | Path | None) -> Path:
    """`out`, else `<dataset>-<profile>` under `$FVLIB_REPORTS` or `reports/`."""
    if out:
        return Path(out).expanduser().resolve()
    here = Path.cwd()
    project = here.parent if here.name == "notebooks" else here  # where Jupyter starts a kernel
    return Path(os.environ.get("FVLIB_REPORTS") or project / "reports").resolve() / f"{data.name}-{profile}"


def read_record(folder: Path) -> dict[str, Any]:
    """The folder's `run.json`, or nothing for a new folder. Any other is refused, to keep its files."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return {}
    try:
        record = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        later = record["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{folder} exists and is not a run folder; name a new or empty one with out"
        ) from None
    if later:
        raise InputError(f"{folder} was written by a later fvlib; upgrade, or name another folder with out")
    return record


def write_record(folder: Path, record: dict[str, Any]) -> None:
    write_text(folder / "run.json", json.dumps(record, indent=1, ensure_ascii=False) + "\n")
    if not record["synthetic"]:
        write_text(folder / ".gitignore", BIOMETRIC_GITIGNORE)


def describe(study: Study, profile: str, changes: dict[str, object]) -> dict[str, Any]:
    """Everything about a run that is known before it starts. It names no path."""
    data = study.data
    return {
        "format_version": FORMAT_VERSION,
        "dataset": data.name,
        "synthetic": data.synthetic,
        "dataset_digest": digest([(s.source, s.mask, s.finger, s.session, s.split) for s in data.samples]),
        "images": len(data),
        "split": split_fingers(data),
        "profile": profile,
        "seed": study.settings.seed,
        "changes": changes,
        "parameters": asdict(study.settings),
        "versions": {"python": platform.python_version(), "source": source_digest()}
        | {name: version(name) for name in LIBRARIES},
        "hardware": hardware(),
        "notebooks": {},
    }


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = model[1] if model else platform.processor() or platform.machine()
    return f"{processor}, {thread_count()} threads, {platform.system()}"
