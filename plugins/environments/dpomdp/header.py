"""The declarations that size and name a model, and the selectors that refer to them."""

import re
from math import prod

import numpy as np
from attrs import define

from coordtui.engine import Floats, InputError, suggest
from coordtui.engine.exact import MAX_AGENTS, Names, check_size

from .statements import (
    FormatError,
    Statement,
    TextLine,
    Words,
    check_no_more,
    check_width,
    number,
    probability,
    quoted,
    tolerance,
)

EVERY = slice(None)
Selector = tuple[int | slice, ...]

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*|[0-9]+")
_INDEX = re.compile(r"[0-9]{1,18}")


class Axis:
    """The states, or one agent's actions or observations."""

    def __init__(self, noun: str, names: Names, owner: str = "") -> None:
        self.noun = noun
        self.names = names
        self.owner = owner
        self.positions = {name: position for position, name in enumerate(names)}

    def index(self, line: int, word: str) -> int:
        """Where digits are declared as names, the name comes before the index."""
        if word in self.positions:
            return self.positions[word]
        if not _INDEX.fullmatch(word):
            raise FormatError(
                line, f"unknown {self.noun} {quoted(word)}{self.owner}.{suggest(word[:60], self.names[:5000])}"
            )
        if int(word) >= len(self.names):
            raise FormatError(line, f"no {self.noun} {word}{self.owner}: indices run from 0 to {len(self.names) - 1}")
        return int(word)


class Space:
    """What one field of a statement selects from: states, joint actions or joint observations."""

    def __init__(self, noun: str, axes: list[Axis]) -> None:
        self.noun = noun
        self.axes = axes
        self.names = tuple(axis.names for axis in axes)
        self.shape = tuple(map(len, self.names))
        self.size = prod(self.shape)
        self.every: Selector = (EVERY,) * len(axes)
        self._selectors: dict[Words, Selector] = {("*",): self.every}

    def select(self, line: int, words: Words) -> Selector:
        if words not in self._selectors:
            self._selectors[words] = self._resolve(line, words)
        return self._selectors[words]

    def _resolve(self, line: int, words: Words) -> Selector:
        if len(words) == len(self.axes):
            pairs = zip(self.axes, words, strict=True)
            return tuple(EVERY if word == "*" else axis.index(line, word) for axis, word in pairs)
        if len(words) == 1 and _INDEX.fullmatch(words[0]):
            if int(words[0]) >= self.size:
                raise FormatError(line, f"no {self.noun} {words[0]}: indices run from 0 to {self.size - 1}")
            return tuple(map(int, np.unravel_index(int(words[0]), self.shape)))
        each = f" (one item for each of {len(self.axes)} agents, or one index)" if len(self.axes) > 1 else ""
        raise FormatError(line, f'expected one {self.noun}{each} or "*", found {quoted(" ".join(words))}')

    def name(self, index: int) -> str:
        positions = np.unravel_index(index, self.shape)
        return " ".join(names[position] for names, position in zip(self.names, positions, strict=True))


@define(frozen=True, eq=False)
class Header:
    agents: Names
    discount: float
    costs: bool
    states: Space
    start: Floats
    actions: Space
    observations: Space


def read_header(statements: list[Statement], missing_at: int) -> Header:
    """Dialects reorder the items and leave out `values`, so any order is accepted."""
    items = _by_item(statements, missing_at)
    agents, states = _single(items["agents"]), _single(items["states"])
    if _count(agents) > MAX_AGENTS:
        raise FormatError(agents.line, f"too large: {_count(agents):,} agents, and the limit is {MAX_AGENTS}")
    actions, observations = (_per_agent(items[item], _count(agents)) for item in ("actions", "observations"))
    _check_size(states, actions, observations)

    agent_names = _names(agents)
    state_axis = Axis("state", _names(states))
    return Header(
        agents=agent_names,
        discount=_discount(_single(items["discount"])),
        costs="values" in items and _is_cost(_single(items["values"])),
        states=Space("state", [state_axis]),
        start=_start(items["start"], state_axis),
        actions=_joint("action", actions, agent_names),
        observations=_joint("observation", observations, agent_names),
    )


def _by_item(statements: list[Statement], missing_at: int) -> dict[str, Statement]:
    items: dict[str, Statement] = {}
    for statement in statements:
        item = statement.keyword.split()[0]
        if item in items:
            raise FormatError(statement.line, f'"{item}" is given twice, first on line {items[item].line}')
        if len(statement.fields) > 1:
            raise FormatError(statement.line, f'"{item}" takes one colon, and a line to itself')
        items[item] = statement
    for item in ("agents", "discount", "states", "start", "actions", "observations"):
        if item not in items:
            raise FormatError(missing_at, f'the header has no "{item}:"')
    return items


def _rows(statement: Statement) -> list[TextLine]:
    words = statement.fields[0]
    rows = [TextLine(statement.line, words), *statement.rows] if words else statement.rows
    if not rows:
        raise FormatError(statement.line, f'nothing follows "{statement.keyword}:"')
    return rows


def _single(statement: Statement) -> TextLine:
    row, *more = _rows(statement)
    check_no_more(more)
    return row


def _per_agent(statement: Statement, agents: int) -> list[TextLine]:
    rows = _rows(statement)
    if len(rows) != agents:
        line = rows[agents].line if len(rows) > agents else statement.line
        raise FormatError(line, f'"{statement.keyword}:" needs one line for each agent ({agents}), found {len(rows)}')
    return rows


def _is_count(row: TextLine) -> bool:
    return len(row.words) == 1 and row.words[0].isascii() and row.words[0].isdigit()


def _count(row: TextLine) -> int:
    if not _is_count(row):
        return len(row.words)
    if not _INDEX.fullmatch(row.words[0]):
        raise FormatError(row.line, f"the count {quoted(row.words[0])} is too large")
    if int(row.words[0]) == 0:
        raise FormatError(row.line, "a count must be at least 1")
    return int(row.words[0])


def _check_size(states: TextLine, actions: list[TextLine], observations: list[TextLine]) -> None:
    try:
        check_size(_count(states), [*map(_count, actions)], [*map(_count, observations)])
    except InputError as error:
        raise FormatError(max(states, *actions, *observations, key=_count).line, str(error)) from None


def _names(row: TextLine) -> Names:
    if _is_count(row):
        return tuple(map(str, range(_count(row))))
    seen = set()
    for word in row.words:
        if not _NAME.fullmatch(word):
            raise FormatError(row.line, f'{quoted(word)} is not a name: use a letter, then letters, digits, "_" or "-"')
        if word in seen:
            raise FormatError(row.line, f"the name {quoted(word)} is given twice")
        seen.add(word)
    return row.words


def _joint(noun: str, rows: list[TextLine], agents: Names) -> Space:
    axes = [Axis(noun, _names(row), f" for agent {agent}") for row, agent in zip(rows, agents, strict=True)]
    return Space(f"joint {noun}", axes)


def _discount(row: TextLine) -> float:
    if not 0 <= (discount := number(row.line, " ".join(row.words))) <= 1:
        raise FormatError(row.line, f"the discount {discount:g} is outside 0 to 1")
    return discount


def _is_cost(row: TextLine) -> bool:
    if row.words not in (("reward",), ("cost",)):
        raise FormatError(row.line, f'expected "reward" or "cost", found {quoted(" ".join(row.words))}')
    return row.words == ("cost",)


def _start(statement: Statement, states: Axis) -> Floats:
    row = _single(statement)
    size = len(states.names)
    if statement.keyword != "start":
        return _equal_over(row, states, listed=statement.keyword == "start include")
    # A lone word is a state where one can be meant; on the line below, "uniform" and a vector come first.
    word = row.words[0] if len(row.words) == 1 else None
    if word in states.positions and row.line == statement.line:
        return _equal_over(row, states, listed=True)
    if word == "uniform":
        return np.full(size, 1 / size)
    if word and _NAME.fullmatch(word) and not (word.isdigit() and (size == 1 or row.line != statement.line)):
        return _equal_over(row, states, listed=True)
    check_width(row, size, "state")
    start = np.array([probability(row.line, word) for word in row.words])
    if abs((total := float(start.sum())) - 1) > tolerance(start).item():
        raise FormatError(row.line, f"the start probabilities sum to {total:.9g}, not 1")
    return np.asarray(start / total)


def _equal_over(row: TextLine, states: Axis, listed: bool) -> Floats:
    named = np.zeros(len(states.names), dtype=bool)
    for word in row.words:
        if named[state := states.index(row.line, word)]:
            raise FormatError(row.line, f"the state {quoted(word)} is listed twice")
        named[state] = True
    chosen = named if listed else ~named
    if not chosen.any():
        raise FormatError(row.line, "every state is excluded, so there is none to start in")
    return np.asarray(chosen / chosen.sum())
