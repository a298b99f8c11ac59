"""Finds the cells and metrics that a claim or a figure names. The cells may have run or not."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol, TypeVar

from ..errors import KeyPath, ScenarioError, suggest
from ..scenario.model import Settings
from ..scenario.overlays import sweep_axes
from .model import listed


class Placed(Protocol):
    @property
    def condition(self) -> str | None: ...

    @property
    def settings(self) -> dict[str, Any]: ...


C = TypeVar("C", bound=Placed)


def select(
    cells: Sequence[C], condition: str | list[str] | None, where: Settings | list[Settings], path: KeyPath
) -> list[C]:
    """Returns the cells that fit. Whatever is named must be there, or a claim would cover less than it says."""
    known = {cell.condition for cell in cells if cell.condition is not None}
    for name in listed(condition):
        if name not in known:
            hint = suggest(name, known) or ("" if known else " There are none.")
            raise ScenarioError((*path, "condition"), f'unknown condition "{name}".{hint}', name)
    cells = [cell for cell in cells if not condition or cell.condition in listed(condition)]
    tables = [sweep_axes(table) for table in listed(where)] or [{}]
    for table in tables:
        _check_where(cells, table, (*path, "where"))
    return [cell for cell in cells if any(_fits(cell, table) for table in tables)]


def counterpart(cells: Sequence[C], cell: C, condition: str | None, where: Settings, path: KeyPath) -> C:
    """Returns the cell that is most like `cell`, apart from what is named."""
    fitting = select(cells, condition or cell.condition, where, path)
    alike = [sum(other.settings.get(key) == value for key, value in cell.settings.items()) for other in fitting]
    if alike.count(max(alike)) > 1:
        raise ScenarioError(path, 'several cells fit this equally well. Say which with "where".')
    return fitting[alike.index(max(alike))]


def family(name: str, metrics: Collection[str]) -> list[str]:
    """Returns a metric's name, or the names of all the labelled numbers that it reports."""
    return [name] if name in metrics else [metric for metric in metrics if metric.startswith(f"{name}.")]


def unknown_metric(name: str, metrics: Collection[str], path: KeyPath) -> ScenarioError:
    return ScenarioError((*path, "metric"), f'unknown metric "{name}".{suggest(name, metrics)}', name)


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
