"""`load` and `run`: the two verbs of the Python interface, on which the command line stands."""

import warnings
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .files import user_path
from .program.probe import Probe
from .codegen.program import program_of
from .scenario.study import Cell, Study, read
from .running.runs import Block, Records
from .storage.resume import Recalled, names_folder, recall, verify_recalled
from .results.spool import Spool
from .storage.verification import Compute
from .running.pacing import Pace, gaps
from .results.results import CellResult, Results
from .running.shapes import shape_of
from .running.threads import Workers

if TYPE_CHECKING:
    from distributed import Client

    from .storage.cluster import Cluster
    from .storage.writing import Writer

BATCH_SECONDS = 0.1


def load(
    scenario: str | Path,
    *,
    text: str | None = None,
    conditions: Iterable[str] = (),
    set: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    runs: int | None = None,
    trials: int | None = None,
    seed: int | None = None,
    verify: bool = True,
) -> Study:
    """Reads and checks a built-in scenario or a file. Raises `InputError`, saying where and why, if it is wrong.

    A folder of results gives the experiment that it holds. `conditions` and `set` then choose among its cells.
    Unless `verify` is false, a stored run of each program is computed again, and must come out the same.
    """
    if text is None and names_folder(scenario):
        if sweep or trials is not None or seed is not None:
            advice = "To change them, name the scenario in place of the folder."
            raise InputError(f"{scenario} is a folder, and stored results keep their sweep, trials and seed. {advice}")
        recalled = recall(user_path(scenario), conditions, set, runs)
        if verify:
            verify_recalled(recalled, Threads().blocks, warnings.warn)
        return recalled
    counts = {"experiment.runs": runs, "experiment.trials": trials, "experiment.seed": seed}
    settings = {**(set or {}), **{key: value for key, value in counts.items() if value is not None}}
    study = read(scenario, text=text, conditions=conditions, settings=settings, sweep=sweep)
    for cell in {shape_of(cell): cell for cell in study.cells}.values():
        program, view = program_of(cell), cell.scenario.view
        for name, mark in view.marks.items() if view else ():
            Probe(program, mark.at, ("view", "marks", name, "at"))
    return study


def run(
    scenario: Study | str | Path,
    *,
    out: str | Path | None = None,
    scheduler: "str | Client | None" = None,
    workers: int | None = None,
    plain: bool = False,
    curves: bool = True,
    progress: Callable[[int, int], None] | None = None,
    notify: Callable[[str], None] = warnings.warn,
    **options: Any,
) -> Results:
    """Runs every cell. `options` are those of `load`; `progress` is told how many runs are done, and of how many.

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
    if out is None and isinstance(study, Recalled):
        out = study.folder
    with (
        _executor(scheduler, workers, plain, notify) as executor,
        _store(out, study, curves, executor.blocks, notify) as store,
    ):
        wanted = [
            (cell, runs)
            for cell in study.cells
            for runs in gaps((block.runs for block in store.blocks.get(cell, ())), cell.scenario.experiment.runs)
        ]
        total = sum(cell.scenario.experiment.runs for cell in study.cells)
        done = reused = total - sum(len(runs) for _, runs in wanted)
        began = perf_counter() - executor.compiling_seconds  # verifying a folder may have compiled already
        with closing(executor.blocks(wanted)) as finished:
            for cell, block in finished:
                store.keep(cell, block)
                done += len(block.runs)
                if progress:
                    progress(done, total)
    seconds = perf_counter() - began - executor.compiling_seconds
    ordered = {cell: sorted(store.blocks[cell], key=lambda block: block.runs.start) for cell in study.cells}
    cells = [CellResult.of(cell, Records(blocks)) for cell, blocks in ordered.items()]
    return Results(cells, seconds, study.title, store.versions, reused)


class Threads(Workers):
    """This machine's cores."""

    def blocks(self, wanted: Iterable[tuple[Cell, range]]) -> Generator[tuple[Cell, Block], None, None]:
        pace = Pace(self.count, BATCH_SECONDS)
        for batch, records in self.map(pace.batches(wanted)):
            pace.finished(batch.program.cell, len(records))
            yield batch.program.cell, Block.of(records)


def _executor(
    scheduler: "str | Client | None", workers: int | None, plain: bool, notify: Callable[[str], None]
) -> "AbstractContextManager[Threads | Cluster]":
    if scheduler is None:
        return nullcontext(Threads(workers, plain=plain, notify=notify))
    from .storage.cluster import connected

    return connected(scheduler, plain, notify)


def _store(
    out: str | Path | None, study: Study, curves: bool, compute: Compute, notify: Callable[[str], None]
) -> "AbstractContextManager[Spool | Writer]":
    if out is None:
        return nullcontext(Spool(curves))
    from .storage.writing import writing

    return writing(user_path(out), study, compute, notify)
