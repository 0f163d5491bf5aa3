"""The shifted Hamming distance (Qin & Wang 2019, eq. 17)."""

import numpy as np
from numpy.typing import ArrayLike

from fvlib.arrays import BoolArray, FloatArray, Shape
from fvlib.matching.correlation import all_pairs, best_shifts, checked_stacks

PAPER_SHIFT = (20, 60)


def shifted_hamming(
    gallery: ArrayLike, probes: ArrayLike, max_shift: Shape = PAPER_SHIFT, device: str = ""
) -> FloatArray:
    """Least share of differing pixels in the overlap of two codes, over all shifts.

    Parameters
    ----------
    gallery, probes : binary stacks, (codes, rows, columns). A lone code has no axis in the result
    max_shift : the largest shift in rows and in columns, either way
    device : a torch device to work on, such as "cuda"

    Returns
    -------
    Exact, symmetric distances in [0, 1], of shape (gallery, probes). Two empty codes are at distance 0:
    `fvlib.stages.score` treats them as failures instead.
    """
    first, second, as_given = checked_stacks(gallery, probes, max_shift, sides=1)
    return all_pairs(lambda a, b: _search(a, b, max_shift, device)[0], first, second, device)[as_given]


def best_alignment(template: ArrayLike, probe: ArrayLike, max_shift: Shape = PAPER_SHIFT) -> Shape:
    """The shift (dy, dx) at which template(y + dy, x + dx) is nearest to probe(y, x)."""
    first, second, _ = checked_stacks(probe, template, max_shift, sides=1)
    row, column = divmod(_search(first, second, max_shift)[1].item(), 2 * max_shift[1] + 1)
    return row - max_shift[0], column - max_shift[1]


def _search(
    gallery: BoolArray, probes: BoolArray, max_shift: Shape, device: str = ""
) -> tuple[FloatArray, np.ndarray]:
    (rows, columns), (max_dy, max_dx) = gallery.shape[1:], max_shift
    overlap = np.outer(
        rows - abs(np.arange(-max_dy, max_dy + 1)), columns - abs(np.arange(-max_dx, max_dx + 1))
    )
    # With codes written as ±1, a correlation is agreements minus disagreements.
    first, second = (2 * codes.astype(np.int8) - 1 for codes in (gallery, probes))
    where, correlation = best_shifts(first, second, (rows + max_dy, columns + max_dx), 1 / overlap, device)
    area = overlap.ravel()[where]
    return (area - correlation) / (2 * area), where
