"""What the app keeps of a step. The engine's `Step` copies every variable, which a large world cannot afford."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import Run

from .moments import shows_choice

MOST_ENTRIES = 20
"""Enough for the longest message."""


@frozen(eq=False)
class ShownStep:
    """One step of a trial, or the trial's start, whose `number` is -1."""

    trial: int
    number: int
    reward: float
    """The mean over the members that took part."""
    rewards: dict[str, NDArray[Any]]
    """By agent: the rewards of its first two members."""
    seen: dict[str, NDArray[Any]]
    """By label: each variable's first few positions, which are the first member's, when the actions were chosen."""
    acted: dict[str, NDArray[np.bool_]]
    action_numbers: dict[str, NDArray[Any]]

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for table in (self.seen, self.acted, self.action_numbers) for array in table.values())


def advance(run: Run, actions: Mapping[str, NDArray[Any]] | None = None) -> ShownStep:
    """Takes the run's next step, with `actions` as `Run.step` takes them, or else starts its next trial."""
    scenario = run.scenario
    acted = {name: run.acting(agent) & (not run.over) for name, agent in scenario.agents.items()}
    if actions:
        run.step(actions)
    else:
        run.run_until(ticks=1)
    rewards = [run.rewards(agent)[run.taking_part(agent)] for agent in scenario.participants]
    before = shows_choice(run)
    return ShownStep(
        run.trial,
        run.step_number,
        float(sum(each.sum() for each in rewards) / max(sum(map(len, rewards)), 1)),
        rewards={agent.name: run.rewards(agent)[:2].copy() for agent in scenario.agents.values()},
        seen={each.label: run.position(each, before=before).flat[:MOST_ENTRIES] for each in scenario.variables},
        acted=acted,
        action_numbers={name: run.actions(agent).copy() for name, agent in scenario.agents.items()},
    )
