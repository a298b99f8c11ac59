"""Sensors and observed states that are real numbers."""

import pytest

import coordtui
from coordtui.engine import Run
from coordtui.plugins.enumeration.enumeration import tables_of
from coordtui.tui.cli import main

WORLD = """
[agents.crew]
count = 2
[states]
x = { real = true, start = 0.5 }
[transition]
x = "x * 3"
done = "step == 2"
[observations.crew]
states = ["x"]
sensors.near = { real = true, shape = [2], value = "[next.x, me.index - 0.25]" }
[experiment]
runs = 1
trials = 2
"""
NEAR = "observations.crew.sensors.near"


def seen(study):
    """Returns what the second member sees before the first step, and after each of two."""
    run, found = Run(study.cells[0], 0), []
    for _ in range(3):
        run.tick()
        sees = run.scenario.agents["crew"].sees
        found.append({each.name: run.position(each)[1 if each.owner else ()].tolist() for each in sees})
    return found


@pytest.mark.parametrize(
    ("changes", "first"),
    [({}, [0, 0]), ({f"{NEAR}.start": [1.5, -2]}, [1.5, -2]), ({f"{NEAR}.at_start": True}, [0.5, 0.75])],
)
def test_real_states_and_sensors_are_seen_as_they_are(scenario, changes, first):
    expected = [{"x": 0.5, "near": first}, {"x": 1.5, "near": [1.5, 0.75]}, {"x": 4.5, "near": [4.5, 0.75]}]
    assert seen(scenario(WORLD, set=changes)) == expected


def test_memory_keeps_past_real_values_and_starts_them_at_zero(scenario):
    steps = seen(scenario(WORLD, set={"observations.crew.memory": 3}))
    assert [(step["past_x_1"], step["past_x_2"]) for step in steps] == [(0, 0), (0.5, 0), (1.5, 0.5)]
    assert [step["past_near_1"] for step in steps] == [[0, 0], [0, 0], [1.5, 0.75]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({f"{NEAR}.to": 3}, "a real sensor has no domain"),
        ({f"{NEAR}.value": "[1e308 * 10 * x, 0]"}, "the result is inf"),
        ({"observations.crew.belief": {"about": "x", "likelihood": 1}}, '"x" is a real number'),
        ({f"{NEAR}.shape": [6000], "observations.crew.memory": 2}, "over 10,000 real numbers"),
    ],
)
def test_what_a_real_number_cannot_be(scenario, changes, message):
    with pytest.raises(coordtui.InputError, match=message):
        coordtui.run(scenario(WORLD, set=changes), plain=True)


def test_check_says_that_the_observations_are_real(tmp_path, capsys):
    (tmp_path / "real.toml").write_text(WORLD)
    assert main(["check", str(tmp_path / "real.toml")]) == 0
    assert capsys.readouterr().out.count("real-valued") == 2


ACTING = {"agents.crew.actions.move": [0, 1], "learner.use": "random"}


def test_a_replay_shows_the_real_numbers_that_were_seen(scenario):
    lines = list(coordtui.replay(scenario(WORLD, set=ACTING), plain=True).lines())
    assert any(line.startswith("  crew[1]: near=[1.5, 0.75], x=1.5 -> move=") for line in lines)


def test_there_are_no_exact_tables(scenario):
    study = scenario(WORLD, set=ACTING)
    with pytest.raises(coordtui.InputError, match='"near" is continuous'):
        tables_of(study.cells[0])
