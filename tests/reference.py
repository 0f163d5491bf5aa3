"""What no notebook shows: an exhaustive check of the elastic match. See `cells.py` for the rest."""

from itertools import product

import numpy as np


def elastic(template, probe, steps, block_cost, strip_cost):
    """The best score of four strips of two blocks, by trying every path of the strips."""
    rows, columns = len(template) // 2, template.shape[1] // 4
    padded = np.pad(probe.astype(int), ((steps[0],), (steps[1],), (0,)))
    shifts = list(np.ndindex(2 * steps[0] + 1, 2 * steps[1] + 1))

    def moves(shift, cost):
        apart = {other: np.abs(np.subtract(other, shift)) for other in shifts}
        return [(other, step @ cost) for other, step in apart.items() if step.max() <= 1]

    def block(strip, number, shift):
        y, x = number * rows, strip * columns
        window = padded[y + shift[0] :, x + shift[1] :][:rows, :columns]
        return (template[y : y + rows, x : x + columns] * window).sum()

    strips = {
        (s, shift): sum(
            max(block(s, b, own) - cost for own, cost in moves(shift, block_cost)) for b in (0, 1)
        )
        for s, shift in product(range(4), shifts)
    }
    next_to = {shift: moves(shift, strip_cost) for shift in shifts}
    paths = [([shift], strips[0, shift]) for shift in shifts]
    for s in range(1, 4):
        paths = [
            ([*path, t], score + strips[s, t] - cost)
            for path, score in paths
            for t, cost in next_to[path[-1]]
        ]
    return max(paths, key=lambda path: path[1])
