"""Results as lines of text that fit a terminal. They are laid out here because Rich takes seconds over a long sweep."""

import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from coordtui.engine import CellResult, InputError, Results, Summary, suggest
from coordtui.engine.running import interval, number

if TYPE_CHECKING:
    from coordtui.plugins.enumeration.reference import Reference

__all__ = ["check_wanted", "lines", "number"]

MOST_LABELS = 8
References = Mapping[CellResult, "Reference"]
_FIGURES = ["mean", "95% interval", "median"]


def lines(results: Results, references: References, wanted: Sequence[str] = (), width: int = 80) -> Iterator[str]:
    """Yields the summary. One cell has a row for each metric, and several cells have a table for each metric."""
    cells, (metrics, folded) = results.cells, _shown(results, wanted)
    title = ", ".join(filter(None, [results.title, cells[0].label if len(cells) == 1 else ""]))
    yield from textwrap.wrap(_printable(f"{title}: {_size(cells)}"), width)
    notes = []
    if len(cells) == 1:
        rows = [([metric], _figures(cells[0].summary(metric))) for metric in metrics]
        yield ""
        yield from _table(["metric"], _FIGURES, rows, width)
        if (best := references.get(cells[0])) and "return" in metrics:
            gap = number(_gap(cells[0], best))
            notes.append(f"The {best.label} of return is {number(best.value)}, so the gap is {gap}.")
    else:
        for metric in metrics:
            finals = [cell.usable_final(metric) for cell in cells]
            best_known = references if metric == "return" else {}
            if not best_known and all((values == finals[0][0]).all() for values in finals):
                notes.append(f"{metric} ends at {number(finals[0][0])} in every run.")
            else:
                yield from ("", _printable(metric))
                yield from _comparison([cell for cell in cells if metric in cell.metrics], metric, best_known, width)
    notes += [f"{name} has {count:,} labels: --metric {name} shows them." for name, count in folded.items()]
    notes += [*results.notes(metrics), _effort(results)]
    yield ""
    for note in notes:
        yield from textwrap.wrap(_printable(note), width, break_on_hyphens=False)
    yield f"Digest {results.digest}"


def _shown(results: Results, wanted: Sequence[str]) -> tuple[list[str], dict[str, int]]:
    """Returns the metrics to show, and how many labels each has of those that have too many."""
    metrics = sorted({metric for cell in results.cells for metric in cell.metrics}, key=_naturally)
    if wanted:
        return [metric for metric in metrics if any(_within(metric, name) for name in wanted)], {}
    families = sorted({name for cell in results.cells for name in cell.windows})
    counts = {name: sum(_within(metric, name) for metric in metrics) for name in families}
    folded = {name: count for name, count in counts.items() if count > MOST_LABELS}
    return [metric for metric in metrics if not any(_within(metric, name) for name in folded)], folded


def check_wanted(wanted: Sequence[str], known: set[str]) -> None:
    """Raises `InputError` for an unknown metric. It is called before anything runs, when labels are not yet known."""
    for name in wanted:
        if not any(_within(name, metric) for metric in known):
            raise InputError(f'--metric: unknown metric "{name}".{suggest(name, known)}')


def _within(metric: str, name: str) -> bool:
    return f"{metric}.".startswith(f"{name}.")


def _naturally(metric: str) -> list[str]:
    return [part.zfill(12) if part.isdigit() else part for part in metric.split(".")]


def _size(cells: list[CellResult]) -> str:
    def span(counts: set[int], noun: str) -> str:
        text = f"{min(counts):,} to {max(counts):,}" if len(counts) > 1 else f"{min(counts):,}"
        return f"{text} {noun}" if counts == {1} else f"{text} {noun}s"

    each = f"{span({cell.runs for cell in cells}, 'run')} of {span({c.experiment.trials for c in cells}, 'trial')}"
    return f"{len(cells):,} cells, each {each}" if len(cells) > 1 else each


def _effort(results: Results) -> str:
    runs = sum(cell.runs for cell in results.cells)
    if results.reused == runs:
        return "Every run was stored already."
    if results.reused:
        return f"{results.reused:,} of {runs:,} runs were stored already. The rest took {results.seconds:.2f} s."
    return f"{results.agent_steps:,} agent-steps in {results.seconds:.2f} s."


def _comparison(cells: list[CellResult], metric: str, references: References, width: int) -> Iterator[str]:
    keys = list(dict.fromkeys(key for cell in cells for key in cell.settings))
    has_conditions = any(cell.condition for cell in cells)
    kinds = {best.label for best in references.values()}
    rows = []
    for cell in cells:
        settings = (cell.settings.get(key, "") for key in keys)
        names = [cell.condition or ""] if has_conditions else []
        names += [x if isinstance(x, str) else json.dumps(x) for x in settings]
        figures = _figures(cell.summary(metric))
        if best := references.get(cell):
            figures += [number(best.value), number(_gap(cell, best))]
        elif kinds:
            figures += ["", ""]
        rows.append((names, figures))
    headings = _FIGURES + ([max(kinds), "gap"] if kinds else [])  # an optimum is an upper bound too
    yield from _table(["condition", *keys] if has_conditions else keys, headings, rows, width)


def _gap(cell: CellResult, best: "Reference") -> float:
    return round(best.value - cell.summary("return").mean, 9) + 0.0


def _table(names: list[str], figures: list[str], rows: list[tuple[list[str], list[str]]], width: int) -> Iterator[str]:
    """Yields lines with names to the left and figures to the right. Names that leave no room go above the figures."""
    texts = [[_printable(text) for text in (*left, *right)] for left, right in [(names, figures), *rows]]
    widths, split = [max(map(len, column)) for column in zip(*texts, strict=True)], len(names)
    fits = sum(widths) + 2 * len(widths) <= width
    for i, row in enumerate(texts if rows else ()):
        padded = [
            text.ljust(n) if j < split else text.rjust(n) for j, (text, n) in enumerate(zip(row, widths, strict=True))
        ]
        if fits:
            yield "  ".join(["", *padded]).rstrip()
            continue
        if i:
            parts = zip(texts[0], row[:split], strict=False)
            told = (text if name in ("condition", "metric") else f"{name}={text}" for name, text in parts if text)
            yield from textwrap.wrap(" ".join(told), width, initial_indent="  ", subsequent_indent="  ")
        yield "  ".join(["  ", *padded[split:]]).rstrip()


def _figures(summary: Summary) -> list[str]:
    return [number(summary.mean), interval(summary.low, summary.high, missing=""), number(summary.median)]


def _printable(text: str) -> str:
    """Returns text with its control characters escaped, so that a stranger's title cannot steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
