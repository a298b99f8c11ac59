"""Joining, repeating and slicing lists, against Python itself."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coordtui
from coordtui.engine import InputError, Run

WORLD = """
[parameters]
n = 2
[agents.crew]
count = 4
[states]
row = { shape = [5], from = 0, to = 9, start = [3, 1, 4, 1, 5] }
k = { from = -9, to = 9, start = -2 }
"""
NAMES = {"row": [3, 1, 4, 1, 5], "k": -2, "n": 2}
LISTS = ["row", "[]", "[7]", "[k, 8]", "[x for x in row if x > 2]", "[x for x in row if x > 5]", "list(range(n))"]
ends = st.sampled_from(["", "k", "n", "-k", "9", "-9", "0", "1", "-1", "k + 1"])
lists = st.recursive(
    st.sampled_from(LISTS),
    lambda inner: st.one_of(
        st.builds("({} + {})".format, inner, inner),
        st.builds("({} * {})".format, inner, st.sampled_from(["n", "0", "-1", "1"])),
        st.builds("(n * {})".format, inner),
        st.builds("{}[{}:{}:{}]".format, inner, ends, ends, st.sampled_from(["", "2", "-1", "-n", "3"])),
    ),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def run():
    run = Run(coordtui.load("test.toml", text=WORLD).cells[0])
    run.run_until(ticks=2)
    return run


@settings(max_examples=200, derandomize=True, deadline=None)
@given(lists)
def test_lists_are_joined_repeated_and_sliced_as_in_python(run, expression):
    assert run.evaluate(expression) == eval(expression, dict(NAMES))


def test_members_and_rows_can_be_joined(run):
    assert run.evaluate("[crew[2]] + [c for c in crew if c.index != -k] + crew[-1:]") == [2, 0, 1, 3, 3]
    assert run.evaluate("([(x, 0) for x in row if x > 3] + [(-1, -1)] * 3)[:3]") == [[4, 0], [5, 0], [-1, -1]]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("row + 1", "only a list can be added to a list"),
        ("row * k", "a fixed number of times"),
        ("row * 0.5", "a whole number of times"),
        ("row[::0]", "other than 0"),
        ("k[1:]", "only a list can be sliced"),
        ("[row, row][0:1, 0]", "one axis at a time"),
    ],
)
def test_what_cannot_be_is_refused(run, expression, message):
    with pytest.raises(InputError, match=message):
        run.evaluate(expression)


@pytest.mark.parametrize(
    "expression",
    [
        "[not [x for x in row if x > 5], not [x for x in row if x > 4], bool([]), bool(row)]",
        "1 if [x for x in row if x > 5] or k > 0 else 2",
        "bool({x for x in row if x > 4})",
        "[x for x in row if x > 3] + [0] if k < 0 else [1, 2]",
        "len({(x % 2, x > 3) for x in row})",
        "sorted(10 * a + b for a, b in {tuple([row[i]] * 2) for i in range(5)})",
        "len({('ab'[x % 2], x) for x in row})",
    ],
)
def test_lists_are_true_and_distinct_as_in_python(run, expression):
    assert run.evaluate(expression) == eval(expression, dict(NAMES))
