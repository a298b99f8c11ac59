import re
from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coordtui.engine.exact.tables import Tables
from coordtui.plugins.enumeration.writer import with_opening_step, write
from coordtui.plugins.environments.dpomdp.reader import parse
from coordtui.plugins.solvers.optimum import Optimum

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
awkward = st.sampled_from(["T", "R", "actions", "uniform", "0", "1", "-1.5", "a b", "a_b", "a_b_2", "*", "opening"])
names = st.lists(awkward | st.text(max_size=3), min_size=1, max_size=3).map(tuple)


def model(states, actions, observations, seed=0, first=False, discount=1.0, agents=None):
    rng = np.random.default_rng(seed)

    def rows(*shape):
        weights = rng.random(shape) ** 9 * (rng.random(shape) < 0.6)
        weights[..., 0] += weights.sum(axis=-1) == 0
        return weights / weights.sum(axis=-1, keepdims=True)

    s, ja, jo = len(states), prod(map(len, actions)), prod(map(len, observations))
    return Tables(
        agents=agents or tuple(f"agent{number}" for number in range(len(actions))),
        states=states,
        actions=actions,
        observations=observations,
        start=rows(s),
        transition=rows(ja, s, s),
        observation=rows(ja, s, jo),
        reward=rng.normal(size=(ja, s)) * 10.0 ** rng.integers(-20, 20, size=(ja, s)) * (rng.random((ja, s)) < 0.7),
        discount=discount,
        first_observation=rows(s, jo) if first else None,
    )


@st.composite
def models(draw):
    agents = draw(names)
    actions, observations = (tuple(draw(names) for _ in agents) for _ in range(2))
    seed, first, discount = draw(st.integers(0, 999)), draw(st.booleans()), draw(st.floats(0, 1))
    return model(draw(names), actions, observations, seed, first, discount, agents)


@seeded
@given(models())
def test_export_then_import_gives_the_same_model(tables):
    text = write(tables)
    reading, expected = parse(text), with_opening_step(tables)
    assert reading.notes == ()
    assert reading.tables.action_counts == expected.action_counts
    assert reading.tables.observation_counts == expected.observation_counts
    assert reading.tables.discount == expected.discount
    assert reading.tables.start == pytest.approx(expected.start, rel=1e-14, abs=0)
    for table in ("transition", "observation", "reward"):
        assert np.array_equal(getattr(reading.tables, table), getattr(expected, table))


@seeded
@given(models())
def test_the_text_keeps_to_the_grammar_of_madp(tables):
    name = r"(?!(?:T|O|R|agents|discount|actions|observations)\s)[A-Za-z][\w-]*"
    declared, item = rf"(?:\d+|{name}(?: {name})*)", rf"(?:\d+|{name})"
    number, joint = r"-?\d+(?:\.\d+)?(?:e[+-]\d+)?", " ".join([item] * len(tables.agents))
    action = joint if len(tables.agents) > 1 else r"\d+"
    each = rf"(?:{declared}\n){{{len(tables.agents)}}}"
    grammar = (
        rf"(?:#[ -~]*\n)*agents: {declared}\ndiscount: {number}\nvalues: reward\nstates: {declared}\n"
        rf"start:\n{number}(?: {number})*\nactions:\n{each}observations:\n{each}"
        rf"(?:T: {action} : {item} : {item} : {number}\n)+(?:O: {action} : {item} : {joint} : {number}\n)+"
        rf"(?:R: {action} : {item} : \* : \* : {number}\n)*"
    )
    assert re.fullmatch(grammar, write(tables), re.ASCII)


def test_legal_names_are_kept_and_the_rest_are_made_legal_and_distinct():
    tables = model(("x=1", "x_1", "x 1", "é", "x_1"), (("L", "R"), ("-1", "1")), (("0", "1"), ("z", "a")))
    back = parse(write(tables)).tables
    assert back.states == ("x_1_2", "x_1", "x_1_3", "s__", "x_1_4")
    assert back.actions == (("L", "a_R"), ("a_-1", "a_1"))
    assert back.observations == (("0", "1"), ("z", "a"))


def test_a_first_observation_becomes_an_opening_step_that_the_file_explains():
    sides = ("left", "right")
    tables = Tables(
        agents=("guesser",),
        states=sides,
        actions=(sides,),
        observations=(sides,),
        start=[0.5, 0.5],
        first_observation=[[0.8, 0.2], [0.2, 0.8]],
        transition=[np.eye(2)] * 2,
        observation=np.full((2, 2, 2), 0.5),
        reward=np.eye(2),
        discount=0.5,
    )
    text = write(tables)
    assert text.startswith("#") and "opening step" in text
    assert Optimum().solve(tables, 2).value == pytest.approx(0.8 + 0.5 * 0.8)
    assert Optimum().solve(parse(text).tables, 3).value == pytest.approx(0.5 * (0.8 + 0.5 * 0.8))
