"""`fvlib reproduce`: the notebooks, through papermill, in this environment."""

import json
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import papermill
from ipykernel.kernelspec import write_kernel_spec

from fvlib.cache import PACKAGE
from fvlib.data.dataset import Dataset
from fvlib.errors import InputError, require_choice
from fvlib.progress import TO_A_LOG, is_watched, tell
from fvlib.report.draft import DRAFTING, publish_draft, start_draft
from fvlib.report.folder import (
    SKIPPED,
    dataset_origin,
    guard,
    is_another_database,
    load_for,
    plan_run,
    read_record,
    record_notebook,
    run_location,
    still_valid,
    write_record,
)
from fvlib.report.ownership import disown, locked, note_written
from fvlib.report.plan import notebook_obstacle
from fvlib.report.results import read_results
from fvlib.settings import default_profile

PAPER_NOTEBOOKS = {2019: range(7), 2013: (0, 7, 8, 9)}
HEADLINE_TABLES = ("qin2019_table2", "qin2013_table1", "beyond_methods", "verdicts_claims", "truth_scores")


def notebooks() -> list[Path]:
    """The wheel's notebooks or, in an editable install, the checkout's."""
    return sorted(PACKAGE.glob("notebooks/[0-9]*.ipynb")) or sorted(
        PACKAGE.parent.glob("notebooks/[0-9]*.ipynb")
    )


def reproduce(
    dataset: str,
    profile: str | None,
    out: Path | None,
    changes: Mapping[str, object],
    paper: int | None = None,
) -> Path:
    """Run every notebook, or one paper's, and return the run folder.

    Its cache is kept, so a stopped run resumes. Its earlier results stay until this run has finished.
    """
    profile = profile or default_profile(dataset == "synthetic")
    data, folder = load_for(dataset, changes), run_location(dataset, profile, out, changes)
    if paper is not None:
        require_choice("paper", str(paper), list(map(str, PAPER_NOTEBOOKS)))
        if data.retinas:
            raise InputError("the papers' notebooks need fingers, and these are retinas; leave --paper out")
    study, record = plan_run(dataset, data, profile, changes)
    chosen = [path for path in notebooks() if not paper or int(path.stem[:2]) in PAPER_NOTEBOOKS[paper]]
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
        others = still_valid(before, record).items()
        record["notebooks"] = {name: e for name, e in others if name not in [path.stem for path in chosen]}
        draft = start_draft(folder, record)
        with _own_kernel(folder):
            for notebook in chosen:
                _run(notebook, study.data, draft, run_parameters(dataset, profile, folder))
        if set(before.get("notebooks", {})) - {*record["notebooks"], *(path.stem for path in chosen)}:
            disown(folder)  # the other paper's results are out of date, and nothing replaces them
        publish_draft(folder)
    return folder


def _run(notebook: Path, data: Dataset, draft: Path, parameters: dict[str, str]) -> None:
    tell(notebook.stem)
    if obstacle := notebook_obstacle(notebook.stem, data):
        record_notebook(draft, notebook.stem, 0, {"all of it": obstacle})
        return
    (draft / "notebooks").mkdir(exist_ok=True)
    try:
        execute(notebook, draft / "notebooks" / notebook.name, parameters)
    finally:
        note_written(draft, [f"notebooks/{notebook.name}"])


def run_parameters(dataset: str, profile: str, folder: Path) -> dict[str, str]:
    """What tells a notebook which run it belongs to, wherever its kernel starts."""
    return {"dataset": dataset_origin(dataset), "profile": profile, "out": str(folder)}


def summary(folder: Path, as_json: bool) -> str:
    if as_json:
        results = read_results(folder / "results.csv")
        return json.dumps(
            {"folder": str(folder), "results": json.loads(results.to_json(orient="records"))}, indent=1
        )
    paths = [*(folder / "tables" / f"{name}.md" for name in HEADLINE_TABLES), folder / SKIPPED]
    tables = [path.read_text(encoding="utf-8") for path in paths if path.exists()]
    return "\n".join([*tables, f"Every figure and table is in {folder}, and on its page index.html"])


def execute(notebook: Path, executed: Path, parameters: dict[str, str], prepare_only: bool = False) -> None:
    """Write a copy of the notebook with these parameters, and run it unless `prepare_only`."""
    try:
        papermill.execute_notebook(
            # papermill reads braces in a path as fields to fill.
            *(str(path).replace("{", "{{").replace("}", "}}") for path in (notebook, executed)),
            parameters=parameters,
            prepare_only=prepare_only,
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename in ("InputError", "AcquisitionError", "OSError", "PermissionError"):
            raise InputError(f"{notebook.stem}: {error.evalue}") from None
        raise


@contextmanager
def _own_kernel(folder: Path) -> Iterator[None]:
    """Put this interpreter ahead of any `python3` kernel that another environment has registered."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    told = {DRAFTING: str(folder), TO_A_LOG: "" if is_watched() else "1"}
    with TemporaryDirectory() as jupyter, patch.dict(os.environ, told, JUPYTER_PATH=jupyter):
        write_kernel_spec(Path(jupyter, "kernels", "python3"), extra_arguments=["--log-level=CRITICAL"])
        yield
