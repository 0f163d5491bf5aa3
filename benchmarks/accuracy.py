"""Hold the default method to its targets: python benchmarks/accuracy.py

It needs `fvlib fetch nupt` and `fvlib fetch fvrt`, and takes a few minutes.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from simulated_scanners import SCANNERS, as_saved, random_scanner, unchanged
from tabulate import tabulate

import fvlib
from fvlib import stages
from fvlib.data import Capture, render
from fvlib.methods.table import DEFAULT_METHOD, get_method
from fvlib.settings import Settings

METHOD = get_method(DEFAULT_METHOD, Settings())
SCANNER_TARGETS = dict.fromkeys(["housing", "white-margin", "letterbox", "farther", "nearer"], 0)
SCANNER_TARGETS["second-scanner"] = 2
OUTLINES = 2000


def disturbed(image, rng):
    """Tilted up to 8°, shifted up to 8% each way, blurred (σ = 1.5 pixels) and noisy (σ = 4 grey levels).

    What comes into view is black in half of the images, and repeats the border in the others.
    """
    size = np.array(image.shape[::-1])
    move = cv2.getRotationMatrix2D(size / 2, rng.uniform(-8, 8), 1)
    move[:, 2] += rng.uniform(-0.08, 0.08, 2) * size
    border = rng.choice([cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE])
    moved = cv2.warpAffine(image, move, size, borderMode=border)
    return cv2.GaussianBlur(moved, (0, 0), 1.5) + rng.normal(0, 4 / 255, image.shape)


def templates_of(data, part="all"):
    return stages.encode(METHOD, stages.regions_for(stages.Study(data, Settings()), METHOD, part))


def eer_of(templates, protocol="cross-pairs"):
    return stages.rates(stages.score(METHOD, templates, protocol))["eer_percent"]


def on_scanner(data, samples, changes):
    """The EER when each session of these `nupt` samples is changed."""
    rng = np.random.default_rng(1)
    with TemporaryDirectory() as folder:
        saved = [replace(sample, source=Path(folder, f"{i}.png")) for i, sample in enumerate(samples)]
        for old, new in zip(samples, saved, strict=True):
            level = np.ascontiguousarray(np.rot90(old.read()))
            cv2.imwrite(new.source, as_saved(changes[old.session != "1"](level, rng)))
        return eer_of(templates_of(replace(data, samples=tuple(saved))))


def nupt_rows(nupt):
    few = [s for s in nupt.samples if s.finger in nupt.fingers[:8] and int(s.sample) <= 2]
    for name, changes in SCANNERS.items():
        yield (
            f"`{name}`, 8 tuning fingers × 4 images",
            on_scanner(nupt, few, changes),
            SCANNER_TARGETS.get(name),
        )
    tuning, held_out = (
        [s for s in nupt.samples if (s.finger in nupt.fingers[:10]) == own] for own in (True, False)
    )
    for name, samples, target in (
        ("001-010", tuning, None),
        ("011-020", held_out, 0.2),
        ("001-020", nupt.samples, 1),
    ):
        yield f"`nupt` {name}", eer_of(templates_of(replace(nupt, samples=tuple(samples)))), target
    yield "`nupt` 001-020, `two-session`", eer_of(templates_of(nupt), "two-session"), 0.1
    yield "`nupt` 011-020, disturbed", on_scanner(nupt, held_out, (unchanged, disturbed)), 2.5
    for name in ("nearer", "second-scanner"):
        yield f"`nupt` 011-020, `{name}`", on_scanner(nupt, held_out, SCANNERS[name]), None


def outline_rows():
    """On scanners and fingers that the outline was not developed on. A refusal counts as a wrong outline."""
    rng, overlaps, certainties = np.random.default_rng(41), np.zeros(OUTLINES), np.zeros(OUTLINES)
    for n in range(OUTLINES):
        scene = render(Capture(41, n // 8, 1, n, random_scanner(rng)))
        if fvlib.capture_quality(scene.image).value:
            mask, certainties[n] = fvlib.find_finger(scene.image), fvlib.extract_roi(scene.image).certainty
            overlaps[n] = (mask & scene.finger_mask).sum() / (mask | scene.finger_mask).sum()
    wrong = overlaps < 0.85
    yield f"Outlines with an IoU under 0.85, of {OUTLINES:,} random synthetic scanners", 100 * wrong.mean(), 1
    right = np.median(certainties[~wrong])
    yield "Wrong outlines as certain as the median right one", 100 * np.mean(certainties[wrong] >= right), 10


def main():
    nupt, fvrt = fvlib.load_dataset("nupt"), fvlib.load_dataset("fvrt")
    rows = [*nupt_rows(nupt)]
    rows += [
        ("Synthetic, 105 test fingers", eer_of(templates_of(fvlib.load_dataset("synthetic"), "test")), 0.35)
    ]
    refused = np.concatenate([templates_of(data).failed for data in (nupt, fvrt)])
    rows += [(f"Real fingers refused, of {len(refused):,}", 100 * refused.mean(), 1), *outline_rows()]
    verdicts = ["" if target is None else "met" if value <= target else "MISSED" for _, value, target in rows]
    table = [(*row, verdict) for row, verdict in zip(rows, verdicts, strict=True)]
    print(tabulate(table, ["EER under `cross-pairs`, or share", "%", "Target", ""], "github", floatfmt=".2f"))
    return "MISSED" in verdicts


if __name__ == "__main__":
    sys.exit(main())
