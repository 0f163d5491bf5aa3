"""SIFT keypoints (Lowe 2004), from OpenCV."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fvlib.arrays import Arrays, BoolArray, FloatArray, IntArray, Stacked
from fvlib.compute.threads import thread_map

CONTRAST_THRESHOLD = 0.005  # OpenCV's usual 0.04 finds few keypoints on smooth tissue


@dataclass(frozen=True)
class Keypoints(Stacked):
    """Each image's first `counts` entries are its keypoints, and the rest is padding."""

    counts: IntArray
    positions: FloatArray  # (images, keypoints, 2), as (y, x)
    descriptors: IntArray  # (images, keypoints, 128), in OpenCV's steps of 0…255


def joined_keypoints(tiles: Sequence[Arrays]) -> Keypoints:
    """From the `listed_keypoints` of several stacks."""
    counts = np.concatenate([tile["counts"] for tile in tiles])
    size = len(counts), counts.max(initial=0)
    positions, descriptors = np.zeros((*size, 2), np.float32), np.zeros((*size, 128), np.uint8)
    filled = np.arange(size[1]) < counts[:, None]
    positions[filled] = np.concatenate([tile["positions"] for tile in tiles])
    descriptors[filled] = np.concatenate([tile["descriptors"] for tile in tiles])
    return Keypoints(counts, positions, descriptors)


def listed_keypoints(images: FloatArray, masks: BoolArray) -> Arrays:
    """Each region's count of keypoints on the finger, once it is stretched to 0…255, and one list of all."""

    def detect(index: int) -> tuple[list, np.ndarray]:
        low, high = images[index].min(), images[index].max()
        levels = np.rint(255 * (images[index] - low) / max(high - low, 1e-6)).astype(np.uint8)
        # Without the precise upscaling, every position is a quarter of a pixel off.
        sift = cv2.SIFT.create(contrastThreshold=CONTRAST_THRESHOLD, enable_precise_upscale=True)
        points, descriptors = sift.detectAndCompute(levels, masks[index].astype(np.uint8))
        return [point.pt[::-1] for point in points], descriptors

    counts, positions = [], []
    descriptors = [np.empty((0, 128))]
    for points, described in thread_map(detect, range(len(images))):
        counts.append(len(points))
        if points:
            positions += points
            descriptors.append(described)
    return {
        "counts": np.array(counts, np.int64),
        "positions": np.array(positions, np.float32).reshape(-1, 2),
        "descriptors": np.concatenate(descriptors).astype(np.uint8),
    }
