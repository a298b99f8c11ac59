"""Rewrites goal and memory into ordinary states and sensors, with the steps that sounds and beliefs take too."""

import re
from math import prod

from attrs import evolve

from ..errors import KeyPath, ScenarioError, suggest
from ..expressions.domain import Domain
from ..expressions.operators import radix
from ..expressions.syntax import Definition, Expression, parse
from .resolved import MAX_OBSERVED_ENTRIES, Agent, ResolvedScenario, Variable, VariableKind


def state(resolved: ResolvedScenario, agent: Agent, name: str, path: KeyPath) -> Variable:
    """Returns a state by its name: the scenario's, or one that the agent's members each have."""
    known = {**resolved.states, **{key: v for key, v in agent.variables.items() if v.is_state}}
    if name not in known:
        raise ScenarioError(
            path, f'there is no state "{name}" that {agent.name} could see.{suggest(name, known)}', name
        )
    return known[name]


def agent_named(resolved: ResolvedScenario, me: Agent, member: str, path: KeyPath) -> Agent:
    """Returns the agent to which an expression such as `guide`, `crew[0]` or `me.partner` leads."""
    name = re.split(r"[.\[]", member)[0].strip()
    if name != "me" and name not in resolved.agents:
        raise ScenarioError(path, f'unknown agent "{name}".{suggest(name, resolved.agents)}')
    parse(member, path)
    return me if name == "me" else resolved.agents[name]


def claim(agent: Agent, name: str, path: KeyPath) -> None:
    """Refuses a name that the agent's members already use."""
    grid = ("row", "col") if len(agent.shape) == 2 else ()
    if name in {*agent.parts, *agent.variables, *agent.definitions, "index", "values", *grid}:
        raise ScenarioError(path, f'"{agent.name}.{name}" would mean two things. Rename one of them.')


def add_variable(agent: Agent, variable: Variable, *, seen: bool) -> None:
    claim(agent, variable.name, variable.path)
    agent.variables[variable.name] = evolve(variable, owner=agent.name)
    if seen:
        agent.sees.append(agent.variables[variable.name])


def internal_rule(text: str, path: KeyPath) -> Expression:
    """Parses a rule of the engine's own, which may use names that start with an underscore."""
    return parse(text, path, internal=True)


def add_definition(agent: Agent, name: str, body: Expression) -> None:
    claim(agent, name, body.path)
    agent.definitions[name] = Definition(name, body)


def goal(resolved: ResolvedScenario, agent: Agent, which: bool | str, path: KeyPath) -> None:
    variable = state(resolved, agent, which if isinstance(which, str) else "goal", path)
    if variable not in agent.sees:
        agent.sees.append(variable)


def memory(agent: Agent, length: int, path: KeyPath) -> None:
    """A past observation or action is kept as one number, with one more for "nothing yet". Reals are kept apart."""
    reals = agent.real_observations
    seen = [
        (f"me.{name}" if variable.owner else name, variable.domain.size)
        for variable in agent.sees
        if variable.domain and variable.kind is not VariableKind.MATCH  # a role lasts the whole trial
        for name in variable.entry_names
    ]
    done = [(f"me.{name}", domain.size) for name, domain in agent.parts.items()]
    for name, digits, count in (("observation", seen, length - 1), ("action", done, length)):
        size = prod(base for _, base in digits)
        if size >= 2**31 and count:
            raise ScenarioError(path, f"{agent.name} has too many {name}s to remember.")
        value = radix([(f"_position({variable})", base) for variable, base in digits])
        for ago in range(1, count + 1) if size > 1 else ():
            start, shift = internal_rule(str(size), path), internal_rule(value, path)
            past = Variable(f"{name}_{ago}_ago", VariableKind.MEMORY, Domain(range(size + 1)), path, start, shift)
            add_variable(agent, past, seen=True)
            value = f"me.{past.name}"
    if length * sum(variable.entries for variable in reals) > MAX_OBSERVED_ENTRIES:
        raise ScenarioError(
            path, f"with its memory, {agent.name} would see over {MAX_OBSERVED_ENTRIES:,} real numbers."
        )
    for variable in reals:
        _remember_real(agent, variable, length - 1, path)


def _remember_real(agent: Agent, variable: Variable, count: int, path: KeyPath) -> None:
    """Lets the agent see so many past values of a real variable. Those from before the trial began are 0."""
    value = f"me.{variable.name}" if variable.owner else variable.name
    for ago in range(1, count + 1):
        start, shift = internal_rule("0", path), internal_rule(value, path)
        past = Variable(f"past_{variable.name}_{ago}", VariableKind.MEMORY, None, path, start, shift)
        add_variable(agent, evolve(past, shape=variable.shape), seen=True)
        value = f"me.{past.name}"
