"""A `Layout` as Numba sees it: a record of arrays whose shapes and strides are constants."""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.datamodel.models import NestedArrayModel, RecordModel
from numba.extending import lower_builtin, lower_getattr, lower_getattr_generic, register_model
from numba.np import arrayobj

from ..expressions.layout import Field, Layout

_INT64 = ir.IntType(64)


class _Strided(types.NestedArray):  # type: ignore[misc]
    def __init__(self, field: Field) -> None:
        self._shape, self._strides, self._size = field.shape, field.strides, np.dtype(field.dtype).itemsize
        self.checked = field.numpy
        """Whether plugins index it, with NumPy's rules. The translator has already checked its own indexes."""
        name = f"{'checked ' if field.numpy else ''}{field.dtype}{list(field.shape)} by {list(field.strides)}"
        types.Array.__init__(self, from_dtype(np.dtype(field.dtype)), len(field.shape), "A", name=name)

    size = property(lambda self: self._size)
    strides = property(lambda self: self._strides)
    key = property(lambda self: self.name)


class _Record(types.Record):  # type: ignore[misc]
    def __repr__(self) -> str:
        """Numba lists every field for a log, in each pass over each function."""
        return "Record"


def record_type(layout: Layout) -> Any:
    fields = [
        (name, {"type": _Strided(f) if f.shape else from_dtype(np.dtype(f.dtype)), "offset": f.offset})
        for name, f in layout.fields.items()
    ]
    return _Record(fields, layout.bytes, aligned=True)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Returns the address of one entry, or None if the index picks more than one."""
    kind, given = signature.args[:2]
    several = isinstance(given, types.BaseTuple)
    kinds, indexes = (list(given), cgutils.unpack_tuple(builder, values[1])) if several else ([given], [values[1]])
    if len(kinds) != kind.ndim or not all(isinstance(each, types.Integer) for each in kinds):
        return None
    address = context.data_model_manager[kind].get(builder, values[0], "data")
    for axis, (each, index) in enumerate(zip(kinds, indexes, strict=True)):
        index = context.cast(builder, index, each, types.int64)
        if kind.checked:
            index = _checked(context, builder, index, each.signed, axis, kind.shape[axis])
        address = builder.gep(address, [builder.mul(index, _INT64(kind.strides[axis] // kind.size))], inbounds=True)
    return address


def _checked(context: Any, builder: Any, index: Any, signed: bool, axis: int, length: int) -> Any:
    """Counts a negative index from the end, and raises `IndexError` for one outside the axis.

    The length is a constant, so the compiler drops both steps wherever it knows the index's range.
    """
    if signed:
        negative = builder.icmp_signed("<", index, _INT64(0))
        index = builder.select(negative, builder.add(index, _INT64(length)), index)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, _INT64(length))):
        message = f"an index is out of bounds for axis {axis} with size {length}"
        context.call_conv.return_user_exc(builder, IndexError, (message,))
    return index


def _get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if (address := _address(context, builder, signature, values)) is not None:
        return arrayobj.load_item(context, builder, signature.args[0], address)
    if isinstance(signature.args[1], types.BaseTuple):
        return arrayobj.getitem_array_tuple(context, builder, signature, values)
    return arrayobj.getitem_arraynd_intp(context, builder, signature, values)


def _set(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if (address := _address(context, builder, signature, values)) is None:
        return arrayobj.setitem_array(context, builder, signature, values)
    kind = signature.args[0]
    value = context.cast(builder, values[2], signature.args[2], kind.dtype)
    return arrayobj.store_item(context, builder, kind, value, address)


def _field(context: Any, builder: Any, record: _Record, value: Any, name: str) -> Any:
    """Returns a field. An array is one constant and an address, where Numba would take thirty instructions."""
    kind = record.typeof(name)
    if not isinstance(kind, _Strided):
        return arrayobj.record_getattr(context, builder, record, value, name)
    model = context.data_model_manager[kind]
    parts = {"nitems": math.prod(kind.shape), "itemsize": kind.size, "shape": kind.shape, "strides": kind.strides}
    array = model.get_value_type()([parts.get(part) for part in model._fields])
    address = cgutils.get_record_member(builder, value, record.offset(name), context.get_data_type(kind.dtype))
    return model.set(builder, array, address, "data")


def _shape(context: Any, builder: Any, kind: _Strided, value: Any) -> Any:
    return cgutils.pack_array(builder, [_INT64(length) for length in kind.shape])


register_model(_Record)(RecordModel)
lower_getattr_generic(_Record)(_field)
register_model(_Strided)(NestedArrayModel)
lower_getattr(_Strided, "shape")(_shape)
for _index in (types.Integer, types.BaseTuple):
    lower_builtin(operator.getitem, _Strided, _index)(_get)
    lower_builtin(operator.setitem, _Strided, _index, types.Any)(_set)
