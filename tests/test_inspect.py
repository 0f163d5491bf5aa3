import json
import shutil

import numpy as np
from PIL import Image

from fvlib.data.synthetic import Capture, Scanner, render


def test_every_problem_is_named(scanned, tmp_path, command):
    folder = shutil.copytree(scanned, tmp_path / "scans")
    (folder / "finger1/session1/1.png").write_bytes(b"")
    shutil.copy(folder / "finger2/session1/1.png", folder / "finger2/session1/$3_{.png")
    shutil.rmtree(folder / "finger8/session2")
    for name, scanner in (("1", Scanner(empty=True, housing=True)), ("2", Scanner(offset=55))):
        pixels = np.rint(255 * render(Capture(0, 0, 1, 1, scanner)).image).astype(np.uint8)
        Image.fromarray(pixels).save(folder / f"finger3/session1/{name}.png")

    status, output, _ = command("inspect", folder, "--plot", tmp_path / "sheet.png", "--json")
    found = json.loads(output)
    assert status == 0 and Image.open(tmp_path / "sheet.png").width > 600
    assert (found["counts"]["finger2"], found["counts"]["finger8"]) == ({"1": 3, "2": 2}, {"1": 2, "2": 0})
    assert ([*found["unreadable"]], [*found["no_finger"]]) == (
        ["finger1/session1/1.png"],
        ["finger3/session1/1.png"],
    )
    assert [len(names) for names in found["duplicates"]] == [2]
    assert next(iter(found["certainty"])) == "finger3/session1/2.png"
    assert "Unreadable: 1\n  finger1/session1/1.png" in command("inspect", folder)[1]


def test_a_set_with_nothing_readable_is_still_described(tmp_path, command):
    for finger in "ab":
        (tmp_path / finger).mkdir()
        (tmp_path / finger / "1.png").touch()
    assert len(json.loads(command("inspect", tmp_path, "--json")[1])["unreadable"]) == 2
    status, _, errors = command("inspect", tmp_path, "--plot", tmp_path / "a/1.png")
    assert status == 2 and "one of the images" in errors


def test_labels_that_the_veins_contradict_are_named(scanned, tmp_path, command):
    found = json.loads(command("inspect", scanned, "--json")[1])
    assert (found["unlike_groups"], found["alike_fingers"], found["fingers_compared"]) == ({}, [], 8)

    folder = shutil.copytree(scanned, tmp_path / "scans")
    (folder / "finger9").mkdir()
    (folder / "finger2/session2").rename(folder / "finger9/session2")  # one finger under two names
    shutil.rmtree(folder / "finger4/session2")
    (folder / "finger5/session2").rename(folder / "finger4/session2")  # and two under one
    shutil.rmtree(folder / "finger5")
    found = json.loads(command("inspect", folder, "--json")[1])
    groups = [[f"finger4/session{session}/{n}.png" for n in (1, 2)] for session in (1, 2)]
    assert (found["unlike_groups"], found["alike_fingers"]) == ({"finger4": groups}, [["finger2", "finger9"]])
