"""Who leads, the advice to explore, the task and the key: in words, and in `run`, `check` and the report."""

import re

import numpy as np
import pytest

import coordtui
from coordtui.engine import CellResult, Results, Runs
from coordtui.tui.cli import main
from coordtui.tui.explaining.exploration import exploration_advice
from coordtui.tui.explaining.lead import who_leads
from coordtui.tui.explaining.task import Task
from coordtui.tui.optima import Optima

WOBBLE = np.array([1.0, -1.0] * 4)
"""Eight differences whose mean has the standard error 1 / sqrt(7) = 0.378."""
LUCK = 100.0 * np.arange(8)
"""What the runs of all cells share. Pairing removes it."""


def cell(condition, values, better="higher", planned=None, **settings):
    values = np.array(values, dtype=float)
    runs = Runs(np.arange(len(values)), {"score": values}, np.zeros(len(values), np.int64), b"", None)
    metadata = {"metrics": {"score": {"better": better or False}}, "conditions": {"a": {"label": "Alpha"}}}
    document = {"experiment": {"runs": planned or len(values)}, "metadata": metadata}
    return CellResult(condition, settings, runs, document)


def lead(*cells):
    return who_leads(Results(list(cells)))


def test_a_small_lead_is_clear_if_it_is_there_run_by_run():
    # t = 1 / 0.378 = 2.65, and with 7 degrees of freedom 2.36 is needed.
    found = lead(cell("b", LUCK), cell("a", LUCK + WOBBLE + 1))
    assert found == '"Alpha" (a) leads on score (351 against 350), and the difference is clear (8 paired runs).'
    assert "the difference is not clear" in lead(cell("b", LUCK), cell("a", LUCK + WOBBLE + 0.85))  # t = 2.25


def test_the_same_lead_is_not_clear_among_three_comparisons():
    found = lead(cell("b", LUCK), cell("a", LUCK + WOBBLE + 1), cell("c", LUCK - 9))  # 3.13 is needed
    assert found.endswith('(351), but is not clearly ahead of "b" (8 paired runs, allowing for 3 comparisons).')
    found = lead(cell("b", LUCK), cell("a", LUCK + WOBBLE + 1.25), cell("c", LUCK - 9))  # t = 3.31
    assert "and is clearly ahead of both others" in found


def test_the_better_way_decides_who_leads_and_without_one_nobody_does():
    assert lead(cell("a", LUCK + 5, "lower"), cell("b", LUCK + WOBBLE, "lower")).startswith(
        '"b" leads on score (350 against 355), and the difference is clear'
    )
    assert lead(cell("a", LUCK + 5, None), cell("b", LUCK, None)).startswith('"Alpha" (a) is highest on score')


def test_few_runs_unfinished_runs_and_ties_are_admitted():
    assert lead(cell("a", [9, 9.1, 9.2]), cell("b", [1, 1, 1])).endswith("but 3 paired runs are too few to be sure.")
    assert lead(cell("a", [2], planned=9), cell("b", [1], planned=9)).startswith('So far, "Alpha" (a) leads')
    assert lead(cell("a", [1, 3]), cell("b", [3, 1])) == "Both are level on score, at 2."
    assert lead(cell("a", [2]), cell("b", [2]), cell("c", [1])) == '"Alpha" and "b" share the lead on score, at 2.'
    assert lead(cell("a", [1, 2])) == lead(cell("a", [1, 2]), cell("b", [np.nan, np.nan])) == ""


def test_conditions_are_compared_at_each_point_of_a_sweep():
    margins = {1: 9, 2: 0.1, 3: -9}
    cells = [cell("a", LUCK + WOBBLE + margin, n=n) for n, margin in margins.items()]
    assert lead(*cells, *(cell("b", LUCK, n=n) for n in margins)) == (
        '"Alpha" (a) leads on score at 2 of the 3 points of the sweep, and clearly at 1 '
        '(8 paired runs, allowing for 3 comparisons); next comes "b" at 1.'
    )


# A greedy learner that starts at 0 keeps the first arm that it tries, so it earns 1, 1, 1 or 10.
BANDIT = """
title = "Bandit"
parameters.rate = { value = 0, label = "Curiosity <b>", description = "How often it tries an arm at random" }
definitions.pay = "10 if one.arm == 3 else 1"
agents.one.actions.arm = { from = 0, to = 3 }
transition.done = true
reward.all = "pay"
learner.epsilon = "rate"
experiment = { runs = 8, trials = 100, evaluate_every = 20 }
metrics.return = { label = "Winnings", description = "Coins." }
conditions.greedy = { label = "Never curious", description = "It <i>stays</i> put." }
conditions.curious = { parameters.rate = 1, reward.all = "pay + 0" }
claims.low = { metric = "return", below = 11 }
replication.note = "It was calibrated."
"""


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({}, "far from the optimum of 10. Try --set learner.epsilon=0.1."),
        ({"agents.one.learner.epsilon": 0}, "Try --set agents.one.learner.epsilon=0.1."),
        ({"learner.initial": 100, "learner.alpha": 1}, ""),  # optimism finds the best arm
        ({"rate": 0.0001}, ""),
        ({"learner.temperature": 0.001}, ""),
        ({"learner.epsilon": "0.0001 * 0.5 ** trial"}, ""),
        ({"learner": {"use": "fixed", "action": 0}}, ""),
        ({"learner.use": "random"}, ""),
    ],
)
def test_only_learners_that_never_explore_and_do_badly_are_told_to(scenario, settings, advice):
    study = scenario(BANDIT, conditions=["greedy"], set=settings)
    found = exploration_advice(coordtui.run(study, plain=True), Optima(study.cells))
    assert found.endswith(advice) if advice else not found


def test_the_task_says_who_sees_what_and_how_a_condition_changes_it():
    base, sound = map(Task.of, coordtui.load("block-pushing", conditions=["base", "sound"]).cells)
    assert [base.agents[name]["sees"] for name in ("leader", "follower")] == ["goal, x", "x"]
    assert base.agents["leader"]["does"] == "angle (11 values, 15 to 165) and force (10 values, 0.2 to 2)"
    assert [each.partition(" =")[0] for each in base.definitions] == ["feedback(g)", "path(g)"]
    assert sound.changes_from(base)[0] == "follower sees: the sound of leader, x"


def test_run_check_and_the_report_of_a_stored_folder_say_the_same(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bandit.toml").write_text(BANDIT)

    def said(*arguments):
        main(list(arguments))
        return " ".join(capsys.readouterr().out.split())

    run = said("run", "bandit.toml", "--plain", "--out", "out")
    sentence = re.search(r'"curious" leads on Winnings \(10 against .*?runs\)\.', run)[0]
    assert "greedy Never curious. It <i>stays</i> put." in run and "Winnings. Coins. Higher is better." in run
    assert 'Nothing explores in "Never curious"' in run
    assert "rate Curiosity <b>. How often it tries an arm at random." in said("check", "bandit.toml")
    said("report", "out")
    page = (tmp_path / "out/report.html").read_text().replace("&quot;", '"')
    assert sentence in page and "Nothing explores" in page and "<h2>Winnings (return)</h2>" in page
    assert "pay = 10 if one.arm == 3 else 1" in page and "one reward: pay + 0 (shared)" in page
    assert "parameters.rate = 1" in page
    assert "It &lt;i&gt;stays&lt;/i&gt; put." in page and "Curiosity <b>" not in page
    assert page.index("It was calibrated.") < page.index("✓ holds")
