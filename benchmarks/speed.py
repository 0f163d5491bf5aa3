"""Time each stage on synthetic fingers: make bench. Each figure is the best of three, after a warm-up."""

import timeit

from tabulate import tabulate

import fvlib
from fvlib import stages
from fvlib.data.loading import synthetic_dataset
from fvlib.learning.inference import vein_maps
from fvlib.learning.model import Network
from fvlib.learning.networks import VeinNetwork
from fvlib.learning.sequences import sequence_offsets
from fvlib.report.record import hardware
from fvlib.settings import Settings
from fvlib.veins.baselines import BASELINES
from fvlib.veins.ridges import RIDGE_SHAPE


def each(count, function, *arguments):
    """Seconds for each of the `count` items of one call."""
    return min(timeit.repeat(lambda: function(*arguments), number=1, repeat=4)[1:]) / count


def main():
    data = synthetic_dataset(subjects=15, seed=1)
    rois = stages.regions(stages.Study(data, Settings()))
    images, masks, count = rois.images, rois.masks, len(rois)
    codes = fvlib.segment(images, "mean-curvature", masks)

    rows = [
        ["Region from 160 × 320", "ms an image", 1e3 * each(1, fvlib.extract_roi, data.samples[0].read())]
    ]
    for name in BASELINES:
        one, many = (
            each(1, fvlib.segment, images[0], name, masks[0]),
            each(count, fvlib.segment, images, name, masks),
        )
        rows.append([name, "ms an image", 1e3 * one, 1e3 * many])
    network = Network(VeinNetwork(recurrent=True).weights(), sequence_offsets(45, 11), {})
    one, many = each(1, vein_maps, [network], images[:1]), each(8, vein_maps, [network], images[:8])
    rows.append(["SCNN-LSTM, one direction", "ms an image", 1e3 * one, 1e3 * many])
    surfaces = stages.regions(stages.Study(data, Settings()), shape=RIDGE_SHAPE, unrolled=True)
    pictures = surfaces.images, surfaces.masks
    one, many = (
        each(1, fvlib.ridge_templates, *(a[:1] for a in pictures)),
        each(count, fvlib.ridge_templates, *pictures),
    )
    rows.append(["Ridge features", "ms an image", 1e3 * one, 1e3 * many])
    ridges = fvlib.ridge_templates(*pictures)
    one, many = (
        each(1, fvlib.elastic_distances, ridges[:1], ridges[1:2]),
        each(count * 32, fvlib.elastic_distances, ridges, ridges[:32]),
    )
    rows.append(["elastic_distances", "µs a pair", 1e6 * one, 1e6 * many])
    for matcher, shift in [
        (fvlib.miura_distance, (10, 30)),
        (fvlib.shifted_hamming, (10, 30)),
        (fvlib.shifted_hamming, (20, 60)),
    ]:
        one, many = (
            each(1, matcher, codes[:1], codes[1:2], shift),
            each(count**2, matcher, codes, codes, shift),
        )
        rows.append([f"{matcher.__name__} at ±{shift[0]}/±{shift[1]}", "µs a pair", 1e6 * one, 1e6 * many])

    print(hardware(), "\n")
    print(tabulate(rows, ["Work", "Unit", "Alone", "In a stack"], "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
