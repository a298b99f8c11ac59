"""Any scenario as a PettingZoo `ParallelEnv`, so that other libraries' learners can train on it."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from coordtui.plugins.enumeration.outcomes import member_name

from ..codegen.program import program_of
from ..contracts.metric import Metric
from ..errors import InputError, suggest
from ..running.run import Run
from ..scenario.layers import Layers
from ..scenario.model import Experiment
from ..scenario.resolve import Resolver
from ..scenario.resolved import Agent
from ..scenario.study import Cell, Study, read
from .info import Info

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
    set: Mapping[str, Any] | None = None,
    observations: str = "multi-discrete",
) -> "ScenarioEnv":
    """Returns a scenario as a `ParallelEnv`. It is a built-in name, a file, or something loaded.

    `condition` and `set` must narrow it to one cell. `observations` is "multi-discrete", "one-hot" or "discrete".
    """
    if observations not in encodings.ENCODINGS:
        raise InputError(f"observations cannot be {observations!r}.{suggest(str(observations), encodings.ENCODINGS)}")
    if isinstance(scenario, str | Path):
        scenario = read(scenario, conditions=[condition] if condition else [], settings=set)
    elif condition or set:
        raise InputError("give condition and set to load(): this scenario is already loaded.")
    cells = scenario.cells if isinstance(scenario, Study) else (scenario,)
    if len(cells) > 1:
        labels = ", ".join([*(cell.label for cell in cells[:12]), *["…"] * (len(cells) > 12)])
        raise InputError(f"this scenario has {len(cells):,} cells ({labels}). Choose one with condition= or set=.")
    return ScenarioEnv(cells[0], observations)


class ScenarioEnv(ParallelEnv):  # type: ignore[misc]  # PettingZoo ships no type information
    """An episode is a trial. After `reset(seed=s)`, episodes have the draws of run 0 of an experiment with seed s."""

    render_mode = None

    def __init__(self, cell: Cell, encoding: str = "multi-discrete") -> None:
        self._cell, self._encoding, scenario = cell, encoding, cell.scenario
        agents = {name: evolve(agent, learners=[]) for name, agent in scenario.agents.items()}
        metrics = {name: metric for name, metric in scenario.metrics.items() if isinstance(metric, Metric)}
        self._program = program_of(evolve(cell, scenario=evolve(scenario, agents=agents, metrics=dict(metrics))))
        self._run: Run | None = None
        self._forget_episodes()
        members = [(agent, i) for agent in scenario.participants for i in range(agent.members)]
        names = [member_name(agent, i) for agent, i in members]
        if len({*names}) < len(names):
            names = [f"{agent.name}[{i}]" if agent.shape else agent.name for agent, i in members]
        self._members = dict(zip(names, members, strict=True))
        self.metadata = {"name": scenario.title or "coordtui", "render_modes": [], "is_parallelizable": True}
        self.possible_agents = names
        self.agents: list[str] = []
        self.action_spaces = {name: spaces.Discrete(agent.actions) for name, (agent, _) in self._members.items()}
        self.observation_spaces = {
            name: encodings.observation_space(encoding, _observed_sizes(agent), name)
            for name, (agent, _) in self._members.items()
        }
        self._states = [variable for variable in scenario.variables if variable.path[0] == "states"]
        ends = [
            (0, v.domain.size - 1) if v.domain else (-np.inf, np.inf)
            for v in self._states
            for _ in range(agents[v.owner].members if v.owner else 1)
        ]
        low, high = np.array(ends or [(0, 0)], np.float64).T
        self.state_space = spaces.Box(low, high, dtype=np.float64)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, such as one for another process, is a new environment that has yet to be reset."""
        return _rebuilt, (self._cell.condition, self._cell.settings, self._cell.layers, self._encoding)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Infos]:
        if seed is not None or self._run is None:
            seed = secrets.randbits(63) if seed is None else int(seed)
            max_steps = self._cell.scenario.experiment.max_steps
            self._run = Run(
                self._program, 0, Experiment(trials=ENDLESS, record=ENDLESS, max_steps=max_steps, seed=seed)
            )
            self._forget_episodes()
        elif not self._run.w.over:
            self._abandon(self._run)
        self._run.play({})
        self.agents = self.possible_agents[:]
        return self._observations(self._run), self._infos(self._run)

    def _forget_episodes(self) -> None:
        self._episodes = 0
        self._metrics = dict.fromkeys(self._program.measures.names, 0.0)

    def _abandon(self, run: Run) -> None:
        """Ends a trial early, and forgets what its metrics have gathered."""
        run.w.over = True
        for name, field in self._program.world.layout.fields.items():
            if field.numpy and "_memory" in name:
                run.field(name)[...] = 0

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        run, world = self._run, self._program.world
        if run is None or run.w.over:
            raise InputError("no episode is under way. Call reset() first.")
        run.play(self._checked(run, actions))
        rewards = {
            name: float(run.field(world.reward[agent.name])[i] if agent.reward else run.w.reward)
            for name, (agent, i) in self._members.items()
        }
        terminations = dict.fromkeys(self.agents, run.w.done)
        truncations = dict.fromkeys(self.agents, run.w.over and not run.w.done)
        if run.w.over:
            self.agents = []
            self._episodes += 1
            self._metrics = {name: float(run.w.measured[column]) for column, name in enumerate(self._metrics)}
        return self._observations(run), rewards, terminations, truncations, self._infos(run)

    def _checked(self, run: Run, actions: Mapping[str, Any]) -> dict[tuple[str, int], int]:
        """The actions of those whose turn it is."""
        if unknown := [name for name in actions if name not in self._members]:
            raise InputError(f"there is no agent {unknown[0]!r}.")
        chosen = {}
        for name, (agent, i) in self._members.items():
            if self._acts(run, name) and (name in actions or agent.actions > 1):
                action = np.ravel(actions.get(name, []))
                if not (action.size == 1 and action.dtype.kind in "iu" and 0 <= action[0] < agent.actions):
                    given = f"not {actions[name]!r}" if name in actions else "and was given none"
                    raise InputError(f"{name} needs an action from 0 to {agent.actions - 1}, {given}.")
                chosen[agent.name, i] = int(action[0])
        return chosen

    def _acts(self, run: Run, name: str) -> bool:
        agent, i = self._members[name]
        return not agent.acts or bool(run.field(self._program.world.acting[agent.name])[i])

    def _observations(self, run: Run) -> Observations:
        after = self._program.world.after
        observations = {}
        for name, (agent, i) in self._members.items():
            positions = [int(run.field(after[v])[i if v.owner else ()]) for v in agent.sees] or [0]
            observations[name] = encodings.encode(self._encoding, _observed_sizes(agent), positions)
        return observations

    def _infos(self, run: Run) -> Infos:
        """The metrics outlast their episode, since vector environments overwrite its last info with the reset's."""
        shared = {"episodes": self._episodes} | {f"metric_{name}": value for name, value in self._metrics.items()}
        if run.w.over:
            return {name: Info({"acts": False} | shared, metrics=self._metrics) for name in self._members}
        return {name: Info({"acts": self._acts(run, name)} | shared) for name in self._members}

    def state(self) -> NDArray[np.float64]:
        """Every state variable in name order: its position in its domain, or its value if it is real."""
        if self._run is None:
            raise InputError("there is no state yet. Call reset() first.")
        fields = [np.ravel(self._run.field(self._program.world.after[variable])) for variable in self._states]
        return np.concatenate(fields or [np.zeros(1)], dtype=np.float64)

    def render(self) -> None:
        """There are no render modes. The app draws scenarios."""


def _observed_sizes(agent: Agent) -> list[int]:
    """Returns the size of each domain that the agent observes. To observe nothing is to observe one constant."""
    return [variable.domain.size for variable in agent.sees if variable.domain] or [1]


def _rebuilt(condition: str | None, settings: dict[str, Any], layers: Layers, encoding: str) -> ScenarioEnv:
    resolver = Resolver(layers).with_environment()
    return ScenarioEnv(Cell(condition, settings, resolver.resolve(), resolver.layers), encoding)
