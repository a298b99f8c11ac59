"""A trial's steps as text, kept brief however large the arrays and the population are."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from .naming import shown
from .step import Step

SHOWN_WHOLE = 100
"""So many members or entries are shown in full."""
SHOWN_OF_MORE = 10


def step_lines(step: Step, before: Mapping[str, Any]) -> Iterator[str]:
    """Yields what members saw and did, the rewards, and the state or, if it is large, its changes since `before`."""
    yield f"step {step.number}"
    listed = _how_many_to_show(len(step.actions))
    for who, action in islice(step.actions.items(), listed):
        yield f"  {who}: {brief_phrase(step.observations[who]) or 'sees nothing'} -> {brief_phrase(action)}"
    if listed < len(step.actions):
        yield f"  … and {len(step.actions) - listed:,} more members"
    if step.rewards:
        yield f"  reward: {brief_phrase(step.rewards)}"
    if sum(map(_entries, step.state.values())) > SHOWN_WHOLE:
        changes = [change for name, value in step.state.items() for change in _changes(name, before[name], value)]
        changes.sort(key=lambda change: change[0].endswith("]"))  # so that one array does not crowd out the rest
        yield f"  changed: {brief_phrase(dict(changes)) or 'nothing'}"
    elif step.state:
        yield f"  state: {brief_phrase(step.state)}"


def brief_phrase(values: Mapping[str, Any]) -> str:
    """Returns `name=value` for each value. Of very many it gives the first few, and of a large array its start."""
    listed = _how_many_to_show(len(values))
    parts = [f"{name}={_text(value)}" for name, value in islice(values.items(), listed)]
    if listed < len(values):
        parts.append(f"… and {len(values) - listed:,} more")
    return ", ".join(parts)


def _how_many_to_show(count: int) -> int:
    return count if count <= SHOWN_WHOLE else SHOWN_OF_MORE


def _entries(value: Any) -> int:
    return len(value) * _entries(value[0]) if isinstance(value, list) else 1


def _text(value: Any) -> str:
    if not isinstance(value, list):
        return shown(value)
    if _entries(value) <= SHOWN_WHOLE:
        return f"[{', '.join(map(_text, value))}]"
    first = ", ".join(map(shown, islice(_flattened(value), SHOWN_OF_MORE)))
    return f"[{first}, … of {_entries(value):,} entries]"


def _flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item)
    else:
        yield value


def _changes(name: str, old: Any, new: Any, index: tuple[int, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Yields the name and the new value of each entry that differs, such as `apples[0, 2]` and 0."""
    if old == new:
        return
    if isinstance(new, list):
        for at, items in enumerate(zip(old, new, strict=True)):
            yield from _changes(name, *items, (*index, at))
    else:
        yield f"{name}{list(index)}" if index else name, new
