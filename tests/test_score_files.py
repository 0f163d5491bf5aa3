import csv
import json
import os
from dataclasses import replace
from threading import Thread

import numpy as np
import pytest
from pytest import approx

import fvlib
from fvlib.data.dataset import Sample
from fvlib.evaluation.protocols import dry_run
from fvlib.score_files import table
from fvlib.score_files.writing import FORMATS, score_paths, write_scores

HEADER = "probe_template_id,probe_subject_id,probe_key,bio_ref_template_id,bio_ref_subject_id,score\n"


def bob(genuine, impostor):
    rows = [f"p{i},a,p{i},t,a,{s}\n" for i, s in enumerate(genuine)]
    return HEADER + "".join(rows + [f"q{i},NA,q{i},t,a,{s}\n" for i, s in enumerate(impostor)])


SMALL = bob([-0.1, -0.2, -0.6], [-0.5, -0.7])


@pytest.mark.parametrize(
    ("genuine", "impostor", "percent"),
    [
        ([-0.1, -0.2, -0.6], [-0.5, -0.7], 100 / 3),
        ([9, 8], [2, 1], 0),
        ([4, 4, 4], [4] * 5, 50),
        ([9, "nan", "NaN", "nan"], [1, 2], 75),  # failures, and no reversed polarity
    ],
)
def test_known_error_rates_in_each_format(metrics, genuine, impostor, percent):
    four = [
        f"a {real} p{i} {s}\n" for real, kind in (("a", genuine), ("b", impostor)) for i, s in enumerate(kind)
    ]
    pair = ["".join(f"x y {s}\n" for s in kind) for kind in (genuine, impostor)]
    for texts in ([bob(genuine, impostor)], ["".join(four)], pair):
        result = metrics(*texts)
        assert (result["eer_percent"], result["genuine"]) == (approx(percent), len(genuine))
        assert result["eer_low_percent"] < result["eer_high_percent"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SMALL.replace("\n", "\r\n"),
        SMALL.replace(",", "\t").encode("utf-16"),
        SMALL.replace(",a,", ",Zoë,").encode("cp1252"),
        SMALL.replace(",a,", ",左手食指,").encode("gbk"),
        SMALL.replace(",", ";").replace(".", ","),
        SMALL.replace(",", "\t"),
        SMALL.replace(",", " , ").replace("score", "Score").replace("-", "−"),
        "My scores,,,,,\n,,,,,\n" + SMALL.replace("\n", "\n,,,,,\n\n"),
        SMALL.replace("\n", ",,\n"),
        SMALL.replace("score\n", "score\n,,,,,(similarity)\n"),
        bob(['"-1,00E-01"', '"-0,2"', '"-0,6"'], ['"-0,5"', '"-0,7"']),
        SMALL.replace(",a,", ",001,").replace(",NA,", ",1,"),
        "bio_ref_subject_id,score,probe_subject_id\n7,-.1,7\n7,-.2,7\n7,-.6,7\n7,-.5,8\n8,-.7,7\n",
        "a;a;1;-0,1\na;a;2;-0,2\na;a;3;-0,6\n;;;\na;b;4;-0,5\na;b;5;-0,7\n",
        "# claimed, real, probe and score\na\ta\t1\t-.1\na a 2 -.2\n a a 3 -.6 \na b 4 -.5\na b 5 -.7",
    ],
)
def test_a_file_saved_another_way_gives_the_same_eer(metrics, text, monkeypatch):
    monkeypatch.setattr(table, "ROWS", 2)
    result = metrics(text)
    assert (result["eer_percent"], result["genuine"], result["impostor"]) == (approx(100 / 3), 3, 2)


def test_pyeers_files_may_have_a_heading_and_decimal_commas(metrics):
    result = metrics("\ufeffscore\r\n-0,1\r\n\r\n-0,2\r\n-0,6", 'a;b;-0,5;\n"-0,7"\n')
    assert (result["eer_percent"], result["resampled"], result["rank_1_percent"]) == (
        approx(100 / 3),
        "scores",
        None,
    )


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([bob([0.1, 0.2], [0.8, 0.9])], "reversed; add --distances"),
        (["1\n2\n", "8\n9\n"], "name the genuine file first"),
        ([bob([], [1])], "no genuine"),
        ([bob([1], [])], "no impostor"),
        ([HEADER], "no score"),
        (["1\n", ""], "1.csv is empty"),
        ([""], "is empty"),
        (["0.5\n0.7\n"], "PyEER"),
        (["a a 1 #NUM!\na a 2 9\na b 3 1\n"], "line 1: '#NUM!' is not a score"),
        ([bob([1, "#NUM!"], [0])], "line 3: '#NUM!' is not a score"),
        ([SMALL + "p,a,p"], "line 7: '' is not a score"),
        ([SMALL + "p,,p,t,a,1"], "line 7: a subject is empty"),
        ([SMALL + "p,a,p,t,a,0,5"], "line 7: too many cells"),
        ([SMALL + "p,a,p,t,a,0,5,6,7"], "line 7"),
        (["x 9 0.9\na a 2 0.8\na a 3 0.7\na b 4 0.1\n"], "line 1: 'x 9 0.9' may be a title"),
        (["Version 1.2\n0.9\n0.8\n", "0.1\n"], "may be a title"),
        (["id,score\n1,0.9\n2,0.8\nTotal,1.7\n", "0.1\n"], "line 4: 'Total' seems to sum up"),
        (["id,score\n1,\n2,0.8\n3,0.7\n", "0.1\n"], "line 2: '' is not a score"),
        (["id,score\n1,\n2,\n", "0.1\n"], "the only filled column"),
        ([bob(["2.523"], [987])], "in the thousands"),
        ([bob(['"2,523"'], [987])], "in the thousands"),
        ([bob([1.5, '"1,234"'], [0])], "one decimal mark"),
        ([bob(["inf"], [0])], "line 2: an infinite score"),
    ],
)
def test_a_bad_file_is_named(metrics, texts, message):
    assert message in metrics(*texts)


def test_a_probe_has_failed_only_if_all_its_scores_have(metrics):
    result = metrics(SMALL + "p0,a,p0,u,b,nan\nz,a,z,t,a,nan\nz,a,z,u,b,nan\n")
    assert (result["failed"], result["failed_scores"], result["genuine"]) == (1, 3, 4)


def test_the_option_flips_the_polarity(metrics):
    assert metrics(bob([0.1, 0.2, 0.6], [0.5, 0.7]), options=["--distances"])["eer_percent"] == approx(
        100 / 3
    )
    assert "leave --distances out" in metrics(bob([9], [1]), options=["--distances"])


@pytest.fixture(scope="module")
def awkward():
    names = ["001", "1", "1.0", "NA", "=1+1", 'a "b", c', "手 指", "#2"]
    samples = [Sample(f"{name}/{i}", None, name, str(i // 2)) for name in names for i in range(4)]
    design, rng = dry_run("cross-pairs", samples), np.random.default_rng(0)
    genuine = np.r_[np.inf, rng.random(len(design.genuine) - 1)]
    return replace(design, genuine=genuine, impostor=0.6 + rng.random(len(design.impostor)))


@pytest.mark.parametrize("form", FORMATS)
def test_written_scores_come_back(metrics, awkward, form, tmp_path):
    write_scores(awkward, tmp_path / "scores", form)
    result = metrics(*(path.read_bytes() for path in score_paths(tmp_path / "scores", form)))
    assert (result["genuine"], result["impostor"], result["failed_scores"]) == (32, 224, 1)
    assert result["eer_percent"] == approx(100 * fvlib.eer(awkward.genuine, awkward.impostor))


def test_pyeers_files_end_in_finite_scores_of_which_a_failures_is_the_lowest(awkward, tmp_path):
    write_scores(awkward, tmp_path / "scores", "pyeer")
    lines = [path.read_text("utf-8").splitlines() for path in score_paths(tmp_path / "scores", "pyeer")]
    genuine, impostor = ([float(line.split(" ")[-1]) for line in kind] for kind in lines)  # as PyEER does
    assert np.isfinite(genuine + impostor).all() and genuine[0] < min(genuine[1:] + impostor)


def test_a_spreadsheet_runs_nothing_and_joins_no_fingers(metrics, awkward, tmp_path):
    def resaved(cell):
        assert not cell.startswith("=")
        try:
            return f"{float(cell):.10G}".replace(".", ",")
        except ValueError:
            return cell

    write_scores(awkward, path := tmp_path / "scores", "bob")
    with (
        path.open(encoding="utf-8") as file,
        (copy := tmp_path / "copy").open("w", encoding="utf-8-sig") as out,
    ):
        csv.writer(out, delimiter=";", lineterminator="\n").writerows(
            map(resaved, row) for row in csv.reader(file)
        )
    assert metrics(copy.read_bytes()) == metrics(path.read_bytes())


@pytest.mark.parametrize("protocol", ["two-session", "all-pairs", "one-session"])
def test_evaluate_writes_what_metrics_reads(command, metrics, scanned, tmp_path, protocol):
    options = "--method", "gabor", "--method", "maximum-curvature", "--protocol", protocol, "--json"
    _, output, _ = command(
        "evaluate", scanned, *options, "--scores", tmp_path / "s.csv", "--plot", tmp_path / "p.png"
    )
    for result in json.loads(output):
        text = (tmp_path / f"s-{result['method']}.csv").read_text(encoding="utf-8")
        again = metrics(text, options=["--plot", tmp_path / "again.pdf"])
        shared = "eer_percent", "eer_low_percent", "eer_high_percent", "genuine", "impostor", "false_accepts"
        assert text.startswith(HEADER) and [again[k] for k in shared] == approx([result[k] for k in shared])
        assert again["rank_1_percent"] == result["rank_1_percent"] > 0
    assert (tmp_path / "p.png").exists() and (tmp_path / "again.pdf").exists()


def test_each_pair_once_serves_both_ways_round_and_no_other_list_does(metrics):
    def result(**scores):
        rows = [f"{pair[2:]},{pair[2]},{pair[2:]},{pair[:2]},{pair[0]},{s}\n" for pair, s in scores.items()]
        return metrics(HEADER + "".join(rows))

    # Only a2 is nearer to another finger than to its own.
    most = {"a1a2": 5, "b1b2": 9, "a1b1": 1, "a1b2": 2, "a2b1": 6}
    assert result(**most, a2b2=3)["rank_1_percent"] == 75
    assert result(**most)["rank_1_percent"] is None
    assert result(**most, b1a2=6)["rank_1_percent"] is None
    assert result(a1a2=5, b1b2=9, c1d1=1)["rank_1_percent"] is None
    failing = dict.fromkeys(("a1a2", "a1b1", "a1b2"), "nan")
    assert result(**most | failing, a2b2=3)["failure_to_acquire_percent"] == 25


def test_scores_never_replace_the_manifest(command, scanned, tmp_path):
    text = "path,finger\n" + "".join(f"{path},{path.parents[1].name}\n" for path in scanned.rglob("*.png"))
    (manifest := tmp_path / "list.csv").write_text(text, encoding="utf-8")
    status, _, errors = command("evaluate", manifest, "--scores", manifest)
    assert status == 2 and "inputs" in errors and manifest.read_text(encoding="utf-8") == text


def test_a_first_row_with_a_longer_name_is_no_title(metrics):
    assert metrics("Run 2\nAnn Lee x 0.9\nBo x 0.8\nCy x 0.7\n", "0.1\n")["genuine"] == 3


def test_a_title_may_have_a_comma_above_decimal_commas(metrics):
    assert metrics("Scores, genuine,,\n0,9\n0,8\n", "0,1\n")["genuine"] == 2


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs POSIX pipes and links")
def test_a_pipe_is_read_but_not_replaced_and_links_are_written_through(command, scanned, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    Thread(target=pipe.write_text, args=[SMALL], daemon=True).start()
    assert "33.33" in command("metrics", pipe)[1]
    assert "cannot write a file" in command("evaluate", scanned, "--scores", pipe)[2] and pipe.is_fifo()
    assert "cannot write a file" in command("evaluate", scanned, "--scores", "/")[2]
    scores, plot = tmp_path / "latest.csv", tmp_path / "latest.png"
    scores.symlink_to("scores")
    plot.symlink_to("plot")
    assert command("evaluate", scanned, "--scores", scores, "--plot", plot)[0] == 0
    assert (tmp_path / "scores").read_text().startswith(HEADER)
    assert (tmp_path / "plot").read_bytes().startswith(b"\x89PNG")
