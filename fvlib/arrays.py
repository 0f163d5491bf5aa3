"""Array types, and the checks that turn a caller's array into one of them."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fvlib.errors import InputError

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]
Shape = tuple[int, int]


@dataclass(frozen=True)
class Stacked:
    """Arrays with one entry for each image, which are indexed together, as one stack is."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, images: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[images] for field in fields(self)))


def median(values: NDArray[Any]) -> float:
    """The upper median of a 1-D array. On short ones, `np.median` takes five times as long."""
    ordered, middle = values.copy(), len(values) // 2
    ordered.partition(middle)
    return float(ordered[middle])


def share(truths: BoolArray) -> float:
    return np.count_nonzero(truths) / truths.size


def disc(radius: float) -> BoolArray:
    """The pixels within a radius of the middle one, on the smallest square that holds them."""
    y, x = np.ogrid[-int(radius) : int(radius) + 1, -int(radius) : int(radius) + 1]
    return y**2 + x**2 <= radius**2


def as_grey(image: ArrayLike, stack: bool = False) -> FloatArray:
    """Contiguous float32 grey values in [0, 1], from uint8, uint16 or floats.

    With `stack`, an array of shape (images, rows, columns) is accepted too.
    """
    values = as_array(image, "the images")
    if values.ndim not in ((2, 3) if stack else (2,)) or min(values.shape[-2:]) < 5:
        raise InputError(
            f"expected a grey image of at least 5 × 5 pixels, got shape {values.shape}; "
            "fvlib.read_image reads colour files as grey"
        )
    if values.dtype.kind == "u" and values.dtype.itemsize <= 2:
        return np.divide(values, np.iinfo(values.dtype).max, dtype=np.float32, order="C")
    # The slack admits noise added to a valid image, and still catches 0-255 data and NaN.
    if values.size and not -1 <= values.min() <= values.max() <= 2:
        raise InputError("grey values must be uint8, uint16 or finite floats in [0, 1]; rescale the image")
    return np.ascontiguousarray(values, np.float32)


def as_binary(values: ArrayLike, name: str) -> BoolArray:
    """A boolean array from one that holds only 0 and 1, or only 0 and 255."""
    array = as_array(values, name)
    if array.dtype != bool and not any(((array == 0) | (array == top)).all() for top in (1, 255)):
        raise InputError(f"{name} must be binary (bool, 0/1 or 0/255); apply a threshold first")
    return np.ascontiguousarray(array, bool)


def as_stacks(gallery: NDArray, probes: NDArray, dimensions: int) -> tuple[NDArray, NDArray, tuple]:
    """A lone template, which has this many `dimensions`, as a stack of one.

    The index that comes third takes the added axes off a (gallery, probes) matrix again.
    """
    first, second = (each[None] if each.ndim == dimensions else each for each in (gallery, probes))
    return first, second, tuple(0 if each.ndim == dimensions else slice(None) for each in (gallery, probes))


def as_array(values: ArrayLike, name: str) -> NDArray:
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must all have one size; get them from extract_roi with one shape") from None
