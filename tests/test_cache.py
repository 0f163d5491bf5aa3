import shutil
import subprocess
import sys
from functools import partial, wraps

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import fvlib
from fvlib import stages
from fvlib.cache import use_cache
from fvlib.compute.place import Compute
from fvlib.compute.store import library_versions, remember
from fvlib.data import synthetic
from fvlib.data.loading import synthetic_dataset
from fvlib.evaluation.scores import Scores
from fvlib.files.digests import digest
from fvlib.files.storage import atomic
from fvlib.methods.table import get_method
from fvlib.settings import Settings
from fvlib.veins import ridges
from fvlib.veins.baselines import BASELINES


@pytest.fixture
def scale(tmp_path):
    def function(values, factor):
        remembered.calls += 1
        return (values * factor).T

    remembered = partial(remember, Compute(cache=tmp_path / "cache"), function)
    remembered.calls = 0
    return remembered


def test_only_the_same_inputs_hit(scale):
    values = np.arange(6).reshape(2, 3)
    assert np.array_equal(scale(values, 2), scale(values.copy(), 2)) and scale.calls == 1
    for other in [(values, 3), (values + 1, 2), (values.reshape(3, 2), 2), (values.view(np.uint64), 2)]:
        scale(*other)
    assert scale.calls == 5


def test_a_damaged_entry_is_recomputed(scale, tmp_path):
    scale(np.ones(50), 2)
    (entry,) = (tmp_path / "cache").iterdir()
    entry.write_bytes(entry.read_bytes()[:-8])
    assert (scale(np.ones(50), 2) == 2).all() and scale.calls == 2


def test_another_version_of_a_library_misses(scale, monkeypatch):
    scale(np.ones(3), 2)
    monkeypatch.setitem(library_versions(), "numpy", "9.9")
    scale(np.ones(3), 2)
    assert scale.calls == 2


@pytest.fixture
def encoded(tmp_path):
    """A digest of a method's templates for a few synthetic images, by a new cache or with none."""

    def encode(name, cache=tmp_path):
        study = stages.Study(synthetic_dataset(1, 1), Settings(), Compute(cache=cache))
        method = get_method(name, study.settings)
        return digest(stages.encode(method, stages.regions_for(study, method)).codes)

    return encode


@pytest.mark.parametrize(
    ("name", "constant", "value"),
    [
        ("elastic-ridges", "veins.ridges.ALONG", 0.1),  # in a function that the cached one calls
        ("gabor", "regions.lighting.LIGHT_SCALE", (0.5, 0.5)),  # an earlier stage's
        ("gabor", "data.synthetic.VEIN_LAYERS", None),  # behind a sample's method, and in a memo
    ],
)
def test_a_constant_that_is_changed_and_put_back_is_followed(encoded, monkeypatch, name, constant, value):
    with monkeypatch.context() as patch:
        patch.setattr(f"fvlib.{constant}", value or synthetic.VEIN_LAYERS[::-1])
        changed = encoded(name)
    assert changed != encoded(name) == encoded(name, cache=None)


def test_a_function_that_the_user_puts_in_place_is_followed(encoded, monkeypatch):
    def blurred(sigma):
        @wraps(ridges.flatten)
        def flatten(*arguments):
            return gaussian_filter(original(*arguments), sigma)

        return flatten

    original, found = ridges.flatten, []
    for flatten in (blurred(1), blurred(2), original):
        monkeypatch.setattr(ridges, "flatten", flatten)
        found.append(encoded("elastic-ridges"))
    assert len(set(found)) == 3 and found[-1] == encoded("elastic-ridges", cache=None)


def test_a_memo_does_not_outlive_its_constant(monkeypatch):
    sample, scores = synthetic_dataset(1, 1).samples[0], Scores(np.arange(30.0), 20 + np.arange(99.0))
    first = digest(sample.read()), stages.rates(scores)
    with monkeypatch.context() as patch:
        patch.setattr(synthetic, "VEIN_LAYERS", synthetic.VEIN_LAYERS[::-1])
        patch.setattr("fvlib.evaluation.intervals.REPLICATES", 50)
        assert digest(sample.read()) != first[0] and stages.rates(scores) != first[1]
    assert (digest(sample.read()), stages.rates(scores)) == first


def test_a_cache_is_a_folder_as_a_shell_would_name_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert (Compute(cache="~/kept").cache, Compute(cache="").cache) == (tmp_path / "kept", None)
    with pytest.raises(fvlib.InputError, match="is a file"):
        Compute(cache=__file__)


def test_a_table_of_defaults_counts_and_an_unrelated_module_does_not(encoded, tmp_path, monkeypatch):
    first, entries = encoded("gabor"), set(tmp_path.iterdir())
    monkeypatch.setattr("fvlib.veins.ridges.ALONG", 0.1)
    monkeypatch.setattr("fvlib.evaluation.intervals.REPLICATES", 5)
    assert encoded("gabor") == first and set(tmp_path.iterdir()) == entries
    monkeypatch.setitem(BASELINES["gabor"].defaults, "wavelength", 14)
    assert encoded("gabor") != first


def test_another_process_finds_the_same_entries(encoded, tmp_path):
    encoded("wide-line")
    entries = set(tmp_path.iterdir())
    program = f"""if True:
        import fvlib
        study = fvlib.stages.Study(fvlib.data.synthetic_dataset(1, 1), fvlib.settings.Settings())
        fvlib.cache.use_cache({str(tmp_path)!r})
        for name in ("wide-line", "mean-curvature"):
            fvlib.stages.encode(fvlib.methods.get_method(name, study.settings), fvlib.stages.regions(study))
    """
    subprocess.run([sys.executable, "-c", program], check=True)
    assert len(set(tmp_path.iterdir()) - entries) == 1


def test_a_public_function_keeps_nothing_and_calls_no_cluster(tmp_path, monkeypatch):
    use_cache(tmp_path)
    monkeypatch.setattr("fvlib.compute.cluster.connection", lambda _: pytest.fail("a cluster was called"))
    templates = fvlib.elastic_templates([sample.read() for sample in synthetic_dataset(1, 1).samples])
    assert fvlib.elastic_distances(templates, templates).shape == (4, 4) and not list(tmp_path.iterdir())


def test_a_changed_image_misses(scanned, tmp_path):
    data = fvlib.load_dataset(shutil.copytree(scanned, tmp_path / "scans"))
    study = stages.Study(data, Settings(), Compute(cache=tmp_path / "cache"))
    before = stages.regions(study)
    shutil.copy(data.samples[5].source, data.samples[0].source)
    after = stages.regions(study)
    assert np.array_equal(after.images[0], before.images[5])
    assert after.duplicate_notes == ["The same picture: finger1/session1/1.png, finger2/session1/2.png"]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "results.csv").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as partial:
        partial.write_text("half")
        raise OSError("disk full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
