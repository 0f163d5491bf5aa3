import shutil

import numpy as np
import pytest

import fvlib
from fvlib import cache, stages
from fvlib.cache import cached, caching
from fvlib.settings import Settings
from fvlib.storage import atomic


@pytest.fixture
def scale(tmp_path):
    @cached
    def function(values, factor):
        function.calls += 1
        return (values * factor).T

    function.calls = 0
    with caching(tmp_path / "cache"):
        yield function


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


def test_a_changed_source_file_misses(scale, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE", shutil.copytree(cache.PACKAGE, tmp_path / "fvlib"))
    monkeypatch.setattr(cache, "source_digest", cache.source_digest.__wrapped__)
    scale(np.ones(3), 2)
    (tmp_path / "fvlib/veins/gabor.py").write_text("changed")
    scale(np.ones(3), 2)
    assert scale.calls == 2


def test_a_changed_image_misses(scanned, tmp_path):
    study = stages.Study(fvlib.load_dataset(shutil.copytree(scanned, tmp_path / "scans")), Settings())
    with caching(tmp_path / "cache"):
        before = stages.regions(study)
        shutil.copy(study.data.samples[5].source, study.data.samples[0].source)
        after = stages.regions(study)
    assert np.array_equal(after.images[0], before.images[5])
    assert after.duplicate_notes == ["The same picture: finger1/session1/1.png, finger2/session1/2.png"]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "results.csv").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as partial:
        partial.write_text("half")
        raise OSError("disk full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
