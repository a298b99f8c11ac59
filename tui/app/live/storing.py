"""Stores a live experiment as `run --out` does, on a thread of its own, and hands back the runs stored before."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from threading import Event
from time import monotonic
from typing import TYPE_CHECKING

from attrs import evolve

from coordtui.engine import Cell, Runs, Study, Threads
from coordtui.engine.results import place
from coordtui.engine.running import Stopped
from coordtui.plugins.storage.folder import is_results
from coordtui.plugins.storage.identity import experiment_hash
from coordtui.plugins.storage.manifest import read_manifest

from . import background
from .editing import free_path
from .preferences import data_folder
from .recent import RESULTS, Note
from .request import Request, first_sentence

if TYPE_CHECKING:
    from coordtui.plugins.storage.writing import Writer

MOMENT_SECONDS = 2.0
"""An unfinished experiment that a change replaces sooner than this was only passed through, and is not stored."""
PAUSE_SECONDS = 0.25
"""Between two looks for new runs."""
QUIET_SECONDS = 2.0
"""If no run has finished for this long, those that wait for a fuller shard are written."""

_ending: dict[Future[None], "LiveStore"] = {}
"""The jobs that have been given their last runs, and are still writing."""


def wait_until_stored(seconds: float | None = None) -> bool:
    """Waits at most that long for the experiments that have ended to be stored, and returns whether they are."""
    return not wait(_ending.copy(), seconds).not_done


class LiveStore:
    """Keeps one experiment in the first folder that takes it: `--out`, the data folder, or a temporary one.

    `threads` run the experiment, and `is_ready` tells whether a cell has been compiled for them.
    """

    def __init__(
        self,
        study: Study,
        request: Request,
        threads: Threads,
        is_ready: Callable[[Cell], bool],
        notify: Callable[[str], None],
    ) -> None:
        self._study, self._request, self._data = study, request, data_folder()
        self._threads, self._is_ready, self._notify = threads, is_ready, notify
        self.folder: Path | None = None
        """Where the runs go, once a folder has taken them."""
        self.failed = False
        """Whether no folder would."""
        self.is_resuming = False
        """Whether stored runs are being read and verified."""
        self._batches: list[tuple[Cell, Runs]] = []
        self._earlier: Future[dict[Cell, list[Runs]]] = Future()
        self._ended, self._replaced, self._began = Event(), False, monotonic()
        self._job: Future[None] | None = None

    def start(self) -> Future[None]:
        before = _ending.copy()
        self._began, self._job = monotonic(), background.start(lambda: self._store(before))
        return self._job

    def earlier_runs(self) -> dict[Cell, list[Runs]]:
        """Waits until the runs that were stored before have been read, and verified if need be. Returns them."""
        return self._earlier.result()

    def wait(self) -> None:
        """Waits until the experiment has ended and its runs are stored."""
        if self._job:
            wait([self._job])

    def keep(self, cell: Cell, runs: Runs) -> None:
        self._batches.append((cell, runs))

    def end(self, replaced: bool = False) -> None:
        """Has the last runs written, without waiting for that. `replaced` says that a change has cut it short."""
        if self._job and not self._ended.is_set():
            self._replaced = replaced and monotonic() - self._began < MOMENT_SECONDS
            _ending[self._job] = self
            self._job.add_done_callback(_ending.pop)
            self._ended.set()

    @cached_property
    def _stem(self) -> str:
        """How the names of this experiment's folders begin, unless the user chose one."""
        name = re.sub(r"[^\w-]", "-", self._study.name)[:40]
        return f"{name}-{experiment_hash(self._study)}"

    def _store(self, before: dict[Future[None], "LiveStore"]) -> None:
        """Tries one folder after another. It first waits for any of the stores `before` it that may hold one."""
        reasons: list[str] = []
        try:
            wait([job for job, other in before.items() if self._request.out or other._stem == self._stem])
            for folder in self._folders():
                try:
                    self._store_in(folder, reasons)
                    return
                except Stopped:  # while that folder was being verified
                    continue
                except Exception as error:  # verifying runs plugins, which may raise anything
                    reasons.append(first_sentence(error))
        except Exception as error:
            reasons.append(first_sentence(error))
        finally:
            self._hand_over({})
        self.folder, self.failed = None, True
        self._notify(f"This experiment cannot be stored: {reasons[0]}. To keep its numbers, press r and then d.")

    def _folders(self) -> Iterator[Path]:
        """Yields the folders to try, in order. Of those that hold this experiment, the last written comes first."""
        if self._request.out:
            yield self._request.out
        stem, results = self._stem, self._data / RESULTS
        known: list[Path] = []
        with suppress(OSError):
            known = sorted(results.glob(f"{stem}*"), key=os.path.getmtime, reverse=True)
        yield from known
        yield free_path(results, stem, "")
        yield free_path(results, stem, "")  # another app may have taken that name meanwhile
        yield free_path(_temporary_folder(), stem, "")

    def _store_in(self, folder: Path, reasons: list[str]) -> None:
        """Stores every run in one folder, until the experiment ends. `reasons` say why others were passed over."""
        if not (is_results(folder) or folder == self._request.out):
            self._hand_over({})
            if not self._becomes_worth_storing():
                return
        from coordtui.plugins.storage.writing import writing  # PyArrow is slow to import

        from .finished import finished_runs

        if is_results(folder):
            self.is_resuming = not self._earlier.done()
            if finished := finished_runs(folder, self._study):
                self._hand_over(finished)
                note = self._adopt(folder, reasons).only_looked_at(self._data)
                evolve(note, finished=True).write(self._data)
                return
            self._wait_for_compiler(folder)
        # Threads of its own, since a folder that fails to verify stops them.
        verifying = Threads(self._request.workers, plain=self._request.plain, watch=self._threads.check)
        with verifying, writing(folder, self._study, verifying, self._notify) as writer:
            self._hand_over({cell: parts[:] for cell, parts in writer.kept.items()})
            note = self._adopt(folder, reasons)
            if _is_whole(writer):
                note = note.only_looked_at(self._data)
            note.write(self._data)
            self._write_until_ended(writer)
        evolve(note, finished=_is_whole(writer)).write(self._data)

    def _adopt(self, folder: Path, reasons: list[str]) -> Note:
        """Makes a folder this experiment's, and returns its note for Recent."""
        self.folder = folder
        if reasons:
            self._notify(f"{reasons[0]}. This experiment is stored in {folder} instead.")
        return Note.of(self._request, self._study, folder, self._data)

    def _hand_over(self, earlier: dict[Cell, list[Runs]]) -> None:
        self.is_resuming = False
        if not self._earlier.done():
            self._earlier.set_result(earlier)

    def _becomes_worth_storing(self) -> bool:
        """Waits until there are runs and a moment has passed, or the experiment ends. Returns whether to store it."""
        while not self._ended.wait(PAUSE_SECONDS):
            if self._batches and monotonic() - self._began > MOMENT_SECONDS:
                return True
        return bool(self._batches) and not self._replaced

    def _wait_for_compiler(self, folder: Path) -> None:
        """Waits for the cells that have stored runs. To compile them in this process would hold up the screen."""
        from coordtui.plugins.storage.shards import shards_by_cell

        begun = {entry.place for entry, shards in shards_by_cell(folder, read_manifest(folder)) if shards}
        cells = [cell for cell in self._study.cells if place(cell.condition, cell.settings) in begun]
        while not all(self._is_ready(phase) for cell in cells for phase in cell.line):
            if self._threads.stop.wait(0.02):
                raise Stopped

    def _write_until_ended(self, writer: "Writer") -> None:
        held = {cell: _numbers(parts) for cell, parts in writer.kept.items()}
        taken, last_news, ended = 0, monotonic(), False
        while not ended:
            ended = self._ended.wait(PAUSE_SECONDS)
            for cell, runs in self._batches[taken:]:
                taken, last_news = taken + 1, monotonic()
                if not held[cell].issuperset(runs.span):
                    writer.keep(cell, runs)
            if monotonic() - last_news > QUIET_SECONDS:
                writer.flush()


def _is_whole(writer: "Writer") -> bool:
    """Returns whether a folder has every run of every cell."""
    return all(len(_numbers(parts)) == cell.scenario.experiment.runs for cell, parts in writer.kept.items())


def _numbers(parts: list[Runs]) -> set[int]:
    return {number for part in parts for number in part.span}


@cache
def _temporary_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="coordtui-results-"))
