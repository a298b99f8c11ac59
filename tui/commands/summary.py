"""The summary of some results, as lines of text that fit a terminal."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from coordtui.engine import CellResult, InputError, Results, Summary, suggest
from coordtui.engine.running import interval, number

from ..explaining.glossary import Glossary, Term
from ..explaining.lead import main_metric, who_leads
from ..plots.traces import is_trace, trace_names
from . import layout, matrices, statistics

if TYPE_CHECKING:
    from coordtui.plugins.enumeration.reference import Reference

__all__ = ["check_wanted", "lines", "number"]

MOST_LABELS = 8
MOST_MATRICES = 4
MOST_TRACED = 200
MOST_POINTS = 16
"""With phases, a sweep of two keys that has more points is shown as a grid of means."""
References = Mapping[CellResult, "Reference"]
_FIGURES = ["mean", "95% interval", "median"]


def lines(
    results: Results,
    references: References,
    wanted: Sequence[str] = (),
    width: int = 80,
    asked: Sequence[statistics.Asked] = (),
    advice: str = "",
) -> Iterator[str]:
    """Yields the summary. One cell has a row for each metric, and several cells have a table for each metric."""
    cells, (metrics, folded) = results.cells, _shown(results, wanted)
    notes: list[str] = []
    is_censored = "trials_played" in metrics and statistics.any_unfinished(cells)
    if is_censored and not wanted:  # its mean would be taken for the time to end
        metrics.remove("trials_played")
    yield from _heading(results, width)
    glossary = Glossary.of(cells)
    yield from layout.key([*glossary.conditions, *glossary.phases], width)
    if len(cells) == 1:
        rows = [([metric], _figures(cells[0].summary(metric))) for metric in metrics]
        yield ""
        yield from layout.table(["metric"], _FIGURES, rows, width)
        yield from layout.key([term for term in glossary.metrics if any(_within(m, term.name) for m in metrics)], width)
        if (best := references.get(cells[0])) and "return" in metrics:
            gap = number(_gap(cells[0], best))
            notes.append(f"The {best.label} of return is {number(best.value)}, so the gap is {gap}.")
    else:
        for metric in metrics:
            yield from _across_cells(cells, metric, references if metric == "return" else {}, wanted, width, notes)
    if is_censored:
        yield from statistics.times_to_end(cells, width)
    yield from statistics.lines(results, asked, width)
    yield from _traces(cells, wanted, width, notes)
    yield from _cross_play(cells, metrics if wanted else ["return"], width, notes)
    notes += [f"{name} has {count:,} labels: --metric {name} shows them." for name, count in folded.items()]
    yield ""
    leading = main_metric(results, metrics if wanted else ())
    for sentence in filter(None, [leading and who_leads(results, leading), advice]):
        yield from (*layout.wrapped(sentence, width), "")
    for note in [*dict.fromkeys(notes), *results.notes(metrics), _effort(results)]:
        yield from layout.wrapped(note, width)
    yield f"Digest {results.digest}"


def _heading(results: Results, width: int) -> Iterator[str]:
    """Yields the title, with how many runs and trials there are. Several phases have a line each."""
    cells, phases = results.cells, _grouped(results.cells, lambda cell: cell.phase)
    if len(phases) == 1:
        title = ", ".join(filter(None, [results.title, cells[0].label if len(cells) == 1 else cells[0].phase]))
        yield from layout.wrapped(f"{title}: {_size(cells)}", width)
        return
    yield from layout.wrapped(f"{results.title}: {len(phases)} phases", width)
    for its in phases:
        earlier = its[0].line[:-1]
        name = f"{its[0].phase}, after {earlier[-1]['phase']['name']}" if earlier else its[0].phase
        yield from layout.wrapped(f"{name}: {_size(its)}", width, indent="  ")


def _across_cells(
    cells: list[CellResult], metric: str, references: References, wanted: Sequence[str], width: int, notes: list[str]
) -> Iterator[str]:
    """Yields one metric's table of the cells that measure it, or adds a note if it is the same in all their runs."""
    having = [cell for cell in cells if metric in cell.metrics]
    finals = [cell.usable_final(metric) for cell in having]
    groups = _grouped(having, lambda cell: (cell.condition, cell.phase))
    if not references and len(having) == len(cells) and all((values == finals[0][0]).all() for values in finals):
        notes.append(f"{metric} ends at {number(finals[0][0])} in every run.")
    elif not wanted and all(its[0].phase and len(its) > MOST_POINTS and matrices.is_grid(its) for its in groups):
        for its in groups:
            yield from matrices.grid(its, metric, width)
        notes.append("--metric NAME shows each cell's interval and median.")
    else:
        yield from ("", layout.printable(metric))
        about = Term(metric, having[0].metadata.metric(metric))
        if about.is_described and ("." not in metric or wanted):
            yield from layout.wrapped(about.explanation, width, indent="  ")
        yield from _comparison(having, metric, references, width)


def _traces(cells: list[CellResult], wanted: Sequence[str], width: int, notes: list[str]) -> Iterator[str]:
    """Yields a table for each trace of each cell, or adds a note if they are long and were not asked for."""
    for name in sorted({name for cell in cells for name in trace_names(cell) if not wanted or name in wanted}):
        having = [cell for cell in cells if name in trace_names(cell)]
        figures = sum(_within(metric, name) for cell in having for metric in cell.metrics)
        if not wanted and (len(having) > MOST_MATRICES or figures > MOST_TRACED):
            notes.append(f"{name} is a trace of {figures:,} figures: --metric {name} shows them.")
        elif figures:
            for cell in (cell for cell in having if is_trace(cell, name)):
                yield from matrices.trace(cell, name, width)
            notes.append(f"--metric {name}.0 shows the intervals of that stream.")


def _cross_play(cells: list[CellResult], metrics: list[str], width: int, notes: list[str]) -> Iterator[str]:
    """Yields the cross-play matrices, if they are few, and adds a note on where to find them all."""
    found = [(cell, m) for cell in cells if matrices.pairs_the_runs(cell) for m in metrics if m in cell.metrics]
    if len(found) <= MOST_MATRICES:
        for cell, metric in found:
            yield from matrices.cross_play(cell, metric, width)
    if found:
        notes.append("After --out DIR, `coordtui report DIR` draws the whole cross-play matrix.")


def _grouped(cells: list[CellResult], key: Callable[[CellResult], Hashable]) -> list[list[CellResult]]:
    groups: dict[Hashable, list[CellResult]] = {}
    for cell in cells:
        groups.setdefault(key(cell), []).append(cell)
    return list(groups.values())


def _shown(results: Results, wanted: Sequence[str]) -> tuple[list[str], dict[str, int]]:
    """Returns the metrics that get rows, and how many labels each has of those that have too many."""
    traces = {name for cell in results.cells for name in trace_names(cell)}
    metrics = sorted({metric for cell in results.cells for metric in cell.metrics}, key=_naturally)
    if wanted:
        return [m for m in metrics if any(_within(m, name) for name in wanted if name not in traces)], {}
    metrics = [metric for metric in metrics if metric.partition(".")[0] not in traces]
    families = sorted({name for cell in results.cells for name in cell.windows})
    counts = {name: sum(_within(metric, name) for metric in metrics) for name in families}
    folded = {name: count for name, count in counts.items() if count > MOST_LABELS}
    return [metric for metric in metrics if not any(_within(metric, name) for name in folded)], folded


def check_wanted(wanted: Sequence[str], known: set[str], option: str = "--metric") -> None:
    """Raises `InputError` for an unknown metric. It is called before anything runs, when labels are not yet known."""
    for name in wanted:
        if not any(_within(name, metric) for metric in known):
            raise InputError(f'{option}: unknown metric "{name}".{suggest(name, known)}')


def _within(metric: str, name: str) -> bool:
    return f"{metric}.".startswith(f"{name}.")


def _naturally(metric: str) -> list[str]:
    return [part.zfill(12) if part.isdigit() else part for part in metric.split(".")]


def _size(cells: list[CellResult]) -> str:
    def span(counts: set[int], noun: str) -> str:
        text = f"{min(counts):,} to {max(counts):,}" if len(counts) > 1 else f"{min(counts):,}"
        return f"{text} {noun}" if counts == {1} else f"{text} {noun}s"

    trials = span({cell.experiment.trials for cell in cells}, "trial")
    if any(cell.experiment.until is not None for cell in cells):
        trials = f"up to {span({max(cell.experiment.trials for cell in cells)}, 'trial')}"
    each = f"{span({cell.runs for cell in cells}, 'run')} of {trials}"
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
    kinds = {references[cell].label for cell in cells if cell in references}
    rows = []
    for cell in cells:
        settings = (cell.settings.get(key, "") for key in keys)
        names = [cell.condition or ""] if has_conditions else []
        names += [matrices.as_text(x) for x in settings]
        figures = _figures(cell.summary(metric))
        if best := references.get(cell):
            figures += [number(best.value), number(_gap(cell, best))]
        elif kinds:
            figures += ["", ""]
        rows.append((names, figures))
    headings = _FIGURES + ([max(kinds), "gap"] if kinds else [])  # an optimum is an upper bound too
    yield from layout.table(["condition", *keys] if has_conditions else keys, headings, rows, width)


def _gap(cell: CellResult, best: "Reference") -> float:
    return round(best.value - cell.summary("return").mean, 9) + 0.0


def _figures(summary: Summary) -> list[str]:
    return [number(summary.mean), interval(summary.low, summary.high, missing=""), number(summary.median)]
