"""The commands, given a scenario with phases."""

import json
from pathlib import Path

import pytest

from coordtui.tui.cli import main

DOORS = """
title = "Doors"
[parameters]
pay = 1
cost = 0
[agents.a]
actions.door = ["left", "right"]
[agents.b]
actions.door = ["left", "right"]
[transition]
done = true
[reward]
all = "pay * (a.door == b.door) - cost"
[learner]
epsilon = 0.1
[experiment]
runs = 3
[phases.train]
trials = 500
until = "trial == 199"
[phases.test]
after = "train"
trials = 4
learner.learns = false
metrics.left.mean = "a.door == 'left'"
[phases.cross]
after = "train"
like = "test"
agents.b.from_run = "others"
[phases.pushed]
after = "train"
trials = 4
agents.a.forced.door = "left"
agents.b.forced.door = "right"
"""


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command beside doors.toml, and returns what it printed, with single spaces."""
    monkeypatch.chdir(tmp_path)
    Path("doors.toml").write_text(DOORS)

    def printed(*words, status=0):
        found, captured = main(list(words)), capsys.readouterr()
        assert found == status, captured.err
        return "\n".join(" ".join(line.split()) for line in (captured.err if status else captured.out).splitlines())

    return printed


def test_the_heading_counts_each_phase(command):
    assert command("run", "doors.toml", "--plain").startswith(
        "Doors: 4 phases\ntrain: 3 runs of up to 500 trials\ntest, after train: 3 runs of 4 trials\n"
        "cross, after train: 6 runs of 4 trials\n"
    )


def test_a_metric_is_shown_for_the_phases_that_have_it(command):
    rows = command("run", "doors.toml", "--plain").split("\nleft\n")[1].split("\n\n")[0].splitlines()
    assert [row.split()[0] for row in rows] == ["phase", "test", "cross"]


def test_a_phase_with_a_forced_action_has_no_optimum(command, monkeypatch):
    monkeypatch.setattr("coordtui.tui.commands.run.OPTIMUM_SECONDS", 60)
    out = command("run", "doors.toml", "--plain", "--metric", "return")
    assert "\ntest 1 1 1 0\n" in out and "\npushed 0 0\n" in out


def test_the_cross_play_matrix_has_each_run_with_each_partner(command):
    kept = [
        "--set",
        'states.luck={from=0,to=999,keep=true,per="a"}',
        "--set",
        "phases.cross.metrics.own.last=a.luck",
    ]
    out = command("run", "doors.toml", "--plain", "--phase", "cross", "--metric", "own", *kept)
    rows = [row.split()[1:] for row in out.split("run 0 1 2\n")[1].splitlines()[:3]]
    assert [row.index("·") for row in rows] == [0, 1, 2]
    assert [len(set(row)) for row in rows] == [2, 2, 2] and len({x for row in rows for x in row}) == 4


def test_a_large_sweep_of_two_keys_is_a_grid(command):
    sweep = ["--sweep", "pay=1,2,3,4,5", "--sweep", "cost=0,10,20,30", "--set", "learner={use='fixed', action='left'}"]
    out = command("run", "doors.toml", "--plain", "--runs", "1", "--trials", "1", "--phase", "test", *sweep)
    assert "return, test, mean by cost (down) and pay (across)\n1 2 3 4 5\n0 1 2 3 4 5\n10 -9 -8 -7 -6 -5\n" in out


def test_a_trace_is_a_table_of_steps_by_stream(command):
    trace = "phases.test.metrics.t={use='trace', of='[step, 10 * step]', steps=3}"
    out = command("run", "doors.toml", "--plain", "--set", "transition.done=step == 2", "--set", trace)
    assert "t, phase=test, mean at each step\nstep t.0 t.1\n0 0 0\n1 1 10\n2 2 20\n" in out and "t.1.2" not in out


def test_phases_are_chosen_by_name(command):
    found = json.loads(command("run", "doors.toml", "--plain", "--json", "--phase", "test", "--phase", "pushed"))
    assert [cell["phase"] for cell in found["cells"]] == ["test", "pushed"]
    assert 'Did you mean "test"?' in command("run", "doors.toml", "--phase", "tset", status=2)
