"""Records of named numbers and arrays, which are all the memory that generated code touches.

Compiled code gets a record as one pointer, so every shape and offset is a constant and nothing is allocated.
"""

import re
from collections.abc import Iterable
from copy import deepcopy
from keyword import iskeyword
from types import SimpleNamespace
from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

MAX_BYTES = 2_000_000_000
_CACHE_LINE = 64


class Names:
    """Hands out identifiers that stay close to the scenario's names and never collide."""

    def __init__(self, *taken: str) -> None:
        self._taken = set(taken)
        self._counts: dict[str, int] = {}

    def fresh(self, name_hint: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", name_hint).strip("_")
        name = stem = stem if stem[:1].isalpha() else f"v{stem}"
        while name in self._taken or iskeyword(name):
            self._counts[stem] = self._counts.get(stem, 1) + 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(name)
        return name


@frozen(eq=False)
class Field:
    """A handle on one number or array of a record. `memory[field]` gives its contents, and `str(field)` its code."""

    layout: "Layout" = field(repr=False)
    name: str
    dtype: str
    own_shape: tuple[int, ...]
    own_strides: tuple[int, ...]
    """Both leave out the layout's rows."""
    own_offset: int
    start: Any = field(repr=False)
    """Its first contents, if they are not zeros."""
    numpy: bool
    """Whether plain code gets a NumPy array, as plugins do. Generated code reads Python numbers."""
    in_rows: bool
    """Whether it has an entry in each of the layout's rows."""

    def __str__(self) -> str:
        return f"{self.layout.name}.{self.name}"

    def at(self, *indexes: object) -> str:
        """Returns the code for one entry, or for the whole field if it has no indexes."""
        return f"{self}[{', '.join(map(str, indexes))}]" if self.shape else str(self)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.layout.rows, *self.own_shape) if self.in_rows else self.own_shape

    @property
    def strides(self) -> tuple[int, ...]:
        return (self.layout.row_bytes, *self.own_strides) if self.in_rows else self.own_strides

    @property
    def offset(self) -> int:
        return self.own_offset if self.in_rows else self.layout.bytes_of_rows + self.own_offset


class Layout:
    """Where each field of a record lies. Generated code knows the record by `name`.

    A record may begin with `rows`, and then all the entries of one row lie together. A step then touches one stretch
    of memory, and the compiler can see that a learner's tables do not overlap.
    """

    def __init__(self, name: str, rows: int = 0) -> None:
        self.name, self.rows = name, rows
        self.fields: dict[str, Field] = {}
        self._names, self._end, self._end_of_row, self._row_alignment = Names(), 0, 0, 8

    def add(
        self, name_hint: str, dtype: str, shape: tuple[int, ...] = (), start: Any = None, numpy: bool = False
    ) -> Field:
        """Adds a field after the rows, and returns it."""
        strides, size = _strides(dtype, shape, padded=False)
        name, offset = self._names.fresh(name_hint), _round_up(self._end, _alignment(size))
        self._end = offset + size
        self.fields[name] = Field(self, name, dtype, shape, strides, offset, start, numpy, in_rows=False)
        return self.fields[name]

    def add_to_rows(self, name_hint: str, dtype: str, shape: tuple[int, ...], numpy: bool = False) -> Field:
        """Adds a field that has an entry of this shape in each row, and returns it."""
        strides, size = _strides(dtype, shape, padded=True)
        name, offset = self._names.fresh(name_hint), _round_up(self._end_of_row, _alignment(size))
        self._end_of_row, self._row_alignment = offset + size, max(_alignment(size), self._row_alignment)
        self.fields[name] = Field(self, name, dtype, shape, strides, offset, None, numpy, in_rows=True)
        return self.fields[name]

    @property
    def row_bytes(self) -> int:
        return _round_up(self._end_of_row, self._row_alignment)

    @property
    def bytes_of_rows(self) -> int:
        return _round_up(self.row_bytes * self.rows, _CACHE_LINE)

    @property
    def bytes(self) -> int:
        return self.bytes_of_rows + _round_up(max(self._end, 1), _CACHE_LINE)


def _strides(dtype: str, shape: tuple[int, ...], padded: bool) -> tuple[tuple[int, ...], int]:
    """Returns the strides of an array, and its size. If it is `padded`, each long axis fills whole cache lines."""
    strides, size = list[int](), np.dtype(dtype).itemsize
    for length in reversed(shape):
        strides.insert(0, size)
        size *= length
        if padded:
            size = _round_up(size, _CACHE_LINE) if size > 2 * _CACHE_LINE else size
    return tuple(strides), size


def _alignment(size: int) -> int:
    return _CACHE_LINE if size > 2 * _CACHE_LINE else 8


class Memory:
    """One record. Compiled code is given `bytes`, and plain code reaches the same bytes through `plain`.

    `values` are first contents that the layout does not hold, such as those of a cell's parameters.
    """

    def __init__(self, layout: Layout, values: Iterable[tuple[Field, Any]] = ()) -> None:
        raw, fields = np.zeros(layout.bytes + _CACHE_LINE, np.uint8), layout.fields
        self.bytes = raw[-raw.ctypes.data % _CACHE_LINE :][: layout.bytes]
        self._arrays: dict[str, NDArray[Any]] = {
            name: np.full(f.shape, None)
            if f.dtype == "object"
            else np.ndarray(f.shape, f.dtype, self.bytes, f.offset, f.strides)
            for name, f in fields.items()
        }
        self._objects = [f for f in fields.values() if f.dtype == "object"]
        """Python objects lie outside the bytes."""
        self._layout = layout
        self.set_starts(values)
        self._fill()
        numbers = {name: _as_attribute(self._arrays[name].reshape(1)) for name, f in fields.items() if not f.shape}
        self.plain: Any = type("Plain", (SimpleNamespace,), numbers)(
            **{
                name: self._arrays[name] if f.numpy else self._arrays[name].data
                for name, f in fields.items()
                if f.shape
            }
        )

    def __getitem__(self, field: Field) -> NDArray[Any]:
        return self._arrays[field.name]

    def set_starts(self, values: Iterable[tuple[Field, Any]]) -> None:
        """Says what `reset` puts back, beside the layout's own first contents."""
        self.starts = {f: f.start for f in self._layout.fields.values() if f.start is not None}
        self.starts |= {f: value for f, value in values if f.layout is self._layout}

    def reset(self) -> None:
        """Puts back the first contents."""
        self.bytes.fill(0)
        for each in self._objects:
            self[each].fill(None)
        self._fill()

    def copy_from(self, other: "Memory") -> None:
        """Takes the contents of a record with the same layout."""
        self.bytes[:] = other.bytes
        copies = deepcopy([other[each] for each in self._objects])  # together, since one may refer to another
        for each, objects in zip(self._objects, copies, strict=True):
            self[each][...] = objects

    def _fill(self) -> None:
        for each, start in self.starts.items():
            self[each][...] = start


def _round_up(size: int, unit: int) -> int:
    return size + -size % unit


def _as_attribute(array: NDArray[Any]) -> property:
    """Returns a property that reads and writes an array's only entry as a Python number."""
    view = array.data

    def store(_: object, value: Any) -> None:
        view[0] = value

    return property(lambda _: view[0], store)
