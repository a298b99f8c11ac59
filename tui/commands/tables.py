"""Shows what a run has learned, or saves it as a start for other runs.

SCENARIO may also be a folder of results, or a saved file.
"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import islice
from typing import Any
from zipfile import is_zipfile

import numpy as np
from numpy.typing import NDArray

from coordtui.engine import Cell, InputError, Run, after, each_after, shell_quote, suggest, user_path
from coordtui.engine.running import Learned, brief_phrase, groups_with_tables, learned, meaning_of, opened, save
from coordtui.plugins.storage.inputs import files_read
from coordtui.plugins.storage.outputs import check_output

from . import options, picking, printing

WIDEST = 9
"""A table with more columns is shown by its largest entries."""
SMALL = 60
"""An array with up to this many entries is shown in full, unless `--table` asks for a larger one."""


def add_arguments(parser: ArgumentParser) -> None:
    options.add_scenario(parser)
    add = parser.add_argument
    picking.add_arguments(parser, "the first, or with --out every run")
    add("--after", type=int, metavar="N", help="take the tables after this many trials (default: all)")
    add("--agent", action="append", default=[], metavar="NAME", help="only this agent; may be repeated")
    add("--out", type=user_path, metavar="FILE.npz", help="save them, for experiment.start_from")
    add("--table", metavar="NAME", help="which of a learner's tables or arrays to show")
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
        _show(given, run.number, run.trials_over, learned(run, given.agent))
        masked = any(learner.tables and learner.group.task.masked for learner in run.learners)
        if masked and not given.json:
            printing.show("An action that is not legal keeps its first value, and is not chosen even if it is largest.")


def _save(given: Namespace) -> None:
    cell, number = picking.picked(given)
    check_output(given.out, ".npz", files_read([cell]))
    save(_runs(given, cell, number), given.out, given.agent)
    # Without its suffix, a name such as 010 would be read as a number.
    name = str(given.out) if given.out.suffix == ".npz" else json.dumps(str(given.out), ensure_ascii=False)
    printing.note(f"Saved {given.out}. Start from it with --set {shell_quote(f'experiment.start_from={name}')}")


def _runs(given: Namespace, cell: Cell, number: int | None) -> Iterator[Run]:
    experiment = cell.scenario.experiment
    groups = groups_with_tables(cell, given.agent)  # a wrong name is better found before the training
    if not cell.parent and any(meaning_of(group, cell.scenario).objects for group in groups):
        learned(Run(cell), given.agent)  # and so is an object that cannot be saved
    trials = experiment.trials if given.after is None else given.after
    if not 0 <= trials <= experiment.trials:
        raise InputError(f"--after must be from 0 to {experiment.trials}, the number of trials, not {trials}.")
    if number is not None or not given.out:
        run = after(cell, number or 0, trials, plain=given.plain, notify=printing.note)
        if given.after is not None and run.trials_over < trials:
            raise InputError(
                f"--after must be from 0 to {run.trials_over}, not {trials}: until ended run {run.number} there."
            )
        yield run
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
    with opened(user_path(given.scenario)) as file:
        run = file.header.runs[0] if given.run is None else given.run
        learners = {learner.name: learner for learner in file.learned(run)}
    for name in given.agent:
        if name not in learners:
            raise InputError(f'{given.scenario} has no tables for "{name}".{suggest(name, learners)}')
    return run, file.header.trials_of(run), [learners[name] for name in given.agent or learners]


def _show(given: Namespace, run: int, trials: int, learners: list[Learned]) -> None:
    having_tables = [learner for learner in learners if learner.tables and given.table in (None, *learner.tables)]
    chosen = [(learner, given.table or learner.main) for learner in having_tables]
    arrays = [(learner, names) for learner in learners if (names := _arrays_named(given.table, learner))]
    if given.table and not (chosen or arrays):
        known = {name for learner in learners for name in (*learner.tables, *learner.arrays, *learner.numbers)}
        raise InputError(f'there is no table "{given.table}".{suggest(given.table, known)}')
    if given.json:
        found = {"run": run, "trials": trials, "tables": [learner.as_json(name) for learner, name in chosen]}
        if arrays:
            found["arrays"] = [learner.array_as_json(name) for learner, names in arrays for name in names]
        print(json.dumps(found))
    else:
        printing.show(f"Run {run} after {trials:,} trials.")
        for learner, name in chosen:
            _show_table(learner, name, given.rows)
        for learner, names in arrays:
            _show_arrays(learner, names, given)


def _arrays_named(wanted: str | None, learner: Learned) -> list[str]:
    """Returns the arrays that `--table` picks: all of them, one, or those of some objects."""
    return [name for name in learner.numbers if wanted is None or f"{name}/".startswith(f"{wanted}/")]


def _show_arrays(learner: Learned, names: list[str], given: Namespace) -> None:
    """Lists each array's shape and range, and then prints the small ones."""
    numbers = learner.numbers
    arrays = {name: numbers[name] for name in names[: given.rows]}
    table = printing.table("array", "shape", "smallest", "mean", "largest")
    for name, array in arrays.items():
        figures = [array.min(), array.mean(), array.max()] if array.size else []
        table.add_row(name, str(list(array.shape)), *(f"{float(x):.4g}" for x in figures))
    title = f"{learner.name}, {learner.meaning.learner}: arrays"
    if len(arrays) < len(names):
        title += f" ({len(arrays):,} of {len(names):,}; --rows shows more)"
    printing.show(title, table)
    for name, array in arrays.items():
        if name == given.table or 1 < array.size <= SMALL:
            text = np.array2string(array, 120, precision=4, suppress_small=True, threshold=given.rows * SMALL)
            printing.show(f"{name}:", text, "")


def _show_table(learner: Learned, name: str, most: int) -> None:
    headings = learner.headings(name)
    has_members, narrow = len(learner.meaning.members) > 1, len(headings) <= WIDEST
    left = ["member", "observation"] if has_members else ["observation"]
    table = printing.table(*left, *(headings if narrow else []), "largest")
    for row in islice(learner.rows(name, flat=False), most):
        texts = [row.member] if has_members else []
        texts.append(_observed(row.observation) or "nothing")
        if narrow:
            texts += [*(f"{x:.4g}" for x in row.entries), _largest(row.entries, headings)]
        else:
            texts.append(f"{_largest(row.entries, headings)} ({row.entries.max():.4g})")
        table.add_row(*texts)
    title, rows = f"{learner.name}, {learner.meaning.learner}: {name}", learner.tables[name][..., 0].size
    if table.row_count < rows:
        why = "--rows shows more" if table.row_count == most else "the others prefer nothing"
        title += f" ({table.row_count:,} of {rows:,} rows; {why})"
    printing.show(title, table)


def _observed(observation: dict[str, Any]) -> str:
    """Returns an observation as text, with the entries of an array, such as `view[0, 1]`, together as nested lists."""
    values: dict[str, Any] = {}
    for key, value in observation.items():
        if not key.endswith("]"):
            values[key] = value
            continue
        name, _, index = key.removesuffix("]").rpartition("[")
        items = values.setdefault(name, [])
        for at in map(int, index.split(",")[:-1]):
            if at == len(items):
                items.append([])
            items = items[at]
        items.append(value)
    return brief_phrase(values)


def _largest(entries: NDArray[Any], headings: list[str]) -> str:
    best = np.flatnonzero(entries == entries.max())
    return " or ".join(headings[column] for column in best) if len(best) <= 2 else f"{len(best)} tied"
