"""The command line, the data frame, Python, the report, claims and the app give the same figures and intervals."""

import json
import math

import numpy as np
import pytest
from attrs import astuple, evolve

import coordtui
from coordtui.engine.evidence.claims import judge
from coordtui.engine.evidence.model import Claim
from coordtui.engine.results.cell_result import CellResult
from coordtui.engine.results.places import place
from coordtui.engine.results.results import Results
from coordtui.engine.running.runs import Runs
from coordtui.plugins.storage.manifest import name_of
from coordtui.tui.app.live.comparison import work_out
from coordtui.tui.app.live.findings import Findings
from coordtui.tui.cli import main
from coordtui.tui.commands import summary
from coordtui.tui.report import tables
from coordtui.tui.report.thresholds import Threshold, reached

NONE = (-math.inf, math.inf)
T_1, T_2 = 12.7062047362, 4.3026527297  # Student's 97.5% points, from a table


def cell_of(values, ancestors=None, condition=None, settings=None):
    runs = [np.atleast_1d(np.array(value, float)) for value in values]
    records = [
        Runs.from_values(i, {"x": curve, "truncated": np.zeros(len(curve))}, {"x": curve[-1], "truncated": 0.0}, 1)
        for i, curve in enumerate(runs)
    ]
    document = {"experiment": {"runs": len(runs), "trials": len(runs[0])}}
    if ancestors is not None:
        document["experiment"]["start_from"] = "gone.npz"
        document["replication"] = {"ancestors": ancestors} if ancestors else {}
    return CellResult(condition, settings or {}, Runs.joined(records), document)


@pytest.mark.parametrize(
    ("values", "ancestors", "mean", "ends", "printed"),
    [
        ([5], None, 5, NONE, "x 5 5"),
        ([1, 2, 3, math.nan], None, 2, (2 - T_2 / 3**0.5, 2 + T_2 / 3**0.5), "x 2 -0.4841 to 4.484 2"),
        ([1, 2, 3, math.inf], None, 2, (2 - T_2 / 3**0.5, 2 + T_2 / 3**0.5), "x 2 -0.4841 to 4.484 2"),
        ([7, 7, 7], None, 7, NONE, "x 7 7"),
        ([7] * 6, None, 7, (7, 7), "x 7 7 to 7 7"),
        ([1, 2, 3, 4, 5, 6, 7], [0], 4, NONE, "x 4 4"),
        ([1, 2, 3, 4, 5, 6, 7], [], 4, NONE, "x 4 4"),
        ([1, 10, 2, 14, 3], [0, 1], 7, (7 - 5 * T_1, 7 + 5 * T_1), "x 7 -56.53 to 70.53 7"),  # the means are 2 and 12
    ],
)
def test_every_output_follows_the_one_rule(values, ancestors, mean, ends, printed):
    cell = cell_of(values, ancestors)
    results, expected, bounded = Results([cell]), pytest.approx((mean, mean, *ends)), ends != NONE
    assert astuple(cell.summary("x")) == expected
    assert printed in [" ".join(line.split()) for line in summary.lines(results, {})]
    as_json = results.as_json()["cells"][0]["metrics"]["x"]
    assert tuple(as_json.values()) == (expected if bounded else (mean, mean, None, None))
    row = results.to_arrow("summary").to_pylist()[-1]
    assert row["mean"] == mean
    assert (row["low"], row["high"]) == (pytest.approx(ends) if bounded else (None, None))
    found = judge("c", Claim(metric="x", below=100), [cell]).comparisons[0].estimate
    assert (found.value, found.value, found.low, found.high) == expected
    report = tables.summary(results, ["x"]).split("</td>")[3]
    assert (f"{ends[1]:.3g}" if bounded else "too few runs") in report
    worked, margin = work_out(Findings("", results, {}), "x"), ends[1] - mean if bounded else math.nan
    assert worked.rows[0][1][1:] == pytest.approx([mean, mean, mean - margin, mean + margin], nan_ok=True)
    (series,) = worked.chart.series
    assert (series.mean[0], series.margin[0], series.final_margin) == pytest.approx((mean, margin, margin), nan_ok=True)


def test_the_output_says_why_there_is_no_interval_or_that_runs_were_left_out():
    assert "one ancestor" in Results([cell_of([1, 2], [0])]).as_json()["notes"][0]
    assert "without a record" in Results([cell_of([1, 2], [])]).notes()[0]
    assert Results([cell_of([1, 2, math.nan])]).notes() == ["x leaves out 1 of 3 runs, for want of a finite value."]
    verdict = judge("c", Claim(metric="x", below=100), [cell_of([1, 2], [0])])
    assert (verdict.outcome, "one ancestor" in verdict.detail) == ("undecided", True)


@pytest.mark.parametrize(
    ("first", "second", "units"),
    [(None, None, 6), ([0, 1], None, 2), ([0, 1, 2], [0, 1, 2], 3), ([0, 1], [0, 1, 2], 1)],
)
def test_a_difference_counts_pairs_that_share_an_ancestor_in_either_cell_once(first, second, units):
    results = Results([cell_of([0] * 6, first, "a"), cell_of([1, 2, 4, 8, 16, 32], second, "b")])
    (found,) = coordtui.paired_differences(results, "x")
    assert (found.runs, found.mean, math.isfinite(found.low)) == (units, 10.5, units > 1)


def test_the_share_that_reaches_a_threshold_counts_ancestors_and_leaves_out_runs_without_values():
    threshold, runs = Threshold("x", 1, falling=False), [[0, 1], [0, 0], [0, 1], [0, 1], [math.nan] * 2]
    assert reached(cell_of(runs), threshold).share.value == 3 / 4
    assert astuple(reached(cell_of(runs, [0]), threshold).share) == (3 / 4, *NONE, 1)


@pytest.mark.parametrize(("statistic", "outcome"), [("mean", "undecided"), ("median", "holds")])
def test_runs_that_never_get_there_do_not_count_as_getting_there_at_the_end(statistic, outcome):
    claim = Claim(metric="x", rises_to=1, below=10, statistic=statistic)
    assert judge("c", claim, [cell_of([[0, 0, 0]] * 20)]).outcome == "undecided"
    assert judge("c", claim, [cell_of([[0, 1, 1]] * 19 + [[0, 0, 0]])]).outcome == outcome


def test_a_cell_is_found_however_its_numbers_are_spelt_and_keeps_its_stored_name():
    whole, real = cell_of([1], settings={"k": 0, "j": [1, 2.5]}), cell_of([1], settings={"k": 0.0, "j": [1.0, 2.5]})
    spelt = [place(None, cell.settings) for cell in (whole, real)]
    assert len({*spelt, place(None, {"j": (np.int64(1), np.float32(2.5)), "k": -0.0})}) == 1
    assert place(None, {"k": 1}) != place(None, {"k": True})
    assert name_of(whole, {}) != name_of(real, {})  # stored folders have both spellings
    results = Results([whole, evolve(whole, settings={"k": False, "j": [3]})])
    for wanted in ({"k": 0.0}, {"k": np.int64(0)}, {"j": np.array([1.0, 2.5])}):
        assert results.where(set=wanted).cells == [whole]


SPARSE = """
agents.a.actions.say = [0, 1]
states.u = { from = 0, to = 63 }
transition.done = true
experiment = { runs = 6, trials = 100 }
metrics.h = { use = "entropy", of = "u" }
claims.low = { metric = "h", below = 5.9 }
"""


def test_a_window_that_is_too_sparse_is_told_everywhere_and_the_advice_gives_six_bits(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.toml").write_text(SPARSE)
    assert main(["run", "s.toml", "--plain", "--out", "out"]) == main(["report", "out"]) == 0
    printed, stored = capsys.readouterr().out, coordtui.open_results("out")
    setting = next(word for word in printed.split() if word.startswith("metrics.h.window=")).rstrip(",")
    assert stored.cells[0].metrics == ["h", "return", "steps", "truncated"]
    assert math.isnan(stored.cells[0].summary("h").mean)
    assert setting in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    worked = work_out(Findings.stored("out"), "h")
    assert all(setting in text for text in (worked.notes[0], worked.chart.series[0].note, worked.verdicts[0].detail))
    assert worked.verdicts[0].outcome == "undecided"
    advised = ["--set", setting, "--trials", setting.partition("=")[2], "--runs", "1"]
    assert main(["run", "s.toml", "--plain", "--json", *advised]) == 0
    assert json.loads(capsys.readouterr().out)["cells"][0]["metrics"]["h"]["mean"] == pytest.approx(6, abs=0.02)


@pytest.mark.parametrize(("withholding", "mean"), [(1, 3), (2, math.nan)])
def test_a_cell_gives_no_figure_if_more_than_one_run_in_twenty_withholds_it(withholding, mean):
    def record(run):
        final = {"x": math.nan, "x.(window needed)": 500.0} if run < withholding else {"x": 3.0}
        return Runs.from_values(run, {name: np.array([x]) for name, x in final.items()}, final, 1)

    runs = Runs.joined([record(run) for run in range(20)])
    results = Results([CellResult(None, {}, runs, {"experiment": {"runs": 20, "trials": 1}})])
    found = results.cells[0].summary("x").mean, work_out(Findings("", results, {}), "x").chart.series[0].mean[0]
    assert found == pytest.approx((mean, mean), nan_ok=True)
