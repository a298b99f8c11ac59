"""What an expression is while it is being translated: a piece of source, and what is known about its value."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Literal

from attrs import evolve, field, frozen

from ..errors import ScenarioError
from .domain import NOTHING, Domain

Kind = Literal["bool", "int", "float", "word"]
EXACT = 2**53
"""A number is an `int` only while it is sure to stay below this, so integers neither overflow nor round."""


class ExpressionError(Exception):
    """An expression cannot mean anything. The translator adds where, and raises it as a `ScenarioError` of `kind`."""

    def __init__(self, reason: str, kind: type[ScenarioError] = ScenarioError) -> None:
        super().__init__(reason)
        self.kind = kind


class Value:
    what: ClassVar[str] = "a value"

    def count_items(self, out: Any) -> "Scalar | None":
        """Returns how many items it has, if it is a list or a set, and so counts as true unless it is empty."""
        return None


@frozen
class Key:
    """A position in a small domain, which some values are a function of."""

    code: str
    size: int
    depth: int = 0
    """How many loops deep it is defined."""


Keys = frozenset[Key] | None


@frozen
class Scalar(Value):
    """A number or a word. Its code has no effect and cannot fail: checks are written before it."""

    what = "a single value"

    code: str
    kind: Kind
    low: float = -math.inf
    high: float = math.inf
    keys: Keys = None
    """What it is a function of, beside the parameters, if that is all small."""
    constant: Any = None
    options: Sequence[Any] | None = None
    """The values that it can take, if they are known. For a word they always are."""
    place: "tuple[Domain, Scalar] | None" = None
    """A domain, and its position there."""
    rounded: bool = False
    """Whether it is a float that is sure to have no fraction."""
    written: bool = False
    """Whether it is a word that someone typed, and so might have misspelt."""
    optional: bool = False
    """Whether it may be "nothing yet", which is NaN for a number and a word of its own for a word."""
    row: "tuple[Any, Scalar] | None" = field(default=None, eq=False)
    """The flat list that it is an item of, and its position there. A word in such a list may be a row of a map."""
    may_be_int: bool = False
    """Whether it is a float where Python may have an `int`, which has no negative zero and never rounds."""

    @property
    def integral(self) -> bool:
        """Whether Python may have an `int` or a `bool` here."""
        return self.kind != "float" or self.may_be_int

    @property
    def known(self) -> bool:
        return self.constant is not None

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.low) and math.isfinite(self.high)

    @property
    def dtype(self) -> str:
        """The type of a field that can hold it."""
        return {"float": "float64", "bool": "bool"}.get(self.kind, "int64")

    def named(self, code: str) -> "Scalar":
        return evolve(self, code=code)


@frozen
class Truth(Value):
    """What `and` or `or` make of a word and a number: only whether it is true can be asked."""

    what = "something that is sometimes a word and sometimes a number"

    test: Scalar


def number(value: bool | int | float) -> Scalar:
    if isinstance(value, int) and abs(value) >= EXACT:
        return evolve(number(float(value)), may_be_int=True)
    kind: Kind = "bool" if isinstance(value, bool) else "int" if isinstance(value, int) else "float"
    code = f"({value!r})" if repr(value).startswith("-") else repr(value)
    low, high = (-math.inf, math.inf) if math.isnan(value) else (value, value)
    return Scalar(code, kind, low, high, frozenset(), value, (value,))


def index(code: str, size: int, depth: int | None = 0) -> Scalar:
    """One of 0 to size - 1, which others can be looked up by unless `depth` is None."""
    if size == 1:
        return number(0)
    return Scalar(code, "int", 0, size - 1, None if depth is None else frozenset({Key(code, size, depth)}))


def keys_of(scalars: Iterable[Scalar]) -> Keys:
    sets = [scalar.keys for scalar in scalars]
    return None if None in sets else frozenset(key for keys in sets for key in keys or ())


def scalar(value: Value) -> Scalar:
    if not isinstance(value, Scalar):
        raise ExpressionError(f"expected a single value here, not {value.what}.")
    return value


def numeric(value: Value) -> Scalar:
    """As an `int` or a `float`."""
    x = scalar(value)
    if x.kind == "word":
        raise ExpressionError(f"expected a number here, not a word ({listing(x.options or ())}).")
    return cast(x, "int") if x.kind == "bool" else x


def cast(x: Scalar, kind: Kind) -> Scalar:
    """To a wider kind: bool, then int, then float."""
    if x.kind == kind:
        return x
    if x.known:
        return number(int(x.constant)) if kind == "int" else evolve(number(float(x.constant)), may_be_int=True)
    if kind == "float":
        return evolve(x, code=f"float({cast(x, 'int').code})", kind=kind, may_be_int=True)
    return evolve(x, code=f"{kind}({x.code})", kind=kind)


def widest(scalars: Iterable[Scalar]) -> Kind:
    kinds = {x.kind for x in scalars}
    if "word" in kinds and len(kinds) > 1:
        raise ExpressionError("this is sometimes a word and sometimes a number.")
    order: tuple[Kind, ...] = ("word", "float", "int", "bool")
    return next((kind for kind in order if kind in kinds), "int")


def any_of(code: str, scalars: Sequence[Scalar], keys: Keys) -> Scalar:
    """What is known about a value that is one of these."""
    options = None
    if all(x.options is not None for x in scalars):
        options = tuple(dict.fromkeys(option for x in scalars for option in x.options or ()))
    low, high = min(x.low for x in scalars), max(x.high for x in scalars)
    optional, may_be_int = any(x.optional for x in scalars), any(x.integral for x in scalars)
    return Scalar(code, widest(scalars), low, high, keys, options=options, optional=optional, may_be_int=may_be_int)


def listing(options: Sequence[Any]) -> str:
    return str(Domain([option for option in options if option != NOTHING]))
