import json
import sys

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from fvlib.cache import use_cache
from fvlib.commands.cli import main
from fvlib.commands.reproduce import reproduce
from fvlib.data.synthetic import Capture, render

SHORT = {
    **{"directions": 2, "sequence_length": 3, "steps": 30, "validate_every": 15, "validation_pixels": 100},
    **{
        "sweep_lengths": "1,3",
        "sweep_steps": 5,
        "sweep_fingers": 2,
        "sweep_images": 4,
        "side_steps": 5,
        "timing_images": 1,
        "halves": 2,
        "seeds": 2,
    },
}

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_cache_outlives_a_test():
    yield
    use_cache(None)


@pytest.fixture(scope="session")
def scanned(tmp_path_factory):
    """8 synthetic fingers × 2 sessions × 2 images, as a user's folder. Tests change only copies."""
    folder = tmp_path_factory.mktemp("data") / "手指 scans {1}"
    for finger, session, image in np.ndindex(8, 2, 2):
        path = folder / f"finger{finger + 1}" / f"session{session + 1}" / f"{image + 1}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        pixels = render(Capture(7, finger, session + 1, image + 1)).image
        Image.fromarray(np.rint(255 * pixels).astype(np.uint8)).save(path)
    return folder


@pytest.fixture(scope="session")
def run_folder(scanned, tmp_path_factory):
    """A very short run of every notebook on `scanned`, with another environment's kernel in the way."""
    home = tmp_path_factory.mktemp("home")
    other_kernel = home / "kernels/python3/kernel.json"
    other_kernel.parent.mkdir(parents=True)
    other_kernel.write_text(json.dumps({"argv": ["false"], "display_name": "Other", "language": "python"}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_PATH", str(home))
        return reproduce(str(scanned), "quick", home / "运行 {one} 🖐", SHORT)


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `fvlib ...`, and return its status, output and errors."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["fvlib", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def metrics(command, tmp_path):
    """The result for files with these texts, or the error."""

    def run(*texts, options=()):
        paths = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        status, output, errors = command("metrics", *paths, *options, "--json")
        assert status == 0 or (status, errors.count("\n")) == (2, 1)
        return errors if status else json.loads(output)

    return run
