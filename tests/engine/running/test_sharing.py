"""The cells of a sweep share what they have in common, and long curves are taken in pieces. No number may show it."""

import pickle
import struct
import tracemalloc
from hashlib import sha256

import numpy as np
import pytest

import coordtui
from coordtui.engine import Runs
from coordtui.engine.results import spool, tables
from coordtui.engine.running import long_curves
from coordtui.plugins.storage.folder import open_results

GAME = """
parameters = { prize = 1.0, double = "2 * prize", n = 2, m = "n + 1", length = 3, rate = 0.5, weights = [1, 2] }
definitions.longer = "length + 1"
agents.a.actions.x = { from = 0, to = "m" }
agents.b.actions.x = [0, 1]
observations.b.sound = { speaker = "a", symbols = 2, noise = "rate" }
reward.all = "double ** a.x + weights[b.x]"
learner = { use = "q", alpha = 0.5, epsilon = 0.3 }
experiment = { runs = 2, trials = 6, max_steps = "longer" }
"""


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("prize", [1.0, 2.0, 3.0]),
        ("weights", [[1, 2], [5, 2], [1, 2, 3]]),
        ("n", [2, 3]),
        ("length", [3, 1]),
        ("rate", [0.0, 1.0]),
        ("learner.initial", [0, 50]),
        ("agents.a.actions.x.to", ["m", 1]),
        ("definitions.longer", ["length", "n"]),
        ("experiment.trials", [6, 9]),
    ],
)
def test_a_cell_of_a_sweep_is_what_it_would_be_alone(scenario, key, values):
    swept = scenario(GAME, sweep={key: values})
    results = coordtui.run(swept, plain=True)
    for value, cell, result in zip(values, swept.cells, results, strict=True):
        alone = scenario(GAME, set={key: value})
        (expected,) = coordtui.run(alone, plain=True)
        assert (result.digest, result.document) == (expected.digest, expected.document)
        assert cell.scenario.size_parameters == alone.cells[0].scenario.size_parameters
    assert results.cells[0].digest != results.cells[1].digest


def test_a_long_curve_has_the_digest_of_its_numbers_and_is_not_copied():
    curve = np.arange(500_000.0)
    numbers = [*curve.tolist(), 7.0]
    curve[0], curve[40_000], numbers[40_000] = -0.0, -np.nan, float("nan")
    tracemalloc.start()
    runs = Runs.from_values(0, {"x": curve}, {"x": 7.0}, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert runs.digests == sha256(struct.pack(f"<{len(numbers)}d", *numbers)).digest()[:16]
    assert peak < curve.nbytes / 4


@pytest.mark.parametrize("memory", [0, 30, 1000])
def test_flat_curves_and_others_come_back_as_they_were(monkeypatch, memory):
    monkeypatch.setattr(spool, "MEMORY_BYTES", memory)
    curves = {"flat": np.full(3, 2.0), "bump": np.array([2.0, 3.0, 2.0]), "zeros": np.array([0.0, -0.0, 0.0])}
    curves |= {"odd": np.array([0.5, 300.0, np.nan]), "large": np.array([1.0, 128.0, -1.0])}
    store = spool.Spool()
    store.keep("cell", Runs.from_values(0, curves, dict.fromkeys(curves, 0.0), 1))
    for kept in (store.kept["cell"][0], pickle.loads(pickle.dumps(store.kept["cell"][0]))):
        assert all(kept.read_curves(name).tobytes() == curve.tobytes() for name, curve in curves.items())


def test_curves_that_are_stored_and_exported_in_pieces_stay_in_order(scenario, monkeypatch, tmp_path):
    monkeypatch.setattr(tables, "_ROWS", 4)
    monkeypatch.setattr("coordtui.plugins.storage.shards._GROUP_BYTES", 16)
    monkeypatch.setattr("coordtui.plugins.storage.shards._HELD_BYTES", 16)
    coordtui.run(scenario(GAME, set={"reward.all": "trial", "length": 0}), plain=True, out=tmp_path)
    rows = [row for row in open_results(tmp_path).to_arrow("curves").to_pylist() if row["metric"] == "return"]
    expected = [(run, trial + 1, trial) for run in range(2) for trial in range(6)]
    assert [(row["run"], row["trial"], row["value"]) for row in rows] == expected


def test_curves_in_a_file_keep_their_numbers_when_their_memory_is_released(scenario, monkeypatch):
    monkeypatch.setattr(long_curves, "MOST_BYTES_IN_MEMORY", 0)
    study = scenario(GAME, set={"reward.all": "trial", "length": 0, "experiment.until": "trial == 3"})
    (cell,) = coordtui.run(study, plain=True)
    assert cell.curves("return").tolist() == [[0, 1, 2, 3, 3, 3]] * 2
