"""`make lab DATASET=...`: copies of the notebooks in a real dataset's run folder, which git ignores."""

import sys
from pathlib import Path

from fvlib.commands.cli import one_line_errors
from fvlib.commands.execution import execute
from fvlib.commands.reproduce import run_parameters
from fvlib.compute.place import LOCAL
from fvlib.report.folder import join_run, plan_run, run_location
from fvlib.report.notebooks import NOTEBOOKS
from fvlib.report.record import read_record, reproduced_with


def private_copies(dataset: str, profile: str = "paper") -> Path:
    """The folder of the copies. New ones get the run's parameters, and the others keep their edits."""
    folder = run_location(dataset, profile, None, {"pattern": "any"})  # where a run with a pattern would be
    if not reproduced_with(read_record(folder)).get("pattern"):
        folder = run_location(dataset, profile, None, {})
    changes = reproduced_with(read_record(folder))
    join_run(folder, plan_run(dataset, profile, changes, LOCAL)[1])
    (folder / "lab").mkdir(exist_ok=True)
    for notebook in NOTEBOOKS:
        if not (copy := folder / "lab" / notebook.path.name).exists():
            execute(notebook.path, copy, run_parameters(dataset, profile, folder, changes))
    return folder / "lab"


if __name__ == "__main__":
    with one_line_errors():
        print(private_copies(*sys.argv[1:]))
