import numpy as np
import pytest
from cells import plain
from hypothesis import given, settings, strategies as st
from pytest import approx

import fvlib
from fvlib.matching import subregion
from fvlib.matching.keypoints import pair_keypoints
from fvlib.matching.subregion import Features, every_pair, global_distances, local_distances
from fvlib.veins.curvature import difference_and_orientation
from fvlib.veins.multi_feature import CODES, prefilter, shape_variant, vein_code
from fvlib.veins.sift import Keypoints, joined_keypoints, listed_keypoints


def find_keypoints(images, masks):
    return joined_keypoints([listed_keypoints(images, masks)])


def random_features(rng, counts, shape, values):
    """Keypoints on a half-pixel grid, so that many tie in how far they moved, and some lie in corners."""
    size = len(counts), max(counts)
    positions = rng.integers(2 * np.array(shape) - 1, size=(*size, 2)) / 2
    cornered = rng.random(size) < 0.3
    positions[cornered] = rng.integers(2, size=(cornered.sum(), 2)) * (np.array(shape) - 1)
    descriptors = rng.integers(256, size=(*size, 128), dtype=np.uint8)
    codes = np.stack([rng.integers(n, size=(len(counts), *shape), dtype=np.uint8) for n in values], axis=1)
    return Features(codes, Keypoints(np.array(counts), positions.astype(np.float32), descriptors))


def plain_distances(gallery, probe, windows, max_shift, trim):
    points = [
        (k.positions[: k.counts], k.descriptors[: k.counts]) for k in (gallery.keypoints, probe.keypoints)
    ]
    centres, sift = plain("08").keypoint_pairs(*points)
    distances = [sift]
    for a, b, window in zip(gallery.codes, probe.codes, windows, strict=True):
        local = plain("08").subregions(a, b, centres, window, max_shift)
        distances.append(plain("08").global_match(a, b, trim) if local is None else local)
    return distances


@settings(max_examples=80)
@given(data=st.data())
def test_local_distances_are_the_papers_equations(data):
    shape = data.draw(st.tuples(st.sampled_from([3, 9, 63, 64, 65, 130]), st.integers(3, 30)))
    windows = [data.draw(st.tuples(*(st.integers(1, size + 9) for size in shape))) for _ in range(2)]
    max_shift = data.draw(st.tuples(st.integers(0, 3), st.integers(0, 3)))
    counts = data.draw(st.lists(st.sampled_from([0, 1, 5, 26]), min_size=2, max_size=2))
    found = random_features(np.random.default_rng(data.draw(st.integers(0, 999))), counts, shape, (2, 8))
    fast = local_distances(found, found, np.array([[0, 1]]), windows, max_shift, (1, 1))
    assert fast[0] == approx(plain_distances(found[0], found[1], windows, max_shift, (1, 1)), abs=1e-12)


@pytest.mark.parametrize("shape", [(83, 221), (90, 201)])
def test_at_the_papers_sizes_and_across_tiles(shape, monkeypatch):
    monkeypatch.setattr(subregion, "RUN", 2)
    rng, windows = np.random.default_rng(0), [(50, 110), (30, 50)]
    gallery, probes = (
        random_features(rng, [40, 0], shape, (2, 8)),
        random_features(rng, [9, 60, 30], shape, (2, 8)),
    )
    expected = [
        plain_distances(gallery[g], probes[p], windows, (5, 5), (10, 20)) for g, p in np.ndindex(2, 3)
    ]
    assert local_distances(gallery, probes, every_pair(2, 3), windows) == approx(
        np.array(expected), abs=1e-12
    )


@given(data=st.data())
def test_global_matching_slides_the_trimmed_probe(data):
    shape = data.draw(st.tuples(st.integers(1, 140), st.integers(1, 12)))
    trim = data.draw(st.tuples(*(st.integers(0, (size - 1) // 2) for size in shape)))
    codes = np.random.default_rng(0).integers(data.draw(st.sampled_from([2, 4, 8])), size=(2, *shape))
    assert global_distances(codes, codes, np.array([[0, 1]]), trim) == plain("08").global_match(*codes, trim)


@pytest.mark.parametrize(
    ("value", "pairs", "message"),
    [(8, [[0, 0]], "0 to 7"), (0.5, [[0, 0]], "0 to 7"), (1, [[0, 1]], "pairs")],
)
def test_what_a_kernel_would_misread_is_refused(value, pairs, message):
    codes = np.full((1, 30, 50), value)
    with pytest.raises(fvlib.InputError, match=message):
        global_distances(codes, codes, np.array(pairs))


def test_keypoints_lie_on_their_blobs_and_a_flat_image_has_none():
    y, x = np.indices((83, 221))
    blob = 1 - np.exp(-((y - 30) ** 2 + (x - 150) ** 2) / 50)
    found = find_keypoints(np.stack([blob, 0 * blob]), np.ones((2, 83, 221), bool))
    assert found.counts[1] == 0 and abs(found.positions[0, : found.counts[0]] - (30, 150)).max(1).min() < 0.1
    pairing = pair_keypoints(found, found, every_pair(2, 2))
    assert pairing.distances == approx([0, *[np.sqrt(2)] * 3], abs=1e-7) and not pairing.counts[1:].any()


@given(seed=st.integers(0, 999))
def test_the_orientation_code_is_equation_4(seed):
    image = np.random.default_rng(seed).random((9, 12))
    kappa = np.array([plain("01").curvature(image, 1.2, angle) for angle in plain("01").EIGHT])
    differences = kappa - np.roll(kappa, 4, axis=0)
    greatest, direction = difference_and_orientation(image[None], 1.2, valleys_only=False)
    assert greatest[0] == approx(differences.max(axis=0))
    # On a mirrored border, directions tie to within rounding.
    assert np.array_equal(direction[0, 1:-1, 1:-1], differences.argmax(axis=0)[1:-1, 1:-1])


@pytest.mark.parametrize("j", range(1, 9))
def test_a_dark_line_is_shape_and_has_its_normal_as_orientation(j):
    y, x = np.indices((83, 83)) - 41
    line = np.exp(-((x * np.cos(j * np.pi / 8) - y * np.sin(j * np.pi / 8)) ** 2) / 18)[None]
    masks = np.ones(line.shape, bool)
    assert vein_code("orientation", 0.6 - 0.2 * line, masks)[0, 41, 41] == j - 1
    dark, bright = ((0.6 + sign * 0.2 * line).astype(np.float32) for sign in (-1, 1))
    assert np.array_equal(shape_variant(dark, masks), vein_code("difference-curvature", dark, masks))
    for otsu in (False, True):
        assert (
            shape_variant(dark, masks, otsu)[0, 41, 41] and not shape_variant(bright, masks, otsu)[0, 41, 41]
        )
        assert shape_variant(bright, masks, otsu, valleys_only=False)[0, 41, 41]


@pytest.mark.parametrize("name", CODES)
def test_a_constant_image_has_an_empty_code(name):
    flat = prefilter(np.full((1, 83, 221), 0.4, np.float32))
    assert not vein_code(name, flat, np.ones(flat.shape, bool)).any()


def test_the_prefilter_is_five_by_five():
    bell = np.exp(-(np.arange(-2, 3) ** 2) / 18)
    assert prefilter(np.pad([[1.0]], 4)) == approx(np.pad(np.outer(bell, bell) / bell.sum() ** 2, 2))
