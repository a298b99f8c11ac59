"""The part of a scenario that decides what agents can see and earn.

Learners, metrics and whatever only they read are left out. So is `memory`: a policy already has its whole history.
"""

import ast
from collections import defaultdict

from attrs import evolve, frozen

from coordtui.engine import Agent, KeyPath, ResolvedScenario, ScenarioError, Variable, VariableKind
from coordtui.engine.expressions import Definition, Expression
from coordtui.engine.scenario import called, dependencies_of, readouts_in

MAX_ENTRIES = 10_000  # in all the variables together, which every outcome copies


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
    needed = [v for v in scenario.variables if v in seen or v.name in read or v.kind is VariableKind.MATCH]
    for variable in needed:
        _check_variable(variable)
    _check_entries(needed, scenario)
    networks = {agent.name: agent.network for agent in agents if agent.match or "neighbours" in read}
    for name, network in networks.items():
        if network and network.plugin.random:
            raise refusal(("agents", name, "network"), "each run draws its own network, so runs are not all alike.")
    defined = {*scenario.definitions, *scenario.functions, *(name for agent in agents for name in agent.definitions)}
    for rule in rules:
        _check_rule(rule, scenario, defined)
    for agent in agents:
        if agent.leaves_some_out:
            _check_reads_only_matched(rules, agent, scenario)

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
                forced=None,
                network=networks.get(agent.name),
            )
            for agent in agents
        },
        metrics={},
        metric_periods={},
        until=None,
    )
    earlier = {name for rule in rules for name in dependencies_of(rule.tree, scenario).before}
    timed = any("step" in dependencies_of(rule.tree, scenario).free for rule in rules)
    return Pruned(bare, [v for v in needed if v.name in earlier or v.writes or not v.next], timed)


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
    roots += [rule for agent in agents for rule in (agent.acts, agent.reward, *agent.legal)]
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


def _check_entries(variables: list[Variable], scenario: ResolvedScenario) -> None:
    entries = {v: v.entries * (scenario.agents[v.owner].members if v.owner else 1) for v in variables}
    if (total := sum(entries.values())) > MAX_ENTRIES:
        largest = max(entries, key=entries.__getitem__)
        raise refusal(largest.path, f"too large: a state has {total:,} entries, and the limit is {MAX_ENTRIES:,}.")


def _check_reads_only_matched(rules: list[Expression], agent: Agent, scenario: ResolvedScenario) -> None:
    """A member that sits out still has the states and the action that an earlier trial left it with."""
    left_over = {*agent.parts, *(v.name for v in agent.variables.values() if not v.keep)} - {"partner", "role"}
    tables = (scenario.definitions, *(each.definitions for each in scenario.agents.values()))
    reaching = {name for table in tables for name, d in table.items() if _reaches_unmatched(d.body, agent)}
    for rule in rules:
        read = dependencies_of(rule.tree, scenario).names
        if read & left_over and (read & reaching or _reaches_unmatched(rule, agent)):
            raise refusal(
                rule.path,
                "this may read what a member that sits out has kept from an earlier trial, so trials are not all "
                f"alike. Read only me.partner or {agent.name}.matched.",
            )


def _reaches_unmatched(rule: Expression, agent: Agent) -> bool:
    """Returns whether a rule's own text names members in a way that may include those that sit out."""
    assert agent.match
    harmless, found = [], False
    for node in ast.walk(rule.tree):  # a node comes before its parts
        match node:
            case ast.Attribute(base, name) if name in ("matched", *agent.match.roles):
                harmless.append(base)
            case ast.Call(ast.Name("len"), [counted]):
                harmless.append(counted)
            case ast.Name(name) | ast.Attribute(_, name) if node not in harmless:
                found |= name in (agent.name, "agents", "neighbours")
    return found


def _check_rule(rule: Expression, scenario: ResolvedScenario, defined: set[str]) -> None:
    """`defined` are the scenario's own functions and definitions, which hide the built-in ones."""
    for name in sorted(dependencies_of(rule.tree, scenario).free & {"trial", "total_steps"}):
        raise refusal(rule.path, f"this reads {name}, so trials are not all alike.", name)
    for name in readouts_in(rule.tree, scenario):
        raise refusal(rule.path, f'this reads a learner\'s "{name}", so the problem depends on who learns it.', name)
    if "normal" in called(rule.tree) - defined:
        raise refusal(rule.path, "normal() is a continuous draw, whose outcomes cannot be listed.", "normal")
