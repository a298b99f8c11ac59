"""Reads the `for` and `if` clauses of a total, such as `sum(c.go for c in car if c != me and c.road == me.road)`."""

import ast

Comprehension = ast.GeneratorExp | ast.ListComp


def clauses_in(node: ast.expr) -> list[ast.comprehension]:
    """Returns the `for` clauses of every generator in an expression."""
    return [inner for inner in ast.walk(node) if isinstance(inner, ast.comprehension)]


def bound_by(clause: ast.comprehension) -> set[str]:
    return {inner.id for inner in ast.walk(clause.target) if isinstance(inner, ast.Name)}


def only_generator(node: ast.Call) -> Comprehension | None:
    """Returns a call's argument, if that is a generator with one `for` and one variable."""
    match node.args:
        case [ast.GeneratorExp() | ast.ListComp() as generator] if len(generator.generators) == 1:
            return generator if isinstance(generator.generators[0].target, ast.Name) else None
    return None


def conjuncts(*tests: ast.expr) -> list[ast.expr]:
    """Returns the tests in order, with each `a and b` taken apart."""
    found = []
    for test in tests:
        found += conjuncts(*test.values) if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]
    return found


def told_apart(test: ast.expr) -> set[str]:
    """Returns `a` and `b` if the test is `a != b`, `a is not b` or `a.index != b.index`, and otherwise nothing."""
    match test:
        case ast.Compare(ast.Name(a), [ast.NotEq() | ast.IsNot()], [ast.Name(b)]):
            return {a, b}
        case ast.Compare(ast.Attribute(ast.Name(a), "index"), [ast.NotEq()], [ast.Attribute(ast.Name(b), "index")]):
            return {a, b}
    return set()


def equated(test: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
    """Returns the two sides of `a == b`, or each pair in `(a, b) == (c, d)`, and for any other test nothing."""
    match test:
        case ast.Compare(ast.Tuple(left) | ast.List(left), [ast.Eq()], [ast.Tuple(right) | ast.List(right)]):
            return list(zip(left, right, strict=False))
        case ast.Compare(one, [ast.Eq()], [other]):
            return [(one, other)]
    return []
