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
from coordtui.tui.report.phase_axis import PhaseAxis, name_phases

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


def drawn(cells, **stated):
    figure, ax = Figure(metric="score", **stated), Sheet().subplots()
    (panel,) = panels.arrange(figure, cells)
    marks.curves(ax, panel, dict.fromkeys(panel.series, BLACK[""]), figure, ticks=6)
    return ax


def phases_by_series(panel):
    return {name: [line.cell.phase for line in lines] for name, lines in panel.series.items()}


def test_branches_share_a_panel_and_what_they_share_is_drawn_once(scenario):
    text = STUDY + 'later = { after = "probe", trials = 4 }'
    cells = coordtui.run(scenario(text, set={"phases.probe.trials": 2}), plain=True).cells
    (panel,) = panels.arrange(Figure(metric="score"), cells)
    assert phases_by_series(panel) == {"": ["train"], ODD: [ODD], "probe": ["probe", "later"]}
    ends = [line.get_xdata()[-1] * 16 for line in drawn(cells).lines[:4]]
    assert ends == pytest.approx([8, 12, 10, 16])
    apart = panels.arrange(Figure(metric="score", columns=["phase"]), cells)
    assert [panel.column for panel in apart] == ["train", ODD, "probe", "later"]


def test_with_a_sweep_each_branch_has_a_panel_unless_none_is_asked_for(scenario):
    cells = coordtui.run(scenario(STUDY, set={"phases.probe.trials": 2}, sweep={"a": [1, 2]}), plain=True).cells
    found = panels.arrange(panels.usual_figures(cells)["score"], cells)
    assert [panel.branch for panel in found] == [("train", ODD), ("train", "probe")]
    for key in ("rows", "columns"):
        (panel,) = panels.arrange(Figure(metric="score", **{key: []}), cells)
        assert list(panel.series)[:3] == ["a=1", f"a=1, {ODD}", "a=1, probe"]


def test_a_phases_title_labels_it_in_full_and_is_not_the_studys(scenario):
    long = "A test with the partner that was there from the very first trial"
    study = scenario(STUDY, set={"title": "Study", "phases.train.title": "Training", "phases.probe.title": long})
    cells = coordtui.run(study, plain=True).cells
    assert study.title == "Study"
    assert [text.get_text() for text in drawn(cells).texts] == ["Training", ODD]
    (panel,) = panels.arrange(Figure(metric="score", kind="final"), cells)
    assert set(panel.series) == {"Training", ODD, "cross", long}
    ax = Sheet().subplots()
    name_phases(ax, [long, "test_swapped"], [(0, 0.85), (0.85, 1)], inches=4)
    assert [text.get_text().split() for text in ax.texts] == [long.split(), ["test_", "swapped"]]
    assert "\n" in ax.texts[0].get_text()


def test_each_phase_ends_in_a_tick_with_its_length():
    ax = Sheet().subplots()
    PhaseAxis({0: 1000, 1: 610, 2: 100}, log=False).mark(ax, ["a", "b", "c"], inches=4.6)
    ticks = dict(zip((ax.get_xticks() * 2010).round(), (text.get_text() for text in ax.get_xticklabels()), strict=True))
    assert {0: "0", 1000: "1,000", 1610: "610", 2010: "100"}.items() <= ticks.items()
    assert (list(ticks.values()).count("0"), "600" in ticks.values()) == (1, False)


def test_a_curve_of_stretches_starts_with_its_phase(scenario):
    cells = coordtui.run(scenario(STUDY, set={"experiment.record": 2}), plain=True).cells
    assert drawn(cells).lines[1].get_xdata() * 12 == pytest.approx([9, 10, 12])


def test_smoothing_keeps_within_each_phase_and_is_in_the_caption(scenario):
    cells = coordtui.run(scenario(STUDY, set={"metrics.score.last": "6 * (trial % 2)"}), plain=True).cells
    train, test, _ = (list(line.get_ydata()) for line in drawn(cells, smooth=3).lines)
    assert (train, test) == ([0, 2, 4, 2, 4, 2, 4, 6], [0, 2, 4, 6])
    assert "moving mean of 3 trials" in Artist().draw(Figure(metric="score", smooth=3), cells).caption
    with pytest.raises(ValueError, match="smooth"):
        Figure(metric="score", kind="final", smooth=3)


def test_report_draws_the_stated_figures_and_new_labels_need_no_new_runs(scenario, tmp_path, capsys):
    text = STUDY.partition("cross =")[0]
    coordtui.run(scenario(text), plain=True, out=tmp_path / "out")
    text = text.replace("train.trials = 8", 'train = { trials = 8, title = "Training" }')
    text += '[replication.figures]\nmine = { metric = "score", label = "Points won" }'
    assert coordtui.run(scenario(text), plain=True, out=tmp_path / "out").reused == 6
    assert main(["report", str(tmp_path / "out"), "--smooth", "3"]) == 0
    svg = (tmp_path / "out/figures/01-mine.svg").read_text(encoding="utf-8")
    assert (">Points won<" in svg, ">Training<" in svg) == (True, True)
    assert "moving mean of 3 trials" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert main(["report", str(tmp_path / "out"), "--smooth", "0"]) == 2
    assert "--smooth 0" in capsys.readouterr().err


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
