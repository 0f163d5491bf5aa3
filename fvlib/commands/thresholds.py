"""Where `fvlib compare` gets a threshold: from the user, or from a run on the user's own data."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fvlib.cache import source_digest
from fvlib.commands.choice import Choice, choose
from fvlib.errors import InputError
from fvlib.methods import paper_of
from fvlib.methods.qin2019 import FITS
from fvlib.progress import tell


def given_threshold(threshold: float | None) -> dict[str, Any]:
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"--threshold must be a finite distance, got {threshold}")
    return {} if threshold is None else {"threshold": threshold, "threshold_from": "--threshold"}


def from_run(
    folder: Path, names: list[str], paper: int | None, changes: Mapping[str, object]
) -> tuple[Choice, dict[str, Any]]:
    """The method as the run had it, and the threshold that its validation fingers gave for single images."""
    from fvlib.report.folder import read_record, stale_notebooks  # pandas is slow to import
    from fvlib.report.results import read_results

    if not (folder / "run.json").is_file():
        raise InputError(f"{folder} is not a run folder; name one from fvlib reproduce")
    record = read_record(folder)
    if record["synthetic"]:
        raise InputError("a threshold from synthetic fingers does not suit a scanner; run on your own data")
    if given := [name for name, value in changes.items() if value is not None and value is not False]:
        raise InputError(
            f"the run's threshold holds for its own settings; leave out --{given[0].replace('_', '-')}"
        )
    name = names[0] if names else choose([], paper, "paper", None, {}).methods[0].name
    source = str(paper_of(name, paper) or "fvlib")
    rows = read_results(folder / "results.csv") if (folder / "results.csv").exists() else None
    if rows is not None:
        rows = rows[(rows["table"] == "deployed") & (rows["subset"] == source) & (rows["method"] == name)]
    # One notebook sets the threshold, and another saves the model that it must go with.
    needed = {"10_beyond_the_papers", "03_encoding"} if name in FITS else {"10_beyond_the_papers"}
    fresh = set(record["notebooks"]) - set(stale_notebooks(record))
    if rows is None or rows.empty or not needed <= fresh:
        raise InputError(f"{folder} has no threshold for {name}; run all its notebooks, or give --threshold")
    if any(record["notebooks"][notebook]["source"] != source_digest() for notebook in needed):
        tell("Another version of fvlib made this run, so its threshold may be off.")
    kept = ["roi", *(["matcher", "max_shift"] if source == "2019" else [])]
    settings = {key: record["parameters"].get(key) or None for key in kept} | {"cropped": record["cropped"]}
    values = dict(zip(rows["metric"], rows["value"], strict=True))
    found = {"threshold": values["distance-threshold"], "threshold_from": record["dataset"]}
    choice = choose(names, paper, "paper", folder if name in FITS else None, settings)
    return choice, found | {"far_percent": values["test-far"], "frr_percent": values["test-frr"]}
