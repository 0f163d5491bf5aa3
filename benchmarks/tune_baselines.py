"""Choose the baselines' defaults: python benchmarks/tune_baselines.py NUPT FVRT [BASELINE...]

Every baseline gets the same budget, 12 settings at 5 thickenings, and the same goal: the mean EER over
three sets of tuning fingers and two ranges of shifts. No test finger is read.
"""

import sys
from itertools import product

import numpy as np
from tuning import tuning_sets

from fvlib import segment, stages
from fvlib.methods.table import get_method
from fvlib.settings import Settings
from fvlib.veins.baselines import thicken

SIGMAS = [0.8, 1.0, 1.2, 1.4, 1.6, 1.8, 2.0, 2.25, 2.5, 3.0, 3.5, 4.0]
GRIDS = {
    "repeated-line-tracking": {"reach": [3, 5, 6, 7], "smoothing": [0.7, 1, 1.5], "tracks": [3000]},
    "maximum-curvature": {"sigma": SIGMAS},
    "region-growth": {"reach": [3, 4, 6], "smoothing": [0.7, 1.2], "percentile": [35, 55]},
    "wide-line": {"radius": [5, 7, 9], "smoothing": [0.7, 1.2], "tolerance": [0.5 / 255, 1 / 255]},
    "gabor": {"wavelength": [6, 7, 8, 10], "opening": [3, 5, 7]},
    "mean-curvature": {"sigma": SIGMAS},
    "difference-curvature": {"sigma": SIGMAS},
    "principal-curvature": {"sigma": [1, 1.4, 1.8, 2.25, 2.8, 3.5], "percentile": [35, 50]},
}
THICKENINGS = [0, 1, 1.5, 2, 3]
SHIFTS = [(10, 30), (20, 60)]


def tuning_regions(nupt_folder, fvrt_folder):
    for study, protocol in tuning_sets(nupt_folder, fvrt_folder):
        yield stages.regions(study), protocol


def error_rates(name, codes, radius, sets):
    for detected, (rois, protocol) in zip(codes, sets, strict=True):
        templates = stages.Templates(rois.samples, thicken(detected, rois.masks, radius), rois.reasons)
        for shift in SHIFTS:
            method = get_method(name, Settings(max_shift=shift))
            yield stages.rates(stages.score(method, templates, protocol))["eer_percent"]


def trials(name, sets):
    for values in product(*GRIDS[name].values()):
        parameters = dict(zip(GRIDS[name], values, strict=True))
        codes = [segment(rois.images, name, rois.masks, **parameters) for rois, _ in sets]
        for radius in THICKENINGS:
            yield list(error_rates(name, codes, radius, sets)), parameters, radius


if __name__ == "__main__":
    sets = list(tuning_regions(*sys.argv[1:3]))
    print("Mean EER %, then the EERs on nupt, fvrt and synthetic, each at", SHIFTS)
    for name in sys.argv[3:] or GRIDS:
        for eers, parameters, radius in sorted(trials(name, sets), key=lambda trial: np.mean(trial[0]))[:3]:
            print(f"{name:23} {np.mean(eers):5.2f}", np.round(eers, 1), parameters, "thickening", radius)
