from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, strategies as st

import fvlib
from fvlib.data.dataset import Sample, in_order
from fvlib.data.splits import samples_of, split_fingers, subset
from fvlib.evaluation import protocols
from fvlib.evaluation.protocols import PROTOCOLS, check_protocol, enrolment_note, protocol_scores


@pytest.fixture(scope="module")
def hkpu(tmp_path_factory):
    """HKPU's tree in empty files: 156 subjects, of whom 105 came twice, with masks and photographs."""
    root = tmp_path_factory.mktemp("PolyU")
    for form, subject, finger, session in product(
        ["FingerVein/Original", "FingerVein/Processed/Mask", "FingerTexture"], range(1, 157), (1, 2), (1, 2)
    ):
        if session == 1 or subject <= 105:
            folder = root / form / f"{subject}/f{finger}/{session}"
            folder.mkdir(parents=True)
            for image in range(1, 7):
                (folder / f"{subject}_{image}_f{finger}_{session}.bmp").touch()
    return fvlib.load_dataset(root)


def test_hkpu_splits_as_in_the_paper(hkpu):
    assert (hkpu.layout, len(hkpu)) == ("hkpu", 2520)
    assert all(sample.name.startswith("FingerVein/Original/") for sample in hkpu.samples)
    split = split_fingers(hkpu)
    assert [len(fingers) for fingers in split.values()] == [55, 50, 105]
    assert [*split["train"], *split["validation"], *split["test"]] == [
        f"{s}/f{f}" for s in range(1, 106) for f in (1, 2)
    ]


@pytest.mark.parametrize(
    ("part", "protocol", "session", "counts"),
    [
        ("train", "all-pairs", None, (3630, 213_840)),
        ("validation", "two-session", None, (300, 14_700)),
        ("test", "one-session", "1", (1575, 196_560)),
        ("test", "one-session", None, (3150, 393_120)),
        ("test", "two-session", None, (630, 65_520)),
        ("test", "cross-pairs", None, (3780, 393_120)),
        ("test", "all-pairs", None, (6930, 786_240)),
    ],
)
def test_the_papers_score_counts(hkpu, part, protocol, session, counts):
    samples = [sample for sample in samples_of(hkpu, part) if session in (None, sample.session)]
    scores = protocol_scores(protocol, samples, lambda a, b: np.zeros((len(a), len(b))))
    assert (len(scores.genuine), len(scores.impostor)) == counts


def test_a_subset_moves_no_finger_between_parts(hkpu):
    few = subset(hkpu, fingers=16, images=3)
    assert len(few) == 16 * 2 * 3
    whole = split_fingers(hkpu)
    assert split_fingers(few) == {part: whole[part][:n] for part, n in zip(whole, (4, 4, 8), strict=True)}


def labelled(pairs):
    return in_order(Sample(str(i), None, finger, session) for i, (finger, session) in enumerate(pairs))


@pytest.mark.parametrize("protocol", PROTOCOLS)
@given(extra=st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("123")), max_size=14))
def test_a_protocol_takes_exactly_its_pairs(protocol, extra):
    samples = labelled([("a", "1"), ("b", "2"), *extra])
    distance = np.random.default_rng(0).random((len(samples),) * 2)
    finger, first = [s.finger for s in samples], [s.session == "1" for s in samples]
    everyone = range(len(samples))
    if protocol in ("all-pairs", "one-session"):
        pairs = combinations(everyone, 2)
        pairs = [
            (a, b) for a, b in pairs if protocol == "all-pairs" or samples[a].session == samples[b].session
        ]
    else:
        pairs = [(a, b) for a, b in product(everyone, everyone) if first[a] and not first[b]]
    if protocol == "two-session":
        rivals = {
            (a, b): [distance[c, b] for c in everyone if first[c] and finger[c] == finger[a]]
            for a, b in pairs
        }
        pairs = [pair for pair in pairs if distance[pair] == min(rivals[pair])]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(protocols, "STRIP", 3)
        scores = protocol_scores(protocol, samples, lambda a, b: distance[np.ix_(a, b)])
    assert sorted(scores.genuine) == sorted(distance[a, b] for a, b in pairs if finger[a] == finger[b])
    assert sorted(scores.impostor) == sorted(distance[a, b] for a, b in pairs if finger[a] != finger[b])


@pytest.mark.parametrize(
    ("protocol", "pairs", "message"),
    [
        ("two-session", ["a1", "a1", "b1"], "two sessions"),
        ("one-session", ["a1", "a2", "b1", "b2"], "no genuine"),
        ("all-pairs", ["a1", "a1"], "no impostor"),
        ("two-session", ["a1", "a3", "b2", "b4"], "number each finger's visits"),
    ],
)
def test_a_protocol_with_nothing_to_compare_says_so(protocol, pairs, message):
    with pytest.raises(fvlib.InputError, match=message):
        check_protocol(protocol, labelled(pairs))


def test_fingers_missing_from_the_enrolled_session_are_counted():
    assert "'1' is enrolled. 1 fingers are not" in enrolment_note("two-session", labelled(["a1", "a2", "b2"]))
