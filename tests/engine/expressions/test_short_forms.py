"""Expressions for which the translator has a shorter form mean what they do in Python."""

from itertools import product

import pytest

import coordtui
from coordtui.engine import InputError, Run

WORLD = """
[parameters]
ragged = "[[0] * c for r in range(1, 5) for c in range(r, r + 4)][5]"
[agents.crew]
count = 4
definitions.pair = "(me.index + k, 6 // (me.index - 1) > 2)"
definitions.far = "[c.index for c in crew if c.index > 7]"
[states]
k = { from = 0, to = 3, start = 2 }
flag = { values = [0, 1], start = 0 }
row = { shape = [4], from = -3, to = 9, start = [3, -1, 4, 3] }
"""
NAMES = {"k": 2, "flag": 0, "row": [3, -1, 4, 3]}


@pytest.fixture(scope="module")
def run():
    run = Run(coordtui.load("test.toml", text=WORLD).cells[0])
    run.run_until(ticks=2)
    return run


@pytest.mark.parametrize(
    "expression",
    [
        "[[r, c + k] for r in range(1, 5) for c in range(5)]",
        "[r * x for r in range(4) for x in row][k + 5]",
        "[r + c for r in range(5) for c in range(r, 5)]",
        "[len([0] * c) for r in range(4) for c in range(3)]",
        "sorted(row[i] for i in (0, 1, 2, 3))",
        "sorted([k, 7, flag], reverse=True)[k]",
        "[flag and k > 1, flag or k > 1, k > 1 and 1 - flag, k and flag + 1, flag or k]",
        "flag and 1 // flag > 0",
        "[min(k, 3), min(k, 1), max(k, 0), max(k - 3, 0), max(k, 3), min(-k, 0)]",
    ],
)
def test_it_has_pythons_value(run, expression):
    assert run.evaluate(expression) == eval(expression, dict(NAMES))


def test_bounds_settle_only_the_comparisons_that_every_value_agrees_on():
    cases = product(["k - 2", "k - 2 * flag", "k + 1"], ["<", "<=", ">", ">="], range(-3, 6))
    comparisons = f"[{', '.join(f'{left} {symbol} {right}' for left, symbol, right in cases)}]"
    for k in (0, 3):
        at_bound = Run(coordtui.load("test.toml", text=WORLD, set={"states.k.start": k}).cells[0])
        at_bound.run_until(ticks=2)
        assert at_bound.evaluate(comparisons) == eval(comparisons, NAMES | {"k": k})


def test_a_filter_that_nothing_can_pass_is_still_accepted(run):
    assert run.evaluate("crew[0].far[0] if k > 2 else -1") == -1


def test_a_members_tuple_fails_only_where_it_is_read(run):
    assert run.evaluate("[c.pair for c in crew if c.index != 1]") == [[2, False], [4, True], [5, True]]
    with pytest.raises(InputError, match="division by zero"):
        run.evaluate("crew[1].pair")


def test_a_grid_of_parameters_is_worked_out_item_by_item(run):
    assert run.evaluate("len(ragged)") == 3
