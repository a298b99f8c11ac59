"""An expression means the same wherever it is read, and however many members there are."""

from pathlib import Path

import pytest

import coordtui
from coordtui.engine.codegen.program import program_of
from coordtui.engine.errors import InternalError
from coordtui.engine.expressions import functions
from coordtui.engine.expressions.values import Scalar

FAULTS = Path(__file__).parent / "faults"
WORLD = """
[parameters]
n = 2
k = 1
[agents.crew]
count = "n"
[states]
at = { per = "crew", from = 0, to = 99, start = "me.index" }
side = { values = [0, 1], start = 1 }
door = { values = ["lo", "hi"], start = "hi" }
[observations.crew]
sensors.number = { values = [0, 1], value = "1" }
sensors.word = { values = ["lo", "hi"], value = "'lo'" }
[transition]
at = "me.at + 1"
done = true
[experiment]
runs = 1
trials = 1
"""


def final(study, metric):
    return coordtui.run(study, plain=True).cells[0].final(metric)[0]


def value(scenario, expression, **changes):
    return final(scenario(WORLD, set={"metrics.m": {"last": expression}, **changes}), "m")


@pytest.mark.parametrize("plain", [True, False])
def test_an_unread_sensor_is_false_wherever_it_has_travelled(plain):
    for cell in coordtui.run(FAULTS / "nothing-yet.toml", plain=plain, sweep={"n": [1, 2, 5] if plain else [5]}):
        own = set(cell.metrics) - {"steps"}
        assert len(own) == 13
        assert {name: cell.summary(name).mean for name in own} == dict.fromkeys(own, 0)


@pytest.mark.parametrize("n", [1, 2, 5])
@pytest.mark.parametrize("sensor", ["number", "word"])
@pytest.mark.parametrize(
    "test",
    [
        "crew[0].S",
        "crew[0].felt",
        "same(crew[0].S)",
        "crew[0].S and side",
        "side - 1 or crew[0].S",
        "crew[0].S if side else next.crew[0].S",
        "[c.S for c in crew if side][0]",
        "[crew[0].S, next.crew[0].S][1 - side]",
        "any(c.felt for c in crew)",
        "crew[0].S == crew[n - 1].felt",
        "crew[0].S == next.crew[0].S",
        "crew[0].S in [c.S for c in crew]",
    ],
)
def test_nothing_yet_is_alike_for_numbers_and_words(scenario, test, sensor, n):
    definitions = {"agents.crew.definitions.felt": f"me.{sensor}", 'definitions."same(x)"': "x"}
    assert value(scenario, f"7 if ({test.replace('S', sensor)}) else 3", n=n, **definitions) == 3


@pytest.mark.parametrize(
    "form", ["X + 1", "-X", "abs(X)", "min(X, 1)", "min(1, X)", "clip(X, 1, 2)", "round(X)", "X ** k", "X ** 0"]
)
def test_arithmetic_on_nothing_yet_gives_nothing_yet(scenario, form):
    assert value(scenario, f"7 if {form} else 3".replace("X", "crew[0].number")) == 3
    with pytest.raises(coordtui.InputError, match=r'\[metrics\] m: this is "nothing yet"'):
        value(scenario, form.replace("X", "crew[0].number"))


def test_a_word_that_was_heard_is_true(scenario):
    assert value(scenario, "7 if next.crew[0].word and side else 3") == 7


@pytest.mark.parametrize("n", [1, 2, 5, 20])
def test_a_total_that_reads_the_member_stays_in_its_loop(scenario, n):
    assert final(coordtui.load(FAULTS / "next-me.toml", set={"n": n}), "return") == -n
    assert final(coordtui.load(FAULTS / "one-member.toml", set={"n": n}), "m") == 1
    below = {'definitions."below()"': "sum(c.at < next.at - 1 for c in crew)"}
    for reward in ("sum(next.c.at < next.at for c in crew)", "below()"):
        study = scenario(WORLD, set={"n": n, "reward.crew": reward, **below})
        assert final(study, "return") == pytest.approx((n - 1) / 2)
    assert value(scenario, "sum(sum(next.c.at < next.d.at for c in crew) for d in crew)", n=n) == n * (n - 1) / 2


def test_a_lone_members_definition_is_the_same_however_the_member_was_found(scenario):
    felt = {"agents.crew.definitions.coin": "chance(1)", "n": 1}
    assert value(scenario, "sum(c.coin for c in [c for c in crew if side]) if side else 0", **felt) == 1


def test_whose_turn_it_is_can_fail_at_step_0(scenario):
    with pytest.raises(coordtui.InputError, match="the index -1 is outside the list"):
        value(scenario, "1", **{"agents.crew.acts": "[5, 6][step - 1]"})


def test_a_set_holds_each_value_once():
    study = coordtui.load(FAULTS / "sets.toml")
    assert (final(study, "distinct"), final(study, "return")) == (1, 1)


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("{1, side}[0]", "a set has no order"),
        ("choice({1, 2})", "a set has no order"),
        ("[x for x in {1, side}][0]", "a set has no order"),
        ("door", "gives a word"),
        ("'hi' if door == 'hi' else 'lo'", "gives a word"),
        ("[c for c in [crew[0], next.crew[1]] if side][1].at", 'all or none behind "next"'),
        ("(side, 1) == [1, 1]", "never equal"),
        ("crew[0].word == 'nothing yet'", "equals no word"),
        ("9007199254740993 - side", "exact only up to"),
        ("(3 * side) ** 40 % 7", "exact only below"),
        ("round(0.5, 0.5)", "whole number of digits"),
    ],
)
def test_what_cannot_have_pythons_value_is_refused_by_name(scenario, expression, reason):
    with pytest.raises(coordtui.InputError, match=reason):
        value(scenario, expression)


@pytest.mark.parametrize("domain", [[0, 2000000000], [0.5, 2000000000.0], [0, 7, 2000000000]])
def test_a_large_number_is_not_taken_for_its_neighbour(scenario, domain):
    changes = {"states.big": domain, "transition.big": "2000000000 + k"}
    assert value(scenario, "next.big", k=0, **changes) == 2000000000
    with pytest.raises(coordtui.InputError, match="2000000001 is outside the domain"):
        value(scenario, "next.big", **changes)


def test_scenery_neither_dilutes_the_return_nor_takes_steps():
    results = coordtui.run(FAULTS / "scenery.toml", plain=True)
    assert (results.cells[0].summary("return").mean, results.agent_steps) == (1, 20)


@pytest.mark.parametrize(
    "reward",
    [
        "sum(sum(c.index < d.index for d in crew) for c in crew)",
        "max(mean(c.index * d.a for d in crew) for c in crew if c.a)",
        "sum(len([d for d in crew if d.index > c.index]) for c in crew)",
    ],
)
def test_nested_loops_count_together_against_the_limit(reward):
    with pytest.raises(coordtui.InputError, match="more than 100,000,000 items"):
        coordtui.load(FAULTS / "nested-loops.toml", set={"n": 100_000, "reward.all": reward})
    assert program_of(coordtui.load(FAULTS / "nested-loops.toml", set={"reward.all": reward}).cells[0]).slow_when_plain


def test_nested_loops_whose_totals_members_share_stay_within_the_limit():
    counts = {"metrics.ones.last": "sum(c.a for c in crew)", "experiment.max_steps": 1}
    (cell,) = coordtui.run(FAULTS / "nested-loops.toml", set={"n": 12_000, **counts}, plain=True).cells
    (ones,) = cell.final("ones")
    assert cell.final("return") == [ones**2 + (12_000 - ones) ** 2]


def test_loops_of_unknown_length_are_counted_as_they_run(scenario):
    long = "sum(sum(i < j for j in range(i, i + 500000 * side)) for i in range(500000 * side))"
    with pytest.raises(coordtui.InputError, match="more than 100,000,000 items"):
        coordtui.run(scenario(WORLD, set={"metrics.m": {"last": long}}))


@pytest.mark.parametrize("condition", ["", "[conditions.only]"])
@pytest.mark.parametrize(
    "definitions",
    [
        {"definitions.a": "b", "definitions.b": "a"},
        {"definitions.a": "a + 1"},
        {"agents.crew.definitions.a": "crew[0].b", "agents.crew.definitions.b": "me.a"},
        {'definitions."f(x)"': "g(x)", 'definitions."g(x)"': "f(x)"},
    ],
)
def test_a_cycle_is_an_error_though_nothing_reads_it(scenario, definitions, condition):
    with pytest.raises(coordtui.InputError, match="in a cycle"):
        scenario(WORLD + condition, set=definitions)


def test_a_fault_in_the_translator_is_told_as_ours_at_the_rule(scenario, monkeypatch):
    monkeypatch.setitem(functions.FUNCTIONS, "sqrt", lambda out, x: {}["slip"])
    with pytest.raises(InternalError, match=r"test.toml:\d+:\d+: \[transition\] at: this is a fault in coordtui"):
        scenario(WORLD.replace("me.at + 1", "sqrt(me.at)"))


def test_a_fault_in_generated_code_is_told_as_ours_at_the_rule(scenario, monkeypatch):
    monkeypatch.setitem(functions.FUNCTIONS, "sqrt", lambda out, x: Scalar("undefined", "int", 0, 9))
    with pytest.raises(InternalError, match=r"test.toml:\d+:\d+: \[transition\] at: .*NameError"):
        coordtui.run(scenario(WORLD.replace("me.at + 1", "sqrt(me.at)")), plain=True)
