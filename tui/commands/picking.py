"""The options that pick one run: by its number, or as the one that stands out."""

from argparse import ArgumentParser, Namespace

from coordtui.engine import Cell, Threads, only_cell, outlier
from coordtui.plugins.storage.resume import StoredStudy, verify_study

from . import options, printing, summary


def add_arguments(parser: ArgumentParser, default: str) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--run", type=int, metavar="K", help=f"counted from 0 (default: {default})")
    for end in ("highest", "lowest"):
        add(f"--{end}", metavar="METRIC", help=f"the run that ends {end}, of all the chosen cells")


def picked(given: Namespace) -> tuple[Cell, int | None]:
    """Returns the cell and the number of the run that the options pick. The number is None if they name no run."""
    study, metric = options.study(given, verify=False), given.highest or given.lowest
    if isinstance(study, StoredStudy):  # here, since `load` would compile in spite of --plain
        with Threads(plain=given.plain) as threads:
            verify_study(study, threads, printing.note)
    if not metric:
        return only_cell(study), given.run
    cell, result, run = outlier(study, metric, highest=bool(given.highest), plain=given.plain, notify=printing.note)
    value, median = result.final(metric)[result.numbers == run][0], result.summary(metric).median
    which = " of ".join(filter(None, [f"Run {run}", cell.label]))
    figures = f"{summary.number(value)}, against a median of {summary.number(median)}"
    printing.note(f"{which} ends with the {'highest' if given.highest else 'lowest'} {metric}: {figures}.")
    return cell, run
