"""The view of a scenario: its own `[view]`, or else one that follows from its agents and states."""

from coordtui.engine import Agent, ResolvedScenario
from coordtui.engine.scenario import Mark, Members, View, completed, own_states

MOST_LISTED = 12
"""So many members can each have a line of a timeline."""
MOST_LETTERED = 32 * 32
"""On a grid of so many members, each action can be written out."""


def view_of(scenario: ResolvedScenario) -> View | None:
    """Returns the view with its size filled in, or None if the scenario is best shown as a timeline."""
    view = scenario.view or _default(scenario)
    return completed(view, scenario) if view else None


def _default(scenario: ResolvedScenario) -> View | None:
    for name, agent in scenario.agents.items():
        meets = agent.match or agent.network
        if len(agent.shape) == 2 and agent.parts and agent.members <= MOST_LETTERED and not meets:
            part, me = next(iter(agent.parts)), f"a_{name}"
            mark = Mark(f"({me}.row, {me}.col, {me}.{part}) for {me} in {name}")
            return View(agent.shape[0], agent.shape[1], marks={part: mark})
        if (agent.network or len(agent.shape) == 2 or agent.members > MOST_LISTED) and (by := _most_telling(agent)):
            return View(members=Members(by, of=name))
    arrays = [name for name, state in scenario.states.items() if len(state.shape) == 2]
    return View(marks={arrays[0]: Mark(grid=arrays[0])}) if arrays else None


def _most_telling(agent: Agent) -> str | None:
    """Returns the first part of its action, or else a state: a word before a number, and a number before an array."""
    states = sorted(own_states(agent).values(), key=lambda it: (bool(it.shape), not (it.domain and it.domain.words)))
    return next(iter([*agent.parts, *(state.name for state in states)]), None)
