"""Records of named numbers and arrays, which are all the memory that generated code touches.

Compiled code gets a record as one pointer, so every shape and offset is a constant and nothing is allocated.
"""

import re
from collections.abc import Iterable
from keyword import iskeyword
from math import prod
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
        return (self.layout.rows or 0, *self.own_shape) if self.in_rows else self.own_shape

    @property
    def strides(self) -> tuple[int, ...]:
        return (self.layout.row_bytes, *self.own_strides) if self.in_rows else self.own_strides

    @property
    def offset(self) -> int:
        return self.layout.bytes_of_rows if self is self.layout.footer else self.own_offset


class Layout:
    """Where each field of a record lies. Generated code knows the record by `name`.

    With `rows`, every field has that many, and all the fields of one row lie together. A step then touches one stretch
    of memory, and the compiler can see that a learner's tables do not overlap.
    """

    def __init__(self, name: str, rows: int | None = None) -> None:
        self.name, self.rows = name, rows
        self.fields: dict[str, Field] = {}
        self.footer: Field | None = None
        """One more field, after the rows."""
        self._names, self._end, self._alignment = Names(), 0, 8

    def add(
        self, name_hint: str, dtype: str, shape: tuple[int, ...] = (), start: Any = None, numpy: bool = False
    ) -> Field:
        """Adds a field and returns it. `shape` leaves out the rows."""
        strides, size = list[int](), np.dtype(dtype).itemsize
        for length in reversed(shape):
            strides.insert(0, size)
            size *= length
            if self.rows and size > 2 * _CACHE_LINE:
                size = _round_up(size, _CACHE_LINE)
        alignment = _CACHE_LINE if size > 2 * _CACHE_LINE else 8
        name, offset = self._names.fresh(name_hint), _round_up(self._end, alignment)
        self._end, self._alignment = offset + size, max(alignment, self._alignment)
        self.fields[name] = Field(self, name, dtype, shape, tuple(strides), offset, start, numpy, self.rows is not None)
        return self.fields[name]

    def add_footer(self, name: str, rows: int, columns: int) -> None:
        """Adds a matrix of bytes after the rows. It takes no room if it has no columns."""
        self.footer = Field(self, name, "int8", (rows, columns), (max(columns, 1), 1), 0, 1, True, False)

    @property
    def all_fields(self) -> dict[str, Field]:
        return self.fields | {self.footer.name: self.footer} if self.footer else self.fields

    @property
    def row_bytes(self) -> int:
        return _round_up(self._end, self._alignment)

    @property
    def bytes_of_rows(self) -> int:
        return self.row_bytes * (self.rows or 1)

    @property
    def bytes(self) -> int:
        footer = _round_up(prod(self.footer.shape), self._alignment) if self.footer else 0
        return max(self.bytes_of_rows + footer, self._alignment)


class Memory:
    """One record. Compiled code is given `bytes`, and plain code reaches the same bytes through `plain`.

    `values` are first contents that the layout does not hold, such as those of a cell's parameters.
    """

    def __init__(self, layout: Layout, values: Iterable[tuple[Field, Any]] = ()) -> None:
        raw, fields = np.zeros(layout.bytes + _CACHE_LINE, np.uint8), layout.all_fields
        self.bytes = raw[-raw.ctypes.data % _CACHE_LINE :][: layout.bytes]
        self._arrays: dict[str, NDArray[Any]] = {
            name: np.ndarray(f.shape, f.dtype, self.bytes, f.offset, f.strides) for name, f in fields.items()
        }
        self.arrays = {name: self._arrays[name] for name in layout.fields}
        self.starts = {f: f.start for f in fields.values() if f.start is not None}
        self.starts |= {f: value for f, value in values if f.layout is layout}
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

    def reset(self) -> None:
        """Puts back the first contents."""
        self.bytes.fill(0)
        self._fill()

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
