"""The part of a scenario that decides what agents can see and earn.

Learners, metrics and whatever only they read are left out. So is `memory`: a policy already has its whole history.
"""

import ast

from attrs import evolve, frozen

from coordtui.engine.errors import KeyPath, ScenarioError
from coordtui.engine.expressions.syntax import Definition, Expression
from coordtui.engine.scenario.dependencies import dependencies
from coordtui.engine.scenario.resolved import ResolvedScenario, Variable


@frozen
class Essentials:
    scenario: ResolvedScenario
    carried: list[Variable]
    """The variables that one step hands to the next. A sensor that no rule reads is not among them."""
    timed: bool
    """Whether a rule reads `step`."""


def essentials(scenario: ResolvedScenario) -> Essentials:
    """Raises `ScenarioError` at the rule or variable that puts exact tables out of reach."""
    agents = scenario.agents.values()
    sees = {agent.name: [v for v in agent.sees if v.path[-1] != "memory"] for agent in agents}
    seen = [variable for variables in sees.values() for variable in variables]
    rules, read = _reached(scenario, seen)
    needed = [variable for variable in scenario.variables if variable in seen or variable.name in read]
    for variable in needed:
        _check_variable(variable)
    own = {*scenario.definitions, *scenario.functions, *(name for agent in agents for name in agent.definitions)}
    for rule in rules:
        _check_rule(rule, own)

    def kept(definitions: dict[str, Definition]) -> dict[str, Definition]:
        return {name: definition for name, definition in definitions.items() if name in read}

    bare = evolve(
        scenario,
        definitions=kept(scenario.definitions),
        states={name: variable for name, variable in scenario.states.items() if variable in needed},
        agents={
            agent.name: evolve(
                agent,
                definitions=kept(agent.definitions),
                variables={name: variable for name, variable in agent.variables.items() if variable in needed},
                sees=sees[agent.name],
                learners=[],
            )
            for agent in agents
        },
        metrics={},
    )
    earlier = {name for rule in rules for name in dependencies(rule.tree, scenario).before}
    timed = any("step" in dependencies(rule.tree, scenario).free for rule in rules)
    return Essentials(bare, [v for v in needed if v.name in earlier or not v.next], timed)


def _reached(scenario: ResolvedScenario, seen: list[Variable]) -> tuple[list[Expression], set[str]]:
    """Every rule that matters, and every name in them. Going by name alone may keep too much, but never too little."""
    agents = scenario.agents.values()
    behind = [(variable.name, rule) for variable in scenario.variables for rule in (variable.start, variable.next)]
    behind += [
        (name, d.body) for its in (scenario.definitions, *(a.definitions for a in agents)) for name, d in its.items()
    ]
    roots = [scenario.done, scenario.truncated, scenario.reward, *(rule for a in agents for rule in (a.acts, a.reward))]
    rules = [rule for rule in (*roots, *(rule for v in seen for rule in (v.start, v.next))) if rule]
    read: set[str] = set()
    for rule in rules:  # grows as it is read
        fresh = rule.names - read
        read |= fresh
        rules += [other for name, other in behind if other and name in fresh and other not in rules]
    return rules, read


def refusal(path: KeyPath, reason: str, near: str = "") -> ScenarioError:
    return ScenarioError(path, f"no exact tables: {reason}", near)


def _check_variable(variable: Variable) -> None:
    if variable.domain is None:
        what = "a belief is" if variable.path[-1] == "belief" else f'"{variable.name}" is'
        raise refusal(variable.path, f"{what} continuous, so its values cannot be listed.")
    if variable.keep and variable.next:
        raise refusal(variable.path, f'"{variable.name}" is carried across trials, so they are not all alike.')


def _check_rule(rule: Expression, own: set[str]) -> None:
    for node in ast.walk(rule.tree):
        if isinstance(node, ast.Name) and node.id in ("trial", "total_steps"):
            raise refusal(rule.path, f"this reads {node.id}, so trials are not all alike.", node.id)
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "normal" and "normal" not in own:
            raise refusal(rule.path, "normal() is a continuous draw, whose outcomes cannot be listed.", "normal")
