"""Tells cells apart by their condition and swept values, and picks some out."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol, TypeVar

import numpy as np

from ..errors import InputError, suggest
from ..scenario.values import read_like
from .documents import plain


class Place(str):
    """Which cell of an experiment something is, as JSON. Two are equal if their values are, so 0 equals 0.0.

    The text keeps each number as it was written, because digests and the names of shards are made from it.
    """

    meaning: str

    def __eq__(self, other: object) -> bool:
        return self.meaning == other.meaning if isinstance(other, Place) else NotImplemented

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.meaning)


def place(condition: str | None, settings: dict[str, Any]) -> Place:
    """Returns which cell of an experiment this is, whatever the order of its keys and the spelling of its numbers."""
    found = Place(json.dumps([condition, plain(settings)], sort_keys=True))
    found.meaning = _meaning([condition, settings])
    return found


def _meaning(value: Any) -> str:
    """Returns a text that is the same for equal values, however their numbers are spelt. `true` is not the number 1."""

    def whole_if_it_can_be(text: str) -> float:
        return int(float(text)) if float(text).is_integer() else float(text)

    text = json.dumps(plain(value.tolist() if isinstance(value, np.ndarray) else value))
    return json.dumps(json.loads(text, parse_float=whole_if_it_can_be), sort_keys=True)


class _Placed(Protocol):
    @property
    def condition(self) -> str | None: ...
    @property
    def settings(self) -> dict[str, Any]: ...


_C = TypeVar("_C", bound=_Placed)


def chosen(cells: Sequence[_C], conditions: Iterable[str], settings: Mapping[str, Any]) -> list[_C]:
    """Returns the cells of any of these conditions that have all of these settings. There is at least one."""
    wanted = [conditions] if isinstance(conditions, str) else list(conditions)
    known = {cell.condition for cell in cells if cell.condition}
    for name in wanted:
        if name not in known:
            raise InputError(f'the results have no condition "{name}".{suggest(name, known)}')
    found = [cell for cell in cells if not wanted or cell.condition in wanted]
    for key, value in settings.items():
        sweeping = [cell for cell in found if key in cell.settings]
        if not sweeping:
            swept = some_of(name for cell in found for name in cell.settings) or "nothing"
            raise InputError(f"{key} cannot be set: in results, a setting only chooses cells, and these sweep {swept}.")
        found = [cell for cell in sweeping if _meaning(cell.settings[key]) == _meaning(value)]
        if not found:  # only then, so that 0 does not also choose a cell at `false`
            found = [cell for cell in sweeping if _can_be_read_as(value, cell.settings[key])]
        if not found:
            values = some_of(str(cell.settings[key]) for cell in sweeping)
            raise InputError(f"the results have no cell with {key}={value}. They have {values}.")
    return found


def some_of(texts: Iterable[str]) -> str:
    """Returns the first few different texts, as a list for a message."""
    different = list(dict.fromkeys(texts))
    return ", ".join([*different[:8], "…"] if len(different) > 8 else different)


def _can_be_read_as(given: Any, swept: Any) -> bool:
    """Returns whether a given value is a swept one, once it is read as the same kind of thing, such as a word."""
    with suppress(InputError):
        given = read_like(given, swept)
    return _meaning(swept) == _meaning(given)
