"""Check the outline on real images: python benchmarks/regions.py NUPT [PEER_PYTHON]

It saves nupt again in several forms, and gives the best baseline's cross-pairs EER on each. With the Python
of an environment that holds bob.bio.vein, it also times reading an image and extracting its region.
"""

import subprocess
import sys
import timeit
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import fvlib
from fvlib import stages
from fvlib.methods.table import get_method
from fvlib.settings import Settings

FORMS = {
    "unchanged": lambda image: image,
    "mirrored": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "transposed": lambda image: image.transpose(Image.Transpose.TRANSPOSE),
    "halved": lambda image: image.reduce(2),
    "doubled": lambda image: image.resize((2 * image.width, 2 * image.height)),
    "gamma 0.6": lambda image: image.point(lambda v: round(255 * (v / 255) ** 0.6)),
    "gamma 1.6": lambda image: image.point(lambda v: round(255 * (v / 255) ** 1.6)),
}
TARGET_POINTS, TARGET_RATIO = 2, 10
PEER = """
import sys, timeit, numpy
from PIL import Image
from bob.bio.vein.preprocessor import HuangNormalization, LeeMask

def region(path):
    image = numpy.rot90(numpy.asarray(Image.open(path)))
    HuangNormalization()(image, LeeMask()(image))

print(min(timeit.repeat(lambda: list(map(region, sys.argv[1:])), number=1, repeat=3)))
"""


def rates_of(data, change):
    with TemporaryDirectory() as folder:
        samples = [replace(s, source=Path(folder, f"{i}.bmp")) for i, s in enumerate(data.samples)]
        for old, new in zip(data.samples, samples, strict=True):
            change(Image.open(old.source).convert("L")).save(new.source)
        study, method = (
            stages.Study(replace(data, samples=tuple(samples)), Settings()),
            get_method("wide-line", Settings()),
        )
        templates = stages.encode(method, stages.regions(study))
    return stages.rates(stages.score(method, templates, "cross-pairs"))["eer_percent"], len(
        templates.failures
    )


def main(nupt, peer=None):
    data = fvlib.load_dataset(nupt)
    results = {name: rates_of(data, change) for name, change in FORMS.items()}
    for name, (eer, failed) in results.items():
        print(f"{name:11} EER {eer:.2f}%, {failed} failed")
    moved = max(abs(eer - results["unchanged"][0]) for eer, _ in results.values())
    print(f"It moves by {moved:.2f} points at most (target {TARGET_POINTS}).")
    if not peer:
        return moved > TARGET_POINTS
    paths = [sample.source for sample in data.samples[::8]]
    theirs = float(subprocess.check_output([peer, "-W", "ignore", "-c", PEER, *paths]))
    ours = min(
        timeit.repeat(lambda: [fvlib.extract_roi(fvlib.read_image(p)) for p in paths], number=1, repeat=3)
    )
    print(
        f"One image at a time: {1e3 * ours / len(paths):.2f} ms, and bob {1e3 * theirs / len(paths):.1f} ms."
    )
    print(f"Ratio {theirs / ours:.1f} (target {TARGET_RATIO}).")
    return moved > TARGET_POINTS or theirs / ours < TARGET_RATIO


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
