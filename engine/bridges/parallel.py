"""Any scenario as a PettingZoo `ParallelEnv`, so that other libraries' learners can train on it."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, suggest
from ..results.places import some_of
from ..running.naming import member_identifier
from ..running.run import Run
from ..running.step import Step
from ..scenario.layers import Layers
from ..scenario.model import Experiment
from ..scenario.resolve import Resolver
from ..scenario.resolved import Agent, VariableKind
from ..scenario.study import Cell, Study, of_phases, read_study
from .info import Info
from .problems import same_problem, without_learners

try:
    from gymnasium import spaces
    from pettingzoo import ParallelEnv

    from . import encodings
except ImportError as error:
    raise ImportError("This needs PettingZoo. Install coordtui with its extra: coordtui[pettingzoo].") from error

Observations = dict[str, Any]
Infos = dict[str, Info]
ENDLESS = 10**12


def parallel_env(
    scenario: Study | Cell | str | Path,
    *,
    condition: str | None = None,
    phase: str | None = None,
    set: Mapping[str, Any] | None = None,
    observations: str = "multi-discrete",
) -> "ScenarioEnv":
    """Returns a scenario as a `ParallelEnv`. It is a built-in name, a file, or something loaded.

    `condition`, `phase` and `set` must narrow it to one problem. Of phases that state the same one, the first is taken.
    `observations` is "multi-discrete", "one-hot" or "discrete".
    """
    if observations not in encodings.ENCODINGS:
        raise InputError(f"observations cannot be {observations!r}.{suggest(str(observations), encodings.ENCODINGS)}")
    if isinstance(scenario, str | Path):
        scenario = read_study(scenario, conditions=[condition] if condition else [], settings=set)
    elif condition or set:
        raise InputError("give condition and set to load(): this scenario is already loaded.")
    cells = scenario.cells if isinstance(scenario, Study) else (scenario,)
    cells = of_phases(cells, [phase] if phase else [])
    if not all(same_problem(cells[0], cell) for cell in cells[1:]):
        labels = ", ".join(cell.label for cell in cells[:12]) + (", …" if len(cells) > 12 else "")
        how = "condition=, phase= or set=" if cells[0].phase else "condition= or set="
        raise InputError(f"this scenario has {len(cells):,} cells ({labels}). Choose one with {how}.")
    return ScenarioEnv(cells[0], observations)


class ScenarioEnv(ParallelEnv):  # type: ignore[misc]  # PettingZoo ships no type information
    """An episode is a trial. After `reset(seed=s)`, episodes have the draws of run 0 of an experiment with seed s."""

    render_mode = None

    def __init__(self, cell: Cell, encoding: str = "multi-discrete") -> None:
        self._cell, self._encoding, scenario = cell, encoding, cell.scenario
        self._without_learners = without_learners(cell)
        self._start_run(seed=0)  # which gives the shapes. The first reset starts another.
        members = [(agent, i) for agent in scenario.participants for i in range(agent.members)]
        names = [member_identifier(agent, i) for agent, i in members]
        if len({*names}) < len(names):
            names = [f"{agent.name}[{i}]" if agent.shape else agent.name for agent, i in members]
        self._members = dict(zip(names, members, strict=True))
        self.metadata = {"name": scenario.title or "coordtui", "render_modes": [], "is_parallelizable": True}
        self.possible_agents = names
        self.agents: list[str] = []
        self.action_spaces = {name: spaces.Discrete(agent.actions) for name, (agent, _) in self._members.items()}
        self._sizes = {agent.name: _observed_sizes(agent) for agent in scenario.participants}
        self.observation_spaces = {
            name: encodings.observation_space(encoding, self._sizes[agent.name], name)
            for name, (agent, _) in self._members.items()
        }
        self._states = [v for v in scenario.variables if v.is_state or v.kind is VariableKind.MATCH]
        ends = [(0, v.domain.size - 1) if v.domain else (-np.inf, np.inf) for v in self._states]
        entries = [self._run.position(v).size for v in self._states]
        low, high = np.repeat(np.array(ends or [(0, 0)], np.float64), entries or [1], axis=0).T
        self.state_space = spaces.Box(low, high, dtype=np.float64)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, such as one for another process, is a new environment that has yet to be reset."""
        return _rebuilt, (self._cell.condition, self._cell.settings, self._cell.layers, self._encoding)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Infos]:
        if seed is not None or self._run.trial < 0:
            self._start_run(secrets.randbits(63) if seed is None else int(seed))
        start = self._run.start_trial()
        self.agents = self.possible_agents[:]
        return self._observations(start), self._infos()

    def _start_run(self, seed: int) -> None:
        max_steps = self._cell.scenario.experiment.max_steps
        experiment = Experiment(trials=ENDLESS, record=ENDLESS, max_steps=max_steps, seed=seed)
        self._run, self._episodes = Run(self._without_learners, experiment=experiment), 0

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if self._run.over:
            raise InputError("no episode is under way. Call reset() first.")
        step = self._run.step(self._checked(actions))
        earned = {
            agent.name: np.where(self._run.taking_part(agent), step.member_rewards[agent.name], 0.0).tolist()
            for agent in self._cell.scenario.participants
        }
        rewards = {name: earned[agent.name][i] for name, (agent, i) in self._members.items()}
        terminations, truncations = dict.fromkeys(self.agents, step.done), dict.fromkeys(self.agents, step.truncated)
        if self._run.over:
            self.agents = []
            self._episodes += 1
        return self._observations(step), rewards, terminations, truncations, self._infos()

    def _checked(self, actions: Mapping[str, Any]) -> dict[str, list[int]]:
        """Returns the actions as `Run.step` takes them. Raises `InputError` if one is wrong or missing."""
        if unknown := [name for name in actions if name not in self._members]:
            raise InputError(f"there is no agent {unknown[0]!r}.")
        chosen = {agent.name: [-1] * agent.members for agent in self._cell.scenario.participants}
        has_turn = self._turns()
        for name, (agent, i) in self._members.items():
            if has_turn[name] and (name in actions or agent.actions > 1):
                action = np.ravel(actions.get(name, []))
                if not (action.size == 1 and action.dtype.kind in "iu" and 0 <= action[0] < agent.actions):
                    given = f"not {actions[name]!r}" if name in actions else "and was given none"
                    raise InputError(f"{name} needs an action from 0 to {agent.actions - 1}, {given}.")
                if not (legal := self._run.legal(agent)[i])[action[0]]:
                    raise InputError(
                        f"action {action[0]} is not legal for {name} now. "
                        f'Its info\'s "action_mask" allows {some_of(map(str, np.flatnonzero(legal)))}.'
                    )
                chosen[agent.name][i] = int(action[0])
        return chosen

    def _turns(self) -> dict[str, bool]:
        """Returns whether each member takes a turn in the coming step."""
        if self._run.over:
            return dict.fromkeys(self._members, False)
        acting = {agent.name: self._run.acting(agent).tolist() for agent in self._cell.scenario.participants}
        return {name: acting[agent.name][i] for name, (agent, i) in self._members.items()}

    def _observations(self, step: Step) -> Observations:
        observations = {}
        for name, (agent, i) in self._members.items():
            seen = [step.after[v.label][i if v.owner else ()] for v in agent.sees]
            positions = [position for entries in seen for position in np.ravel(entries).tolist()] or [0]
            observations[name] = encodings.encode(self._encoding, self._sizes[agent.name], positions)
        return observations

    def _infos(self) -> Infos:
        """Returns each member's info. Metrics outlast their episode, since vector environments drop its last info."""
        metrics = self._run.measured
        shared = {"episodes": self._episodes} | {f"metric_{name}": value for name, value in metrics.items()}
        at_the_end = metrics if self._run.over else None
        infos = {name: Info({"acts": acts} | shared, at_the_end) for name, acts in self._turns().items()}
        if any(agent.legal for agent in self._cell.scenario.participants):
            for name, (agent, i) in self._members.items():
                legal = self._run.legal(agent)[i] if infos[name]["acts"] else np.ones(agent.actions)
                infos[name]["action_mask"] = legal.astype(np.int8)
        return infos

    def state(self) -> NDArray[np.float64]:
        """Returns every state, partner and role in name order: each entry's position, or its value if it is real."""
        if self._run.trial < 0:
            raise InputError("there is no state yet. Call reset() first.")
        positions = [np.ravel(self._run.position(variable)) for variable in self._states]
        return np.concatenate(positions or [np.zeros(1)], dtype=np.float64)

    def render(self) -> None:
        """There are no render modes. The app draws scenarios."""


def _observed_sizes(agent: Agent) -> list[int]:
    """Returns the size of the domain of each entry that the agent observes. To observe nothing is to see a constant."""
    return [v.domain.size for v in agent.sees if v.domain for _ in range(v.entries)] or [1]


def _rebuilt(condition: str | None, settings: dict[str, Any], layers: Layers, encoding: str) -> ScenarioEnv:
    resolver = Resolver(layers).with_environment()
    return ScenarioEnv(Cell(condition, settings, resolver.resolve(), resolver.layers), encoding)
