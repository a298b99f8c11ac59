"""What stands where on the grid of a view, and the votes and beliefs that are shown beside it."""

import ast
import re
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from coordtui.engine import Cell, Run, ScenarioError, Variable, VariableKind
from coordtui.engine.running import number, probe_of, shown
from coordtui.engine.scenario import View, agent_named, grids_of, lattice_shape

from . import values
from .actions import MemberId
from .marks import Placement
from .marks import Spot as Spot
from .moments import shows_choice
from .values import Values

EMPTY = ("0", ".", " ")
"""The entries of a map or an array that are not drawn."""


class Scene:
    """The marks of a view, and what each of them reads."""

    def __init__(self, cell: Cell, view: View) -> None:
        self.view, self._cell = view, cell
        self.marks = dict(sorted(view.marks.items(), key=lambda item: item[1].layer))
        self.placements = {name: Placement(cell, name, mark) for name, mark in self.marks.items()}
        self.trailing = [name for name, mark in self.marks.items() if mark.trail]
        self.moving = [name for name, its in self.placements.items() if its.moves]
        self.glyphs = {word: glyph for mark in self.marks.values() for word, glyph in mark.symbols.items()}
        self.is_dense = any(map(self._fills_grid, cell.scenario.agents))
        """Whether a member stands in every square."""
        grids = grids_of(cell.scenario)
        named = {name: grids[mark.grid] for name, mark in self.marks.items() if mark.grid}
        self._grids = {name: it if isinstance(it, Variable) else values.of_map(it) for name, it in named.items()}

    def entries(self, name: str, run: Run, after: bool = False) -> Values:
        """Returns `[row, col]` of the map or array that a mark draws. With `symbols`, it draws only those values."""
        source, mark = self._grids[name], self.marks[name]
        if isinstance(source, Variable):
            positions = np.atleast_2d(run.position(source, before=shows_choice(run, after)))
            found = values.of_variable(source, positions)
            if found.banded:
                return found.only(positions != 0)
        else:
            found = source
        words = {code: found.word(code) for code in found.shares[0].tolist()}
        listed_only = mark.symbols and not mark.symbol
        drawn = [code for code, word in words.items() if word in mark.symbols or not (listed_only or word in EMPTY)]
        return found.only(np.isin(found.codes, drawn))

    @cached_property
    def topmost_first(self) -> list[str]:
        """The names of the marks, layer by layer from the top, and within a layer in the order of the file."""
        stated = (self._cell.layers.merged().get("view") or {}).get("marks") or {}
        names = [name for name in dict.fromkeys([*stated, *self.marks]) if name in self.marks]
        return sorted(names, key=lambda name: -self.marks[name].layer)

    def labels(self, key: str, run: Run) -> list[str] | None:
        """Returns the view's `row_labels` or `col_labels`, if it states them."""
        stated: str | list[str] | None = getattr(self.view, key)
        if not isinstance(stated, str):
            return stated
        found = run.evaluate(stated, ("view", key))
        if not isinstance(found, list):
            error = ScenarioError(("view", key), 'give a list, such as ["low", "high"], or an expression for one.')
            raise self._cell.layers.locate(error)
        words = [number(each, 3) if isinstance(each, float) else shown(each) for each in found]
        if words and all(re.fullmatch(r"-?\d+(\.\d+)?", word) for word in words):  # so that their points line up
            places = max(len(word.partition(".")[2]) for word in words)
            return [f"{float(each):.{places}f}" for each in found] if places else words
        return words

    def place_of(self, member: MemberId, run: Run, after: bool = False) -> Spot | None:
        """Returns where a member stands: in its place in a lattice, or on a mark that has one spot for each."""
        if self._fills_grid(member.agent):
            return Spot(*divmod(member.number, self.view.cols))
        spots = self._spots_of_members(member.agent, run, after)
        return spots[member.number] if spots else None

    def member_at(self, square: Spot, run: Run) -> MemberId | None:
        """Returns a member that has actions and stands on a square."""
        for name in (name for name, agent in self._cell.scenario.agents.items() if agent.parts):
            if self._fills_grid(name) and 0 <= square.row < self.view.rows and 0 <= square.col < self.view.cols:
                return MemberId(name, int(square.row * self.view.cols + square.col))
            for member, spot in enumerate([] if self._fills_grid(name) else self._spots_of_members(name, run)):
                if spot.square == square[:2]:
                    return MemberId(name, member)
        return None

    def _fills_grid(self, agent: str) -> bool:
        return lattice_shape(self._cell.scenario.agents[agent]) == (self.view.rows, self.view.cols)

    def _spots_of_members(self, agent: str, run: Run, after: bool = False) -> list[Spot]:
        """Returns the spots of the top mark that has one for each of an agent's members, or none."""
        for name in sorted(self.marks, key=lambda name: (name != agent, -self.marks[name].layer)):
            spots = self.placements[name].spots(run, after) if self.agent_of(name) == agent else []
            if len(spots) == self._cell.scenario.agents[agent].members:
                return spots
        return []

    def agent_of(self, mark: str) -> str | None:
        """Returns the agent that a mark with `at` is about: the one of that name, or the only one that it reads."""
        agents = self._cell.scenario.agents
        read = [mark] if mark in agents else list(self.placements[mark].reads & set(agents))
        return read[0] if self.marks[mark].at and len(read) == 1 else None

    def visible_to(self, agent: str) -> list[str]:
        """Returns the marks that give away nothing which the agent does not observe."""
        scenario = self._cell.scenario
        seen = {variable.name for variable in scenario.agents[agent].sees if not variable.owner}
        hidden = {*scenario.states, *scenario.agents, "agents", "step", *(v.name for v in scenario.variables)} - seen
        return [name for name in self.marks if not self.placements[name].reads & hidden]


class Vote(NamedTuple):
    """What one voter said, and how much that counted."""

    option: Any
    weight: float
    member: int | None
    """The voter's index, if the voters are the members of one agent."""


class Ballot:
    """A `vote(…)` in one of the scenario's definitions or transitions."""

    def __init__(self, cell: Cell, name: str, call: ast.Call, whole: bool) -> None:
        """`name` reads the rule that holds the `call`. If the call is the `whole` rule, that is the outcome."""
        self.name, self._whole, votes = name, whole, call.args[0]
        loops: list[ast.comprehension] = getattr(votes, "generators", [])
        self.voters = cell.scenario.agents.get(ast.unparse(loops[0].iter)) if len(loops) == 1 else None
        if self.voters and isinstance(votes, ast.GeneratorExp | ast.ListComp):
            votes = ast.GeneratorExp(ast.Tuple([votes.elt, loops[0].target]), votes.generators)
        self._votes = ast.unparse(votes)
        for expression in (self._votes, name) if whole else (self._votes,):
            probe_of(cell, expression)  # raises if it cannot be evaluated by itself

    def cast(self, run: Run) -> list[Vote]:
        """Returns the votes of the last step."""
        found = run.evaluate(self._votes)
        return [
            Vote(said[0], said[1], member) if isinstance(said, list) else Vote(said, 1.0, member)
            for said, member in (found if self.voters else ((each, None) for each in found))
        ]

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

    def of(self, run: Run, member: int, before: bool = False) -> list[float]:
        """Returns the probability that a member gives to each of `values`: now, or `before` the last step."""
        return [float(run.position(variable, before=before)[member]) for variable in self._chances]


def beliefs(cell: Cell) -> dict[str, Belief]:
    """Returns the belief of each agent that has one."""
    stated = cell.layers.merged().get("observations") or {}
    return {name: Belief(cell, name) for name, table in stated.items() if table and table.get("belief")}
