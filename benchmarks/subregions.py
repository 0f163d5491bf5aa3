"""Time sub-region matching at the size of Qin et al. 2013's database A: python benchmarks/subregions.py

It takes several minutes: 4,260 synthetic images, and all three scores for 2.28 million pairs.
"""

import sys
import time
from pathlib import Path

import numpy as np
from processes import peak_gib

from fvlib import stages
from fvlib.data.loading import synthetic_dataset
from fvlib.matching.subregion import WINDOW_SHIFT
from fvlib.methods.designs import DATABASE_A, trial_pairs
from fvlib.methods.matchers import choose_matcher
from fvlib.methods.qin2013 import FUSED_CODES, features_of, windows_for
from fvlib.replication.trials import design_regions
from fvlib.report.record import hardware
from fvlib.settings import Settings

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from cells import plain

TARGET_RATIO, TARGET_MINUTES, TARGET_GIB = 50, 15, 4
NOTEBOOK = plain("08")
WINDOWS = windows_for(FUSED_CODES)


def plain_scores(gallery, probe):
    points = [
        (k.positions[: k.counts], k.descriptors[: k.counts]) for k in (gallery.keypoints, probe.keypoints)
    ]
    centres, sift = NOTEBOOK.keypoint_pairs(*points)
    codes = zip(gallery.codes, probe.codes, WINDOWS, strict=True)
    return [sift, *(NOTEBOOK.subregions(a, b, centres, window, WINDOW_SHIFT) for a, b, window in codes)]


def main():
    start = time.perf_counter()
    rois = design_regions(stages.Study(synthetic_dataset(213, 5, seed=1), Settings()), DATABASE_A)
    found = features_of(rois, FUSED_CODES)
    pairs = trial_pairs(rois.samples, DATABASE_A, np.random.default_rng(0))
    prepared = time.perf_counter()
    distances = choose_matcher(Settings(), 2013).of_pairs(found, found, pairs, WINDOWS, rois.compute)
    finished = time.perf_counter()

    few = np.linspace(0, len(pairs) - 1, 100).astype(int)
    expected = [plain_scores(found[g], found[p]) for g, p in pairs[few]]
    plain_each, each = (time.perf_counter() - finished) / len(few), (finished - prepared) / len(pairs)
    assert np.allclose(expected, distances[few])
    minutes, gib = (finished - start) / 60, peak_gib()
    print(hardware())
    print(
        f"{len(rois):,} synthetic images, {np.median(found.keypoints.counts):.0f} keypoints in the median one"
    )
    print(f"Three scores: {1e6 * each:.0f} µs a pair, and {1e3 * plain_each:.1f} ms in NumPy on one thread")
    print(f"Ratio {plain_each / each:.0f} (target {TARGET_RATIO})")
    print(f"{len(pairs):,} pairs from raw images: {minutes:.1f} minutes (target {TARGET_MINUTES})")
    print(f"Peak memory {gib:.1f} GiB (target {TARGET_GIB})")
    return plain_each / each < TARGET_RATIO or minutes > TARGET_MINUTES or gib > TARGET_GIB


if __name__ == "__main__":
    sys.exit(main())
