import re
import shutil
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure as Sheet
from scipy import stats

import coordtui
from coordtui.engine.evidence.model import Figure
from coordtui.plugins.storage.folder import open_results
from coordtui.plugins.storage.resume import cells_with_environments
from coordtui.tui.cli import main
from coordtui.tui.optima import Optima
from coordtui.tui.report import marks, panels
from coordtui.tui.report.figures import Artist
from coordtui.tui.report.page import write_report

ODD = "<b>$x^{$</b> & ../é"
GAME = f"""
title = "{ODD}"
description = "<script>alert(1)</script>"
parameters.pay = 3
agents.a.actions.move = [0, 1]
transition.done = true
reward.all = "pay * a.move"
experiment = {{ runs = 8, trials = 20, final = 10 }}
conditions."{ODD}".learner.epsilon = 1
conditions._keen.learner = {{ initial = 5, alpha = 1 }}
replication.note = "Calibrated."
claims.keen = {{ says = "<i>Keen</i> earns most.", metric = "return", condition = "_keen", above = "{ODD}" }}
"""
COIN = """agents: 1
discount: 1
values: reward
states: 1
start:
uniform
actions:
2
observations:
1
T: * :
identity
O: * :
uniform
R: 1 : * : * : * : 7
"""


class Read(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, name, attributes):
        self.tags.append((name, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def all(self, name, attribute):
        return [attributes[attribute] for each, attributes in self.tags if each == name]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "results"
    coordtui.run(coordtui.load("game.toml", text=GAME), out=folder, plain=True)
    assert main(["report", str(folder), "--rises-to", "return=3"]) == 0
    return folder


def test_the_page_needs_no_other_file_and_each_figure_is_also_svg_pdf_and_png(folder):
    page = Read(folder / "report.html")
    assert not {"script", "link", "iframe"} & {name for name, _ in page.tags}
    files = [href for href in page.all("a", "href") if not href.startswith("#")]
    kinds = ("svg", "pdf", "png")
    assert files == [f"figures/{name}.{kind}" for name in ("01-return", "02-return-final") for kind in kinds]
    for source, svg, pdf, png in zip(page.all("img", "src"), files[::3], files[1::3], files[2::3], strict=True):
        assert (folder / png).read_bytes().startswith(b"\x89PNG")
        assert "_keen" in [text.text for text in ElementTree.parse(folder / svg).iterfind(".//{*}text")]
        assert b64decode(source.removeprefix("data:image/svg+xml;base64,")) == (folder / svg).read_bytes()
        assert ElementTree.parse(folder / svg).getroot().tag.endswith("svg")
        assert (folder / pdf).read_bytes().startswith(b"%PDF")
        assert b"/Type3" not in (folder / pdf).read_bytes()


def test_a_users_text_stays_text(folder):
    page = Read(folder / "report.html")
    assert {ODD, "<script>alert(1)</script>", "<i>Keen</i> earns most."} <= set(page.texts)
    assert "_keen" in (folder / "figures/01-return.svg").read_text()  # Matplotlib hides such labels if it can


def test_the_page_has_the_numbers_the_verdict_the_optimum_and_the_methods(folder):
    texts, results = Read(folder / "report.html").texts, open_results(folder)
    low, high = stats.ttest_rel(results["_keen"].final("return"), results[ODD].final("return")).confidence_interval()
    assert {f"{low:#.3g} to {high:#.3g}", "✓ holds", "Calibrated.", "Time until return rises to 3"} <= set(texts)
    assert any("2 cells, each of 8 runs of 20 trials" in text and results.digest in text for text in texts)
    assert "optimum 3" in (folder / "figures/01-return.svg").read_text()


def test_a_report_can_be_made_again_and_the_run_still_extended(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    assert main(["report", str(copy), "--rises-to", "return=3"]) == 0
    assert (copy / "report.html").read_bytes() == (folder / "report.html").read_bytes()
    assert coordtui.run(coordtui.load("game.toml", text=GAME, runs=9), out=copy, plain=True).reused == 16


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--falls-to", "retrn=1"], 'Did you mean "return"'),
        (["--falls-to", "return"], "METRIC=NUMBER"),
        (["--rises-to", "return=nan"], "METRIC=NUMBER"),
        (["--out", "mine"], "left as it is"),
        (["--out", "mine/report.html"], "is a file"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_lost(folder, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/report.html").write_text("mine")
    assert main(["report", str(folder), *arguments]) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "mine/report.html").read_text() == "mine"


def test_one_run_with_a_wrong_claim_and_a_missing_plugin_still_gets_a_report(scenario, tmp_path):
    text = GAME + 'claims.wrong.metrik = "x"\nmetrics.huge.mean = "1e99 * a.move"'
    results = coordtui.run(scenario(text, runs=1), plain=True)
    for cell in results.cells:
        cell.document["learner"]["use"] = "not-installed"
    texts = Read(write_report(results, tmp_path)).texts
    assert "too few runs" in texts
    assert any('Did you mean "metric"' in text for text in texts)


def test_an_environments_file_gives_the_optimum_only_while_it_is_unchanged(tmp_path, small_jobs_plainly):
    (tmp_path / "coin.dpomdp").write_text(COIN)
    settings = {"experiment.max_steps": 2}
    results = coordtui.run(tmp_path / "coin.dpomdp", set=settings, runs=1, trials=2, out=tmp_path / "r", plain=True)
    assert Optima(cells_with_environments(tmp_path / "r"))(results.cells[0]).value == 14
    (tmp_path / "coin.dpomdp").write_text(COIN.replace(": 7", ": 8"))
    assert Optima(cells_with_environments(tmp_path / "r"))(results.cells[0]) is None


def test_a_band_is_students_interval(folder):
    cell = open_results(folder)[ODD]
    figure, ax = Figure(metric="return"), Sheet().subplots()
    marks.curves(ax, panels.arrange(figure, [cell])[0], {"": {"color": "black"}}, figure, ticks=3)
    runs, outline = cell.curves("return")[:, 4], ax.collections[0].get_paths()[0].vertices
    edges = outline[outline[:, 0] == 5, 1]
    assert (edges.min(), edges.max()) == pytest.approx(tuple(stats.ttest_1samp(runs, 0).confidence_interval()))
    assert ax.lines[0].get_ydata() == pytest.approx(cell.curves("return").mean(axis=0))


def test_a_sweep_too_large_for_one_legend_is_split_into_panels(scenario):
    sweep = {"pay,experiment.trials": [[pay, 2 + pay] for pay in range(1, 6)]}
    cells = coordtui.run(scenario(GAME, sweep=sweep, runs=2), plain=True).cells
    figures = panels.usual_figures(cells)
    found = panels.arrange(figures["return"], cells)
    assert [(panel.column, list(panel.series)) for panel in found] == [
        (f"pay={i}", [ODD, "_keen"]) for i in range(1, 6)
    ]
    assert figures["return-final"].along == "pay"
    assert not any(re.match("steps|truncated", name) for name in figures)  # they never vary


def test_a_long_swept_value_is_numbered_in_the_legend_and_spelled_out_in_the_caption(scenario):
    long = ["1 + 0 * (111 + 222 + 333 + 444)", "2 + 0 * (111 + 222 + 333 + 444)"]
    cells = coordtui.run(scenario(GAME, conditions=["_keen"], sweep={"pay": long}, runs=2), plain=True).cells
    drawing = Artist().draw(Figure(metric="steps"), cells)
    assert b"pay=#2" in drawing.svg
    assert f"#2 is {long[1]}." in drawing.caption


def test_a_cell_whose_learner_was_replaced_still_has_its_optimum(scenario):
    text = """
    agents.a.actions.pick = [0, 1]
    transition.done = true
    reward.all = "3 * a.pick"
    learner = { use = "hysteretic", beta = 0.1 }
    conditions.plain.learner.use = "q"
    """
    assert Optima()(coordtui.run(scenario(text, runs=1, trials=2), plain=True)["plain"]).value == 3


def test_the_command_says_where_the_figures_are(folder, tmp_path, capsys):
    assert main(["report", str(folder), "--out", str(tmp_path / "page")]) == 0
    assert f"Its figures are in {tmp_path / 'page/figures'}" in capsys.readouterr().out
