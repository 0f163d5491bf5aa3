"""Choose the 2013 codes' defaults: python benchmarks/tune_multi_feature.py NUPT FVRT

Every code gets five scales and, if it is binary, four thickenings. The goal is the mean EER by sub-regions,
under database A's protocol, over three sets of tuning fingers. No test finger is read.
"""

import sys
from itertools import product

import numpy as np
from tuning import tuning_sets

from fvlib import eer
from fvlib.data.dataset import finger_numbers
from fvlib.matching.subregion import Features, local_distances
from fvlib.methods.designs import DATABASE_A, trial_pairs
from fvlib.methods.matchers import keypoints_of
from fvlib.methods.qin2013 import windows_for
from fvlib.replication.trials import design_regions
from fvlib.veins.multi_feature import CODES, prefilter, vein_code

SIGMAS, WAVELENGTHS = [1.5, 2.25, 3.0, 4.0, 5.5], [8.0, 12.0, 16.0, 21.0, 28.0]
THICKENINGS = [0, 2, 4, 6]
IMPOSTORS = 1500  # a set, at most


def error_rates(study, trials):
    rois, rng = design_regions(study, DATABASE_A), np.random.default_rng(0)
    images, pairs = prefilter(rois.images), rng.permutation(trial_pairs(rois.samples, DATABASE_A, rng))
    same = np.equal(*finger_numbers(rois.samples)[pairs].T)
    chosen = same | (np.cumsum(~same) <= IMPOSTORS)
    pairs, same = pairs[chosen], same[chosen]
    codes = np.stack([vein_code(name, images, rois.masks, tuning) for name, tuning in trials], axis=1)
    found = Features(codes, keypoints_of(images, rois))
    distances = local_distances(found, found, pairs, windows_for([name for name, _ in trials]))
    return [100 * eer(column[same], column[~same]) for column in distances.T[1:]]


if __name__ == "__main__":
    trials = [
        (name, tuning)
        for name in CODES
        for tuning in product(
            WAVELENGTHS if name == "gabor" else SIGMAS, [0] if name == "orientation" else THICKENINGS
        )
    ]
    eers = np.transpose([error_rates(study, trials) for study, _ in tuning_sets(*sys.argv[1:3])])
    print("Mean EER %, the EERs on nupt, fvrt and synthetic, and the scale and thickening")
    for name in CODES:
        for index in [i for i in eers.mean(axis=1).argsort() if trials[i][0] == name][:3]:
            print(f"{name:21} {eers[index].mean():5.2f}", eers[index].round(1), trials[index][1])
