"""Writes stored results as tidy CSV, or a scenario as a .dpomdp file."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from coordtui.engine import InputError, names_folder, user_path
from coordtui.plugins.storage.export import TABLES, stream_csv, write_csv
from coordtui.plugins.storage.folder import is_results, open_results
from coordtui.plugins.storage.inputs import files_read
from coordtui.plugins.storage.layout import folder_argument
from coordtui.plugins.storage.outputs import open_output

from . import options, printing

_NOT_CSV = (".pdf", ".svg", ".png", ".jpg", ".eps", ".html", ".xlsx", ".parquet", ".npz", ".toml")


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s RESULTS [--table TABLE] [--out FILE.csv] …\n       %(prog)s SCENARIO [--out FILE.dpomdp] …"
    add = parser.add_argument
    add("--out", metavar="FILE", help="default: standard output")
    add("--table", choices=TABLES, help="a row for each point of each run (the default), each run, or each cell")
    options.add_scenario(parser)


def main(given: Namespace) -> None:
    if names_folder(given.scenario):
        _results(given)
    elif is_results(given.scenario):  # a folder with the name of a built-in scenario
        (_scenario if _suffix(given) == ".dpomdp" else _results)(given)
    else:
        _scenario(given)


def _results(given: Namespace) -> None:
    if given.plugin or given.sweep or any(count is not None for count in (given.runs, given.trials, given.seed)):
        apply = "only --table, --out, --condition, --phase and --set apply to it"
        raise InputError(f"{given.scenario} is a folder of results, so {apply}.")
    if _suffix(given) in _NOT_CSV:
        advice = f"For figures as SVG, PDF and PNG, use `coordtui report {folder_argument(user_path(given.scenario))}`."
        raise InputError(f"results are written as CSV, which {given.out} would not be taken for. {advice}")
    if _suffix(given) == ".dpomdp":
        raise InputError("results are written as CSV. To write .dpomdp, name a scenario.")
    results = open_results(given.scenario, notify=printing.note).where(given.condition, options.settings(given))
    results = results.only_phases(given.phase)
    if _to_file(given):
        write_csv(results, given.out, given.table or TABLES[0])
    else:
        stream_csv(results, sys.stdout.buffer, given.table or TABLES[0])
    if given.table == "summary":
        for note in results.notes():
            printing.note(note)


def _scenario(given: Namespace) -> None:
    from coordtui.plugins.enumeration.export import dpomdp_text

    if given.table or _suffix(given) == ".csv":
        advice = "Store some with `coordtui run SCENARIO --out DIR`, then export DIR."
        raise InputError(f"{given.scenario} is not a folder of results. {advice}")
    study = options.study(given)
    text = dpomdp_text(study.cells[0])
    if other := next((cell for cell in study.cells[1:] if dpomdp_text(cell) != text), None):
        differing = f"{study.cells[0].label} and {other.label} are different problems"
        raise InputError(f"{differing}, and a .dpomdp file holds one. Choose it with --condition, --phase and --set.")
    if _to_file(given):
        with open_output(user_path(given.out), ".dpomdp", files_read(study.cells)) as file:
            file.write(text.encode())
    else:
        sys.stdout.buffer.write(text.encode())


def _suffix(given: Namespace) -> str:
    return Path(given.out or "").suffix.lower()


def _to_file(given: Namespace) -> bool:
    return given.out not in (None, "-")
