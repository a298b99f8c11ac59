"""Finished runs, side by side. A few numbers of each stay in memory; its curves may lie on a disk."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import accumulate
from typing import Any, overload

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ..contracts.metric import Floats
from .run import Record

DIGEST_BYTES = 16


@frozen(eq=False)
class Block:
    """Consecutive runs of one cell. A run that lacks one of a metric's labels has NaN for it."""

    runs: range
    final: dict[str, Floats]
    """By metric, in name order: `[run]`."""
    curves: Mapping[str, Floats]
    """By metric: `[run, point]`."""
    agent_steps: NDArray[np.int64]
    digests: bytes
    """Each run has a hash of its own, so an experiment's does not depend on how its runs were grouped."""
    size: int = 0
    """The bytes of its numbers, as they came from its runs."""

    @classmethod
    def of(cls, records: Sequence[Record]) -> "Block":
        curves = _Unstacked([record.curves for record in records])
        return cls(
            range(records[0].run, records[0].run + len(records)),
            {name: np.array([record.final.get(name, np.nan) for record in records], float) for name in curves},
            curves,
            np.array([record.agent_steps for record in records], np.int64),
            b"".join(map(_digest, records)),
            8 * len(records) * sum(points + 1 for points in curves.points.values()),
        )

    def digest(self, run: int) -> bytes:
        """Returns the hash of one of its runs."""
        start = self.runs.index(run) * DIGEST_BYTES
        return self.digests[start : start + DIGEST_BYTES]

    @classmethod
    def joined(cls, blocks: Sequence["Block"]) -> "Block":
        if len(blocks) == 1:
            return blocks[0]
        records = Records(blocks)
        return cls(
            range(blocks[0].runs.start, blocks[-1].runs.stop),
            {name: records.final(name) for name in records.metrics},
            {name: records.curves(name) for name in records.metrics},
            np.concatenate([block.agent_steps for block in blocks]),
            b"".join(block.digests for block in blocks),
            sum(block.size for block in blocks),
        )


def _digest(record: Record) -> bytes:
    names = sorted(record.curves)
    numbers = np.concatenate([*(record.curves[name] for name in names), [record.final[name] for name in names]])
    numbers += 0.0  # one zero
    numbers[np.isnan(numbers)] = np.nan  # and one NaN
    return sha256(numbers.astype("<f8", copy=False).data).digest()[:DIGEST_BYTES]


class Records(Sequence[Record]):
    """The runs of one cell, in order, by run or by metric."""

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.blocks = list(blocks)
        self._starts = [0, *accumulate(len(block.runs) for block in self.blocks)]
        self._opened: tuple[Block | None, dict[str, Floats]] = None, {}

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Records":
        if isinstance(records, Records):
            return cls(records.blocks[:])
        return cls(Block.of([record]) for record in records)

    def append(self, record: Record) -> None:
        self.blocks.append(Block.of([record]))
        self._starts.append(self._starts[-1] + 1)

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...
    def __getitem__(self, index: Any) -> Record | list[Record]:
        position = range(len(self))[index]
        if isinstance(position, range):
            return [self[each] for each in position]
        which = bisect_right(self._starts, position) - 1
        block, i, (opened, curves) = self.blocks[which], position - self._starts[which], self._opened
        if opened is not block:
            _, curves = self._opened = block, dict(block.curves)
        final = {name: float(values[i]) for name, values in block.final.items()}
        return Record(block.runs[i], {name: curves[name][i] for name in final}, final, int(block.agent_steps[i]))

    @property
    def metrics(self) -> list[str]:
        return sorted(set[str]().union(*(block.final for block in self.blocks)))

    def _places(self, metric: str) -> Iterator[tuple[slice, Block]]:
        for block, start in zip(self.blocks, self._starts, strict=False):
            if metric in block.final:
                yield slice(start, start + len(block.runs)), block

    def final(self, metric: str) -> Floats:
        found = np.full(len(self), np.nan)
        for place, block in self._places(metric):
            found[place] = block.final[metric]
        return found

    def curves(self, metric: str) -> Floats:
        found = None
        for place, block in self._places(metric):
            curves = block.curves[metric]
            if found is None:
                found = np.full((len(self), curves.shape[1]), np.nan)
            found[place] = curves
        if found is None:
            raise KeyError(metric)
        return found


class LazyCurves(Mapping[str, Floats]):
    """Curves that are fetched a metric at a time."""

    def __init__(self, metrics: Iterable[str]) -> None:
        self.places = {name: place for place, name in enumerate(metrics)}

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


class _Unstacked(LazyCurves):
    """Curves as the runs gave them. Copying them side by side is a waste if only a summary is wanted."""

    def __init__(self, runs: list[dict[str, Floats]]) -> None:
        self._runs, self.points = runs, {name: len(curve) for run in runs for name, curve in run.items()}
        super().__init__(sorted(self.points))

    def __getitem__(self, metric: str) -> Floats:
        gap = np.broadcast_to(np.nan, self.points[metric])
        return np.array([run.get(metric, gap) for run in self._runs], float)
