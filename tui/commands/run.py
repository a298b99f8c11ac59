"""Runs a scenario and prints each metric's mean, 95% interval and median over runs.

SCENARIO may also be a folder of results: it is shown, finished if need be, and --runs adds to it.
"""

import json
import math
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any

from attrs import asdict

from coordtui.engine import Cell, InputError, Results, Study, paired_differences, run
from coordtui.engine.evidence import Difference
from coordtui.engine.running import interval, number

from . import options, printing, statistics, summary

OPTIMUM_SECONDS = 0.5
"""How long a summary waits for the optima of all its cells."""


def add_arguments(parser: ArgumentParser) -> None:
    options.add_scenario(parser)
    add = parser.add_argument
    add("--out", metavar="DIR", help="store the runs there; the same command resumes them, or adds to them")
    add("--workers", type=int, metavar="N", help="threads (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--plain", action="store_true", help="do not compile: the same numbers, far more slowly")
    add("--differences", action="store_true", help="also compare the cells, run by run")
    statistics.add_arguments(parser)
    output = parser.add_mutually_exclusive_group().add_argument
    output("--metric", action="append", default=[], metavar="NAME", help="print only this metric; may be repeated")
    output("--json", action="store_true", help="print one JSON object")


def main(given: Namespace) -> None:
    study = options.study(given, verify=False)  # a folder is verified when runs are added to it
    known, asked = {name for cell in study.cells for name in cell.scenario.metric_names}, []
    summary.check_wanted(given.metric, known)
    for option, its in statistics.asked_for(given).items():
        summary.check_wanted([each.metric for each in its], known, option)
        asked += its
    if given.differences and len(study.cells) < 2:
        raise InputError("--differences compares cells, and there is only one. Add a condition or a --sweep.")
    try:
        with printing.progress_bar(study.title) as progress:
            results = run(
                study,
                out=given.out,
                workers=given.workers,
                scheduler=given.scheduler,
                plain=given.plain,
                curves=False,
                progress=progress,
                compiling=partial(progress, compiling=True),
                notify=printing.note,
            )
    except KeyboardInterrupt:
        if folder := given.out or study.folder:
            printing.note(f"The finished runs are in {folder}. The same command goes on from there.")
        raise
    differences = _differences(results, given.metric) if given.differences else {}
    if given.json:
        rows = [{"metric": metric, **_as_json(each)} for metric, found in differences.items() for each in found]
        document = results.as_json()
        for cell, entry in zip(results.cells, document["cells"], strict=True):
            entry |= statistics.as_json(cell, asked)
        print(json.dumps(document | ({"differences": rows} if given.differences else {})))
    else:
        _show(study, results, given.metric, asked)
        _show_differences(differences)


def _show(study: Study, results: Results, metrics: list[str], asked: list[statistics.Asked]) -> None:
    from coordtui.tui.explaining.exploration import exploration_advice
    from coordtui.tui.optima import Optima

    cells: Sequence[Cell] = study.cells
    if study.folder and results.reused == sum(cell.runs for cell in results):  # nothing has been verified
        from coordtui.plugins.storage.resume import cells_with_environments  # PyArrow is slow to import

        cells = cells_with_environments(study.folder)
    optimum, best = Optima(cells, OPTIMUM_SECONDS), {}
    unsolved = set()
    for cell in results.cells if not metrics or "return" in metrics else ():
        if cell.phase not in unsolved and (found := optimum(cell)):
            best[cell] = found
        else:  # the other cells of its phase are seldom easier
            unsolved.add(cell.phase)
    width, advice = max(shutil.get_terminal_size().columns, 40), exploration_advice(best, optimum)
    print("\n".join(summary.lines(results, best, metrics, width, asked, advice)))


def _differences(results: Results, wanted: list[str]) -> dict[str, list[Difference]]:
    """Returns the paired differences in the metrics asked for, or else in all that have no labels."""
    metrics = sorted({metric for cell in results for metric in cell.metrics})
    kept = [m for m in metrics if m in wanted or m.partition(".")[0] in wanted or not (wanted or "." in m)]
    return {metric: found for metric in kept if (found := paired_differences(results, metric))}


def _as_json(difference: Difference) -> dict[str, Any]:
    return {key: x if isinstance(x, str) or math.isfinite(x) else None for key, x in asdict(difference).items()}


def _show_differences(differences: dict[str, list[Difference]]) -> None:
    for metric, found in differences.items():
        if all(each.mean == 0 and math.isnan(each.effect) for each in found):
            printing.show(f"{metric} is the same in every pair of runs.")
            continue
        table = printing.table("cell", "minus", "mean", "95% interval", "d_z", "p", title=f"\n{metric}, run by run")
        for d in found:
            ends, p = interval(d.low, d.high, missing=""), f"{d.p:.2g}" if d.runs > 1 else ""
            table.add_row(d.first, d.second, number(d.mean), ends, number(round(d.effect, 2)), p)
        printing.show(table)
    if differences:
        printing.show("The intervals of one table hold jointly, and p has Holm's correction.")
