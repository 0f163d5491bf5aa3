"""`make model`: train the SCNN-LSTM that fvlib ships, on the synthetic training fingers.

Notebook 3 does the work: it trains notebook 2's networks, and chooses their threshold. A stopped run resumes.
"""

import shutil
from pathlib import Path

from fvlib.commands.execution import execute
from fvlib.commands.reproduce import run_parameters
from fvlib.report.notebooks import NOTEBOOKS

CHECKOUT = Path(__file__).resolve().parents[1]
CHANGES = {"steps": 2500}  # for each direction; the paper takes 10,000

if __name__ == "__main__":
    folder = CHECKOUT / "reports" / "shipped-model"
    (notebook,) = (each.path for each in NOTEBOOKS if each.saves_models)
    folder.parent.mkdir(exist_ok=True)
    parameters = run_parameters("synthetic", "paper", folder, CHANGES)
    execute(notebook, folder.with_suffix(".ipynb"), parameters, environment={})
    shutil.copytree(folder / "models", CHECKOUT / "fvlib" / "learning" / "shipped", dirs_exist_ok=True)
