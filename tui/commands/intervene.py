"""Tests whether trained agents use their sound: mutes it, scrambles it, forces each symbol and swaps listeners.

SCENARIO may also be a folder of results. --condition, --phase and --set then choose among its cells.
"""

import json
import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

import numpy as np

from coordtui.engine import Cell, InputError, Metric, Study, Summary, shell_quote, suggest
from coordtui.engine.results import count_units
from coordtui.engine.running import counted, number
from coordtui.engine.scenario import STANDARD_METRICS
from coordtui.plugins.interventions.findings import INTACT, SCRAMBLE, Finding
from coordtui.plugins.interventions.interventions import intervene

from . import options, printing


def add_arguments(parser: ArgumentParser) -> None:
    options.add_scenario(parser)
    add = parser.add_argument
    add("--metric", default="return", metavar="NAME", help="the metric to show (default: return)")
    add("--points", type=int, default=5, metavar="N", help="how many times to stop the training (default: 5)")
    add("--tests", type=int, default=100, metavar="N", help="greedy trials for each intervention (default: 100)")
    add("--workers", type=int, metavar="N", help="threads (default: one for each core)")
    add("--plain", action="store_true", help="do not compile: the same numbers, far more slowly")
    add("--json", action="store_true", help="print one JSON object, with every metric")


def main(given: Namespace) -> None:
    study = _measuring(options.study(given), given.metric)
    settings = {key: getattr(given, key) for key in ("points", "tests", "workers", "plain")}
    with printing.progress_bar(study.title) as progress:
        findings = intervene(study, **settings, progress=progress, notify=printing.note)
    if given.json:
        print(json.dumps({"tests": given.tests, "findings": [each.as_json() for each in findings]}, default=str))
        return
    for finding in findings:
        printing.show(_table(study, finding, given.metric), _verdict(finding, given.metric))
        printing.show(*_left_out(finding), "")
    printing.show(
        f"Each figure is a mean over runs, ± its 95% interval, of {given.tests:,} greedy trials.",
        f"mute, scramble, stranger: the change in {given.metric} with one constant symbol, random symbols, "
        "and another run's listener.",
        "influence: bits from a forced symbol to the listener's action. changed: how often another symbol alters it.",
    )
    if any(cell.scenario.until and cell.scenario.channels for cell in study.cells):
        printing.show("A run that until has ended is tested as it was then, at every later point.")


def _measuring(study: Study, metric: str) -> Study:
    """Returns the study without the phases that lack the metric. Raises `InputError` if any other cell lacks it."""
    known = {cell: _measured_in_each_trial(cell) for cell in study.cells if cell.scenario.channels}
    study = study.only_phases({cell.phase for cell, its in known.items() if cell.phase and metric in its})
    for cell in (cell for cell in study.cells if cell in known and metric not in known[cell]):
        raise InputError(f'--metric: "{metric}" is not measured in each trial.{suggest(metric, known[cell])}')
    return study


def _measured_in_each_trial(cell: Cell) -> list[str]:
    return [*STANDARD_METRICS, *(name for name, its in cell.scenario.metrics.items() if isinstance(its, Metric))]


def _table(study: Study, finding: Finding, metric: str) -> object:
    made = [name for name in finding.scores if name != INTACT]
    runs = counted(finding.runs, "run")
    if (ancestors := count_units(finding.units)) < finding.runs:
        runs += f" from {counted(ancestors, 'ancestor')}"
    title = f"{', '.join(filter(None, [study.title, finding.label]))}: {finding.speaker} to {finding.listener}, {runs}"
    table = printing.table("trials", metric, *made, "influence", "changed", title=title)
    for point, trials in enumerate(finding.trials):
        table.add_row(
            f"{trials:,}",
            _figure(finding.score(INTACT, metric, point)),
            *(_figure(finding.change(name, metric, point), signed=True) for name in made),
            _figure(finding.summary(finding.influence[:, point])),
            f"{finding.summary(finding.changed[:, point]).mean:.0%}",
        )
    return table


def _figure(summary: Summary, *, signed: bool = False) -> str:
    """Returns the mean, and half the width of its interval if it has one."""
    mean = f"+{number(summary.mean, 3)}" if signed and summary.mean > 0 else number(summary.mean, 3)
    return f"{mean} ±{number(summary.high - summary.mean, 2)}" if math.isfinite(summary.high) else mean


def _left_out(finding: Finding) -> Iterator[str]:
    """Yields a line about each figure that cannot be told for this listener."""
    listener = finding.listener
    if np.isnan(finding.influence).any():
        yield f"No influence: it compares steps that differ only in the sound, and {listener} sees a real number."
    if np.isnan(finding.unfamiliar).any():
        yield (
            f"Not checked: whether other symbols are merely unfamiliar to {listener}, "
            "since its learner has no table of observations."
        )


def _verdict(finding: Finding, metric: str) -> str:
    match finding.verdict(metric):
        case "used":
            return f"Used: from {finding.onset(metric):,} trials on, scrambling the sound changes {metric}."
        case "ignored":
            return f"Ignored: at the end, no symbol changes what {finding.listener} does."
        case "unfamiliar":
            noisy = shell_quote(f"observations.{finding.listener}.sound.noise=0.1")
            return (
                f"Unfamiliar: other symbols mostly give {finding.listener} observations that it has learned nothing "
                "about, so it may be lost without having listened.\n"
                f"To tell, train with --set {noisy}"
            )
    if finding.runs < 2:
        return "Undecided: one run gives no interval."
    if count_units(finding.units) < 2:
        return "Undecided: all runs descend from one ancestor (start_from), and one gives no interval."
    if math.isinf(finding.change(SCRAMBLE, metric).high):
        return "Undecided: runs that all agree give an interval only from six on."
    return f"Undecided: the sound moves {finding.listener}, but scrambling it makes no clear difference to {metric}."
