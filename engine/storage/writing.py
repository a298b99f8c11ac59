"""Stores runs as they finish. Every file appears whole or not at all, so there is nothing to repair after a kill."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic

import filelock
from attrs import evolve

from ..errors import InputError
from ..files import atomically
from ..scenario.study import Cell, Study
from . import manifest, shards
from .belonging import Different, extended, manifest_of
from .blocks import Block
from .folder import SHARDS, damage, intact, is_results, shards_in

SHARD_BYTES = 8_000_000
SHARD_RUNS = 10_000
SOONEST_SECONDS, LATEST_SECONDS = 1.0, 60.0
"""Finished runs wait for a tenth of the time so far, within these limits, so that a long job makes few files."""
LOCK, DRAFT = ".lock", ".draft"


@contextmanager
def writing(path: str | Path, study: Study, notify: Callable[[str], None]) -> Iterator["Writer"]:
    """However the work ends, the runs that it finished are stored."""
    folder, asked = Path(path), manifest_of(study)
    with _locked(folder):
        writer = Writer(folder, study, asked, notify)
        try:
            yield writer
        finally:
            writer.flush()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system lets go of the lock when its process dies."""
    lock = filelock.FileLock(folder / LOCK, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        others = set(os.listdir(folder)) - {LOCK, DRAFT, "lost+found", ".DS_Store"}
        if is_results(folder):
            manifest.read(folder)  # before a lock is left in someone else's folder
        elif others:
            raise InputError(f"{folder} is not empty, and has no {manifest.NAME}. Choose a new or an empty folder.")
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another process is writing {folder}. Wait for it, or choose another folder.") from None
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{folder} cannot be a folder, because a file is in the way.") from None
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


class Writer:
    def __init__(self, folder: Path, study: Study, asked: manifest.Manifest, notify: Callable[[str], None]) -> None:
        self._folder, self._notify = folder, notify
        held, found = manifest.read(folder) if is_results(folder) else None, shards_in(folder)
        # A cell with no runs binds nobody: its scenario may have failed, and been mended since.
        begun = [entry for entry in held.cells if entry.name in found] if held else []
        try:
            self.manifest = extended(evolve(held, cells=begun), asked) if held and begun else asked
        except Different as how:
            advice = f"It is left as it was: choose another folder, or add to it with `coordtui run {folder} --runs N`."
            raise InputError(f"{folder} holds a different experiment: {how}. {advice}") from None
        with self._storing():
            if self.manifest != held:
                with atomically(folder / manifest.NAME, folder / DRAFT) as file:
                    file.write(self.manifest.text().encode())
            (folder / SHARDS).mkdir(exist_ok=True)
            (folder / DRAFT).unlink(missing_ok=True)
        self.versions = self.manifest.versions
        self._entries = dict(zip(study.cells, asked.cells, strict=True))
        self.blocks: dict[Cell, list[Block]] = {
            cell: list(intact(found.get(entry.name, []), self._discard, cell.scenario.experiment.runs))
            for cell, entry in self._entries.items()
        }
        self._cell, self._waiting, self._bytes = study.cells[0], list[Block](), 0
        self._began = self._flushed = monotonic()

    def _discard(self, shard: shards.Shard, reason: str) -> None:
        self._notify(f"{damage(shard, reason)} They will be computed again.")
        shard.path.unlink()

    def keep(self, cell: Cell, block: Block) -> None:
        if self._waiting and (cell is not self._cell or block.runs.start != self._waiting[-1].runs.stop):
            self.flush()
        self._cell, self._bytes = cell, self._bytes + block.size
        self._waiting.append(block)
        patience = min(max((self._flushed - self._began) / 10, SOONEST_SECONDS), LATEST_SECONDS)
        full = self._bytes >= SHARD_BYTES or block.runs.stop - self._waiting[0].runs.start >= SHARD_RUNS
        if full or block.runs.stop == cell.scenario.experiment.runs or monotonic() - self._flushed >= patience:
            self.flush()

    def flush(self) -> None:
        if not self._waiting:
            return
        entry, folder = self._entries[self._cell], self._folder.absolute()
        try:
            with self._storing():
                block, columns = Block.joined(self._waiting), self.manifest.columns
                stored = shards.write(folder / SHARDS, folder / DRAFT, entry.name, entry.result([]), columns, block)
        except OSError:
            self._waiting = []  # Ctrl-C leaves them waiting, and writing them twice makes the same file
            raise
        self._waiting, self._bytes, self._flushed = [], 0, monotonic()
        self.blocks[self._cell].append(stored)

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            advice = "What was stored is intact, and the same command will go on from there."
            raise OSError(f"{self._folder} cannot be written: {error.strerror or error}. {advice}") from None
