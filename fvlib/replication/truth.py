"""True vessel masks, laid on the regions that the methods see."""

import numpy as np

from fvlib.arrays import BoolArray
from fvlib.compute.threads import thread_map
from fvlib.data.dataset import Dataset, Sample
from fvlib.methods.acquisition import mostly_vertical
from fvlib.regions.retina import marks_in_retina
from fvlib.regions.roi import marks_in_region
from fvlib.regions.stack import Regions


def true_vessels(data: Dataset, regions: Regions, roi: str) -> BoolArray:
    """(observers, images, rows, columns), inside the regions' masks. Synthetic fingers have one observer."""
    vertical = not data.retinas and mostly_vertical(regions.compute, data)

    def carried(sample: Sample) -> list[BoolArray]:
        if data.retinas:
            return list(map(marks_in_retina, sample.read_vessels()))
        image = sample.read()
        return [marks_in_region(image, marks, roi, data.cropped, vertical) for marks in sample.read_vessels()]

    return np.stack(list(thread_map(carried, regions.samples, "true vessels")), axis=1) & regions.masks
