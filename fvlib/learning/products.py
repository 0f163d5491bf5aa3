"""Matrix products for the networks' kernels, in float32 or in 16-bit whole numbers, which are twice as fast.

For whole numbers, each row of inputs and the longest column of weights are scaled to the length `LONGEST`.
No entry can then exceed 16 bits, nor any sum of products 32, and a sum errs by a few 10⁻⁴ of its size.
"""

from functools import partial
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from torch.nn.functional import pad

from fvlib.arrays import FloatArray, IntArray
from fvlib.compute.kernels import kernel

ROWS, LANES = 6, 16  # a tile of sums, which fills the processor's registers
LONGEST = 32_000
VECTOR = 8  # values that `add_multiple` and `mix` take at once
FLOATS = ir.VectorType(ir.FloatType(), VECTOR)


class Layer(NamedTuple):
    """Weights laid out for `add_products`. A convolution applies them at many places."""

    panels: NDArray  # (sets of LANES outputs, inputs × LANES)
    unit: np.float32  # the weight that a stored 1 stands for
    runs: IntArray  # for each place, its first input and its first row of weights
    length: int  # of each run
    outputs: int  # at each place


def layer(weights: Tensor, dtype: torch.dtype, starts: ArrayLike = (0,)) -> Layer:
    """From weights (places, inputs, outputs), or one such matrix for all places. Each has its first input."""
    weights, first = weights.detach().reshape(-1, *weights.shape[-2:]), np.asarray(starts)
    matrices, inputs, outputs = weights.shape
    unit, length = 1.0, inputs + inputs % 2
    if dtype == torch.int16:
        unit = max(weights.norm(dim=1).max().item() / LONGEST, 1e-20)
        weights = (weights / unit).round().to(dtype)
    padded = pad(weights, (0, -outputs % LANES, 0, length - inputs))
    together = 4 // dtype.itemsize  # the inputs that one instruction takes for each output
    panels = padded.view(-1, together, padded.shape[2] // LANES, LANES).permute(2, 0, 3, 1).flatten(1)
    runs = np.column_stack([first, np.arange(len(first)) % matrices * length])
    return Layer(panels.contiguous().numpy(), np.float32(unit), runs, length, outputs)


class Mixture(NamedTuple):
    """A sparse matrix for `mix`, whose every entry acts on VECTOR neighbouring values."""

    ends: IntArray  # of each output's terms, after a first 0
    sources: IntArray
    factors: FloatArray


def mixture(matrix: FloatArray, channels: int) -> Mixture:
    """The (outputs, inputs) matrix, acting on each of a place's channels alone."""
    entries = np.kron(matrix, np.eye(channels // VECTOR))
    outputs, inputs = np.nonzero(entries)
    ends = np.searchsorted(outputs, np.arange(len(entries) + 1))
    return Mixture(ends, VECTOR * inputs, entries[outputs, inputs].astype(np.float32))


def _spread(builder: Any, value: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), lanes)(None))


def _load(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=2)


def _store(builder: Any, address: Any, values: Any) -> None:
    builder.store(values, builder.bitcast(address, values.type.as_pointer()), align=4)


def _add_at(builder: Any, address: Any, values: Any, factor: Any) -> None:
    product = builder.fmul(values, _spread(builder, factor, values.type.count), flags=["contract"])
    total = builder.fadd(_load(builder, address, values.type), product, flags=["contract"])
    _store(builder, address, total)


def _plus_products(builder: Any, total: Any, inputs: Any, weights: Any) -> Any:
    """Whole numbers go two to a lane. LLVM knows this pattern, and picks the processor's instruction."""
    if isinstance(total.type.element, ir.FloatType):
        return builder.fadd(total, builder.fmul(inputs, weights, flags=["contract"]), flags=["contract"])
    short, long = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(each, short), long) for each in (inputs, weights)))
    even, odd = (
        builder.shuffle_vector(products, products, total.type([*range(n, 2 * LANES, 2)])) for n in (0, 1)
    )
    return builder.add(total, builder.add(even, odd))


def _arrays(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    arguments = zip(signature.args, values, strict=True)
    return [
        context.make_array(kind)(context, builder, value)
        for kind, value in arguments
        if isinstance(kind, numba.types.Array)
    ]


def _address(builder: Any, array: Any, row: int, column: Any) -> Any:
    width = builder.extract_value(array.shape, 1)
    return builder.gep(array.data, [builder.add(builder.mul(width, column.type(row)), column)])


def _tile_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
    sums, inputs, panels, factors = _arrays(context, builder, signature, values)
    column, first, start, length = cgutils.unpack_tuple(builder, values[4])
    index, whole = column.type, signature.args[1].dtype == numba.int16
    together, lanes = 1 + whole, ir.VectorType(ir.IntType(32) if whole else ir.FloatType(), LANES)
    place = partial(_address, builder)
    totals = [cgutils.alloca_once_value(builder, lanes(None)) for _ in range(ROWS)]
    with cgutils.for_range(builder, builder.udiv(length, index(together))) as loop:
        k = builder.mul(loop.index, index(together))
        weights = _load(builder, place(panels, 0, builder.add(start, builder.mul(k, index(LANES)))), lanes)
        for row, total in enumerate(totals):
            value = _load(builder, place(inputs, row, builder.add(first, k)), lanes.element)
            more = _plus_products(builder, builder.load(total), _spread(builder, value, LANES), weights)
            builder.store(more, total)
    for row, total in enumerate(map(builder.load, totals)):
        floats = builder.sitofp(total, ir.VectorType(ir.FloatType(), LANES)) if whole else total
        factor = builder.load(builder.gep(factors.data, [index(row)]))
        _add_at(builder, place(sums, row, column), floats, factor)


def _tile(_: Any, sums: Any, inputs: Any, panels: Any, factors: Any, places: Any) -> Any:
    """sums[r, column + j] += factors[r] × Σ inputs[r, first + k] × weights[k, j], for k in range(length).

    `places` are column, first, where the weights start in `panels`, and length. numba would keep no tile
    in registers, so the loop is spelt out in LLVM's own terms, which hold for any processor.
    """
    return numba.void(sums, inputs, panels, factors, numba.types.UniTuple(numba.int64, 4)), _tile_code


def _multiple_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
    (total, source), (_, at, _, start, factor) = _arrays(context, builder, signature, values), values
    vector = _load(builder, _address(builder, source, 0, start), FLOATS)
    _add_at(builder, _address(builder, total, 0, at), vector, factor)


def _multiple(_: Any, total: Any, at: Any, source: Any, start: Any, factor: Any) -> Any:
    """total.flat[at + j] += factor × source.flat[start + j], for j in range(VECTOR)."""
    return numba.void(total, numba.int64, source, numba.int64, numba.float32), _multiple_code


def _terms_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
    outputs, inputs, sources, factors = _arrays(context, builder, signature, values)
    column, first, last = cgutils.unpack_tuple(builder, values[4])
    totals = [cgutils.alloca_once_value(builder, FLOATS(None)) for _ in range(ROWS)]
    with cgutils.for_range(builder, last, start=first) as loop:
        source, factor = (builder.load(builder.gep(each.data, [loop.index])) for each in (sources, factors))
        for row, total in enumerate(totals):
            _add_at(builder, total, _load(builder, _address(builder, inputs, row, source), FLOATS), factor)
    for row, total in enumerate(totals):
        _store(builder, _address(builder, outputs, row, column), builder.load(total))


def _terms(_: Any, outputs: Any, inputs: Any, sources: Any, factors: Any, places: Any) -> Any:
    """outputs[r, column + j] = Σ factors[k] × inputs[r, sources[k] + j], for k in range(first, last)."""
    return numba.void(outputs, inputs, sources, factors, numba.types.UniTuple(numba.int64, 3)), _terms_code


sum_terms: Any = intrinsic(_terms)
_add_tile: Any = intrinsic(_tile)
add_multiple: Any = intrinsic(_multiple)


@kernel(fastmath=True, error_model="numpy")
def add_products(sums: FloatArray, inputs: FloatArray, layer: Layer) -> None:
    """Add to ROWS rows of sums what the layer makes of as many rows of inputs.

    Outputs are written in whole sets of LANES, so `sums` needs room for the last set.
    """
    panels, unit, runs, length, outputs = layer
    scaled, factors = np.empty(inputs.shape, panels.dtype), np.empty(ROWS, np.float32)
    half = np.float32(0.5 if panels.itemsize == 2 else 0)
    for row in range(ROWS):
        square = np.float32(1e-20)
        for k in range(inputs.shape[1]):
            square += inputs[row, k] * inputs[row, k]
        gain = np.float32(LONGEST) / np.sqrt(square)
        factors[row] = unit / gain
        for k in range(inputs.shape[1]):
            value = gain * inputs[row, k]
            # A cast cuts towards 0, and rint would not vectorise.
            scaled[row, k] = value + np.copysign(half, value)
    for panel in range(len(panels)):
        for place in range(len(runs)):
            column, start = place * outputs + panel * LANES, panel * panels.shape[1] + runs[place, 1] * LANES
            _add_tile(sums, scaled, panels, factors, (column, runs[place, 0], start, length))


@kernel()
def mix(outputs: FloatArray, inputs: FloatArray, mixture: Mixture) -> None:
    """Apply the matrix to each of ROWS rows of inputs."""
    ends, sources, factors = mixture
    for group in range(len(ends) - 1):
        sum_terms(outputs, inputs, sources, factors, (group * VECTOR, ends[group], ends[group + 1]))
