"""Finds the cells and metrics that a claim or a figure names. The cells may have run or not."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol, TypeVar, cast

from ..errors import KeyPath, ScenarioError, suggest
from ..results.cell_result import CellResult
from ..scenario.model import Settings
from ..scenario.overlays import sweep_axes
from ..scenario.phases import PHASE
from ..scenario.study import Cell
from .model import Other, listed


class Placed(Protocol):
    @property
    def condition(self) -> str | None: ...

    @property
    def settings(self) -> dict[str, Any]: ...

    @property
    def phase(self) -> str | None: ...

    @property
    def swept(self) -> dict[str, Any]: ...


C = TypeVar("C", bound=Placed)


def select(
    cells: Sequence[C],
    condition: str | list[str] | None,
    where: Settings | list[Settings],
    path: KeyPath,
    phase: str | list[str] | None = None,
) -> list[C]:
    """Returns the cells that fit. Whatever is named must be there, or a claim would cover less than it says."""
    _check_names("condition", listed(condition), {cell.condition for cell in cells}, path)
    cells = [cell for cell in cells if not condition or cell.condition in listed(condition)]
    _check_names("phase", listed(phase), {cell.phase for cell in cells}, path)
    cells = [cell for cell in cells if not phase or cell.phase in listed(phase)]
    tables = [sweep_axes(table, (*path, "where")) for table in listed(where)] or [{}]
    for table in tables:
        _check_where(cells, table, (*path, "where"))
    return [cell for cell in cells if any(_fits(cell, table) for table in tables)]


def names_phase(phase: str | list[str] | None, where: Settings | list[Settings]) -> bool:
    """Returns whether a claim chooses its phases, by either key."""
    return bool(phase) or any(PHASE in table for table in listed(where))


def in_only_phase(cells: list[C], metric: str, path: KeyPath) -> list[C]:
    """Returns the cells of the one phase that measures a metric, for a claim that names no phase."""
    if len({cell.phase for cell in cells}) < 2:
        return cells
    measuring = [cell for cell in cells if cell.phase is None or measures(cell, metric)] or cells[:1]
    phases = list(dict.fromkeys(cell.phase for cell in measuring if cell.phase))
    if len(phases) > 1:
        advice = f'Say which is meant, such as phase = "{phases[-1]}".'
        raise ScenarioError(path, f"{metric} is measured in several phases: {', '.join(phases)}. {advice}")
    return measuring


def measures(cell: Placed, metric: str) -> bool:
    """Returns whether a cell has a metric, or the metric whose label it is."""
    names = cell.scenario.metric_names if isinstance(cell, Cell) else cast(CellResult, cell).metrics
    return metric.partition(".")[0] in {name.partition(".")[0] for name in names}


def named(cells: Sequence[Placed], name: str, path: KeyPath) -> Other:
    """Returns what a bare name in a claim stands for: a condition or a phase."""
    conditions, phases = {cell.condition for cell in cells}, {cell.phase for cell in cells}
    if name in conditions and name in phases:
        advice = f'Write {{ condition = "{name}" }} or {{ phase = "{name}" }}.'
        raise ScenarioError(path, f'"{name}" is both a condition and a phase. {advice}', name)
    if name not in conditions | phases and phases != {None}:
        known = [each for each in conditions | phases if each]
        raise ScenarioError(path, f'unknown condition or phase "{name}".{suggest(name, known)}', name)
    return Other(phase=name) if name in phases else Other(condition=name)


def counterpart(cells: Sequence[C], cell: C, other: Other, metric: str, path: KeyPath) -> C:
    """Returns the cell that is most like `cell`, apart from what is named. Its phase is the same if it can be."""
    fitting = select(cells, other.condition or cell.condition, other.where, path, other.phase)
    if not names_phase(other.phase, other.where):
        same_phase = [each for each in fitting if each.phase == cell.phase and measures(each, metric)]
        fitting = same_phase or in_only_phase(fitting, metric, path)
    alike = [sum(each.settings.get(key) == value for key, value in cell.settings.items()) for each in fitting]
    if alike.count(max(alike)) > 1:
        raise ScenarioError(path, 'several cells fit this equally well. Say which with "where".')
    return fitting[alike.index(max(alike))]


def family(name: str, metrics: Collection[str]) -> list[str]:
    """Returns a metric's name, or the names of all the labelled numbers that it reports."""
    return [name] if name in metrics else [metric for metric in metrics if metric.startswith(f"{name}.")]


def unknown_metric(name: str, metrics: Collection[str], path: KeyPath) -> ScenarioError:
    return ScenarioError((*path, "metric"), f'unknown metric "{name}".{suggest(name, metrics)}', name)


def _check_names(kind: str, names: list[str], present: set[str | None], path: KeyPath) -> None:
    known = {name for name in present if name is not None}
    for name in names:
        if name not in known:
            hint = suggest(name, known) or ("" if known else " There are none.")
            raise ScenarioError((*path, kind), f'unknown {kind} "{name}".{hint}', name)


def _fits(cell: Placed, table: Settings) -> bool:
    return all(
        key in cell.settings and (cell.settings[key] == wanted or cell.settings[key] in listed(wanted))
        for key, wanted in table.items()
    )


def _check_where(cells: Sequence[Placed], table: Settings, path: KeyPath) -> None:
    swept = {key for cell in cells for key in cell.settings}
    for key, wanted in table.items():
        if key not in swept:
            raise ScenarioError(path, f'"{key}" is not swept.{suggest(key, swept)}', key)
        values = [cell.settings.get(key) for cell in cells]
        for value in [wanted] if wanted in values else listed(wanted):
            if value not in values:
                raise ScenarioError(path, f"no cell has {key} = {value}.", key)
    if not any(_fits(cell, table) for cell in cells):
        raise ScenarioError(path, "no cell has all of these together.")
