"""Time fvlib beside bob.bio.vein and the plain forms: python benchmarks/ratios.py PEER_PYTHON [CASE ...]

`make bench` sets the peer up. Each case runs in a new process, on one thread and then on all.
A case is a key of `TARGETS`, or `commands`.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from processes import FVLIB, MISSED, duration, fastest, run, verdict
from tabulate import tabulate

import fvlib
from fvlib import stages
from fvlib.compute.threads import thread_count
from fvlib.data.loading import synthetic_dataset
from fvlib.report.record import hardware
from fvlib.settings import Settings

HERE = Path(__file__).parent
# Each case's name, what it is compared with, and the ratio to reach on all threads.
TARGETS = {
    "maximum_curvature": ("Maximum curvature, an image", "bob", 50),
    "wide_line": ("Wide line detector, an image", "bob", 50),
    "line_tracking": ("Repeated line tracking, an image", "bob", 200),
    "miura": ("Miura match, a pair", "bob", 50),
    "elastic": ("Elastic match, one of all pairs", "bob", 10),
    "search": ("One probe among 100,000, a template", "bob", 30),
    "equation_17": ("Eq. 17 at ±20/±60, a pair", "fftconvolve", 20),
    "process": ("Raw nupt to EER, the whole process", "bob", 50),
    "inference": ("SCNN-LSTM map, four directions", "plain torch", 5),
    "training": ("SCNN-LSTM training, a step", "plain torch", 2),
    "threshold_search": ("Threshold search, a pair", "256 matchings", 10),
}


def write_inputs(folder):
    """360 synthetic regions from fingers that nothing was tuned on, and 30 raw images."""
    data = synthetic_dataset(subjects=15, seed=2)
    rois = stages.regions(stages.Study(data, Settings()))
    codes = fvlib.segment(rois.images, "maximum-curvature", rois.masks)
    templates = fvlib.elastic_templates([sample.read() for sample in data.samples])
    np.savez(folder / "inputs.npz", images=rois.images, masks=rois.masks, codes=codes, templates=templates)
    for number, sample in enumerate(data.samples[:60:2]):
        (path := folder / "scans" / f"{number // 6}" / f"{number}.png").parent.mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray(np.uint8(255 * sample.read())).save(path)


def whole_process(peer, folder):
    """On one thread and on all. The first call finds no compiled kernel, as after installing."""
    listing = [(str(s.source), s.finger, s.session) for s in fvlib.load_dataset("nupt").samples]
    (folder / "nupt.json").write_text(json.dumps(listing))
    theirs, _ = run(*peer, "process", folder / "nupt.json")
    method = "--method", "maximum-curvature", "--matcher", "miura", "--max-shift", "10", "30"
    command = FVLIB, "evaluate", "nupt", *method
    first, _ = run(*command, NUMBA_CACHE_DIR=str(folder / "kernels"))
    return [{"first": first, "each": fastest(*command, threads=n), "plain": theirs} for n in (1, None)]


def ratios(peer, folder, cases):
    """A row for each case, and notes."""
    rows, notes, inputs = [], [], folder / "inputs.npz"
    bob = json.loads(run(*peer, "stages", inputs)[1]) if any(TARGETS[c][1] == "bob" for c in cases) else {}
    for case in cases:
        name, other, target = TARGETS[case]
        if case == "process":
            try:
                one, many = whole_process(peer, folder)
            except fvlib.InputError as error:
                notes.append(f"{name}: not measured, because {error}")
                continue
        else:
            command = sys.executable, HERE / "cases.py", case, inputs
            if case == "search":
                command = sys.executable, HERE / "search.py", "time", folder
            rival = "miura" if case in ("elastic", "search") else case  # bob has nothing nearer
            theirs = {"plain": bob[rival]["each"]} if rival in bob else {}
            one, many = (json.loads(run(*command, threads=n)[1]) | theirs for n in (1, None))
        cells = [f"{duration(t['each'])}, {t['plain'] / t['each']:,.1f} ×" for t in (one, many)]
        is_met = many["plain"] / many["each"] >= target and not many.get("missed")
        first = duration(many["first"]) if "first" in many else ""
        rows.append(
            [name, f"{other}, {duration(many['plain'])}", first, *cells, f"{target} ×", verdict(is_met)]
        )
        notes += [f"{name}: {many['note']}"] if "note" in many else []
    return rows, notes


def commands(folder):
    """Whole processes, whose targets are in seconds."""
    compare = "compare", folder / "scans/0/0.png", folder / "scans/0/1.png"
    evaluate = "evaluate", folder / "scans", "--method", "wide-line"
    for name, words, target in (
        ("fvlib --help", ["--help"], 0.3),
        ("evaluate, 30 images", evaluate, 3),
        ("compare, two images", compare, 0.6),
    ):
        one, many = (fastest(FVLIB, *words, threads=n) for n in (1, None))
        yield [name, "", "", duration(one), duration(many), f"{target} s", verdict(many <= target)]
    first, _ = run(FVLIB, *compare, NUMBA_CACHE_DIR=str(folder / "no kernels"))
    yield ["compare, the first time", "", duration(first), "", "", "3 s", verdict(first <= 3)]


def main(python, *cases):
    compared = [case for case in cases or TARGETS if case != "commands"]
    with TemporaryDirectory() as scratch:
        write_inputs(folder := Path(scratch))
        rows, notes = ratios((python, "-W", "ignore", HERE / "peer.py"), folder, compared)
        rows += commands(folder) if not cases or "commands" in cases else []
    headings = ["Work", "Against", "First call", "One thread", f"{thread_count()} threads", "Target", ""]
    print(hardware(), tabulate(rows, headings, "github"), *notes, sep="\n\n")
    return any(row[-1] == MISSED for row in rows)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
