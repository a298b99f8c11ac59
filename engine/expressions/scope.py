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
    """A variable, or a member's action, that stands for one of its values in place of the true one."""

    names: frozenset[str]
    """The variable's name, or those of the action's parts."""
    value: Value
    """For an action, its number."""
    member: Member | None
    is_action: bool = False

    def is_about(self, name: str, agent: str | None) -> bool:
        return name in self.names and agent == (self.member.agent if self.member else None)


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
