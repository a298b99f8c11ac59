"""Every built-in scenario is fit to show, and each says what its source says."""

import re
from collections import Counter
from itertools import product

import pytest
from pytest import approx

import coordtui
from coordtui.engine.replaying import after, play_trial
from coordtui.engine.running.run import Run
from coordtui.engine.scenario.files import built_in


def cell_of(name, condition=(), **settings):
    """A double underscore in a setting stands for a dot."""
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    (cell,) = coordtui.load(name, conditions=condition, set=settings).cells
    return cell


def trials(cell, count):
    run = after(cell, 0, 0, plain=True)
    return [play_trial(run) for _ in range(count)]


def after_one_step(cell, expression, number=0):
    run = Run(cell, number)
    run.run_until(ticks=2)
    return run.evaluate(expression)


def fixed(**actions):
    return {f"agents__{name}__learner": {"use": "fixed", "action": action} for name, action in actions.items()}


@pytest.mark.parametrize("name", built_in())
def test_it_is_cited_and_described_and_draws_inside_its_grid(name):
    assert re.match(r"(#.*\n)*#.*\b(19|20)\d\d\b", built_in()[name].read_text(encoding="utf-8"))
    study = coordtui.load(name)
    assert study.description
    for cell in {cell.condition: cell for cell in study.cells if not cell.parent}.values():
        view, run = cell.scenario.view, Run(cell)
        run.run_until(ticks=2)
        spots = []
        for mark in view.marks.values():
            found = run.evaluate(mark.at)
            spots += [found] if found and not isinstance(found[0], list) else found
        assert view.members or len(spots) >= 2
        assert all(0 <= row < view.rows and 0 <= col < view.cols for row, col, *_ in spots)


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("climbing", "11 -30 0   -30 7 6   0 0 5"),
        ("climbing-partly-stochastic", "11 -30 0   -30 14/0 6   0 0 5"),
        ("climbing-fully-stochastic", "10/12 5/-65 8/-8   5/-65 14/0 12/0   5/-5 5/-5 10/0"),
        ("penalty", "10 0 -100   0 2 0   -100 0 10"),
    ],
)
def test_a_matrix_game_pays_its_published_table(name, table):
    cell = cell_of(name, "independent", **fixed(first="trial // 3 % 3", second="trial % 3"))
    paid = [trial.earned for trial in trials(cell, 9 * 100)]
    for at, entry in enumerate(table.split()):
        amounts = [float(amount) for amount in entry.split("/")]
        assert Counter(paid[at::9]) == approx(dict.fromkeys(amounts, 100 / len(amounts)), abs=20)


@pytest.mark.parametrize(("first", "second"), list(product("ab", repeat=2)))
def test_boutilier_pays_for_a_lap_and_comes_back(first, second):
    (lap,) = trials(cell_of("boutilier", "independent", **fixed(first=first, second=second)), 1)
    states, reward = ([3, 6, 1], 5) if first == "b" else ([2, 4, 1], 10) if second == "a" else ([2, 5, 1], -10)
    assert [step.state["state"] for step in lap.steps] == states
    assert [step.rewards["all"] for step in lap.steps] == [0, 0, reward]
    assert lap.truncated


def test_lewis_pays_when_the_receiver_decodes_the_signal():
    def success(receiver):
        cell = cell_of("lewis", n=5, **fixed(sender="(goal + 2) % n", receiver=receiver))
        return sum(trial.earned for trial in trials(cell, 30)) / 30

    assert (success("(me.heard + 3) % n"), success("me.heard")) == (1, 0)


def test_the_lewis_receiver_sees_only_the_signal():
    (trial,) = trials(cell_of("lewis"), 1)
    signal = trial.steps[0].actions["sender"]["sound"]
    assert [step.observations for step in trial.steps] == [{"sender": trial.start}, {"receiver": {"heard": signal}}]


def digest(name, condition=(), count=6, **settings):
    settings = {key.replace("__", "."): value for key, value in settings.items()} | {"experiment.max_steps": 20}
    return coordtui.run(name, conditions=condition, set=settings, runs=1, trials=count, plain=True).digest


def distances(name, condition, **settings):
    # Learning has to be quick for what an agent sees and is paid to show in so few trials.
    settings = {key.replace("__", "."): value for key, value in settings.items()}
    settings |= {"learner.alpha": 0.5, "learner.initial": 1}
    results = coordtui.run(name, conditions=condition, set=settings, runs=1, trials=15, plain=True)
    return results.cells[0].curves("distance").tolist(), results.cells[0].curves("return").tolist()


QUIET = {"motor_noise": 0, "sensor_noise": 0, "channel_noise": 0}


@pytest.mark.parametrize(
    ("study", "name", "condition", "neutral", "change"),
    [
        ("base", "boltzmann", "base", {"learner__temperature": 0}, {"learner__temperature": 1}),
        ("sound", "noisy", "sound", QUIET, {"motor_noise": 15}),
        ("sound", "noisy", "sound", QUIET, {"sensor_noise": 1}),
        ("sound", "noisy", "sound", QUIET, {"channel_noise": 0.5}),
        ("sound", "goals", "two_sounds", {"goals": [3, 17]}, {"goals": [3, 10, 17]}),
        ("full", "crossed", "sees_goal", {"paid": "true"}, {"paid": "nearer"}),
        ("base", "crossed", "base", {"paid": "nearer"}, {"paid": "believed"}),
        ("belief", "crossed", "sees_belief", {"paid": "believed"}, {"paid": "true"}),
    ],
)
def test_an_extension_of_block_pushing_is_the_study_until_it_is_turned_on(study, name, condition, neutral, change):
    name, original = f"block-pushing-{name}", distances("block-pushing", study)
    assert distances(name, condition, **neutral) == original != distances(name, condition, **neutral | change)


def test_two_way_sound_gives_each_a_voice_and_an_ear():
    first, second = trials(cell_of("block-pushing-two-way", "two_way"), 1)[0].steps[:2]
    for speaker, listener in (("leader", "follower"), ("follower", "leader")):
        assert second.observations[listener]["heard"] == first.actions[speaker]["sound"]


@pytest.mark.parametrize(
    ("name", "condition", "neutral", "change"),
    [
        ("oblong", (), {"size": 9, "learner__alpha": "1 / visits"}, {"columns": 7}),
        ("border", (), {"border": 3}, {"border": 1}),
        ("faulty", (), {"fault": 0}, {"fault": 0.5}),
        ("shapes", "rectangle", {}, {"shape": [[1, 1, 1], [0, 1, 0]]}),
        ("saboteurs", "centre", {"saboteurs": 0}, {"saboteurs": 20}),
    ],
)
def test_an_extension_of_the_surface_is_the_study_until_it_is_turned_on(name, condition, neutral, change):
    name, original = f"smart-surface-{name}", digest("smart-surface", count=2)
    assert digest(name, condition, 2, **neutral) == original != digest(name, condition, 2, **neutral | change)


def test_the_oblong_surface_takes_28_steps_at_best():
    (trial,) = trials(cell_of("smart-surface-oblong", **fixed(cell="down")), 1)
    assert (len(trial.steps[0].actions), len(trial.steps), trial.earned) == (270, 28, approx(30 - 2.7))


def test_a_random_start_may_be_anywhere_above_the_last_row():
    cell = cell_of("smart-surface-random-start", size=5, experiment__max_steps=1)
    assert {(t.start["row"], t.start["col"]) for t in trials(cell, 80)} == set(product(range(3), range(3)))


@pytest.mark.parametrize(("shape", "under", "by"), [("rectangle", 6, 10), ("tee", 4, 8), ("ring", 8, 13)])
def test_the_cells_under_and_by_a_shape(shape, under, by):
    cell = cell_of("smart-surface-shapes", shape, states__row__start=3)
    assert after_one_step(cell, "[sum(away(c) == k for c in cell) for k in [0, 1]]") == [under, by]


@pytest.mark.parametrize(
    ("place", "cells"),
    [
        ("centre", [[3, 4], [4, 3], [4, 4], [4, 5], [5, 4]]),
        ("target", [[7, 4], [8, 3], [8, 4], [8, 5]]),
        ("sides", [[0, 0], [0, 8], [1, 0]]),
    ],
)
def test_saboteurs_stand_where_they_are_put_and_push_up(place, cells):
    cell = cell_of("smart-surface-saboteurs", place, saboteurs=len(cells))
    assert after_one_step(cell, "[[c.row, c.col, c.push] for c in cell if c.saboteur]") == [[*at, "up"] for at in cells]


def test_saboteurs_anywhere_are_drawn_afresh_for_each_run():
    cell = cell_of("smart-surface-saboteurs", "anywhere", saboteurs=6)
    first, second = (after_one_step(cell, "[c for c in cell if c.saboteur]", run) for run in (0, 1))
    assert len(first) == len(second) == 6
    assert first != second
