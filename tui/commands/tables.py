"""Shows what a run has learned, or saves it as a start for other runs.

SCENARIO may also be a folder of results, or a saved file.
"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import islice
from zipfile import is_zipfile

import numpy as np

from coordtui.engine.codegen.program import program_of
from coordtui.engine.errors import InputError, suggest
from coordtui.engine.files import shell_quote, user_path
from coordtui.engine.replaying import after, each_after
from coordtui.engine.running import checkpoints as trained
from coordtui.engine.running.learned_tables import Learned, Row
from coordtui.engine.running.naming import phrase
from coordtui.engine.running.run import Run
from coordtui.engine.scenario.study import Cell
from coordtui.plugins.storage.inputs import files_read
from coordtui.plugins.storage.outputs import check_output

from . import options, picking, printing

WIDEST = 9
"""A table with more columns is shown by its largest entries."""


def add_arguments(parser: ArgumentParser) -> None:
    options.add_scenario(parser)
    add = parser.add_argument
    picking.add_arguments(parser, "the first, or with --out every run")
    add("--after", type=int, metavar="N", help="take the tables after this many trials (default: all)")
    add("--agent", action="append", default=[], metavar="NAME", help="only this agent; may be repeated")
    add("--out", type=user_path, metavar="FILE.npz", help="save them, for experiment.start_from")
    add("--table", metavar="NAME", help="which of a learner's tables to show")
    add("--rows", type=int, default=40, metavar="N", help="the most rows to show of each (default: 40)")
    add("--plain", action="store_true", help="do not compile: the same numbers, far more slowly")
    add("--json", action="store_true", help="print every row as JSON")


def main(given: Namespace) -> None:
    if given.rows < 1:
        raise InputError(f"--rows must be at least 1, not {given.rows}.")
    if given.scenario.endswith(".npz") or is_zipfile(user_path(given.scenario)):
        _show(given, *_saved(given))
    elif given.out:
        if given.json or given.table:
            raise InputError("--out saves every table and shows none, so it takes neither --json nor --table.")
        _save(given)
    else:
        run = next(_runs(given, *picking.picked(given)))
        _show(given, run.number, run.w.trial + 1, trained.learned(run, given.agent))


def _save(given: Namespace) -> None:
    cell, number = picking.picked(given)
    check_output(given.out, ".npz", files_read([cell]))
    trained.save(_runs(given, cell, number), given.out, given.agent)
    # Without its suffix, a name such as 010 would be read as a number.
    name = str(given.out) if given.out.suffix == ".npz" else json.dumps(str(given.out), ensure_ascii=False)
    printing.note(f"Saved {given.out}. Start from it with --set {shell_quote(f'experiment.start_from={name}')}")


def _runs(given: Namespace, cell: Cell, number: int | None) -> Iterator[Run]:
    experiment = cell.scenario.experiment
    trained.minds_of(program_of(cell), given.agent)  # a wrong name is better found before the training
    trials = experiment.trials if given.after is None else given.after
    if not 0 <= trials <= experiment.trials:
        raise InputError(f"--after must be from 0 to {experiment.trials}, the number of trials, not {trials}.")
    if number is not None or not given.out:
        yield after(cell, number or 0, trials, plain=given.plain, notify=printing.note)
        return
    with printing.progress_bar(cell.scenario.title or given.scenario) as progress:
        for done, run in enumerate(each_after(cell, trials, plain=given.plain, notify=printing.note), 1):
            yield run
            progress(done, experiment.runs)


def _saved(given: Namespace) -> tuple[int, int, list[Learned]]:
    unwanted = [given.out, given.after, given.highest, given.lowest, *options.changes(given).values()]
    if any(x not in (None, [], {}) for x in unwanted):
        raise InputError(
            f"{given.scenario} is already saved, so only --run, --agent, --table, --rows and --json apply."
        )
    with trained.opened(user_path(given.scenario)) as file:
        run = file.header.runs[0] if given.run is None else given.run
        minds = {mind.name: mind for mind in file.learned(run)}
    for name in given.agent:
        if name not in minds:
            raise InputError(f'{given.scenario} has no tables for "{name}".{suggest(name, minds)}')
    return run, file.header.trials, [minds[name] for name in given.agent or minds]


def _show(given: Namespace, run: int, trials: int, minds: list[Learned]) -> None:
    chosen = [(mind, given.table or mind.main) for mind in minds if given.table in (None, *mind.tables)]
    if not chosen:
        known = {name for mind in minds for name in mind.tables}
        raise InputError(f'there is no table "{given.table}".{suggest(given.table, known)}')
    if given.json:
        print(json.dumps({"run": run, "trials": trials, "tables": [mind.as_json(name) for mind, name in chosen]}))
    else:
        printing.show(f"Run {run} after {trials:,} trials.")
        for mind, name in chosen:
            _show_table(mind, name, given.rows)


def _show_table(mind: Learned, name: str, most: int) -> None:
    headings, members = mind.headings(name), ["member"] * (len(mind.meaning.members) > 1)
    narrow = len(headings) <= WIDEST
    table = printing.table(*members, "observation", *headings * narrow, "largest")
    for row in islice(mind.rows(name, flat=False), most):
        entries = [f"{x:.4g}" for x in row.entries] if narrow else []
        largest = _largest(row, headings) + ("" if narrow else f" ({row.entries.max():.4g})")
        table.add_row(*[row.member] * len(members), phrase(row.observation) or "nothing", *entries, largest)
    rows = mind.tables[name][..., 0].size
    why = "--rows shows more" if table.row_count == most else "the others prefer nothing"
    part = f" ({table.row_count:,} of {rows:,} rows; {why})" * (table.row_count < rows)
    printing.show(f"{mind.name}, {mind.meaning.learner}: {name}{part}", table)


def _largest(row: Row, headings: list[str]) -> str:
    best = np.flatnonzero(row.entries == row.entries.max())
    return " or ".join(headings[column] for column in best) if len(best) <= 2 else f"{len(best)} tied"
