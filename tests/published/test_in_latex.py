"""A run's tables and figures, compiled in an article."""

import re
import shutil
import subprocess

import pandas as pd
import pytest

ARTICLES = ("10pt", "11pt", "12pt", "twocolumn")


def faults(folder, files, options="10pt"):
    """What pdflatex objects to, with no package for tables but those that their first lines name."""
    packages, body = set(), []
    for number, file in enumerate(files):
        copy = shutil.copy(file, folder / f"item{number}{file.suffix}")  # TeX cannot read every name
        if file.suffix == ".pdf":
            packages.add(r"\usepackage{graphicx}")
            body.append(rf"\begin{{figure}}\includegraphics[width=\linewidth]{{{copy.name}}}\end{{figure}}")
        else:
            packages |= set(re.findall(r"\\usepackage\{\w+\}", file.read_text("utf-8").partition("\n")[0]))
            body.append(rf"\input{{{copy.name}}}")
    start = rf"\documentclass[{options}]{{article}}{''.join(packages)}\begin{{document}}"
    (folder / "article.tex").write_text("\\clearpage\n".join([start, *body, r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "article"]
    subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    log = (folder / "article.log").read_text(errors="replace")
    assert "Output written" in log, log
    return re.findall(
        r"^(?:!|Overfull|Missing character|LaTeX Warning: Float too large).*", log, re.MULTILINE
    )


@pytest.mark.parametrize("options", ARTICLES)
def test_every_table_fits_the_page(run, tmp_path, options):
    assert not faults(tmp_path, sorted(run.glob("tables/*.tex")), options)


def test_each_table_has_one_number(run, tmp_path):
    faults(tmp_path, tables := sorted(run.glob("tables/*.tex")))
    listed = re.findall(
        r"\\numberline \{(\d+)\}\{\\ignorespaces (.*)", (tmp_path / "article.aux").read_text("utf-8")
    )
    assert {int(number) for number, _ in listed} == set(range(1, len(tables) + 1))
    assert not [caption for _, caption in listed if re.match(r"Table \d", caption)]


def test_every_figure_fits_the_page(run, tmp_path):
    assert not faults(tmp_path, sorted(run.glob("*/*.pdf")))


@pytest.mark.parametrize(("rows", "columns", "fault"), [(2, 20, "Overfull"), (70, 2, "too large")])
def test_a_table_that_does_not_fit_is_caught(tmp_path, rows, columns, fault):
    plain = pd.DataFrame("12.34", range(rows), range(columns)).to_latex(caption="Plain.")
    (tmp_path / "plain.tex").write_text("% \\usepackage{booktabs}\n" + plain)
    assert fault in "".join(faults(tmp_path, [tmp_path / "plain.tex"]))
