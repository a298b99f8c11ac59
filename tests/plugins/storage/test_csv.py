"""Readers guess a column's type from its first rows: 100 of them for polars."""

import io
import math

import polars
import pyarrow as pa
import pytest

from coordtui.plugins.storage.csv_format import _spelt
from coordtui.plugins.storage.export import stream_csv


def text_of(results, table="curves"):
    stream_csv(results, file := io.BytesIO(), table)
    return file.getvalue()


def assert_read_as_stored(results, table="curves"):
    read, stored = polars.read_csv(text_of(results, table)), polars.from_arrow(results.to_arrow(table))
    assert read.schema == stored.schema
    assert read.sort(read.columns).equals(stored.sort(stored.columns))


def test_a_float_always_looks_like_one():
    numbers = [0.0, -0.0, -3.0, 0.2, 1e20, math.nan, math.inf, -math.inf, None]
    expected = ["0.0", "-0.0", "-3.0", "0.2", "1e+20", "NaN", "1e999", "-1e999", None]
    assert _spelt(pa.array(numbers), marked=False).to_pylist() == expected


@pytest.mark.parametrize("table", ["curves", "final", "summary"])
def test_whole_numbers_that_come_first_do_not_make_a_column_of_integers(play, table):
    assert_read_as_stored(play(sweep={"learner.epsilon": [0, 0.2]}, set={"noise": 0}), table)


def test_a_column_of_nothing_but_nan_holds_floats(play, game):
    results = play(game.replace('agree = { mean = "first.pick == second.pick" }', ""), runs=1, conditions=["calm"])
    for final in results.cells[0].finished.final.values():
        final[:] = math.nan
    assert polars.read_csv(text_of(results, "final")).schema["value"] == polars.Float64


def test_a_summary_counts_the_runs_that_each_figure_rests_on(play):
    results = play(conditions=["calm"])
    results.cells[0].finished.final["agree"][:2] = math.nan, math.inf
    runs = dict(polars.read_csv(text_of(results, "summary")).select("metric", "runs").rows())
    assert (runs["agree"], runs["return"]) == (4, 6)


def test_a_word_after_many_rows_of_numbers_makes_a_column_of_text(play):
    assert_read_as_stored(play(sweep={"prize": [1, 2, "2 * noise"]}))


def test_a_key_that_only_a_later_condition_sweeps_holds_floats(play, game):
    assert_read_as_stored(play(game.replace("learner.alpha = 0.5", "sweep.prize = [1, 2]")))


def test_rows_stay_in_order_where_the_first_cell_shows_every_type(play):
    results = play(sweep={"prize": [1, 2]})
    assert polars.read_csv(text_of(results)).to_dicts() == results.to_arrow("curves").to_pylist()


@pytest.mark.parametrize("names", [("1.1", "1.10"), ("010", "10"), ("yes", "true")])
def test_words_that_would_be_read_as_one_value_stay_apart(play, game, names):
    results = play(game.replace("calm]", f'"{names[0]}"]').replace("eager]", f'"{names[1]}"]'), runs=1)
    assert set(polars.read_csv(text_of(results))["condition"]) == {f"'{name}" for name in names}
