"""A user's labels are read right, or refused with a pattern that reads them right."""

import json
import re
import shlex
import shutil
from itertools import product
from zipfile import ZipFile

import pytest
from empty_files import tree
from PIL import Image

import fvlib

NAMES = ("Zoë", "Bob", "Carol")


def captures(form, fingers=6):
    """Each path's true finger and session: two fingers a person, two sessions, and two images in each."""
    return {
        form.format(
            f=finger,
            p=finger // 2,
            name=NAMES[finger // 2],
            hand=("left", "right")[finger % 2],
            letter="LR"[finger % 2],
            month=("Jan", "Feb")[session - 1],
            number=2 * session + image - 1,
            side=finger % 2 + 1,
            s=session,
            n=image,
            padded=f"{finger:0{session}}",
        ): (finger, session)
        for finger, session, image in product(range(fingers), (1, 2), (0, 1))
    }


def is_right(data, truth, sessions=False):
    """Whether the fingers, and with `sessions` the sessions, are the true ones under any names."""
    pairs = [(sample.finger, truth[sample.name][0]) for sample in data.samples]
    visits = {(sample.session, truth[sample.name][1]) for sample in data.samples}
    same_fingers = len(data) == len(truth) and len(set(pairs)) == len(data.fingers) == 6
    return same_fingers and (not sessions or len(visits) == len(data.sessions) == 2)


@pytest.mark.parametrize(
    "form",
    [
        "session{s}/f{f}/{n}.png",
        "f{f}/{s}{n}.png",
        "f{f}/{s}_{n}.jfif",
        "{name}/{hand}_index/{s}{n}.png",
        "{name}/{hand}/index/{s}{n}.png",
        "Person {p}/finger_{side}/{s}{n}.png",
        "a{f}/session{s}/a{f}_{s}_{n}.png",
        "{f}/IMG_2026010{s}_1200{n}5.jpg",
        "{f}/{f}_{s}{n}.bmp",
    ],
)
def test_folders_are_fingers_where_no_other_reading_is_likely(form, tmp_path):
    truth = captures(form)
    assert is_right(fvlib.load_dataset(tree(tmp_path, truth)), truth, "session" in form)


@pytest.mark.parametrize(
    ("form", "sessions"),
    [
        ("p{p}/{hand}_index_{s}{n}.png", False),
        ("p{p}_{hand}_{s}_{n}.png", True),
        ("day{s}/{f}/{n}.png", True),
        ("session{s}/{padded}/{n}.png", True),
        ("{f}/visit{s}/{n}.png", True),
        ("2026-01-0{s}/f{f}/{n}.png", True),
        ("{name}/{side}_{s}{n}.png", False),
        ("{p}/f{side}_{s}_{n}.png", True),
        ("s{s}/{name}/{hand}/{n}.png", True),
        ("00{p}/00{p}{letter}{s}{n}.bmp", False),
        ("{name}/f{side}s{s}{n}.png", False),
        ("P0{f}S{s}/{n}.png", True),
        ("s{p}f{side}i{s}{n}.png", False),
        ("00{f}{s}{n}.bmp", False),
        ("f{f}/session{s}_{n}.png", True),
        ("f{f}/s{s}_{n}.png", True),
        ("00{p}/00{p}{side}0{number}.bmp", False),
        ("set{s}/f{f}/{n}.png", True),
        ("Session {s} ({month})/f{f}/{n}.png", True),
    ],
)
def test_a_doubtful_tree_is_refused_with_a_pattern_that_reads_it(form, sessions, tmp_path):
    truth = captures(form)
    with pytest.raises(fvlib.InputError, match="cannot tell the fingers apart") as refusal:
        fvlib.load_dataset(tree(tmp_path, truth))
    patterns = [shlex.split(text)[0] for text in re.findall(r"--pattern ('[^']+')", str(refusal.value))]
    assert any(is_right(fvlib.load_dataset(tmp_path, pattern=each), truth, sessions) for each in patterns)


@pytest.mark.parametrize(
    ("form", "others"),
    [
        ("p{p}/{letter}_{s}{n}.png", ["p1/L_10 - Copy.png"]),
        ("{name}/{side}_{s}{n}.png", ["Bob/2_10 (1).png"]),
        ("{name}/{f}{s}{n}.png", ["Bob_day2/1.png"]),
        ("{name}/{f}{s}{n}.png", ["second_visit/Bob/1.png"]),
        ("raw/{hand}_index/{f}{s}{n}.png", ["enhanced/left_index/1.png"]),
        ("f{f}/{s}{n}.png", ["f1/10.bmp"]),
    ],
)
def test_a_few_odd_names_hide_no_doubt(form, others, tmp_path):
    with pytest.raises(fvlib.InputError, match="cannot tell the fingers apart"):
        fvlib.load_dataset(tree(tmp_path, [*captures(form), *others]))


def test_masks_crops_and_plots_are_no_captures(tmp_path):
    truth, others = captures("f{f}/{s}{n}.png"), ["f1/10_roi.png", "f2/mask_10.png", "plots/roc.png"]
    data = fvlib.load_dataset(tree(tmp_path, [*truth, *others, "labels.xlsx"]))
    assert is_right(data, truth) and list(data.left_out) == others and "labels.xlsx" in data.notes[0]


@pytest.mark.parametrize("heading", ["", "scan,target\n"])
def test_a_list_that_gives_other_labels_is_not_ignored(heading, tmp_path):
    truth = captures("p{p}/{f}{s}{n}.png")
    table = tree(tmp_path, truth) / "labels.txt"
    table.write_text(heading + "".join(f"{path},{n / 7}\n" for n, path in enumerate(truth)))
    assert len(fvlib.load_dataset(tmp_path).fingers) == 3
    table.write_text(heading + "".join(f"{path},{finger}\n" for path, (finger, _) in truth.items()))
    with pytest.raises(fvlib.InputError, match=r"labels\.txt seems to give them other labels"):
        fvlib.load_dataset(tmp_path)


@pytest.mark.parametrize(("encoding", "names"), [("cp850", ["Jörg", "René"]), ("gbk", ["张三", "李四"])])
def test_an_archive_from_windows_keeps_its_names(encoding, names, tmp_path):
    with ZipFile(path := tmp_path / "scans.zip", "w") as archive:
        for letter in "AB":
            archive.writestr(f"{4 * letter}/1.png", b"")
    first, second = (name.encode(encoding) for name in names)
    path.write_bytes(path.read_bytes().replace(b"AAAA", first).replace(b"BBBB", second))
    assert fvlib.load_dataset(path).fingers == names


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("{sample}.png", "no {finger}"), ("{fingr}/1.png", "did you mean"), ("{finger}.bmp", "no image's path")],
)
def test_a_bad_pattern_is_explained(pattern, message, tmp_path):
    with pytest.raises(fvlib.InputError, match=re.escape(message)):
        fvlib.load_dataset(tree(tmp_path, ["a/1.png"]), pattern=pattern)


def listed(folder, heading, delimiter=",", encoding="utf-8", names=NAMES):
    truth = captures("all/{f}{s}{n}.png")
    rows = [(path, names[f // 2], ("left", "right")[f % 2], str(s)) for path, (f, s) in truth.items()]
    text = "".join(delimiter.join(row) + "\r\n" for row in [heading.split(), *rows])
    (tree(folder, truth) / "list.csv").write_bytes(text.encode(encoding))
    return folder / "list.csv", truth


@pytest.mark.parametrize(
    ("delimiter", "encoding", "names"),
    [(";", "cp1252", NAMES), ("\t", "utf-16", NAMES), (",", "gbk", ("张三", "李四", "王五"))],
)
def test_a_manifest_from_excel_on_windows_is_ordinary(delimiter, encoding, names, tmp_path):
    manifest, truth = listed(tmp_path, "path subject finger session", delimiter, encoding, names)
    data = fvlib.load_dataset(manifest)
    assert is_right(data, truth, sessions=True) and {s.subject for s in data.samples} == set(names)


def test_a_manifests_columns_may_have_other_names(tmp_path):
    manifest, truth = listed(tmp_path, "path person finger session_id")
    data = fvlib.load_dataset(manifest)
    assert is_right(data, truth, sessions=True) and "person as the subject" in data.notes[0]


def test_an_unknown_column_that_looks_like_a_label_is_not_ignored(tmp_path):
    with pytest.raises(fvlib.InputError, match="'donor' may be a label"):
        fvlib.load_dataset(listed(tmp_path, "path donor finger session")[0])
    assert len(fvlib.load_dataset(listed(tmp_path, "path #donor finger session")[0]).fingers) == 2


def test_a_manifest_in_the_folder_gives_the_labels(tmp_path):
    _, truth = listed(tmp_path, "path subject finger session")
    data = fvlib.load_dataset(tree(tmp_path, ["all/extra.png"]))
    assert is_right(data, truth, sessions=True) and list(data.left_out) == ["all/extra.png"]


def test_other_forms_of_one_dataset_give_its_error_rate(scanned, tmp_path, command):
    def result(*words):
        (found,) = json.loads(command("evaluate", *words, "--method", "gabor", "--json")[1])
        return [found[key] for key in ("eer_percent", "genuine", "impostor")]

    flat = tmp_path / "flat"
    flat.mkdir()
    for path in scanned.rglob("*.png"):
        Image.open(path).save(flat / ("_".join(path.with_suffix(".webp").parts[-3:])), lossless=True)
    archive = shutil.make_archive(tmp_path / "zipped", "zip", scanned.parent, scanned.name)
    assert result(archive) == result(flat, "--pattern", "{finger}_{session}_{sample}.webp") == result(scanned)


def test_an_archive_past_the_limit_or_with_a_stray_name_is_refused(tmp_path, monkeypatch):
    for name, entry in (("stray.zip", "../a/1.png"), ("large.zip", "a/1.png")):
        with ZipFile(tmp_path / name, "w") as archive:
            archive.writestr(entry, bytes(100))
    with pytest.raises(fvlib.InputError, match="outside itself"):
        fvlib.load_dataset(tmp_path / "stray.zip")
    monkeypatch.setattr("fvlib.files.archives.MOST_BYTES", 99)
    with pytest.raises(fvlib.InputError, match="over 50 GB"):
        fvlib.load_dataset(tmp_path / "large.zip")
