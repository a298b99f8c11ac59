"""The Bayes filter, and the counts from which a belief with `evidence` learns its likelihood."""

import math

from .arrays import flattened
from .functions import total
from .values import NOTHING, Hypothesis, Stop


def hypotheses(moment, member):
    """Returns one hypothesis for each value of the state that a member's belief is about."""
    about = moment.scenario.subject(member.agent)
    owner = _owner(moment, member, about)
    return [Hypothesis(owner, about.name, value) for value in moment.scenario.domain(about.agent, about.name)]


def prior(scenario, agent):
    about = scenario.subject(agent)
    weights = scenario.belief(agent).get("prior", [1] * len(scenario.domain(about.agent, about.name)))
    return [weight / math.fsum(weights) for weight in weights]


def updated(step, member):
    """Returns a member's belief after a step."""
    belief, stated = step.now(member, "belief"), step.scenario.belief(member.agent)
    if "evidence" in stated:
        tables = [step.now(member, f"likelihood_{k}") for k in range(len(step.scenario.stream_sizes(member.agent)))]
        read = list(zip(tables, _readings(step, member), strict=True))
        weights = [math.prod((table[h][v] for table, v in read), start=p) for h, p in enumerate(belief)]
    else:
        stream = ("definition", f"{member.agent}._likelihood")
        likelihoods = [step.rule(stated["likelihood"], stream, member, it) for it in hypotheses(step, member)]
        if any(x is NOTHING or not 0 <= x < math.inf for x in likelihoods):
            raise Stop(f"{likelihoods} are not likelihoods")
        weights = [p * likelihood for p, likelihood in zip(belief, likelihoods, strict=True)]
    evidence = total(weights)
    return [weight / evidence for weight in weights] if evidence > 0 else belief


def count(counts, step):
    """Adds a step to `counts`, whose keys are (member, stream, true hypothesis, reading)."""
    s = step.scenario
    for member in step.taking_part():
        if "evidence" in s.belief(member.agent):
            about = s.subject(member.agent)
            truth = s.domain(about.agent, about.name).index(step.now(_owner(step, member, about), about.name))
            counts.update((member, k, truth, v) for k, v in enumerate(_readings(step, member)))


def learned_likelihood(counts, scenario, member, k):
    """Returns the table [hypothesis][reading] of stream k."""
    size, c = scenario.stream_sizes(member.agent)[k], scenario.belief(member.agent).get("pseudocount", 1)
    rows = [[counts[member, k, h, v] for v in range(size)] for h in range(len(prior(scenario, member.agent)))]
    return [[(n + c) / (sum(row) + size * c) for n in row] for row in rows]


def _readings(step, member):
    """Returns what each stream reads in a step, as a position in its domain."""
    s, found = step.scenario, []
    for source in s.evidence(member.agent):
        owner, is_action = _owner(step, member, source), source.name in s.parts.get(source.agent, ())
        value = step.action(owner, source.name) if is_action else step.next(owner, source.name)
        found += map(s.domain(source.agent, source.name).index, flattened(value, s.shape(source.agent, source.name)))
    return found


def _owner(moment, member, reference):
    return moment.rule(reference.member, (), member) if reference.agent else None
