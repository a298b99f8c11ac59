import json
import subprocess
import sys

import pytest

from coordtui.tui.cli import main

GAME = """
title = "[bold]Match"
parameters.prize = 2
agents.one.actions.pick = [0, 1]
transition.done = true
reward.all = "prize * one.pick"
learner = { use = "fixed", action = "trial % 2" }
experiment = { runs = 3, trials = 4, final = 4 }
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives the exit status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("coordtui.tui.commands.run.OPTIMUM_SECONDS", 60)

    def run(*options, text=GAME):
        (tmp_path / "game.toml").write_text(text)
        return main(["run", "game.toml", "--plain", *options]), *capsys.readouterr()

    return run


def test_json_has_the_published_shape(run):
    status, out, error = run("--json", "--sweep", "prize=2,6")
    printed = json.loads(out)
    assert (status, error, list(printed)) == (0, "", ["digest", "agent_steps", "seconds", "cells"])
    assert printed["agent_steps"] == 2 * 3 * 4
    metrics = {"return": 3, "steps": 1, "truncated": 0}
    assert printed["cells"][1] == {
        "condition": None,
        "settings": {"prize": 6},
        "phase": None,
        "runs": 3,
        "metrics": {name: {"mean": x, "median": x, "low": None, "high": None} for name, x in metrics.items()},
    }


def test_one_cell_has_a_row_for_each_metric_and_the_gap_to_the_optimum(run):
    assert run()[1].splitlines()[:13] == [
        "[bold]Match: 3 runs of 4 trials",
        "",
        "  metric     mean  95% interval  median",
        "  return        1                     1",
        "  steps         1                     1",
        "  truncated     0                     0",
        "",
        "  return     The sum of a trial's rewards, averaged over the agents. Higher is",
        "             better.",
        "  steps      How many steps a trial took.",
        "  truncated  The share of trials that were cut off before they were done.",
        "",
        "The optimum of return is 2, so the gap is 1.",
    ]


def test_a_sweep_has_a_row_for_each_cell_with_its_own_optimum(run):
    assert run("--sweep", "prize=2,6000")[1].splitlines()[:13] == [
        "[bold]Match: 2 cells, each 3 runs of 4 trials",
        "",
        "return",
        "  The sum of a trial's rewards, averaged over the agents. Higher is better.",
        "  prize   mean  95% interval  median  optimum    gap",
        "  2          1                     1        2      1",
        "  6000   3,000                 3,000    6,000  3,000",
        "",
        '"prize=6000" leads on return (3,000 against 1), but 3 paired runs are too few to',
        "be sure.",
        "",
        "steps ends at 1 in every run.",
        "truncated ends at 0 in every run.",
    ]


def test_a_scenario_with_no_exact_tables_has_no_gap(run):
    status, out, _ = run("--set", "reward.all=x", text=GAME + 'states.x = { real = true, start = "normal(0, 1)" }')
    assert status == 0 and "gap" not in out


def test_long_names_keep_to_the_width_and_control_characters_are_shown(run):
    name = "a_condition_with_a_name_that_goes_on_and_on_and_on_for_ever"
    text = GAME.replace("[bold]", "\\u001b[2J") + f"conditions.{name} = {{}}\nconditions.b.parameters.prize = 1"
    out = run("--sweep", "learner.gamma=0.5", text=text)[1]
    assert max(map(len, out.splitlines())) <= 80
    assert f"{name} learner.gamma=0.5" in out and out.startswith("\\x1b[2JMatch")


def test_a_metric_with_many_labels_takes_one_line_until_it_is_asked_for(run):
    text = GAME + 'metrics.part = { use = "participation", of = "[i > 0 for i in range(144)]", cols = 12, window = 2 }'
    out = run(text=text)[1]
    assert "part has 144 labels: --metric part shows them." in out and len(out.splitlines()) < 20
    rows = [line.split()[0] for line in run("--metric", "part.1", text=text)[1].splitlines()[3:15]]
    assert rows == [f"part.1.{i}" for i in range(12)]
    assert run("--metric", "prat", text=text) == (2, "", '--metric: unknown metric "prat". Did you mean "part"?\n')


def test_out_resumes_extends_and_refuses(run):
    assert "agent-steps" in run("--out", "kept")[1]
    assert "Every run was stored already." in run("--out", "kept")[1]
    out = run("--out", "kept", "--runs", "5")[1]
    assert "3 of 5 runs were stored already." in out
    assert json.loads(run("--json", "--runs", "5")[1])["digest"] in out
    status, out, error = run("--out", "kept", "--set", "prize=3")
    assert (status, out) == (2, "") and "parameters.prize is 2 there and 3 here" in error


@pytest.mark.parametrize("options", [["--workers", "0"], ["--out", ""], ["--out", "game.toml"], ["--runs", "0"]])
def test_bad_options_are_the_users_to_mend(run, options):
    status, out, error = run(*options)
    assert (status, out, error.count("\n")) == (2, "", 1)


def test_a_summary_imports_no_heavy_library(tmp_path):
    (tmp_path / "game.toml").write_text(GAME + "metrics.luck.mean = 'normal(0, 1)'")
    heavy = "{'scipy', 'pyarrow', 'rich', 'filelock', 'distributed', 'numba', 'coordtui.plugins.enumeration.reference'}"
    script = "import sys; from coordtui.tui.cli import main; main(['run', 'game.toml', '--plain', '--json'])"
    command = [sys.executable, "-c", f"{script}; print({heavy} & set(sys.modules))"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).endswith("}\nset()\n")
