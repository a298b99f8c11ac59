"""Which actions are legal, which one the `fixed` or the `random` learner chooses, and which one is forced."""

from itertools import product
from typing import NamedTuple

from . import draws
from .values import Candidate, Stop


class Choice(NamedTuple):
    """What a learner chose, and the equally likely actions that it chose among: none before its first turn."""

    action: dict
    options: list

    @property
    def greedy(self):
        """Neither learner explores, so each would have chosen the same had it been frozen."""
        return self.action

    def probability(self, parts):
        return sum(option | parts == option for option in self.options) / max(len(self.options), 1)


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


def choose(step, member):
    s, agent = step.scenario, member.agent
    name, learner = _learner(step, member)
    legal = legal_actions(step, member)
    if learner["use"] == "random":
        key = draws.learner_key(step.clock, name, member.index, len(s.members(agent)))
        return Choice(draws.choice(key, legal), legal)
    action = parts_withheld(step, member)
    for part in s.parts[agent]:
        if part not in action:
            action[part] = step.stored(learner["action"][part], ("action", agent, part), member, part)
    if action not in legal:
        raise Stop(f"{action} is not legal")
    return Choice(action, [action])


def action_taken(step, member):
    """Returns a member's action after `forced`. In `step`, the actions are those that the learners chose."""
    forced, path = step.scenario.table("agents", member.agent, "forced"), ("agents", member.agent, "forced")
    action = dict(step.actions[member])
    if not forced or not step.rule(forced.get("when", True), (*path, "when"), member):
        return action
    for part in action:
        if part in forced:
            action[part] = step.stored(forced[part], (*path, part), member, part)
    if action not in legal_actions(step, member):
        raise Stop(f"the forced {action} is not legal")
    return action


def _learner(step, member):
    """Returns the name of a member's learner, and its table."""
    table = step.scenario.agents[member.agent]
    for name, group in table.get("groups", {}).items():
        if step.now(member, name):
            return f"{member.agent}_{name}", group["learner"]
    return member.agent, table["learner"]
