"""bob.bio.vein's side of `ratios.py`. It runs in an environment of its own, and only calls bob."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from bob.bio.vein import extractor
from bob.bio.vein.algorithm import MiuraMatch
from bob.bio.vein.preprocessor import HuangNormalization, LeeMask
from bob.measure import eer
from PIL import Image

SIGMA, SHIFT = 2.25, (10, 30)


def stages(inputs):
    """Seconds for the first item, and for each later one."""
    data = np.load(inputs)
    regions, codes = list(zip(255.0 * data["images"], data["masks"], strict=True)), data["codes"]
    matcher = MiuraMatch(*SHIFT)
    work = {
        "maximum_curvature": (extractor.MaximumCurvature(SIGMA), regions[:21]),
        "wide_line": (extractor.WideLineDetector(radius=5, threshold=1, g=41, rescale=False), regions[:41]),
        "line_tracking": (extractor.RepeatedLineTracking(3000, profile_w=13, rescale=False), regions[:3]),
        "miura": (lambda pair: matcher.score(*pair), [(a, b) for a in codes[:60] for b in codes[:60]]),
    }
    seconds = {}
    for name, (function, items) in work.items():
        times = []
        for item in items:
            start = time.perf_counter()
            function(item)
            times.append(time.perf_counter() - start)
        seconds[name] = {"first": times[0], "each": np.median(times[1:])}
    return seconds


def process(listing):
    """From raw images to the two-session EER, at the region size of Qin & Wang 2019."""
    sessions = {}
    for path, finger, session in json.loads(Path(listing).read_text()):
        image = np.rot90(np.asarray(Image.open(path)))
        image, mask = HuangNormalization()(image, LeeMask()(image))
        rows = mask.mean(axis=1) > 0.5
        image, mask = (
            np.asarray(Image.fromarray(np.float32(a[rows])).resize((146, 39), 2)) for a in (image, mask)
        )
        code = extractor.MaximumCurvature(SIGMA)((image, mask > 0.5))
        sessions.setdefault(session, {}).setdefault(finger, []).append(code)
    matcher, (enrolled, probes), scores = MiuraMatch(*SHIFT), sessions.values(), {True: [], False: []}
    for finger, templates in enrolled.items():
        for other, codes in probes.items():
            scores[finger == other] += [max(matcher.score(t, code) for t in templates) for code in codes]
    return {"eer_percent": 100 * eer(scores[False], scores[True])}


if __name__ == "__main__":
    print(json.dumps({"stages": stages, "process": process}[sys.argv[1]](sys.argv[2])))
