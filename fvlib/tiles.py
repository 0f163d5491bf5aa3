"""Large jobs as tiles. A tile is cached by itself, and runs here or on a cluster through the same function.

So a killed run loses at most the tiles in progress. Within a tile, the function uses the cores.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fvlib import cluster
from fvlib.arrays import Arrays, FloatArray
from fvlib.cache import cache_path, recall, store
from fvlib.parallel import spans
from fvlib.progress import progress

IMAGES = 256
PAIRS, GALLERY = 2**16, 256


def tile_map[Stored: (np.ndarray, Arrays)](
    function: Callable[..., Stored], tiles: Iterable[tuple], count: int, label: str
) -> Iterator[Stored]:
    """`function(*tile)` for each of `count` tiles, in order. The function must be pure, and fvlib's own."""
    client = cluster.connection()
    ahead = cluster.capacity(client) if client else 1
    started: deque[tuple[Path | None, Callable[[], Any]]] = deque()
    bar = progress(label, count)

    def finished() -> Stored:
        path, wait = started.popleft()
        store(path, result := wait())
        bar.update()
        return result

    with bar:
        for tile in tiles:
            path, work = cache_path(function.__name__, *tile), partial(function, *tile)
            if (stored := recall(path)) is not None:
                started.append((None, partial(lambda value: value, stored)))
            else:
                started.append((path, cluster.submit(client, work) if client else work))
            if len(started) >= ahead:
                yield finished()
        while started:
            yield finished()


def by_images(
    function: Callable[..., NDArray], stacks: tuple, *arguments: object, label: str, images: int = IMAGES
) -> NDArray:
    """`function(*stacks, *arguments)`, for a function that treats each image alone."""
    runs = spans(len(stacks[0]), images) or [slice(0)]
    tiles = ((*(stack[run] for stack in stacks), *arguments) for run in runs)
    return np.concatenate(list(tile_map(function, tiles, len(runs), label)))


def by_pairs(
    function: Callable[..., FloatArray], gallery: Any, probes: Any, *arguments: object
) -> FloatArray:
    """The (gallery, probes) matrix `function(gallery, probes, *arguments)`."""
    blocks = [
        (rows, columns)
        for rows in spans(len(gallery), GALLERY)
        for columns in spans(len(probes), PAIRS // (rows.stop - rows.start))
    ]
    tiles = ((gallery[rows], probes[columns], *arguments) for rows, columns in blocks)
    distances = np.empty((len(gallery), len(probes)))
    for result, block in zip(tile_map(function, tiles, len(blocks), "matching"), blocks, strict=True):
        distances[block] = result
    return distances
