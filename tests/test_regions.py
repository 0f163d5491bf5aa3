import numpy as np
import pytest
from cells import plain
from hypothesis import given, strategies as st
from PIL import Image
from scipy import ndimage

import fvlib
from fvlib.data.synthetic import Capture, Scanner, render
from fvlib.regions.align import align
from fvlib.regions.edges import STEP_COST, best_path
from fvlib.regions.ends import BRIGHTER, DARKER, DEEPEST, LINES, _mark_unlike
from fvlib.regions.lighting import even_light
from fvlib.regions.outline import Outline, mask_outline
from fvlib.regions.resize import resize

SCENE = render(Capture(5, 1, 1, 1, Scanner(background=0.04)))
PIXELS = np.rint(255 * SCENE.image).astype(np.uint8)


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def likeness(a, b):
    return np.corrcoef(a.image.ravel(), b.image.ravel())[0, 1]


@pytest.mark.parametrize(("roi", "bright"), [("traced", True), ("traced", False), ("kumar-zhou", True)])
def test_the_outline_is_the_true_one(roi, bright):
    for finger in range(10):
        scene = render(Capture(5, finger, 2, 1, Scanner(1.05 if bright else 0.04)))
        assert overlap(fvlib.find_finger(scene.image, roi), scene.finger_mask) > 0.93


@pytest.mark.parametrize("shift", [0, 35, 50])
def test_a_lamp_glowing_edges_and_an_edge_out_of_frame_do_not_mislead(shift):
    depth = ndimage.distance_transform_edt(SCENE.finger_mask)
    image = (SCENE.image + SCENE.finger_mask * np.exp(-depth / 6)).clip(0, 1)
    image, truth = (ndimage.shift(a, (shift, 0), order=0, mode="nearest") for a in (image, SCENE.finger_mask))
    image[3:10] = 1
    assert overlap(fvlib.find_finger(image), truth) > 0.95


@pytest.mark.parametrize("degrees", [-8, 8])
def test_tilt_is_removed(degrees):
    tilted = ndimage.rotate(SCENE.image, degrees, reshape=False, order=1, mode="nearest")
    assert likeness(fvlib.extract_roi(tilted), fvlib.extract_roi(SCENE.image)) > 0.85


@pytest.mark.parametrize("seed", range(5))
def test_an_edge_is_the_notebooks_best_path(seed):
    reward = np.random.default_rng(seed).random((20, 40), np.float32)
    assert np.array_equal(best_path(reward.T.copy()), plain("00").best_path(reward, STEP_COST))


@given(seed=st.integers(0, 999))
def test_beyond_an_end_all_is_darker_or_all_is_brighter(seed):
    rng = np.random.default_rng(seed)
    near = np.exp(rng.normal(0, 0.2, (DEEPEST + 4, LINES)).cumsum(axis=0)).astype(np.float32)
    middle, unlike = rng.random(LINES, np.float32), np.empty((DEEPEST, LINES), bool)
    _mark_unlike(unlike, near, middle)
    for x in range(DEEPEST):
        beyond, within = near[: max(x - 2, 1)], near[x + 4]
        darker, brighter = beyond < DARKER * within, beyond > BRIGHTER * np.maximum(within, middle)
        assert np.array_equal(unlike[x], darker.all(axis=0) | brighter.all(axis=0))


@pytest.mark.parametrize("slope", [-0.15, 0, 0.1])
def test_a_region_is_read_on_the_notebooks_grid(slope):
    top = 60 + slope * np.arange(200)
    bottom = top + 52
    outline = Outline(top, bottom, plain("00").tilt_of(top, bottom))
    assert outline.tilt == pytest.approx(np.arctan(slope))
    # Images of each pixel's own row and column show where the region was read.
    for ramp, expected in zip(
        np.indices((160, 200), np.float32), plain("00").finger_grid(top, bottom), strict=True
    ):
        region, _ = align(ramp, outline, 1 / 8, (39, 146))
        assert region[2:-2, 5:-5] == pytest.approx(expected[2:-2, 5:-5], abs=0.1)


def test_evening_the_light_is_the_notebooks_division():
    region = resize(SCENE.image[50:110], (39, 146))
    assert even_light(region) == pytest.approx(plain("00").even_light(region), abs=1e-6)


def test_moments_give_a_masks_tilt():
    y, x = np.mgrid[-60:60, -150:150]
    along, across = x * np.cos(0.2) + y * np.sin(0.2), y * np.cos(0.2) - x * np.sin(0.2)
    assert mask_outline((along / 120) ** 2 + (across / 25) ** 2 < 1).tilt == pytest.approx(0.2, abs=0.002)


def test_a_vertical_finger_is_turned_whatever_the_images_shape():
    wide = np.pad(np.rot90(SCENE.image[:, 80:240], -1), ((0, 0), (20, 20)), mode="edge")
    assert fvlib.find_finger(wide).shape == wide.shape
    assert np.array_equal(fvlib.extract_roi(wide).image, fvlib.extract_roi(np.rot90(wide)).image)


def test_a_cropped_region_is_only_turned_resized_and_scaled_to_white():
    region = resize(SCENE.image[50:110], (39, 146))
    result = fvlib.extract_roi(np.rot90(region, -1), roi="traced-plain", cropped=True)
    assert np.array_equal(result.image, region / region.max()) and result.mask.all()


def test_evening_the_light_removes_a_glow_and_keeps_a_vein():
    y, x = np.indices((39, 146))
    vein = abs(y - x / 4) < 1
    evened = even_light(0.2 * np.exp(y / 30) * np.where(vein, 0.9, 1))
    assert evened[5:-5][~vein[5:-5]] == pytest.approx(0.5, abs=0.02)
    assert evened[5:-5][vein[5:-5]].max() < 0.47


def test_a_dark_border_does_not_brighten_the_tissue_beside_it():
    region = np.full((39, 146), 0.3)
    region[:, 0] = 0
    assert even_light(region)[:, 1:] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("roi", ["traced", "kumar-zhou"])
def test_a_blank_image_is_a_failure_to_acquire(roi):
    with pytest.raises(fvlib.AcquisitionError):
        fvlib.extract_roi(np.full((100, 200), 0.3), roi=roi)


@pytest.mark.parametrize(
    "image",
    [np.linspace(0, 1, 200) * np.ones((100, 1)), np.random.default_rng(0).normal(0.3, 0.01, (160, 320))],
)
def test_an_empty_scanner_is_a_failure_to_acquire(image):
    with pytest.raises(fvlib.AcquisitionError, match="no finger"):
        fvlib.extract_roi(image)


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        *((f"x.{suffix}", Image.fromarray(PIXELS)) for suffix in ("bmp", "png", "tif", "pgm")),
        *(("x.png", Image.fromarray(PIXELS).convert(mode)) for mode in ("RGB", "RGBA", "P")),
        *(
            (f"x.{suffix}", Image.fromarray(PIXELS.astype(np.uint16) * 257))
            for suffix in ("png", "tif", "pgm")
        ),
    ],
)
def test_every_lossless_form_reads_the_same(tmp_path, name, picture):
    picture.save(tmp_path / name)
    image = fvlib.read_image(tmp_path / name)
    assert image.dtype == np.float32 and np.array_equal(image, SCENE.image)


def test_twelve_bits_and_exif_rotation(tmp_path):
    Image.fromarray(PIXELS.astype(np.uint16) * 16).save(tmp_path / "12.png")
    assert fvlib.read_image(tmp_path / "12.png") == pytest.approx(SCENE.image, abs=0.004)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / "turned.png", exif=exif)
    assert np.array_equal(fvlib.read_image(tmp_path / "turned.png"), SCENE.image)


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5 8000 7000 255\n")
    with pytest.raises(fvlib.AcquisitionError, match="50 megapixels"):
        fvlib.read_image(tmp_path / "huge.pgm")


NUISANCES = {
    "plain": {},
    "saturated edges": {"edges": 3},
    "dim edges": {"edges": -0.6},
    "a second finger": {"neighbour": True},
    "a lamp": {"lamp": True},
    "housing": {"housing": True},
    "an edge out of frame": {"offset": 45},
    "a fingertip": {"fingertip": 110},
    "tilted down": {"tilt": 20},
    "tilted up, with a tip": {"tilt": -20, "fingertip": 120},
}


@pytest.mark.parametrize("nuisance", NUISANCES)
@pytest.mark.parametrize("background", [0.04, 0.18, 0.8, 1.05])
def test_the_outline_holds_on_any_scanner(background, nuisance):
    if nuisance == "saturated edges" and background > 0.5:
        background = 0.1  # white edges against white have no outline
    for finger in range(4):
        scene = render(Capture(11, finger, 1, 1, Scanner(background, **NUISANCES[nuisance])))
        assert overlap(fvlib.find_finger(scene.image), scene.finger_mask) > 0.85


@pytest.mark.parametrize("length", [200, 700, 2000])
@pytest.mark.parametrize("turns", [0, -1])
def test_resolution_and_orientation_do_not_matter(length, turns):
    image, truth = (
        np.rot90(resize(a, (length // 2, length)), turns) for a in (SCENE.image, SCENE.finger_mask)
    )
    assert overlap(fvlib.find_finger(image), truth > 0.5) > 0.95
    assert likeness(fvlib.extract_roi(image), fvlib.extract_roi(SCENE.image)) > 0.97


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_fingertip_fixes_the_position_along_the_finger(mirror):
    image = render(Capture(5, 1, 1, 1, Scanner(0.04, fingertip=130))).image
    pulled_back = np.hstack([image[:, 40:], np.random.default_rng(0).normal(0.04, 0.012, (160, 40))])
    first, second = (fvlib.extract_roi(each[:, ::mirror]) for each in (image, pulled_back))
    shared = first.mask & second.mask
    assert np.corrcoef(first.image[shared], second.image[shared])[0, 1] > 0.9


@pytest.mark.parametrize("cropped", [False, True])
@pytest.mark.parametrize("background", [0.04, 0.5, 1.05])
@pytest.mark.parametrize("parts", [{}, {"lamp": True}, {"housing": True}, {"lamp": True, "housing": True}])
def test_a_scanner_with_no_finger_gives_no_region(background, parts, cropped):
    image = render(Capture(0, 0, 1, 1, Scanner(background, empty=True, **parts))).image
    with pytest.raises(fvlib.AcquisitionError):
        fvlib.extract_roi(image[30:130, 30:] if cropped else image, cropped=cropped)


@pytest.mark.parametrize("scale", [16, 4095 / 255, 256])
def test_twelve_bits_give_the_same_code(tmp_path, scale):
    Image.fromarray(np.rint(PIXELS * float(scale)).astype(np.uint16)).save(tmp_path / "12.png")
    regions = [fvlib.extract_roi(image) for image in (fvlib.read_image(tmp_path / "12.png"), PIXELS)]
    first, second = (fvlib.segment(r.image, "wide-line", r.mask) for r in regions)
    assert (first != second).mean() <= (0 if scale % 1 == 0 else 0.002)  # rescaling to 4095 rounds


@pytest.mark.parametrize("noise", [0, 0.002, 0.01])
@pytest.mark.parametrize("cropped", [False, True])
def test_smooth_shading_is_no_tissue(noise, cropped):
    y, x = np.mgrid[-80:80, -160:160]
    rod, glow = (
        0.05 + 0.7 * np.sqrt((1 - (y / 45) ** 2).clip(0)),
        0.8 * np.exp(-((y / 64) ** 2) - (x / 200) ** 2),
    )
    for image in (rod, glow):
        pixels = np.rint(255 * np.random.default_rng(0).normal(image, noise)).clip(0, 255).astype(np.uint8)
        with pytest.raises(fvlib.AcquisitionError):
            fvlib.extract_roi(pixels, cropped=cropped)
