"""The part of a scenario that decides what agents can see and earn.

Learners, metrics and whatever only they read are left out. So is `memory`: a policy already has its whole history.
"""

from collections import defaultdict

from attrs import evolve, frozen

from coordtui.engine import KeyPath, ResolvedScenario, ScenarioError, Variable, VariableKind
from coordtui.engine.expressions import Definition, Expression
from coordtui.engine.scenario import called, dependencies_of


@frozen
class Pruned:
    scenario: ResolvedScenario
    carried: list[Variable]
    """The variables that one step hands to the next. A sensor that no rule reads is not among them."""
    timed: bool
    """Whether a rule reads `step`."""


def prune(scenario: ResolvedScenario) -> Pruned:
    """Returns the part that matters. Raises `ScenarioError` at a rule or variable that rules out exact tables."""
    agents = scenario.agents.values()
    sees = {agent.name: [v for v in agent.sees if v.kind is not VariableKind.MEMORY] for agent in agents}
    seen = [variable for variables in sees.values() for variable in variables]
    rules, read = _reached(scenario, seen)
    needed = [variable for variable in scenario.variables if variable in seen or variable.name in read]
    for variable in needed:
        _check_variable(variable)
    defined = {*scenario.definitions, *scenario.functions, *(name for agent in agents for name in agent.definitions)}
    for rule in rules:
        _check_rule(rule, scenario, defined)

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
    earlier = {name for rule in rules for name in dependencies_of(rule.tree, scenario).before}
    timed = any("step" in dependencies_of(rule.tree, scenario).free for rule in rules)
    return Pruned(bare, [v for v in needed if v.name in earlier or not v.next], timed)


def _reached(scenario: ResolvedScenario, seen: list[Variable]) -> tuple[list[Expression], set[str]]:
    """Returns every rule that matters to what agents see and earn, and every name that those rules read."""
    agents = scenario.agents.values()
    by_name: dict[str, list[Expression | None]] = defaultdict(list)
    for variable in scenario.variables:
        by_name[variable.name] += [variable.start, variable.next]
    for definitions in (scenario.definitions, *(agent.definitions for agent in agents)):
        for name, definition in definitions.items():
            by_name[name].append(definition.body)
    roots = [scenario.done, scenario.truncated, scenario.reward]
    roots += [rule for agent in agents for rule in (agent.acts, agent.reward)]
    roots += [rule for variable in seen for rule in (variable.start, variable.next)]
    rules, read = [rule for rule in roots if rule], set[str]()
    for rule in rules:  # grows as it is read
        for name in sorted(dependencies_of(rule.tree, scenario).names - read):
            read.add(name)
            rules += [other for other in by_name[name] if other]
    return rules, read


def refusal(path: KeyPath, reason: str, near: str = "") -> ScenarioError:
    """Returns the error for a key of the scenario that rules out exact tables."""
    return ScenarioError(path, f"no exact tables: {reason}", near)


def _check_variable(variable: Variable) -> None:
    if variable.domain is None:
        what = "a belief is" if variable.kind is VariableKind.BELIEF else f'"{variable.name}" is'
        raise refusal(variable.path, f"{what} continuous, so its values cannot be listed.")
    if variable.keep and variable.next:
        raise refusal(variable.path, f'"{variable.name}" is carried across trials, so they are not all alike.')


def _check_rule(rule: Expression, scenario: ResolvedScenario, defined: set[str]) -> None:
    """`defined` are the scenario's own functions and definitions, which hide the built-in ones."""
    for name in sorted(dependencies_of(rule.tree, scenario).free & {"trial", "total_steps"}):
        raise refusal(rule.path, f"this reads {name}, so trials are not all alike.", name)
    if "normal" in called(rule.tree) - defined:
        raise refusal(rule.path, "normal() is a continuous draw, whose outcomes cannot be listed.", "normal")
