"""The public names take what users have at hand, and refuse what would give a wrong number."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import fvlib
from fvlib import stages
from fvlib.data.loading import synthetic_dataset
from fvlib.data.synthetic import Capture, render
from fvlib.methods.table import get_method
from fvlib.settings import Settings


@pytest.fixture(scope="module")
def images():
    return [render(Capture(0, finger, session, 1)).image for finger, session in ((0, 1), (0, 2), (1, 1))]


@pytest.mark.parametrize("distance", [fvlib.shifted_hamming, fvlib.miura_distance, fvlib.elastic_distances])
def test_a_matcher_takes_a_stack_a_list_or_one_template(distance, images):
    if distance is fvlib.elastic_distances:
        stack = fvlib.elastic_templates(images)
    else:
        stack = fvlib.segment([fvlib.extract_roi(image) for image in images], "wide-line")
    matrix = distance(stack, stack)
    assert np.array_equal(distance(list(stack), list(stack)), matrix)
    assert np.array_equal(distance(stack[0], stack), matrix[0])
    assert np.array_equal(distance(stack, stack[2]), matrix[:, 2])
    assert distance(stack[0], stack[1]) == matrix[0, 1] < matrix[0, 2]


def test_a_region_brings_its_mask_and_its_kind(images):
    unrolled = fvlib.extract_roi(images[0], (48, 112), unrolled=True)
    template = fvlib.ridge_templates([unrolled.image], [unrolled.mask])[0]
    assert np.array_equal(fvlib.ridge_templates(unrolled), template)
    assert np.array_equal(fvlib.elastic_templates(images[0]), template)
    with pytest.raises(fvlib.InputError, match="unrolled=True"):
        fvlib.ridge_templates([unrolled, fvlib.extract_roi(images[0], (48, 112))])


def test_the_stages_regions_are_taken_if_they_are_of_the_right_kind():
    study = stages.Study(synthetic_dataset(1, 1), Settings())
    plain, unrolled = stages.regions(study), stages.regions(study, unrolled=True)
    assert np.array_equal(fvlib.segment(plain, "gabor"), fvlib.segment(plain.images, "gabor", plain.masks))
    with pytest.raises(fvlib.InputError, match="unrolled=False"):
        fvlib.segment(unrolled, "gabor")


def test_a_path_may_be_text(images, tmp_path):
    Image.fromarray(np.uint8(255 * images[0])).save(path := str(tmp_path / "a.png"))
    image = fvlib.read_image(path)
    assert np.array_equal(fvlib.find_finger(path), fvlib.find_finger(image))
    assert np.array_equal(fvlib.elastic_templates([path, image]), [fvlib.elastic_templates(path)] * 2)


def test_regions_of_unlike_sizes_are_named(images):
    with pytest.raises(fvlib.InputError, match="one size"):
        fvlib.segment([images[0], images[0][1:]], "gabor")


@pytest.mark.parametrize(
    ("name", "shape", "unrolled"),
    [("elastic-ridges", (48, 112), False), ("gabor", (39, 146), True), ("gabor", (83, 221), False)],
)
def test_a_stage_refuses_regions_of_another_kind(name, shape, unrolled):
    regions = stages.regions(stages.Study(synthetic_dataset(1, 1), Settings()), "all", shape, unrolled)
    with pytest.raises(fvlib.InputError, match="regions_for"):
        stages.encode(get_method(name, Settings()), regions)


def test_importing_fvlib_loads_nothing_and_reaches_every_documented_module():
    program = """if True:
        import sys, fvlib
        assert "numpy" not in sys.modules
        fvlib.cache.use_cache, fvlib.stages.run, fvlib.methods.get_method, fvlib.settings.make_settings
        fvlib.data.synthetic.Scanner, fvlib.data.loading.synthetic_dataset
        fvlib.evaluation.measures.field_measures
        assert not {"torch", "matplotlib"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", program], check=True)
