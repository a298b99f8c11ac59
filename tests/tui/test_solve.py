import json
import re

import pytest

from coordtui.engine.contracts.solver import Watch
from coordtui.engine.scenario.study import read_study
from coordtui.plugins.enumeration.export import dpomdp_text
from coordtui.tui.cli import main


@pytest.fixture
def solve(capsys):
    def command(*arguments, status=0):
        assert main(["solve", *map(str, arguments)]) == status
        return capsys.readouterr()

    return command


def test_dec_tiger_at_horizon_3(solve):
    found = json.loads(solve("dec-tiger", "--horizon", 3, "--json").out)
    assert found["optimum"] == pytest.approx(5.190812, abs=1e-6)
    assert found["upper_bound"] == pytest.approx(3 * 20)
    assert found["random"] == pytest.approx(3 * -416 / 9)
    last = {tuple(node["after"]): node["action"] for node in found["policy"]["agent_0"] if node["step"] == 2}
    assert last == {("left", "left"): "right", ("left", "right"): "listen", ("right", "right"): "left"}


def test_the_policy_is_shown_in_the_scenarios_words(solve):
    out = solve("dec-tiger").out
    assert "horizon 3" in out
    assert re.search(r"optimum +5\.19081[23]", out)
    assert re.search(r"left, right \(or 1 other\) +0\.255 +listen", out)


def test_the_discount_weighs_later_steps(solve):
    assert json.loads(solve("dec-tiger", "--horizon", 2, "--discount", 0.5, "--json").out)["optimum"] == pytest.approx(
        -3
    )


def test_a_horizon_past_the_end_of_every_trial_is_pointed_out(solve):
    assert "--set horizon=4" in solve("dec-tiger", "--horizon", 4).err
    out, err = solve("dec-tiger", "--horizon", 4, "--set", "horizon=4", "--json")
    assert (json.loads(out)["optimum"], err) == (pytest.approx(4.802755), "")


def test_an_exported_file_solves_to_the_same_value(solve, tmp_path):
    (tmp_path / "tiger.dpomdp").write_text(dpomdp_text(read_study("dec-tiger").cells[0]))
    assert json.loads(solve(tmp_path / "tiger.dpomdp", "--json").out)["optimum"] == pytest.approx(5.190812, abs=1e-6)


def test_a_time_limit_gives_bounds_and_no_optimum(solve):
    arguments = "dec-tiger", "--set", "horizon=10", "--time-limit", 0.05
    found = json.loads(solve(*arguments, "--json").out)
    assert (found["optimum"], found["stopped_by"]) == (None, "time")
    assert found["random"] <= found["bounds"][0] <= 15.1844 <= found["bounds"][1] <= found["upper_bound"]
    assert "stopped at its time limit" in solve(*arguments).out


def test_an_interrupt_leaves_the_last_bounds(solve, monkeypatch):
    report = Watch.report

    def interrupted(watch, lower, upper):
        report(watch, lower, upper)
        if watch._progress:
            raise KeyboardInterrupt

    monkeypatch.setattr(Watch, "report", interrupted)
    assert re.search(r"the optimum is from -?\d.* to \d", solve("dec-tiger", status=130).err)


def test_cells_are_solved_apart_only_where_their_problems_differ(solve):
    assert json.loads(solve("climbing", "--json").out)["optimum"] == 11
    cells = json.loads(solve("dec-tiger", "--sweep", "horizon=1,2", "--json").out)["cells"]
    assert [(cell["settings"], round(cell["optimum"], 9)) for cell in cells] == [
        ({"horizon": 1}, -2),
        ({"horizon": 2}, -4),
    ]


def test_names_are_not_read_as_markup(solve, tmp_path):
    text = 'title = "[/bold]"\nagents.a.actions.x = ["[red]", "[/]"]\nreward.all = "a.x == \'[/]\'"'
    (tmp_path / "odd.toml").write_text(text)
    out = solve(tmp_path / "odd.toml", "--horizon", 1).out
    assert "[/bold]" in out and "[/]" in out


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("dec-tiger --horizon 0", "horizon must be"),
        ("dec-tiger --discount 2", "discount must be"),
        ("dec-tiger --time-limit nan", "time limit must be"),
        ("dec-tiger --solver optimal", 'Did you mean "optimum"'),
        ("smart-surface --horizon 2", "81 agents"),
        ("block-pushing --condition base --horizon 2", "rewards differ by agent"),
    ],
)
def test_bad_input_gets_its_reason(solve, arguments, reason):
    out, err = solve(*arguments.split(), status=2)
    assert out == "" and reason in err
