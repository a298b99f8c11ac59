"""What an experiment found."""

import json
from hashlib import sha256
from typing import Any

import numpy as np
from attrs import Factory, define, frozen

from ..contracts.metric import Floats
from ..scenario.study import label
from .run import Record


@frozen
class Summary:
    """Over runs. `low` to `high` is Student's 95% interval for the mean."""

    mean: float
    median: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats) -> "Summary":
        from scipy.special import stdtrit

        if values.min() == values.max():
            return cls(*[float(values[0])] * 4)
        mean, count = float(values.mean()), len(values)
        margin = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5)
        return cls(mean, float(np.median(values)), mean - margin, mean + margin)


@define
class CellResult:
    condition: str | None
    settings: dict[str, Any]
    records: list[Record] = Factory(list)

    @property
    def label(self) -> str:
        return label(self.condition, self.settings)

    @property
    def metrics(self) -> list[str]:
        return sorted({name for record in self.records for name in record.final})

    def final(self, metric: str) -> Floats:
        """One number for each run."""
        return np.array([record.final.get(metric, np.nan) for record in self.records])

    def curves(self, metric: str) -> Floats:
        """`[run, point]`."""
        return np.array([record.curves[metric] for record in self.records])

    def summary(self, metric: str) -> Summary:
        return Summary.of(self.final(metric))

    @property
    def digest(self) -> bytes:
        digest = sha256()
        for record in self.records:
            for name, curve in record.curves.items():
                numbers = np.append(curve, record.final[name]) + 0.0  # one zero and one NaN
                digest.update(np.where(np.isnan(numbers), np.nan, numbers).astype("<f8").tobytes())
        return digest.digest()


@define
class Results:
    cells: list[CellResult]
    seconds: float = 0.0
    """Without compiling."""

    @property
    def agent_steps(self) -> int:
        return sum(record.agent_steps for cell in self.cells for record in cell.records)

    @property
    def digest(self) -> str:
        """A hash of the recorded numbers alone, whatever the order of the conditions."""
        ordered = sorted(
            self.cells, key=lambda cell: json.dumps([cell.condition, cell.settings], sort_keys=True, default=str)
        )
        return sha256(b"".join(cell.digest for cell in ordered)).hexdigest()[:32]

    def __getitem__(self, condition: str | None) -> CellResult:
        """The one cell of a condition."""
        found = [cell for cell in self.cells if cell.condition == condition]
        if len(found) != 1:
            raise KeyError(f"{len(found)} cells have the condition {condition!r}: choose from .cells")
        return found[0]

    def as_json(self) -> dict[str, Any]:
        def metrics(cell: CellResult) -> dict[str, Any]:
            keys = ("mean", "median", "low", "high")
            summaries = {name: cell.summary(name) for name in cell.metrics}
            return {name: {key: _finite(getattr(summary, key)) for key in keys} for name, summary in summaries.items()}

        cells = [
            {
                "condition": cell.condition,
                "settings": cell.settings,
                "runs": len(cell.records),
                "metrics": metrics(cell),
            }
            for cell in self.cells
        ]
        return {"digest": self.digest, "agent_steps": self.agent_steps, "seconds": self.seconds, "cells": cells}


def _finite(x: float) -> float | None:
    return x if np.isfinite(x) else None
