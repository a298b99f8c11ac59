"""A record of named numbers and arrays: all the memory that generated code touches.

Compiled code gets it as one pointer, so every shape and offset is a constant and nothing is allocated.
"""

import re
from keyword import iskeyword
from types import SimpleNamespace
from typing import Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

MAX_BYTES = 2_000_000_000
_LINE = 64


class Names:
    """Hands out identifiers that stay close to the scenario's and never collide."""

    def __init__(self, *taken: str) -> None:
        self._taken = set(taken)
        self._counts: dict[str, int] = {}

    def fresh(self, name_hint: str) -> str:
        name_hint = re.sub(r"[^A-Za-z0-9]+", "_", name_hint).strip("_")
        name = name_hint = name_hint if name_hint[:1].isalpha() else f"v{name_hint}"
        while name in self._taken or iskeyword(name):
            self._counts[name_hint] = self._counts.get(name_hint, 1) + 1
            name = f"{name_hint}_{self._counts[name_hint]}"
        self._taken.add(name)
        return name


@frozen
class Field:
    dtype: str
    shape: tuple[int, ...]
    start: Any
    numpy: bool
    """Whether plain code gets a NumPy array, as plugins do. Generated code reads Python numbers."""
    offset: int
    strides: tuple[int, ...]


class Layout:
    """With `rows`, every field has that many, and all the fields of one row lie together.

    A step then touches one stretch of memory, and the compiler can see that its tables do not overlap.
    """

    def __init__(self, name: str, rows: int | None = None) -> None:
        self.name, self.rows = name, rows
        self._fields: dict[str, Field] = {}
        self._names, self._end, self._alignment = Names(), 0, 8

    def add(self, name_hint: str, dtype: str, shape: tuple[int, ...] = (), start: Any = None, numpy: bool = False) -> str:
        """Returns the code that refers to the new field. `shape` leaves out the rows."""
        strides, size = list[int](), np.dtype(dtype).itemsize
        for length in reversed(shape):
            strides.insert(0, size)
            size = _round_up(size * length, _LINE if self.rows and size * length > 2 * _LINE else 1)
        alignment = _LINE if size > 2 * _LINE else 8
        name, offset = self._names.fresh(name_hint), _round_up(self._end, alignment)
        self._end, self._alignment = offset + size, max(alignment, self._alignment)
        self._fields[name] = Field(dtype, shape, start, numpy, offset, tuple(strides))
        return f"{self.name}.{name}"

    @property
    def bytes(self) -> int:
        return _round_up(max(self._end, 1), self._alignment) * (self.rows or 1)

    @property
    def fields(self) -> dict[str, Field]:
        """With their whole shapes, rows included."""
        if self.rows is None:
            return self._fields
        row = self.bytes // self.rows
        return {
            name: evolve(f, shape=(self.rows, *f.shape), strides=(row, *f.strides)) for name, f in self._fields.items()
        }


class Memory:
    """One filled-in `Layout`. Compiled code is given `bytes`, and plain code reaches the same bytes through `plain`."""

    def __init__(self, layout: Layout) -> None:
        raw, fields = np.zeros(layout.bytes + _LINE, np.uint8), layout.fields
        self.bytes = raw[-raw.ctypes.data % _LINE :][: layout.bytes]
        self.arrays: dict[str, NDArray[Any]] = {
            name: np.ndarray(f.shape, f.dtype, self.bytes, f.offset, f.strides) for name, f in fields.items()
        }
        self._starts = [(self.arrays[name], f.start) for name, f in fields.items() if f.start is not None]
        self._fill()
        numbers = {name: _number(self.arrays[name].reshape(1)) for name, f in fields.items() if not f.shape}
        self.plain: Any = type("Plain", (SimpleNamespace,), numbers)(
            **{name: self.arrays[name] if f.numpy else self.arrays[name].data for name, f in fields.items() if f.shape}
        )

    def reset(self) -> None:
        self.bytes.fill(0)
        self._fill()

    def _fill(self) -> None:
        for array, start in self._starts:
            array[...] = start


def _round_up(size: int, unit: int) -> int:
    return size + -size % unit


def _number(array: NDArray[Any]) -> property:
    view = array.data

    def store(_: object, value: Any) -> None:
        view[0] = value

    return property(lambda _: view[0], store)
