"""A shard is a Parquet file of consecutive runs of one cell, with a row for each metric of each run.

Its name says all that resuming needs: `CELL-FIRST-LAST-CHECKSUM.parquet`.
"""

import re
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from attrs import frozen
from numpy.typing import NDArray
from pyarrow import parquet

from coordtui.engine.contracts.metric import Floats
from coordtui.engine.errors import InputError
from coordtui.engine.files import atomically
from coordtui.engine.results.cell_result import CellResult
from coordtui.engine.results.columns import Columns
from coordtui.engine.results.tables import headed, repeated
from coordtui.engine.running.runs import Block, LazyCurves

_NAME = re.compile(r"([0-9a-f]{16})-([0-9]{9})-([0-9]{9})-([0-9a-f]{16})\.parquet")
_GROUP_BYTES = 1 << 20


class Damaged(Exception):
    """Says what is wrong with a shard."""


@frozen
class Shard:
    path: Path
    cell: str
    runs: range
    checksum: str

    @classmethod
    def named(cls, path: Path) -> "Shard | None":
        found = _NAME.fullmatch(path.name)
        return cls(path, found[1], range(int(found[2]), int(found[3]) + 1), found[4]) if found else None

    def read(self, runs: range | None = None) -> Block:
        """Checks every byte, but leaves the curves on the disk. `runs` are some of its own."""
        data = self.path.read_bytes()
        if _checksum(_stem(self.cell, self.runs), data) != self.checksum:
            raise Damaged("its checksum is wrong")
        count, runs = len(self.runs), runs or self.runs
        wanted = slice(runs.start - self.runs.start, runs.stop - self.runs.start)
        try:
            names = ["metric", "final", "agent_steps", "digest"]
            table = parquet.ParquetFile(pa.BufferReader(data)).read(names, use_threads=False)
            metrics = table["metric"][::count].to_pylist()
            final = _numbers(table["final"]).reshape(len(metrics), count)[:, wanted].copy()
            return Block(
                runs,
                dict(zip(metrics, final, strict=True)),
                _Stored(self, metrics, wanted),
                _numbers(table["agent_steps"])[wanted].copy(),
                bytes.fromhex("".join(table["digest"][wanted].to_pylist())),
            )
        except (pa.ArrowException, OSError, LookupError, TypeError, ValueError) as error:
            raise Damaged("it does not hold what its name says") from error


def write(folder: Path, draft: Path, name: str, cell: CellResult, columns: Columns, block: Block) -> Block:
    """Returns the same runs, with their curves on the disk."""
    metrics, count = list(block.final), len(block.runs)
    trials = [cell.trials(metric) for metric in metrics]
    offsets = pa.array(np.cumsum([0, *np.repeat([len(each) for each in trials], count)]), pa.int32())
    digests = [block.digest(run).hex() for run in block.runs]
    own = {
        "run": np.tile(block.runs, len(metrics)).astype(np.int64),
        "metric": repeated(metrics, count),
        "final": np.concatenate(list(block.final.values())),
        "trial": pa.ListArray.from_arrays(offsets, np.concatenate([np.tile(each, count) for each in trials])),
        "curve": pa.ListArray.from_arrays(offsets, np.concatenate([block.curves[name].ravel() for name in metrics])),
        "agent_steps": np.tile(block.agent_steps, len(metrics)),
        "digest": pa.array(digests * len(metrics)),
    }
    table, sink = headed(columns, cell, own), pa.BufferOutputStream()
    together = -(-len(metrics) // (1 + block.size // _GROUP_BYTES))  # so that one metric is read without the rest
    parquet.write_table(
        table,
        sink,
        row_group_size=count * together,
        compression="zstd",
        use_dictionary=False,
        column_encoding={"trial.list.element": "DELTA_BINARY_PACKED"},
        write_statistics=["run", "metric"],
        write_page_checksum=True,
        store_schema=False,
    )
    data, stem = memoryview(sink.getvalue()), _stem(name, block.runs)
    checksum = _checksum(stem, data)
    shard = Shard(folder / f"{stem}-{checksum}.parquet", name, block.runs, checksum)
    with atomically(shard.path, draft) as file:
        file.write(data)
    return Block(block.runs, block.final, _Stored(shard, metrics, slice(None)), block.agent_steps, block.digests)


def _stem(cell: str, runs: range) -> str:
    return f"{cell}-{runs.start:09}-{runs.stop - 1:09}"


def _checksum(stem: str, data: bytes | memoryview) -> str:
    """It covers the name too, so a shard cannot pass for other runs."""
    digest = sha256(stem.encode())
    digest.update(data)
    return digest.hexdigest()[:16]


def _numbers(column: pa.ChunkedArray) -> NDArray[Any]:
    return np.asarray(column.combine_chunks().to_numpy())


class _Stored(LazyCurves):
    def __init__(self, shard: Shard, metrics: list[str], wanted: slice) -> None:
        super().__init__(metrics)
        self._shard, self._wanted = shard, wanted

    def __getitem__(self, metric: str) -> Floats:
        count, path = len(self._shard.runs), self._shard.path
        row = self.places[metric] * count
        try:
            with parquet.ParquetFile(path, page_checksum_verification=True) as file:
                group, row = divmod(row, file.metadata.row_group(0).num_rows)
            curves = _group(path, group)[row : row + count]
            return np.asarray(curves.flatten().to_numpy()).reshape(count, -1)[self._wanted]
        except (pa.ArrowException, OSError, LookupError, ValueError) as error:
            raise InputError(f"{path} has gone or been damaged since the results were opened.") from error


@lru_cache(maxsize=2)
def _group(path: Path, group: int) -> pa.ListArray:
    with parquet.ParquetFile(path, page_checksum_verification=True) as file:
        return file.read_row_group(group, ["curve"], use_threads=False)["curve"].combine_chunks()
