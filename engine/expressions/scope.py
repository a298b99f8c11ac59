"""Where an expression is being read: what is bound there, and which random stream it draws from."""

import ast
from collections.abc import Mapping
from typing import Any

from attrs import Factory, evolve, frozen

from ..runtime.draws import stream
from .lists import Member
from .syntax import Expression
from .values import Scalar, Value


@frozen
class Hypothesis:
    """Values that stand in for the true ones of some variables, or of a member's action."""

    values: Mapping[tuple[str | None, str], Value]
    """By owner and name. Each part of an action has the whole action's number."""
    member: Member | None
    """Whose they are, among the members of its agent."""
    in_draws_too: bool = False
    """Otherwise a random draw keeps its real value."""

    @property
    def names(self) -> set[str]:
        return {name for _, name in self.values}


@frozen
class Scope:
    expression: Expression
    stream: tuple[Any, ...]
    """The rule, then each call on the way here."""
    counters: tuple[str, ...] = ()
    """The member and the turn of each enclosing loop, as code."""
    me: Member | None = None
    bound: Mapping[str, Value] = Factory(dict)
    hypothesis: Hypothesis | None = None
    calling: tuple[str, ...] = ()
    fixed: bool = False
    """Whether parameters must be written in as constants."""
    rare: bool = False
    """Whether this is seldom evaluated, so that definitions are written out here and not ahead of it."""

    @classmethod
    def of(cls, expression: Expression, me: Member | None = None, *name: str) -> "Scope":
        """For a rule. Each member has draws of its own."""
        return cls(expression, name or expression.path, (me.index.code,) if me else (), me)

    def binding(self, bound: Mapping[str, Value], position: Scalar) -> "Scope":
        return evolve(self, bound={**self.bound, **bound}, counters=(*self.counters, position.code))

    def key(self, step_key: str, site: int) -> str:
        """Code for the key of the draw at one site."""
        code = f"mix({step_key}, {stream(*self.stream, site):#x})"
        for counter in self.counters:
            code = f"split({code}, {counter})"
        return code


@frozen
class Deferred(Value):
    """An argument that is evaluated where it is read, since a hypothesis may begin or end in between."""

    node: ast.expr
    scope: Scope
    value: Value | None = None
    """What it is under its own scope's hypothesis, if that has been worked out."""
