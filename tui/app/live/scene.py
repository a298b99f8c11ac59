"""What stands where on the grid of a view, and the votes and beliefs that are shown beside it."""

import ast
import math
from typing import Any, NamedTuple

import numpy as np

from coordtui.engine import Cell, Run, ScenarioError, Variable, VariableKind
from coordtui.engine.expressions import parse
from coordtui.engine.running import probe_of
from coordtui.engine.scenario import View, agent_named, dependencies_of, grids_of, lattice_shape

from . import values
from .actions import MemberId
from .values import Values

EMPTY = ("0", ".", " ")
"""The entries of a map or an array that are not drawn."""


class Spot(NamedTuple):
    """A place on the grid, with the value that a mark shows there."""

    row: float
    col: float
    value: Any = None


class Scene:
    """The marks of a view, and what each of them reads."""

    def __init__(self, cell: Cell, view: View) -> None:
        self.view, self._cell = view, cell
        self.marks = dict(sorted(view.marks.items(), key=lambda item: item[1].layer))
        behind = {
            name: dependencies_of(parse(mark.at or mark.grid, ()).tree, cell.scenario)
            for name, mark in self.marks.items()
        }
        self.reads = {name: its.names for name, its in behind.items()}
        """By mark: every name that its position depends on, through definitions too."""
        self.trailing = [name for name, mark in self.marks.items() if mark.trail]
        self.moving = [name for name, its in behind.items() if its.after]
        self.glyphs = {word: glyph for mark in self.marks.values() for word, glyph in mark.symbols.items()}
        grids = grids_of(cell.scenario)
        named = {name: grids[mark.grid] for name, mark in self.marks.items() if mark.grid}
        self._grids = {name: it if isinstance(it, Variable) else values.of_map(it) for name, it in named.items()}

    def entries(self, name: str, run: Run) -> Values:
        """Returns `[row, col]` of the map or array that a mark draws. With `symbols`, it draws only those values."""
        source, mark = self._grids[name], self.marks[name]
        found = (
            values.of_variable(source, np.atleast_2d(run.position(source))) if isinstance(source, Variable) else source
        )
        if isinstance(source, Variable) and found.banded:
            return found.only(np.atleast_2d(run.position(source)) != 0)
        words = {code: found.word(code) for code in found.shares[0].tolist()}
        listed_only = mark.symbols and not mark.symbol
        drawn = [code for code, word in words.items() if word in mark.symbols or not (listed_only or word in EMPTY)]
        return found.only(np.isin(found.codes, drawn))

    def spots(self, name: str, run: Run) -> list[Spot]:
        """Returns where a mark stands in a run."""
        path = ("view", "marks", name, "at")
        try:
            found = run.evaluate(self.marks[name].at, path)
        except ScenarioError:
            if run.step_number < 0:  # before a trial's first step, some things have no value yet
                return []
            raise
        try:
            spots = [Spot(*each) for each in (found if not found or isinstance(found[0], list) else [found])]
            return [spot for spot in spots if math.isfinite(spot.row + spot.col)]
        except TypeError:
            error = ScenarioError(path, "give (row, col) or (row, col, value), or many.")
            raise self._cell.layers.locate(error) from None

    def about_agents(self, name: str) -> bool:
        """Whether a mark reads anything of an agent's, such as its action."""
        return bool(self.reads[name] & {*self._cell.scenario.agents, "agents"})

    def place_of(self, member: MemberId, run: Run) -> Spot | None:
        """Returns where a member stands: in its place in a lattice, or on a mark that has one spot for each."""
        if self._fills_grid(member.agent):
            return Spot(*divmod(member.number, self.view.cols))
        spots = self._spots_of_members(member.agent, run)
        return spots[member.number] if spots else None

    def member_at(self, square: Spot, run: Run) -> MemberId | None:
        """Returns a member that has actions and stands on a square."""
        for name in (name for name, agent in self._cell.scenario.agents.items() if agent.parts):
            if self._fills_grid(name) and 0 <= square.row < self.view.rows and 0 <= square.col < self.view.cols:
                return MemberId(name, int(square.row * self.view.cols + square.col))
            for number, spot in enumerate([] if self._fills_grid(name) else self._spots_of_members(name, run)):
                if (round(spot.row), round(spot.col)) == square[:2]:
                    return MemberId(name, number)
        return None

    def _fills_grid(self, agent: str) -> bool:
        return lattice_shape(self._cell.scenario.agents[agent]) == (self.view.rows, self.view.cols)

    def _spots_of_members(self, agent: str, run: Run) -> list[Spot]:
        """Returns the spots of the top mark that has one for each of an agent's members, or none."""
        agents = self._cell.scenario.agents
        for name in reversed(self.marks):
            about_it = self.marks[name].at and (name == agent or self.reads[name] & set(agents) == {agent})
            if about_it and len(spots := self.spots(name, run)) == agents[agent].members:
                return spots
        return []

    def visible_to(self, agent: str) -> list[str]:
        """Returns the marks that give away nothing which the agent does not observe."""
        scenario = self._cell.scenario
        seen = {variable.name for variable in scenario.agents[agent].sees if not variable.owner}
        hidden = {*scenario.states, *scenario.agents, "agents", "step", *(v.name for v in scenario.variables)} - seen
        return [name for name in self.marks if not self.reads[name] & hidden]


class Ballot:
    """A `vote(…)` in one of the scenario's definitions or transitions."""

    def __init__(self, cell: Cell, name: str, call: ast.Call, whole: bool) -> None:
        """`name` reads the rule that holds the `call`. If the call is the `whole` rule, that is the outcome."""
        self.name, self._votes, self._whole = name, ast.unparse(call.args[0]), whole
        for expression in (self._votes, name) if whole else (self._votes,):
            probe_of(cell, expression)  # raises if it cannot be evaluated by itself
        voters = [ast.unparse(loop.iter) for loop in getattr(call.args[0], "generators", ()) if not loop.ifs]
        self.voters = cell.scenario.agents.get(voters[0]) if len(voters) == 1 else None

    def cast(self, run: Run) -> list[tuple[Any, float]]:
        """Returns each voter's option and weight, in the last step."""
        return [(each[0], each[1]) if isinstance(each, list) else (each, 1.0) for each in run.evaluate(self._votes)]

    def outcome(self, run: Run) -> Any:
        return run.evaluate(self.name) if self._whole else None


def ballots(cell: Cell) -> list[Ballot]:
    """Returns the votes of a scenario that can be shown."""
    scenario, found = cell.scenario, []
    rules = {name: d.body for name, d in scenario.definitions.items() if d.arguments is None}
    rules |= {f"next.{name}": state.next for name, state in scenario.states.items() if state.next}
    for name, rule in rules.items():
        for node in ast.walk(rule.tree):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "vote" and len(node.args) == 1:
                try:
                    found.append(Ballot(cell, name, node, whole=node is rule.tree))
                except ScenarioError:
                    continue  # it reads a loop's variable, so there is no one vote to show
    return found


class Belief:
    """An agent's Bayes filter."""

    def __init__(self, cell: Cell, agent: str) -> None:
        scenario = cell.scenario
        self.about: str = cell.layers.merged()["observations"][agent]["belief"].get("about", "goal")
        member, _, name = (part.strip() for part in self.about.rpartition("."))
        owner = agent_named(scenario, scenario.agents[agent], member or "me", ())
        domain = (owner.variables.get(name) or scenario.states[name]).domain
        self.values = list(domain.values) if domain else []
        variables = scenario.agents[agent].variables.values()
        self._chances = [each for each in variables if each.kind is VariableKind.BELIEF and not each.domain]

    def of(self, run: Run, member: int) -> list[float]:
        """Returns the probability that a member gives to each of `values`."""
        return [float(run.position(variable)[member]) for variable in self._chances]


def beliefs(cell: Cell) -> dict[str, Belief]:
    """Returns the belief of each agent that has one."""
    stated = cell.layers.merged().get("observations") or {}
    return {name: Belief(cell, name) for name, table in stated.items() if table and table.get("belief")}
