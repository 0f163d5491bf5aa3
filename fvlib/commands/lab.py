"""`make lab DATASET=...`: copies of the notebooks in a real dataset's run folder, which git ignores."""

import sys
from pathlib import Path

from fvlib.commands.cli import one_line_errors
from fvlib.commands.reproduce import execute, notebooks, run_parameters
from fvlib.report.folder import join_run, run_location


def private_copies(dataset: str, profile: str = "paper") -> Path:
    """The folder of the copies. Those that exist already keep their edits."""
    folder = run_location(dataset, profile, None, {})
    join_run(dataset, profile, folder, {})
    (folder / "lab").mkdir(exist_ok=True)
    for notebook in notebooks():
        if not (copy := folder / "lab" / notebook.name).exists():
            execute(notebook, copy, run_parameters(dataset, profile, folder), prepare_only=True)
    return folder / "lab"


if __name__ == "__main__":
    with one_line_errors():
        print(private_copies(*sys.argv[1:]))
