"""Repeated line tracking (Miura et al. 2004)."""

import numpy as np

from fvlib.arrays import BoolArray, FloatArray, IntArray
from fvlib.compute.kernels import kernel
from fvlib.veins.filters import NOISE_FLOOR, Detection, above_positive_median, mirrored, smooth

NEIGHBOURS = np.array([(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx])


def repeated_line_tracking(
    images: FloatArray, masks: BoolArray, tracks: int, reach: float, smoothing: float, percentile: float
) -> Detection:
    """Pixels that many random walks along dark valleys pass through."""
    counts = track_counts(images, masks, tracks, reach, smoothing)
    return counts, above_positive_median(counts, masks, percentile)


def track_counts(
    images: FloatArray, masks: BoolArray, tracks: int, reach: float, smoothing: float
) -> FloatArray:
    """How many tracks visit each pixel. A valley's sides are sampled `reach` pixels from its floor."""
    normals = NEIGHBOURS[:, ::-1] * [1, -1] / np.hypot(*NEIGHBOURS.T)[:, None]
    sides = np.rint(reach * normals).astype(np.int64)
    border = int(reach) + 1
    padded = mirrored(smooth(images, smoothing), border)
    allowed = np.pad(masks, ((0, 0), (border, border), (border, border)))
    flat = np.array([padded.shape[2], 1])
    offsets = NEIGHBOURS @ flat, sides @ flat
    counts = np.zeros(padded.shape)
    for count, image, mask in zip(counts, padded, allowed, strict=True):
        # Each image starts from the same random state, so its code does not depend on its place in the stack.
        rng, starts = np.random.default_rng(0), np.flatnonzero(mask)
        last_track = np.where(mask, -1, tracks)  # one comparison then rules out visited and non-finger pixels
        _walk(count.ravel(), image.ravel(), starts, last_track.ravel(), *offsets, tracks, NOISE_FLOOR, rng)
    return counts[:, border:-border, border:-border]


@kernel()
def _walk(
    counts: FloatArray,
    image: FloatArray,
    starts: IntArray,
    last_track: IntArray,
    steps: IntArray,
    sides: IntArray,
    tracks: int,
    floor: float,
    rng: np.random.Generator,
) -> None:
    for track in range(tracks if len(starts) else 0):
        here = starts[int(rng.random() * len(starts))]
        sideways = -1 if rng.random() < 0.5 else 1
        upright = -1 if rng.random() < 0.5 else 1
        while here >= 0:
            last_track[here] = track
            draw, deepest, chosen = rng.random(), floor, -1
            for k in range(8):
                wanted = (
                    NEIGHBOURS[k, 1] == sideways
                    if draw < 0.5
                    else NEIGHBOURS[k, 0] == upright or draw >= 0.75
                )
                there = here + steps[k]
                if wanted and last_track[there] < track:
                    depth = image[there + sides[k]] + image[there - sides[k]] - 2 * image[there]
                    if depth > deepest:
                        deepest, chosen = depth, there
            here = chosen
            if here >= 0:  # a start is not counted: it is random, and would mark flat tissue
                counts[here] += 1
