import json

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import fvlib
from fvlib.matching.miura import miura_alignment


@pytest.fixture
def images(scanned):
    """Two of one finger, and one of another."""
    return [
        scanned / name
        for name in ("finger1/session1/1.png", "finger1/session1/2.png", "finger2/session1/1.png")
    ]


@pytest.fixture
def result(command):
    def run(*words):
        status, output, errors = command(*words, "--json")
        assert status == 0, errors
        return json.loads(output)

    return run


def test_compare_equals_the_functions_and_decides_only_with_a_threshold(result, command, images):
    regions = [fvlib.extract_roi(fvlib.read_image(path), (48, 112), unrolled=True) for path in images]
    templates = fvlib.ridge_templates([r.image for r in regions], [r.mask for r in regions])
    _, same, other = fvlib.elastic_distances(templates[:1], templates)[0]
    found = result("compare", *images[:2])
    assert found["distance"] == same < other and "match" not in found
    assert "No decision" in command("compare", *images[:2])[1]
    assert [result("compare", images[0], b, "--threshold", same)["match"] for b in images[1:]] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    "options",
    ["", "--method gabor", "--method gabor --matcher miura", "--method orientation", "--method sift"],
)
def test_every_kind_of_method_gets_a_picture(result, images, tmp_path, options):
    result("compare", *images[:2], "--plot", tmp_path / "pair.png", *options.split())
    red, _, blue = np.asarray(Image.open(tmp_path / "pair.png").convert("RGB"), int).T
    assert (red - blue > 60).mean() > 0.005 < (blue - red > 60).mean()


def test_miuras_alignment_undoes_a_shift():
    template = np.random.default_rng(2).random((39, 146)) < 0.4
    assert miura_alignment(template, np.roll(template, (-3, 17), (0, 1))) == (3, -17)


def test_a_probe_that_lies_the_other_way_is_turned(result, images, tmp_path):
    Image.open(images[1]).transpose(Image.Transpose.ROTATE_270).save(tmp_path / "upright.png")
    assert result("compare", images[0], tmp_path / "upright.png") == result("compare", *images[:2])


def test_blank_or_missing_images_never_match(command, images, tmp_path):
    Image.new("L", (320, 160), 90).save(blank := tmp_path / "blank.png")
    for pair, message in [
        ((blank, blank), "blank"),
        ((images[0], blank), "blank"),
        ((images[0], "no.png"), "no.png"),
    ]:
        status, output, errors = command("compare", *pair, "--threshold", 9)
        assert (status, output, errors.count("\n")) == (2, "", 1) and message in errors


def test_identify_lists_each_finger_once_by_its_nearest_image(result, images, scanned, tmp_path):
    rows = [f"{path},{path.parents[1].name}\n" for path in scanned.rglob("*.png") if path != images[1]]
    (tmp_path / "list.csv").write_text("path,finger\n" + "".join(rows), encoding="utf-8")
    found = result("identify", images[1], tmp_path / "list.csv", "--top", 99)["candidates"]
    assert found[0]["finger"] == "finger1" and len({each["finger"] for each in found}) == len(found) == 8
    assert [each["distance"] for each in found] == sorted(each["distance"] for each in found)
    assert found[3]["distance"] == approx(result("compare", found[3]["image"], images[1])["distance"])
    assert result("identify", images[1], tmp_path / "list.csv", "--top", 2)["candidates"] == found[:2]
