"""Between a value and its position in a domain."""

import math

from attrs import evolve, frozen

from ..errors import suggest
from ..runtime.rules import find
from .domain import NOTHING, Domain
from .operators import arithmetic, require_overlap, whole
from .values import ExpressionError, Scalar, Value, cast, number, numeric, scalar
from .writer import Writer


@frozen
class Position(Value):
    """Stands for whatever is at this position of the domain that it is stored in, "nothing yet" included."""

    position: Value


def value_at(out: Writer, domain: Domain, position: Scalar, name_hint: str = "values") -> Scalar:
    """A numeric sensor that has read "nothing yet" is NaN, which equals no number."""
    values, place = domain.values, (domain, position)
    words = [*values, *[NOTHING] * domain.optional] if domain.words else None
    if position.known:
        value = domain[position.constant]
        known = out.literal(math.nan if value == NOTHING and not words else value)
        return evolve(
            known,
            place=place,
            options=words or known.options,
            optional=domain.optional and (bool(words) or value == NOTHING),
        )
    if words:
        codes = [out.module.word(str(word)) for word in words]
        if codes == list(range(codes[0], codes[0] + len(codes))):
            code = arithmetic(out, "+", position, number(codes[0])).code
        else:
            code = f"{out.module.table(name_hint, codes)}[{position.code}]"
        return Scalar(code, "word", keys=position.keys, options=words, place=place, optional=domain.optional)
    if domain.optional and position.high >= len(values):
        table = out.module.table(name_hint, [*map(float, values), math.nan])
        return Scalar(
            f"{table}[{position.code}]", "float", keys=position.keys, place=place, optional=True, may_be_int=True
        )
    if isinstance(values, range):
        x = arithmetic(out, "+", arithmetic(out, "*", position, number(values.step)), number(values.start))
        return evolve(x, options=values, place=place)
    code = f"{out.module.table(name_hint, values)}[{position.code}]"
    return Scalar(code, number(values[0]).kind, *domain.bounds, position.keys, options=values, place=place)  # type: ignore[arg-type]


def position_of(out: Writer, domain: Domain, value: Value) -> Scalar:
    """The run stops if the value is not in the domain."""
    if isinstance(value, Position):
        return whole(out, value.position, 0, domain.size - 1, "there is no symbol {}.")
    x, values = scalar(value), domain.values
    if x.place and x.place[0].values == values and x.place[1].high < len(values):
        return x.place[1]
    x = out.present(x)
    if domain.words != (x.kind == "word"):
        raise ExpressionError(f"this gives a {'number' if domain.words else 'word'}, but the domain holds {domain}.")
    reason = f"the value {{}} is outside the domain ({str(domain).replace('{}', '{ }')})."
    if domain.words:
        return _word_position(out, domain, x, reason)
    x = numeric(x)
    if x.known:
        found = values.index(x.constant) if x.constant in values else find(values, x.constant, domain.tolerance)
        out.require(found >= 0, reason, x)
        return number(max(found, 0))
    if isinstance(values, range) and values.step == 1:
        if x.kind == "float" and not x.rounded:
            x = out.hold(x)
            nearest = out.let("nearest", f"floor({x.code} + 0.5)")
            x = Scalar(f"({nearest} if abs({x.code} - {nearest}) <= 1e-9 else {x.code})", "float", keys=x.keys)
        return arithmetic(out, "-", whole(out, x, values[0], values[-1], reason), number(values[0]))
    x = out.hold(cast(x, "float"))
    table, strides = out.module.table("values", [*map(float, values)]), _stride(domain)
    if strides:
        guess = f"({x.code} - {float(values[0])!r}) / {strides!r} + 0.5"
        name = out.let("position", f"int(min({len(values) - 1.0}, max(0.0, {guess})))")
        out.require(f"abs({table}[{name}] - {x.code}) <= {domain.tolerance!r}", reason, x)
    else:
        name = out.let("position", f"find({table}, {x.code}, {domain.tolerance!r})")
        out.require(f"{name} >= 0", reason, x)
    return Scalar(name, "int", 0, len(values) - 1, x.keys)


def _stride(domain: Domain) -> float:
    """The step between values that are evenly spaced, and otherwise 0."""
    values = [float(value) for value in domain.values]
    stride = (values[-1] - values[0]) / max(len(values) - 1, 1)
    return stride if all(abs(values[0] + i * stride - v) < abs(stride) / 4 for i, v in enumerate(values)) else 0.0


def _word_position(out: Writer, domain: Domain, x: Scalar, reason: str) -> Scalar:
    words = [str(word) for word in domain.values]
    if x.known:
        if x.constant not in words and x.written:
            raise ExpressionError(f'"{x.constant}" is not in the domain.{suggest(x.constant, words)}')
        out.require(x.constant in words, reason, x)
        return number(words.index(x.constant) if x.constant in words else 0)
    require_overlap(Scalar("", "word", options=words), x)
    x, positions = out.hold(x), {word: i for i, word in enumerate(words)}
    table = out.module.table("position_of_word", [positions.get(word, -1) for word in out.module.words])
    name = out.let("position", f"{table}[{x.code}]")
    out.require(set(x.options or ()) <= set(words) or f"{name} >= 0", reason, x)
    return Scalar(name, "int", 0, len(words) - 1, x.keys)
