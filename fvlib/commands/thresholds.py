"""Where `fvlib compare` gets a threshold: from the user, or from a run on the user's own data."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fvlib.commands.choice import Choice, choose, default_method
from fvlib.compute.place import Compute
from fvlib.compute.progress import tell
from fvlib.errors import InputError
from fvlib.methods.qin2019 import LEARNED
from fvlib.methods.table import paper_of
from fvlib.methods.versions import method_version


def given_threshold(threshold: float | None) -> dict[str, Any]:
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"--threshold must be a finite distance, got {threshold}")
    return {} if threshold is None else {"threshold": threshold, "threshold_from": "--threshold"}


def from_run(
    folder: Path, names: list[str], paper: int | None, changes: Mapping[str, object], compute: Compute
) -> tuple[Choice, dict[str, Any]]:
    """The method as the run had it, and the threshold that its validation fingers gave for single images."""
    from fvlib.report.record import read_record
    from fvlib.report.thresholds import find_threshold  # pandas is slow to import

    if not (folder / "run.json").is_file():
        raise InputError(f"{folder} is not a run folder; name one from fvlib reproduce")
    record = read_record(folder)
    if record["synthetic"]:
        raise InputError("a threshold from synthetic fingers does not suit a scanner; run on your own data")
    if given := [name for name, value in changes.items() if value is not None and value is not False]:
        raise InputError(
            f"the run's threshold holds for its own settings; leave out --{given[0].replace('_', '-')}"
        )
    name = names[0] if names else default_method("", paper)[0]
    found = find_threshold(folder, record, str(paper_of(name, paper) or "fvlib"), name)
    if found is None:
        raise InputError(f"{folder} has no threshold for {name}; run all its notebooks, or give --threshold")
    choice = choose(names, paper, "paper", folder if name in LEARNED else None, found.changes, compute)
    limit = found.threshold
    outdated = limit.method_version != method_version(choice.methods[0])
    if outdated:
        tell(
            f"Another version of {name} set this run's threshold, so it decides nothing. Run reproduce again."
        )
    elif not found.is_current:
        tell("Another version of fvlib made this run, so its threshold may be off.")
    origin = {"threshold_from": record["dataset"], "threshold_outdated": outdated}
    errors = {"far_percent": limit.far_percent, "frr_percent": limit.frr_percent}
    return choice, {"threshold": limit.threshold} | origin | errors
