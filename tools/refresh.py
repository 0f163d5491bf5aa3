"""`make notebooks`: renew the checkout's notebooks with the outputs of a `quick` synthetic run."""

from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from fvlib.commands.reproduce import reproduce
from fvlib.report.notebooks import NOTEBOOKS


def copy_outputs(executed: Path, notebook: Path) -> None:
    """Everything but progress bars, papermill's metadata and its cell of parameters, which holds a path."""
    source = nbformat.read(notebook, as_version=4)
    cells = {cell.id: cell for cell in nbformat.read(executed, as_version=4).cells}
    for count, cell in enumerate((cell for cell in source.cells if cell.cell_type == "code"), start=1):
        cell.outputs = [output for output in cells[cell.id].outputs if output.get("name") != "stderr"]
        for item in (cell, *cell.outputs):
            if "execution_count" in item:
                item.execution_count = count
    nbformat.write(source, notebook)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        folder = reproduce("synthetic", "quick", Path(scratch), {})
        for path in (notebook.path for notebook in NOTEBOOKS):
            copy_outputs(folder / "notebooks" / path.name, path)
