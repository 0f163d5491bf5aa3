"""`fvlib reproduce`: the notebooks, through papermill, in this environment."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from fvlib.commands.execution import execute
from fvlib.commands.schedule import lanes, run_all, sharing_cores
from fvlib.compute.place import LOCAL, Compute
from fvlib.compute.progress import OWNER, TO_A_LOG, is_watched, pass_on
from fvlib.data.dataset import Dataset
from fvlib.errors import InputError, require_choice
from fvlib.methods.table import PAPERS
from fvlib.report.draft import DRAFTING, publish_draft, start_draft
from fvlib.report.folder import SKIPPED, dataset_origin, guard, plan_run, record_notebook, run_location
from fvlib.report.notebooks import NOTEBOOKS, Notebook
from fvlib.report.ownership import disown, locked, note_written
from fvlib.report.record import is_another_database, read_record, still_valid, write_record
from fvlib.report.results import read_results
from fvlib.settings import default_profile

HEADLINE_TABLES = ("qin2019_table2", "qin2013_table1", "beyond_methods", "verdicts_claims", "truth_scores")


def reproduce(
    dataset: str,
    profile: str | None,
    out: Path | None,
    changes: Mapping[str, object],
    paper: int | None = None,
    compute: Compute = LOCAL,
) -> Path:
    """Run every notebook, or one paper's, and return the run folder.

    Its cache is kept, so a stopped run resumes. Its earlier results stay until this run has finished.
    """
    profile = profile or default_profile(dataset == "synthetic")
    folder = run_location(dataset, profile, out, changes)
    study, record = plan_run(dataset, profile, changes, compute)
    record["reproduced_with"] = record["changes"]
    if paper is not None:
        require_choice("paper", str(paper), list(map(str, PAPERS)))
        if study.data.retinas:
            raise InputError("the papers' notebooks need fingers, and these are retinas; leave --paper out")
    chosen = {each.name: each for each in NOTEBOOKS if not paper or paper in each.papers}
    read_record(folder)  # a folder that is no run's must not get a lock
    with locked(folder):
        before = read_record(folder)
        if not out and is_another_database(before, record):
            raise InputError(
                f"{folder} holds a run on another database of this name; name a folder with --out"
            )
        guard(folder, record)
        if not before:
            write_record(folder, record)
        record["notebooks"] = {
            name: e for name, e in still_valid(before, record).items() if name not in chosen
        }
        draft = start_draft(folder, record)
        parameters = run_parameters(dataset, profile, folder, record["changes"])
        run = partial(_run, study.data, draft, parameters, _kernel_environment(folder, compute))
        run_all(list(chosen.values()), run, lanes(compute))
        if set(before.get("notebooks", {})) - {*record["notebooks"], *chosen}:
            disown(folder)  # the other paper's results are out of date, and nothing replaces them
        publish_draft(folder)
    return folder


def _run(
    data: Dataset,
    draft: Path,
    parameters: dict[str, Any],
    environment: dict[str, str],
    notebook: Notebook,
    abandoned: Event,
) -> None:
    pass_on(f"{notebook.name}\n")
    if obstacle := notebook.obstacle(data):
        entry = {"seconds": 0, "skipped": {"all of it": obstacle}, "device": "cpu"}
        with locked(draft):
            record_notebook(draft, notebook.name, entry)
        return
    (draft / "notebooks").mkdir(exist_ok=True)
    executed, number = f"notebooks/{notebook.path.name}", notebook.name.partition("_")[0]
    environment = environment | {OWNER: f"[{number}]"} | ({} if notebook.alone else sharing_cores())
    try:
        execute(notebook.path, draft / executed, parameters, environment, abandoned)
    finally:
        with locked(draft):
            note_written(draft, [executed])


def _kernel_environment(folder: Path, compute: Compute) -> dict[str, str]:
    """What holds for this one execution, and so must not be saved among a notebook's parameters."""
    placed = {"FVLIB_DEVICE": compute.device, "FVLIB_SCHEDULER": compute.scheduler}
    return placed | {DRAFTING: str(folder), TO_A_LOG: "" if is_watched() else "1"}


def run_parameters(dataset: str, profile: str, folder: Path, changes: Mapping[str, object]) -> dict[str, Any]:
    """All that a notebook's result follows from, wherever its kernel starts."""
    listed = {name: list(value) if isinstance(value, tuple) else value for name, value in changes.items()}
    return {"dataset": dataset_origin(dataset), "profile": profile, "out": str(folder), "changes": listed}


def summary(folder: Path, as_json: bool) -> str:
    if as_json:
        results = read_results(folder / "results.csv")
        return json.dumps(
            {"folder": str(folder), "results": json.loads(results.to_json(orient="records"))}, indent=1
        )
    paths = [*(folder / "tables" / f"{name}.md" for name in HEADLINE_TABLES), folder / SKIPPED]
    tables = [path.read_text(encoding="utf-8") for path in paths if path.exists()]
    return "\n".join([*tables, f"Every figure and table is in {folder}, and on its page index.html"])
