"""The fine search: the best way to bend a gallery template on a probe, near one pose.

The template is cut into strips along the finger, and each strip into blocks. A block may move one step from
its strip, and a strip one step from the strip before, each at a cost. Dynamic programming finds the best of
all these deformations. Every sum is a whole number.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.lib.stride_tricks import sliding_window_view

from fvlib.arrays import IntArray, Shape
from fvlib.compute.kernels import kernel

BLOCKS, STRIPS = 2, 4
NEAR = 3  # steps from the pose, either way, that any part may lie
SIDE = 2 * NEAR + 1
LANES = 16  # products that are taken at once
OUT_OF_RANGE = -(2**40)


def gallery_blocks(gallery: IntArray) -> IntArray:
    """(gallery, strips, blocks, values), with a block's values column by column."""
    count, rows, columns, channels = gallery.shape
    # A place's channels are one item here, so that they are copied together.
    places = np.ascontiguousarray(gallery, np.int16).view(f"V{2 * channels}")
    split = places.reshape(count, BLOCKS, rows // BLOCKS, STRIPS, columns // STRIPS)
    blocks = np.ascontiguousarray(split.transpose(0, 3, 1, 4, 2))
    return blocks.view(np.int16).reshape(count, STRIPS, BLOCKS, -1)


def probe_bands(padded: IntArray, height: int) -> IntArray:
    """(first rows, columns, values): every band of a block's height, so that a block's values are one run."""
    _, columns, channels = padded.shape
    by_column = padded.swapaxes(0, 1).reshape(columns, -1)
    bands = sliding_window_view(by_column, height * channels, axis=1)[:, ::channels]
    return bands.swapaxes(0, 1).copy()


def _sliding_sums(_: Any, piece: Any, run: Any, start: Any, step: Any) -> Any:
    """For k in range(SIDE): the sum of piece[i] × run[start + k × step + i], over whole sets of LANES."""
    result = numba.types.UniTuple(numba.int32, SIDE)
    return result(numba.int16[::1], numba.int16[::1], numba.int64, numba.int64), _loop


def _loop(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Processors have an instruction for sums of 16-bit products, which numba does not find by itself.

    So the loop is spelt out in LLVM's own terms, which hold for any processor. It is over twice as fast.
    """
    piece, run = (context.make_array(signature.args[n])(context, builder, values[n]) for n in (0, 1))
    start, step = values[2:]
    short, long = (ir.VectorType(ir.IntType(bits), LANES) for bits in (16, 32))
    halves, index = ir.VectorType(ir.IntType(32), LANES // 2), start.type

    def load(array: Any, place: Any) -> Any:
        address = builder.bitcast(builder.gep(array.data, [place]), short.as_pointer())
        return builder.sext(builder.load(address, align=2), long)

    totals = [cgutils.alloca_once_value(builder, halves(None)) for _ in range(SIDE)]
    with cgutils.for_range(builder, builder.udiv(piece.nitems, index(LANES))) as loop:
        first = builder.mul(loop.index, index(LANES))
        factors, place = load(piece, first), builder.add(start, first)
        for total in totals:
            products = builder.mul(factors, load(run, place))
            even, odd = (
                builder.shuffle_vector(products, products, halves([*range(n, LANES, 2)])) for n in (0, 1)
            )
            builder.store(builder.add(builder.load(total), builder.add(even, odd)), total)
            place = builder.add(place, step)
    summing = ir.FunctionType(halves.element, [halves])
    add_up = cgutils.get_or_insert_function(
        builder.module, summing, f"llvm.vector.reduce.add.v{LANES // 2}i32"
    )
    sums = [builder.call(add_up, [builder.load(total)]) for total in totals]
    return context.make_tuple(builder, signature.return_type, sums)


_sums: Any = intrinsic(_sliding_sums)


def strip_totals(
    blocks: IntArray, bands: IntArray, which: IntArray, shifts: IntArray, steps: Shape, costs: IntArray
) -> IntArray:
    """(poses, strips, SIDE, SIDE): the best score of the strips so far, with the last at each shift nearby.

    A pose lays one gallery template, of `which`, at one of `shifts`. The probe was padded by `steps` + NEAR.
    `costs` are a block's, then a strip's.
    """
    totals = np.zeros((len(which), STRIPS, SIDE, SIDE), np.int64)
    scores, spare = np.empty((2, SIDE, SIDE), np.int64)
    _add_strips(
        totals,
        blocks,
        bands.reshape(len(bands), -1),
        bands.shape[2],
        which,
        shifts,
        steps,
        costs,
        scores,
        spare,
    )
    return totals


@kernel()
def _add_strips(
    totals: IntArray,
    blocks: IntArray,
    runs: IntArray,
    column: int,
    which: IntArray,
    shifts: IntArray,
    steps: Shape,
    costs: IntArray,
    scores: IntArray,
    spare: IntArray,
) -> None:
    """`runs` are the bands, in which each `column` takes so many values."""
    height = len(runs) - 1 - 2 * (steps[0] + NEAR)
    for n in range(len(which)):
        top, left = shifts[n, 0] + steps[0], shifts[n, 1] + steps[1]
        first_row, last_row = max(0, NEAR - top), min(SIDE, 2 * steps[0] + NEAR + 1 - top)
        first, last = max(0, NEAR - left), min(SIDE, 2 * steps[1] + NEAR + 1 - left)
        for strip in range(STRIPS):
            total = totals[n, strip]
            if strip:
                _add_best_steps(totals[n, strip - 1], costs[1], spare, total)
            for block in range(BLOCKS):
                piece = blocks[which[n], strip, block]
                start = left * column + strip * len(piece)
                scores[:] = OUT_OF_RANGE
                for dy in range(first_row, last_row):
                    run = runs[top + dy + block * height]
                    sums = _sums(piece, run, start, column)
                    for dx in range(first, last):
                        scores[dy, dx] = sums[dx]
                        for i in range(len(piece) // LANES * LANES, len(piece)):
                            scores[dy, dx] += piece[i] * run[start + dx * column + i]
                _add_best_steps(scores, costs[0], spare, total)
            for dy in range(SIDE):
                for dx in range(SIDE):
                    if not (first_row <= dy < last_row and first <= dx < last):
                        total[dy, dx] = OUT_OF_RANGE


@kernel(forceinline=True)
def _add_best_steps(scores: IntArray, costs: IntArray, spare: IntArray, total: IntArray) -> None:
    """Add, at each shift, the best score within one step, less the cost of that step."""
    for y in range(SIDE):
        for x in range(SIDE):
            beside = max(scores[max(y - 1, 0), x], scores[min(y + 1, SIDE - 1), x])
            spare[y, x] = max(scores[y, x], beside - costs[0])
    for y in range(SIDE):
        for x in range(SIDE):
            beside = max(spare[y, max(x - 1, 0)], spare[y, min(x + 1, SIDE - 1)])
            total[y, x] += max(spare[y, x], beside - costs[1])
