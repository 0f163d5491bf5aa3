"""Large jobs as tiles. A tile is cached by itself, and runs here or on a cluster through the same function.

So a killed run loses at most the tiles in progress. Within a tile, the function uses the cores.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fvlib.arrays import Arrays, FloatArray, IntArray
from fvlib.compute import cluster
from fvlib.compute.place import Compute
from fvlib.compute.progress import progress
from fvlib.compute.store import Entry, entries_like
from fvlib.compute.threads import limited_threads, spans

IMAGES = 256
PAIRS, GALLERY = 2**16, 256
SIDE = 512  # galleries and probes in a tile of listed pairs


def tile_map[Stored: (np.ndarray, Arrays)](
    compute: Compute, function: Callable[..., Stored], tiles: Iterable[tuple], count: int, label: str
) -> Iterator[Stored]:
    """`function(*tile)` for each of `count` tiles, in order. The function must be pure, and fvlib's own."""
    client = cluster.connection(compute.scheduler)
    ahead = cluster.capacity(client) if client else 1
    started: deque[tuple[Entry, Callable[[], Any]]] = deque()
    bar = progress(label, count)

    def finished() -> Stored:
        entry, wait = started.popleft()
        with limited_threads(compute.threads):
            result = entry.fill(wait)
        bar.update()
        return result

    with bar:
        entry_of = None
        for tile in tiles:
            entry_of = entry_of or entries_like(compute, function, tile)
            entry, work = entry_of(tile), partial(function, *tile)
            if (stored := entry.recall()) is not None:
                started.append((Entry(), partial(lambda value: value, stored)))
            else:
                started.append((entry, cluster.submit(client, work) if client else work))
            if len(started) >= ahead:
                yield finished()
        while started:
            yield finished()


def image_map[Stored: (np.ndarray, Arrays)](
    compute: Compute,
    function: Callable[..., Stored],
    stacks: tuple,
    *arguments: object,
    label: str,
    images: int = 0,
) -> list[Stored]:
    """`function(*stacks, *arguments)` for a few `images` at a time. It must treat each image alone."""
    runs = spans(len(stacks[0]), images or IMAGES) or [slice(0)]

    def tile(run: slice) -> tuple:
        return *(stack[run] for stack in stacks), *arguments

    return list(tile_map(compute, function, map(tile, runs), len(runs), label))


def by_images(
    compute: Compute,
    function: Callable[..., NDArray],
    stacks: tuple,
    *arguments: object,
    label: str,
    images: int = 0,
) -> NDArray:
    """`image_map`, as one stack."""
    return np.concatenate(image_map(compute, function, stacks, *arguments, label=label, images=images))


def by_pairs(
    compute: Compute, function: Callable[..., FloatArray], gallery: Any, probes: Any, *arguments: object
) -> FloatArray:
    """The (gallery, probes) matrix `function(gallery, probes, *arguments)`."""
    blocks = [
        (rows, columns)
        for rows in spans(len(gallery), GALLERY)
        for columns in spans(len(probes), PAIRS // (rows.stop - rows.start))
    ]
    tiles = ((gallery[rows], probes[columns], *arguments) for rows, columns in blocks)
    results = tile_map(compute, function, tiles, len(blocks), "matching")
    distances = np.empty((len(gallery), len(probes)))
    for result, block in zip(results, blocks, strict=True):
        distances[block] = result
    return distances


def by_listed_pairs(
    compute: Compute,
    function: Callable[..., FloatArray],
    gallery: Any,
    probes: Any,
    pairs: IntArray,
    *arguments: object,
) -> FloatArray:
    """`function(gallery, probes, pairs, *arguments)`. A tile holds a few images, and the pairs among them."""
    block = pairs[:, 0] // SIDE * len(probes) + pairs[:, 1] // SIDE
    order = np.argsort(block, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(block[order])) + 1)

    def tile(group: IntArray) -> tuple:
        rows, first = np.unique(pairs[group, 0], return_inverse=True)
        columns, second = np.unique(pairs[group, 1], return_inverse=True)
        return gallery[rows], probes[columns], np.stack([first, second], axis=1), *arguments

    results = np.concatenate(list(tile_map(compute, function, map(tile, groups), len(groups), "matching")))
    distances = np.empty_like(results)
    distances[order] = results
    return distances
