"""Where a region lies in its image."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from fvlib.arrays import BoolArray, FloatArray, Shape, as_array, as_grey
from fvlib.data.images import read_image
from fvlib.errors import InputError
from fvlib.regions.align import align
from fvlib.regions.as_given import AS_GIVEN
from fvlib.regions.outline import WHOLE
from fvlib.regions.roi import PAPER_SHAPE, ROIS, extract_roi, lies_vertically
from fvlib.regions.unroll import unroll
from fvlib.regions.view import find_view

BORDER = 2  # pixels of a region in which blurring and the finger's edge bend the coordinates
STRAIGHT = 0.25  # pixels of the image: a map whose median error is smaller is affine


@dataclass(frozen=True)
class Transform:
    """For each pixel of a region, the (row, column) of the image that it shows.

    Unless the region is unrolled, that is `matrix @ (row, column, 1)`, with the matrix of shape (2, 3).
    """

    coordinates: FloatArray  # (rows, columns, 2)
    image_shape: Shape
    matrix: FloatArray | None = None

    def to_image(self, values: ArrayLike) -> NDArray:
        """A code, mask or map of the region's shape, drawn where it lies in the image. The rest is 0."""
        given = as_array(values, "the values")
        if given.shape != self.coordinates.shape[:2]:
            raise InputError(f"expected the region's shape, {self.coordinates.shape[:2]}, got {given.shape}")
        y, x = np.moveaxis(self._places(), -1, 0).astype(np.float32)
        covered = (y >= -0.5) & (y <= len(given) - 0.5) & (x >= -0.5) & (x <= given.shape[1] - 0.5)
        drawn = cv2.remap(given.astype(np.float32), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return covered & (drawn > 0.5) if given.dtype == bool else covered * drawn

    def _places(self) -> FloatArray:
        """For each pixel of the image, its (row, column) in the region."""
        pixels = _grid(self.image_shape)
        if self.matrix is not None:
            return (pixels - self.matrix[:, 2]) @ np.linalg.inv(self.matrix[:, :2]).T
        from scipy.interpolate import griddata  # slow to import

        own = _grid(self.coordinates.shape[:2]).reshape(-1, 2)
        return griddata(self.coordinates.reshape(-1, 2), own, pixels, fill_value=-1)


def region_transform(
    image: ArrayLike | str | Path,
    shape: Shape = PAPER_SHAPE,
    roi: str = "traced",
    *,
    mask: ArrayLike | None = None,
    cropped: bool = False,
    vertical: bool | None = None,
    unrolled: bool = False,
) -> Transform:
    """From the region that `extract_roi` gives for the same arguments, back to the image."""
    grey = read_image(image) if isinstance(image, str | Path) else as_grey(image)
    size = len(grey), grey.shape[1]
    if roi == AS_GIVEN:
        return _affine(_resizing(size, shape), shape, size)
    # This checks the arguments, and raises where there is no region.
    region = extract_roi(grey, shape, roi, mask=mask, cropped=cropped, vertical=vertical, unrolled=unrolled)
    grey = grey / grey.max()
    turns = int(lies_vertically(grey, cropped) if vertical is None else vertical)
    if (outline := region.outline) is None:  # the image is cropped already
        level = np.ascontiguousarray(np.rot90(grey, turns))
        view = find_view(level)[0] if mask is None else WHOLE
        matrix = _resizing(level[view].shape, shape)
        matrix[:, 2] += [side.start for side in view]
        return _affine(
            np.array([matrix[1], [0, 0, size[1] - 1] - matrix[0]]) if turns else matrix, shape, size
        )

    # Images of their own rows and columns go through the same resampling as the finger does.
    ramps = [np.ascontiguousarray(np.rot90(ramp, turns), np.float32) for ramp in np.indices(size)]
    (rows, inside), (columns, _) = (
        unroll(ramp, outline, shape) if unrolled else align(ramp, outline, ROIS[roi].margin, shape)
        for ramp in ramps
    )
    coordinates = np.dstack([rows, columns])
    fitted = None if unrolled else _fitted(coordinates, inside)
    return Transform(coordinates, size) if fitted is None else _affine(fitted, shape, size)


def _fitted(coordinates: FloatArray, inside: BoolArray) -> FloatArray | None:
    """The affine map that the finger's pixels follow, if they do."""
    square = np.ones((2 * BORDER + 1,) * 2, np.uint8)
    inner = cv2.erode(inside.astype(np.uint8), square, borderValue=0).astype(bool)
    places = np.column_stack([np.argwhere(inner), np.ones(inner.sum())])
    solution, _, rank, _ = np.linalg.lstsq(places, coordinates[inner])
    if rank < 3 or np.median(abs(places @ solution - coordinates[inner])) > STRAIGHT:
        return None
    return solution.T


def _resizing(size: tuple[int, ...], shape: Shape) -> FloatArray:
    scale = np.divide(size, shape)
    return np.column_stack([np.diag(scale), (scale - 1) / 2])


def _affine(matrix: FloatArray, shape: Shape, size: Shape) -> Transform:
    return Transform(_grid(shape) @ matrix[:, :2].T + matrix[:, 2], size, matrix)


def _grid(shape: tuple[int, ...]) -> FloatArray:
    return np.moveaxis(np.indices(shape, float), 0, -1)
