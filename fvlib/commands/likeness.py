"""Labels that the veins contradict: a finger whose images are unlike, and two fingers that look like one."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from fvlib import stages
from fvlib.compute.threads import spans
from fvlib.data.dataset import Sample
from fvlib.methods.table import DEFAULT_METHOD, get_method

# Distances by the default method. On nupt, fvrt and synthetic fingers, strangers are about 0.8 apart and
# hardly ever under 0.62, and one finger's images about 0.4.
UNLIKE, ALIKE = 0.72, 0.58
MOST_IMAGES, MOST_FINGERS = 24, 1000  # of a finger, and to compare in pairs


def doubtful_labels(study: stages.Study) -> dict[str, Any]:
    """`unlike_groups` has each such finger's images by group, and `alike_fingers` has pairs of fingers."""
    method, samples = get_method(DEFAULT_METHOD, study.settings), _some_of_each(study.data.samples)
    rois = stages.regions_of(study, samples, method.shape, method.unrolled, require_any=False)
    templates, images = stages.encode(method, rois), defaultdict(list)
    for place in np.flatnonzero(~templates.failed):
        images[samples[place].finger].append(place)

    unlike, typical = {}, []
    for finger, places in images.items():
        distances = stages.distances(method, templates, templates, places, places)
        distances = (distances + distances.T) / 2
        if len(places) > 1:
            groups = fcluster(linkage(squareform(distances, checks=False), "average"), UNLIKE, "distance")
            if groups.max() > 1:
                members = (np.compress(groups == group, places) for group in dict.fromkeys(groups))
                unlike[finger] = [[samples[place].name for place in group] for group in members]
        typical.append(places[distances.sum(axis=1).argmin()])

    typical = typical[:MOST_FINGERS]
    alike = []
    for run in spans(len(typical), 50):  # each pair only one way round
        distances = stages.distances(method, templates, templates, typical[run], typical[run.start :])
        for row, column in np.argwhere(np.triu(distances < ALIKE, 1)) + run.start:
            alike.append([samples[typical[row]].finger, samples[typical[column]].finger])
    return {"unlike_groups": unlike, "alike_fingers": alike, "fingers_compared": len(typical)}


def _some_of_each(samples: tuple[Sample, ...]) -> list[Sample]:
    by_finger = defaultdict(list)
    for sample in samples:
        by_finger[sample.finger].append(sample)
    return [
        each[run.start] for each in by_finger.values() for run in spans(len(each), len(each), MOST_IMAGES)
    ]
