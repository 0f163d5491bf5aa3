"""Time and memory of the large jobs: python benchmarks/scale.py images|notebooks

`images` takes 2,520 and 25,200 synthetic images to an EER over all pairs, in about ten minutes.
`notebooks` runs 00-06 in the `paper` profile on the whole synthetic set, in under an hour.
"""

import json
import sys
import time
from tempfile import TemporaryDirectory

from processes import FVLIB, watched
from tabulate import tabulate

from fvlib import stages
from fvlib.data.loading import synthetic_dataset
from fvlib.evaluation.measures import field_measures
from fvlib.methods.table import get_method
from fvlib.settings import Settings

IMAGES_GIB, NOTEBOOKS_GIB, NOTEBOOKS_MINUTES = 8, 6, 60


def one_size(subjects):
    settings = Settings(matcher="miura", max_shift=(2, 6))
    method, clock = get_method("maximum-curvature", settings), [time.perf_counter()]
    rois = stages.regions(stages.Study(synthetic_dataset(int(subjects), seed=2), settings))
    templates = stages.encode(method, rois)
    clock.append(time.perf_counter())
    scores = stages.score(method, templates, "all-pairs")
    clock.append(time.perf_counter())
    measures = field_measures(scores)
    pairs = measures["genuine"] + measures["impostor"]
    row = {
        "Images": len(rois),
        "Scores": pairs,
        "Extraction, ms an image": 1e3 * (clock[1] - clock[0]) / len(rois),
        "Matching, µs a pair": 1e6 * (clock[2] - clock[1]) / pairs,
        "Error rates, s": time.perf_counter() - clock[2],
    }
    print(json.dumps(row))


def images():
    runs = [watched(sys.executable, __file__, "one_size", str(subjects)) for subjects in (105, 1050)]
    rows = [json.loads(row) | {"In all, s": seconds, "Peak GiB": gib} for seconds, gib, row in runs]
    print(tabulate(rows, "keys", "github", floatfmt=".2f", intfmt=","), f"\nTarget: {IMAGES_GIB} GiB")
    return rows[-1]["Peak GiB"] > IMAGES_GIB


def notebooks(out=None):
    with TemporaryDirectory() as scratch:
        options = "--profile", "paper", "--paper", "2019", "--out", out or scratch
        seconds, gib, _ = watched(FVLIB, "reproduce", *options)
    print(f"{seconds / 60:.1f} minutes (target {NOTEBOOKS_MINUTES}), {gib:.1f} GiB (target {NOTEBOOKS_GIB})")
    return seconds > 60 * NOTEBOOKS_MINUTES or gib > NOTEBOOKS_GIB


if __name__ == "__main__":
    sys.exit({job.__name__: job for job in (images, notebooks, one_size)}[sys.argv[1]](*sys.argv[2:]))
