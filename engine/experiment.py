"""`load` and `run`: the two verbs of the Python interface, on which the command line stands."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from attrs import evolve

from . import registry
from .codegen.program import program_of
from .errors import InputError
from .files import user_path
from .results.cell_result import CellResult
from .results.documents import SharedTables
from .results.folders import Store, folders
from .results.results import Results
from .results.spool import Spool
from .running.checkpoints import inherited_states
from .running.plan import gaps
from .running.probe import probe_of
from .running.scheduler import Executor, schedule
from .running.threads import Threads
from .scenario.files import built_in
from .scenario.study import Cell, Study, located, read_study
from .scenario.view_sources import completed, member_values

if TYPE_CHECKING:
    from distributed import Client


def load(
    scenario: str | Path,
    *,
    text: str | None = None,
    conditions: Iterable[str] = (),
    phases: Iterable[str] = (),
    set: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    runs: int | None = None,
    trials: int | None = None,
    seed: int | None = None,
    verify: bool = True,
) -> Study:
    """Reads and checks a built-in scenario or a file. Raises `InputError`, saying where and why, if it is wrong.

    With `phases`, only those are reported, though the phases before them are computed too.

    A folder of results gives the experiment that it holds. `conditions` and `set` then choose among its cells.
    Unless `verify` is false, a stored run of each program is computed again, and must come out the same.
    """
    if text is None and names_folder(scenario):
        if sweep or trials is not None or seed is not None:
            advice = "To change them, name the scenario in place of the folder."
            raise InputError(f"{scenario} is a folder, and stored results keep their sweep, trials and seed. {advice}")
        stored = folders().load_study(user_path(scenario), conditions, set or {}, runs).only_phases(phases)
        if verify:
            with Threads() as threads:
                folders().verify_study(stored, threads, warnings.warn)
        return stored
    counts = {"experiment.runs": runs, "experiment.trials": trials, "experiment.seed": seed}
    settings = {**(set or {}), **{key: value for key, value in counts.items() if value is not None}}
    study = read_study(scenario, text=text, conditions=conditions, settings=settings, sweep=sweep)
    for cell in {(program_of(cell), repr(cell.scenario.view)): cell for cell in study.cells}.values():
        _check_view(cell)
    for cell in study.cells:
        inherited_states(cell)  # which refuses a phase that cannot take over what was learned
    return study.only_phases(phases)


def _check_view(cell: Cell) -> None:
    """Raises `ScenarioError` if a name or an expression in the cell's view is wrong."""
    if not cell.scenario.view:
        return
    with located(cell.layers):
        view = completed(cell.scenario.view, cell.scenario)
    for name, mark in view.marks.items():
        for key, expression in (("at", mark.at), ("arrow", mark.arrow)):
            if expression:
                probe_of(cell, expression, ("view", "marks", name, key))
    for key, labels in (("row_labels", view.row_labels), ("col_labels", view.col_labels)):
        if isinstance(labels, str):
            probe_of(cell, labels, ("view", key))
    if members := view.members:
        for key, checked in (("by", evolve(members, where="")), ("where", members)):
            probe_of(cell, member_values(checked, cell.scenario.agents[members.of]), ("view", "members", key))


def names_folder(scenario: str | Path) -> bool:
    """Returns whether a name is that of a folder. One that a built-in scenario hides is written `./NAME`."""
    return scenario not in built_in() and os.path.isdir(user_path(scenario))


def run(
    scenario: Study | str | Path,
    *,
    out: str | Path | None = None,
    scheduler: "str | Client | None" = None,
    workers: int | None = None,
    plain: bool = False,
    curves: bool = True,
    progress: Callable[[int, int], None] | None = None,
    compiling: Callable[[int, int], None] | None = None,
    notify: Callable[[str], None] = warnings.warn,
    **options: Any,
) -> Results:
    """Runs every cell, and returns the results.

    `options` are those of `load`; `progress` is told how many runs are done, and of how many. `compiling` is told the
    same of the programs that this machine has to compile.

    With `out`, runs are stored in that folder as they finish, and those that are there already are not run again.
    If `scenario` is a folder of results, `out` is that folder by default.
    Without one, `curves=False` keeps only each run's final numbers. `scheduler` is a Dask address or client.
    """
    if isinstance(scenario, Study) and options:
        raise InputError(f"give {', '.join(options)} to load(): this scenario is already loaded.")
    if workers is not None and not 1 <= workers <= 1024:
        raise InputError(f"workers must be from 1 to 1,024, not {workers}.")
    if workers is not None and scheduler is not None:
        raise InputError("give workers or a scheduler, but not both: a cluster has workers of its own.")
    if out == "":
        raise InputError("the name of the folder for the results is empty.")
    study = scenario if isinstance(scenario, Study) else load(scenario, verify=False, **options)  # the store verifies
    folder = study.folder if out is None else user_path(out)
    is_own_folder = folder and study.folder and folder.resolve() == study.folder.resolve()
    if is_own_folder and (stored := folders().finished_results(study)):
        return stored  # nothing is added, so it does not matter whether the runs could be computed again
    computing: AbstractContextManager[Executor]
    if scheduler is None:
        computing = Threads(workers, plain=plain, notify=notify, upcoming=study.cells, compiling=compiling)
    else:
        computing = registry.service("dask")(scheduler, plain, notify)
    with computing as executor, _store(folder, study, curves, executor, notify) as store:
        wanted = [
            (cell, runs)
            for cell in study.cells
            for runs in gaps((kept.span for kept in store.kept.get(cell, ())), cell.scenario.experiment.runs)
        ]
        total = sum(cell.scenario.experiment.runs for cell in study.cells)
        done = reused = total - sum(len(runs) for _, runs in wanted)
        began = perf_counter() - executor.compiling_seconds  # verifying a folder may have compiled already
        with closing(schedule(executor, wanted)) as finished:
            for cell, batch in finished:
                store.keep(cell, batch)
                done += len(batch)
                if progress:
                    progress(done, total)
    seconds = perf_counter() - began - executor.compiling_seconds
    shared: SharedTables = {}
    cells = [
        CellResult.of(cell, sorted(store.kept[cell], key=lambda kept: kept.span.start), shared) for cell in study.cells
    ]
    return Results(cells, seconds, study.title, store.versions, reused)


def _store(
    folder: Path | None, study: Study, curves: bool, executor: Executor, notify: Callable[[str], None]
) -> AbstractContextManager[Store]:
    if folder is None:
        return nullcontext(Spool(curves))
    return folders().writing(folder, study, executor, notify)
