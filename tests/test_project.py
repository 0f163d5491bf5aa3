"""Rules that hold the project together."""

import ast
import inspect
import re
import subprocess
import tomllib
from dataclasses import fields
from importlib import import_module

import nbformat
import pytest
import yaml
from checkout import NOTEBOOKS, ROOT

from fvlib.learning.model import load_model
from fvlib.report import notebooks
from fvlib.report.record import read_record
from fvlib.settings import Settings


def test_every_file_names_the_same_python():
    python = (ROOT / ".python-version").read_text().strip()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert project["requires-python"] == f">={python}"
    assert f"python={python}" in yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    for name in ("README.md", "docs/install.md"):
        assert f"Python {python} or later" in (ROOT / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_holds_the_outputs_of_the_quick_synthetic_run(path):
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    assert [cell for cell in cells if "parameters" in cell.metadata.get("tags", ())] == cells[:1]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    (opening,) = (cell for cell in cells if "open_run(" in cell.source)
    assert opening.outputs[0].text.startswith("synthetic, quick run: 72 images")


def code_cells(path):
    return [cell.source for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]


def parameters_that_reach_the_run(path, monkeypatch):
    """Give each of a notebook's parameters a mark, run it until it opens its run, and see which arrive."""

    def opened(*arguments, **named):
        raise StopIteration(arguments, named)

    monkeypatch.setattr("fvlib.report.open_run", opened)
    first, *later = code_cells(path)
    exec(first, declared := {})
    marks = {name: object() for name in declared if name != "__builtins__"}
    with pytest.raises(StopIteration) as stop:
        exec("\n".join(later), dict(marks))
    (notebook, *common), named = stop.value.args
    assert notebook == path.stem
    assert marks == named | dict(zip(("dataset", "profile", "out", "changes"), common, strict=True))
    return set(named)


def test_every_parameter_reaches_the_run_from_a_notebook_and_is_in_the_docs(monkeypatch):
    reached = set().union(*(parameters_that_reach_the_run(path, monkeypatch) for path in NOTEBOOKS))
    assert reached == {field.name for field in fields(Settings)}
    docs = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert [name for name in reached if f"| `{name}` |" not in docs] == []


def test_the_list_of_notebooks_is_whole():
    assert [notebook.path for notebook in notebooks.NOTEBOOKS] == NOTEBOOKS


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_imports_no_inner_module(path):
    for node in ast.walk(ast.parse("\n".join(code_cells(path)))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("fvlib."):
            names = [getattr(import_module(node.module), alias.name) for alias in node.names]
            assert node.module.count(".") == 1 and not any(map(inspect.ismodule, names)), node.module


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_no_finger_image_or_other_notebook_is_tracked():
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    assert [ROOT / name for name in tracked if name.endswith(".ipynb")] == NOTEBOOKS
    pictures = [name for name in tracked if re.search(r"\.(bmp|png|jpe?g|tiff?|pgm|pdf|safetensors)$", name)]
    pictures.remove("fvlib/learning/shipped/weights.safetensors")
    pictures.remove("fvlib/veins/cleaning.safetensors")  # trained on drawings
    assert load_model("shipped")[1].dataset == "synthetic"
    assert all(
        re.fullmatch(r"reports/([\w-]+/figures|synthetic-paper/samples)/[\w.]+", name) for name in pictures
    )
    pages = [ROOT / name for name in tracked if re.match(r"reports/.*(index.html|samples/.*)$", name)]
    assert all(read_record(ROOT / "reports" / page.relative_to(ROOT).parts[1])["synthetic"] for page in pages)


def test_the_citation_and_the_changelog_name_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))["version"] == version
    assert (ROOT / "CHANGELOG.md").read_text(encoding="utf-8").startswith(f"# Changelog\n\n## {version}\n")
