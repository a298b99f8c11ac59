"""Results as tidy Arrow tables, in pieces small enough to stream."""

import json
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import InputError, suggest
from ..scenario.phases import PHASE
from .cell_result import CellResult
from .columns import Columns, columns_of

_SCHEMAS = {
    "final": {"run": pa.int64(), "metric": pa.string(), "value": pa.float64()},
    "curves": {"run": pa.int64(), "metric": pa.string(), "trial": pa.int64(), "value": pa.float64()},
    "summary": {"runs": pa.int64(), "metric": pa.string()}
    | dict.fromkeys(("mean", "median", "low", "high"), pa.float64()),
}
_ROWS = 1 << 17


def with_cell_columns(columns: Columns, cell: CellResult, own: dict[str, Any]) -> pa.Table:
    """Returns a table of the columns in `own`, after those that say which cell it is of."""
    rows = len(next(iter(own.values())))
    head = {"cell": pa.scalar(cell.label), "condition": pa.scalar(cell.condition, pa.string())}
    for key, column in columns.items():
        value = cell.settings.get(key)
        if column.number:
            head[column.name] = pa.scalar(float(value) if column.fits(value) else None, pa.float64())
        else:
            text = value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
            head[column.name] = pa.scalar(text, pa.string())
    return pa.table({name: pa.repeat(value, rows) for name, value in head.items()} | own)


def repeated(words: Sequence[str], times: int) -> pa.Array:
    return pa.array(words, pa.string()).take(np.repeat(np.arange(len(words)), times))


def pieces(cells: Sequence[CellResult], table: str) -> Iterator[pa.Table]:
    """Yields a table piece by piece. The first piece has no rows, so that there is always a schema."""
    if table not in _SCHEMAS:
        raise InputError(f'there is no table "{table}".{suggest(table, _SCHEMAS)}')
    columns = columns_of(cell.settings for cell in cells)
    rows_of = {"final": _final, "curves": _curves, "summary": _summary}[table]
    phase_is_swept = any(PHASE in cell.swept for cell in cells)

    def piece(cell: CellResult, rows: Sequence[Any]) -> pa.Table:
        own = zip(_SCHEMAS[table].items(), rows, strict=True)
        found = with_cell_columns(columns, cell, {name: pa.array(values, kind) for (name, kind), values in own})
        # The phase comes last, so that a reader can count the other columns from `cell`, `condition` and the sweep.
        return found if phase_is_swept else found.drop_columns(PHASE).append_column(PHASE, found[PHASE])

    yield piece(CellResult(None, {}), [[]] * len(_SCHEMAS[table]))
    for cell in cells:
        for rows in rows_of(cell) if cell.runs else ():
            yield piece(cell, rows)


def full_table(cells: Sequence[CellResult], table: str) -> pa.Table:
    return pa.concat_tables(pieces(cells, table))


def _summary(cell: CellResult) -> Iterator[Sequence[Any]]:
    rows = []
    for metric in cell.metrics:
        summary = cell.summary(metric)
        ends = (summary.low, summary.high) if np.isfinite(summary.low) else (None, None)
        runs = int(np.isfinite(cell.usable_final(metric)).sum())
        rows.append((runs, metric, summary.mean, summary.median, *ends))
    yield list(zip(*rows, strict=True))


def _final(cell: CellResult) -> Iterator[Sequence[Any]]:
    metrics = cell.metrics
    values = np.concatenate([cell.final(metric) for metric in metrics])
    yield np.tile(cell.numbers, len(metrics)), repeated(metrics, cell.runs), values


def _curves(cell: CellResult) -> Iterator[Sequence[Any]]:
    for metric in cell.metrics:
        trials = cell.trials(metric)
        stride = max(1, _ROWS // len(trials))
        for part in cell.finished.parts:
            curves = part.read_curves(metric) if metric in part.final else np.full((len(part), len(trials)), np.nan)
            for run, point in product(range(0, len(part), stride), range(0, len(trials), _ROWS)):
                runs, ends = part.numbers[run : run + stride], trials[point : point + _ROWS]
                values = curves[run : run + stride, point : point + _ROWS].flatten()
                yield np.repeat(runs, len(ends)), repeated([metric], len(values)), np.tile(ends, len(runs)), values
