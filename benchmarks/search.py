"""One probe among 100,000 templates: python benchmarks/search.py time|agreement [FOLDER]

`time` is a case of `ratios.py`. `agreement` compares the first candidates with those of an exhaustive search.
100 synthetic fingers are enrolled. Drawing the others would take hours, so each is a new mosaic of four
strips, from 300 further fingers, as they are or flipped.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from processes import peak_gib

import fvlib
from fvlib.data import Capture, render
from fvlib.galleries.enrolled import Entry

TEMPLATES, ENROLLED, POOL = 100_000, 100, 300
PROBES = 120  # whose exhaustive searches take 10 to 20 minutes
MOST_GIB, LEAST_AGREEMENT = 2, 0.995


def image(finger, session):
    return render(Capture(19, finger, session, 1)).image


def write_gallery(path):
    gallery, rng = fvlib.Gallery(), np.random.default_rng(0)
    for finger in range(ENROLLED):
        gallery.enrol(str(finger), image(finger, 1))
    pool = fvlib.elastic_templates([image(1000 + finger, 1) for finger in range(POOL)])
    diagonals = np.array([1, 1, -1] * 2, np.int8)
    pool = np.concatenate(
        [pool, pool[:, ::-1] * diagonals, pool[:, :, ::-1] * diagonals, pool[:, ::-1, ::-1]]
    )
    choices = np.unique(rng.integers(len(pool), size=(TEMPLATES - ENROLLED, 4)), axis=0)
    for batch in np.array_split(rng.permutation(choices), 50):
        mosaics = np.concatenate([pool[batch[:, n], :, 14 * n : 14 * n + 14] for n in range(4)], axis=2)
        mosaics = mosaics * (
            24 / np.sqrt(np.square(mosaics, dtype=np.float32).mean((1, 2, 3), keepdims=True))
        )
        gallery.add(
            [Entry(str(each), "", str(each)) for each in batch], np.int8(np.rint(mosaics).clip(-127, 127))
        )
    gallery.save(path)


def timed(path):
    """From the raw probe to the candidates. The first call also opens the gallery."""
    probes, times, start = [image(finger, 2) for finger in range(6)], [], time.perf_counter()
    gallery = fvlib.Gallery.load(path)
    for probe in probes:
        gallery.identify(probe)
        times.append(time.perf_counter() - start)
        start = time.perf_counter()
    peak, each = peak_gib(), np.median(times[1:])
    note = f"{each:.2f} s a probe among {len(gallery):,}, in {peak:.2f} GiB (target {MOST_GIB})"
    print(
        json.dumps({"first": times[0], "each": each / len(gallery), "note": note, "missed": peak > MOST_GIB})
    )


def agreement(path):
    """Half of the probes are of enrolled fingers. The others' first candidates are near only by chance."""
    gallery, same, named = fvlib.Gallery.load(path), [], []
    probes = [image(finger, 2) for finger in range(ENROLLED - PROBES // 2, ENROLLED + PROBES // 2)]
    distances = fvlib.elastic_distances(gallery.enrolled.arrays()["codes"], fvlib.elastic_templates(probes))
    for probe, nearest in zip(probes, distances.argmin(axis=0), strict=True):
        (first,) = gallery.identify(probe, top=1)
        same.append(first.finger == gallery.enrolled.entries[nearest].finger)
        named.append(first.finger if first.match else None)
    known, unknown = np.mean(np.reshape(same, (2, -1)), axis=1)
    print(f"The exhaustive search's first candidate: {np.mean(same):.1%} (target {LEAST_AGREEMENT:.1%}).")
    print(
        f"That is {known:.1%} of {PROBES // 2} enrolled fingers' probes, and {unknown:.1%} of as many others."
    )
    right = sum(name == str(finger) for finger, name in enumerate(named, ENROLLED - PROBES // 2))
    wrong = sum(map(bool, named)) - right
    print(f"At the threshold {first.threshold:.3f}, {right} are named rightly and {wrong} wrongly.")
    print(f"The nearest template to any other finger's probe is at {distances[:, PROBES // 2 :].min():.3f}.")
    return np.mean(same) < LEAST_AGREEMENT


def main(task, folder):
    path = Path(folder, "search.gallery")
    if task == "write":
        return write_gallery(path)
    if not path.exists():  # in another process, whose memory does not count
        subprocess.run([sys.executable, __file__, "write", folder], check=True)
    return {"time": timed, "agreement": agreement}[task](path)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        sys.exit(int(main(*[*sys.argv[1:], scratch][:2]) or 0))
