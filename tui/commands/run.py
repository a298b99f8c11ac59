"""Runs a scenario and prints each metric's mean, 95% interval and median over runs."""

import json
from argparse import ArgumentParser, Namespace

from coordtui.engine.running.experiment import run
from coordtui.engine.running.results import Results

from . import options, printing


def add_arguments(parser: ArgumentParser) -> None:
    options.add_scenario(parser)
    parser.add_argument("--workers", type=int, metavar="N", help="threads (default: one for each core)")
    parser.add_argument("--plain", action="store_true", help="do not compile: the same numbers, far more slowly")
    parser.add_argument("--out", metavar="DIR", help="store the runs there; the same command resumes or extends them")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def main(given: Namespace) -> None:
    study = options.study(given)
    with printing.progress_bar(study.title) as progress:
        results = run(
            study,
            out=given.out,
            curves=False,
            workers=given.workers,
            plain=given.plain,
            progress=progress,
            notify=printing.note,
        )
    if given.json:
        print(json.dumps(results.as_json(), default=str))
    else:
        show(study.title, results)


def show(title: str, results: Results) -> None:
    table = printing.table("cell", "runs", "metric", "mean", "95% interval", "median", title=title)
    for cell in results.cells:
        for i, metric in enumerate(cell.metrics):
            s, first = cell.summary(metric), (cell.label or "all", str(len(cell.records))) if i == 0 else ("", "")
            table.add_row(*first, metric, f"{s.mean:.4g}", f"{s.low:.4g} to {s.high:.4g}", f"{s.median:.4g}")
        table.add_section()
    printing.show(table, f"{results.agent_steps:,} agent-steps in {results.seconds:.2f} s. Digest {results.digest}.")
