"""Vein probabilities from trained networks. With no `device` named, they take a GPU if there is one."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np
import torch

from fvlib.arrays import FloatArray, IntArray
from fvlib.compute.device import torch_device, torch_map
from fvlib.learning.fast_network import step_answers
from fvlib.learning.labels import Examples
from fvlib.learning.model import Network
from fvlib.learning.networks import build, mean_softmax
from fvlib.learning.psvm import PSVM
from fvlib.learning.rounded_network import RoundedNetwork
from fvlib.learning.sequences import patch_view


def example_scores(networks: Sequence[Network], examples: Examples, device: str = "") -> FloatArray:
    """Each network's vein probability at each labelled pixel, as (networks, examples)."""
    return _predict(networks, examples.images[None], examples.centres, device)[:, 0]


def vein_maps(networks: Sequence[Network], images: FloatArray, device: str = "") -> FloatArray:
    """Each network's vein probability at every pixel of a stack of regions: (networks, *images.shape)."""
    return _everywhere(networks, images, device, as_odds=False)


def log_odds(images: FloatArray, network: Network, device: str = "") -> FloatArray:
    """log P / (1 − P) at every pixel. It still ranks the pixels whose probability has rounded to 1."""
    return _everywhere([network], images, device, as_odds=True)[0]


def probabilities(
    images: FloatArray, networks: Sequence[Network], psvm: PSVM | None, device: str = ""
) -> FloatArray:
    """P(vein) at every pixel. With no P-SVM, it is the one network's own output."""
    maps = vein_maps(networks, images, device)
    return maps[0] if psvm is None else psvm.probability(maps)


def _everywhere(networks: Sequence[Network], images: FloatArray, device: str, as_odds: bool) -> FloatArray:
    every_pixel = np.argwhere(np.ones((1, *images.shape[1:])))
    answers = _predict(networks, images[:, None], every_pixel, device, as_odds)
    return answers.reshape(len(networks), *images.shape)


def _answerer(network: Network, device: torch.device) -> Callable[..., torch.Tensor]:
    module = build(network.recurrent, network.weights, device=device)
    return RoundedNetwork(module) if device.type == "cpu" else partial(step_answers, module)


def _predict(
    networks: Sequence[Network], stacks: FloatArray, centres: IntArray, device: str, as_odds: bool = False
) -> FloatArray:
    """The vein probability at the same centres of each stack of images, as (networks, stacks, centres)."""

    def predict(job: tuple[tuple[Callable[..., torch.Tensor], IntArray], FloatArray]) -> FloatArray:
        (answer, offsets), patches = job
        with torch.inference_mode():
            background, vein = mean_softmax(answer(patches, centres, offsets)).T
            return (vein - background if as_odds else vein.exp()).cpu().numpy()

    place = torch_device(device)
    ready = [(_answerer(each, place), each.offsets) for each in networks]
    answers = torch_map(predict, list(product(ready, map(patch_view, stacks))), place)
    return np.reshape(answers, (len(networks), len(stacks), len(centres)))
