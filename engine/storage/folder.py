"""Opens a folder of results. That reads JSON and Parquet: it runs no code, and needs none of their plugins."""

import os
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..running.results import Results
from . import manifest
from .blocks import Block

if TYPE_CHECKING:
    from .shards import Shard

SHARDS = "shards"


def is_results(path: str | Path) -> bool:
    return os.path.isfile(Path(path) / manifest.NAME)


def is_part(path: Path) -> bool:
    """Whether a file there would replace a manifest, or lie among shards."""
    path = path.resolve()
    return (path.name == manifest.NAME and is_results(path.parent)) or (
        path.parent.name == SHARDS and is_results(path.parent.parent)
    )


def no_results(folder: Path) -> InputError:
    """A replication keeps the results of each of its parts in a folder of their own."""
    if parts := sorted(str(path.parent) for path in folder.glob(f"results/*/{manifest.NAME}")):
        return InputError(f"{folder} has results for each of its parts. Name one: {', '.join(parts)}")
    reason = f"it has no {manifest.NAME}" if os.path.isdir(folder) else "there is no such folder"
    return InputError(f"{folder} holds no results: {reason}. `coordtui run SCENARIO --out DIR` stores some.")


def open_results(path: str | Path, *, notify: Callable[[str], None] = warnings.warn) -> Results:
    """Every whole run in a folder, which may still be being written. `notify` is told of any that are missing."""
    folder = Path(path)
    if not is_results(folder):
        raise no_results(folder)
    held, shards = manifest.read(folder), shards_in(folder)

    def damaged(shard: "Shard", reason: str) -> None:
        notify(f"{damage(shard, reason)} They are left out.")

    cells = [entry.result(list(intact(shards.get(entry.name, []), damaged))) for entry in held.cells]
    advice = "Repeat the command that ran it to compute"
    if not any(cell.runs for cell in cells):
        raise InputError(f"{folder} holds no finished runs. {advice} them.")
    if missing := sum(cell.experiment.runs - int((cell.numbers < cell.experiment.runs).sum()) for cell in cells):
        notify(f"{folder} lacks {missing:,} of its runs. {advice} those.")
    cells = [cell for cell in cells if cell.runs]
    return Results(cells, 0.0, held.title, held.versions, sum(cell.runs for cell in cells))


def shards_in(folder: Path) -> dict[str, list["Shard"]]:
    """By cell, in order."""
    from .shards import Shard

    found: dict[str, list[Shard]] = {}
    for shard in filter(None, map(Shard.named, sorted((folder.absolute() / SHARDS).glob("*.parquet")))):
        found.setdefault(shard.cell, []).append(shard)
    return found


def intact(shards: list["Shard"], damaged: Callable[["Shard", str], None], runs: int = 10**9) -> Iterator[Block]:
    """The runs below `runs`, each once, even if shards from two copies of a folder were mixed."""
    from .shards import Damaged

    reached = 0
    for shard in shards:
        if wanted := range(max(shard.runs.start, reached), min(shard.runs.stop, runs)):
            try:
                yield shard.read(wanted)
                reached = wanted.stop
            except Damaged as error:
                damaged(shard, str(error))
            except FileNotFoundError:  # a writer has just removed it as damaged
                continue


def damage(shard: "Shard", reason: str) -> str:
    return f"{shard.path} is damaged: {reason}. It held runs {shard.runs.start:,} to {shard.runs.stop - 1:,}."
