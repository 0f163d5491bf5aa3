"""True vessel masks, laid on the regions that the methods see."""

import numpy as np

from fvlib.arrays import BoolArray
from fvlib.data.dataset import Dataset, Sample
from fvlib.parallel import thread_map
from fvlib.regions.batch import Regions, mostly_vertical
from fvlib.regions.retina import marks_in_retina
from fvlib.regions.roi import marks_in_region


def true_vessels(data: Dataset, regions: Regions, roi: str) -> BoolArray:
    """(observers, images, rows, columns), inside the regions' masks. Synthetic fingers have one observer."""
    vertical = not data.retinas and mostly_vertical(data)

    def carried(sample: Sample) -> list[BoolArray]:
        if data.retinas:
            return list(map(marks_in_retina, sample.read_vessels()))
        image = sample.read()
        return [marks_in_region(image, marks, roi, data.cropped, vertical) for marks in sample.read_vessels()]

    return np.stack(list(thread_map(carried, regions.samples, "true vessels")), axis=1) & regions.masks
