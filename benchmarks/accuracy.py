"""Hold the default method to its targets on nupt: python benchmarks/accuracy.py NUPT"""

import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from tabulate import tabulate

from fvlib import load_dataset, stages
from fvlib.evaluation.rates import errors_at_eer
from fvlib.methods.table import DEFAULT_METHOD, get_method
from fvlib.settings import Settings

METHOD = get_method(DEFAULT_METHOD, Settings())
TARGETS = {
    ("as it is", "cross-pairs"): 1.0,
    ("as it is", "two-session"): 0.1,
    ("disturbed", "cross-pairs"): 2.5,
}
TARGET_MICROSECONDS = 329


def disturbed(sample, path, rng):
    """Tilted up to 8°, shifted up to 8% each way, blurred (σ = 1.5 pixels) and noisy (σ = 4 grey levels).

    What comes into view is black in half of the images, and repeats the border in the others.
    """
    image = sample.read()
    size = np.array(image.shape[::-1])
    move = cv2.getRotationMatrix2D(size / 2, rng.uniform(-8, 8), 1)
    move[:, 2] += rng.uniform(-0.08, 0.08, 2) * size
    moved = cv2.warpAffine(
        image, move, size, borderMode=rng.choice([cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE])
    )
    levels = 255 * cv2.GaussianBlur(moved, (0, 0), 1.5) + rng.normal(0, 4, image.shape)
    cv2.imwrite(path, np.rint(levels).clip(0, 255).astype(np.uint8))
    return replace(sample, source=path)


def main(nupt):
    data, rng = load_dataset(nupt), np.random.default_rng(1)
    with TemporaryDirectory() as folder:
        changed = [
            s if s.session == "1" else disturbed(s, Path(folder, f"{i}.png"), rng)
            for i, s in enumerate(data.samples)
        ]
        forms = {"as it is": data, "disturbed": replace(data, samples=tuple(changed))}
        regions = {
            name: stages.regions_for(stages.Study(form, Settings()), METHOD) for name, form in forms.items()
        }
    halves = {
        "001-010 (tuning)": data.fingers[:10],
        "011-020 (held out)": data.fingers[10:],
        "all": data.fingers,
    }
    rows = []
    for (form, protocol), target in TARGETS.items():
        for half, fingers in halves.items():
            templates = stages.encode(METHOD, regions[form].of_fingers(fingers))
            scores = stages.score(METHOD, templates, protocol)
            rates, (rejected, accepted) = stages.rates(scores), errors_at_eer(scores.genuine, scores.impostor)
            counts = f"{rejected} of {rates['genuine']:,}", f"{accepted} of {rates['impostor']:,}"
            rows.append(
                [form, protocol, half, rates["eer_percent"], target, *counts, len(templates.failures)]
            )
    headings = ["Session 2", "Protocol", "Fingers", "EER %", "Target", "Rejected", "Accepted", "Failed"]
    print(tabulate(rows, headings, "github", floatfmt=".2f"))

    start = time.perf_counter()
    rates = stages.rates(stages.score(METHOD, templates, "all-pairs"))
    cost = 1e6 * (time.perf_counter() - start) / (rates["genuine"] + rates["impostor"])
    print(f"\nAll pairs of 400 images: {cost:.0f} µs a pair (target {TARGET_MICROSECONDS}).")
    return cost > TARGET_MICROSECONDS or any(row[3] > row[4] for row in rows)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
