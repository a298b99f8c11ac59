"""Runs a scenario and prints each metric's mean, 95% interval and median over runs."""

import json
import shutil
from argparse import ArgumentParser, Namespace

from coordtui.engine.running.experiment import run
from coordtui.engine.running.results import Results
from coordtui.engine.scenario.resolve import STANDARD_METRICS
from coordtui.engine.scenario.study import Study

from . import options, printing, summary


def add_arguments(parser: ArgumentParser) -> None:
    options.add_scenario(parser)
    add = parser.add_argument
    add("--out", metavar="DIR", help="store the runs there; the same command resumes them, or adds to them")
    add("--workers", type=int, metavar="N", help="threads (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--plain", action="store_true", help="do not compile: the same numbers, far more slowly")
    output = parser.add_mutually_exclusive_group().add_argument
    output("--metric", action="append", default=[], metavar="NAME", help="print only this metric; may be repeated")
    output("--json", action="store_true", help="print one JSON object")


def main(given: Namespace) -> None:
    study = options.study(given)
    summary.check_wanted(given.metric, {*STANDARD_METRICS, *(m for cell in study.cells for m in cell.scenario.metrics)})
    try:
        with printing.progress_bar(study.title) as progress:
            where = {"out": given.out, "workers": given.workers, "scheduler": given.scheduler}
            results = run(study, plain=given.plain, curves=False, progress=progress, notify=printing.note, **where)
    except KeyboardInterrupt:
        if given.out:
            printing.note(f"The finished runs are in {given.out}. The same command goes on from there.")
        raise
    if given.json:
        print(json.dumps(results.as_json()))
    else:
        _show(study, results, given.metric)


def _show(study: Study, results: Results, metrics: list[str]) -> None:
    from coordtui.engine.running.optima import references

    best = references(study, results) if not metrics or "return" in metrics else {}
    print("\n".join(summary.lines(results, best, metrics, max(shutil.get_terminal_size().columns, 40))))
