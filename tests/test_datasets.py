import os
from itertools import product

import numpy as np
import pytest
from empty_files import tree
from hypothesis import given, strategies as st
from scipy import ndimage

import fvlib
from fvlib.data.splits import split_fingers
from fvlib.data.synthetic import Capture, _bilinear, render


def labels(data):
    return [(sample.name, sample.finger, sample.session) for sample in data.samples]


@pytest.mark.parametrize("inside", ["", "NUPT-FPV", "NUPT-FPV/image"])
def test_nupt_skips_fingerprints_and_tests_on_its_second_half(tmp_path, inside):
    names = (
        f"NUPT-FPV/image/Session{session}/{kind}/{finger:03}/{finger:03}_{image:02}.bmp"
        for session in (1, 2)
        for kind in ("FingerVein", "Fingerprint")
        for finger in range(1, 21)
        for image in (1, 10)
    )
    data = fvlib.load_dataset(tree(tmp_path, names) / inside)
    assert (data.name, len(data), data.sessions) == ("nupt", 80, ["1", "2"])
    assert all(f"Session{s.session}/FingerVein/{s.finger}/" in s.name for s in data.samples)
    assert split_fingers(data)["test"] == [f"{finger:03}" for finger in range(11, 21)]


def test_fvrt_is_cropped(tmp_path):
    data = fvlib.load_dataset(
        tree(tmp_path, ["指静脉样本/F0101.bmp", "指静脉样本/F0115.bmp", "指静脉样本/F6401.bmp"])
    )
    assert (data.cropped, [sample.finger for sample in data.samples]) == (True, ["01", "01", "64"])


@pytest.mark.parametrize("names", [["a/f0001.bmp", "b/f0101.bmp"], ["a/f0001.bmp", "a/x.bmp", "b/x.bmp"]])
def test_numbered_frames_are_not_fvrt(tmp_path, names):
    assert fvlib.load_dataset(tree(tmp_path, names)).fingers == ["a", "b"]


def test_one_folder_a_finger_ignores_litter_and_loops(tmp_path):
    litter = ["a/10/Thumbs.db", "a/10/.DS_Store", "a/10/._x.bmp", "__MACOSX/a/10/x.bmp"]
    tree(tmp_path, ["a/10/x.BMP", "a/2/x.png", "a/002/x.png", *litter])
    if os.name == "posix":  # on Windows a link takes a privilege
        (tmp_path / "a/2/again").symlink_to(tmp_path)
    assert fvlib.load_dataset(tmp_path).fingers == ["a/002", "a/2", "a/10"]


def test_a_session_folder_is_no_second_finger(tmp_path):
    data = fvlib.load_dataset(
        tree(tmp_path, ["Session 1/a/x.png", "2nd_session/a/x.png", "b/session_02/x.png"])
    )
    assert [label[1:] for label in labels(data)] == [("a", "1"), ("a", "2"), ("b", "2")]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["notes.txt"], "no images"),
        (["x.png", "y.png"], "manifest"),
        (["Train/1/x.png", "test/1/y.png"], "occasions, not fingers"),
        (["a/1/f1/1/1_1_f1_1.bmp", "b/1/f1/1/1_1_f1_1.bmp"], "same capture"),
    ],
)
def test_an_unusable_folder_is_explained(tmp_path, names, message):
    with pytest.raises(fvlib.InputError, match=message):
        fvlib.load_dataset(tree(tmp_path, names))


CLEAN = "path,finger,session\nimg/a 1.png,001,1\nimg/b.png,1,1\nimg/指.png,NA,2\n"


def manifest(folder, text, encoding="utf-8"):
    tree(folder, ["img/a 1.png", "img/b.png", "img/指.png"])
    (folder / "list.csv").write_bytes(text.encode(encoding))
    return fvlib.load_dataset(folder / "list.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("path", "Path"),
        CLEAN.replace("\n", ",\n,,,\n\n"),
        "My fingers, 2026;;\n\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("img/b.png,1", '"img/b.png", "1"'),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, text):
    expected = [("img/a 1.png", "001", "1"), ("img/b.png", "1", "1"), ("img/指.png", "NA", "2")]
    assert labels(manifest(tmp_path, text)) == expected


def test_one_finger_name_under_two_subjects_is_two_fingers(tmp_path):
    data = manifest(tmp_path, "path,finger,subject\nimg/b.png,index,2\nimg/指.png,index,1")
    assert data.fingers == ["1/index", "2/index"]


def test_a_manifest_may_set_the_split_but_not_share_a_finger(tmp_path):
    text = "path,finger,split\nimg/b.png,a,Test\nimg/指.png,{},val"
    assert split_fingers(manifest(tmp_path, text.format("b"))) == {
        "train": [],
        "validation": ["b"],
        "test": ["a"],
    }
    with pytest.raises(fvlib.InputError, match="two splits"):
        split_fingers(manifest(tmp_path, text.format("a")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,who\nimg/b.png,1", "no finger column"),
        ("img/b.png,1", "no header"),
        ("path,finger\n", "no images"),
        (CLEAN + "img/c.png,2,1", "line 5: there is no file"),
        (CLEAN + "img/../img/b.png,2,1", "line 5: .* twice"),
        (CLEAN.replace(",NA,", ",,"), "line 4: the finger is empty"),
        (CLEAN.replace("NA,2", "NA"), "line 4: the session is empty"),
        (CLEAN.replace("NA", "#N/A"), "line 4: the finger is #N/A"),
        (CLEAN.replace("001", "na."), "line 4: 'NA' and 'na.' may be one label"),
        (CLEAN.replace("NA", "N,A"), "line 4: more cells"),
        (CLEAN.replace("session", "split"), "unknown split"),
        (CLEAN.replace("session", "Finger"), "two finger columns"),
    ],
)
def test_a_bad_manifest_names_the_cause(tmp_path, text, message):
    with pytest.raises(fvlib.InputError, match=message):
        manifest(tmp_path, text)


def test_the_synthetic_set_is_seeded_and_has_hkpus_shape():
    data = fvlib.load_dataset("synthetic")
    assert (len(data), len(data.fingers), data.sessions) == (2520, 210, ["1", "2"])
    first, again, other = (render(Capture(seed, 3, 1, 1)) for seed in (0, 0, 1))
    assert np.array_equal(first.image, again.image) and not np.array_equal(first.image, other.image)
    assert first.image[first.vein_mask].mean() < first.image[first.finger_mask & ~first.vein_mask].mean()


# For each database: a file's path and labels, by subject, finger and take; and files that are no samples.
LOOK_ALIKES = {
    "sdumla": (
        lambda s, f, t: (f"{s:03}/{f[0]}/{f[1]}_{t}.bmp", "1"),
        {("left", "index"): ("left", "index"), ("right", "ring"): ("right", "ring")},
        [],
    ),
    "mmcbnu": (
        lambda s, f, t: (f"Captured images/{s:03}/{f}/{t:02}.bmp", "1"),
        {"L_Fore": ("left", "index"), "R_Middle": ("right", "middle")},
        ["ROIs/001/L_Fore/01.bmp"],
    ),
    "fv-usm": (
        lambda s, f, t: (f"{['1st', '2nd'][t > 2]}_session/raw_data/{s:03}_{f}/{t:02}.jpg", "12"[t > 2]),
        {1: ("left", "index"), 4: ("right", "middle")},
        ["1st_session/extractedvein/vein001_1/01.jpg"],
    ),
    "utfvp": (
        lambda s, f, t: (f"data/{s:04}/{s:04}_{f}_{t}_120509-13531{t}.png", "12"[t > 2]),
        {1: ("left", "ring"), 4: ("right", "index")},
        [],
    ),
    "vera": (
        lambda s, f, t: (f"full/bf/{s:03}-{'MF'[s % 2]}/{s:03}_{f}_{1 + t % 2}.png", "1"),
        {"L": ("left", "index"), "R": ("right", "index")},
        ["cropped/bf/001-F/001_L_1.png", "full/pa/001-F/001_L_1.png"],
    ),
    "hkpu": (
        lambda s, f, t: (f"FingerVein/{s}/f{f}/{1 + t // 3}/{s}_{t}_f{f}_{1 + t // 3}.bmp", "12"[t > 2]),
        {1: ("left", "index"), 2: ("left", "middle")},
        ["FingerVein/Processed/Mask/1/f1/1/1_1_f1_1.bmp"],
    ),
}


@pytest.mark.parametrize("spell", [str, str.upper, "db/db/{}".format])
@pytest.mark.parametrize("layout", LOOK_ALIKES)
def test_a_databases_files_get_their_labels(tmp_path, layout, spell):
    describe, fingers, others = LOOK_ALIKES[layout]
    truth = {}
    for subject, finger, take in product((1, 12), fingers, range(1, 5)):
        path, session = describe(subject, finger, take)
        truth[spell(path)] = subject, fingers[finger], session
    data = fvlib.load_dataset(tree(tmp_path, [*truth, *map(spell, others)]))
    assert (data.layout, data.cropped, len(data.fingers)) == (layout, False, 4)
    assert {s.name: (int(s.subject), (s.hand, s.digit), s.session) for s in data.samples} == truth
    assert len({(s.finger, s.subject, s.hand, s.digit) for s in data.samples}) == 4


@pytest.mark.parametrize(("layout", "inside"), [("mmcbnu", "ROIs"), ("fv-usm", ""), ("vera", "cropped/bf")])
def test_the_cropped_form_alone_is_known_to_be_cropped(tmp_path, layout, inside):
    data = fvlib.load_dataset(tree(tmp_path, LOOK_ALIKES[layout][2][:1]) / inside)
    assert (data.layout, data.cropped) == (layout, True)


def test_the_papers_counts_divide_only_the_two_subjects_on_a_boundary():
    data = fvlib.load_dataset("synthetic")
    split, subject = split_fingers(data), {sample.finger: sample.subject for sample in data.samples}
    train, validation, test = ({subject[finger] for finger in part} for part in split.values())
    assert list(map(len, split.values())) == [55, 50, 105]
    assert (train & validation, validation & test, train & test) == ({"028"}, {"053"}, set())


def test_an_unknown_tree_shows_what_was_seen_and_a_manifests_first_lines(tmp_path):
    with pytest.raises(
        fvlib.InputError, match=r"3 images, such as a_1.png, a_2.png, b_1.png.*'a_1.png,finger-1'"
    ):
        fvlib.load_dataset(tree(tmp_path, ["a_1.png", "a_2.png", "b_1.png"]))


def test_a_manifest_may_give_the_type_of_finger(tmp_path):
    data = manifest(tmp_path, "path,finger,finger_type\nimg/b.png,1,Left index\nimg/指.png,2,ring")
    assert [(s.hand, s.digit) for s in data.samples] == [("left", "index"), ("", "ring")]


def test_labels_and_paths_that_look_alike_are_alike(tmp_path):
    tree(tmp_path, ["caf\u00e9.png"])
    data = manifest(tmp_path, "path,finger,session\ncafe\u0301.png,left\u00a0ring,１\nimg/b.png,left  ring,1")
    assert (len(data), data.fingers, data.sessions) == (2, ["left ring"], ["1"])


@pytest.mark.parametrize(
    ("names", "fingers", "sessions"),
    [
        (["A/001/L_middle/01.png", "B/001/L_middle/02.png"], 2, 1),
        ([f"session{s}/00{f}/L_middle/01.png" for s in "12" for f in "12"], 2, 2),
        (["001/L_index/01.png", "001/L_middle/01.png"], 2, 1),
        (["a/1.png", "b/1.png", "old/001/left/index_1.bmp"], 3, 1),
    ],
)
def test_a_users_own_names_are_not_taken_for_a_database(tmp_path, names, fingers, sessions):
    data = fvlib.load_dataset(tree(tmp_path, names))
    assert (data.layout, len(data), len(data.fingers), len(data.sessions)) == (
        "folders",
        len(names),
        fingers,
        sessions,
    )


def test_one_subject_number_under_two_top_folders_is_refused(tmp_path):
    with pytest.raises(fvlib.InputError, match="both hold subjects"):
        fvlib.load_dataset(tree(tmp_path, ["A/001/left/index_1.bmp", "B/001/left/index_2.bmp"]))


def test_strays_in_session_folders_are_no_finger(tmp_path):
    names = [f"session{n}/{name}" for n in (1, 2) for name in ("a/1.png", "b/1.png", "calibration.png")]
    data = fvlib.load_dataset(tree(tmp_path, names))
    assert data.fingers == ["a", "b"] and "Left out 2 images" in data.notes[0]


def test_a_scanners_own_run_json_hides_no_finger(tmp_path):
    data = fvlib.load_dataset(tree(tmp_path, ["run.json", "samples/a/1.png", "samples/b/1.png"]))
    assert len(data) == 2


@given(seed=st.integers(0, 999), shape=st.tuples(st.integers(1, 9), st.integers(1, 9)))
def test_a_surface_is_sampled_as_scipy_would(seed, shape):
    rng = np.random.default_rng(seed)
    values, places = rng.random(shape), rng.uniform(-3, 12, (2, 5, 7))
    expected = ndimage.map_coordinates(values, places, order=1, mode="nearest")
    assert _bilinear(values, *places) == pytest.approx(expected, abs=1e-12)
