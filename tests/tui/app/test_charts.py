"""Charts, read back as text: where lines stand, and how curves are named and picked."""

import math
import re
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure as Sheet

import coordtui
from coordtui.engine.evidence import Figure
from coordtui.tui.app.drawing.axis import fitted
from coordtui.tui.app.drawing.canvas import Canvas
from coordtui.tui.app.drawing.chart import draw_chart
from coordtui.tui.app.drawing.evidence import interval_bar
from coordtui.tui.app.drawing.legend import spread
from coordtui.tui.app.drawing.palette import DARK, LIGHT
from coordtui.tui.app.live.curves import Chart, Series
from coordtui.tui.plots.limits import Limits, limits_of
from coordtui.tui.plots.timelines import Span
from coordtui.tui.report.figures import Artist

quick = settings(max_examples=40, deadline=None, database=None)
TRIALS = np.arange(1.0, 101)
DOT_ROWS = (0x09, 0x12, 0x24, 0xC0)
"""The bits of each row of dots in a braille character, from the top."""


def curve(name, mean, margin=0.0, style=0):
    mean = mean + 0 * TRIALS
    return Series(name, TRIALS, mean, margin + 0 * TRIALS, 2, mean[-1], style=style)


def drawn(*series, size=(60, 14), front="", limits=Limits(), **options):  # noqa: B008
    canvas = Canvas(*size, DARK)
    plot = draw_chart(canvas, Chart(list(series), [Span(None, 0, 100)], front, limits=limits), **options)
    return canvas, plot, [line.ljust(size[0]) for line in str(canvas).split("\n")]


def depths(lines, x):
    """How many rows below the top edge the middle of each dot in a column is."""
    codes = [(y, ord(line[x]) - 0x2800) for y, line in enumerate(lines) if "⠁" <= line[x] <= "⣿"]
    return [y + (row + 0.5) / 4 for y, code in codes for row, bits in enumerate(DOT_ROWS) if code & bits]


def ticks(lines, plot):
    """Each number beside the chart, with the depth of the middle of its row."""
    labels = (line[: plot.columns[0].start - 1].strip().replace(",", "") for line in lines[: plot.rows.stop - 1])
    return {float(label): y + 0.5 for y, label in enumerate(labels) if label}


@pytest.fixture(autouse=True, scope="module")
def folder():
    """These need none."""


@quick
@given(st.floats(-500, 500), st.floats(0.5, 900), st.integers(4, 40), st.booleans())
def test_a_reader_who_measures_from_the_ticks_finds_every_line_at_its_value(low, extent, height, log):
    low = abs(low) + 1 if log else low
    scale = math.log if log else float
    values = (low, low + 0.37 * extent, low + extent)
    _, plot, lines = drawn(
        curve("a", np.where(TRIALS < 50, *values[:2])), size=(90, height), legend=False, level=("", values[2]), log=log
    )
    (top, top_depth), *_, (bottom, bottom_depth) = (found := ticks(lines, plot)).items()
    rows_per_unit = (bottom_depth - top_depth) / (scale(top) - scale(bottom))

    def expected(value):
        return top_depth + (scale(top) - scale(value)) * rows_per_unit

    assert list(found.values()) == pytest.approx([expected(tick) for tick in found], abs=0.05)
    columns = plot.columns[0]
    for value, x in zip(values, (columns[30], columns[60], columns[30]), strict=True):
        covered = value == values[2] and expected(values[0]) - expected(value) < 1.1  # by the curve, in its row
        found = depths(lines, x) + depths(lines, x + 2)
        assert covered or min(abs(depth - expected(value)) for depth in found) < 0.125 + 0.05


@pytest.mark.parametrize("height", range(5, 24, 3))
def test_a_mean_just_below_zero_is_below_the_zero_line(height):
    _, plot, lines = drawn(curve("a", np.where(TRIALS < 5, -90, -2.12)), size=(60, height), log=False)
    late = [depth for x in plot.columns[0][25::2] for depth in depths(lines, x)]
    assert min(late) > ticks(lines, plot)[0]
    zero_line = lines[int(ticks(lines, plot)[0])]
    assert "●" not in zero_line
    assert "┈" in zero_line[30:]


def test_a_steep_start_runs_off_the_chart_and_is_named_unless_a_scale_is_asked_for():
    series = [curve(name, np.where(TRIALS < 3, -77, end)) for name, end in (("a", -2), ("b", 4))]
    _, plot, lines = drawn(*series)
    assert min(ticks(lines, plot)) > -40
    assert "↓ -77" in lines[plot.rows.stop - 2]
    _, plot, lines = drawn(*series, log=False)
    assert min(ticks(lines, plot)) < -40
    assert "↓" not in "".join(lines)


def test_a_legend_without_room_keeps_the_chosen_curve_and_whole_names():
    _, _, lines = drawn(*(curve(f"number{i}", i, style=i) for i in range(8)), size=(32, 9), front="number7")
    assert all(words in "".join(lines[-3:]) for words in ("number0", "★▸number7", "l: 3 more"))


def test_a_small_clear_difference_does_not_touch_the_zero_line():
    small, large = SimpleNamespace(low=-0.3, mean=-0.2, high=-0.1), SimpleNamespace(low=-10, mean=-5, high=10)
    assert interval_bar(small, [small, large], 13, DARK).plain == "     ●│      "
    assert interval_bar(large, [small, large], 13, DARK).plain == " ───○─┼───── "


def test_a_trial_stands_above_its_tick():
    _, plot, lines = drawn(curve("a", 1.0 * (TRIALS > 60)), size=(54, 11), legend=False, now=40)
    assert plot.columns == [range(4, 54)]
    assert (lines[-1].index("40╵") + 2, lines[4].index("│")) == (4 + 20, 4 + 20)
    assert lines[-1].index("60╵") + 2 == 4 + 30
    assert len(depths(lines, 4 + 30)) > 20


def test_ticks_are_round_and_within_the_limits():
    assert fitted(-0.1, 4.2, 9, Limits()).ticks == (0, 1, 2, 3, 4)
    assert fitted(8, 1100, 7, Limits(), log=True).ticks == (10, 100, 1000)
    assert fitted(0, 1, 11, Limits(0, 1)).ticks == (0, 0.2, 0.4, 0.6, 0.8, 1)


@quick
@given(st.lists(st.floats(), min_size=1, max_size=5), st.integers(0, 60), st.integers(0, 12), st.none() | st.booleans())
def test_any_numbers_can_be_charted(values, width, height, log):
    mean = np.array(values)
    series = [Series(name, np.arange(1.0, len(mean) + 1), mean, np.ones(len(mean)), 2, values[0]) for name in "ab"]
    draw_chart(Canvas(width, height, DARK), Chart(series, [Span(None, 0, len(mean))]), log=log, now=0)


def test_the_band_of_a_share_stops_at_one():
    def shaded_rows(limits):
        canvas, plot, lines = drawn(curve("a", np.minimum(TRIALS / 50, 0.98), 0.4), legend=False, limits=limits)
        shaded = [y for y in plot.rows if any(ink[1] != DARK.background for _, ink in canvas.runs(y))]
        return min(shaded), ticks(lines, plot)[1]

    top, one = shaded_rows(Limits(0, 1))
    assert top >= one
    top, one = shaded_rows(Limits())
    assert top < one


def test_a_usual_range_that_the_mean_passes_cuts_nothing():
    assert Limits(0, 1).kept_by(np.array([0.5, np.nan, 1.5])) == Limits(0, math.inf)


@pytest.mark.parametrize("size", [(32, 12), (68, 20)])
def test_six_curves_are_named_at_their_ends_in_order_and_a_click_on_a_name_finds_one(size):
    names = ["full", "base", "belief", "sound", "both", "noise"]
    ends = [3, 9, 3.1, 1, 2.9, 6]
    series = [curve(name, TRIALS * end, style=i) for i, (name, end) in enumerate(zip(names, ends, strict=True))]
    _, plot, lines = drawn(*series, size=size, front="sound", log=False)
    beside = [line[plot.columns[0].stop :].split() for line in lines[: plot.rows.stop]]
    assert ["".join(words) for words in beside if words] == ["▲base", "✚noise", "■belief", "●full", "▼both", "◆sound"]
    assert "◆▸sound" in "".join(lines)
    for name in names:
        found = [plot.curve_at(line.index(name), y).label for y, line in enumerate(lines) if name in line]
        assert found == [name, name]


def test_the_chosen_curve_covers_the_others_and_only_it_is_bold():
    for front, style in (("a", 0), ("b", 1)):
        canvas, plot, _ = drawn(curve("a", TRIALS), curve("b", TRIALS, style=1), curve("c", -TRIALS), front=front)
        dotted = {ink for y in plot.rows for text, ink in canvas.runs(y) if "⠁" <= text[0] <= "⣿"}
        assert {colour for colour, _, bold in dotted if bold} == {DARK.line_of(style, dim=False)}
        assert {colour for colour, _, bold in dotted if not bold} == {DARK.line_of(0, dim=True)}


def test_labels_that_crowd_share_the_rows_around_them():
    assert spread([0.2, 4.4, 4.5, 4.6, 9.8, 9.9], 10) == [0, 3, 4, 5, 8, 9]


@pytest.fixture(scope="module")
def coins():
    text = """
    agents.a.actions.x = [0, 1]
    transition.done = true
    experiment = { runs = 3, trials = 4 }
    conditions = { one = {}, two = {} }
    metrics.heads = { last = "a.x == 1" }
    metrics.side = { last = "a.x" }
    metrics.stated = { last = "a.x", range = [-1, 5] }
    """
    return coordtui.run(coordtui.load("coins.toml", text=text), plain=True)


def test_a_metric_has_the_limits_that_it_states_or_that_a_share_has(coins):
    found = [limits_of(coins.cells[0], name) for name in ("heads", "side", "stated", "truncated")]
    assert found == [(0, 1), (-math.inf, math.inf), (-1, 5), (0, 1)]


def test_the_report_has_the_app_s_colours_and_its_bands_keep_to_the_limits(coins, monkeypatch):
    sheets = []
    monkeypatch.setattr(Sheet, "savefig", lambda sheet, *_, **__: sheets.append(sheet))
    for metric in ("heads", "side"):
        Artist().draw(Figure(metric=metric), coins.cells)
    share, number = sheets[0].axes[0], sheets[-1].axes[0]
    assert [line.get_color().lower() for line in share.lines] == [DARK.curve(0), LIGHT.curve(1)]
    assert tuple(share.dataLim.intervaly) == (0, 1)
    assert number.dataLim.intervaly[1] > 1


def test_no_name_is_cut_and_no_numbers_run_together_at_any_width():
    for width in range(24, 80, 3):
        _, _, lines = drawn(curve("no sound", 1), curve("independent", 2, style=1), size=(width, 14), legend=False)
        assert "…" not in "".join(lines)
        assert not re.search(r"trial 0 \d", lines[-1])
