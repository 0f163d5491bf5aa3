"""`make lab DATASET=...`: copies of the notebooks in a real dataset's run folder, which git ignores."""

import sys
from pathlib import Path

from fvlib.commands.reproduce import execute, notebooks, run_parameters
from fvlib.report.folder import describe, read_record, run_folder, write_record
from fvlib.report.run import plan_study


def private_copies(dataset: str, profile: str = "paper") -> Path:
    """The folder of the copies. Those that exist already keep their edits."""
    study = plan_study(dataset, profile, {})
    folder = run_folder(study.data, profile, None)
    write_record(folder, read_record(folder) or describe(study, profile, {}))
    (folder / "lab").mkdir(exist_ok=True)
    for notebook in notebooks():
        if not (copy := folder / "lab" / notebook.name).exists():
            execute(notebook, copy, run_parameters(dataset, profile, folder), prepare_only=True)
    return folder / "lab"


if __name__ == "__main__":
    print(private_copies(*sys.argv[1:]))
