"""Definitions without arguments: evaluated once a step, for the scenario or for each member."""

from functools import partial
from typing import TYPE_CHECKING

from attrs import evolve

from ..errors import CycleError
from ..expressions.lists import Member
from ..expressions.scope import Scope
from ..expressions.syntax import Definition
from ..expressions.values import Keys, ExpressionError, Scalar, Value, number
from ..expressions.writer import Block
from ..scenario.dependencies import dependencies

if TYPE_CHECKING:
    from .scenario_translator import ScenarioTranslator


def read(translator: "ScenarioTranslator", definition: Definition, member: Member | None, scope: Scope) -> Value:
    """Evaluated once a step. Writing it out again gives the same draws, since they depend only on keys."""
    out, label = translator.out, f"{member.agent}.{definition.name}" if member else definition.name
    if member and translator.scenario.agents[member.agent].members == 1:
        member = Member(member.agent, number(0))  # whatever code its index has where it is read
    own = Scope.of(definition.body, member and evolve(member, after=False), "definition", label)
    supposed = scope.hypothesis
    if supposed and supposed.name not in dependencies(definition.body.tree, translator.scenario).names:
        supposed = None
    out.module.read.add(definition)
    if not (supposed or scope.fixed or scope.rare):
        if member is None or translator.scenario.agents[member.agent].members == 1:
            return translator.once(definition, label, lambda: translator.rule(own, partial(out.keep, wish=label)))
        if stored := translator.once(definition, label, partial(_for_all, translator, definition, member.agent, label)):
            field, like, outer = stored
            keys = None if outer is None or member.index.keys is None else outer | member.index.keys
            return evolve(like, code=f"{field}[{member.index.code}]", keys=keys, place=None)
    if label in scope.calling:
        raise ExpressionError(f"these depend on each other in a cycle: {' -> '.join((*scope.calling, label))}.", CycleError)
    out.spend()
    again = evolve(own, hypothesis=supposed, fixed=scope.fixed, rare=scope.rare, calling=(*scope.calling, label))
    return out.keep(translator.value(definition.body.tree, again), label)


def _for_all(translator: "ScenarioTranslator", definition: Definition, agent: str, label: str) -> tuple[str, Scalar, Keys] | None:
    """Stores a single value for each member. Anything else is written out where it is read."""
    out, population = translator.out, translator.scenario.agents[agent]
    with out.into(Block(), certain=True) as block, translator.each(population) as me:
        like = translator.rule(Scope.of(definition.body, me, "definition", label), lambda value: value)
        if not isinstance(like, Scalar) or like.known or (like.place and like.kind == "word"):
            return None
        dtype = {"float": "float64", "bool": "bool"}.get(like.kind, "int64")
        field = out.module.data.add(label, dtype, (population.members,))
        out.assign(f"{field}[{me.index.code}]", like.code)
    out.line(block)
    outer = None if like.keys is None else frozenset(k for k in like.keys or () if k.code != me.index.code)
    return field, like, None if any(key.depth for key in outer or ()) else outer
