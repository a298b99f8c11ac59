"""Finds the members that are at one place, or in one team, without asking every member.

For `any(c.row == i and c.col == j for c in car)` inside a loop, the cars are sorted into buckets by row and column once
a step. The generator then runs over one bucket, in order and with all its tests, so the result is the same.
"""

import ast
from collections.abc import Iterator
from copy import deepcopy
from math import prod

from attrs import evolve

from ..errors import ScenarioError
from ..expressions.lists import Computed, Member
from ..expressions.operators import radix
from ..expressions.scope import Scope
from ..expressions.translator import Translator
from ..expressions.values import EXACT, Scalar, Value, cast, index
from ..expressions.writer import Block, Writer
from ..scenario.dependencies import dependencies_of
from ..scenario.resolved import ResolvedScenario
from .clauses import Comprehension, conjuncts, equated, only_generator, told_apart
from .population import Population

FEWEST_BUCKETS = 8
"""With fewer buckets than this, or fewer questions in a step, asking every member is as quick."""


def narrowed(
    translator: Translator, scenario: ResolvedScenario, total: ast.Call, scope: Scope
) -> tuple[ast.Call, Scope]:
    """Returns a total whose generator runs over one bucket, with its scope. If that cannot be, they are unchanged."""
    out, node = translator.out, deepcopy(total)
    generator = only_generator(node)
    if not generator or scope.rare or dependencies_of(total, scenario).random:
        return total, scope
    clause, member = generator.generators[0], out.names.fresh("member")
    pairs = list(_sought(node, generator, scope, scenario))
    if not pairs or out.repeats.least < FEWEST_BUCKETS:
        return total, scope
    try:
        with out.into(Block()) as asking:
            population = translator.value(clause.iter, scope)
            sought = [translator.value(other, scope) for _, other in pairs]
        if not isinstance(population, Population):
            return total, scope
        members = population.agent.members
        with out.hoisted(), out.into(Block(f"for {member} in range({members}):"), loop=True) as sorting:
            item = {ast.unparse(clause.target): population.at(out, index(member, members, out.depth))}
            owned = [translator.value(own, evolve(scope, bound=item, hypothesis=None)) for own, _ in pairs]
    except ScenarioError:  # if it is a real error, translating the total will raise it again
        return total, scope
    sizes = [whole_range(out, value)[1] for value in owned]
    if asking.can_fail or sorting.can_fail or not all(whole_range(out, value)[1] for value in sought):
        return total, scope
    if not FEWEST_BUCKETS <= prod(sizes) < EXACT:
        return total, scope

    buckets = 1 << (min(prod(sizes), 4 * max(members, int(out.repeats.least))) - 1).bit_length()
    bucket_of, in_order = (out.module.data.add(name, "int32", (members,)) for name in ("bucket_of", "in_order"))
    starts = out.module.data.add("starts", "int32", (buckets + 1,))
    sorting.lines.append(f"{bucket_of.at(member)} = {_bucket(owned, sizes, buckets)}")
    with out.hoisted():
        out.line(sorting)
        out.line(f"sort_into_buckets({bucket_of}, {starts}, {in_order})")
    out.line(asking)
    bucket = out.let("bucket", _bucket(sought, sizes, buckets))
    first = out.let("first", f"{starts.at(bucket)} + 0")
    count = Scalar(out.let("count", f"{starts.at(f'{bucket} + 1')} - {first}"), "int", 0, members)

    def member_at(at: Scalar) -> Member:
        code = out.let("member", f"{in_order.at(f'{first} + {at.code}')} + 0")
        return Member(population.agent.name, Scalar(code, "int", 0, members - 1), population.after)

    clause.iter = ast.copy_location(ast.Name("_bucket", ast.Load()), clause.iter)
    return node, evolve(scope, bound={**scope.bound, "_bucket": Computed(count, member_at)})


def _sought(
    total: ast.Call, generator: Comprehension, scope: Scope, scenario: ResolvedScenario
) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Yields each expression of the item alone with what it must equal, for the item to matter.

    Only the first tests count, since a test that comes before them might fail for a member of another bucket.
    """
    clause = generator.generators[0]
    item, tests = ast.unparse(clause.target), conjuncts(*clause.ifs)
    if ast.unparse(total.func) in ("any", "sum"):  # to which an item that is false adds nothing
        tests += conjuncts(generator.elt)
    for test in tests:
        found = []
        for sides in equated(test):
            for own, other in (sides, sides[::-1]):
                reads = dependencies_of(own, scenario)
                is_of_item_alone = reads.free & {item, *scope.bound} == {item} and not reads.member
                is_supposed = scope.hypothesis and scope.hypothesis.names & reads.names
                if is_of_item_alone and not is_supposed and item not in dependencies_of(other, scenario).free:
                    found.append((own, other))
        if not told_apart(test) and not 0 < len(found) == len(equated(test)):
            return
        yield from found


def whole_range(out: Writer, value: Value) -> tuple[int, int]:
    """Returns the least that a whole number or a word's number can be, and how many there are. Otherwise 0 and 0."""
    if not isinstance(value, Scalar) or value.kind == "float":
        return 0, 0
    if value.kind == "word":
        words = [out.module.word(word) for word in value.options or ()]
        return min(words), max(words) - min(words) + 1
    return (int(value.low), int(value.high - value.low) + 1) if value.bounded else (0, 0)


def _bucket(values: list[Value], sizes: list[int], buckets: int) -> str:
    """Returns code for the bucket of some values. Equal values have the same one, and others seldom do."""
    digits = [(cast(x, "int").code if x.kind == "bool" else x.code) for x in values if isinstance(x, Scalar)]
    return f"({radix(list(zip(digits, sizes, strict=True)))} + 0) & {buckets - 1}"
