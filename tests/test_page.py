"""What a run's page says. How it looks in a browser is tested in `published/`."""

import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup
from made_up_run import ODD, add_awkward_tables, add_eers, add_forest, add_verdicts, record_of, write_page_of

from fvlib.report.record import read_record
from fvlib.report.terms import all_terms, marked, terms_in

REPORTS = sorted(path.parent for path in Path(__file__).parents[1].glob("reports/*-paper/run.json"))


def page_of(folder, record, stale=()):
    return BeautifulSoup(write_page_of(folder, record, stale).read_text(encoding="utf-8"), "html.parser")


def summary(folder, record, stale=()):
    return " ".join(page_of(folder, record, stale).select_one("#summary").get_text().split())


def test_the_opening_says_what_was_replicated_on_what_and_what_held(tmp_path):
    add_verdicts(tmp_path)
    add_eers(tmp_path)
    text = summary(tmp_path, record_of())
    for words in (
        "repeats the experiments of Qin & Wang 2019",
        "1,200 synthetic images of 4 fingers",
        "On these synthetic fingers, of 4 claims about the papers' methods, 1 held, 1 came out the other "
        "way, 1 could not be decided on this data and 1 got no verdict.",
        "The data does not allow a test of 1 claim.",
        "Contradicted 1 2019: the CNN beats the seven baselines. "
        "Effect here: −2.00 points (−3.00 to −1.00). "
        "In the paper: 1.18 points. Under other conditions it is inconclusive (plain regions) and supported",
        "here 2.50% (1.50 to 3.50) by Wide line detector; in the paper 3.02% by CNN.",
    ):
        assert words in text
    assert "quick" not in text


def test_a_quick_run_claims_nothing_about_what_is_trained(tmp_path):
    add_verdicts(tmp_path, rehearsal=True)
    text = summary(tmp_path, record_of("nupt", "quick"))
    assert "2 got no verdict. A quick run gives no verdict on anything that is trained." in text
    assert "−2.00 points" not in text and "other way" not in text and "synthetic" not in text


def test_one_paper_alone_names_only_that_paper(tmp_path):
    notebooks = ["00_data", "07_difference_curvature", "08_subregion_matching", "09_fusion"]
    text = summary(tmp_path, record := record_of("fvrt", notebooks=notebooks))
    assert "repeats the experiments of Qin et al. 2013" in text and "2019" not in text
    assert "There are no verdicts, because their notebook, 11_verdicts, has not run." in text
    record["notebooks"]["09_fusion"]["skipped"] = {"all of it": "too few fingers"}
    text = summary(tmp_path, record)
    assert "repeats some of the experiments" in text and "See what was skipped" in text


def test_retinas_are_not_called_a_replication_on_fingers(tmp_path):
    add_verdicts(tmp_path, name="truth_claims")
    text = summary(tmp_path, record_of("chase", notebooks=["13_true_veins"]))
    assert "images of 4 eyes" in text and "9 claims about finding the true vessels, 5 held" in text
    assert "EER" not in text and "repeats" not in text and "HKPU" not in text


def test_results_of_other_parameters_are_not_summed_up(tmp_path):
    add_verdicts(tmp_path)
    add_eers(tmp_path)
    text = summary(tmp_path, record_of(), stale=["05_evaluation", "11_verdicts"])
    assert "came from other data or parameters" in text and "1 held" not in text and "2.50" not in text


def test_every_item_has_a_place_in_the_contents_and_links_to_its_files(tmp_path):
    add_verdicts(tmp_path)
    add_forest(tmp_path)
    add_awkward_tables(tmp_path)
    page = page_of(tmp_path, record_of(ODD))
    ids = [each["id"] for each in page.select("[id]")]
    links = [each["href"] for each in page.select("a")]
    assert len(ids) == len(set(ids)) and {link[1:] for link in links if link[0] == "#"} <= set(ids)
    assert {each["popovertarget"] for each in page.select("[popovertarget]")} <= set(ids)
    assert {tmp_path / unquote(link) for link in links if link[0] != "#"} == set(tmp_path.glob("*/*"))
    listed = [each["href"][1:] for each in page.select("#contents li a")]
    assert listed == [each["id"] for each in page.select("figure")] and len(listed) == 5
    assert page.select_one("#summary figure")["id"] == "figures-verdicts_claims_forest"
    assert not page.select("script") and ODD in page.h1.text and ODD in page.select_one("main").text
    assert page.select_one("meta[http-equiv]")["content"] == (
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    )


def test_a_points_file_that_cannot_be_read_does_not_cost_the_page(tmp_path):
    add_forest(tmp_path)
    (tmp_path / "figures/verdicts_claims_forest.csv").write_bytes(b"\xff\xfe\x00")
    assert page_of(tmp_path, record_of()).select("img")


def test_a_tables_terms_are_explained_beside_it(tmp_path):
    add_verdicts(tmp_path)
    buttons = page_of(tmp_path, record_of()).select("#tables-verdicts_claims .term")
    assert {"term-k", "term-as_a", "term-effect", "term-inconclusive"} <= {
        b["popovertarget"] for b in buttons
    }


def test_a_term_is_marked_once_and_only_as_a_whole_word():
    text = "The SCNN-LSTM's EER, d′ and EER as A; SEER, Kelvin, as Always"
    assert "".join(words for words, _ in marked(text)) == text
    assert [term.name for term in terms_in(text)] == ["SCNN-LSTM", "EER", "d′", "As A, as B"]
    assert all(term.meaning.endswith(".") for term in all_terms().values())


@pytest.mark.parametrize("report", REPORTS, ids=lambda path: path.name)
def test_a_committed_report_gets_a_page(report, tmp_path):
    shutil.copytree(report / "tables", tmp_path / "tables")
    page = page_of(tmp_path, read_record(report))
    assert len(page.select("table")) == len(list(report.glob("tables/*.csv")))
