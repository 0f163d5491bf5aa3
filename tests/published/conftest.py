"""Copies of run folders, with their tables and pages written afresh from their stored results."""

import os
import shutil
from pathlib import Path

import made_up_run
import pytest

from fvlib.report.latex_table import latex_table
from fvlib.report.record import read_record
from fvlib.report.tables import read_table

STORED = sorted(path.parent for path in Path(__file__).parents[2].glob("reports/*-paper/run.json"))
STORED += [Path(named).resolve()] if (named := os.environ.get("FVLIB_TEST_RUN")) else []


@pytest.fixture(scope="session")
def made_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made up #1")
    made_up_run.add_verdicts(folder)
    made_up_run.add_forest(folder)
    made_up_run.add_eers(folder)
    made_up_run.add_awkward_tables(folder)
    made_up_run.write_page_of(folder, made_up_run.record_of(made_up_run.ODD + "x" * 80))
    return folder


@pytest.fixture(scope="session", params=[None, *STORED], ids=lambda path: path.name if path else "made-up")
def run(request, made_up, tmp_path_factory):
    if not (stored := request.param):
        return made_up
    folder = tmp_path_factory.mktemp("run")
    for place in ("tables", "figures", "samples"):
        if (stored / place).is_dir():
            shutil.copytree(stored / place, folder / place)
    shutil.copy(stored / "results.csv", folder)
    for csv in folder.glob("tables/*.csv"):
        csv.with_suffix(".tex").write_text(latex_table(csv.stem, *read_table(csv)), encoding="utf-8")
    made_up_run.write_page_of(folder, read_record(stored))
    return folder
