"""Definitions without arguments: evaluated once a step, for the scenario or for each member."""

import ast
from functools import partial
from typing import TYPE_CHECKING

from attrs import evolve

from ..expressions.lists import Member
from ..expressions.scope import Scope
from ..expressions.syntax import Definition
from ..expressions.values import Keys, Refusal, Scalar, Value
from ..expressions.writer import Block

if TYPE_CHECKING:
    from .stage import Stage


def read(stage: "Stage", definition: Definition, member: Member | None, scope: Scope) -> Value:
    """Evaluated once a step. Writing it out again gives the same draws, since they depend only on keys."""
    out, label = stage.out, f"{member.agent}.{definition.name}" if member else definition.name
    own = Scope.of(definition.body, member and evolve(member, after=False), "definition", label)
    supposed = (
        scope.hypothesis if scope.hypothesis and scope.hypothesis.name in reached(stage, definition.body.tree) else None
    )
    if not (supposed or scope.fixed or scope.rare):
        if member is None or stage.scenario.agents[member.agent].members == 1:
            return stage.once(definition, label, lambda: stage.rule(own, partial(out.keep, wish=label)))
        if stored := stage.once(definition, label, partial(_for_all, stage, definition, member.agent, label)):
            field, like, outer = stored
            keys = None if outer is None or member.index.keys is None else outer | member.index.keys
            return evolve(like, code=f"{field}[{member.index.code}]", keys=keys, place=None)
    if label in scope.calling:
        raise Refusal(f"these depend on each other in a cycle: {' -> '.join((*scope.calling, label))}.")
    out.spend()
    again = evolve(own, hypothesis=supposed, fixed=scope.fixed, rare=scope.rare, calling=(*scope.calling, label))
    return out.keep(stage.value(definition.body.tree, again), label)


def _for_all(stage: "Stage", definition: Definition, agent: str, label: str) -> tuple[str, Scalar, Keys] | None:
    """Stores a single value for each member. Anything else is written out where it is read."""
    out, population = stage.out, stage.scenario.agents[agent]
    with out.into(Block(), certain=True) as block, stage.each(population) as me:
        like = stage.rule(Scope.of(definition.body, me, "definition", label), lambda value: value)
        if not isinstance(like, Scalar) or like.known or (like.place and like.kind == "word"):
            return None
        dtype = {"float": "float64", "bool": "bool"}.get(like.kind, "int64")
        field = out.module.data.add(label, dtype, (population.members,))
        out.assign(f"{field}[{me.index.code}]", like.code)
    out.line(block)
    outer = None if like.keys is None else frozenset(k for k in like.keys or () if k.code != me.index.code)
    return field, like, None if any(key.depth for key in outer or ()) else outer


def reached(stage: "Stage", tree: ast.expr, functions_only: bool = False) -> set[str]:
    """The names in an expression, and in every definition that it may lead to."""
    tables = (stage.scenario.definitions, *(agent.definitions for agent in stage.scenario.agents.values()))
    left = [d for table in tables for d in table.values() if d.arguments is not None or not functions_only]
    found = _read_by(tree, functions_only)
    while fresh := [definition for definition in left if definition.name in found]:
        left = [definition for definition in left if definition not in fresh]
        found.update(*(_read_by(definition.body.tree, functions_only) for definition in fresh))
    return found


def _read_by(tree: ast.expr, bare: bool) -> set[str]:
    """With `bare`, an attribute counts only if it is called: `c.wealth` says whose it is."""
    nodes = list(ast.walk(tree))
    attributes = [node.func for node in nodes if isinstance(node, ast.Call)] if bare else nodes
    return {node.id for node in nodes if isinstance(node, ast.Name)} | {
        getattr(node, "attr", "") for node in attributes
    }
