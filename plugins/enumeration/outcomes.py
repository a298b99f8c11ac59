"""Everything that can come of starting a trial, or of taking one step from a state."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from coordtui.engine import Agent, Cell, Run
from coordtui.engine.running import explained, member_identifier
from coordtui.engine.scenario import Experiment

from .branching import Branching, Drawn, SymbolicKey
from .names import Seen, action_names, array_name
from .pruning import Pruned, refusal


class WorldState(NamedTuple):
    values: tuple[bytes, ...]
    """Each variable that is carried from step to step, and then the order of each population's pairs."""
    step: int
    """0 throughout, unless a rule reads it."""
    choices: tuple[tuple[int, ...], ...] = ()
    """Unless all may always do anything: each member's legal actions, or without a turn the one action that stands."""
    idle: tuple[int, ...] = ()
    """The members that have no turn, by their place in `Outcomes.members`."""
    absent: tuple[int, ...] = ()
    """Those of them that sit the whole trial out."""
    drawn: Drawn = ()
    """What `acts` and `legal` have already drawn for the coming step."""


class Outcome(NamedTuple):
    state: WorldState | None
    """None once the trial is over."""
    seen: tuple[Seen, ...]
    rewards: tuple[float, ...] = ()


class Outcomes:
    """Puts a run in any state, and calls its plain functions once for each way in which their draws can fall.

    It reaches the run's memory through memoryviews, which are far quicker than NumPy for a few numbers.
    """

    def __init__(self, cell: Cell, pruned: Pruned) -> None:
        scenario, self._timed, self._carried = pruned.scenario, pruned.timed, pruned.carried
        run = self._run = Run(evolve(cell.alone(), scenario=scenario), experiment=Experiment())
        run.w.trial, run.w.over = 0, False
        self._fresh = run.world.bytes.copy()
        self._branching = Branching()
        self._branching.take_over(run.functions)
        agents = self._agents = list(scenario.agents.values())
        self.members = [(agent, i) for agent in agents for i in range(agent.members)]
        self.earners = [at for at, (agent, _) in enumerate(self.members) if agent in scenario.participants]
        """The places of the members whose rewards count towards `return`."""
        matchings = run.program.world.matching.values()
        pairs = [_raw(run.world[field]) for matching in matchings for field in (matching.paired, matching.count)]
        self._before = [_raw(run.position(variable, before=True)) for variable in self._carried] + pairs
        self._after = [_raw(run.position(variable)) for variable in self._carried] + pairs
        self._actions = [(run.actions(agent).data, i) for agent, i in self.members]
        self._rewards = [(run.rewards(agent).data, i) for agent, i in self.members]
        self._masked = any(agent.legal for agent in agents)
        self._restricted = self._masked or any(agent.acts or agent.leaves_some_out for agent in agents)
        self._sees = [self._seen_by(agent, i) for agent, i in self.members]

    def _seen_by(self, agent: Agent, member: int) -> list[memoryview]:
        """Returns the entries of each variable that a member observes."""
        return [self._run.position(v).reshape(-1, v.entries)[member if v.owner else 0].data for v in agent.sees]

    def starts(self) -> Iterator[tuple[float, Outcome]]:
        """Yields each way in which a trial can start, with its probability."""
        kept: dict[str, bytes] = {}

        def reset() -> Outcome:
            self._run.world.bytes[:] = self._fresh
            self._run.w.step = -1
            self._call("draw_pairs")
            self._call("reset")
            for variable, view in zip(self._carried, self._after, strict=False):
                if variable.keep and kept.setdefault(variable.label, bytes(view)) != bytes(view):
                    raise refusal(variable.path, f'"{variable.name}" is drawn once a run, so runs are not all alike.')
            return self._observe(0)

        return self._branching.every(reset)

    def after(self, state: WorldState, actions: Sequence[int], last: bool = False) -> Iterator[tuple[float, Outcome]]:
        """Yields each outcome of one step from a state, with its probability. `actions` has one for each member.

        `last` says that no step can follow this one, so that a member may be left without a legal action.
        """
        w = self._run.w
        w.step = state.step

        def transition() -> Outcome:
            for before, after, value in zip(self._before, self._after, state.values, strict=True):
                before[:] = after[:] = value  # a step may write only some entries
            for (view, index), action in zip(self._actions, self._taken(state, actions), strict=True):
                view[index] = action
            self._call("transition")
            rewards = tuple([view[index] for view, index in self._rewards])
            if w.done or w.truncated or (last and self._masked):
                return Outcome(None, (), rewards)
            return self._observe(state.step + 1, rewards)

        return self._branching.every(transition, state.drawn)

    def _taken(self, state: WorldState, actions: Sequence[int]) -> Sequence[int]:
        """Returns the actions that take effect. One that is not among a member's choices is a uniform draw of those.

        No policy gains by such a draw, and a uniform choice of any action becomes a uniform choice of a legal one.
        """
        taken = list(actions)
        for member, choices in enumerate(state.choices):
            if taken[member] not in choices:
                taken[member] = choices[self._branching.below(SymbolicKey(("instead", member)), len(choices))]
        return taken

    def wander(self, steps: int, horizon: int) -> set[WorldState]:
        """Returns the states met in some random trials. This goes deep at once, where a full search goes wide."""
        rng, met = Random(0), set[WorldState]()
        in_order, self._branching.shuffle = self._branching.shuffle, rng.shuffle
        while steps > 0:
            state, left = next(self.starts())[1].state, min(horizon, steps)
            while state and left:
                met.add(state)
                actions = [rng.randrange(agent.actions) for agent, _ in self.members]
                state = next(self.after(state, actions, last=left == 1))[1].state
                steps, left = steps - 1, left - 1
        self._branching.shuffle = in_order
        return met

    def _observe(self, step: int, rewards: tuple[float, ...] = ()) -> Outcome:
        state = WorldState(tuple(map(bytes, self._after)), step if self._timed else 0)
        seen = [tuple(map(tuple, views)) for views in self._sees]
        if self._restricted:
            state = self._with_choices(state)
            for at, (agent, _) in enumerate(self.members):
                if agent.acts:
                    seen[at] += ((at not in state.idle,),)
                if agent.legal:
                    seen[at] += (() if at in state.idle else state.choices[at],)
                if at in state.absent:
                    seen[at] = ()
        return Outcome(state, tuple(seen), rewards)

    def _with_choices(self, state: WorldState) -> WorldState:
        """Returns the state that the run is in, with who will act in the coming step and what they may do."""
        run = self._run
        self._branching.settle()
        self._call("observe")
        turns = [turn for agent in self._agents for turn in run.acting(agent).tolist()]
        present = [takes_part for agent in self._agents for takes_part in run.taking_part(agent).tolist()]
        masks = [mask for agent in self._agents for mask in run.legal(agent).tolist()]
        choices = [
            tuple(action for action, legal in enumerate(mask) if legal) if turn else (view[index],)
            for turn, mask, (view, index) in zip(turns, masks, self._actions, strict=True)
        ]
        return state._replace(
            choices=tuple(choices),
            idle=tuple(at for at, turn in enumerate(turns) if not turn),
            absent=tuple(at for at, takes_part in enumerate(present) if not takes_part),
            drawn=self._branching.settle(),
        )

    def _call(self, name: str) -> None:
        run = self._run
        with explained(run, run.program.module, run.program.source, moment="This can happen within a trial."):
            run.functions[name](run.w, run.data.plain)

    def state_name(self, state: WorldState) -> str:
        """Returns a state in the scenario's words, such as `tiger=left step=2`."""
        words = []
        for variable, view, value in zip(self._carried, self._after, state.values, strict=False):
            view[:] = value
            for member, entries in enumerate(self._run.position(variable).reshape(-1, variable.entries).tolist()):
                owner = self._run.scenario.agents.get(variable.owner or "")
                name = f"{member_identifier(owner, member)}.{variable.name}" if owner else variable.name
                words.append(f"{name}={array_name(variable, entries)}")
        if self._timed:
            words.append(f"step={state.step}")
        for at in state.idle:
            if at not in state.absent:
                agent, member = self.members[at]
                words.append(f"{member_identifier(agent, member)}={action_names(agent)[state.choices[at][0]]}")
        return " ".join(words) or "playing"


def _raw(array: NDArray[Any]) -> memoryview:
    """Returns a view of an array's bytes."""
    return array.reshape(-1).view(np.uint8).data
