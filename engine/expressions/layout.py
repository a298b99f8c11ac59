"""A record of named numbers and arrays: all the memory that generated code touches.

Compiled code gets it as one NumPy record, so every shape and offset is a constant and nothing is allocated.
"""

import re
from keyword import iskeyword
from math import prod
from types import SimpleNamespace
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

MAX_BYTES = 2_000_000_000
_LINE = 64


class Names:
    """Hands out identifiers that stay close to the scenario's and never collide."""

    def __init__(self, *taken: str) -> None:
        self._taken = set(taken)
        self._counts: dict[str, int] = {}

    def fresh(self, wish: str) -> str:
        wish = re.sub(r"[^A-Za-z0-9]+", "_", wish).strip("_")
        name = wish = wish if wish[:1].isalpha() else f"v{wish}"
        while name in self._taken or iskeyword(name):
            self._counts[wish] = self._counts.get(wish, 1) + 1
            name = f"{wish}_{self._counts[wish]}"
        self._taken.add(name)
        return name


@frozen
class Field:
    dtype: str
    shape: tuple[int, ...]
    start: Any
    numpy: bool
    """Whether plain code gets a NumPy array, as plugins do. Generated code reads Python numbers."""

    @property
    def bytes(self) -> int:
        return np.dtype(self.dtype).itemsize * prod(self.shape)


class Layout:
    def __init__(self, name: str) -> None:
        self.name = name
        self.fields: dict[str, Field] = {}
        self._names = Names()

    def add(self, wish: str, dtype: str, shape: tuple[int, ...] = (), start: Any = None, numpy: bool = False) -> str:
        """Returns the code that refers to the new field."""
        name = self._names.fresh(wish)
        self.fields[name] = Field(dtype, shape, start, numpy)
        return f"{self.name}.{name}"

    @property
    def bytes(self) -> int:
        return sum(field.bytes + _LINE for field in self.fields.values()) + _LINE

    def dtype(self) -> np.dtype[np.void]:
        fields, end = {}, 0
        for name, field in sorted(self.fields.items(), key=lambda item: item[1].bytes):
            offset = end + -end % (_LINE if field.bytes >= _LINE else 8)
            fields[name] = (np.dtype((field.dtype, field.shape)), offset)
            end = offset + field.bytes
        formats, offsets = [kind for kind, _ in fields.values()], [offset for _, offset in fields.values()]
        size = end + 8 - end % 8
        return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size}, align=True)


class Memory:
    """One filled-in `Layout`. `record` and `plain` are the same bytes, for compiled and for plain code."""

    def __init__(self, layout: Layout) -> None:
        dtype = layout.dtype()
        raw = np.zeros(dtype.itemsize + _LINE, np.uint8)
        self.bytes = raw[-raw.ctypes.data % _LINE :][: dtype.itemsize]
        whole = self.bytes.view(dtype)
        self.record = whole[0]
        self.arrays: dict[str, NDArray[Any]] = {name: whole[name][0, ...] for name in layout.fields}
        self._starts = [(self.arrays[name], f.start) for name, f in layout.fields.items() if np.any(f.start)]
        self._fill()
        numbers = {name: _number(self.arrays[name].reshape(1)) for name, f in layout.fields.items() if not f.shape}
        self.plain: Any = type("Plain", (SimpleNamespace,), numbers)(
            **{
                name: self.arrays[name] if f.numpy else self.arrays[name].data
                for name, f in layout.fields.items()
                if f.shape
            }
        )

    def reset(self) -> None:
        self.bytes.fill(0)
        self._fill()

    def _fill(self) -> None:
        for array, start in self._starts:
            array[...] = start


def _number(array: NDArray[Any]) -> property:
    view = array.data

    def store(_: object, value: Any) -> None:
        view[0] = value

    return property(lambda _: view[0], store)
