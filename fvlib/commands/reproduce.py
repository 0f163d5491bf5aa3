"""`fvlib reproduce`: the notebooks, through papermill, in this environment."""

import json
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import papermill
from ipykernel.kernelspec import write_kernel_spec

from fvlib.cache import PACKAGE
from fvlib.data.loading import load_dataset
from fvlib.errors import InputError, require_choice
from fvlib.progress import tell
from fvlib.report.folder import SKIPPED, dataset_origin, prepare_folder, record_notebook, write_record
from fvlib.report.plan import notebook_obstacle
from fvlib.report.results import read_results
from fvlib.report.spreadsheet import write_csv
from fvlib.settings import default_profile

PAPER_NOTEBOOKS = {2019: range(7), 2013: (0, 7, 8, 9)}
# The start of the names of each group's outputs, and a notebook that only that group has.
OUTPUTS = {
    "qin2019": "05_evaluation",
    "qin2013": "08_subregion_matching",
    "beyond": "10_beyond_the_papers",
    "verdicts": "11_verdicts",
    "own": "12_your_own_method",
    "truth": "13_true_veins",
}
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

    Its cache is kept, so a stopped run resumes.
    """
    if paper is not None:
        require_choice("paper", str(paper), list(map(str, PAPER_NOTEBOOKS)))
        if load_dataset(dataset).retinas:
            raise InputError("the papers' notebooks need fingers, and these are retinas; leave --paper out")
    profile = profile or default_profile(dataset == "synthetic")
    study, folder, record = prepare_folder(dataset, profile, out, changes, resume=False)
    chosen = [path for path in notebooks() if not paper or int(path.stem[:2]) in PAPER_NOTEBOOKS[paper]]
    _clear(folder, record, [path.stem for path in chosen])

    (folder / "notebooks").mkdir(exist_ok=True)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with _own_kernel():
        for notebook in chosen:
            tell(notebook.stem)
            if obstacle := notebook_obstacle(notebook.stem, study.data):
                record_notebook(folder, record, notebook.stem, 0, {"all of it": obstacle})
                continue
            execute(notebook, folder / "notebooks" / notebook.name, run_parameters(dataset, profile, folder))
    return folder


def _clear(folder: Path, record: dict[str, Any], to_run: list[str]) -> None:
    """Remove earlier outputs, which must not pass for this run's if it stops early.

    Another paper's stay, if they came from the same data, parameters and code.
    """
    done = {name: entry for name, entry in record["notebooks"].items() if name not in to_run}
    stale = [prefix for prefix, notebook in OUTPUTS.items() if notebook not in done]
    write_record(folder, record | {"notebooks": done})
    patterns = [f"{place}/{prefix}_*" for place, prefix in product(("figures", "samples", "tables"), stale)]
    patterns += [
        SKIPPED,
        "index.html",
        *(f"notebooks/{path.name}" for path in notebooks() if path.stem not in done),
    ]
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        path.unlink()
    if (results := folder / "results.csv").exists():
        kept = read_results(results).query("paper not in @stale")
        if kept.empty:
            results.unlink()
        else:
            write_csv(results, kept)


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
def _own_kernel() -> Iterator[None]:
    """Put this interpreter ahead of any `python3` kernel that another environment has registered."""
    with TemporaryDirectory() as jupyter, patch.dict(os.environ, JUPYTER_PATH=jupyter):
        write_kernel_spec(Path(jupyter, "kernels", "python3"), extra_arguments=["--log-level=CRITICAL"])
        yield
