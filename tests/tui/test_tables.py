import json

import pytest

from coordtui.tui.cli import main

LEWIS = ["lewis", "--runs", "2", "--trials", "50", "--plain"]


@pytest.fixture
def printed(capsys, tmp_path, monkeypatch):
    def printed(*arguments, status=0):
        assert main(list(arguments)) == status
        output = capsys.readouterr()
        return output.err if status else output.out

    monkeypatch.chdir(tmp_path)
    return printed


def test_a_saved_file_shows_what_the_run_did_and_starts_another(printed):
    printed("tables", *LEWIS, "--out", "saved.npz")
    shown = printed("tables", "saved.npz", "--run", "1")
    assert shown == printed("tables", *LEWIS, "--run", "1") != printed("tables", *LEWIS)
    started = printed("tables", *LEWIS, "--run", "1", "--after", "0", "--set", "experiment.start_from=saved.npz")
    assert started == shown.replace("after 50", "after 0")


def test_json_gives_every_row(printed):
    (table,) = json.loads(printed("tables", *LEWIS, "--after", "0", "--agent", "sender", "--json"))["tables"]
    assert table["columns"] == ["sound=0", "sound=1", "sound=2"]
    assert table["rows"] == [{"member": "sender", "observation": {"goal": g}, "entries": [1, 1, 1]} for g in range(3)]


def test_a_wide_table_is_shown_by_its_best_actions_and_words_stay_text(printed, tmp_path):
    (tmp_path / "wide.toml").write_text("""
    agents.a.actions = { n = { from = 0, to = 9 }, word = ["[bold]x", "y"] }
    transition.done = "True"
    reward.all = "2.5 * (a.n == 7 and a.word != 'y')"
    learner = { alpha = 1, epsilon = 1 }
    """)
    assert "n=7, word=[bold]x (2.5)" in printed("tables", "wide.toml", "--plain")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ([*LEWIS, "--agent", "sendr"], 'Did you mean "sender"'),
        ([*LEWIS, "--table", "weight"], 'Did you mean "weights"'),
        ([*LEWIS, "--after", "51"], "from 0 to 50"),
        ([*LEWIS, "--rows", "0"], "at least 1"),
        ([*LEWIS, "--out", "nowhere/x.npz"], "no folder"),
        (["missing.npz"], "no such file"),
        (["saved.npz", "--run", "5"], "which holds: 0, 1"),
        (["saved.npz", "--trials", "5"], "already saved"),
    ],
)
def test_bad_input_is_explained(printed, arguments, reason):
    printed("tables", *LEWIS, "--out", "saved.npz")
    assert reason in printed("tables", *arguments, status=2)


SHELF = """
agents.a.actions.x = [0, 1]
states.shelf = { shape = [2, 2], from = 0, to = 2, start = "[[0, 1], [2, 1]]" }
observations.a.states = ["shelf"]
transition.done = true
reward.all = "1 + a.x"
experiment = { runs = 3, trials = 50, until = "trial == 6" }
"""


def test_an_array_is_shown_as_lists_and_until_bounds_the_trials(printed, tmp_path):
    (tmp_path / "shelf.toml").write_text(SHELF)
    shown = printed("tables", "shelf.toml", "--plain")
    assert "Run 0 after 7 trials." in shown and "shelf=[[0, 1], [2, 1]]" in shown
    assert printed("tables", "shelf.toml", "--plain", "--after", "7") == shown
    assert "from 0 to 7, not 8: until ended run 0" in printed("tables", "shelf.toml", "--after", "8", status=2)
