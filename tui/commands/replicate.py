"""Runs a study's whole protocol, judges its claims, and writes a report. The same command resumes."""

import json
import math
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from attrs import asdict

from coordtui.engine import InputError, load, run, user_path
from coordtui.engine.evidence import Comparison
from coordtui.plugins.replication.protocol import Findings, conclude, plan, tally
from coordtui.plugins.storage.outputs import check_report_folder

from ..report.page import check_folder, whereabouts, write_replication
from . import options, printing


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("study", metavar="STUDY", help="a built-in name or a file that states claims")
    add("--quick", action="store_true", help="a first look, with few runs")
    add("--all", action="store_true", help="also the optional parts, such as a sweep of other readings")
    add("--out", type=user_path, metavar="DIR", help="for the results and the report (default: STUDY-replication)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change the protocol, in every part")
    add("--runs", type=int, metavar="N", help="runs of each cell")
    add("--seed", type=int, metavar="N")
    add("--workers", type=int, metavar="N", help="threads (default: one for each core)")
    add("--plain", action="store_true", help="do not compile: the same numbers, far more slowly")
    add("--json", action="store_true", help="print one JSON object")
    options.add_plugin(parser)


def main(given: Namespace) -> None:
    options.register_plugins(given)
    counts = {"experiment.runs": given.runs, "experiment.seed": given.seed}
    changes = options.settings(given) | {key: count for key, count in counts.items() if count is not None}
    planned = plan(load(given.study), quick=given.quick, optional=given.all, changes=changes)
    if not (planned.stated.claims or planned.stated.figures):
        raise InputError(f"{given.study} states no claims. Add a [claims.NAME] table, or use run and then report.")
    folder = given.out or Path(f"{planned.study.name}-{'quick' if given.quick else 'replication'}")
    check_folder(folder)
    check_report_folder(folder)
    results = {}
    try:
        for name, study in planned.parts.items():
            with printing.progress_bar(planned.stated.parts[name].title or study.title) as progress:
                results[name] = run(
                    study,
                    out=folder / "results" / name,
                    workers=given.workers,
                    plain=given.plain,
                    progress=progress,
                    compiling=partial(progress, compiling=True),
                    notify=printing.note,
                )
        findings = conclude(planned, results)
        page = write_replication(findings, folder)
    except KeyboardInterrupt:
        printing.note(f"The finished runs are in {folder}. The same command goes on from there.")
        raise
    if given.json:
        print(json.dumps(_as_json(findings, page)))
    else:
        _show(findings, page)


def _show(findings: Findings, page: Path) -> None:
    stated = findings.plan.stated
    table = printing.table("verdict", "claim, and its evidence with a 95% interval", title=findings.plan.study.title)
    table.columns[0].no_wrap = True
    for verdict in findings.verdicts:
        table.add_row(verdict.outcome, f"{verdict.says}\n  {verdict.detail}")
    if findings.verdicts:
        printing.show(table)
    for name, combinations in findings.survival.items():
        counted = f"{sum(each.counted for each in combinations):,} of {len(combinations):,} combinations count"
        title = f"{stated.parts[name].title or name}: {counted}"
        table = printing.table("claim", "holds", "undecided", "fails", "means agree", title=title)
        for each in tally(combinations):
            table.add_row(each.says, *map(str, (each.holds, each.undecided, each.fails, each.means_agree)))
        printing.show(table)
    left_out = [part.title or name for name, part in stated.parts.items() if name not in findings.results]
    notes = [stated.replication.note, *findings.plan.cautions, *(f"--all also runs: {each}." for each in left_out)]
    printing.show(*(f"{note}\n" for note in notes if note))
    print(whereabouts(page))


def _as_json(findings: Findings, page: Path) -> dict[str, Any]:
    def comparison(c: Comparison) -> dict[str, Any]:
        numbers = {key: getattr(c.estimate, key) for key in ("value", "low", "high", "runs")}
        finite = {key: x if math.isfinite(x) else None for key, x in numbers.items()}
        return {"of": c.subject, "minus": c.other or None, "claimed": c.needs, "verdict": c.outcome, **finite}

    claims = {
        v.name: {"says": v.says, "verdict": v.outcome, "comparisons": [comparison(c) for c in v.comparisons]}
        for v in findings.verdicts
    }
    survival = {name: [asdict(each) for each in tally(found)] for name, found in findings.survival.items()}
    digests = {name: results.digest for name, results in findings.results.items()}
    return {
        "report": str(page),
        "quick": findings.plan.quick,
        "digests": digests,
        "claims": claims,
        "note": findings.plan.stated.replication.note,
        "cautions": findings.plan.cautions,
        "survival": survival,
    }
