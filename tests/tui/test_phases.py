"""The commands, given a scenario with phases."""

import json
from pathlib import Path

import numpy as np
import pytest

import coordtui
from coordtui.tui.cli import main
from coordtui.tui.commands import layout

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


def test_a_matrix_goes_on_below_when_its_columns_do_not_fit():
    lines = layout.matrix("", ["a", "b", "c"], [("x", ["1", "222", "3"])], width=11)
    assert [line.split() for line in lines] == [["a", "b"], ["x", "1", "222"], [], ["c"], ["x", "3"]]


def test_phases_are_chosen_by_name(command):
    found = json.loads(command("run", "doors.toml", "--plain", "--json", "--phase", "test", "--phase", "pushed"))
    assert [cell["phase"] for cell in found["cells"]] == ["test", "pushed"]
    assert 'Did you mean "test"?' in command("run", "doors.toml", "--phase", "tset", status=2)


TAG = ["--set", 'states.tag={from=0,to=9999,keep=true,per="b"}', "--set", "metrics.tag.last=b.tag"]


def test_check_lists_the_phases_and_tries_each(command):
    assert "\ntrain 3 up to 500\ntest train 3 4 yes\ncross train 6 4 yes others\n" in command("check", "doors.toml")
    assert "division" in command("check", "doors.toml", "--set", "phases.pushed.reward.all=1 / step", status=2).lower()


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("phases.tset.trials=1", 'Did you mean "test"?'),
        ("phases.test.trails=1", 'Did you mean "trials"?'),
        ("phases.test.pay=1", 'write "parameters.pay"'),
        ("phases.test.parameters.pai=1", 'nothing uses "pai"'),
        ("extra=1", 'Write "phases.more.parameters.extra"'),
        ("parameters.extra=1", 'Write "phases.more.parameters.extra"'),
    ],
)
def test_a_slip_in_a_setting_is_told_what_to_write(command, setting, advice):
    Path("more.toml").write_text(DOORS + '[phases.more]\nafter = "test"\nparameters.extra = 2\nreward.all = "extra"')
    assert advice in command("check", "more.toml", "--set", setting, status=2)


def test_a_definition_may_read_a_parameter_that_only_one_phase_has(command):
    more = ["--set", "definitions.twice=2 * extra", "--set", "phases.test={parameters.extra=2, reward.all='twice'}"]
    assert "no errors" in command("check", "doors.toml", *more)


def test_a_team_cannot_be_parted_even_if_an_earlier_phase_has_the_same_program(command):
    assert "same from_run" in command("check", "doors.toml", "--set", "learner.use=centralised", status=2)


def test_intervene_tests_the_phases_that_have_the_metric(command):
    small = ["--set", "observations.b.sound.speaker=a", "--trials", "2", "--points", "1", "--tests", "2", "--plain"]
    found = json.loads(command("intervene", "doors.toml", *small, "--metric", "left", "--json"))
    assert [each["phase"] for each in found["findings"]] == ["test", "cross"]
    assert "phase=cross: a to b, 6 runs from 3 ancestors" in command("intervene", "doors.toml", *small)


def test_a_file_can_remove_and_change_the_phases_that_it_extends(command):
    Path("less.toml").write_text('extends = "doors.toml"\nphases.cross = false\nphases.test.trials = 7')
    assert "\ntest train 3 7 yes\npushed train 3 4\n" in command("check", "less.toml")


def test_only_phases_that_state_different_problems_must_be_told_apart(command):
    assert json.loads(command("solve", "doors.toml", "--json"))["optimum"] == 1
    richer = ["doors.toml", "--set", "phases.pushed.parameters.pay=3"]
    assert [cell["optimum"] for cell in json.loads(command("solve", *richer, "--json"))["cells"]] == [1, 1, 1, 3]
    assert "--phase" in command("export", *richer, status=2)
    assert command("export", *richer, "--phase", "cross") == command("export", "doors.toml")


@pytest.mark.parametrize("verb", ["solve", "export"])
def test_a_rule_that_reads_a_learner_has_no_exact_tables(command, verb):
    reading = ["--set", "definitions.calm=a.unchanged", "--set"]
    assert 'reads a learner\'s "unchanged"' in command(verb, "doors.toml", *reading, "reward.all=calm", status=2)
    assert command(verb, "doors.toml", *reading, "metrics.m.last=calm") == command(verb, "doors.toml")


def test_a_replay_says_whose_partner_it_has(command):
    later = ["--set", "phases.later={after='cross', trials=1}", "--phase", "later"]
    out = command("replay", "doors.toml", "--plain", "--run", "3", *later)
    assert "goes on from run 3 of the phase before.\nb joined in phase cross, from run 0.\n" in out
    trial = json.loads(command("replay", "doors.toml", "--plain", "--run", "3", "--phase", "cross", "--json"))
    assert (trial["after_run"], trial["partners"]) == (2, [{"name": "b", "phase": "cross", "run": 0}])


def test_saved_tables_know_when_until_ended_each_run(command):
    train = ["doors.toml", "--plain", "--phase", "train", "--set", "phases.train.until=chance(0.05)"]
    command("tables", *train, "--out", "t.npz")
    saved = [json.loads(command("tables", "t.npz", "--run", k, "--json"))["trials"] for k in "012"]
    assert saved == [json.loads(command("tables", *train, "--run", k, "--json"))["trials"] for k in "012"]
    assert len(set(saved)) > 1


def test_a_file_of_equally_long_runs_without_partners_has_no_key_more_to_change_its_fingerprint(command):
    command("tables", "doors.toml", "--plain", "--phase", "test", "--out", "t.npz")
    assert list(json.loads(np.load("t.npz")["header"].item()))[-4:] == ["digests", "ancestors", "groups", "parent"]


def test_what_starts_from_cross_play_has_both_ancestors_and_the_partners_states(command):
    command("tables", "doors.toml", "--plain", "--phase", "cross", *TAG, "--out", "t.npz")
    tag = {"states.tag": {"from": 0, "to": 9999, "keep": True, "per": "b"}, "metrics.tag.last": "b.tag"}
    tags = coordtui.run("doors.toml", set=tag, phases=["train"], plain=True).cells[0].final("tag")
    (heirs,) = coordtui.run(
        "doors.toml", set=tag | {"experiment.start_from": "t.npz"}, phases=["test"], runs=6, plain=True
    )
    assert heirs.final("tag").tolist() == tags[[1, 0, 2, 0, 2, 1]].tolist()
    assert heirs.units.tolist() == [[0, 1], [0, 1], [0, 2], [0, 2], [1, 2], [1, 2]]
    assert "Digest" in command("run", "doors.toml", "--plain", *TAG, "--set", "experiment.start_from=t.npz")


def test_an_environment_needs_a_phase_only_if_the_problems_differ(command):
    assert coordtui.parallel_env("doors.toml").possible_agents == ["a", "b"]
    richer = {"phases.pushed.parameters.pay": 3, "metrics.m.last": "a.greedy == 'left'"}
    with pytest.raises(coordtui.InputError, match="phase="):
        coordtui.parallel_env("doors.toml", set=richer)
    env = coordtui.parallel_env("doors.toml", phase="pushed", set=richer)
    env.reset(seed=0)
    _, rewards, _, _, infos = env.step({"a": 1, "b": 1})
    assert rewards == {"a": 3, "b": 3} and "metric_m" not in infos["a"]
    with pytest.raises(coordtui.InputError, match='reads a learner\'s "greedy"'):
        coordtui.parallel_env("doors.toml", set={"reward.all": "a.greedy == 'left'"})
