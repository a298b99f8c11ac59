"""Which actions are legal, and which one the `fixed` or the `random` learner chooses."""

from itertools import product

from . import draws
from .values import Candidate, Stop


def first_action(scenario, agent):
    return {part: scenario.domain(agent, part)[0] for part in scenario.parts[agent]}


def parts_withheld(step, member):
    """Returns the parts of the action that belong to the other role, each with the value that stands."""
    s, agent = step.scenario, member.agent
    roles = {part: role for (its_agent, part), role in s.part_roles.items() if its_agent == agent}
    return {part: s.domain(agent, part)[0] for part, role in roles.items() if role != step.pairs.role(member)}


def legal_actions(step, member):
    """Returns the actions that a member may take, in order. The last part varies fastest."""
    s, agent = step.scenario, member.agent
    rule, withheld, found = s.agents[agent].get("legal"), parts_withheld(step, member), []
    for number, values in enumerate(product(*(s.domain(agent, part) for part in s.parts[agent]))):
        action = dict(zip(s.parts[agent], values, strict=True))
        if action | withheld != action:
            continue
        if rule is None or step.rule(rule, ("agents", agent, "legal"), member, Candidate(member, values), number):
            found.append(action)
    return found


def chosen_action(step, member):
    s, agent = step.scenario, member.agent
    name, learner = _learner(step, member)
    legal = legal_actions(step, member)
    if learner["use"] == "random":
        return draws.choice(draws.learner_key(step.clock, name, member.index, len(s.members(agent))), legal)
    action = parts_withheld(step, member)
    for part in s.parts[agent]:
        if part not in action:
            action[part] = step.stored(learner["action"][part], ("action", agent, part), member, part)
    if action not in legal:
        raise Stop(f"{action} is not legal")
    return action


def _learner(step, member):
    """Returns the name of a member's learner, and its table."""
    table = step.scenario.agents[member.agent]
    for name, group in table.get("groups", {}).items():
        if step.now(member, name):
            return f"{member.agent}_{name}", group["learner"]
    return member.agent, table["learner"]
