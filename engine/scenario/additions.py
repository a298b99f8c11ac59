"""Rewrites goal, sound, belief and memory into ordinary states, actions and sensors."""

import re
from math import fsum, prod

from attrs import evolve

from ..errors import KeyPath, ScenarioError, suggest
from ..expressions.domain import Domain
from ..expressions.operators import radix
from ..expressions.syntax import Definition, Expression, parse
from . import model
from .resolved import Agent, Channel, ResolvedScenario, Variable, VariableKind

MAX_HYPOTHESES = 64
MAX_SPEAKERS = 32


def state(resolved: ResolvedScenario, agent: Agent, name: str, path: KeyPath) -> Variable:
    """A state with a domain: the scenario's, or one that the agent's members each have."""
    known = {**resolved.states, **{key: v for key, v in agent.variables.items() if v.is_state}}
    if name not in known:
        raise ScenarioError(
            path, f'there is no state "{name}" that {agent.name} could see.{suggest(name, known)}', name
        )
    if known[name].domain is None:
        raise ScenarioError(path, f'"{name}" is a real number, so it can be seen only through a sensor.', name)
    return known[name]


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


def _rule(text: str, path: KeyPath) -> Expression:
    return parse(text, path, internal=True)


def _define(agent: Agent, name: str, body: Expression) -> None:
    claim(agent, name, body.path)
    agent.definitions[name] = Definition(name, body)


def goal(resolved: ResolvedScenario, agent: Agent, which: bool | str, path: KeyPath) -> None:
    variable = state(resolved, agent, which if isinstance(which, str) else "goal", path)
    if variable not in agent.sees:
        agent.sees.append(variable)


def sound(resolved: ResolvedScenario, listener: Agent, stated: model.Sound, path: KeyPath) -> None:
    """`speaker` is an agent, a member such as `crew[0]`, or a population, of which every other member is heard."""
    name = listener.name if stated.speaker.strip() == "me.partner" else re.split(r"\[", stated.speaker)[0].strip()
    if name not in resolved.agents:
        raise ScenarioError((*path, "speaker"), f'unknown agent "{name}".{suggest(name, resolved.agents)}')
    speaker, symbols = resolved.agents[name], Domain(range(stated.symbols))
    if not any(channel.speaker == name for channel in resolved.channels):
        claim(speaker, "sound", path)
    if speaker.parts.setdefault("sound", symbols) != symbols:
        raise ScenarioError((*path, "symbols"), f"{name} has one voice, so its listeners must agree on symbols.")
    speaker.parts = dict(sorted(speaker.parts.items()))
    if speaker.members > MAX_SPEAKERS and name == stated.speaker:
        raise ScenarioError((*path, "speaker"), f'{name} has too many members to hear. Name one, as in "{name}[0]".')
    if name != stated.speaker.strip() or not speaker.shape:
        parse(stated.speaker, (*path, "speaker"))
        voices = [f"({stated.speaker})"]
    elif speaker is listener and speaker.members > 1:
        voices = [f"{name}[(me.index + {k}) % {speaker.members}]" for k in range(1, speaker.members)]
    else:
        voices = [f"{name}[{k}]" for k in range(speaker.members)]
    noise, forced = f"_{listener.name}_noise", f"_{listener.name}_forced"
    resolved.parameters |= {noise: stated.noise, forced: -1}
    for k, voice in enumerate(voices):
        heard = "heard" if len(voices) == 1 else f"heard_{k}"
        said = f"choice({voice}.sound.values) if chance({noise}) else {voice}.sound"
        value = _rule(f"_at({forced} if {forced} >= 0 else {said})", (*path, "speaker", k))
        start = None if stated.start is None else parse(stated.start, (*path, "start", k))
        add_variable(
            listener,
            Variable(heard, VariableKind.SOUND, evolve(symbols, optional=start is None), path, start, value),
            seen=True,
        )
        resolved.channels.append(Channel(name, listener.name, heard, noise, forced))


def belief(resolved: ResolvedScenario, agent: Agent, stated: model.Belief, path: KeyPath) -> None:
    about = state(resolved, agent, stated.about, (*path, "about"))
    assert about.domain
    if about.shape:
        raise ScenarioError((*path, "about"), f'a belief is about a single value, and "{about.name}" has a shape.')
    if about.next and about.next.text.strip() not in (about.name, f"me.{about.name}"):
        raise ScenarioError((*path, "about"), f'"{about.name}" has a transition, but must not change within a trial.')
    values = range(about.domain.size)
    prior = [1.0] * len(values) if stated.prior is None else stated.prior
    if len(values) > MAX_HYPOTHESES:
        raise ScenarioError((*path, "about"), f"a belief can be over at most {MAX_HYPOTHESES} values.")
    if len(prior) != len(values) or not 0 < sum(prior) < float("inf"):
        raise ScenarioError((*path, "prior"), f"give {len(values)} weights, one for each value, and not all zero.")
    variable, at = f"me.{about.name}" if about.owner else about.name, (*path, "likelihood")
    _define(agent, "_likelihood", parse(stated.likelihood, at))
    _define(agent, "_evidence", _rule(f"sum([{', '.join(f'me._weight_{k}' for k in values)}])", at))
    _define(agent, "belief", _rule(f"[{', '.join(f'me._belief_{k}' for k in values)}]", path))
    terms = []
    for k in values:
        given = f"_given({variable}, {variable}.values[{k}], {{}})"
        terms.append(f"next.me._belief_{k} * {given.format('it')} if next.me._belief_{k} > 0 else 0")
        resolved.parameters[f"_{agent.name}_prior_{k}"] = prior[k] / fsum(prior)
        _define(agent, f"_weight_{k}", _rule(f"me._belief_{k} * _likelihood({given.format('me._likelihood')})", at))
        update = _rule(f"me._weight_{k} / me._evidence if me._evidence > 0 else me._belief_{k}", at)
        add_variable(
            agent,
            Variable(f"_belief_{k}", VariableKind.BELIEF, None, path, _rule(f"_{agent.name}_prior_{k}", path), update),
            seen=False,
        )
        if k:
            start, value = (
                _rule(f"min(floor({me}._belief_{k} * {stated.bins}), {stated.bins - 1})", path)
                for me in ("me", "next.me")
            )
            add_variable(
                agent,
                Variable(f"belief_bin_{k}", VariableKind.BELIEF, Domain(range(stated.bins)), path, start, value),
                seen=True,
            )
    claim(agent, "expected", path)
    agent.definitions["expected"] = Definition(
        "expected", _rule(f"sum([{', '.join(terms)}])", path), ("it",), lazy=True
    )


def memory(agent: Agent, length: int, path: KeyPath) -> None:
    """A past observation or action is kept as one number, with one more for "nothing yet"."""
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
            start = _rule(str(size), path)
            past = Variable(
                f"{name}_{ago}_ago", VariableKind.MEMORY, Domain(range(size + 1)), path, start, _rule(value, path)
            )
            add_variable(agent, past, seen=True)
            value = f"me.{past.name}"
