"""A shard is a Parquet file of consecutive runs of one cell, with a row for each metric of each run.

Its name says all that resuming needs: `CELL-FIRST-LAST-CHECKSUM.parquet`.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from hashlib import sha256
from pathlib import Path
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
import pyarrow as pa
from attrs import frozen
from numpy.typing import NDArray
from pyarrow import parquet

from coordtui.engine import CellResult, Floats, InputError, Runs, atomically
from coordtui.engine.results import Columns, repeated, with_cell_columns

from .layout import SHARDS
from .manifest import Manifest, ManifestEntry

_NAME = re.compile(r"([0-9a-f]{16})-([0-9]{9})-([0-9]{9})-([0-9a-f]{16})\.parquet")
_GROUP_BYTES = 1 << 20
_HELD_BYTES = 1 << 24
"""A larger shard is not put together in memory, and a larger row group is not kept there."""


class Damaged(Exception):
    """A shard cannot be read. The message says why, and which runs it held."""

    def __init__(self, shard: "Shard", reason: str) -> None:
        super().__init__(f"{shard.path} is damaged: {reason}. It held runs {shard.runs[0]:,} to {shard.runs[-1]:,}.")
        self.path = shard.path


@frozen
class Shard:
    path: Path
    cell: str
    runs: range
    checksum: str

    @classmethod
    def named(cls, path: Path) -> "Shard | None":
        """Returns the shard at a path, or None if that is not a shard's name."""
        found = _NAME.fullmatch(path.name)
        return cls(path, found[1], range(int(found[2]), int(found[3]) + 1), found[4]) if found else None

    def read(self, runs: range) -> Runs:
        """Returns some of its runs. It checks every byte, but leaves the curves on the disk."""
        with self.path.open("rb") as file:
            if _checksum(_stem(self.cell, self.runs), file) != self.checksum:
                raise Damaged(self, "its checksum is wrong")
            return self._runs_in(file, runs)

    def _runs_in(self, file: IO[bytes], runs: range) -> Runs:
        count = len(self.runs)
        wanted = slice(runs.start - self.runs.start, runs.stop - self.runs.start)
        try:
            names = ["metric", "final", "agent_steps", "digest"]
            table = parquet.ParquetFile(file, pre_buffer=False).read(names, use_threads=False)
            metrics = table["metric"][::count].to_pylist()
            final = _numbers(table["final"]).reshape(len(metrics), count)[:, wanted].copy()
            return Runs(
                np.array(runs),
                dict(zip(metrics, final, strict=True)),
                _numbers(table["agent_steps"])[wanted].copy(),
                bytes.fromhex("".join(table["digest"][wanted].to_pylist())),
                self.curve_reader(metrics, wanted),
            )
        except (pa.ArrowException, OSError, LookupError, TypeError, ValueError) as error:
            raise Damaged(self, "it does not hold what its name says") from error

    def curve_reader(self, metrics: list[str], wanted: slice = slice(None)) -> Callable[[str], Floats]:
        """Returns a function that reads one metric's curves. `metrics` are all the shard's, in order."""
        return partial(self._read_curves, {metric: at for at, metric in enumerate(metrics)}, wanted)

    def _read_curves(self, positions: dict[str, int], wanted: slice, metric: str) -> Floats:
        count = len(self.runs)
        row = positions[metric] * count
        try:
            with parquet.ParquetFile(self.path, page_checksum_verification=True) as file:
                group, row = divmod(row, file.metadata.row_group(0).num_rows)
                is_long = file.metadata.row_group(group).total_byte_size > _HELD_BYTES
            curves = (_row_group if is_long else _recent_row_group)(self.path, group)[row : row + count]
            return np.asarray(curves.flatten().to_numpy()).reshape(count, -1)[wanted]
        except (pa.ArrowException, OSError, LookupError, ValueError) as error:
            raise InputError(f"{self.path} has gone or been damaged since the results were opened.") from error


def shards_by_cell(folder: Path, manifest: Manifest) -> list[tuple[ManifestEntry, list[Shard]]]:
    """Returns each cell of a folder, with its shards in order.

    A manifest may list one cell under two spellings, such as `k=0` and `k=0.0`. The first gets the shards of both.
    """
    by_name: dict[str, list[Shard]] = {}
    for shard in filter(None, map(Shard.named, sorted((folder.absolute() / SHARDS).glob("*.parquet")))):
        by_name.setdefault(shard.cell, []).append(shard)
    cells: dict[tuple[str, str | None], tuple[ManifestEntry, list[Shard]]] = {}
    for entry in manifest.cells:
        _, shards = cells.setdefault((entry.place, entry.identity.get("scenario")), (entry, []))
        shards += by_name.get(entry.name, [])
        shards.sort(key=lambda shard: shard.runs.start)
    return list(cells.values())


def intact_runs(
    shards: list[Shard], below: int = 10**9, on_damage: Callable[[Damaged], None] | None = None
) -> list[Runs]:
    """Returns a cell's runs whose numbers are `below` a limit. Each comes once, even if shards overlap."""
    parts, reached = [], 0
    for shard in shards:
        if wanted := range(max(shard.runs.start, reached), min(shard.runs.stop, below)):
            try:
                parts.append(shard.read(wanted))
                reached = wanted.stop
            except Damaged as error:
                if on_damage:
                    on_damage(error)
            except FileNotFoundError:  # a writer has just removed it as damaged
                continue
    return parts


def write_shard(folder: Path, draft: Path, name: str, cell: CellResult, columns: Columns, runs: Runs) -> Runs:
    """Writes a shard, and returns the same runs, with their curves on the disk."""
    metrics, stem = list(runs.final), _stem(name, runs.span)
    with SpooledTemporaryFile(_HELD_BYTES, dir=str(draft.parent)) as data:  # the name needs its checksum
        _write_parquet(data, _row_groups(cell, columns, runs))
        checksum = _checksum(stem, data)
        shard = Shard(folder / f"{stem}-{checksum}.parquet", name, runs.span, checksum)
        data.seek(0)
        with atomically(shard.path, draft) as file:
            copyfileobj(data, file)
    return runs.with_curves_from(shard.curve_reader(metrics))


def _row_groups(cell: CellResult, columns: Columns, runs: Runs) -> Iterator[pa.Table]:
    """Yields a shard's rows, a few metrics at a time. So one metric is written, and read, without the rest."""
    every, count = list(runs.final), len(runs)
    together = -(-len(every) // (1 + runs.nbytes // _GROUP_BYTES))
    digests = [runs.digest_of(number).hex() for number in runs.span]

    def rows(metrics: list[str]) -> dict[str, Any]:
        trials = [cell.trials(metric) for metric in metrics]
        offsets = pa.array(np.cumsum([0, *np.repeat([len(each) for each in trials], count)]), pa.int32())
        return {
            "run": np.tile(runs.numbers, len(metrics)).astype(np.int64),
            "metric": repeated(metrics, count),
            "final": np.concatenate([runs.final[metric] for metric in metrics]),
            "trial": _lists(offsets, [np.broadcast_to(each, (count, len(each))) for each in trials]),
            "curve": _lists(offsets, [runs.curves_in_place(metric) for metric in metrics]),
            "agent_steps": np.tile(runs.agent_steps, len(metrics)),
            "digest": pa.array(digests * len(metrics)),
        }

    for first in range(0, len(every), together):
        yield with_cell_columns(columns, cell, rows(every[first : first + together]))


def _lists(offsets: pa.Array, arrays: list[NDArray[Any]]) -> pa.ListArray:
    """Returns a list for each row of the arrays. A single array is not copied."""
    return pa.ListArray.from_arrays(offsets, arrays[0].ravel() if len(arrays) == 1 else np.concatenate(arrays, None))


def _write_parquet(file: IO[bytes], row_groups: Iterator[pa.Table]) -> None:
    table = next(row_groups)
    with parquet.ParquetWriter(
        file,
        table.schema,
        compression="zstd",
        use_dictionary=False,
        column_encoding={"trial.list.element": "DELTA_BINARY_PACKED"},
        write_statistics=["run", "metric"],
        write_page_checksum=True,
        write_batch_size=1 << 14,
        store_schema=False,
    ) as writer:
        while table is not None:
            writer.write_table(table, len(table))
            del table  # before the next takes as much memory again
            table = next(row_groups, None)


def _stem(cell: str, runs: range) -> str:
    return f"{cell}-{runs.start:09}-{runs.stop - 1:09}"


def _checksum(stem: str, file: IO[bytes]) -> str:
    """Returns a hash that covers the name too, so that a shard cannot pass for other runs."""
    digest = sha256(stem.encode())
    file.seek(0)
    while block := file.read(_GROUP_BYTES):
        digest.update(block)
    return digest.hexdigest()[:16]


def _numbers(column: pa.ChunkedArray) -> NDArray[Any]:
    return np.asarray(column.combine_chunks().to_numpy())


def _row_group(path: Path, group: int) -> pa.ListArray:
    with parquet.ParquetFile(path, page_checksum_verification=True) as file:
        curves = file.read_row_group(group, ["curve"], use_threads=False)["curve"]
    pa.default_memory_pool().release_unused()  # decoding takes several times the memory of the numbers
    return curves.chunk(0) if curves.num_chunks == 1 else curves.combine_chunks()


_recent_row_group = lru_cache(maxsize=2)(_row_group)
