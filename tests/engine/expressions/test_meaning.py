"""Expressions mean what they mean in Python, which is the independent reference here."""

import math
import os
import re
import statistics

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import coordtui

CASES = int(os.environ.get("FUZZ_CASES", 200))
WORLD = """
[parameters]
p = 2.5
n = 4
xs = [3, -1, 4, 1.5, 9]
grid = [[1, 2, 3], [4, 5, 6]]
ragged = [[1], [2, 3, 4], [5, 6]]
names = ["left", "up", "right", "down"]
[definitions]
"twice(v)" = "2 * v"
[agents.one]
[agents.crew]
grid = [2, 3]
definitions.square = "me.index ** 2"
[states]
i = { from = -5, to = 5, start = -3 }
j = { from = 0, to = 2, start = 1 }
f = { from = 0.2, to = 2.0, step = 0.2, start = 0.6 }
r = { real = true, start = -1.75 }
side = { values = ["left", "right"], start = "right" }
[transition]
done = true
[experiment]
runs = 1
trials = 1
"""


class Member:
    def __init__(self, index):
        self.index, self.row, self.col, self.square = index, index // 3, index % 3, index**2


PYTHON = vars(math) | {
    "p": 2.5,
    "n": 4,
    "xs": [3, -1, 4, 1.5, 9],
    "grid": [[1, 2, 3], [4, 5, 6]],
    "ragged": [[1], [2, 3, 4], [5, 6]],
    "names": ["left", "up", "right", "down"],
    "twice": lambda v: 2 * v,
    "crew": [Member(k) for k in range(6)],
    "i": -3,
    "j": 1,
    "f": 0.6,
    "r": -1.75,
    "side": "right",
    "mean": statistics.mean,
    "clip": lambda x, low, high: min(max(x, low), high),
    "normal_pdf": lambda x, mean, sd: statistics.NormalDist(mean, sd).pdf(x),
}

LISTED = """
sum(1 for a in range(-twice(n), n) for b in range(twice(n))); sum([c.index for c in crew] if j else [0 for c in crew])
[c.col for c in crew] == [0, 1, 2, 0, 1, 2]; [(a, b) for a in range(4) for b in range(4) if a + b == n + j][1][0]
len([c.index for c in crew if c.col > j] if j else [0]); sum(ragged[j] if j else xs)
len([(c, 1) for c in crew if c.row])
i // 2; i % 2; 7 % i; r // 0.5; r % 0.5; i / 2; -i ** 2; 2 ** i; p ** 0.5; i * 10**15 * 10**6; i < j < 2
j < i < 2; not i; i and j; j - 1 or p; i and 0; (i < 0) + (j > 0); -(i < 0); f == 0.6; side == 'right'
side in ['left']; side not in ('left',); i in [1, -3]; j in range(1); names[j + 1] == side; (i, j) == (-3, 1)
[i, j] != [-3, 2]; ('left' if i > 0 else 'right') == side; xs[j]; grid[j][j + 1]; len(ragged[j])
sum(ragged[j + 1]); [p, i, r][j + 1]; (xs if j else grid[0])[4]; floor(r); ceil(r); trunc(r); int(f); round(p)
round(p + 1); round(r, 1); abs(r); fmod(r, 0.5); exp(r); log(p); log(p, 2); sqrt(p); hypot(i, n); atan2(i, r)
tanh(r); cbrt(i * 9); erf(f); gamma(p); gamma(r); gamma(n); gamma(-f); lgamma(r); lgamma(p); factorial(n)
comb(n + 1, 2); perm(n, 2); gcd(n, 6); lcm(n, 6); isqrt(n + 6); degrees(r); cos(radians(60 * j))
isclose(f, 0.2 * 3); dist((i, j), (0, 5)); normal_pdf(r, i, p); exp2(r); log2(p); log10(p); log1p(f); expm1(f)
asinh(r); copysign(p, r); ldexp(p, j); isnan(r); clip(i, 0, 2); min(xs); max(i, r, -9); mean(xs); prod(xs)
twice(twice(i)); twice(v=p); sum(x for x in xs if x > j); sum(k * m for k in range(n) for m in range(k) if m != j)
sum(range(9, i, -2)); any(x < 0 for x in xs); all(x > i for x in xs); any(1 / (4 - k) > 0.9 for k in range(9))
max((x for x in xs if x > 99), default=i); len([x for x in xs if x > j]); [x for x in xs if x > p][j]
sum(a * b for a, b in zip(xs, range(9))); sum(k for k, x in enumerate(xs) if x < p); [2 * x for x in xs][j]
sum(c.square for c in crew); mean(c.col for c in crew if c.row == j); crew[j + 3].square; len(crew)
sum(c.index for c in crew if abs(c.col - j) + c.row == 1); sum(c.col * p for c in crew if c.row + c.col > j)
sum(d.index for c in crew for d in crew if abs(c.row - d.row) + abs(c.col - d.col) == 1)
mean(d.index for c in crew if c.row + c.col > j for d in crew if d.row * 2 + d.col > c.col + j)
1 / (j - 1) if j != 1 else 7; j != 1 and 1 / (j - 1)
atan2(-(n - 3 - j), -1); atan2((n - 3 - j) * i, -1); atan2(ceil(r / 2), -1); atan2(-(r + 1.75), -1); round(f - 0.15, 1)
copysign(1, -(xs[j] + 1)); round(n * 625, i); isclose(j, inf); comb(55 * j, 27) % 10; fsum(0.1 * j for k in range(10))
isqrt(94906265 * 94906265 - j); len({j, 1, n, 4.0}); sum({j, 1, p}); {j, 2} == {2, 1, 1}; j in {0, 1}
len({side, 'right', names[0]}); sum(2 * x for x in {j, 1, i}); len({(j, 0), (1, 0)}); mean({j, 1, 2})
len(list(enumerate(range(-600000, 600000)))); lgamma(j) // -2
[k for k in range(5) if k > j] == [k for k in range(0) for m in range(2)]; [[0, 2], [k + 1 for k in range(2)]][j][0]
any(0 for k in [1] if [5, 5][j] < 0 * xs[j] and 0)
"""
EXPRESSIONS = [*re.split("; |\n", LISTED.strip()), "(1 +\n 2)  # spans lines"]


def values(scenario, expressions, **options):
    metrics = {f"metrics.m{k:03}": {"last": text} for k, text in enumerate(expressions)}
    cell = coordtui.run(scenario(WORLD, set=metrics), **options).cells[0]
    return [cell.final(f"m{k:03}")[0] for k in range(len(expressions))]


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_an_expression_means_what_it_does_in_python(scenario, text):
    assert values(scenario, [text], plain=True)[0] == pytest.approx(float(eval(text, dict(PYTHON))), rel=1e-12)


@pytest.mark.parametrize("first", range(0, len(EXPRESSIONS), 30))
def test_compiled_they_give_the_very_same_bits(scenario, first):
    some = EXPRESSIONS[first : first + 30]  # one function with them all takes twice as long to compile
    assert values(scenario, some, notify=pytest.fail) == values(scenario, some, plain=True)


def test_sums_add_from_left_to_right(scenario):
    assert values(scenario, ["sum([1e16, 1, 1, 1, -1e16][k] * j for k in range(5))"], plain=True) == [0]


def test_a_scenarios_names_hide_those_of_math(scenario):
    study = scenario(WORLD.replace("p = 2.5", "pi = 3\ngamma = 2"), set={"metrics.m": {"last": "pi * gamma"}})
    assert coordtui.run(study, plain=True).cells[0].final("m") == [6]


@pytest.mark.parametrize(
    "name", ["w", "data", "tables", "mix", "Fault", "float", "range_", "t", "größe", "速度", "inf"]
)
def test_a_name_cannot_collide_with_generated_ones(scenario, name):
    text = WORLD.replace("r = { real", f'"{name}" = {{ real')
    study = scenario(text, set={"metrics.m": {"last": f"max({name} * j, -p) + chance(0)"}})
    assert coordtui.run(study, plain=True).cells[0].final("m") == [-1.75]


def compound(inner):
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "({} // {})", "({} % {})", "({} < {})", "({} == {})"]
    forms += ["min({}, {})", "max({}, {})", "({} and {})", "({} or {})", "({} if {} else {})", "clip({}, {}, {})"]
    forms += ["abs({})", "(-{})", "floor({})", "(not {})", "sum({} + k for k in range(5) if k > {})", "[{}, {}, {}][j]"]
    forms += ["max(c.col * {} for c in crew)", "sum(c.row for c in crew if abs(c.col - j) * 2 > {})", "twice({})"]
    return st.builds(str.format, st.sampled_from(forms), inner, inner, inner)


RANDOM = st.recursive(
    st.sampled_from(["i", "j", "f", "r", "p", "n", "0", "1", "3", "0.5", "True"]), compound, max_leaves=12
)


@settings(max_examples=CASES)
@given(RANDOM)
def test_random_expressions_agree_with_python(text):
    def load(world, **options):
        return coordtui.load("test.toml", text=world, **options)

    try:
        expected = float(eval(text, dict(PYTHON)))
    except ZeroDivisionError:
        assume("twice" not in text and "[j]" not in text)  # an unused item or argument need not be evaluated
        with pytest.raises(coordtui.InputError, match="division by zero"):
            values(load, [text], plain=True)
    else:
        assert values(load, [text], plain=True)[0] == pytest.approx(expected, rel=1e-12, abs=1e-12)


TOKENS = [*"ijfrp()[],.+-*/%<>=:'\"0 \n\\{}_", "next", "me", "crew", "one", "side", "xs", "grid", "names", "values"]
TOKENS += [
    " for ",
    " in ",
    " if ",
    " else ",
    " not ",
    "sum",
    "vote",
    "choice",
    "range",
    "twice",
    "**",
    "9",
    "1e308",
    "lambda",
]


@settings(max_examples=CASES)
@given(st.lists(st.sampled_from(TOKENS), max_size=10).map("".join))
def test_any_text_gives_a_number_or_a_located_error(text):
    try:
        found = values(lambda world, **options: coordtui.load("test.toml", text=world, **options), [text], plain=True)
    except coordtui.InputError as error:
        assert "[metrics" in str(error) or "[definitions]" in str(error)
    else:
        assert math.isfinite(found[0])


ATOMS = [
    "i",
    "r",
    "side",
    "'left'",
    "xs",
    "grid",
    "ragged",
    "names",
    "crew",
    "one",
    "agents",
    "0",
    "1e308",
    "[]",
    "next",
    "me",
]
FORMS = [
    "{}({})",
    "{}({}, {})",
    "{}({}, {}, {})",
    "{}(k for k in {})",
    "{}((k, {}) for k in {})",
    "{}()",
    "{}({}, default={})",
]
CALLED = re.findall(r"\w+", "sum mean min max any all len range zip enumerate list choice vote chance normal clip")
CALLED += ["round", "log", "dist", "twice", "abs"]


def misused(inner):
    calls = st.builds(str.format, st.sampled_from(FORMS), st.sampled_from(CALLED), *[inner] * 3)
    forms = [
        "{}[{}]",
        "({} in {})",
        "({} == {})",
        "({} if j else {})",
        "[{}, {}]",
        "({}).values",
        "({}).index",
        "({} or {})",
    ]
    forms += ["[k for k in {} if {}]", "({} ** {})", "[{}, {}][j]", "{}[{}, j]"]
    return calls | st.builds(str.format, st.sampled_from(forms), inner, inner)


@settings(max_examples=CASES)
@given(st.recursive(st.sampled_from(ATOMS), misused, max_leaves=6))
def test_any_mix_of_types_gives_a_number_or_an_error(text):
    try:
        found = values(lambda world, **options: coordtui.load("test.toml", text=world, **options), [text], plain=True)
    except coordtui.InputError as error:
        assert re.match(
            r"--set metrics\.m000: \[metrics[^\]]*\] \w+: \S|test\.toml:\d+:\d+: \[definitions\]", str(error)
        )
    else:
        assert math.isfinite(found[0])
