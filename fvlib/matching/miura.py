"""Miura's matcher (Miura, Nagasaka & Miyatake 2004)."""

import numpy as np
from numpy.typing import ArrayLike

from fvlib.arrays import BoolArray, FloatArray, Shape
from fvlib.matching.correlation import all_pairs, best_shifts, checked_stacks
from fvlib.matching.sliding import best_windows

MIURA_SHIFT = (6, 18)


def miura_distance(
    gallery: ArrayLike, probes: ArrayLike, max_shift: Shape = MIURA_SHIFT, device: str = ""
) -> FloatArray:
    """One minus twice Miura's similarity.

    The gallery code, trimmed by `max_shift` on every side to R, slides over the probe. At the window W with
    the most shared vein pixels (the first, on a tie), the similarity is ΣRW / (ΣR + ΣW), or 0 with no veins.

    Parameters
    ----------
    gallery, probes : binary stacks, (codes, rows, columns). A lone code has no axis in the result
    max_shift : rows and columns to trim, each less than half the code
    device : a torch device to work on, such as "cuda"

    Returns
    -------
    Exact distances in [0, 1], of shape (gallery, probes). They are not symmetric.
    """
    first, second, as_given = checked_stacks(gallery, probes, max_shift, sides=2)
    return all_pairs(lambda a, b: _tile(a, b, max_shift, device), first, second, device)[as_given]


def miura_alignment(template: BoolArray, probe: BoolArray, max_shift: Shape = MIURA_SHIFT) -> Shape:
    """The shift (dy, dx) at which template(y + dy, x + dx) shares most with probe(y, x)."""
    first, second, _ = checked_stacks(template, probe, max_shift, sides=2)
    dy, dx = max_shift
    where, _ = best_windows(first[:, dy : len(template) - dy, dx : template.shape[1] - dx], second)
    row, column = divmod(where.item(), 2 * dx + 1)
    return dy - row, dx - column


def _tile(gallery: BoolArray, probes: BoolArray, max_shift: Shape, device: str) -> FloatArray:
    (rows, columns), (max_dy, max_dx) = gallery.shape[1:], max_shift
    centre = np.s_[:, max_dy : rows - max_dy, max_dx : columns - max_dx]
    if device:
        padded = np.pad(gallery[centre], ((0,), (max_dy,), (max_dx,)))
        every_shift_alike = np.ones((2 * max_dy + 1, 2 * max_dx + 1))
        where, shared = best_shifts(padded, probes, (rows, columns), every_shift_alike, device)
    else:
        where, shared = best_windows(gallery[centre], probes)
    in_window = _window_sums(probes, rows - 2 * max_dy, columns - 2 * max_dx).reshape(len(probes), -1)
    total = gallery[centre].sum(axis=(1, 2))[:, None] + in_window[np.arange(len(probes)), where]
    return 1 - 2 * shared / np.maximum(total, 1)


def _window_sums(codes: BoolArray, height: int, width: int) -> np.ndarray:
    """Vein pixels in every window of height × width, from running sums."""
    down = np.pad(codes, ((0, 0), (1, 0), (1, 0))).cumsum(axis=1, dtype=np.int32)
    across = (down[:, height:] - down[:, :-height]).cumsum(axis=2, dtype=np.int32)
    return across[:, :, width:] - across[:, :, :-width]
