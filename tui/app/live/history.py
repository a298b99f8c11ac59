"""What is remembered of the steps that were watched: the latest few, the trail, and the heat maps."""

from collections import Counter, deque
from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine.codegen.program import Program
from coordtui.engine.running.run import Run

from .scene import Scene, Seat, Spot, ballots, beliefs, view_of

MOST_STEPS = 200
MOST_ACTIONS = 20_000
LONGEST_TRAIL = 200


@frozen
class Step:
    trial: int
    step: int
    actions: dict[str, NDArray[np.int32]]
    values: dict[str, Any]
    """Each variable's position in its domain after the step, by label. Of a population's, the first member's."""
    reward: float
    """The mean over all members."""
    turns: dict[str, NDArray[np.bool_]]
    """Which members chose, of the agents that do not always. The action of the others only stands."""

    def chose(self, seat: Seat) -> bool:
        return seat[0] not in self.turns or bool(self.turns[seat[0]][seat[1]])


class History:
    def __init__(self, program: Program) -> None:
        self._program, scenario = program, program.cell.scenario
        self.scene = Scene(program, view) if (view := view_of(scenario)) else None
        self.ballots, self.beliefs = ballots(program), beliefs(program)
        self._members = scenario.members
        self.steps: deque[Step] = deque(maxlen=max(1, min(MOST_STEPS, MOST_ACTIONS // self._members)))
        self.trails: dict[str, deque[list[Spot]]] = {}
        self.heat = ""
        """Which of `heat_maps` is being counted."""
        self.counts: Counter[tuple[int, int]] = Counter()
        self.counted = 0
        self._last = (-1, -1)

    @property
    def heat_maps(self) -> list[str]:
        if not self.scene:
            return []
        shape = (self.scene.view.rows, self.scene.view.cols)
        on_grid = any(ballot.voters and ballot.voters.shape == shape for ballot in self.ballots[:1])
        return [*(f"visits of {name}" for name in self.scene.moving), *["taking part", "with the outcome"] * on_grid]

    def count(self, heat: str) -> None:
        self.heat, self.counts, self.counted = heat if heat in self.heat_maps else "", Counter(), 0

    def forget(self) -> None:
        self.steps.clear()
        self.trails, self._last = {}, (-1, -1)
        self.count(self.heat)

    def watch(self, run: Run, tick: Callable[[], object]) -> None:
        """Notes the step that `tick` takes."""
        w, world = run.w, self._program.world
        turns = {name: run.field(code).copy() for name, code in world.acting.items()}  # the step overwrites them
        tick()
        if self._last != (w.trial, w.step - 1):
            self.trails = {}
        self._last = (w.trial, w.step)
        for name in self.scene.trailing if self.scene else ():
            assert self.scene
            self.trails.setdefault(name, deque(maxlen=LONGEST_TRAIL)).append(self.scene.spots(name, run.world))
        if w.step < 0:
            return
        actions = {name: run.field(code).copy() for name, code in world.action.items()}
        values = {variable.label: run.field(code).item(0) for variable, code in world.after.items()}
        earned = sum(
            run.field(world.reward[agent.name]).sum() if agent.reward else w.reward * agent.members
            for agent in world.scenario.participants
        )
        self.steps.append(Step(w.trial, w.step, actions, values, earned / self._members, turns))
        if self.heat:
            self.counts.update(self._hot(run))
            self.counted += 1

    def _hot(self, run: Run) -> set[tuple[int, int]]:
        assert self.scene
        if (mark := self.heat.removeprefix("visits of ")) != self.heat:
            return {(round(spot.row), round(spot.col)) for spot in self.scene.spots(mark, run.world)}
        ballot, anything = self.ballots[0], self.heat == "taking part"
        outcome, cast = ballot.outcome(run.world), enumerate(ballot.cast(run.world))
        voters = (i for i, (option, weight) in cast if weight > 0 and (anything or option == outcome))
        return {divmod(i, self.scene.view.cols) for i in voters}
