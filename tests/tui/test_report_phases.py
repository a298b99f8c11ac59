"""The figures, tables and methods of a report on phases."""

import re
from html import unescape

import pytest
from matplotlib.figure import Figure as Sheet

import coordtui
from coordtui.engine.evidence import Figure
from coordtui.tui.cli import main
from coordtui.tui.report import marks, matrices, methods, panels, tables
from coordtui.tui.report.figures import Artist
from coordtui.tui.report.page import write_report

STUDY = """
parameters = { a = 1, b = 1 }
agents = { first.actions.x = [0, 1], second.actions.x = [0, 1] }
states.mine = { per = "first", from = 0, to = 999, keep = true }
transition.done = "step == 2"
experiment.runs = 3
metrics.score.last = "a * b + first.mine"
[phases]
train.trials = 8
"<$x^{$>" = { after = "train", trials = 4, learner.learns = false }
cross = { after = "train", like = "<$x^{$>", trials = 1, agents.second.from_run = "others" }
probe = { after = "train", trials = 1, metrics.path = { use = "trace", of = "[step, 10 * step]", steps = 4 } }
"""
ODD = "<$x^{$>"
BLACK = {"": {"color": "black"}}


@pytest.fixture(scope="module")
def results():
    return coordtui.run(coordtui.load("study.toml", text=STUDY), plain=True)


@pytest.fixture(scope="module")
def page(results, tmp_path_factory):
    return unescape(write_report(results, tmp_path_factory.mktemp("report")).read_text(encoding="utf-8"))


def test_a_trace_is_one_figure_and_has_no_table(page):
    assert re.findall(r"figures/\d+-([\w-]+)\.svg", page) == ["score", "score-final", "score-cross-play", "path"]
    assert "path.0.1" not in page


def test_the_methods_speak_of_each_phase(page):
    (train, frozen, cross, _) = re.findall(r"<p>The phase (.*?)</p>", page)
    assert train.startswith('"train" comes first. It has 3 runs of 8 trials')
    assert ("frozen" in train, "frozen" in frozen) == (False, True)
    assert all(words in cross for words in ('learned in "train"', "6 runs of 1 trial,", "ordered pair", "no curve"))
    assert f'The diagonal is self-play, in the phase "{ODD}".' in page


def test_phases_lie_end_to_end_and_those_of_one_trial_are_left_out(results):
    figure, ax = Figure(metric="score"), Sheet().subplots()
    (panel,) = panels.arrange(figure, results.cells)
    marks.curves(ax, panel, BLACK, figure, ticks=6)
    train, test, boundary = (line.get_xdata() for line in ax.lines)
    assert [*train, *test] == pytest.approx([trial / 12 for trial in range(1, 13)])
    assert boundary == pytest.approx([8 / 12] * 2)
    assert [text.get_text() for text in ax.texts] == ["train", ODD]


def test_each_branch_has_a_panel(scenario):
    cells = coordtui.run(scenario(STUDY, set={"phases.probe.trials": 2}), plain=True).cells
    found = panels.arrange(Figure(metric="score"), cells)
    assert [panel.branch for panel in found] == [("train", ODD), ("train", "probe")]
    apart = panels.arrange(Figure(metric="score", columns=["phase"]), cells)
    assert [panel.column for panel in apart] == ["train", ODD, "probe"]


def test_a_curve_that_has_ended_goes_on_as_far_as_those_beside_it(scenario):
    options = {"set": {"phases.train.until": "trial == a"}, "sweep": {"a": [1, 4]}, "phases": ["train"]}
    figure, ax = Figure(metric="score"), Sheet().subplots()
    (panel,) = panels.arrange(figure, coordtui.run(scenario(STUDY, **options), plain=True).cells)
    marks.curves(ax, panel, dict.fromkeys(panel.series, BLACK[""]), figure, ticks=6)
    assert [line.get_xdata().tolist() for line in ax.lines] == [[1, 2, 3, 4, 5]] * 2


def test_a_stated_figure_of_a_trace_goes_along_the_steps(results):
    figure, ax = panels.completed(Figure(metric="path"), results.cells), Sheet().subplots()
    (panel,) = panels.arrange(figure, results.cells)
    marks.traces(ax, panel, dict.fromkeys(panel.series, BLACK[""]), ticks=6)
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[0, 0], [1, 1], [2, 2]], [[0, 0], [1, 10], [2, 20]]]


def test_a_heat_map_of_the_one_condition_and_phase_that_has_it(scenario):
    text = STUDY + 'last = { after = "train", trials = 1, metrics.product.last = "a * b" }\n'
    text += "[conditions]\nplain = {}\nmap.sweep = { a = [1, 2, 3], b = [1, 10] }"
    cells = coordtui.run(scenario(text, phases=["last"], runs=1), plain=True).cells
    figure, sheet = panels.usual_figures(cells)["product-sweep-heat-map"], Sheet()
    (panel,) = panels.arrange(figure, cells)
    matrices.heat_maps(sheet, [sheet.subplots()], [panel], figure, "product", {})
    ax, bar = sheet.axes
    assert ax.collections[0].get_array().tolist() == [[1, 2, 3], [10, 20, 30]]
    assert (panel.column, ax.get_xlabel(), ax.get_ylabel(), bar.get_ylim()) == ("map, last", "a", "b", (1, 30))


@pytest.mark.parametrize(
    ("stated", "reason"),
    [
        ({"kind": "trace"}, 'use = "trace"'),
        ({"kind": "heat-map"}, "a sweep of two keys"),
        ({"kind": "cross-play", "phase": "train"}, 'from_run = "others"'),
    ],
)
def test_a_figure_that_has_nothing_to_draw_says_what_it_needs(results, stated, reason):
    with pytest.raises(coordtui.InputError, match=reason):
        Artist().draw(Figure(metric="score", **stated), results.cells)


@pytest.mark.parametrize(
    "stated",
    [{"along": "a"}, {"kind": "heat-map", "along": ["a", "a"]}, {"kind": "final", "along": ["a", "b"]}],
)
def test_a_figure_cannot_go_along_just_anything(stated):
    with pytest.raises(ValueError, match="along"):
        Figure(metric="score", **stated)


def test_steps_that_were_not_recorded_are_refused_as_the_axis(scenario, tmp_path, capsys):
    for name, every, status in (("all", False, 0), ("some", 2, 2)):
        study = scenario(STUDY.partition("[phases]")[0], trials=4, set={"experiment.evaluate_every": every})
        coordtui.run(study, plain=True, out=tmp_path / name)
        assert main(["report", str(tmp_path / name), "--along", "steps"]) == status
    assert "score, over steps." in (tmp_path / "all/report.html").read_text(encoding="utf-8")
    assert 'last = "total_steps"' in capsys.readouterr().err


def test_the_time_to_end_counts_the_runs_that_never_did(scenario):
    options = {"set": {"phases.train.until": "trial == a"}, "sweep": {"a": [4, 99]}, "phases": ["train"]}
    results = coordtui.run(scenario(STUDY, **options), plain=True)
    rows = [re.findall(r"<td[^>]*>([^<]*)", row) for row in tables.endings(results).split("<tr>")[2:]]
    assert [(row[1], row[3]) for row in rows] == [("100%", "5"), ("0%", "not reached")]
    assert "at most 8 trials" in methods.experiment(results)


def test_a_stated_figure_of_one_trial_shows_final_values(results):
    assert panels.completed(Figure(metric="score", phase="probe"), results.cells).kind == "final"
