"""Claims and statistics on studies that have run, with phases or with `until`."""

import json
import math

import numpy as np
import pytest
from scipy import stats

import coordtui
from coordtui import InputError
from coordtui.engine.evidence import Claim, judge
from coordtui.engine.evidence.model import Other
from coordtui.plugins.replication.protocol import check_protocol, conclude, plan
from coordtui.tui.cli import main

LUCK = """
parameters.bonus = 0
states.luck = { from = 0, to = 99, start = "choice(range(100))", keep = true }
agents.a.actions.move = [0]
agents.b.actions.move = [0]
transition.done = true
reward.all = "luck + bonus"
experiment = { runs = 12, trials = 2 }
[phases.train]
[phases.test]
after = "train"
parameters.bonus = 1
metrics.path = { use = "trace", of = "[bonus, 2 * bonus]", steps = 1, window = 2 }
[phases.cross]
after = "train"
parameters.bonus = 2
agents.b.from_run = "others"
"""
WAIT = """
states.due = { from = 1, to = 20, start = "choice(range(1, 21))", keep = true }
agents.a.actions.move = [0]
transition.done = true
reward.all = "due"
experiment = { runs = 40, trials = 14, until = "trial + 1 >= due" }
"""


def run(text, **options):
    return coordtui.run(coordtui.load("test.toml", text=text, **options), plain=True)


@pytest.fixture(scope="module")
def luck():
    return run(LUCK).cells


@pytest.fixture(scope="module")
def wait():
    return run(WAIT).cells[0]


def estimate(cells, metric="return", **claim):
    (comparison,) = judge("c", Claim(metric=metric, **claim), cells).comparisons
    return comparison.estimate


@pytest.mark.parametrize(
    ("claim", "gap"),
    [
        ({"phase": "test", "above": "train"}, 1),
        ({"where": {"phase": "test"}, "above": Other(phase="train")}, 1),
        ({"phase": "cross", "above": "train"}, 2),
        ({"phase": "test", "below": "cross"}, -1),
    ],
)
def test_phases_are_compared_by_ancestor(luck, claim, gap):
    found = estimate(luck, **claim)
    assert (found.low, found.high, found.runs) == (gap, gap, 12)


def test_cross_play_is_no_surer_of_the_ancestors_than_they_are(luck):
    train, _, cross = luck
    assert (cross.final("return") == train.final("return")[cross.pairs[:, 0]] + 2).all()
    assert cross.summary("return").high == pytest.approx(train.summary("return").high + 2)


def test_a_metric_of_one_phase_needs_no_phase(luck):
    assert estimate(luck, "path.1.0", above=0).value == 2
    assert estimate(luck, "path.1.0", above=Other(metric="path.0.0")).value == 1


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("above = 0", r'several phases: train, test, cross.*phase = "cross"'),
        ('phase = "tset"\nabove = 0', r':\d+:\d+: .*unknown phase "tset". Did you mean "test"'),
        ('phase = "test"\nabove = "trian"', 'Did you mean "train"'),
        ('phase = "test"\nabove = "test"', "with itself"),
        ('phase = "test"\nabove = "train"\n[conditions.train]', "both a condition and a phase"),
        ('phase = "test"\nabove = 0\nshare_above = 2\nshare_below = 1', "the first must be less"),
    ],
)
def test_an_unclear_claim_is_refused_before_anything_runs(scenario, claim, message):
    with pytest.raises(InputError, match=message):
        check_protocol(scenario(f'{LUCK}[claims.c]\nmetric = "return"\n{claim}'))


def test_a_protocol_with_phases_and_a_condition_with_its_own_sweep_and_runs(scenario):
    text = """
    [conditions.grid]
    experiment.runs = 50
    sweep.bonus = { from = 0, to = 20, step = 10 }
    [claims.c]
    metric = "return"
    phase = "train"
    near = 60
    within = 59
    [replication.parts.main]
    survival.claims = ["c"]
    """
    planned = plan(scenario(LUCK + text), quick=True)
    found = conclude(planned, {"main": coordtui.run(planned.parts["main"], plain=True)})
    assert [cell.runs for cell in found.results["main"].cells[:3]] == [10, 10, 90]
    assert [each.outcome for each in found.verdicts[0].comparisons] == ["holds"] * 3
    assert [each.settings for each in found.survival["main"]] == [{"bonus": 0}, {"bonus": 10}, {"bonus": 20}]


def test_a_share_in_a_claim_is_not_sure_of_zero(made):
    cells = made(a=np.arange(20.0)).cells
    assert estimate(cells, "x", share_above=2, share_below=6, above=0).value == 3 / 20
    assert estimate(cells, "x", share_above=19, below=0.1).high == pytest.approx(1 - 0.025 ** (1 / 20))
    assert estimate(cells, "x", share_above=9, above=Other(share_above=14)).value == pytest.approx(5 / 20)


def test_the_time_to_end_is_kaplan_and_meiers(wait):
    due, found = wait.final("return"), wait.time_to_end()
    assert 0 < (due > 14).sum() < 20
    assert (due == 14).any()  # ending in the last trial is ending
    curve = stats.ecdf(stats.CensoredData.right_censored(np.minimum(due, 14), due > 14)).sf
    assert found.share.value == pytest.approx(1 - curve.evaluate(14))
    assert found.restricted_mean.value == pytest.approx(curve.evaluate(np.arange(14)).sum())
    assert found.median.value == np.median(due)
    assert run(WAIT, trials=3).cells[0].time_to_end().median.value == math.inf


def test_unfinished_runs_cannot_make_a_claim_of_speed_hold(wait):
    verdict = judge("c", Claim(metric="trials_played", below=15), [wait])
    assert verdict.outcome == "undecided"
    assert "had not ended" in verdict.detail
    assert judge("c", Claim(metric="trials_played", above=5), [wait]).outcome == "holds"
    assert estimate([wait], "trials_played", share_above=14, above=0).value == np.mean(wait.final("return") > 14)
    with pytest.raises(InputError, match="not known on which side"):
        estimate([wait], "trials_played", share_below=15, above=0)


def test_the_command_gives_shares_and_the_time_to_end(wait, tmp_path, capsys):
    (tmp_path / "wait.toml").write_text(WAIT)
    command, due = (
        ["run", str(tmp_path / "wait.toml"), "--plain", "--above", "return=14", "--iqm", "return"],
        wait.final("return"),
    )
    main(command)
    text = capsys.readouterr().out
    assert "trials_played" not in text
    assert all(title in text for title in ("until a run ended", "share of runs with return > 14", "interquartile mean"))
    main([*command, "--json"])
    (cell,) = json.loads(capsys.readouterr().out)["cells"]
    assert cell["shares"][0]["value"] == np.mean(due > 14) == pytest.approx(1 - cell["time_to_end"]["share"]["value"])
    assert cell["iqm"][0]["value"] == pytest.approx(np.sort(due)[10:30].mean())
