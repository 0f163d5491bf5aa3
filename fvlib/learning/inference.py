"""Vein probabilities from trained networks."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.cache import cached
from fvlib.device import torch_map
from fvlib.learning.labels import Examples
from fvlib.learning.model import PSVM, Network
from fvlib.learning.sequences import patch_view
from fvlib.tiles import by_images
from fvlib.veins.baselines import paper_areas

TILE = 12  # regions of the paper's size


def example_scores(networks: Sequence[Network], examples: Examples) -> FloatArray:
    """Each network's vein probability at each labelled pixel, as (networks, examples)."""
    return _at_centres(tuple(networks), examples.images, examples.centres)


def vein_maps(networks: Sequence[Network], images: FloatArray) -> FloatArray:
    """Each network's vein probability at every pixel of a stack of regions: (networks, *images.shape)."""
    return _everywhere(networks, images, as_odds=False)


def log_odds(network: Network, images: FloatArray) -> FloatArray:
    """log P / (1 − P) at every pixel. It still ranks the pixels whose probability has rounded to 1."""
    return _by_regions(_log_odds, images, network)


def probabilities(networks: Sequence[Network], psvm: PSVM | None, images: FloatArray) -> FloatArray:
    """P(vein) at every pixel. With no P-SVM, it is the one network's own output."""
    return _by_regions(_probabilities, images, tuple(networks), psvm)


def enhance(networks: Sequence[Network], psvm: PSVM | None, images: FloatArray) -> IntArray:
    """Probability maps as the paper stores them."""
    return grey_levels(probabilities(networks, psvm, images))


def grey_levels(probability: FloatArray) -> IntArray:
    return np.rint(255 * probability).astype(np.uint8)


def _by_regions(function: Callable[..., FloatArray], images: FloatArray, *arguments: object) -> FloatArray:
    tile = max(1, round(TILE / paper_areas(images)))
    return by_images(function, (images,), *arguments, label="probability maps", images=tile)


def _log_odds(images: FloatArray, network: Network) -> FloatArray:
    return _everywhere([network], images, as_odds=True)[0]


def _everywhere(networks: Sequence[Network], images: FloatArray, as_odds: bool) -> FloatArray:
    every_pixel = np.argwhere(np.ones((1, *images.shape[1:])))
    return _predict(networks, images[:, None], every_pixel, as_odds).reshape(len(networks), *images.shape)


def _probabilities(images: FloatArray, networks: Sequence[Network], psvm: PSVM | None) -> FloatArray:
    maps = vein_maps(networks, images)
    return maps[0] if psvm is None else psvm.probability(maps)


@cached
def _at_centres(networks: Sequence[Network], images: FloatArray, centres: IntArray) -> FloatArray:
    return _predict(networks, images[None], centres)[:, 0]


def _predict(
    networks: Sequence[Network], stacks: FloatArray, centres: IntArray, as_odds: bool = False
) -> FloatArray:
    """The vein probability at the same centres of each stack of images, as (networks, stacks, centres)."""
    import torch  # only now: a cached result needs none

    from fvlib.learning.networks import VeinNetwork, build, mean_softmax

    def predict(job: tuple[tuple[VeinNetwork, IntArray], FloatArray]) -> FloatArray:
        (module, offsets), patches = job
        with torch.inference_mode():
            background, vein = mean_softmax(module(patches, centres, offsets)).T
            return (vein - background if as_odds else vein.exp()).cpu().numpy()

    modules = [(build(network.recurrent, network.weights), network.offsets) for network in networks]
    answers = torch_map(predict, list(product(modules, map(patch_view, stacks))))
    return np.reshape(answers, (len(networks), len(stacks), len(centres)))
