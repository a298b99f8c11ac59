"""The LLVM instructions for `runtime/products.py`. They keep up to 64 columns in vector registers over all the rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..runtime import products
from .inlining import register_function

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


class _Array:
    """Emits the reads and writes of one array: of single entries, or of blocks that lie along its last axis."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        array = context.make_array(kind)(context, builder, value)
        self._builder, self._data = builder, array.data
        self._number, self._size = context.get_value_type(kind.dtype), kind.dtype.bitwidth // 8
        self._strides = cgutils.unpack_tuple(builder, array.strides)
        self.length = cgutils.unpack_tuple(builder, array.shape)[0]
        self.contiguous = builder.icmp_signed("==", self._strides[-1], _INT64(self._size))

    def load(self, width: int, *indexes: Any) -> Any:
        return self._builder.load(self._address(width, indexes), align=self._size)

    def store(self, block: Any, *indexes: Any) -> None:
        self._builder.store(block, self._address(block.type.count, indexes), align=self._size)

    def _address(self, width: int, indexes: tuple[Any, ...]) -> Any:
        builder = self._builder
        start = builder.bitcast(self._data, ir.IntType(8).as_pointer())
        for index, stride in zip(indexes, self._strides, strict=True):
            start = builder.gep(start, [builder.mul(index, stride)], inbounds=True)
        return builder.bitcast(start, ir.VectorType(self._number, width).as_pointer())


def _blocks(builder: Any, first: Any, end: Any, contiguous: Any) -> Iterator[tuple[int, Any]]:
    """Emits loops that take a range 64, 16, 4 and then 1 at a time. It yields the width and the index inside each."""
    for width in (64, 16, 4, 1):
        last = builder.select(contiguous, builder.and_(end, _INT64(-width)), first) if width > 1 else end
        with cgutils.for_range_slice(builder, first, last, _INT64(width)) as (index, _):
            yield width, index
        first = last


@contextmanager
def _each_not_zero(builder: Any, vector: _Array) -> Iterator[Any]:
    """Emits a loop over the indexes at which a vector is not 0. It finds them as bits, since a test of each is slow."""
    left = cgutils.alloca_once(builder, _INT64)
    with cgutils.for_range_slice(builder, _INT64(0), vector.length, _INT64(64)) as (first, _):
        whole = builder.add(first, _INT64(64))
        end = builder.select(builder.icmp_signed("<", whole, vector.length), whole, vector.length)
        builder.store(_INT64(0), left)
        for width, index in _blocks(builder, first, end, vector.contiguous):
            entries = vector.load(width, index)
            bits = builder.bitcast(builder.fcmp_unordered("!=", entries, entries.type(None)), ir.IntType(width))
            bits = builder.shl(builder.zext(bits, _INT64), builder.sub(index, first))
            builder.store(builder.or_(builder.load(left), bits), left)
        with cgutils.for_range(builder, builder.ctpop(builder.load(left))):
            bits = builder.load(left)
            builder.store(builder.and_(bits, builder.sub(bits, _INT64(1))), left)  # clears the lowest
            yield builder.add(first, builder.cttz(bits, cgutils.true_bit))


@contextmanager
def _each_term(builder: Any, vector: _Array, rows: _Array | None) -> Iterator[tuple[Any, Any]]:
    """Emits a loop over the entries of the vector that count. It yields the entry, and its row of the matrix."""
    if rows:
        with cgutils.for_range(builder, vector.length) as loop:
            row = builder.extract_element(rows.load(1, loop.index), _INT32(0))
            yield vector.load(1, loop.index), builder.sext(row, _INT64)
    else:
        with _each_not_zero(builder, vector) as index:
            yield vector.load(1, index), index


def _plus_product(builder: Any, sums: Any, amount: Any, block: Any) -> Any:
    """Returns `sums + amount * block`, where the amount is one entry."""
    amounts = builder.shuffle_vector(amount, amount, ir.Constant(ir.VectorType(_INT32, block.type.count), None))
    return builder.fadd(sums, builder.fmul(amounts, block))


def _add_rows(builder: Any, out: _Array, vector: _Array, matrix: _Array, rows: _Array | None) -> None:
    for width, column in _blocks(builder, _INT64(0), out.length, builder.and_(out.contiguous, matrix.contiguous)):
        sums = cgutils.alloca_once_value(builder, out.load(width, column))
        with _each_term(builder, vector, rows) as (amount, row):
            builder.store(_plus_product(builder, builder.load(sums), amount, matrix.load(width, row, column)), sums)
        out.store(builder.load(sums), column)


def _add_to_rows(builder: Any, matrix: _Array, vector: _Array, other: _Array, rows: _Array | None) -> None:
    for width, column in _blocks(builder, _INT64(0), other.length, builder.and_(other.contiguous, matrix.contiguous)):
        entries = other.load(width, column)
        with _each_term(builder, vector, rows) as (amount, row):
            matrix.store(_plus_product(builder, matrix.load(width, row, column), amount, entries), row, column)


def _signature(axes: list[int], given: Any, keywords: Any) -> Any:
    """Returns None, which refuses the call, unless the arrays have these axes and one float type."""
    *floats, rows = given
    if not all(isinstance(x, types.Array) and x.dtype == given[0].dtype for x in floats):
        return None
    are_rows = isinstance(rows, types.Array) and rows.ndim == 1 and rows.dtype in types.signed_domain
    fits = [x.ndim for x in floats] == axes and given[0].mutable and given[0].dtype in types.real_domain
    return types.none(*given) if fits and (are_rows or rows == types.none) else None


def _call(emit: Any, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    given = zip(signature.args, values, strict=True)
    emit(builder, *(None if kind == types.none else _Array(context, builder, kind, value) for kind, value in given))
    return context.get_dummy_value()


register_function(products.add_rows, partial(_signature, [1, 1, 2]), lambda *given: _call(_add_rows, *given))
register_function(products.add_to_rows, partial(_signature, [2, 1, 1]), lambda *given: _call(_add_to_rows, *given))
PRODUCTS = {products.add_rows, products.add_to_rows}
