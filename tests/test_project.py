"""Rules that hold the project together."""

import ast
import re
import subprocess
import tomllib
from dataclasses import fields

import nbformat
import pytest
import yaml
from checkout import NOTEBOOKS, ROOT

from fvlib.cache import PRESENTATION
from fvlib.report.folder import read_record
from fvlib.settings import Settings

LAYERS = [
    *("errors", "arrays", "progress", "parallel", "device", "kernels", "storage", "privacy"),
    *("text", "archives", "cache", "cluster", "tiles"),
    *("settings", "data", "regions", "veins", "matching", "evaluation", "score_files", "learning"),
    *("methods", "stages", "experiments", "tuning", "verdicts", *PRESENTATION),
]


def test_imports_point_only_backwards():
    for path in set(ROOT.glob("fvlib/**/*.py")) - {ROOT / "fvlib/__init__.py"}:
        layer = path.relative_to(ROOT / "fvlib").parts[0].removesuffix(".py")
        for imported in re.findall(r"from fvlib(?:\.| import )(\w+)", path.read_text(encoding="utf-8")):
            assert LAYERS.index(imported) <= LAYERS.index(layer), f"{path.name} imports {imported}"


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
    assert [cell.metadata.get("tags") for cell in cells if cell.metadata.get("tags")] == [["parameters"]]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    (opening,) = (cell for cell in cells if "open_run(" in cell.source)
    assert opening.outputs[0].text.startswith("synthetic, quick rehearsal: 72 images")


def test_every_parameter_is_in_a_notebook_and_in_the_docs():
    sources = "\n".join(cell.source for path in NOTEBOOKS for cell in nbformat.read(path, as_version=4).cells)
    docs = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    for field in fields(Settings):
        assert f"\n{field.name} = None" in sources and f"| `{field.name}` |" in docs, field.name


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_no_cell_is_a_wall_of_code(path):
    cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    assert max(len(cell.source.splitlines()) for cell in cells[2:]) <= 15  # after parameters and imports


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_no_finger_image_or_other_notebook_is_tracked():
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    assert [ROOT / name for name in tracked if name.endswith(".ipynb")] == NOTEBOOKS
    pictures = [name for name in tracked if re.search(r"\.(bmp|png|jpe?g|tiff?|pgm|pdf|safetensors)$", name)]
    assert all(
        re.fullmatch(r"reports/([\w-]+/figures|synthetic-paper/samples)/[\w.]+", name) for name in pictures
    )
    pages = [ROOT / name for name in tracked if re.match(r"reports/.*(index.html|samples/.*)$", name)]
    assert all(read_record(ROOT / "reports" / page.relative_to(ROOT).parts[1])["synthetic"] for page in pages)


def test_the_citation_and_the_changelog_name_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))["version"] == version
    assert (ROOT / "CHANGELOG.md").read_text(encoding="utf-8").startswith(f"# Changelog\n\n## {version}\n")


def test_no_compiled_function_freezes_a_value_from_another_file():
    # numba's disk cache would keep the old value after an edit there.
    kernels = 0
    for path in ROOT.glob("fvlib/**/*.py"):
        nodes = ast.parse(path.read_text(encoding="utf-8")).body
        ours = (n for n in nodes if isinstance(n, ast.ImportFrom) and n.module.startswith("fvlib"))
        imported = {alias.asname or alias.name for node in ours for alias in node.names}
        for node in nodes:
            if any(
                re.search("njit|kernel", ast.unparse(each)) for each in getattr(node, "decorator_list", [])
            ):
                used = {n.id for line in node.body for n in ast.walk(line) if isinstance(n, ast.Name)}
                assert not used & imported, (path.name, node.name)
                kernels += 1
    assert kernels
