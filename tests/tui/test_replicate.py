import json

import pytest

import coordtui
from coordtui.plugins.replication.protocol import plan
from coordtui.tui.cli import main
from coordtui.tui.report import marks, panels

GAME = """
parameters.pay = 1
agents.a = { grid = [2, 3], actions.move = [0, 1] }
transition.done = true
reward.a = "pay * me.move"
experiment = { runs = 12, trials = 20, final = 10 }
conditions.blind.learner.epsilon = 1
conditions.keen.learner = { initial = 5, alpha = 1 }
claims.right = { says = "Keen [b]earns[/b] more.", metric = "return", condition = "keen", above = "blind" }
claims.wrong = { metric = "return", condition = "keen", below = "blind" }
claims.soon = { metric = "return", condition = "keen", rises_to = 1, below = 10 }
"""
PROTOCOL = """
[replication]
note = "Tuned by hand."
parts.first.set.metrics.rows = { use = "participation", of = "[c.row + c.col / 10 for c in a]", cols = 3, window = 10 }
parts.pays = { optional = true, set.sweep.pay = [0, 1, 2], survival.claims = ["right"] }
figures.map = { metric = "rows", kind = "grid", condition = "keen" }
figures.typo = { metric = "rows.9.9" }
figures.pays = { metric = "return", part = "pays", kind = "final", along = "pay", statistic = "median" }
"""


@pytest.fixture
def replicate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def replicate(text, *arguments, status=0):
        (tmp_path / "game.toml").write_text(text)
        assert main(["replicate", "game.toml", "--plain", *arguments]) == status
        return capsys.readouterr()

    return replicate


def test_claims_alone_are_enough_for_verdicts_and_a_report(replicate, tmp_path):
    printed = replicate(GAME, "--quick").out
    assert [line.split()[0] for line in printed.splitlines() if "Keen [b]earns" in line or "wrong" in line] == [
        "holds",
        "fails",
    ]
    page = (tmp_path / "game-quick/report.html").read_text(encoding="utf-8")
    for text in ("Do not quote", "each of 10 runs", "Figure 2.", "Time until return rises to 1"):
        assert text in page


def test_a_second_command_reuses_the_runs_and_adds_the_optional_part(replicate, tmp_path):
    first = json.loads(replicate(GAME + PROTOCOL, "--json").out)
    shards = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.parquet")}
    second = json.loads(replicate((GAME + PROTOCOL).replace("below = 10", "below = 1"), "--json", "--all").out)
    assert shards == {
        path: path.stat().st_mtime_ns for path in (tmp_path / "game-replication/results/first").rglob("*.parquet")
    }
    assert first["digests"] == {"first": second["digests"]["first"]}
    assert [found["claims"]["soon"]["verdict"] for found in (first, second)] == ["holds", "fails"]
    assert second["survival"]["pays"][0].items() >= {"name": "right", "holds": 2, "undecided": 0, "fails": 1}.items()
    page = (tmp_path / second["report"]).read_text(encoding="utf-8")
    for text in ("Tuned by hand.", "each of 3 combinations", "Markers are medians", "typo&quot; is missing"):
        assert text in page


def test_a_grid_puts_each_member_in_its_row_and_column(scenario):
    planned = plan(scenario(GAME + PROTOCOL), changes={"experiment.runs": 1})
    figure = planned.stated.figures["map"]
    (panel,) = panels.arrange(figure, coordtui.run(planned.parts["first"], plain=True).cells)
    assert marks.grid_of(panel, figure).round(9).tolist() == [[0, 0.1, 0.2], [1, 1.1, 1.2]]


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (GAME.partition("claims")[0], [], "states no claims"),
        (GAME.replace('above = "blind"', 'above = "blnd"'), [], "game.toml:9:"),
        (GAME, ["--set", "pey=2"], 'Did you mean "pay"'),
        (GAME, ["--runs", "0"], "runs"),
        (GAME, ["--out", "game.toml"], "is a file"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(replicate, tmp_path, text, arguments, message):
    assert message in replicate(text, *arguments, status=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["game.toml"]


def test_ctrl_c_says_where_the_finished_runs_are(tmp_path, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("coordtui.tui.commands.replicate.conclude", interrupt)
    (tmp_path / "game.toml").write_text(GAME)
    assert main(["replicate", "game.toml", "--plain"]) == 130
    assert "The finished runs are in game-replication." in capsys.readouterr().err
    (part,) = (tmp_path / "game-replication/results").iterdir()
    assert [cell.runs for cell in coordtui.open_results(part)] == [12, 12]
