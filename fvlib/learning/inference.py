"""Vein probabilities from trained networks."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.cache import cached
from fvlib.device import torch_map
from fvlib.learning.labels import Examples
from fvlib.learning.model import PSVM, Network
from fvlib.learning.sequences import patch_view
from fvlib.tiles import by_images

TILE = 12  # images


def example_scores(networks: Sequence[Network], examples: Examples) -> FloatArray:
    """Each network's vein probability at each labelled pixel, as (networks, examples)."""
    return _at_centres(tuple(networks), examples.images, examples.centres)


def vein_maps(networks: Sequence[Network], images: FloatArray) -> FloatArray:
    """Each network's vein probability at every pixel of a stack of regions: (networks, *images.shape)."""
    every_pixel = np.argwhere(np.ones((1, *images.shape[1:])))
    return _predict(networks, images[:, None], every_pixel).reshape(len(networks), *images.shape)


def enhance(networks: Sequence[Network], psvm: PSVM | None, images: FloatArray) -> IntArray:
    """Probability maps as grey levels, round(255 P). With no P-SVM, P is the one network's own output."""
    return by_images(_levels, (images,), tuple(networks), psvm, label="probability maps", images=TILE)


def _levels(images: FloatArray, networks: Sequence[Network], psvm: PSVM | None) -> IntArray:
    maps = vein_maps(networks, images)
    return np.rint(255 * (maps[0] if psvm is None else psvm.probability(maps))).astype(np.uint8)


@cached
def _at_centres(networks: Sequence[Network], images: FloatArray, centres: IntArray) -> FloatArray:
    return _predict(networks, images[None], centres)[:, 0]


def _predict(networks: Sequence[Network], stacks: FloatArray, centres: IntArray) -> FloatArray:
    """The vein probability at the same centres of each stack of images, as (networks, stacks, centres)."""
    import torch  # only now: a cached result needs none

    from fvlib.learning.networks import VeinNetwork, build, mean_softmax

    def predict(job: tuple[tuple[VeinNetwork, IntArray], FloatArray]) -> FloatArray:
        (module, offsets), patches = job
        with torch.inference_mode():
            return mean_softmax(module(patches, centres, offsets))[:, 1].exp().cpu().numpy()

    modules = [(build(network.recurrent, network.weights), network.offsets) for network in networks]
    answers = torch_map(predict, list(product(modules, map(patch_view, stacks))))
    return np.reshape(answers, (len(networks), len(stacks), len(centres)))
