"""A .dpomdp file as the problem of a scenario."""

import warnings
from functools import lru_cache
from math import prod
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from attrs import frozen

from coordtui.engine import Environment, Floats, InputError
from coordtui.engine.exact import Names, Tables
from coordtui.engine.scenario import stem

from ..naming import agent_names
from .reader import ParsedFile, read

HORIZON = 4  # the format has none; at this one the field's benchmarks are solved in moments


@frozen
class Dpomdp(Environment):
    """A model in the .dpomdp format of the MADP Toolbox. A trial lasts `horizon` steps, which is a parameter."""

    file: Path

    functions: ClassVar[tuple[str, ...]] = ("position",)

    def position(self, word: int) -> int:
        """Where a state or an action stands in the file's list. The engine passes a word as just that."""
        return word

    def tables(self) -> Tables:
        return self._reading().tables

    def _reading(self) -> ParsedFile:
        try:
            status = self.file.stat()
        except (OSError, ValueError) as error:
            raise InputError(f"{self.file}: {getattr(error, 'strerror', error)}") from None
        return _read(self.file, (status.st_dev, status.st_ino, status.st_mtime_ns, status.st_size))

    def scenario(self) -> dict[str, Any]:
        reading = self._reading()
        tables = reading.tables
        parameters: dict[str, Any] = {"horizon": HORIZON, "start_chances": tables.start, "rewards": tables.reward}
        parameters["arrivals"], parameters["arrival_chances"] = _possible(tables.transition)
        parameters["sights"], parameters["sight_chances"] = _possible(tables.observation)
        agents = agent_names(
            tables.agents, [*parameters, *self.functions, "state", "joint_action", "joint_observation"]
        )
        actions, observations, states = tables.action_counts, tables.observation_counts, len(tables.states)
        digits = [f"{_position(f'{a}.action', actions[i])} * {prod(actions[i + 1 :])}" for i, a in enumerate(agents)]
        left, reached = (f"[joint_action][{_position(state, states)}]" for state in ("state", "next.state"))
        reward = f"rewards{left}"
        if (paid := reading.by_outcome) is not None:
            outcome = ("joint_action", _position("state", states), _position("next.state", states), "joint_observation")
            parameters["rewards"] = paid.squeeze()
            reward = "rewards" + "".join(f"[{at}]" for at, size in zip(outcome, paid.shape, strict=True) if size > 1)
        return {
            "title": stem(self.file),
            "description": " ".join([f"The model in {self.file.name}.", *(f"{note}." for note in reading.notes)]),
            "parameters": parameters,
            "definitions": {
                "joint_action": " + ".join(digits),
                "joint_observation": f"choice(sights{reached}, sight_chances{reached})",
            },
            "agents": {
                name: {"actions": {"action": {"values": _values(names)}}}
                for name, names in zip(agents, tables.actions, strict=True)
            },
            "states": {"state": {"values": _values(tables.states), "start": "choice(state.values, start_chances)"}},
            "observations": {
                name: {"sensors": {"observation": _sensor(names, prod(observations[i + 1 :]))}}
                for i, (name, names) in enumerate(zip(agents, tables.observations, strict=True))
            },
            "transition": {
                "state": f"state.values[choice(arrivals{left}, arrival_chances{left})]",
                "done": "step + 1 >= horizon",
            },
            "reward": {"all": reward},
            "learner": {"gamma": tables.discount, "epsilon": 0.1},
            "experiment": {"trials": 10_000, "evaluate_every": 2, "max_steps": "horizon"},
        }


@lru_cache(maxsize=4)
def _read(file: Path, version: tuple[int, ...]) -> ParsedFile:
    """Every cell asks for the file, but it is read, and its notes are given, once for each version."""
    reading = read(file)
    for note in reading.notes:
        line, _, text = note.removeprefix(f"{file}:").partition(": ")
        warnings.warn_explicit(text, UserWarning, str(file), int(line))
    return reading


def _possible(rows: Floats) -> tuple[Floats, Floats]:
    """For each row, the columns that can happen and their chances. Most rows are nearly empty, so this draws faster."""
    width = int(np.count_nonzero(rows, axis=-1).max())
    columns = np.argsort(rows == 0, axis=-1, kind="stable")[..., :width]
    return columns.astype(np.float64), np.take_along_axis(rows, columns, axis=-1)


def _position(variable: str, size: int) -> str:
    return f"position({variable})" if size > 1 else "0"


def _values(names: Names) -> list[int] | list[str]:
    """Words are quoted, since a name such as `horizon` would be read as an expression."""
    numbers = list(range(len(names)))
    return numbers if names == tuple(map(str, numbers)) else [repr(name) for name in names]


def _sensor(names: Names, stride: int) -> dict[str, Any]:
    return {"values": _values(names), "value": f"me.observation.values[joint_observation // {stride} % {len(names)}]"}
