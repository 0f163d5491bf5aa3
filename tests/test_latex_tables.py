"""What a run's LaTeX tables hold. That they fit a page is tested in `published/`."""

import re

import pytest
from made_up_run import ODD, add_awkward_tables, add_eers, add_verdicts

from fvlib.report.latex import as_latex
from fvlib.report.tables import read_table


def latex_of(folder, name):
    return (folder / f"tables/{name}.tex").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("caption", "start", "end"),
    [
        ("Table 2. EER.", "EER.", r"Replicates Table 2 of Qin \& Wang 2019."),
        ("Table 2 on plain regions.", "The paper's Table 2 on", "Database: set."),
    ],
)
def test_a_caption_does_not_start_with_a_number_of_its_own(tmp_path, caption, start, end):
    add_eers(tmp_path, caption=caption)
    latex = latex_of(tmp_path, "qin2019_table2")
    assert latex.startswith("% Needs \\usepackage{booktabs}.\n\\begin") and latex.isascii()
    assert rf"\caption{{{start}" in latex and rf"{end}}}\label{{tab:qin2019_table2}}" in latex
    assert read_table(tmp_path / "tables/qin2019_table2.csv")[1].startswith(caption)


def test_a_value_keeps_its_interval_and_the_papers_value_beside_it(tmp_path):
    add_verdicts(tmp_path)
    latex = latex_of(tmp_path, "verdicts_claims")
    assert re.search(r"contradicted & .*\$-\$2.00.*\(\$-\$3.00 to \$-\$1.00\)\}* & \S+ 1.18", latex)


def test_a_large_table_is_cut_up_under_one_number_and_loses_no_cell(tmp_path):
    add_awkward_tables(tmp_path)
    latex = latex_of(tmp_path, "own_large")
    assert latex.count(r"\begin{table*}") == latex.count(r"\addtocounter{table}{-1}") + 1 > 2
    assert all(latex.count(rf"\raggedleft {1000 * row:,} ") == 14 for row in range(70))
    assert all(f"measure {column} " in latex for column in range(14))


def test_a_users_text_is_no_command():
    assert as_latex(ODD).replace(r"\allowbreak{}", "") == (
        r'\textless{}script\textgreater{}"=1+1 \& 50\% \#\_\{x\} \$y\$ \textbackslash{}input\{z\} '
        r"\textasciitilde{}\textasciicircum{}\textbar{}"
    )


def test_letters_that_pdflatex_lacks_are_named_at_the_top(tmp_path):
    add_eers(tmp_path, eers={"手指": 2})
    assert "XeLaTeX" in latex_of(tmp_path, "qin2019_table2").splitlines()[1]
