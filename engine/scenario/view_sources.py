"""What the names in a `[view]` refer to: the arrays and maps that it draws, and the population that it colours."""

from math import isqrt

from attrs import evolve

from ..errors import KeyPath, ScenarioError, suggest
from ..expressions.syntax import parse
from .resolved import Agent, ResolvedScenario, Variable
from .views import Members, View


def grids_of(scenario: ResolvedScenario) -> dict[str, Variable | list[str]]:
    """Returns all that a mark's `grid` may name: the maps, and the shared states that have one or two axes."""
    maps = {name: value for name, value in scenario.parameters.items() if _is_map(value)}
    return maps | {name: state for name, state in scenario.states.items() if len(state.shape) in (1, 2)}


def _is_map(value: object) -> bool:
    if not (isinstance(value, list) and all(isinstance(row, str) and row for row in value)):
        return False
    return len({len(row) for row in value}) == 1


def lattice_shape(agent: Agent) -> tuple[int, int] | None:
    """Returns the rows and columns in which a population's members stand, if they do."""
    if len(agent.shape) == 2:
        return agent.shape[0], agent.shape[1]
    if agent.network and agent.network.use == "lattice":
        return isqrt(agent.members), isqrt(agent.members)
    return None


def own_states(agent: Agent) -> dict[str, Variable]:
    """Returns the states of which each member has its own."""
    return {name: variable for name, variable in agent.variables.items() if variable.is_state}


def member_values(members: Members, agent: Agent, stride: int = 1) -> str:
    """Returns an expression that generates `(index, value)` for the members that have a colour.

    It takes one member in `stride`, or on a lattice one in `stride` of the rows and of the columns.
    """
    rows, cols = lattice_shape(agent) or (1, agent.members)
    index = "row_, col_" if len(agent.shape) == 2 else f"row_ * {cols} + col_"
    loops = f"for row_ in range(0, {rows}, {stride}) for col_ in range(0, {cols}, {stride})"
    by = members.by
    if by in agent.parts:
        by = f"me.{by}"
    elif by in own_states(agent):
        by = f"next.me.{by}"
    return f"(me.index, ({by}\n)) {loops} for me in [{agent.name}[{index}]] if ({members.where or True}\n)"


def completed(view: View, scenario: ResolvedScenario) -> View:
    """Returns a view with its size and its population filled in. Raises `ScenarioError` if a name in it is wrong.

    `rows` and `cols` stay 0 if it shows only a population that stands on no lattice.
    """
    shapes = [shape for name in view.marks if (shape := _grid_shape(view, name, scenario))]
    members = view.members and _with_population(view.members, scenario)
    lattice = lattice_shape(scenario.agents[members.of]) if members else None
    shapes += [lattice] if lattice else []
    rows = view.rows or max((shape[0] for shape in shapes), default=0)
    cols = view.cols or max((shape[1] for shape in shapes), default=0)
    if members and not (view.marks or rows or cols):
        return evolve(view, members=members)
    if members and lattice != (rows, cols):
        advice = "Leave out rows, cols and marks" if lattice is None else "Give them all one size"
        reason = f"{members.of} does not fill the view's grid. {advice}, or place its members with a mark."
        raise ScenarioError(("view", "members"), reason)
    if not (rows and cols):
        raise ScenarioError(("view",), f'"{"cols" if rows else "rows"}" is missing.')
    return evolve(view, rows=rows, cols=cols, members=members)


def _grid_shape(view: View, name: str, scenario: ResolvedScenario) -> tuple[int, int] | None:
    """Returns the rows and columns of what a mark's `grid` names, or None for a mark that has `at`."""
    mark, path, grids = view.marks[name], ("view", "marks", name), grids_of(scenario)
    if bool(mark.at) == bool(mark.grid):
        raise ScenarioError(path, 'give either "at", for positions, or "grid", for a map or an array.')
    if not mark.grid:
        return None
    if mark.grid not in grids:
        reason = f'"{mark.grid}" is neither a map with equally long rows nor a shared state with one or two axes.'
        raise ScenarioError((*path, "grid"), reason + suggest(mark.grid, grids))
    if mark.trail:
        raise ScenarioError((*path, "trail"), 'only a mark that has "at" can leave a trail.')
    if mark.arrow:
        raise ScenarioError((*path, "arrow"), 'only a mark that has "at" can have an arrow.')
    source = grids[mark.grid]
    if isinstance(source, list):
        return len(source), len(source[0])
    return source.entries // source.shape[-1], source.shape[-1]


def _with_population(members: Members, scenario: ResolvedScenario) -> Members:
    path: KeyPath = ("view", "members")
    populations = [name for name, agent in scenario.agents.items() if agent.shape]
    if members.of and members.of not in populations:
        raise ScenarioError((*path, "of"), f'"{members.of}" is no population.{suggest(members.of, populations)}')
    if not members.of and len(populations) != 1:
        raise ScenarioError(path, '"of" must name a population: an agent that has a count or a grid.')
    agent = scenario.agents[members.of or populations[0]]
    names = [*agent.parts, *own_states(agent)]
    if members.by.isidentifier() and members.by not in names:
        reason = f'"{members.by}" is neither a state of each {agent.name} nor a part of its action.'
        raise ScenarioError((*path, "by"), reason + suggest(members.by, names))
    parse(members.by, (*path, "by"))
    parse(members.where or True, (*path, "where"))
    return evolve(members, of=agent.name)
