"""Protocols as data: rows of (gallery, probe) indices into the samples."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fvlib.arrays import FloatArray, IntArray
from fvlib.compute.progress import progress
from fvlib.data.dataset import Sample, finger_numbers, owners_of, sessions_of, visits
from fvlib.errors import InputError
from fvlib.evaluation.scores import Scores, scores_of_pairs

Compare = Callable[[IntArray, IntArray], FloatArray]
MOST_ROWS, SMALL_BLOCK, LEAST_WANTED = 128, 256, 0.4  # of a block of comparisons
OPEN_SET = "open-set"


def fvc_pairs(samples: Sequence[Sample]) -> IntArray:
    """The Fingerprint Verification Competition's: all pairs in a finger, and of the fingers' first images."""
    finger = finger_numbers(samples)
    by_finger = np.split(np.argsort(finger, kind="stable"), np.cumsum(np.bincount(finger))[:-1])
    firsts = np.array([images[0] for images in by_finger])
    return np.concatenate([_unordered(images) for images in (*by_finger, firsts)])


def open_set_pairs(samples: Sequence[Sample]) -> IntArray:
    """Every second subject is enrolled, and all subjects probe.

    The first session is for enrolment or, where there is only one, each finger's first image.
    """
    if any(len(sessions) > 1 for sessions in visits(samples)):
        for_enrolment = _in_first_session(samples)
    else:
        for_enrolment = np.zeros(len(samples), bool)
        for_enrolment[np.unique(finger_numbers(samples), return_index=True)[1]] = True
    owners = owners_of(samples)
    known = set(list(dict.fromkeys(owners))[::2])
    is_known = np.array([owner in known for owner in owners])
    return _product(np.flatnonzero(for_enrolment & is_known), np.flatnonzero(~for_enrolment))


def across_sessions(samples: Sequence[Sample]) -> IntArray:
    first = _in_first_session(samples)
    return _product(np.flatnonzero(first), np.flatnonzero(~first))


def all_against_all(samples: Sequence[Sample]) -> IntArray:
    """Both ways round, and each image with itself."""
    return _product(np.arange(len(samples)), np.arange(len(samples)))


def each_against_the_rest(samples: Sequence[Sample]) -> IntArray:
    pairs = all_against_all(samples)
    return pairs[pairs[:, 0] != pairs[:, 1]]


# The last three are UTFVP's, which also have a split of their own.
LISTED = {
    "fvc": fvc_pairs,
    OPEN_SET: open_set_pairs,
    "nom": across_sessions,
    "full": all_against_all,
    "1vsall": each_against_the_rest,
}


def listed_scores(pairs: IntArray, samples: Sequence[Sample], compare: Compare) -> Scores:
    """The distances of these pairs. `compare(gallery, probes)` takes indices, and gives a matrix."""
    pairs = np.asarray(pairs)
    is_list = pairs.dtype.kind in "ui" and pairs.shape[1:] == (2,) and len(pairs)
    if not is_list or not 0 <= pairs.min() <= pairs.max() < len(samples):
        raise InputError("a protocol is a name, or rows of (gallery, probe) indices into the samples")
    # Galleries with about as many probes come together, because those are likely to share them.
    busy = np.log2(np.bincount(pairs[:, 0]) + 1).astype(int) // 2
    order = np.lexsort((pairs[:, 0], busy[pairs[:, 0]]))
    starts = np.flatnonzero(np.diff(pairs[order, 0].astype(np.int64), prepend=-1, append=-1))
    distances = np.empty(len(pairs))
    with progress("comparing", len(pairs)) as bar:
        for wanted in _blocks(pairs[:, 1], order, starts):
            gallery, rows = np.unique(pairs[wanted, 0], return_inverse=True)
            probes, columns = np.unique(pairs[wanted, 1], return_inverse=True)
            distances[wanted] = compare(gallery, probes)[rows, columns]
            bar.update(len(wanted))
    return scores_of_pairs(distances, pairs, are_genuine(pairs, samples), samples, unordered=False)


def are_genuine(pairs: IntArray, samples: Sequence[Sample]) -> np.ndarray:
    finger = finger_numbers(samples)
    return finger[pairs[:, 0]] == finger[pairs[:, 1]]


def _blocks(probes: IntArray, order: IntArray, starts: IntArray) -> Iterator[IntArray]:
    """Groups of pairs that fill enough of a matrix. Matchers are fastest on matrices, so halve until then."""
    rows, wanted = len(starts) - 1, order[starts[0] : starts[-1]]
    cells = rows * len(np.unique(probes[wanted])) if rows <= MOST_ROWS else np.inf
    if rows == 1 or cells <= max(SMALL_BLOCK, len(wanted) / LEAST_WANTED):
        yield wanted
    else:
        yield from _blocks(probes, order, starts[: rows // 2 + 1])
        yield from _blocks(probes, order, starts[rows // 2 :])


def _in_first_session(samples: Sequence[Sample]) -> np.ndarray:
    first = sessions_of(samples)[0]
    return np.array([sample.session == first for sample in samples])


def _unordered(images: IntArray) -> IntArray:
    return images.astype(np.int32)[np.column_stack(np.triu_indices(len(images), 1))]


def _product(gallery: IntArray, probes: IntArray) -> IntArray:
    rows, columns = np.meshgrid(gallery.astype(np.int32), probes.astype(np.int32), indexing="ij")
    return np.column_stack([rows.ravel(), columns.ravel()])
