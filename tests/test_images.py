"""One capture gives one code, however it was saved."""

import json

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

import fvlib
from fvlib.data.synthetic import Capture, render


def whole(grey, white, kind=np.uint16):
    return np.rint(grey.astype(float) * white).astype(kind)


def colours(values):
    return np.dstack([values] * 3)


def eight_bits(grey):
    return Image.fromarray(whole(grey, 255, np.uint8))


def thumbnail_first(path, grey):
    tifffile.imwrite(path, whole(grey[::4, ::4], 255, np.uint8), subfiletype=1)
    tifffile.imwrite(path, whole(grey, 255, np.uint8), append=True)


SAVED = {
    "thumbnail-first.tif": thumbnail_first,
    "rgb-10-bit.png": lambda path, grey: cv2.imwrite(path, colours(whole(grey, 1023))),
    "rgb-12-bit.png": lambda path, grey: cv2.imwrite(path, colours(whole(grey, 4095))),
    "rgb-12-bit.tif": lambda path, grey: tifffile.imwrite(path, colours(whole(grey, 4095))),
    "10-bit.png": lambda path, grey: cv2.imwrite(path, whole(grey, 1023)),
    "14-bit.pgm": lambda path, grey: cv2.imwrite(path, whole(grey, 16383)),
    "8-bits-in-16.png": lambda path, grey: cv2.imwrite(path, whole(grey, 255)),
    "lzw.tif": lambda path, grey: tifffile.imwrite(path, whole(grey, 65535), compression="lzw"),
    "white-is-zero.tif": lambda path, grey: tifffile.imwrite(
        path, whole(1 - grey, 65535), photometric="miniswhite"
    ),
    "white-is-zero-8-bit.tif": lambda path, grey: tifffile.imwrite(
        path, whole(1 - grey, 255, np.uint8), photometric="miniswhite"
    ),
    "signed.tif": lambda path, grey: tifffile.imwrite(path, np.int16(whole(grey, 65535, int) - 32768)),
    "float-1.tif": lambda path, grey: tifffile.imwrite(path, np.float64(grey)),
    "float-255.tif": lambda path, grey: tifffile.imwrite(path, np.float32(grey * 255)),
    "float-4095.tif": lambda path, grey: tifffile.imwrite(path, np.float32(grey * 4095)),
    "float-signed.tif": lambda path, grey: tifffile.imwrite(path, np.float32(2 * grey - 1)),
    "lossless.webp": lambda path, grey: eight_bits(grey).save(path, lossless=True),
    "lossless.jp2": lambda path, grey: eight_bits(grey).save(path),
    "grey.gif": lambda path, grey: eight_bits(grey).save(path),
}


@pytest.fixture(scope="module")
def grey():
    return render(Capture(0, 3, 1, 1)).image


@pytest.mark.parametrize("name", SAVED)
def test_one_capture_gives_one_code(name, grey, tmp_path, command):
    eight_bits(grey).save(reference := tmp_path / "reference.png")
    SAVED[name](tmp_path / name, grey)
    assert json.loads(command("compare", reference, tmp_path / name, "--json")[1])["distance"] < 0.01


def test_deep_colour_keeps_every_level(tmp_path):
    cv2.imwrite(tmp_path / "ramp.png", colours(np.arange(4096, dtype=np.uint16).reshape(64, 64)))
    assert len(np.unique(fvlib.read_image(tmp_path / "ramp.png"))) == 4096


def test_every_picture_and_page_that_is_left_out_is_named(grey, tmp_path, command):
    for finger in "ab":
        (tmp_path / finger).mkdir()
        eight_bits(grey).save(tmp_path / finger / "1.jfif")
    tifffile.imwrite(tmp_path / "a/2.tif", whole(np.stack([grey] * 5), 4095))
    (tmp_path / "b/2.heic").touch()
    (tmp_path / "b/notes.txt").touch()
    data = fvlib.load_dataset(tmp_path)
    assert len(data) == 3 and set(data.left_out) == {"a/2.tif, pages 2-5", "b/2.heic"}
    assert all(name in " ".join(data.notes) for name in data.left_out)
    assert "pages 2-5" in command("compare", tmp_path / "a/2.tif", tmp_path / "b/1.jfif")[2]
