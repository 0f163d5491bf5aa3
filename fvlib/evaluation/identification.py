"""Identification: where a probe's own finger ranks among those that it was compared with."""

from collections.abc import Iterator

import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.data.dataset import finger_numbers
from fvlib.evaluation.scores import Scores


def ranks(scores: Scores) -> FloatArray:
    """For each probe that has a genuine score, 1 + the number of other fingers that are at least as near.

    A finger is as near as its nearest image. A failure's rank is infinite. With unordered pairs, every image
    is a probe against all the others.
    """
    finger, count = finger_numbers(scores.samples), len(scores.samples)
    own, rivals = np.full(count, np.nan), np.zeros((count, finger.max() + 1), bool)
    for distances, _, probes in _directed(scores, genuine=True):
        np.fmin.at(own, probes, distances)
    for distances, gallery, probes in _directed(scores, genuine=False):
        nearer = distances <= own[probes]
        rivals[probes[nearer], finger[gallery[nearer]]] = True
    return np.where(np.isinf(own), np.inf, 1 + rivals.sum(axis=1))[~np.isnan(own)]


def cmc(scores: Scores, most: int) -> FloatArray:
    """The share of probes whose finger is among the nearest 1, 2, … `most`."""
    return (ranks(scores)[:, None] <= np.arange(1, most + 1)).mean(axis=0)


def _directed(scores: Scores, genuine: bool) -> Iterator[tuple[FloatArray, IntArray, IntArray]]:
    for distances, pairs in scores.runs(genuine):
        yield distances, pairs[:, 0], pairs[:, 1]
        if scores.unordered:
            yield distances, pairs[:, 1], pairs[:, 0]
