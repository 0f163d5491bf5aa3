import numpy as np
import pytest
import reference
from hypothesis import given, settings, strategies as st
from scipy import ndimage

import fvlib
from fvlib.data.synthetic import Capture, render
from fvlib.regions.align import align
from fvlib.regions.outline import mask_outline
from fvlib.regions.roi import ROIS
from fvlib.veins.baselines import BASELINES, thicken
from fvlib.veins.curvature import connect_centres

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
    expected = getattr(reference, name.replace("-", "_"))(image, **parameters)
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
    assert (fvlib.segment(image, "mean-curvature") == reference.mean_curvature(image, 2 * sigma, 0)).all()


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
