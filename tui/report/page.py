"""Writes `report.html`, which needs no other file, and each figure beside it as SVG and PDF."""

import re
from base64 import b64encode
from collections.abc import Sequence
from importlib import resources
from importlib.metadata import version
from pathlib import Path
from time import monotonic

from attrs import Factory, define

from coordtui.engine.errors import InputError, ScenarioError
from coordtui.engine.evidence.claims import verdicts
from coordtui.engine.evidence.curves import Threshold
from coordtui.engine.evidence.model import Figure, listed
from coordtui.engine.evidence.protocol import Findings
from coordtui.engine.evidence.selection import family, unknown_metric
from coordtui.engine.exact.reference import Reference, reference
from coordtui.engine.running.results import CellResult, Results
from coordtui.engine.scenario.study import Study

from . import methods, tables
from .figures import Artist
from .markup import Html, folded, joined, paragraphs, tag
from .panels import usual_figures

SIGNATURE = tag("meta", name="generator", content="coordtui")
SOLVING_SECONDS = 4.0
"""For all the optima of a page together."""
MOST_LABELS = 30
"""A metric that reports more numbers than this gets a figure and no table."""
QUICK = "This is a quick look, with fewer runs or trials than the protocol asks for. Do not quote its verdicts."


def write_report(
    results: Results, folder: str | Path, *, study: Study | None = None, thresholds: Sequence[Threshold] = ()
) -> Path:
    """Returns the page's path. With `study` it also has the claims, the optimum and the full methods."""
    metrics = _metrics(results)
    if not metrics:
        raise InputError("these results hold no finished run yet.")
    for threshold in thresholds:
        if threshold.metric not in metrics:
            raise InputError(unknown_metric(threshold.metric, metrics, ()).reason)
    page = Page(Path(folder), study.title if study else results.title)
    page.study = study
    if study and (judged := verdicts(study, results)):
        page.section("Claims", tables.claims(judged))
    figures = usual_figures(results.cells)
    for name in _families(metrics):
        drawn = [page.figure(key, figure, results) for key, figure in figures.items() if figure.metric == name]
        timed = [tables.times(results, each) for each in thresholds if each.metric in family(name, metrics)]
        page.section(name, *drawn, _numbers(results, name, shown=True), *timed)
    page.section("Methods", methods.experiment(results, study), page.statistics(claims=bool(study and judged)))
    return page.write(paragraphs(study.description if study else ""))


def write_replication(findings: Findings, folder: str | Path) -> Path:
    plan, stated = findings.plan, findings.plan.stated
    page = Page(Path(folder), f"{plan.study.title}: a replication")
    if findings.verdicts:
        page.section("Claims", tables.claims(findings.verdicts))
    for name, results in findings.results.items():
        part, page.study = stated.parts[name], plan.parts[name]
        body = [paragraphs(part.note)]
        figures = {key: figure for key, figure in stated.figures.items() if stated.part_of(figure) == name}
        if not (stated.figures or part.survival):
            figures = {f"{name}-{key}": figure for key, figure in usual_figures(results.cells).items()}
        body += [page.figure(key, figure, results) for key, figure in figures.items()]
        if part.survival:
            among = part.survival.among
            body.append(tables.survival(findings.survival[name], among.says or "the means qualify" if among else ""))
        else:
            body += [_numbers(results, metric, shown=False) for metric in _families(_metrics(results))]
        for claim in (claim for claim in stated.claims.values() if stated.part_of(claim) == name):
            for value, falling in ((claim.falls_to, True), (claim.rises_to, False)):
                timed = () if value is None else (Threshold(metric, value, falling) for metric in listed(claim.metric))
                body += [table for each in timed if (table := tables.times(results, each)) not in body]
        page.section(part.title or ("Results" if len(stated.parts) == 1 else name), *body)
    described = [
        joined([tag("h3", stated.parts[name].title or name), methods.experiment(results, plan.parts[name])])
        for name, results in findings.results.items()
    ]
    page.section("Methods", *described, tag("h3", "Statistics"), page.statistics(claims=True))
    return page.write(*_preface(findings))


def check_folder(folder: Path) -> None:
    """A report replaces an earlier one, and nothing else."""
    path = folder / "report.html"
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the report.")
    if path.exists() and not (path.is_file() and SIGNATURE.encode() in path.read_bytes()[:400]):
        raise InputError(f"{path} is not a report of coordtui's, so it is left as it is. Name another folder.")


@define
class Page:
    """Nothing is written until everything is drawn."""

    folder: Path
    title: str
    study: Study | None = None
    """Of the results now being drawn."""
    _sections: list[tuple[str, Html]] = Factory(list)
    _files: dict[str, bytes] = Factory(dict)
    _artist: Artist = Factory(lambda self: Artist(self._reference), takes_self=True)
    _references: dict[tuple[Study, str], Reference | None] = Factory(dict)
    _solving: float = 0.0

    def __attrs_post_init__(self) -> None:
        check_folder(self.folder)

    def section(self, title: str, *children: Html) -> None:
        self._sections.append((title, joined(children)))

    def figure(self, name: str, figure: Figure, results: Results) -> Html:
        try:
            drawing = self._artist.draw(figure, results.cells)
        except ScenarioError as error:  # a label that a metric turned out not to report
            return tag("aside", tag("p", f'The figure "{name}" is missing: {error.reason}'), class_="warning")
        number, links = len(self._files) // 2 + 1, []
        for kind, content in (("svg", drawing.svg), ("pdf", drawing.pdf)):
            file = f"figures/{number:02}-{re.sub(r'[^A-Za-z0-9_]+', '-', name)[:60].strip('-')}.{kind}"
            self._files[file] = content
            links += [Html(" "), tag("a", kind.upper(), href=file)]
        source = f"data:image/svg+xml;base64,{b64encode(drawing.svg).decode()}"
        image = tag("img", src=source, alt=figure.caption or name, width=str(round(124 * drawing.inches)))
        return tag("figure", image, tag("figcaption", tag("b", f"Figure {number}. "), drawing.caption, *links))

    def statistics(self, claims: bool) -> Html:
        texts = [methods.STATISTICS, methods.CLAIMS * claims, methods.REFERENCE * any(self._references.values())]
        return paragraphs("\n\n".join(texts))

    def write(self, *preface: Html) -> Path:
        style = Html(resources.files(__package__).joinpath("style.css").read_text(encoding="utf-8"))
        viewport = tag("meta", name="viewport", content="width=device-width, initial-scale=1")
        head = tag(
            "head", tag("meta", charset="utf-8"), SIGNATURE, viewport, tag("title", self.title), tag("style", style)
        )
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
            draft = path.with_name(f".{path.name}.part")  # so that a full disk leaves the earlier report whole
            draft.write_bytes(content)
            draft.replace(path)
        return self.folder / "report.html"

    def _reference(self, result: CellResult) -> Reference | None:
        if self.study is None:
            return None
        if (key := (self.study, result.label)) not in self._references:
            cell = next((cell for cell in self.study.cells if cell.label == result.label), None)
            began, left = monotonic(), min(1.0, SOLVING_SECONDS - self._solving)
            self._references[key] = reference(cell, left) if cell and left > 0 else None
            self._solving += monotonic() - began
        return self._references[key]


def _metrics(results: Results) -> list[str]:
    return list(dict.fromkeys(metric for cell in results.cells for metric in cell.metrics))


def _families(metrics: list[str]) -> list[str]:
    """The scenario's own metrics say most, so they come before those that are always there."""
    always = ("return", "steps", "truncated")
    return sorted(dict.fromkeys(metric.partition(".")[0] for metric in metrics), key=lambda name: name in always)


def _numbers(results: Results, name: str, shown: bool) -> Html:
    metrics = family(name, _metrics(results))
    if len(metrics) > MOST_LABELS:
        return Html()
    summary = tables.summary(results, metrics)
    differences = joined(tables.differences(results, metric) for metric in metrics)
    if shown and len(metrics) * len(results.cells) <= tables.LONG:
        return joined([summary, differences])
    return folded(f"Final values of {name}", summary, differences)


def _preface(findings: Findings) -> list[Html]:
    plan, replication = findings.plan, findings.plan.stated.replication
    preface = [tag("header", paragraphs(f"{plan.study.description}\n\n{replication.source}"))]
    changes = ", ".join(f"{key} = {value}" for key, value in plan.changes.items())
    if warning := QUICK * plan.quick + f"\n\nChanged from the protocol: {changes}." * bool(changes):
        preface.append(tag("aside", paragraphs(warning), class_="warning"))
    return preface + [tag("aside", paragraphs(replication.note))] * bool(replication.note)
