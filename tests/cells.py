"""The notebooks' plain forms, which the fast ones are tested against."""

import ast
from functools import cache
from types import SimpleNamespace

import nbformat
from checkout import ROOT


@cache
def plain(notebook):
    """What the cells tagged `plain` define. They get the notebook's imports, but none of fvlib."""
    (path,) = ROOT.glob(f"notebooks/{notebook}_*.ipynb")
    names = {"__name__": path.stem}
    for cell in nbformat.read(path, as_version=4).cells:
        if cell.cell_type == "code":
            for statement in ast.parse(cell.source).body:
                is_import = isinstance(statement, ast.Import | ast.ImportFrom)
                if "plain" in cell.metadata.get("tags", ()) or (
                    is_import and "fvlib" not in ast.unparse(statement)
                ):
                    exec(ast.unparse(statement), names)
    return SimpleNamespace(**names)
