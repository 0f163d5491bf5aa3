"""The thresholds that a run has set for single images, which `fvlib compare --run` decides with."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fvlib.methods.qin2019 import LEARNED
from fvlib.methods.versions import FIRST
from fvlib.report.notebooks import NOTEBOOKS
from fvlib.report.record import inputs_of, source_digest
from fvlib.report.results import read_results
from fvlib.settings import Settings

SETS_THRESHOLDS = next(notebook.name for notebook in NOTEBOOKS if notebook.group == "beyond")
THRESHOLD_METRICS = ("distance-threshold", "test-far", "test-frr")  # in `results.csv`


@dataclass(frozen=True)
class Threshold:
    """A method's threshold at the validation fingers' EER, and its errors on the test fingers."""

    paper: str  # "2019", "2013" or "fvlib"
    method: str
    threshold: float
    far_percent: float
    frr_percent: float
    method_version: str = FIRST


@dataclass(frozen=True)
class SetThreshold:
    threshold: Threshold
    changes: dict[str, Any]  # the settings that it holds for
    is_current: bool  # whether this version of fvlib set it


def thresholds_entry(thresholds: Sequence[Threshold], settings: Settings, cropped: bool) -> dict[str, Any]:
    """For a notebook's entry in `run.json`."""
    holds_for = {"roi": settings.roi, "matcher": settings.matcher, "max_shift": settings.max_shift}
    return {"thresholds": list(map(asdict, thresholds)), "holds_for": holds_for | {"cropped": cropped}}


def find_threshold(folder: Path, record: dict[str, Any], paper: str, method: str) -> SetThreshold | None:
    """None also where the run's models are not those that a learned method's threshold was set for."""
    finished = finished_notebooks(folder, record)
    entry = finished.get(SETS_THRESHOLDS)
    if not entry or not entry["inputs"]:
        return None
    needed = [entry]
    if method in LEARNED:
        needed.append(finished.get(next(each.name for each in NOTEBOOKS if each.saves_models), {}))
    if any(each.get("inputs") != entry["inputs"] for each in needed):
        return None
    for found in entry.get("thresholds", []):
        if (found["paper"], found["method"]) == (paper, method):
            names = ["roi", "cropped", *(["matcher", "max_shift"] if paper == "2019" else [])]
            changes = {name: entry["holds_for"].get(name) or None for name in names}
            is_current = all(each["source"] == source_digest() for each in needed)
            return SetThreshold(Threshold(**found), changes, is_current)
    return None


def finished_notebooks(folder: Path, record: dict[str, Any]) -> dict[str, Any]:
    """The record's entries, with the thresholds in their place whichever version wrote it."""
    finished = dict(record.get("notebooks", {}))
    if (entry := finished.get(SETS_THRESHOLDS)) and "thresholds" not in entry:
        finished[SETS_THRESHOLDS] = entry | _of_version_0_4(folder, record, entry)
    return finished


def _of_version_0_4(folder: Path, record: dict[str, Any], entry: dict[str, Any]) -> dict[str, Any]:
    """Its thresholds are only in `results.csv`, and their settings only in the record as a whole."""
    if entry["inputs"] != inputs_of(record) or not (folder / "results.csv").exists():
        return {}
    thresholds = []
    rows = read_results(folder / "results.csv").query("table == 'deployed'")
    for (paper, method), group in rows.groupby(["subset", "method"]):
        values = dict(zip(group["metric"], group["value"], strict=True))
        thresholds.append(asdict(Threshold(paper, method, *(values[name] for name in THRESHOLD_METRICS))))
    return {"thresholds": thresholds, "holds_for": record["parameters"] | {"cropped": record["cropped"]}}
