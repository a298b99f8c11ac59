"""Stores runs as they finish. Every file appears whole or not at all, so there is nothing to repair after a kill."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic

from coordtui.engine import Cell, InputError, Runs, Study, atomically
from coordtui.engine.running import Executor

from .compatibility import manifest_of
from .extension import verified_extension
from .fingerprints import Fingerprints
from .layout import MANIFEST, SHARDS, draft_name, is_draft, is_results, is_temporary
from .locking import locked
from .manifest import ManifestEntry, read_manifest
from .outputs import check_outside_results
from .shards import Damaged, intact_runs, shards_by_cell, write_shard

SHARD_BYTES = 8_000_000
SHARD_RUNS = 10_000
SOONEST_SECONDS, LATEST_SECONDS = 1.0, 60.0
"""Finished runs wait for a tenth of the time so far, within these limits, so that a long job makes few files."""
_LEFT_BY_SYSTEMS = ("lost+found", ".DS_Store", ".nfs")


@contextmanager
def writing(folder: Path, study: Study, executor: Executor, notify: Callable[[str], None]) -> Iterator["Writer"]:
    """Opens a folder for the study's runs. However the work ends, the runs that it finished are stored.

    `executor` is given the few stored runs that show whether the folder holds this very experiment.
    """
    _make_folder(folder)
    with locked(folder):
        writer = Writer(folder, study, executor, notify)
        try:
            yield writer
        finally:
            writer.flush()


def _make_folder(folder: Path) -> None:
    """Raises `InputError` unless the folder is new, empty or one of results, before a lock is left in it."""
    if not os.path.isfile(folder):
        check_outside_results(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        others = [name for name in os.listdir(folder) if not (is_temporary(name) or name.startswith(_LEFT_BY_SYSTEMS))]
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{folder} cannot be a folder, because a file is in the way.") from None
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}. Choose another folder.") from None
    if is_results(folder):
        read_manifest(folder)
    elif others:
        raise InputError(f"{folder} is not empty, and has no {MANIFEST}. Choose a new or an empty folder.")


class Writer:
    """Adds runs to a folder that is locked. It is the engine's `Store`."""

    def __init__(self, folder: Path, study: Study, executor: Executor, notify: Callable[[str], None]) -> None:
        self._folder, self._notify, hashes = folder, notify, Fingerprints()
        self._draft = folder.absolute() / draft_name()
        held = read_manifest(folder) if is_results(folder) else None
        self._manifest = asked = manifest_of(study, hashes)
        if held:
            self._manifest = verified_extension(folder, held, asked, study, executor, hashes, notify)
        with self._storing():
            for draft in filter(is_draft, os.listdir(folder)):  # left by a kill
                (folder / draft).unlink(missing_ok=True)
            if self._manifest != held:
                with atomically(folder / MANIFEST, self._draft) as file:
                    file.write(self._manifest.text().encode())
            (folder / SHARDS).mkdir(exist_ok=True)
        self.versions = self._manifest.versions
        stored = {entry.place: (entry, its) for entry, its in shards_by_cell(folder, self._manifest)}
        self._entries: dict[Cell, ManifestEntry] = {}
        self.kept: dict[Cell, list[Runs]] = {}
        for cell, entry in zip(study.cells, asked.cells, strict=True):
            self._entries[cell], its = stored[entry.place]
            self.kept[cell] = intact_runs(its, cell.scenario.experiment.runs, self._discard)
        self._waiting: dict[Cell, list[Runs]] = {}
        """Consecutive runs that are not yet written. Batches of several phases may arrive in turn."""
        self._bytes = Counter[Cell]()
        self._began = self._flushed = monotonic()

    def _discard(self, error: Damaged) -> None:
        self._notify(f"{error} They will be computed again.")
        error.path.unlink()

    def keep(self, cell: Cell, runs: Runs) -> None:
        """Takes some runs. They wait for more of their cell, until there are enough for a shard or time is up."""
        if cell in self._waiting and runs.span.start != self._waiting[cell][-1].span.stop:
            self._write(cell)
        self._waiting.setdefault(cell, []).append(runs)
        self._bytes[cell] += runs.nbytes
        count = runs.span.stop - self._waiting[cell][0].span.start
        if count >= SHARD_RUNS or runs.span.stop == cell.scenario.experiment.runs:
            self._write(cell)
        while self._bytes.total() >= SHARD_BYTES:
            self._write(self._bytes.most_common(1)[0][0])
        patience = min(max((self._flushed - self._began) / 10, SOONEST_SECONDS), LATEST_SECONDS)
        if monotonic() - self._flushed >= patience:
            self.flush()

    def flush(self) -> None:
        """Writes all the waiting runs, as one shard for each cell."""
        for cell in list(self._waiting):
            self._write(cell)

    def _write(self, cell: Cell) -> None:
        entry, folder = self._entries[cell], self._folder.absolute()
        try:
            with self._storing():
                runs, columns = Runs.joined(self._waiting[cell]), self._manifest.columns
                stored = write_shard(folder / SHARDS, self._draft, entry.name, entry.result(), columns, runs)
        except OSError:
            del self._waiting[cell], self._bytes[cell]  # Ctrl-C leaves them, and writing twice makes the same file
            raise
        del self._waiting[cell], self._bytes[cell]
        self.kept[cell].append(stored)
        if not self._waiting:
            self._flushed = monotonic()

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            advice = "What was stored is intact, and the same command will go on from there."
            raise OSError(f"{self._folder} cannot be written: {error.strerror or error}. {advice}") from None
