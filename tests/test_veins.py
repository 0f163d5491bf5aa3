import numpy as np
import pytest
from cells import plain
from hypothesis import given, settings, strategies as st
from scipy import ndimage

import fvlib
from fvlib.data.synthetic import Capture, render
from fvlib.learning.labels import unanimous_labels
from fvlib.learning.sequences import patch_view, sequence_offsets, sequence_pixels
from fvlib.regions.align import align
from fvlib.regions.outline import mask_outline
from fvlib.regions.roi import ROIS
from fvlib.veins.baselines import BASELINES, thicken
from fvlib.veins.curvature import connect_centres
from fvlib.veins.multi_feature import vein_code

each_baseline = pytest.mark.parametrize("name", BASELINES)
PARAMETERS = {
    "sigma": st.sampled_from([0.8, 1.5, 2.2]),
    "smoothing": st.sampled_from([0, 1, 1.5]),
    "reach": st.integers(2, 4),
    "radius": st.integers(2, 5),
    "tolerance": st.sampled_from([0, 1 / 255]),
    "percentile": st.sampled_from([0, 50, 70]),
    "tracks": st.integers(50, 150),
    "wavelength": st.sampled_from([4, 6]),
    "opening": st.sampled_from([3, 7]),
}


def texture(seed, shape):
    return ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), 1).astype(np.float32)


@each_baseline
@settings(max_examples=12)
@given(data=st.data())
def test_a_detector_is_its_equation(name, data):
    image = texture(
        data.draw(st.integers(0, 999)), data.draw(st.tuples(st.integers(12, 20), st.integers(12, 28)))
    )
    parameters = {key: data.draw(PARAMETERS[key]) for key in BASELINES[name].defaults}
    expected = getattr(plain("01"), name.replace("-", "_"))(image, **parameters)
    assert expected.any()
    assert (fvlib.segment(image, name, **parameters) == expected).all()


@each_baseline
@pytest.mark.parametrize("grey", [0, 0.37, 1])
def test_a_constant_image_has_no_veins(name, grey):
    assert not fvlib.segment(np.full((39, 146), grey), name).any()


@each_baseline
@pytest.mark.parametrize("degrees", [0, 45, 90, 135])
@pytest.mark.parametrize("width", [1, 1.5, 2.5])
def test_a_dark_line_fires_and_a_bright_one_does_not(name, degrees, width):
    y, x = np.mgrid[-19:20, -73:73]
    offset = y * np.cos(np.radians(degrees)) + x * np.sin(np.radians(degrees))
    line = 0.3 * np.exp(-((offset / width) ** 2) / 2)
    centre = (abs(offset) < 0.1) & (abs(y) < 10) & (abs(x) < 50)
    code = fvlib.segment(0.6 - line, name)
    if name == "repeated-line-tracking" and width > 1.5:
        code = ndimage.binary_closing(code, np.ones((3, 3)))  # its tracks run beside a wide line's centre
    assert code[centre].mean() > 0.9
    assert not fvlib.segment(0.6 + line, name)[centre].any()


def test_the_connection_step_bridges_a_gap_with_the_weaker_side():
    assert connect_centres(np.array([[[0, 3, 0, 5, 0.0]]])).tolist() == [[[0, 0, 3, 0, 0]]]


@each_baseline
def test_type_layout_and_company_do_not_change_a_code(name):
    stack = np.stack([np.rint(255 * texture(seed, (39, 146))).astype(np.uint8) for seed in range(20)])
    image, expected = stack[13], fvlib.segment(stack, name)[13]
    assert expected.any()
    for same in (image, image.astype(np.uint16) * 257, image / 255, np.ascontiguousarray(image.T).T):
        assert (fvlib.segment(same, name) == expected).all()


@each_baseline
def test_veins_stay_inside_the_mask(name):
    image, mask = texture(0, (39, 146)), np.indices((39, 146))[1] < 70
    code = fvlib.segment(image, name, mask=mask)
    assert code[mask].any() and not code[~mask].any()
    assert not fvlib.segment(image, name, mask=np.zeros_like(mask)).any()


@each_baseline
def test_a_detector_finds_the_true_veins(name):
    scene = render(Capture(0, 1, 1, 1))
    region = fvlib.extract_roi(scene.image, mask=scene.finger_mask)
    outline, margin = mask_outline(scene.finger_mask), ROIS["traced"].margin
    truth = align(scene.vein_mask.astype(np.float32), outline, margin, (39, 146))[0] > 0.5
    code = fvlib.segment(region.image, name, mask=region.mask)
    assert code[truth].mean() > 1.3 * code[~truth].mean()


def test_default_lengths_scale_with_the_rows():
    image, sigma = texture(0, (78, 100)), BASELINES["mean-curvature"].defaults["sigma"]
    assert (fvlib.segment(image, "mean-curvature") == plain("01").mean_curvature(image, 2 * sigma, 0)).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_shape_and_orientation_codes_are_the_notebooks(seed):
    image, mask = texture(seed, (30, 40)), np.indices((30, 40))[1] < 33
    shape, orientation = (
        vein_code(name, image[None], mask[None], (1.5, 2))[0]
        for name in ("difference-curvature", "orientation")
    )
    veins = plain("01").above(plain("01").greatest_difference(image, 1.5) * mask, 50)
    assert np.array_equal(shape, plain("07").thicken(veins, mask, 2))
    kappa = [plain("01").curvature(image, 1.5, angle) for angle in plain("01").EIGHT]
    inner = np.s_[1:-1, 1:-1]  # on a mirrored border, directions tie to within rounding
    assert np.array_equal(orientation[inner], plain("07").orientation_code(kappa, mask)[inner])


@pytest.mark.parametrize("votes", [4, 5, 6, 7])
def test_the_labels_are_the_notebooks_vote(votes):
    rng = np.random.default_rng(0)
    codes, mask = rng.random((7, 20, 20)) < rng.random((20, 20)), rng.random((20, 20)) < 0.8
    labels = unanimous_labels(codes.mean(axis=0), mask, votes)
    assert np.array_equal(labels, plain("01").vote(codes, mask, votes))


@pytest.mark.parametrize("degrees", [0, 22.5, 45, 60, 90, 135])
@pytest.mark.parametrize("centre", [(0, 1), (8, 9), (14, 19)])
def test_a_sequence_of_patches_is_the_notebooks(degrees, centre):
    image, labels = texture(0, (15, 20)), np.arange(300).reshape(15, 20)
    patches, answers = plain("01").labelled_patches(
        image, labels, plain("01").sequence(centre, degrees, 7, image.shape)
    )
    steps = sequence_pixels(np.array([(0, *centre)]), sequence_offsets(degrees, 7), image.shape)
    assert np.allclose(patch_view(image[None])[steps][0], patches, atol=1e-5)
    assert labels[None][steps][0].tolist() == answers


def test_thickening_draws_a_disc_in_its_own_image():
    codes = np.zeros((2, 9, 9), bool)
    codes[0, 4, 4] = True
    assert thicken(codes, np.ones_like(codes), 2).sum(axis=(1, 2)).tolist() == [13, 0]


@pytest.mark.parametrize(
    ("image", "name", "parameters", "message"),
    [
        (np.zeros((9, 9)), "gabbor", {}, "did you mean 'gabor'"),
        (np.zeros((9, 9)), "gabor", {"sigma": 1}, "unknown gabor parameter"),
        (np.zeros((9, 9)), "mean-curvature", {"sigma": -1}, "sigma must be"),
        (np.zeros((9, 9)), "gabor", {"mask": np.ones((3, 3))}, "mask"),
        (np.full((9, 9), 200.0), "gabor", {}, "rescale"),
        (np.full((9, 9), np.nan), "gabor", {}, "finite"),
        (np.zeros((9, 9, 3)), "gabor", {}, "grey image"),
    ],
)
def test_bad_input_is_named(image, name, parameters, message):
    with pytest.raises(fvlib.InputError, match=message):
        fvlib.segment(image, name, **parameters)
