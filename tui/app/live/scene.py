"""What stands where on the grid. It comes from the scenario's `[view]`, or from a population that is a grid."""

import ast
import math
from typing import Any, NamedTuple

from coordtui.engine.program.probe import Probe

from coordtui.engine.codegen.program import Program
from coordtui.engine.errors import ScenarioError
from coordtui.engine.expressions.layout import Memory
from coordtui.engine.expressions.syntax import parse
from coordtui.engine.scenario.model import Mark, View
from coordtui.engine.scenario.resolved import ResolvedScenario

Seat = tuple[str, int]
"""An agent's name, and the index of one of its members."""


class Spot(NamedTuple):
    row: float
    col: float
    value: Any = None


def view_of(scenario: ResolvedScenario) -> View | None:
    if scenario.view:
        return scenario.view
    for name, agent in scenario.agents.items():
        if len(agent.shape) == 2 and agent.parts:
            part, me = next(iter(agent.parts)), f"a_{name}"
            mark = Mark(f"({me}.row, {me}.col, {me}.{part}) for {me} in {name}")
            return View(agent.shape[0], agent.shape[1], marks={part: mark})
    return None


def names_behind(scenario: ResolvedScenario, text: str) -> set[str]:
    """Every name that an expression reads, through definitions too."""
    names, seen = set(parse(text, ()).names), set[str]()
    while fresh := (names & set(scenario.definitions)) - seen:
        seen |= fresh
        names.update(*(scenario.definitions[name].body.names for name in fresh))
    return names


class Scene:
    def __init__(self, program: Program, view: View) -> None:
        self.view, self._program, scenario = view, program, program.cell.scenario
        self.marks = dict(sorted(view.marks.items(), key=lambda item: item[1].layer))
        self._probes = {name: Probe(program, m.at, ("view", "marks", name, "at")) for name, m in self.marks.items()}
        self.reads = {name: names_behind(scenario, mark.at) for name, mark in self.marks.items()}
        self.trailing = [name for name, mark in self.marks.items() if mark.trail]
        self.moving = [name for name in self.marks if "next" in self.reads[name]]
        self.glyphs = {word: glyph for mark in self.marks.values() for word, glyph in mark.symbols.items()}

    def spots(self, name: str, world: Memory) -> list[Spot]:
        try:
            found = self._probes[name](world)
        except ScenarioError:
            if world.plain.step < 0:  # before a trial's first step, some things have no value yet
                return []
            raise
        try:
            spots = [Spot(*each) for each in (found if not found or isinstance(found[0], list) else [found])]
            return [spot for spot in spots if math.isfinite(spot.row + spot.col)]
        except TypeError:
            error = ScenarioError(("view", "marks", name, "at"), "give (row, col) or (row, col, value), or many.")
            raise self._program.cell.layers.locate(error) from None

    def about_agents(self, name: str) -> bool:
        return bool(self.reads[name] & {*self._program.cell.scenario.agents, "agents"})

    def seats(self, world: Memory) -> dict[Seat, Spot]:
        """Where members stand: on a mark that has one spot for each, or in their place in a grid."""
        found: dict[Seat, Spot] = {}
        everyone = set(self._program.cell.scenario.agents)
        for name, agent in self._program.cell.scenario.agents.items():
            if agent.shape == (self.view.rows, self.view.cols):
                found |= {(name, i): Spot(*divmod(i, self.view.cols)) for i in range(agent.members)}
                continue
            for mark in (mark for mark in self.marks if self.reads[mark] & everyone == {name} or name == mark):
                if len(spots := self.spots(mark, world)) == agent.members:
                    found |= {(name, i): spot for i, spot in enumerate(spots)}
        return found

    def visible_to(self, agent: str) -> list[str]:
        """The marks that give away nothing which the agent does not observe."""
        scenario = self._program.cell.scenario
        seen = {variable.name for variable in scenario.agents[agent].sees if not variable.owner}
        hidden = {*scenario.states, *scenario.agents, "agents", "step", *(v.name for v in scenario.variables)} - seen
        return [name for name in self.marks if not self.reads[name] & hidden]


class Ballot:
    """A `vote(…)` in one of the scenario's definitions or transitions."""

    def __init__(self, program: Program, name: str, call: ast.Call, whole: bool) -> None:
        self.name, self._cast = name, Probe(program, ast.unparse(call.args[0]))
        self._outcome = Probe(program, name) if whole else None
        voters = [ast.unparse(loop.iter) for loop in getattr(call.args[0], "generators", ()) if not loop.ifs]
        self.voters = program.cell.scenario.agents.get(voters[0]) if len(voters) == 1 else None

    def cast(self, world: Memory) -> list[tuple[Any, float]]:
        """Each voter's option and weight, in the last step."""
        return [(each[0], each[1]) if isinstance(each, list) else (each, 1.0) for each in self._cast(world)]

    def outcome(self, world: Memory) -> Any:
        return self._outcome(world) if self._outcome else None


def ballots(program: Program) -> list[Ballot]:
    scenario, found = program.cell.scenario, []
    rules = {name: d.body for name, d in scenario.definitions.items() if d.arguments is None}
    rules |= {f"next.{name}": state.next for name, state in scenario.states.items() if state.next}
    for name, rule in rules.items():
        for node in ast.walk(rule.tree):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "vote" and len(node.args) == 1:
                try:
                    found.append(Ballot(program, name, node, whole=node is rule.tree))
                except ScenarioError:
                    continue  # it reads a loop's variable, so there is no one vote to show
    return found


class Belief:
    """An agent's Bayes filter."""

    def __init__(self, program: Program, agent: str) -> None:
        scenario = program.cell.scenario
        self.about: str = program.cell.layers.merged()["observations"][agent]["belief"].get("about", "goal")
        domain = (scenario.agents[agent].variables.get(self.about) or scenario.states[self.about]).domain
        self.values = list(domain.values) if domain else []
        chances = [v for v in scenario.agents[agent].variables.values() if v.path[-1] == "belief" and not v.domain]
        self._fields = [program.world.after[variable].removeprefix("w.") for variable in chances]

    def of(self, world: Memory, member: int) -> list[float]:
        return [float(world.arrays[field][member]) for field in self._fields]


def beliefs(program: Program) -> dict[str, Belief]:
    stated = program.cell.layers.merged().get("observations") or {}
    return {name: Belief(program, name) for name, table in stated.items() if table and table.get("belief")}
