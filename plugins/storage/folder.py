"""Opens a folder of results. That reads JSON and Parquet: it runs no code, and needs none of their plugins."""

import os
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from coordtui.engine.errors import InputError
from coordtui.engine.files import shell_quote, user_path
from coordtui.engine.results.results import Results
from coordtui.engine.running.runs import Runs

from . import manifest
from .layout import MANIFEST, SHARDS, is_results

if TYPE_CHECKING:
    from .shards import Shard

__all__ = ["damage", "intact", "is_results", "no_results", "open_results", "stored_shards"]


def no_results(folder: Path) -> InputError:
    """A replication keeps the results of each of its parts in a folder of their own."""
    if parts := sorted(shell_quote(path.parent) for path in folder.glob(f"results/*/{MANIFEST}")):
        return InputError(f"{folder} has results for each of its parts. Name one: {', '.join(parts)}")
    reason = f"it has no {MANIFEST}" if os.path.isdir(folder) else "there is no such folder"
    return InputError(f"{folder} holds no results: {reason}. `coordtui run SCENARIO --out DIR` stores some.")


def open_results(path: str | Path, *, notify: Callable[[str], None] = warnings.warn) -> Results:
    """Every whole run in a folder, which may still be being written. `notify` is told of any that are missing."""
    folder = user_path(path)
    if not is_results(folder):
        raise no_results(folder)
    held = manifest.read(folder)

    def damaged(shard: "Shard", reason: str) -> None:
        notify(f"{damage(shard, reason)} They are left out.")

    cells = [entry.result(list(intact(shards, damaged))) for entry, shards in stored_shards(folder, held)]
    advice = "Repeat the command that ran it to compute"
    if not any(cell.runs for cell in cells):
        raise InputError(f"{folder} holds no finished runs. {advice} them.")
    if missing := sum(cell.experiment.runs - int((cell.numbers < cell.experiment.runs).sum()) for cell in cells):
        notify(f"{folder} lacks {missing:,} of its runs. {advice} those.")
    cells = [cell for cell in cells if cell.runs]
    return Results(cells, 0.0, held.title, held.versions, sum(cell.runs for cell in cells))


def stored_shards(folder: Path, held: manifest.Manifest) -> list[tuple[manifest.Entry, list["Shard"]]]:
    """Returns each cell of a folder, with its shards in order.

    A manifest may list one cell under two spellings, such as `k=0` and `k=0.0`. The first gets the shards of both.
    """
    from .shards import Shard

    by_name: dict[str, list[Shard]] = {}
    for shard in filter(None, map(Shard.named, sorted((folder.absolute() / SHARDS).glob("*.parquet")))):
        by_name.setdefault(shard.cell, []).append(shard)
    cells: dict[tuple[str, str | None], tuple[manifest.Entry, list[Shard]]] = {}
    for entry in held.cells:
        _, shards = cells.setdefault((entry.place, entry.identity.get("scenario")), (entry, []))
        shards += by_name.get(entry.name, [])
        shards.sort(key=lambda shard: shard.runs.start)
    return list(cells.values())


def intact(
    shards: list["Shard"], damaged: Callable[["Shard", str], None] | None = None, runs: int = 10**9
) -> Iterator[Runs]:
    """The runs below `runs`, each once, even if shards from two copies of a folder were mixed."""
    from .shards import Damaged

    reached = 0
    for shard in shards:
        if wanted := range(max(shard.runs.start, reached), min(shard.runs.stop, runs)):
            try:
                yield shard.read(wanted)
                reached = wanted.stop
            except Damaged as error:
                if damaged:
                    damaged(shard, str(error))
            except FileNotFoundError:  # a writer has just removed it as damaged
                continue


def damage(shard: "Shard", reason: str) -> str:
    return f"{shard.path} is damaged: {reason}. It held runs {shard.runs.start:,} to {shard.runs.stop - 1:,}."
