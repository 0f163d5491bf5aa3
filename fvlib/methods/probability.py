"""The SCNN-LSTM's map of a region, with no training."""

from collections.abc import Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from fvlib.arrays import FloatArray
from fvlib.cache import default_compute
from fvlib.errors import InputError
from fvlib.learning.model import SHIPPED, Model, load_model
from fvlib.methods.learned import maps_of_images
from fvlib.regions.roi import Region, images_and_masks
from fvlib.regions.stack import Regions


def vein_probability(
    regions: ArrayLike | Region | Regions | Sequence[Region], model: Model | str | Path | None = None
) -> FloatArray:
    """P(vein) at every pixel, by the SCNN-LSTMs and their P-SVM (Qin & Wang 2019, eq. 12).

    Parameters
    ----------
    regions : what `extract_roi` gives, or its image; one or several. The networks know veins at the scale
        of its default shape, 39 × 146
    model : a run's folder, or what `stages.fit` gave. By default the shipped one, which has seen only
        synthetic fingers
    """
    grey, _ = images_and_masks(regions, None, unrolled=False)
    if model is None or isinstance(model, str | Path):
        model, _ = load_model(model or SHIPPED)
    if not isinstance(model, Model) or not model.lstms:
        raise InputError("the model has no SCNN-LSTM; give a run's folder, or fit scnn-lstm")
    compute = regions.compute if isinstance(regions, Regions) else default_compute()
    return maps_of_images(model, grey.reshape(-1, *grey.shape[-2:]), compute).reshape(grey.shape)
