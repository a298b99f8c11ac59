"""Looks a number up in place of working it out again, if one whole number tells all that it depends on."""

import re
from collections.abc import Callable
from functools import partial
from math import prod

from attrs import evolve

from ..expressions.operators import looked_up, radix
from ..expressions.sampling import DRAWS
from ..expressions.scope import Scope
from ..expressions.values import Scalar, number, scalar
from ..expressions.writer import Block, Writer
from ..runtime.machine import within
from ..runtime.namespace import MATH
from ..scenario.dependencies import Dependencies, dependencies_of
from ..scenario.resolved import Agent, ResolvedScenario, Variable
from .scenario_translator import ScenarioTranslator

MOST_CASES = 2**14
MOST_COUNTS = 2**22
"""A rule of a count, such as `trial`, is remembered up to this count."""
CHEAP_LINES = 12
"""A rule of up to this many lines is no slower than looking it up, unless it calls a function such as `exp`."""
_COSTLY_CALL = re.compile(rf"\b({'|'.join(MATH)})\(")


def remembered(translator: ScenarioTranslator, scope: Scope, name: str, write: Callable[[Scope], Scalar]) -> Scalar:
    """Returns the float that `write` gives for a rule. Later steps, and later runs, look it up if that is quicker.

    Beside parameters, the rule must read only a few actions and states, or only one count: `trial`,
    `total_steps` or `visits`.
    """
    out, scenario = translator.out, translator.scenario
    reads = dependencies_of(scope.expression.tree, scenario)
    if not _reads_only_the_scenario(reads, scenario):
        return write(scope)
    agents = [agent for agent in scenario.agents.values() if reads.names & agent.parts.keys()]
    variables = [(v, False) for v in scenario.variables if v.name in reads.before]
    variables += [(v, True) for v in scenario.variables if v.name in reads.names and reads.after]
    me = [(scope.me.index.code, scenario.agents[scope.me.agent].members)] if scope.me else []
    rarely = partial(write, evolve(scope, rare=True))
    if counters := reads.names & {"trial", "total_steps", *scope.bound}:
        if len(counters) > 1 or agents or variables or me or _is_cheap(out, rarely):
            return write(scope)
        count = scalar(scope.bound["visits"]) if "visits" in counters else translator.counter(*counters)
        return _by_count(out, name, f"int({count.code})", rarely)
    cases = _count_cases(translator, agents, variables) * prod(size for _, size in me)
    if cases > MOST_CASES or _is_cheap(out, rarely):
        return write(scope)
    digits = me + [(translator.world.action[a.name].at(m), a.actions) for a in agents for m in range(a.members)]
    for variable, after in variables:
        assert variable.domain
        entries = range(prod(translator.world.shape_of(variable)))
        digits += [(translator.position(variable, number(at), after).code, variable.domain.size) for at in entries]
    return looked_up(out, name, out.let("case", f"{radix(digits)} + 0"), int(cases), rarely)


def _reads_only_the_scenario(reads: Dependencies, scenario: ResolvedScenario) -> bool:
    """False if a rule may draw, read `step`, or ask about pairs, networks, learners or anything else not listed."""
    attributes = {"index", "row", "col", "values", *scenario.agents, *(v.name for v in scenario.variables), "me"}
    attributes |= {name for agent in scenario.agents.values() for name in (*agent.parts, *agent.definitions)}
    changing = {*DRAWS, *scenario.functions, "step", "_learning"}
    in_pairs = any(agent.match for agent in scenario.agents.values())
    return reads.attributes <= attributes and not reads.names & changing and not (in_pairs and reads.attributes)


def _count_cases(translator: ScenarioTranslator, agents: list[Agent], variables: list[tuple[Variable, bool]]) -> float:
    """Returns how many combinations those actions and variables have, or something past every limit."""
    sizes = [(agent.actions, agent.members) for agent in agents]
    sizes += [(v.domain.size if v.domain else 2**64, prod(translator.world.shape_of(v))) for v, _ in variables]
    return prod(float("inf") if count > 64 else float(min(size, 2**15)) ** count for size, count in sizes)


def _is_cheap(out: Writer, write: Callable[[], Scalar]) -> bool:
    with out.into(Block()) as block:
        write()
    lines = block.render()
    return len(lines) <= CHEAP_LINES and not any(_COSTLY_CALL.search(line) for line, _ in lines)


def _by_count(out: Writer, name: str, count: str, write: Callable[[], Scalar]) -> Scalar:
    """Looks the value up in a long table. It has 0 for what is not known, since untouched zeros take no memory."""
    table = out.module.data.add(f"known_{name}", "float64", (MOST_COUNTS + 1,))
    out.module.reserved_bytes += 8 * MOST_COUNTS
    place = out.let("place", f"{out.module.use('within', within)}(min({count}, {MOST_COUNTS}), {MOST_COUNTS + 1})")
    known = out.let(name, table.at(place))
    with out.inside(f"if {known} == 0.0:"):
        value = write()
        out.assign(known, value.code)
        out.assign(table.at(place), f"{known} if {place} < {MOST_COUNTS} else 0.0")
    return Scalar(known, "float", value.low, value.high)
