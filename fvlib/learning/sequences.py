"""Patches, and sequences of them along a direction (Qin & Wang 2019, §2.1.2)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fvlib.arrays import FloatArray, IntArray, Shape
from fvlib.veins.filters import mirrored

PATCH = 11


def direction_angles(directions: int) -> list[float]:
    """Evenly spread angles in degrees, anticlockwise: 0, 45, 90 and 135 for the paper's four."""
    return [180 * index / directions for index in range(directions)]


def sequence_offsets(angle: float, length: int) -> IntArray:
    """(dy, dx) of `length` adjacent pixels along `angle`, centred on (0, 0)."""
    heading = np.array([-np.sin(np.radians(angle)), np.cos(np.radians(angle))])
    return np.rint((np.arange(length) - length // 2)[:, None] * heading / abs(heading).max()).astype(np.int64)


def direction_sequences(directions: int, length: int, step: int = 1) -> list[IntArray]:
    """The offsets along each direction, `step` pixels apart."""
    return [step * sequence_offsets(angle, length) for angle in direction_angles(directions)]


def patch_view(images: FloatArray) -> FloatArray:
    """The patch around each pixel of the standardised images, as a view (images, y, x, 11, 11)."""
    spread = np.maximum(images.std(axis=(1, 2), keepdims=True), 1e-6)
    standard = (images - images.mean(axis=(1, 2), keepdims=True)) / spread
    return sliding_window_view(mirrored(standard.astype(np.float32), PATCH // 2), (PATCH, PATCH), axis=(1, 2))


def sequence_pixels(
    centres: IntArray, offsets: IntArray, shape: Shape
) -> tuple[IntArray, IntArray, IntArray]:
    """Image, y and x of each step, each (centres, length). A step off the image takes the nearest pixel."""
    image, y, x = centres.T[:, :, None]
    y, x = (y + offsets[:, 0]).clip(0, shape[0] - 1), (x + offsets[:, 1]).clip(0, shape[1] - 1)
    return np.broadcast_to(image, y.shape), y, x


def distinct_patches(
    patches: FloatArray, centres: IntArray, offsets: IntArray
) -> tuple[FloatArray, IntArray]:
    """Each patch of a `patch_view` that the sequences hold, once, and their (steps, centres) indices."""
    steps = np.ravel_multi_index(sequence_pixels(centres, offsets, patches.shape[1:3]), patches.shape[:3])
    pixels, where = np.unique(steps, return_inverse=True)
    return patches[np.unravel_index(pixels, patches.shape[:3])], where.reshape(steps.shape).T.copy()
