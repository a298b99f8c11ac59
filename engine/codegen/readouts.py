"""What a rule can ask of a member's learner: `greedy`, `probability(…)` and `unchanged`.

`learner_calls.py` writes them into the world, if some rule mentions them. Here they are read.
"""

from collections.abc import Mapping
from math import prod

from ..contracts.optional_methods import why_no_probability, why_no_unchanged
from ..contracts.settings import Kind, settings_of_kind
from ..errors import suggest
from ..expressions.calls import Named
from ..expressions.layout import Field
from ..expressions.lists import Member
from ..expressions.positions import position_of, value_at
from ..expressions.syntax import parse
from ..expressions.values import EXACT, ExpressionError, Scalar, Value
from ..scenario.dependencies import dependencies_of
from ..scenario.layers import texts
from ..scenario.resolved import Agent, LearnerAssignment, ResolvedScenario
from .variables import VariableTranslator


def digit_of(agent: Agent, part: str, action: str) -> str:
    """Returns code for the position of one part of an action, given code for the action's number."""
    sizes, at = [domain.size for domain in agent.parts.values()], list(agent.parts).index(part)
    stride = prod(sizes[at + 1 :])
    code = f"({action} // {stride})" if stride > 1 else action
    return f"({code} % {sizes[at]})" if at else code


def readout(translator: VariableTranslator, member: Member, name: str) -> Value:
    """Returns `member.unchanged`, or `member.greedy`: the value of its action, or of each part by name."""
    out, agent = translator.out, translator.scenario.agents[member.agent]
    if name == "probability":
        raise ExpressionError(f"say of which action: probability({next(iter(agent.parts), 'move')}=…).")
    code = out.let(name, f"{_field(translator, member, name).at(member.index.code)} + 0")
    if name == "unchanged":
        for assignment in agent.learners:
            if reason := why_no_unchanged(assignment.learner):
                raise ExpressionError(f'"unchanged" cannot be told for the learner "{assignment.use}": {reason}.')
        return Scalar(code, "int", 0, EXACT // 2)
    parts = [
        value_at(out, domain, Scalar(digit_of(agent, part, code), "int", 0, domain.size - 1), f"{part}_values")
        for part, domain in agent.parts.items()
    ]
    return parts[0] if len(parts) == 1 else Named(tuple(parts), tuple(agent.parts))


def probability(
    translator: VariableTranslator, member: Member, values: list[Value], by_name: Mapping[str, Value]
) -> Scalar:
    """Returns the chance that the member's learner chooses an action with these parts, whatever its other parts."""
    out, agent = translator.out, translator.scenario.agents[member.agent]
    field = _field(translator, member, "probability")
    for assignment in agent.learners:
        if reason := why_no_probability(type(assignment.learner)) or _drawn_action(assignment, translator.scenario):
            raise ExpressionError(f'the learner "{assignment.use}" cannot say how likely an action is: {reason}.')
    if len(values) == len(agent.parts) == 1 and not by_name:
        by_name = dict(zip(agent.parts, values, strict=True))
    elif values or not by_name:
        raise ExpressionError(f"name some parts of the action, as in probability({next(iter(agent.parts))}=…).")
    for part in (part for part in by_name if part not in agent.parts):
        raise ExpressionError(f'{agent.name}\'s action has no part "{part}".{suggest(part, agent.parts)}')
    asked = {part: out.hold(position_of(out, agent.parts[part], value), part).code for part, value in by_name.items()}
    total, action = out.let("probability", "0.0"), out.names.fresh("action")
    with out.inside(f"for {action} in range({agent.actions}):"):
        matches = " and ".join(f"{digit_of(agent, part, action)} == {position}" for part, position in asked.items())
        out.line(f"{total} += {field.at(member.index.code, action)} if {matches} else 0.0")
    return Scalar(out.let("probability", f"min({total}, 1.0)"), "float")


def _drawn_action(assignment: LearnerAssignment, scenario: ResolvedScenario) -> str | None:
    """Returns a reason if a setting draws the action: the learner is then told the outcome, and not the odds."""
    for name in settings_of_kind(assignment.learner, Kind.ACTION):
        for rule in texts(getattr(assignment.learner, name)):
            if dependencies_of(parse(rule, assignment.path).tree, scenario).random:
                return f"its {name} is drawn at random, by {rule}"
    return None


def _field(translator: VariableTranslator, member: Member, name: str) -> Field:
    if not translator.scenario.agents[member.agent].parts:
        raise ExpressionError(f"{member.agent} has no actions, and so no learner to ask.")
    if member.after:
        raise ExpressionError(f'"{name}" is read from the learner, and only a state or a sensor has a next value.')
    if name != "unchanged":
        translator.require_choice(f'"{name}"')
    if (member.agent, name) not in translator.world.readouts:
        raise ExpressionError(f'"{name}" is kept only if the scenario\'s own rules or metrics read it.')
    return translator.world.readouts[member.agent, name]
