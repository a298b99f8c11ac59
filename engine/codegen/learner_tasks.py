"""Which agents each learner decides for, and what it is up against."""

from collections.abc import Iterable, Iterator
from math import prod
from typing import NamedTuple

from ..contracts.learner import Learner, Task
from ..errors import ScenarioError
from ..scenario.resolved import MAX_OBSERVED_ENTRIES, Agent, LearnerAssignment, ResolvedScenario, Variable


class Seen(NamedTuple):
    """A variable that a learner is given."""

    variable: Variable
    member: int | None
    """Whose it is. None stands for the choosing member's own, or for a variable that belongs to nobody."""


def groupings(scenario: ResolvedScenario) -> Iterator[tuple[list[Agent], int]]:
    """Yields the agents of each group, and which of the first one's learners is theirs. Teams come last."""
    teams: list[list[Agent]] = []
    for agent in scenario.agents.values():
        for slot, assignment in enumerate(agent.learners if agent.parts else ()):
            if not assignment.learner.team:
                yield [agent], slot
            elif agent.acts or assignment.where or agent.leaves_some_out:
                raise unsuitable(
                    assignment,
                    agent.name,
                    "a team chooses together, so it cannot have acts or groups, or members without a partner.",
                )
            elif team := next((team for team in teams if team[0].learners[0].learner == assignment.learner), None):
                team.append(agent)
            else:
                teams.append([agent])
    yield from ((team, 0) for team in teams)


def task_of(
    scenario: ResolvedScenario, agents: list[Agent], assignment: LearnerAssignment, name: str
) -> tuple[Task, list[Seen], list[Seen]]:
    """Returns the sizes of what a learner is up against, what it observes, and the state if it asks for that."""
    learner, everyone = assignment.learner, _joint_actions(list(scenario.agents.values()))
    in_pairs = agents[0].match is not None and not learner.team
    if (learner.team and _joint_actions(agents) > 2**31) or (learner.sees_others and not in_pairs and everyone > 2**31):
        raise unsuitable(assignment, name, "there are far too many joint actions for a table.")
    sees = [Seen(variable, None) for variable in agents[0].sees]
    members, actions = agents[0].members, agents[0].actions
    if learner.team:
        seen = (Seen(v, m if v.owner else None) for a in agents for v in a.sees for m in range(min(a.members, 64)))
        sees, members, actions = list(dict.fromkeys(seen)), 1, _joint_actions(agents)
    state = _state(scenario, assignment, name) if learner.sees_state else []
    others = agents[0].actions if in_pairs else everyone // actions
    task = Task(
        observations=min(prod(_sizes(sees)), 2**62),
        actions=actions,
        members=members,
        others=others if learner.sees_others else 1,
        masked=any(agent.legal for agent in agents),
        features=_sizes(sees),
        state=_sizes(state),
        shared=assignment.shared and not learner.team,
        takes_turns=agents[0].acts is not None,
    )
    if task.masked:
        _check_knows_masks(assignment, name)
    return task, sees, state


def _state(scenario: ResolvedScenario, assignment: LearnerAssignment, name: str) -> list[Seen]:
    """Returns every state, partner and role, of every member."""
    variables = scenario.state_variables
    members = {v: range(scenario.agents[v.owner].members) if v.owner else [None] for v in variables}
    if sum(len(members[v]) * v.entries for v in variables) > MAX_OBSERVED_ENTRIES:
        raise unsuitable(assignment, name, f"it asks for the state, which has over {MAX_OBSERVED_ENTRIES:,} entries.")
    return [Seen(variable, member) for variable in variables for member in members[variable]]


def _sizes(seen: Iterable[Seen]) -> tuple[int, ...]:
    return tuple(v.domain.size if v.domain else 0 for v, _ in seen for _ in range(v.entries))


def _joint_actions(agents: list[Agent]) -> int:
    """Past 64 members the number is past every limit, so it is not worked out in full."""
    return int(prod(agent.actions ** min(agent.members, 64) for agent in agents))


def _check_knows_masks(assignment: LearnerAssignment, who: str) -> None:
    """An illegal choice stops the run, but a `worth` that counts illegal actions would go unnoticed."""
    classes = type(assignment.learner).__mro__
    has_worth, declares = (next(cls for cls in classes if name in vars(cls)) for name in ("worth", "knows_masks"))
    if has_worth is not Learner and not (assignment.learner.knows_masks and issubclass(declares, has_worth)):
        advice = f"Have it ask is_legal(tables, action), and give {has_worth.__name__} knows_masks = True."
        raise unsuitable(assignment, who, f"some actions may be illegal, and its worth() may count them. {advice}")


def unsuitable(assignment: LearnerAssignment, who: str, reason: str) -> ScenarioError:
    return ScenarioError(assignment.path, f'"{assignment.use}" does not suit {who}: {reason}')
