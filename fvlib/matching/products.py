"""Sums of products of 16-bit numbers, sixteen at a time.

Processors have one instruction for this, which numba does not find by itself, and which is over twice as
fast as what it finds. So the loop is spelt out in LLVM's own terms, which hold for any processor.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

LANES, SUMS = 16, 7


def _sliding_sums(_: Any, piece: Any, run: Any, start: Any, step: Any) -> Any:
    """For k in range(SUMS): the sum of piece[i] × run[start + k × step + i], over whole sets of LANES."""
    result = numba.types.UniTuple(numba.int32, SUMS)
    return result(numba.int16[::1], numba.int16[::1], numba.int64, numba.int64), _loop


def _loop(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    piece, run = (context.make_array(signature.args[n])(context, builder, values[n]) for n in (0, 1))
    start, step = values[2:]
    short, long = (ir.VectorType(ir.IntType(bits), LANES) for bits in (16, 32))
    halves, index = ir.VectorType(ir.IntType(32), LANES // 2), start.type

    def load(array: Any, place: Any) -> Any:
        address = builder.bitcast(builder.gep(array.data, [place]), short.as_pointer())
        return builder.sext(builder.load(address, align=2), long)

    totals = [cgutils.alloca_once_value(builder, halves(None)) for _ in range(SUMS)]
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


sliding_sums: Any = intrinsic(_sliding_sums)
