"""A whole run is made in `unfinished/`, and replaces the earlier results only once it has finished."""

import os
import shutil
from pathlib import Path
from typing import Any

from fvlib.files.privacy import ignore
from fvlib.report.folder import renew_page
from fvlib.report.notebooks import NOTEBOOKS
from fvlib.report.ownership import LEDGER, LOCK, MODEL_FILES, PLACES, replacing, written
from fvlib.report.record import read_record, write_record
from fvlib.report.results import read_results, write_csv

DRAFT = "unfinished"
DRAFTING = "FVLIB_DRAFTING"  # names the run folder whose lock a notebook's parent process holds


def place_to_write(folder: Path) -> Path:
    return folder / DRAFT if os.environ.get(DRAFTING) == str(folder) else folder


def start_draft(folder: Path, record: dict[str, Any]) -> Path:
    """Begin with the outputs of the notebooks that `record` counts as finished."""
    draft, done = folder / DRAFT, record["notebooks"]
    _discard(draft)
    ignore(draft)
    write_record(draft, record)
    finished = [notebook for notebook in NOTEBOOKS if notebook.name in done]
    # A group is current only if all of its notebooks are, but for the first one, which every run repeats.
    unfinished = {each.group for each in NOTEBOOKS if each.name not in done and len(each.papers) < 2}
    groups = sorted({notebook.group for notebook in finished} - unfinished)
    starts = [f"{place}/{group}_" for place in PLACES for group in groups]
    starts += [f"notebooks/{notebook}." for notebook in done]
    starts += MODEL_FILES if any(notebook.saves_models for notebook in finished) else []
    carried = [
        name for name in written(folder) if name.startswith(tuple(starts)) and (folder / name).is_file()
    ]
    with replacing(draft, [*carried, "results.csv"]):
        for name in carried:
            (draft / name).parent.mkdir(exist_ok=True)
            shutil.copy(folder / name, draft / name)
        if groups and (folder / "results.csv").exists():
            results = read_results(folder / "results.csv")
            write_csv(draft / "results.csv", results[results["paper"].isin(groups)])
    return draft


def publish_draft(folder: Path) -> None:
    draft = folder / DRAFT
    record, new = read_record(draft), {*written(draft), *MODEL_FILES}
    names = sorted({*written(folder), *new})
    write_record(folder, record | {"notebooks": {}})  # if this is cut short, nothing passes for finished
    with replacing(folder, names):
        for name in names:
            (folder / name).unlink(missing_ok=True)
            if name in new and (draft / name).exists():
                (folder / name).parent.mkdir(exist_ok=True)
                shutil.move(draft / name, folder / name)
    write_record(folder, record)
    renew_page(folder, record)
    _discard(draft)


def _discard(draft: Path) -> None:
    """What fvlib did not write there stays."""
    if not (draft / LEDGER).exists():
        return
    with replacing(draft, names := list(written(draft))):
        for name in names:
            (draft / name).unlink(missing_ok=True)
    for name in (LEDGER, LOCK, "run.json"):
        (draft / name).unlink(missing_ok=True)
    if all(path.is_dir() or path == draft / ".gitignore" for path in draft.rglob("*")):
        shutil.rmtree(draft)
