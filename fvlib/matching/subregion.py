"""Sub-region matching, and the global matching that it is compared with (Qin et al. 2013, §3)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fvlib.arrays import FloatArray, IntArray, Shape, Stacked
from fvlib.compute.threads import spans, thread_count, thread_map
from fvlib.errors import InputError
from fvlib.matching.correlation import check_shift
from fvlib.matching.keypoints import pair_keypoints
from fvlib.matching.windows import pack, window_distances
from fvlib.veins.sift import Keypoints

# The probe's windows. The gallery's are larger by the shift on every side.
SHAPE_WINDOW, ORIENTATION_WINDOW, WINDOW_SHIFT = (50, 110), (30, 50), (5, 5)
GLOBAL_SHIFT = (10, 20)
RUN = 2000  # pairs that a thread takes at a time


@dataclass(frozen=True)
class Features(Stacked):
    """Each image's keypoints, and any number of codes with values 0…7, as (images, codes, rows, columns)."""

    codes: IntArray
    keypoints: Keypoints


def local_distances(
    gallery: Features,
    probes: Features,
    pairs: IntArray,
    windows: Sequence[Shape],
    max_shift: Shape = WINDOW_SHIFT,
    global_shift: Shape = GLOBAL_SHIFT,
) -> FloatArray:
    """The SIFT distance and each code's sub-region distance, as (pairs, 1 + codes).

    Parameters
    ----------
    pairs : rows of (gallery index, probe index)
    windows : the size of the probe's window, for each code
    max_shift : how far the gallery's window slides, either way
    global_shift : for pairs with no keypoints, or no window inside the codes, which are matched globally
    """
    _check(gallery.codes, probes.codes, pairs)
    shape = gallery.codes.shape[2:]
    packed = [_packed(gallery.codes[:, k], probes.codes[:, k]) for k in range(len(windows))]

    def match(tile: IntArray) -> FloatArray:
        pairing = pair_keypoints(gallery.keypoints, probes.keypoints, tile)
        columns = [pairing.distances]
        for codes, window in zip(packed, windows, strict=True):
            local = window_distances(
                *codes, shape[0], tile, pairing.counts, pairing.centres, window, max_shift
            )
            local[np.isnan(local)] = _global(codes, shape, tile[np.isnan(local)], global_shift)
            columns.append(local)
        return np.stack(columns, axis=1)

    return _on_cores(match, pairs)


def global_distances(
    gallery: IntArray, probes: IntArray, pairs: IntArray, max_shift: Shape = GLOBAL_SHIFT
) -> FloatArray:
    """Eq. 13 on whole codes: the probe, trimmed by `max_shift` on every side, slides inside the gallery."""
    _check(gallery, probes, pairs)
    codes = _packed(gallery, probes)
    return _on_cores(lambda tile: _global(codes, gallery.shape[1:], tile, max_shift), pairs)


def every_pair(gallery: int, probes: int) -> IntArray:
    """The pairs of a (gallery, probes) matrix, row by row."""
    return np.indices((gallery, probes)).reshape(2, -1).T


def _global(codes: tuple[IntArray, IntArray], shape: Shape, pairs: IntArray, max_shift: Shape) -> FloatArray:
    check_shift(max_shift, shape, sides=2)
    (rows, columns), (max_dy, max_dx) = shape, max_shift
    middle = np.tile([rows // 2, columns // 2], (len(pairs), 1, 2))
    window = rows - 2 * max_dy, columns - 2 * max_dx
    return window_distances(*codes, rows, pairs, np.ones(len(pairs), np.int64), middle, window, max_shift)


def _packed(gallery: IntArray, probes: IntArray) -> tuple[IntArray, IntArray]:
    planes = 1 if max(gallery.max(initial=0), probes.max(initial=0)) <= 1 else 3
    return pack(gallery.astype(np.uint8), planes), pack(probes.astype(np.uint8), planes)


def _on_cores(match: Callable[[IntArray], FloatArray], pairs: IntArray) -> FloatArray:
    tiles = spans(len(pairs), RUN, thread_count() if len(pairs) > 16 else 1) or [slice(0)]
    return np.concatenate(
        list(thread_map(lambda tile: match(np.ascontiguousarray(pairs[tile], np.int64)), tiles))
    )


def _check(gallery: IntArray, probes: IntArray, pairs: IntArray) -> None:
    """The kernels check no index."""
    if gallery.shape[1:] != probes.shape[1:]:
        raise InputError(f"gallery and probes must hold like codes, got {gallery.shape} and {probes.shape}")
    if any(
        c.dtype.kind not in "bui" or (c.size and not 0 <= c.min() <= c.max() <= 7) for c in (gallery, probes)
    ):
        raise InputError("codes must be binary, or whole numbers from 0 to 7")
    if pairs.shape[1:] != (2,) or (pairs < 0).any() or (pairs >= (len(gallery), len(probes))).any():
        raise InputError("pairs must be rows of (gallery index, probe index)")
