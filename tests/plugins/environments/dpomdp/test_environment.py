from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import coordtui
from coordtui.engine import InputError
from coordtui.engine.exact.solving import problem_of, solve
from coordtui.engine.exact.tables import Tables
from coordtui.plugins.enumeration.enumeration import tables_of
from coordtui.plugins.enumeration.export import dpomdp_text
from coordtui.plugins.enumeration.reference import reference
from coordtui.plugins.enumeration.writer import write
from coordtui.plugins.environments.dpomdp.reader import parse

# Only the first agent sees the coin, and only the second is paid for calling it.
COIN = """agents: scout next
discount: 0.5
values: reward
states: heads tails
start:
0.75 0.25
actions:
horizon
heads tails
observations:
saw-heads saw-tails
1
T: * :
identity
O: * :
1 0
0 1
R: * heads : heads : * : * : 1
R: * tails : tails : * : * : 1
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "coin.dpomdp").write_text(COIN)
    return tmp_path


def extending(folder, text, **options):
    return coordtui.load(folder / "more.toml", text=f'extends = "coin.dpomdp"\n{text}', **options)


def test_a_file_runs_as_it_is_with_the_same_numbers_compiled(folder):
    plain, compiled = (coordtui.run(folder / "coin.dpomdp", runs=2, trials=400, plain=p) for p in (True, False))
    assert plain.digest == compiled.digest
    assert plain.cells[0].summary("steps").mean == 4
    assert plain.cells[0].summary("truncated").mean == 0


def test_rules_can_use_the_files_names(folder):
    text = """
        learner = { use = "fixed", action = "'heads'" }
        agents.scout.learner.action = "'horizon'"
        metrics.right.mean = "(next.scout.observation == 'saw-heads') == (state == 'heads')"
        metrics.called.mean = "agent_next.action == 'heads'"
    """
    study = extending(folder, text, runs=1, trials=2000, set={"horizon": 2, "experiment.final": 1000})
    (result,) = coordtui.run(study, plain=True).cells
    assert result.summary("right").mean == result.summary("called").mean == 1
    assert result.summary("return").mean == pytest.approx(2 * 0.75, abs=0.11)  # four standard errors


def test_memory_and_learners_leave_the_files_own_tables_in_use(folder):
    own = tables_of(coordtui.load(folder / "coin.dpomdp").cells[0])
    (cell,) = extending(folder, "observations.scout.memory = 2\nlearner.alpha = 0.5", set={"horizon": 6}).cells
    assert tables_of(cell) is own
    assert reference(cell, 60).value == pytest.approx(6 * 0.75)
    assert solve(problem_of(cell, 2)).optimum.value == pytest.approx(0.75 + 0.5 * 0.75)


def test_a_sound_raises_the_optimum_at_any_horizon(folder):
    (cell,) = extending(folder, 'observations.agent_next.sound.speaker = "scout"').cells
    assert reference(cell, 60).value == pytest.approx(2 * 0.75 + 2)  # a step to see it, and a step to say it
    assert solve(problem_of(cell, 6, 1.0)).optimum.value == pytest.approx(2 * 0.75 + 4)
    assert problem_of(cell).discount == 0.5


def test_a_changed_rule_is_not_mistaken_for_the_files_model(folder):
    assert reference(extending(folder, "reward.all = 2").cells[0], 60).value == 8
    assert reference(extending(folder, 'transition.done = "step == 1"').cells[0], 60).value == 1.5
    assert reference(extending(folder, "parameters.start_chances = [0, 1]").cells[0], 60).value == 4
    assert reference(extending(folder, "experiment.max_steps = 2").cells[0], 60).value == 1.5


def test_a_bad_or_missing_file_is_refused_even_after_a_good_one_was_read(folder):
    coordtui.load(folder / "coin.dpomdp")
    (folder / "coin.dpomdp").write_text(COIN.replace("R: * tails", "R: * edge"))
    with pytest.raises(InputError, match=r"coin\.dpomdp:19: .*edge"):
        coordtui.load(folder / "coin.dpomdp")
    with pytest.raises(InputError, match=r"gone\.dpomdp: No such file"):
        coordtui.load(folder / "a.toml", text='environment = { use = "dpomdp", file = "gone.dpomdp" }')


def test_the_user_is_told_when_costs_are_negated(folder):
    (folder / "coin.dpomdp").write_text(COIN.replace("values: reward", "values: cost"))
    with pytest.warns(UserWarning, match="negated") as told:
        coordtui.load(folder / "coin.dpomdp")
    assert [(warning.filename, warning.lineno) for warning in told] == [(str(folder / "coin.dpomdp"), 3)]


@st.composite
def models(draw):
    rng, sizes = np.random.default_rng(draw(st.integers(0, 999))), st.integers(1, 3)

    def names(prefix):
        return tuple(f"{prefix}{i}" for i in range(draw(sizes)))

    def rows(*shape):
        weights = rng.random(shape) * (rng.random(shape) < 0.6)
        weights[..., 0] += weights.sum(axis=-1) == 0
        return weights / weights.sum(axis=-1, keepdims=True)

    agents, states = names(""), names(draw(st.sampled_from(["", "s"])))
    actions, observations = (tuple(names(draw(st.sampled_from(["", p]))) for _ in agents) for p in "ao")
    s, ja, jo = len(states), prod(map(len, actions)), prod(map(len, observations))
    tables = {"transition": rows(ja, s, s), "observation": rows(ja, s, jo), "reward": rng.normal(size=(ja, s))}
    return Tables(agents=agents, states=states, actions=actions, observations=observations, start=rows(s), **tables)


@settings(max_examples=25)
@given(models())
def test_a_file_that_is_simulated_enumerated_exported_and_read_again_is_the_same_model(tmp_path_factory, tables):
    folder = tmp_path_factory.mktemp("model")
    (folder / "coin.dpomdp").write_text(write(tables))
    (cell,) = extending(folder, "transition.truncated = 0\nexperiment.max_steps = 9").cells
    again = parse(dpomdp_text(cell)).tables
    assert again is not tables and again.action_counts == tables.action_counts

    def places(found, stated, prefix):
        """Where the names that can occur stand in the original."""
        spelled = [name.removeprefix("state_").removeprefix(prefix) for name in found]
        return [stated.index(name) if len(stated) > 1 else 0 for name in spelled]

    states = places(again.states, tables.states, "s_")
    own = [places(*pair, "o_") for pair in zip(again.observations, tables.observations, strict=True)]
    seen = np.ravel_multi_index(np.ix_(*own), tables.observation_counts).ravel()

    def joint(model):
        return model.transition[..., None] * model.observation[:, None]

    assert again.start == pytest.approx(tables.start[states])
    assert again.reward == pytest.approx(tables.reward[:, states])
    assert joint(again) == pytest.approx(joint(tables)[:, states][:, :, states][..., seen])
