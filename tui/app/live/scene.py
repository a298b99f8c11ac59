"""What stands where on the grid. It comes from the scenario's `[view]`, or from a population that is a grid."""

import ast
import math
from typing import Any, NamedTuple

from coordtui.engine import Cell, ResolvedScenario, Run, ScenarioError, VariableKind
from coordtui.engine.expressions import parse
from coordtui.engine.running import probe_of
from coordtui.engine.scenario import Mark, View, dependencies_of

from .actions import MemberId


class Spot(NamedTuple):
    """A place on the grid, with the value that a mark shows there."""

    row: float
    col: float
    value: Any = None


def view_of(scenario: ResolvedScenario) -> View | None:
    """Returns the scenario's view, or else one that shows the actions of a population on a grid."""
    if scenario.view:
        return scenario.view
    for name, agent in scenario.agents.items():
        if len(agent.shape) == 2 and agent.parts:
            part, me = next(iter(agent.parts)), f"a_{name}"
            mark = Mark(f"({me}.row, {me}.col, {me}.{part}) for {me} in {name}")
            return View(agent.shape[0], agent.shape[1], marks={part: mark})
    return None


class Scene:
    """The marks of a view, and what each of them reads."""

    def __init__(self, cell: Cell, view: View) -> None:
        self.view, self._cell = view, cell
        self.marks = dict(sorted(view.marks.items(), key=lambda item: item[1].layer))
        behind = {name: dependencies_of(parse(mark.at, ()).tree, cell.scenario) for name, mark in self.marks.items()}
        self.reads = {name: its.names for name, its in behind.items()}
        """By mark: every name that its position depends on, through definitions too."""
        self.trailing = [name for name, mark in self.marks.items() if mark.trail]
        self.moving = [name for name, its in behind.items() if its.after]
        self.glyphs = {word: glyph for mark in self.marks.values() for word, glyph in mark.symbols.items()}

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

    def places(self, run: Run) -> dict[MemberId, Spot]:
        """Returns where members stand: on a mark that has one spot for each, or in their place in a grid."""
        found: dict[MemberId, Spot] = {}
        everyone = set(self._cell.scenario.agents)
        for name, agent in self._cell.scenario.agents.items():
            if agent.shape == (self.view.rows, self.view.cols):
                found |= {MemberId(name, i): Spot(*divmod(i, self.view.cols)) for i in range(agent.members)}
                continue
            for mark in (mark for mark in self.marks if self.reads[mark] & everyone == {name} or name == mark):
                if len(spots := self.spots(mark, run)) == agent.members:
                    found |= {MemberId(name, i): spot for i, spot in enumerate(spots)}
        return found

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
        domain = (scenario.agents[agent].variables.get(self.about) or scenario.states[self.about]).domain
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
