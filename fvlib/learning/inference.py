"""Vein probabilities from trained networks."""

from collections.abc import Sequence

import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.cache import cached
from fvlib.learning.labels import Examples
from fvlib.learning.model import PSVM, Network
from fvlib.learning.sequences import patch_view
from fvlib.progress import progress

TILE = 12  # images in one cached result


def example_scores(networks: Sequence[Network], examples: Examples) -> FloatArray:
    """Each network's vein probability at each labelled pixel, as (networks, examples)."""
    return np.stack([_at_centres(network, examples.images, examples.centres) for network in networks])


def vein_maps(network: Network, images: FloatArray) -> FloatArray:
    """One network's vein probability at every pixel of a stack of regions."""
    every_pixel = np.argwhere(np.ones((1, *images.shape[1:])))
    return _predict(network, images[:, None], every_pixel).reshape(images.shape)


def enhance(networks: Sequence[Network], psvm: PSVM | None, images: FloatArray) -> IntArray:
    """Probability maps as grey levels, round(255 P). With no P-SVM, P is the one network's own output."""
    tiles = []
    with progress("probability maps", len(images)) as bar:
        for start in range(0, len(images), TILE):
            tiles.append(_levels(tuple(networks), psvm, images[start : start + TILE]))
            bar.update(len(tiles[-1]))
    return np.concatenate(tiles)


@cached
def _levels(networks: Sequence[Network], psvm: PSVM | None, images: FloatArray) -> IntArray:
    maps = np.stack([vein_maps(network, images) for network in networks])
    return np.rint(255 * (maps[0] if psvm is None else psvm.probability(maps))).astype(np.uint8)


@cached
def _at_centres(network: Network, images: FloatArray, centres: IntArray) -> FloatArray:
    return _predict(network, images[None], centres)[0]


def _predict(network: Network, stacks: FloatArray, centres: IntArray) -> FloatArray:
    """The vein probability at the same centres of each stack of images."""
    import torch  # only now: a cached result needs none

    from fvlib.learning.networks import restore

    module = restore(network.weights)
    with torch.inference_mode():
        return np.stack([module(patch_view(s), centres, network.offsets)[:, 1].exp().numpy() for s in stacks])
