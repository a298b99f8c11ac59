import math
import pickle
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from attrs import frozen
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import coordtui
from coordtui.engine import InputError, Stream, WindowMetric
from coordtui.engine.results import spool
from coordtui.engine.results.cell_result import CellResult
from coordtui.engine.results.summary import Summary, student
from coordtui.engine.running import plan, scheduler
from coordtui.engine.running.runs import Runs
from coordtui.engine.running.threads import Threads
from coordtui.plugins.storage.folder import open_results


@frozen
class Latest(WindowMetric):
    """Its label is the window's last value, so runs differ in their labels."""

    of: Stream

    def measure(self, window):
        return {f"{window.streams['of'][-1, 0]:g}": float(window.trial[-1] + 1)}


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 5, 19, 98, 99, 498, 499, 500, 2999, 10**9])
def test_students_t_is_scipys(freedom):
    assert student(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-9)  # SciPy 1.15 is off by 2e-11


@given(st.lists(st.integers(-1000, 1000), min_size=2, max_size=30, unique=True))
def test_a_summary_is_scipys(values):
    summary, interval = Summary.of(np.array(values, float)), stats.ttest_1samp(values, 0).confidence_interval()
    assert (summary.mean, summary.median) == pytest.approx((np.mean(values), np.median(values)))
    assert (summary.low, summary.high) == pytest.approx(tuple(interval), abs=1e-5)  # of widths up to 25,000


def test_a_summary_without_spread_or_without_a_number():
    assert Summary.of(np.array([0.1, 0.1, 0.1])) == Summary(0.1, 0.1, -math.inf, math.inf)
    assert Summary.of(np.array([1.0, np.nan, 3.0])).median == 2


def record(run, *curve):
    return Runs.from_values(run, {"m": np.array(curve, float)}, {"m": curve[-1]}, 1)


def test_the_digest_follows_every_number_but_not_the_sign_of_zero_or_of_nan():
    def digest(*records):
        return CellResult(None, {}, Runs.joined(records)).digest

    assert digest(record(0, 0.0, np.nan)) == digest(record(0, -0.0, -np.nan))
    assert digest(record(0, 1.0, 2.0)) != digest(record(0, np.nextafter(1, 2), 2.0))
    assert digest(record(0, 1.0), record(1, 2.0)) != digest(record(0, 2.0), record(1, 1.0))


@given(st.sets(st.integers(1, 7)))
def test_how_runs_are_grouped_makes_no_difference(cuts):
    records = [Runs.from_values(i, {f"m.{i % 3}": np.array([i, -i], float)}, {f"m.{i % 3}": -i}, i) for i in range(8)]
    blocks = [Runs.joined(records[a:b]) for a, b in pairwise([0, *sorted(cuts), 8])]
    for cell in (CellResult(None, {}, Runs.joined(each)) for each in (blocks, [Runs.joined(blocks)])):
        assert cell.digest == CellResult(None, {}, Runs.joined(records)).digest
        np.testing.assert_equal(cell.final("m.1"), [-i if i % 3 == 1 else np.nan for i in range(8)])
        np.testing.assert_equal(cell.curves("m.1")[:, 0], [i if i % 3 == 1 else np.nan for i in range(8)])
        assert cell.finished.agent_steps.tolist() == list(range(8))


def test_the_trial_at_each_point_is_the_one_that_the_run_itself_counted(play, game):
    coordtui.register(Latest)
    text = game + 'over = { last = "trial + 1" }\nw = { use = "latest", of = "0", window = 3 }'
    cell = play(text, trials=23, set={"experiment.evaluate_every": 2})["calm"]
    assert cell.trials("over").tolist() == cell.curves("over")[0].tolist() == list(range(2, 23, 2))
    assert cell.trials("w.0").tolist() == cell.curves("w.0")[0].tolist() == [4, 10, 16, 22]
    assert play(trials=10, set={"experiment.record": 4})["calm"].trials("agree").tolist() == [4, 8, 10]


def test_stored_spooled_and_fresh_results_are_alike(play, game, tmp_path, monkeypatch):
    coordtui.register(Latest)
    text = game + 'w = { use = "latest", of = "choice(range(9))", window = 5 }\n[claims.some]\nsays = "Words."'
    options = {"sweep": {"prize": [1, 2.5], "learner.epsilon": ["1 / visits"]}}
    fresh = play(text, **options)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 1000)
    monkeypatch.setattr("coordtui.plugins.storage.shards._GROUP_BYTES", 200)
    spooled = play(text, **options)
    play(text, out=tmp_path, runs=2, **options)
    extended = play(text, out=tmp_path, **options)
    monkeypatch.setattr("coordtui.engine.registry._added", {})
    for other in (spooled, pickle.loads(pickle.dumps(spooled)), extended, open_results(tmp_path)):
        assert other.as_json() | {"seconds": 0} == fresh.as_json() | {"seconds": 0}
        assert other.title == "Noisy match"
        for its, expected in zip(other.cells, fresh.cells, strict=True):
            assert (its.label, its.document, its.metrics) == (expected.label, expected.document, expected.metrics)
            for metric in its.metrics:
                for reading in (CellResult.final, CellResult.curves, CellResult.trials):
                    np.testing.assert_array_equal(reading(its, metric), reading(expected, metric), strict=True)


def test_the_document_is_the_cells_own_scenario(play):
    document = play(conditions=["eager"], sweep={"prize": [3]}, set={"experiment.trials": "2 * prize"})[
        "eager"
    ].document
    assert (document["learner"]["alpha"], document["parameters"]["prize"]) == (0.5, 3)
    assert document["experiment"] == {"runs": 6, "trials": 6, "max_steps": 1000, "seed": 0, "record": 1}
    assert "conditions" not in document


def test_arrow_tables_are_tidy(play):
    results = play(sweep={"prize": [1, 3]})
    cell, final, curves = results.cells[3], results.to_arrow().to_pandas(), results.to_arrow("curves").to_pandas()
    chosen = "condition == 'eager' and prize == 3 and metric == 'return'"
    assert list(curves) == ["cell", "condition", "prize", "run", "metric", "trial", "value", "phase"]
    assert (len(final), len(curves)) == (4 * 6 * 4, 4 * 6 * 4 * 10)
    assert final.query(chosen).value.tolist() == cell.final("return").tolist()
    wide = curves.query(chosen).pivot(index="run", columns="trial", values="value")
    assert wide.to_numpy().tolist() == cell.curves("return").tolist()
    assert results.to_arrow("summary").to_pandas().query(chosen).low.item() == cell.summary("return").low
    with pytest.raises(InputError, match='Did you mean "curves"'):
        results.to_arrow("curve")


def test_a_parameter_may_have_the_name_of_a_column(play, game):
    table = play(game.replace("prize", "value"), sweep={"value": [7]}).to_arrow()
    assert set(table["parameters.value"].to_pylist()) == {7}


def test_curves_that_were_not_kept_are_refused(play):
    results = play(curves=False)
    assert results.digest == play().digest
    with pytest.raises(InputError, match="curves=False"):
        results["calm"].curves("agree")
    with pytest.raises(KeyError, match='Did you mean "agree"'):
        play()["calm"].curves("agreed")


@pytest.mark.parametrize("keeping", ["summary", "spool", "folder"])
def test_memory_does_not_hold_the_curves(play, keeping, tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 100_000)
    monkeypatch.setattr(plan, "MOST_BYTES", 400_000)
    monkeypatch.setattr("coordtui.plugins.storage.writing.SHARD_BYTES", 400_000)
    options = {"plain": False, "workers": 1, "trials": 2000, "conditions": ["calm"], "curves": keeping != "summary"}

    def peak(runs):
        tracemalloc.start()
        play(runs=runs, out=tmp_path / str(runs) if keeping == "folder" else None, **options)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    play(runs=1, out=tmp_path / "imports", **options)
    curves = 360 * 2000 * 4 * 8
    assert peak(400) - peak(40) < curves / 10


@given(st.sets(st.integers(0, 19)), st.integers(1, 4))
def test_batches_cover_just_what_is_missing(done, workers):
    (cell,) = coordtui.load("climbing", conditions=["independent"], runs=20, trials=5).cells
    wanted = [(cell, gap) for gap in plan.gaps([range(i, i + 1) for i in sorted(done)], 20)]
    with Threads(plain=True) as threads:
        threads.slots = workers
        covered = [number for _, runs in scheduler.schedule(threads, wanted) for number in runs.numbers]
    assert covered == sorted(set(range(20)) - done)


def test_every_shape_of_a_sweep_is_checked(game):
    with pytest.raises(InputError, match="nosie"):
        coordtui.load("game.toml", text=game, sweep={"reward.all": ["noise", "nosie", "prize"], "prize": [1, 2]})
