"""Phases laid end to end along one axis."""

from collections.abc import Iterable, Sequence

from attrs import frozen

from coordtui.engine import CellResult
from coordtui.engine.results import place


@frozen
class Span:
    """The part of an axis that one phase takes up. Within it, trials or steps count from 0."""

    phase: str | None
    start: float
    length: float


def phase_names(cell: CellResult) -> list[str]:
    """Returns the names of the phases that lead up to a cell's, and then its own. It is empty without phases."""
    return [document["phase"]["name"] for document in cell.line] if cell.phase else []


def phase_title(cell: CellResult) -> str:
    """Returns what figures call a cell's phase: its `title`, or else its name. It is empty without phases."""
    return str(cell.document.get("phase", {}).get("title") or cell.phase or "")


def has_curve(cell: CellResult) -> bool:
    """Returns whether a cell reports more than one trial."""
    return cell.experiment.reported > 1


def branches(cells: Sequence[CellResult]) -> list[list[CellResult]]:
    """Returns each line of phases among these cells, from its first phase to one that no other follows.

    A phase that several follow is in each of their lines. A cell without phases is a line by itself.
    """
    studies: dict[str, dict[str | None, CellResult]] = {}
    for cell in cells:
        studies.setdefault(place(cell.condition, cell.swept), {})[cell.phase] = cell
    lines = []
    for phases in studies.values():
        followed = {name for cell in phases.values() for name in phase_names(cell)[:-1]}
        for last in (cell for cell in phases.values() if cell.phase not in followed):
            lines.append([*(phases[name] for name in phase_names(last)[:-1] if name in phases), last])
    return lines


def end_to_end(lengths: Iterable[tuple[str | None, float]]) -> list[Span]:
    """Returns a span for each phase, in the order given. A phase that is given several times has its greatest length.

    So the curves of several conditions share their boundaries, even if their runs end at different trials.
    """
    longest: dict[str | None, float] = {}
    for phase, length in lengths:
        longest[phase] = max(length, longest.get(phase, 0))
    spans, start = [], 0.0
    for phase, length in longest.items():
        spans.append(Span(phase, start, length))
        start += length
    return spans
