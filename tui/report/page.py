"""Writes `report.html`, which needs no other file, and each figure beside it as SVG, PDF and PNG."""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from importlib import resources
from importlib.metadata import version
from pathlib import Path

from attrs import Factory, define, evolve

from coordtui.engine import Cell, InputError, Results, ScenarioError, atomically, user_path, verdicts
from coordtui.engine.evidence import Figure, family, listed, stated_with, unknown_metric
from coordtui.engine.scenario import STANDARD_METRICS
from coordtui.plugins.replication.protocol import Findings
from coordtui.plugins.storage.outputs import check_report_folder
from coordtui.tui.explaining.glossary import Term
from coordtui.tui.optima import Optima
from coordtui.tui.plots.curves import steps_taken
from coordtui.tui.plots.timelines import has_curve
from coordtui.tui.plots.traces import is_trace

from . import methods, overview, tables
from .figures import Artist
from .markup import Html, folded, joined, number, paragraphs, tag
from .panels import usual_figures
from .thresholds import Threshold

SIGNATURE = tag("meta", name="generator", content="coordtui")
MOST_LABELS = 30
"""A metric that reports more numbers than this gets a figure and no table."""


def write_report(
    results: Results,
    folder: str | Path,
    *,
    cells: Iterable[Cell] = (),
    thresholds: Sequence[Threshold] = (),
    along: str = "trials",
    smooth: int = 1,
) -> Path:
    """Returns the page's path. Only a scenario with an environment needs its `cells`, for its optimum to be drawn."""
    metrics = _metrics(results)
    if not metrics:
        raise InputError("these results hold no finished run yet.")
    for threshold in thresholds:
        if threshold.metric not in metrics:
            raise InputError(unknown_metric(threshold.metric, metrics, ()).reason)
    if along == "steps":
        for cell in (cell for cell in results.cells if cell.runs and has_curve(cell)):
            steps_taken(cell)  # refuses now if they are not known
    page, judged = Page(user_path(folder), results.title or "Results"), []
    optima, metadata = page.consider(cells), results.metadata
    preface = tag("header", paragraphs(results.description)), overview.finding(results, optima), _cautions(results)
    page.section("The task", overview.task_and_key(results, optima))
    try:
        if judged := verdicts(None, results):
            page.section("Claims", _note(stated_with(results).replication.note), tables.claims(judged))
    except ScenarioError as error:  # `run` does not read the claims, so this is the first that is known of it
        page.section("Claims", _warning(f"They cannot be judged: {error}"))
    if stated := _stated_figures(page, results, smooth):
        page.section("The study's figures", *stated)
    figures = {key: _smoothed(figure, smooth) for key, figure in usual_figures(results.cells, along).items()}
    constant = []
    for name in _families(metrics):
        drawn = [page.figure(key, figure, results) for key, figure in figures.items() if figure.metric == name]
        timed = [tables.times(results, each) for each in thresholds if each.metric in family(name, metrics)]
        if drawn or timed:
            term = Term(name, metadata.metric(name))
            page.section(term.title, paragraphs(term.meaning), *drawn, _numbers(results, name, shown=True), *timed)
        else:
            constant.append(f"{name} is {number(_any_value(results, name))}")
    if endings := tables.endings(results):
        page.section("When the runs end", endings)
    if constant:
        page.section("What never varies", tag("p", f"At every point of every run, {' and '.join(constant)}."))
    page.section("Methods", methods.experiment(results), page.statistics(claims=bool(judged)))
    return page.write(*preface)


def write_replication(findings: Findings, folder: str | Path) -> Path:
    plan, stated = findings.plan, findings.plan.stated
    page = Page(user_path(folder), f"{plan.study.title}: a replication")
    if findings.verdicts:
        page.section("Claims", tables.claims(findings.verdicts))
    if first := next(iter(findings.results), None):
        page.section("The task", overview.task_and_key(findings.results[first], Optima(plan.parts[first].cells)))
    for name, results in findings.results.items():
        part, optima = stated.parts[name], page.consider(plan.parts[name].cells)
        body = [
            paragraphs(part.note),
            Html() if part.survival else overview.finding(results, optima),
            _cautions(results),
        ]
        figures = {key: figure for key, figure in stated.figures.items() if stated.part_of(figure) == name}
        if not (stated.figures or part.survival):
            figures = {f"{name}-{key}": figure for key, figure in usual_figures(results.cells).items()}
        body += [page.figure(key, figure, results) for key, figure in figures.items()]
        if part.survival:
            among = part.survival.among
            body.append(tables.survival(findings.survival[name], among.says or "the means qualify" if among else ""))
        else:
            body += [_numbers(results, metric, shown=False) for metric in _families(_metrics(results))]
            body.append(tables.endings(results))
        for claim in (claim for claim in stated.claims.values() if stated.part_of(claim) == name):
            for value, falling in ((claim.falls_to, True), (claim.rises_to, False)):
                timed = () if value is None else (Threshold(metric, value, falling) for metric in listed(claim.metric))
                body += [table for each in timed if (table := tables.times(results, each)) not in body]
        page.section(part.title or ("Results" if len(stated.parts) == 1 else name), *body)
    described = [
        joined([tag("h3", stated.parts[name].title or name), methods.experiment(results)])
        for name, results in findings.results.items()
    ]
    page.section("Methods", *described, tag("h3", "Statistics"), page.statistics(claims=True))
    return page.write(*_preface(findings))


def whereabouts(page: Path) -> str:
    """Returns the lines that say where a report and its figures are."""
    text = f"The report is {page}"
    if (figures := page.parent / "figures").is_dir():
        text += f"\nIts figures are in {figures}, as SVG, PDF and PNG."
    return text


def check_folder(folder: str | Path) -> None:
    """Raises `InputError` unless a report may be written in a folder. It replaces an earlier one, and nothing else."""
    folder = user_path(folder)
    check_report_folder(folder)
    path = folder / "report.html"
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the report.")
    if path.exists() and not (path.is_file() and SIGNATURE.encode() in path.read_bytes()[:400]):
        raise InputError(f"{path} is not a report of coordtui's, so it is left as it is. Name another folder.")


@define
class Page:
    """A report that is being put together. Nothing is written until everything is drawn."""

    folder: Path
    title: str
    _sections: list[tuple[str, Html]] = Factory(list)
    _files: dict[str, bytes] = Factory(dict)
    _artist: Artist = Factory(Artist)
    _any_optimum: bool = False

    def __attrs_post_init__(self) -> None:
        check_folder(self.folder)

    def consider(self, cells: Iterable[Cell]) -> Optima:
        """Takes the cells whose optima are drawn in the figures that follow, and returns those optima."""
        self._artist.reference = Optima(cells)
        return self._artist.reference

    def section(self, title: str, *children: Html) -> None:
        self._sections.append((title, joined(children)))

    def figure(self, name: str, figure: Figure, results: Results) -> Html:
        try:
            drawing = self._artist.draw(figure, results.cells)
        except (InputError, ValueError) as error:  # a label that was never reported, or numbers that fit no axis
            return _warning(f'The figure "{name}" is missing: {getattr(error, "reason", error)}')
        self._any_optimum |= any(self._artist.reference.found.values())
        count, links = len(self._files) // 3 + 1, []
        for kind, content in (("svg", drawing.svg), ("pdf", drawing.pdf), ("png", drawing.png)):
            file = f"figures/{count:02}-{re.sub(r'[^A-Za-z0-9_]+', '-', name)[:60].strip('-')}.{kind}"
            self._files[file] = content
            links += [Html(" "), tag("a", kind.upper(), href=file)]
        source = f"data:image/svg+xml;base64,{b64encode(drawing.svg).decode()}"
        image = tag("img", src=source, alt=figure.caption or name, width=str(round(124 * drawing.inches)))
        return tag("figure", image, tag("figcaption", tag("b", f"Figure {count}. "), drawing.caption, *links))

    def statistics(self, claims: bool) -> Html:
        texts = [methods.STATISTICS, methods.CLAIMS if claims else "", methods.REFERENCE if self._any_optimum else ""]
        return paragraphs("\n\n".join(texts))

    def write(self, *preface: Html) -> Path:
        style = Html(resources.files(__package__).joinpath("style.css").read_text(encoding="utf-8"))
        viewport = tag("meta", name="viewport", content="width=device-width, initial-scale=1")
        metas = tag("meta", charset="utf-8"), SIGNATURE, viewport
        head = tag("head", *metas, tag("title", self.title), tag("style", style))
        contents = tag("nav", *(tag("a", title, href=f"#s{i}") for i, (title, _) in enumerate(self._sections)))
        sections = [
            tag("section", tag("h2", title), body, id=f"s{i}") for i, (title, body) in enumerate(self._sections)
        ]
        footer = tag("footer", f"Made with coordtui {version('coordtui')}.")
        body = tag("body", tag("h1", self.title), *preface, contents, *sections, footer)
        self._files["report.html"] = f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n".encode(errors="replace")
        for name, content in self._files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomically(path) as file:
                file.write(content)
        return self.folder / "report.html"


def _stated_figures(page: Page, results: Results, smooth: int) -> list[Html]:
    """Returns the figures that were stored with some results. Those that name a part are left to `replicate`."""
    try:
        figures = stated_with(results).figures
    except ScenarioError as error:
        return [_warning(f"They cannot be drawn: {error}")] if "figures" in error.path else []
    return [page.figure(key, _smoothed(figure, smooth), results) for key, figure in figures.items() if not figure.part]


def _smoothed(figure: Figure, smooth: int) -> Figure:
    """Returns a figure whose curves have this moving mean, unless it states its own."""
    return evolve(figure, smooth=smooth) if figure.kind == "curves" and figure.smooth == 1 else figure


def _metrics(results: Results) -> list[str]:
    return list(dict.fromkeys(metric for cell in results.cells for metric in cell.metrics))


def _families(metrics: list[str]) -> list[str]:
    """Returns the metrics' names without labels. The scenario's own come before those that are always there."""
    names = dict.fromkeys(metric.partition(".")[0] for metric in metrics)
    return sorted(names, key=lambda name: name in STANDARD_METRICS)


def _any_value(results: Results, name: str) -> float:
    return next(float(cell.final(metric)[0]) for cell in results.cells for metric in family(name, cell.metrics))


def _numbers(results: Results, name: str, shown: bool) -> Html:
    if not (metrics := _tabled(results, name)):
        return Html()
    summary = tables.summary(results, metrics)
    differences = joined(tables.differences(results, metric) for metric in metrics)
    if shown and len(metrics) * len(results.cells) <= tables.LONG:
        return joined([summary, differences])
    term = Term(name, results.metadata.metric(name))
    return folded(f"Final values of {term.title}", Html() if shown else paragraphs(term.meaning), summary, differences)


def _tabled(results: Results, name: str) -> list[str]:
    """Returns the labelled numbers of a metric that tables give. A trace, or one with too many, has only a figure."""
    metrics = family(name, _metrics(results))
    return [] if len(metrics) > MOST_LABELS or any(is_trace(cell, name) for cell in results.cells) else metrics


def _cautions(results: Results) -> Html:
    """Returns a box on why figures or intervals are missing, for the metrics that have tables."""
    metrics = [metric for name in _families(_metrics(results)) for metric in _tabled(results, name)]
    notes = results.notes(metrics, curves=True)
    return _warning("\n\n".join(notes)) if notes else Html()


def _warning(text: str) -> Html:
    return tag("aside", paragraphs(text), class_="warning")


def _preface(findings: Findings) -> list[Html]:
    plan, replication = findings.plan, findings.plan.stated.replication
    preface = [tag("header", paragraphs(f"{plan.study.description}\n\n{replication.source}"))]
    if plan.cautions:
        preface.append(_warning("\n\n".join(plan.cautions)))
    return [*preface, _note(replication.note)]


def _note(text: str) -> Html:
    return tag("aside", paragraphs(text)) if text else Html()
