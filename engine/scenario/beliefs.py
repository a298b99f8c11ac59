"""Rewrites a belief into states and sensors: a Bayes filter, and the counts from which it may learn its likelihood."""

from math import fsum

from attrs import evolve, frozen

from ..errors import KeyPath, ScenarioError, suggest
from ..expressions.domain import Domain
from ..expressions.syntax import Definition, parse
from . import model
from .additions import add_definition, add_variable, agent_named, claim, internal_rule, state
from .resolved import Agent, ResolvedScenario, Variable, VariableKind

MAX_HYPOTHESES = 64
MAX_STREAMS = 64


@frozen
class _Discrete:
    """An expression that reads one value of a domain."""

    text: str
    size: int


def add(resolved: ResolvedScenario, agent: Agent, stated: model.Belief, path: KeyPath) -> None:
    """Gives each of the agent's members a probability for each hypothesis, and lets it see their bins."""
    if (stated.likelihood is None) == (stated.evidence is None):
        raise ScenarioError(path, 'give either likelihood = "…", or evidence = […] to learn the likelihood from.')
    about = _subject(resolved, agent, stated.about, (*path, "about"))
    hypotheses = range(about.size)
    prior = [1.0] * about.size if stated.prior is None else stated.prior
    if len(prior) != about.size or not 0 < sum(prior) < float("inf"):
        raise ScenarioError((*path, "prior"), f"give {about.size} weights, one for each value, and not all zero.")

    def given(k: int, expression: str) -> str:
        return f"_given({about.text}, {about.text}.values[{k}], {expression})"

    if stated.likelihood is None:
        at = (*path, "evidence")
        likelihoods = _add_counting(resolved, agent, about, stated, at)
    else:
        at = (*path, "likelihood")
        add_definition(agent, "_likelihood", parse(stated.likelihood, at))
        likelihoods = [f"_likelihood({given(k, 'me._likelihood')})" for k in hypotheses]
    add_definition(agent, "_evidence", internal_rule(f"sum({_list('me._weight_{}', hypotheses)})", at))
    add_definition(agent, "belief", internal_rule(_list("me._belief_{}", hypotheses), path))
    for k in hypotheses:
        resolved.parameters[f"_{agent.name}_prior_{k}"] = prior[k] / fsum(prior)
        add_definition(agent, f"_weight_{k}", internal_rule(f"me._belief_{k} * {likelihoods[k]}", at))
        start = internal_rule(f"_{agent.name}_prior_{k}", path)
        update = internal_rule(f"me._weight_{k} / me._evidence if me._evidence > 0 else me._belief_{k}", at)
        add_variable(agent, Variable(f"_belief_{k}", VariableKind.BELIEF, None, path, start, update), seen=False)
        if k:
            add_variable(agent, _bin(k, stated.bins, path), seen=True)
    terms = [f"next.me._belief_{k} * {given(k, 'it')} if next.me._belief_{k} > 0 else 0" for k in hypotheses]
    claim(agent, "expected", path)
    expected = internal_rule(f"sum([{', '.join(terms)}])", path)
    agent.definitions["expected"] = Definition("expected", expected, ("it",), lazy=True)


def _list(form: str, hypotheses: range) -> str:
    return f"[{', '.join(map(form.format, hypotheses))}]"


def _bin(k: int, bins: int, path: KeyPath) -> Variable:
    """Returns the sensor through which the agent sees the probability of hypothesis k."""
    rules = [internal_rule(f"min(floor({me}._belief_{k} * {bins}), {bins - 1})", path) for me in ("me", "next.me")]
    return Variable(f"belief_bin_{k}", VariableKind.BELIEF, Domain(range(bins)), path, rules[0], rules[1])


def _subject(resolved: ResolvedScenario, agent: Agent, about: str, path: KeyPath) -> _Discrete:
    """Returns the state that a belief is about: the scenario's, the member's own, or as in `me.partner.kind`."""
    member, _, name = (part.strip() for part in about.rpartition("."))
    variable = state(resolved, agent_named(resolved, agent, member or "me", path), name, path)
    if variable.domain is None:
        raise ScenarioError(path, f'a belief is about a state with a domain, and "{name}" is a real number.', name)
    if member and not variable.owner:
        raise ScenarioError(path, f'"{name}" belongs to no member. Write about = "{name}".')
    if variable.shape:
        raise ScenarioError(path, f'a belief is about a single value, and "{name}" has a shape.')
    if variable.next and variable.next.text.strip() not in (name, f"me.{name}"):
        raise ScenarioError(path, f'"{name}" has a transition, but must not change within a trial.')
    if variable.domain.size > MAX_HYPOTHESES:
        raise ScenarioError(path, f"a belief can be over at most {MAX_HYPOTHESES} values.")
    return _Discrete(f"{member or 'me'}.{name}" if variable.owner else name, variable.domain.size)


def _add_counting(
    resolved: ResolvedScenario, agent: Agent, about: _Discrete, stated: model.Belief, path: KeyPath
) -> list[str]:
    """Adds the states that learn a likelihood for each stream. Returns each hypothesis's likelihood of a step.

    Each step is counted at once under the true value. The counts are read only as a trial starts, so to the agent that
    is the same as being shown the true value when the trial ends.
    """
    streams = [stream for name in stated.evidence or () for stream in _streams(resolved, agent, name, path)]
    if not 0 < len(streams) <= MAX_STREAMS or len(set(streams)) < len(streams):
        raise ScenarioError(path, f"name from 1 to {MAX_STREAMS} streams, each once. An array has one for each entry.")
    if any(stream.text == f"next.{about.text}" for stream in streams):
        raise ScenarioError(path, f'"{stated.about}" cannot be evidence about itself. To show it, write goal = true.')
    pseudocount, truth = f"_{agent.name}_pseudocount", f"_position({about.text})"
    resolved.parameters[pseudocount] = stated.pseudocount

    def add_counts(name: str, shape: tuple[int, ...], index: str) -> None:
        count = internal_rule(f"(me, {index}, 1) if _learning else []", path)
        counts = Variable(name, VariableKind.LIKELIHOOD, None, path, internal_rule("0", path), count)
        add_variable(agent, evolve(counts, keep=True, shape=shape, writes="add"), seen=False)

    add_counts("_steps_counted", (about.size,), truth)
    for k, stream in enumerate(streams):
        shape = (about.size, stream.size)
        add_counts(f"_counts_{k}", shape, f"{truth}, _position({stream.text})")
        share = f"(_count + {pseudocount}) / (me._steps_counted[_h] + {stream.size} * {pseudocount})"
        table = internal_rule(f"[[{share} for _count in _row] for _h, _row in enumerate(me._counts_{k})]", path)
        likelihood = Variable(f"likelihood_{k}", VariableKind.LIKELIHOOD, None, path, table, shape=shape)
        add_variable(agent, likelihood, seen=False)
    return [
        " * ".join(f"me.likelihood_{k}[{h}, _position({stream.text})]" for k, stream in enumerate(streams))
        for h in range(about.size)
    ]


def _streams(resolved: ResolvedScenario, agent: Agent, stated: str, path: KeyPath) -> list[_Discrete]:
    """Returns the streams that an item of `evidence` names: an action, or each entry of a state or a sensor."""
    member, _, name = (part.strip() for part in stated.strip().removeprefix("next.").rpartition("."))
    owner = agent_named(resolved, agent, member or "me", path)
    known = {} if member else dict(resolved.states)
    sensors = (VariableKind.SENSOR, VariableKind.SOUND) if member in ("", "me", agent.name) else ()
    known |= {key: each for key, each in owner.variables.items() if each.is_state or each.kind in sensors}
    if name in owner.parts:
        return [_Discrete(f"{member or 'me'}.{name}", owner.parts[name].size)]
    if name not in known:
        reason = f'"{stated}" is not the name of a state, of a sensor of {agent.name}, or of a part of an action.'
        raise ScenarioError(path, reason + suggest(name, [*known, *owner.parts]), stated)
    variable = known[name]
    if variable.domain is None:
        raise ScenarioError(path, f'"{name}" is a real number, so count it through a sensor with a domain.', stated)
    prefix = f"next.{member or 'me'}." if variable.owner else "next."
    return [_Discrete(prefix + entry, len(variable.domain.values)) for entry in variable.entry_names]
