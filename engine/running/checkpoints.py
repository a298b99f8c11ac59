"""What a run hands on to the phases that follow it, and whether those can take it."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import lru_cache
from typing import Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from ..codegen.learner_layout import ENGINE_TABLES, LearnerGroup
from ..codegen.program import program_of
from ..errors import KeyPath, ScenarioError
from ..runtime.draws import stream
from ..scenario.dependencies import dependencies_of
from ..scenario.resolved import Agent, ResolvedScenario, Variable, VariableKind
from ..scenario.study import Cell, located
from .first_tables import initialise_tables, initialises_working_memory
from .learned_tables import meaning_of, misfit
from .state import RunningLearner, RunState


@frozen(eq=False)
class MembersTables:
    """What one learner has kept, and the members that it belongs to."""

    name: str
    agents: list[str]
    members: NDArray[np.bool_]
    tables: dict[str, NDArray[Any]]


@frozen(eq=False)
class Checkpoint:
    """A copy of all that outlasts a trial: what was learned, and the states with `keep`."""

    key: int
    network_key: int
    total_steps: int
    learned: list[MembersTables]
    kept: dict[str, NDArray[Any]]
    """By the variable's label."""

    @classmethod
    def of(cls, run: RunState) -> "Checkpoint":
        """A member that has no table in this phase, such as one that is scripted for a while, keeps what it had."""
        learned = []
        for learner in (learner for learner in run.learners if learner.group.keeps_something):
            with run.handling_objects(learner, "copied for a later phase"):
                tables = deepcopy(learner.kept)
            learned.append(MembersTables(learner.group.name, learner.group.agents, _members(run, learner), tables))
        for learner in (learner for learner in run.learners if not learner.group.keeps_something):
            for earlier in _inherited_tables(run, learner):
                learned.append(evolve(earlier, members=earlier.members & _members(run, learner)))
        kept = {variable.label: run.position(variable).copy() for variable in run.scenario.variables if variable.keep}
        return cls(run.key, run.network_key, int(run.w.total_steps), learned, kept if run.w.kept_started else {})

    def with_members_of(self, other: "Checkpoint", agent: Agent, members: NDArray[np.bool_]) -> "Checkpoint":
        """Returns a checkpoint in which some of an agent's members have another's tables and states."""
        theirs = [evolve(each, members=each.members & members) for each in other.learned if each.agents == [agent.name]]
        kept = dict(self.kept)
        for label in kept.keys() & {variable.label for variable in agent.variables.values()}:
            kept[label] = kept[label].copy()
            kept[label][members] = other.kept[label][members]
        return evolve(self, learned=[*self.learned, *theirs], kept=kept)


def checkpoint_bytes(cell: Cell) -> int:
    """Returns roughly how large a checkpoint of one of the cell's runs is."""
    program = program_of(cell)
    return program.world.layout.bytes // 2 + sum(group.layout.bytes for group in program.groups)


def inherit(run: RunState, checkpoints: Sequence[Checkpoint]) -> None:
    """Starts a new run of a phase from the checkpoint of its own run, and of its partner's if it has one.

    The phase's name becomes part of the key, so it meets none of the trials that came before it, or beside it.
    A partner is part of the key only in cross-play, where one run goes on in several ways.
    """
    inherited, own = inherited_states(run.cell), checkpoints[0]
    run.inherits, run.w.total_steps = tuple(checkpoints), own.total_steps
    keys = [checkpoint.key for checkpoint in checkpoints] if run.cell.partners == "others" else [own.key]
    run.w.run_key = stream("phase", run.cell.phase, *keys)
    run.draw_networks(own.network_key)
    for variable in inherited:
        kept = _source(run, run.scenario.agents[variable.owner].from_run if variable.owner else None)
        if kept and variable.label in kept.kept:
            run.inherit_state(variable, kept.kept[variable.label])
    if any(map(initialises_working_memory, run.learners)):
        initialise_tables(run)
    for learner in run.learners:
        fitting = [each for each in _inherited_tables(run, learner) if _shapes(each.tables) == _shapes(learner.kept)]
        if learner.group.task.shared:  # the others are other groups'
            fitting = [each for each in fitting if each.name == learner.group.name] or fitting
        for earlier in fitting:
            run.inherit_tables(learner, earlier.tables, earlier.members)


def _members(run: RunState, learner: RunningLearner) -> NDArray[np.bool_]:
    return np.ones(1, bool) if learner.group.team else run.decides_for(learner)


def _source(run: RunState, from_run: str | None) -> Checkpoint | None:
    if from_run == "fresh" or not run.inherits:
        return None
    source: Checkpoint = run.inherits[-1] if from_run else run.inherits[0]
    return source


def _inherited_tables(run: RunState, learner: RunningLearner) -> list[MembersTables]:
    source = _source(run, learner.assignment.from_run)
    return [each for each in source.learned if each.agents == learner.group.agents] if source else []


def _shapes(tables: dict[str, NDArray[Any]]) -> dict[str, tuple[int, ...]]:
    return {name: table.shape[1:] for name, table in tables.items() if name not in ENGINE_TABLES}


@lru_cache(maxsize=2048)
def inherited_states(cell: Cell) -> list[Variable]:
    """Returns the variables that a phase takes over. Raises `ScenarioError` if they, or its tables, would not fit."""
    if cell.parent is None:
        return []
    earlier, inherited = {v.label: v for v in cell.parent.scenario.variables if v.keep}, []
    with located(cell.layers):
        for group in program_of(cell).groups:
            if len({cell.scenario.agents[name].from_run for name in group.agents}) > 1:
                team = " and ".join(group.agents)
                raise ScenarioError(_path(cell), f"{team} are a team with one table, so all need the same from_run.")
            if group.keeps_something and group.assignment(cell.scenario).from_run != "fresh":
                _check_tables(cell, group)
        for variable in (v for v in cell.scenario.variables if v.keep and v.label in earlier):
            if variable.owner and cell.scenario.agents[variable.owner].from_run == "fresh":
                continue
            if variable.kind is not VariableKind.GROUP:
                _check_state(cell, variable, earlier[variable.label])
            elif _grouping(cell.scenario, variable) != _grouping(cell.parent.scenario, earlier[variable.label]):
                continue  # the phase chooses the group anew
            inherited.append(variable)
    return inherited


def _grouping(scenario: ResolvedScenario, group: Variable) -> Any:
    """Returns all that a scenario says of who is in a group. That takes in the groups which have first pick."""
    assert group.start and group.owner
    agent, names = scenario.agents[group.owner], dependencies_of(group.start.tree, scenario).names
    definitions = [*scenario.definitions.values(), *agent.definitions.values()]
    rules = {each.name: each.body.text for each in definitions if each.name in names}
    parameters = {name: repr(value) for name, value in scenario.parameters.items() if name in names}
    earlier = [v for v in agent.variables.values() if v.kind is VariableKind.GROUP and v.name < group.name]
    previous = _grouping(scenario, max(earlier, key=lambda v: v.name)) if earlier else None
    return agent.shape, group.start.text, rules, parameters, previous


def _check_state(cell: Cell, variable: Variable, earlier: Variable) -> None:
    assert cell.parent
    shape, earlier_shape = program_of(cell).world.shape_of(variable), program_of(cell.parent).world.shape_of(earlier)
    if shape != earlier_shape:
        reason = f"its shape is {list(earlier_shape)} there, counting members, and {list(shape)} here."
    elif variable.domain != earlier.domain:
        reason = "it has other values there."
    else:
        return
    advice = "To start it anew, give it keep = false in one of the two." if variable.is_state else ""
    what = f'"{variable.name}"' if variable.is_state else f"what {variable.owner}'s belief counted"
    raise ScenarioError(_path(cell), f'{what} cannot be carried over from "{cell.parent.phase}": {reason} {advice}')


def _check_tables(cell: Cell, group: LearnerGroup) -> None:
    meaning = meaning_of(group, cell.scenario)
    earlier_groups = list(_earlier_groups(cell, group))
    for phase, earlier in earlier_groups:
        if earlier.agents != group.agents or earlier.team != group.team:
            reason: str | None = "it chooses as a team in one of the two, or as another team."
        elif group.task.shared and len(earlier_groups) > 1:
            reason = "its members share one set of tables here, and had several there."
        else:
            reason = misfit(meaning_of(earlier, phase.scenario), meaning)
        if reason:
            advice = f'To start it with empty tables, set agents.{group.agents[0]}.from_run = "fresh" in this phase.'
            reason = f'what {group.name} learned in "{phase.phase}" does not fit this phase: {reason} {advice}'
            raise ScenarioError(_path(cell), reason)


def _earlier_groups(cell: Cell, group: LearnerGroup) -> Iterator[tuple[Cell, LearnerGroup]]:
    """Yields each learner of an earlier phase whose tables one of the group's members may hold, with that phase."""

    def groupings(scenario: ResolvedScenario) -> list[Any]:
        variables = (v for v in scenario.variables if v.kind is VariableKind.GROUP and v.owner in group.agents)
        return [_grouping(scenario, variable) for variable in variables]

    phase, same_groups = (
        cell.parent,
        cell.scenario.agents[group.agents[0]].from_run == group.assignment(cell.scenario).from_run,
    )
    while phase:
        same_groups = same_groups and groupings(phase.scenario) == groupings(cell.scenario)
        earlier = [each for each in program_of(phase).groups if set(each.agents) & set(group.agents)]
        if same_groups and any(each.name == group.name for each in earlier):
            earlier = [each for each in earlier if each.name == group.name]
        yield from ((phase, each) for each in earlier if each.keeps_something)
        if all(each.keeps_something or each.assignment(phase.scenario).from_run == "fresh" for each in earlier):
            return
        phase = phase.parent


def _path(cell: Cell) -> KeyPath:
    return ("phases", cell.phase or "")
