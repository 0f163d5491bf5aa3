"""What each column of a score file is. Every file holds the same eight scores, whose EER is 25%."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

GENUINE, IMPOSTOR = [90, 80, 70, 30], [60, 25, 20, 10]
TRIALS = list(zip("abcdabcd", "abcdbcda", GENUINE + IMPOSTOR, strict=True))


def fields(place, first, second, score):
    same = first == second
    return {
        "i": place,
        "a": first,
        "b": second,
        "score": score,
        "fraction": score / 100,
        "bit": int(same),
        "sign": 1 if same else -1,
        "truth": same,
        "word": "target" if same else "nontarget",
        "accepted": int(score > 20),
        "time": (place * 7 % 5 + 0.5),
    }


def written(row, heading="", trials=TRIALS):
    lines = [row.format(**fields(place, *trial)) for place, trial in enumerate(trials)]
    return "".join(f"{line}\n" for line in [heading] * bool(heading) + lines)


def apart(row, heading=""):
    return written(row, heading, TRIALS[:4]), written(row, heading, TRIALS[4:])


def is_right(result):
    return (result["eer_percent"], result["genuine"], result["impostor"]) == (25, 4, 4)


@pytest.mark.parametrize(
    "texts",
    [
        apart("{score}"),
        apart("{score} {bit}"),
        apart("{bit} {score}"),
        apart("{i} {score}"),
        apart("{i},{score}", ",score"),
        apart("{i},{score}", "id,score"),
        apart("{i},{score}", ",0"),
        apart('"{i}",{fraction}', '"","x"'),
        apart("{fraction} {a}1.png {b}2.png"),
        [" ".join(map(str, kind)) for kind in (GENUINE, IMPOSTOR)],
        [",".join(map(str, kind)) for kind in (GENUINE, IMPOSTOR)],
        [str(kind) for kind in (GENUINE, IMPOSTOR)],
        [written("{a} {b} {score} {bit}")],
        [written("{a}1,{b}2,{score},{bit}", "enrol,test,score,label")],
        [written("{bit} {a}1 {b}2 {score}")],
        [written("{a}1 {b}2 {score} {word}")],
        [written("{a}1 {b}2 {word} {fraction}")],
        [written("{sign} {fraction}")],
        [written("{fraction:.18e} {bit:.18e}")],
        [written("{i},{fraction},{truth},{accepted}", ",similarity,is_genuine,accepted")],
        [written("{i},{a},{b},{score}", ",probe_subject,gallery_subject,score")],
        [written("{a},{i},{b},{score}", "probe_subject,probe_sample,gallery_subject,score")],
        [written("{bit},{accepted},{score}", "key,same_gender,score")],
        [written("{a}|{b}|{fraction}|{bit}")],
        [written("{score}%,{bit}", "Match Score,True Label")],
        [written("{bit},{score}", "标签,得分")],
        ["".join(apart("{score},{bit}", "score,label"))],
        ["genuine,impostor\n" + "".join(f"{g},{i}\n" for g, i in zip(GENUINE, IMPOSTOR, strict=True))],
        apart("tensor({fraction})"),
        [json.dumps(kind, indent=1) for kind in (GENUINE, IMPOSTOR)],
        [str(list(np.float64(kind))) for kind in (GENUINE, IMPOSTOR)],
    ],
    ids=lambda texts: texts[0][:24],
)
def test_the_columns_are_found_from_the_whole_file(metrics, texts):
    assert is_right(metrics(*texts))


@pytest.mark.parametrize(
    ("texts", "right"),
    [
        (apart("{i},{score}"), "--columns _,score"),
        ([written("{bit} {fraction} {accepted}")], "--columns label,score,_"),
        (apart("{fraction} 0.{i}5"), "--columns score,_"),
        (
            [written("{a},{b},{score},{accepted}", "probe_id,gallery_id,score,match")],
            "--columns gallery,probe,score,_",
        ),
        ([written("{a} {b} {fraction} {accepted}")], "--columns gallery,probe,score,_"),
        ([written("{bit},{score},{accepted}", "actual,score,match")], "--columns label,score,_"),
        ([written("{bit},{score},{time}", "label,matches,time_ms")], "--columns label,score,_"),
        (
            [written("{a},{b},{accepted},{score}", "one,two,same_session,score")],
            "--columns gallery,probe,_,score",
        ),
    ],
)
def test_two_readings_are_refused_and_one_that_is_offered_is_right(metrics, texts, right):
    offered = re.findall(r"--columns [\w,]*\w", metrics(*texts))
    assert right in offered and len(offered) > 1
    assert is_right(metrics(*texts, options=shlex.split(right)))


def test_labels_that_a_threshold_would_give_are_doubted(metrics):
    assert "as a matcher's decisions would" in metrics(written("{score},{accepted}", "score,match"))
    assert "Check that the label is the truth" in metrics(written("{score} {accepted}"))["notes"][1]
    perfect = [(a, b, 90 if a == b else 10 + n) for n, (a, b, _) in enumerate(TRIALS)]
    result = metrics(written("{a} {b} {score} {bit}", trials=perfect))
    assert (result["eer_percent"], len(result["notes"])) == (0, 1)


def test_a_first_line_that_counts_the_scores_is_no_score(metrics):
    assert "seems to count the scores" in metrics(*apart("{fraction}", "4"))


def test_a_label_that_shows_late_in_the_file_is_still_found(metrics):
    scores = np.linspace(0, 0.4, 1000)
    result = metrics("".join(f"{score:.4f} 0\n" for score in scores) + "0.9 1\n")
    assert (result["eer_percent"], result["genuine"], result["impostor"]) == (0, 1, 1000)


def test_the_columns_taken_are_named(command, tmp_path):
    (path := tmp_path / "trials.csv").write_text(written("{a}1,{b}2,{score},{bit}", "enrol,test,score,label"))
    assert "column 3 (score) as the score, column 4 (label) as the label" in command("metrics", path)[1]


def test_attacks_are_left_out_and_counted(metrics):
    heading = "bio_ref_subject_id,probe_subject_id,probe_key,probe_attack_type,score"
    result = metrics(written("{a},{b},{b}2,,{score}", heading) + "a,a,x,print,5\nb,b,y,print,8\n")
    assert is_right(result) and "Left out 2 attack rows" in result["notes"][0]


def test_a_file_of_both_kinds_is_not_taken_for_one_kind(metrics):
    assert "its own columns say otherwise" in metrics(written("{score} {bit}"), apart("{score} {bit}")[1])


def test_pyeers_histogram_counts_each_whole_score(metrics):
    counts = pd.Series(np.bincount(IMPOSTOR)).to_csv(index=False, header=False)
    assert is_right(metrics(apart("{score}")[0], counts, options=["--histogram"]))
    assert "no histogram" in metrics(*apart("{fraction}"), options=["--histogram"])


def test_minus_infinity_is_a_failure_as_in_files_of_version_0_4(metrics):
    result = metrics("a a 1 -0.1\na a 2 -inf\n", "a b 3 -0.5\na b 4 -0.7\n")
    assert (result["eer_percent"], result["failed_scores"]) == (50, 1)
