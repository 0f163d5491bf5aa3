"""Time each feature at a usual size and at ten times it: python benchmarks/features.py [FEATURE ...]

A function is timed after a first call, and a command as a whole process. "Growth" is the function's time at
the larger size over that at the smaller. It should be 10 at most, or 100 where pairs of images dominate.
"""

import io
import shutil
import sys
import time
from contextlib import redirect_stderr
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from processes import FVLIB, duration, run
from tabulate import tabulate

import fvlib
from fvlib.data.loading import synthetic_dataset
from fvlib.report.record import hardware

SUBJECTS, PROBES, MAPS = 6, 1000, 2  # the usual size; a subject has 2 fingers of 4 images
ENROLLED = 100  # fingers that each probe of the score file meets
FINGER = "001f1"


@dataclass(frozen=True)
class Inputs:
    folder: Path
    scale: int

    def __truediv__(self, name):
        return self.folder / name

    @property
    def images(self):
        return sorted(self.folder.glob("scans/*/*/*.png"))

    def fresh(self, name):
        """A path with nothing at it."""
        shutil.rmtree(self / "outputs", ignore_errors=True)
        (self / "outputs").mkdir()
        return self / "outputs" / name


def write_inputs(folder, scale):
    inputs, rng = Inputs(folder, scale), np.random.default_rng(0)
    for sample in synthetic_dataset(SUBJECTS * scale, images=2, seed=2).samples:
        path = inputs / f"scans/{sample.finger.replace('/', '')}/session{sample.session}/{sample.sample}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(255 * sample.read())).save(path, compress_level=1)
    few = (f"{path.relative_to(folder)},{path.parts[-3]}\n" for path in inputs.images[::4][: MAPS * scale])
    (inputs / "few.csv").write_text("".join(["path,finger\n", *few]))
    trials = product(range(ENROLLED), range(PROBES * scale))
    lines = (f"f{a} f{b % ENROLLED} p{b} {rng.normal(4 * (a == b % ENROLLED)):.6f}\n" for a, b in trials)
    (inputs / "scores.txt").write_text("".join(lines))
    enrolled(inputs).save(inputs / "gallery")
    return inputs


def enrolled(inputs):
    gallery = fvlib.Gallery(far=0.01)
    gallery.enrol_dataset(fvlib.load_dataset(inputs / "scans"))
    return gallery


def flags(options):
    return [f"--{name}" + f"={value}" * (value is not True) for name, value in options.items()]


# Each feature gives how much it works on, a call of its function, and the words of its command.
def enrol(inputs):
    words = "enrol", inputs / "scans", "--far", "0.01", "--out", inputs.fresh("gallery")
    return f"{len(inputs.images)} images", lambda: enrolled(inputs).save(inputs.fresh("saved")), words


def verify(inputs):
    gallery, probe = fvlib.Gallery.load(inputs / "gallery"), inputs.images[0]
    words = "verify", probe, inputs / "gallery", "--finger", FINGER
    return f"{len(inputs.images)} templates", partial(gallery.verify, FINGER, probe), words


def identify(inputs):
    gallery, probe = fvlib.Gallery.load(inputs / "gallery"), inputs.images[0]
    words = "identify", probe, inputs / "gallery"
    return f"{len(inputs.images)} templates", partial(gallery.identify, probe), words


def quality(inputs):
    def call():
        return [fvlib.capture_quality(fvlib.read_image(path)) for path in inputs.images]

    return f"{len(inputs.images)} images", call, ("inspect", inputs / "scans")


def evaluate(inputs, methods=("wide-line",), table=False, **options):
    def call():
        results = fvlib.evaluate(inputs / "scans", list(methods), **options)
        return table and results.table(inputs.fresh("table.tex"))

    words = ["evaluate", inputs / "scans", *(f"--method={name}" for name in methods)]
    words += flags(options) + ["--table", inputs.fresh("table.tex")] * table
    return f"{len(inputs.images)} images", call, words


def metrics(inputs):
    path = inputs / "scores.txt"
    return f"{ENROLLED * PROBES * inputs.scale:,} scores", partial(fvlib.metrics, path), ("metrics", path)


def export(inputs, **options):
    def call():
        return fvlib.export(inputs / "scans", inputs.fresh("called"), **options)

    words = ["export", inputs / "scans", "--out", inputs.fresh("exported"), *flags(options)]
    return f"{len(inputs.images)} images", call, words


def vein_probability(inputs):
    regions = [fvlib.extract_roi(fvlib.read_image(path)) for path in inputs.images[: MAPS * inputs.scale]]
    words = "export", inputs / "few.csv", "--method=scnn-lstm", "--model=shipped", "--out", inputs.fresh("p")
    return f"{len(regions)} images", partial(fvlib.vein_probability, regions), words


FEATURES = {
    **{feature.__name__: feature for feature in (enrol, verify, identify, quality)},
    "table": partial(evaluate, methods=("wide-line", "gabor"), table=True),
    "tune": partial(evaluate, tune=True),
    "folds": partial(evaluate, folds=4),
    "open-set": partial(evaluate, protocol="open-set"),
    "fusion": partial(evaluate, methods=("wide-line+gabor",)),
    "metrics": metrics,
    "export": export,
    "export-roi-none": partial(export, roi="none"),
    "vein_probability": vein_probability,
}


def measured(feature, inputs):
    size, call, words = feature(inputs)
    with redirect_stderr(io.StringIO()):
        if inputs.scale == 1:
            call()
        start = time.perf_counter()
        call()
    return size, time.perf_counter() - start, run(FVLIB, *words)[0]


def main(*names):
    rows = []
    with TemporaryDirectory() as scratch:
        sizes = [write_inputs(Path(scratch, str(scale)), scale) for scale in (1, 10)]
        for name in names or FEATURES:
            (size, *usual), (_, *larger) = (measured(FEATURES[name], inputs) for inputs in sizes)
            rows.append([name, size, *map(duration, [*usual, *larger]), f"{larger[0] / usual[0]:.1f} ×"])
    headings = ["Feature", "Usual size", "Function", "Command", "Function, 10 ×", "Command, 10 ×", "Growth"]
    print(hardware(), tabulate(rows, headings, "github"), sep="\n\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
