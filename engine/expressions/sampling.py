"""The language's random functions: `chance`, `normal`, `choice`, `sample`, `shuffle` and `vote`.

Nothing is drawn here. Each writes the lines that will draw, given `key`: code for the random key of this one call.
"""

import math
from collections.abc import Callable

import numpy as np

from .domain import Domain
from .layout import Field
from .lists import Computed, Items, Listing
from .loops import listed, spread
from .operators import arithmetic, compare, whole
from .positions import position_of, value_at
from .values import ExpressionError, Scalar, Value, cast, number, numeric, scalar, widest
from .writer import Block, Writer, tidy

MAX_OPTIONS = 100_000


class OpenOptions(ExpressionError):
    """What a vote could be for is not known in advance."""


def chance(out: Writer, key: str, p: Value) -> Value:
    x = out.hold(cast(out.present(numeric(p)), "float"), "p")
    inside = 0 <= x.constant <= 1 if x.known else (x.low >= 0 and x.high <= 1) or f"((0 <= {x.code}) & ({x.code} <= 1))"
    out.require(inside, "a probability must be from 0 to 1, not {}.", x)
    return Scalar(f"chance({key}, {x.code})", "bool", 0, 1)


def normal(out: Writer, key: str, mean: Value, sd: Value) -> Value:
    x = out.hold(numeric(sd), "sd")
    out.require(x.constant >= 0 if x.known else x.low >= 0 or f"{x.code} >= 0", "sd cannot be {}.", x)
    return arithmetic(out, "+", mean, arithmetic(out, "*", x, Scalar(f"normal({key})", "float")))


def choice(out: Writer, key: str, values: Value, weights: Value | None = None) -> Value:
    options = listed(out, values)
    count = out.hold(options.length(out), "count")
    out.require(count.constant > 0 if count.known else count.low > 0 or f"{count.code} > 0", "choice() has no items.")
    if count.constant == 0:
        return number(0)
    if weights is None:
        name = out.let("pick", f"below({key}, {count.code})")
    else:
        name = out.let("pick", f"weighted({key}, {_stored(out, listed(out, weights), count)}, {count.code})")
        out.require(f"{name} >= 0", "weights must be finite and not negative, and one must be positive.")
    return options.at(out, Scalar(name, "int", 0, count.high - 1))


def _stored(out: Writer, weights: Listing, count: Scalar) -> Field:
    same = compare(out, "==", weights.length(out), count)
    out.require(same.constant if same.known else same.code, "choice() needs one weight for each value.")
    store, filled = out.module.data.add("odds", "float64", (int(count.high),)), out.let("filled", "0")
    for visit in spread(out, weights):
        visit.block.lines += [f"{store}[{filled}] = {tidy(cast(numeric(visit.item), 'float').code)}", f"{filled} += 1"]
    return store


def sample(out: Writer, key: str, values: Value, k: Value) -> Value:
    """`k` of the items, none twice, in random order. It costs what it draws, not the length of the list."""
    options = listed(out, values)
    size = out.hold(options.length(out), "size")
    count = out.hold(
        whole(out, k, 0, size, "sample() cannot take {} items: that must be whole, and no more than there are.")
    )
    if count.high == 0:
        return Items(())
    order = out.module.data.add("order", "int32", (int(size.high),), np.arange(int(size.high)))
    chosen = out.module.data.add("chosen", "int32", (int(count.high),))
    out.line(f"draw_distinct({key}, {order}, {size.code}, {chosen}, {count.code})")

    def item(at: Scalar) -> Value:
        return options.at(out, Scalar(out.let("pick", f"{chosen.at(at.code)} + 0"), "int", 0, size.high - 1))

    return Computed(count, item)


def shuffle(out: Writer, key: str, values: Value) -> Value:
    """All the items, in random order."""
    options = listed(out, values)
    return sample(out, key, options, options.length(out))


def vote(out: Writer, key: str, ballots: Value) -> Value:
    """Only an option that someone named can win."""
    with out.into(Block(), certain=True) as block:
        visits, pairs = spread(out, ballots, ballots=True), []
        for visit in visits:
            if not isinstance(visit.item, Listing) or visit.item.length(out).constant != 2:
                raise ExpressionError("vote() takes pairs: vote((option, weight) for …).")
            with out.into(visit.block):
                option, weight = scalar(visit.item.at(out, number(0))), numeric(visit.item.at(out, number(1)))
                pairs.append((out.present(option), out.present(weight)))
        domain = _options([option for option, _ in pairs])
    tally = out.module.data.add("tally", "float64", (len(domain.values),))
    named = out.module.data.add("named", "int8", (len(domain.values),))
    for visit, (option, weight) in zip(visits, pairs, strict=True):
        with out.into(visit.block):
            at = out.hold(position_of(out, domain, option), "option").code
            out.line(f"{tally}[{at}] += {tidy(cast(weight, 'float').code)}")
            out.line(f"{named}[{at}] = 1")
    out.line(block)
    winner = out.let("winner", f"elect({key}, {tally}, {named})")
    out.require(f"{winner} >= 0", "vote() has no voters, or their weights are not numbers.")
    return value_at(out, domain, Scalar(winner, "int", 0, len(domain.values) - 1))


def _options(options: list[Scalar]) -> Domain:
    if not options:
        raise ExpressionError("vote() has no voters.")
    widest(options)
    if all(x.place and options[0].place and x.place[0] == options[0].place[0] for x in options):
        assert options[0].place
        return Domain(options[0].place[0].values)
    values: dict[object, None] = {}
    for x in options:
        if x.options is None and (x.kind == "float" or not math.isfinite(x.high) or x.high - x.low > MAX_OPTIONS):
            raise OpenOptions("the options of a vote must come from a domain, a list or a small range.")
        values |= dict.fromkeys(x.options or range(int(x.low), int(x.high) + 1))
    return Domain.of(list(values))  # type: ignore[arg-type]


DRAWS: dict[str, Callable[..., Value]] = {
    draw.__name__: draw for draw in (chance, normal, choice, sample, shuffle, vote)
}
