"""Looks a number up in place of working it out again, if one whole number tells all that it depends on."""

from collections.abc import Callable
from math import prod

from attrs import evolve

from ..expressions.operators import radix
from ..expressions.sampling import DRAWS
from ..expressions.scope import Scope
from ..expressions.values import Scalar, number
from ..expressions.writer import Block, Writer
from ..scenario.dependencies import Dependencies, dependencies_of
from ..scenario.resolved import Agent, ResolvedScenario, Variable
from .scenario_translator import ScenarioTranslator

MOST_CASES = 2**14
CHEAP_LINES = 12
"""A rule of up to this many lines is no slower than looking it up."""


def remembered(translator: ScenarioTranslator, scope: Scope, name: str, write: Callable[[Scope], Scalar]) -> Scalar:
    """Returns the float that `write` gives for a rule. Later steps, and later runs, look it up if that is quicker.

    Beside parameters, the rule must read only the trial's number, or only a few actions and states.
    """
    out, scenario = translator.out, translator.scenario
    reads = dependencies_of(scope.expression.tree, scenario)
    if not _reads_only_the_scenario(reads, scenario):
        return write(scope)
    agents = [agent for agent in scenario.agents.values() if reads.names & agent.parts.keys()]
    variables = [(v, False) for v in scenario.variables if v.name in reads.before]
    variables += [(v, True) for v in scenario.variables if v.name in reads.names and reads.after]
    me = [(scope.me.index.code, scenario.agents[scope.me.agent].members)] if scope.me else []
    rarely = evolve(scope, rare=True)
    if "trial" in reads.names:
        if agents or variables or me:
            return write(scope)
        return _looked_up(out, name, translator.load("w.trial"), MOST_CASES, lambda: write(rarely))
    cases = _count_cases(translator, agents, variables) * prod(size for _, size in me)
    if cases > MOST_CASES or _is_cheap(out, lambda: write(rarely)):
        return write(scope)
    digits = me + [(translator.world.action[a.name].at(m), a.actions) for a in agents for m in range(a.members)]
    for variable, after in variables:
        assert variable.domain
        entries = range(prod(translator.world.shape_of(variable)))
        digits += [(translator.position(variable, number(at), after).code, variable.domain.size) for at in entries]
    return _looked_up(out, name, f"{radix(digits)} + 0", int(cases), lambda: write(rarely))


def _reads_only_the_scenario(reads: Dependencies, scenario: ResolvedScenario) -> bool:
    """False if a rule may draw, count steps, or ask about pairs, networks, learners or anything else not listed."""
    attributes = {"index", "row", "col", "values", *scenario.agents, *(v.name for v in scenario.variables), "me"}
    attributes |= {name for agent in scenario.agents.values() for name in (*agent.parts, *agent.definitions)}
    changing = {*DRAWS, *scenario.functions, "step", "total_steps", "visits", "_learning"}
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
    return len(block.render()) <= CHEAP_LINES


def _looked_up(out: Writer, name: str, case: str, cases: int, write: Callable[[], Scalar]) -> Scalar:
    """Each place of the table holds one more than the last case that it served, and the value for that case."""
    known = out.module.data.add(f"known_{name}", "float64", (cases, 2))
    case = out.let("case", case)
    place = out.let("place", f"{case} & {MOST_CASES - 1}")
    with out.inside(f"if {known.at(place, 0)} != {case} + 1:"):
        value = write()
        out.assign(known.at(place, 1), value.code)
        out.assign(known.at(place, 0), f"{case} + 1")
    return Scalar(out.let(name, known.at(place, 1)), "float", value.low, value.high)
