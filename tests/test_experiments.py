"""Lists of pairs, the literature's protocols, folds, and training on another dataset."""

from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from empty_files import tree
from hypothesis import given, strategies as st

import fvlib
from fvlib.data import fingers_of, synthetic_dataset
from fvlib.data.pairs import read_pairs
from fvlib.data.splits import samples_of
from fvlib.evaluation import dir_curve, dry_run, estimate_dir
from fvlib.evaluation.protocols import protocol_scores
from fvlib.experiments.plan import Design, plan_for

FEW = synthetic_dataset(subjects=6, images=1)
OTHER = replace(synthetic_dataset(subjects=2, images=1, seed=1), name="other")


def counts(scores):
    return len(scores.genuine), len(scores.impostor)


def spy(log):
    def fit(train, validation):
        log.append([{sample.subject for sample in part.samples} for part in (train, validation)])

    return fvlib.OwnMethod(lambda image, mask, model: image > 0.5, fit=fit, name="spy")


@given(st.lists(st.tuples(st.integers(0, 299), st.integers(0, 299)), min_size=1, max_size=600))
def test_listed_pairs_get_their_own_distances(pairs):
    samples = synthetic_dataset(25, 3).samples
    scores = protocol_scores(
        np.array(pairs), samples, lambda gallery, probes: 1000.0 * gallery[:, None] + probes
    )
    for distances, found, same in (
        (scores.genuine, scores.genuine_pairs, True),
        (scores.impostor, scores.impostor_pairs, False),
    ):
        wanted = [[a, b] for a, b in pairs if (samples[a].finger == samples[b].finger) == same]
        assert found.tolist() == wanted and distances.tolist() == [1000 * a + b for a, b in wanted]


def test_fvc_has_the_competitions_counts():
    scores = dry_run("fvc", synthetic_dataset(subjects=50, images=4).samples)  # 100 fingers × 8
    assert counts(scores) == (2800, 4950)
    assert {(scores.samples[i].session, scores.samples[i].sample) for i in scores.impostor_pairs.flat} == {
        ("1", "1")
    }


@pytest.fixture(scope="module")
def utfvp(tmp_path_factory):
    labels = product(range(1, 61), range(1, 7), range(1, 5))
    names = [f"data/{s:04}/{s:04}_{f}_{t}_120509-13531{t}.png" for s, f, t in labels]
    return fvlib.load_dataset(tree(tmp_path_factory.mktemp("utfvp"), names))


@pytest.mark.parametrize(
    ("protocol", "part", "expected"),
    [
        ("nom", None, (768, 146_688)),
        ("nom", "validation", (432, 46_224)),
        ("full", None, (5760, 2_067_840)),
        ("1vsall", None, (3900, 1_684_800)),
    ],
)
def test_utfvps_protocols_have_their_counts(utfvp, protocol, part, expected):
    plan = plan_for(utfvp, Design(protocol, fingers=part), False, None, False)
    assert counts(dry_run(plan.protocol, plan.scored)) == expected


def test_utfvps_protocols_train_where_they_should(utfvp):
    (nom,), (rest,) = (plan_for(utfvp, Design(name), True, None, False).rounds for name in ("nom", "1vsall"))
    assert {int(sample.subject) for sample in nom.train} == set(range(1, 11))
    learning = fingers_of(rest.train + rest.validation)
    assert (len(learning), learning[5:8], learning[-1]) == (35, ["0006/6", "0007/1", "0008/2"], "0035/5")
    with pytest.raises(fvlib.InputError, match="no finger to train on"):
        plan_for(utfvp, Design("full"), True, None, False)


def test_folds_test_every_finger_once_and_never_with_its_subject_trained():
    results = fvlib.evaluate(FEW, [spy(log := []), "gabor"], folds=3)
    subjects = [f"{number:03}" for number in range(1, 7)]
    for fold, (train, validation) in enumerate(log):
        assert sorted([*train, *validation, *subjects[2 * fold : 2 * fold + 2]]) == subjects
    scores = results.scores["synthetic", "gabor"]
    assert Counter(scores.samples[i].finger for i in scores.genuine_pairs[:, 1]) == Counter(FEW.fingers)
    whole = fvlib.evaluate(FEW, "gabor").scores["synthetic", "gabor"]
    assert np.array_equal(scores.genuine, whole.genuine) and counts(scores) == (12, 36)
    assert len(log) == len(results[0]["fold_eer_percent"]) == 3


def test_one_training_elsewhere_serves_all_fingers_of_every_dataset():
    third = replace(synthetic_dataset(2, 1, seed=2), name="third")
    results = fvlib.evaluate([FEW, third], spy(log := []), train_on=OTHER)
    assert log == [[{"001"}, {"002"}]]
    assert [(r["database"], r["finger_count"], r["trained_on"]) for r in results] == [
        ("synthetic", 12, "other"),
        ("third", 4, "other"),
    ]
    with pytest.raises(fvlib.InputError, match="also training images"):
        fvlib.evaluate(FEW, spy([]), train_on=synthetic_dataset(2, 1))


def test_a_method_learns_from_the_fingers_that_the_pairs_leave():
    names = [sample.name for sample in samples_of(FEW, "train")[:4]]
    (result,) = fvlib.evaluate(FEW, spy(log := []), pairs=[names[:2], names[1:3], names[2:]])
    assert (result["genuine"], result["impostor"], result["rank_1_percent"]) == (2, 1, None)
    assert "001" not in set.union(*log[0])


def test_the_dir_is_its_definition():
    samples = synthetic_dataset(20, 2).samples
    same = np.equal.outer(*[[sample.finger for sample in samples]] * 2)
    matrix = (np.random.default_rng(0).normal(size=same.shape) - 2.5 * same).round(1)
    scores = protocol_scores("open-set", samples, lambda gallery, probes: matrix[np.ix_(gallery, probes)])
    gallery = [i for i, s in enumerate(samples) if s.session == "1" and int(s.subject) % 2]
    probes = [i for i, s in enumerate(samples) if s.session == "2"]
    own, other = (
        np.where(kind, matrix, np.inf)[np.ix_(gallery, probes)].min(axis=0) for kind in (same, ~same)
    )
    known = np.isfinite(own)
    points = [
        ((other[~known] <= t).mean(), ((own <= t) & (own < other))[known].mean()) for t in np.unique(matrix)
    ]
    for fpir, rate in zip(*dir_curve(scores), strict=True):
        assert rate == max(y for x, y in points if x <= fpir)
    found = estimate_dir(scores, 0.1)
    assert found.value == pytest.approx(max(y for x, y in points if x <= 0.1))
    assert 0 < found.low < found.value < found.high < 1 and estimate_dir(scores, 0.01) is None


A, B, C = (FEW.samples[index].name for index in range(3))
SAVED = {
    "clean": f"gallery,probe\n{A},{B}\n{C},{A}\n".encode(),
    "no header": f"{A} {B}\n{C} {A}\n".encode(),
    "excel": (
        f"My gallery and probe list;;\r\n;;\r\nProbe;Label;Gallery\r\n{B};1;{A}\r\n;;\r\n{A};0;{C}\r\n"
    ).encode("utf-8-sig"),
    "windows": f'"Gallery path"\t"Probe path"\n./{A.upper()}\t {B} \n{C}\t{A}'.replace("/", "\\").encode(
        "utf-16"
    ),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_pairs_are_read_as_people_save_them(content, tmp_path):
    (tmp_path / "pairs.csv").write_bytes(content)
    assert read_pairs(tmp_path / "pairs.csv", FEW.samples).tolist() == [[0, 1], [2, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"gallery,probe\n{A},x.png", "line 2: the dataset has no image 'x.png'"),
        (f"gallery,probe\n{A},", "line 2: give two images"),
        (f"gallery,probe\n{A},{A}", "with itself"),
        (f"{A},{B}\n{A},{B}", "line 2 repeats line 1"),
        (f"one,two\n{A},{B}", "gallery and probe"),
        ("gallery,probe\n", "no pairs"),
        (f"gallery,probe\n{A},{B}", "no impostor pairs"),
    ],
)
def test_a_faulty_list_is_named(text, message, tmp_path):
    (tmp_path / "pairs.csv").write_text(text)
    with pytest.raises(fvlib.InputError, match=message):
        fvlib.evaluate(FEW, pairs=tmp_path / "pairs.csv")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--folds 1", "from 2"),
        ("--folds 99", "cannot fill"),
        ("--folds 2 --train-on x", "exclude each other"),
        ("--pairs p.csv --protocol fvc", "exclude each other"),
        ("--pairs p.csv", "no file of pairs"),
        ("--train-on synthetic", "also to be scored"),
        ("synthetic", "named twice"),
        ("--protocol nom", "UTFVP's"),
        ("--table t.docx", ".tex, .md or .csv"),
        ("--curve det", "--plot FILE"),
        ("--plot p.pdf --curve dir", "open-set"),
        ("--scores t.csv --table t.csv", "one name"),
        ("--save-model m", "no model to save"),
        ("--model shipped", "--method scnn-lstm"),
    ],
)
def test_a_mistake_ends_with_one_line_and_writes_nothing(command, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    status, output, errors = command("evaluate", "synthetic", *words.split())
    assert (status, output, errors.count("\n")) == (2, "", 1) and message in errors
    assert not list(Path().iterdir())
