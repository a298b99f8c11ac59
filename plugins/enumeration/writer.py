"""Tables as .dpomdp text, within what the MADP Toolbox's parser accepts."""

import re
from collections.abc import Iterator
from itertools import product

import numpy as np
from attrs import evolve

from coordtui.engine import Floats
from coordtui.engine.exact import Names, Tables, check_size

RESERVED = frozenset({"T", "O", "R", "agents", "discount", "actions", "observations"})

OPENING_COMMENT = (
    "# The agents observe something before their first action, which this format cannot state.",
    "# So the model has one extra opening step, in which actions do nothing and pay nothing.",
    "# Its value at horizon h + 1 is the discount times the original's value at horizon h.",
)


def write(tables: Tables) -> str:
    """Returns the file's text. Tables with a first observation are written as `with_opening_step` gives them."""
    comment = () if tables.first_observation is None else OPENING_COMMENT
    # MADP needs the final newline, and stops at an empty line.
    return "".join(f"{line}\n" for line in (*comment, *_lines(with_opening_step(tables))))


def with_opening_step(tables: Tables) -> Tables:
    """Returns the same problem one step longer and with no first observation, or the tables if they have none.

    An observation depends on the state reached and not on the step, so each starting state gets a copy that emits
    the first observation and then behaves as the original.
    """
    if tables.first_observation is None:
        return tables
    starts = np.flatnonzero(tables.start)
    plain = len(tables.states)
    size = plain + len(starts) + 1
    check_size(size, tables.action_counts, tables.observation_counts)
    originals = np.concatenate([np.arange(plain), starts])
    joint_actions, _, joint_observations = tables.observation.shape

    transition = np.zeros((joint_actions, size, size))
    transition[:, :-1, :plain] = tables.transition[:, originals]
    transition[:, -1, plain:-1] = tables.start[starts]
    observation = np.zeros((joint_actions, size, joint_observations))
    observation[:, :plain] = tables.observation
    observation[:, plain:-1] = tables.first_observation[starts]
    observation[:, -1, 0] = 1  # never reached, but every row must sum to 1
    return evolve(
        tables,
        states=(*tables.states, *(f"first-{tables.states[state]}" for state in starts), "opening"),
        start=np.arange(size) == size - 1,
        transition=transition,
        observation=observation,
        reward=np.pad(tables.reward[:, originals], ((0, 0), (0, 1))),
        first_observation=None,
    )


def _lines(tables: Tables) -> Iterator[str]:
    states = _legal(tables.states, "s")
    actions = [_legal(names, "a") for names in tables.actions]
    observations = [_legal(names, "o") for names in tables.observations]
    yield f"agents: {_declaration(_legal(tables.agents, 'agent'))}"
    yield f"discount: {float(tables.discount)}"
    yield "values: reward"
    yield f"states: {_declaration(states)}"
    yield "start:"
    yield " ".join(map(str, _normalised(tables.start).tolist()))
    yield "actions:"
    yield from map(_declaration, actions)
    yield "observations:"
    yield from map(_declaration, observations)

    joint_actions, joint_observations = _joint(actions), _joint(observations)
    for ja, s, s2, p in _cells(_normalised(tables.transition)):
        yield f"T: {joint_actions[ja]} : {states[s]} : {states[s2]} : {p}"
    for ja, s2, jo, p in _cells(_normalised(tables.observation)):
        yield f"O: {joint_actions[ja]} : {states[s2]} : {joint_observations[jo]} : {p}"
    for ja, s, _, r in _cells(tables.reward[..., None]):
        yield f"R: {joint_actions[ja]} : {states[s]} : * : * : {r}"


def _cells(table: Floats) -> Iterator[tuple[int, int, int, float]]:
    i, j, k = np.nonzero(table)
    return zip(i.tolist(), j.tolist(), k.tolist(), table[i, j, k].tolist(), strict=True)


def _normalised(rows: Floats) -> Floats:
    """Returns rows that sum to 1 within 5e-13, which is all that MADP allows."""
    totals: Floats = rows.sum(axis=-1, keepdims=True)
    return rows / np.where(abs(totals - 1) < 1e-14, 1, totals)


def _indices(count: int) -> Names:
    return tuple(map(str, range(count)))


def _declaration(names: Names) -> str:
    return str(len(names)) if names == _indices(len(names)) else " ".join(names)


def _joint(names: list[Names]) -> Names:
    if len(names) == 1:  # MADP does not know a lone agent's actions by name
        return _indices(len(names[0]))
    return tuple(map(" ".join, product(*names)))


def _legal(names: Names, prefix: str) -> Names:
    """Returns distinct names that the grammar allows. The first holder of a name that is already legal keeps it."""
    if names == _indices(len(names)):
        return names
    spelled = [_spelled(name, prefix) for name in names]
    kept = {name for name, spelling in zip(names, spelled, strict=True) if name == spelling}
    chosen: dict[str, None] = {}
    copies: dict[str, int] = {}
    for name, spelling in zip(names, spelled, strict=True):
        candidate = spelling
        while candidate in chosen or (candidate in kept and candidate != name):
            copies[spelling] = copies.get(spelling, 1) + 1
            candidate = f"{spelling}_{copies[spelling]}"
        chosen[candidate] = None
    return tuple(chosen)


def _spelled(name: str, prefix: str) -> str:
    word = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
    return word if word[:1].isalpha() and word not in RESERVED else f"{prefix}_{word}"
