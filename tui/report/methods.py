"""States how the numbers were made, in words that can go into a paper's methods."""

from collections.abc import Iterable, Iterator

import tomlkit

from coordtui.engine import CellResult, Results
from coordtui.engine.evidence import STRETCHES
from coordtui.engine.scenario import Document
from coordtui.tui.explaining.lead import ENOUGH_RUNS
from coordtui.tui.plots.timelines import phase_names

from .markup import Html, folded, joined, paragraphs, tag

MOST_LISTED = 30
STATISTICS = f"""\
The run is the unit of analysis. Runs that started from the saved tables of one ancestor count as one unit, by their \
mean (or, for a median, their median), and a single unit has no interval. An interval for a mean is Student's, and one \
for a median lies between two order statistics. Where all runs agree, at least six are needed for an interval. Runs \
in which a metric has no finite value are left out of it. Runs with partners from other runs share ancestors, so \
their intervals come from a jackknife that leaves out one ancestor at a time. A share has Clopper and Pearson's \
interval, and an interquartile mean a bootstrap interval. \
"Truncated" is the share of the final trials that were cut short, as by the cap on steps; they \
count in every metric as they stand.

A curve has at most 100 points. Each is the mean of a stretch of trials, taken within each run and placed at the \
stretch's last trial. Its band holds for each point alone.

Run k has the same random streams in every cell, so differences are paired by run. The intervals in a table of \
differences hold jointly (Bonferroni), its p values are those of paired t tests with Holm's correction, and the effect \
size is Cohen's d_z. A run reaches a threshold when the mean of one of {STRETCHES} equal stretches of its curve does.

A cell is clearly ahead of another if the interval of their paired difference excludes 0, at a level that holds for \
all pairs of cells at once, and there are at least {ENOUGH_RUNS} pairs of runs."""

CLAIMS = """\
A claim holds if the interval of each of its comparisons lies where it says, and fails if any lies wholly elsewhere. \
Otherwise it is undecided. The intervals within a claim hold jointly at 95% (Bonferroni); there is no correction \
across claims. The lowest or highest point of a curve is located on one half of the runs and read on the other."""

REFERENCE = """\
The optimum is the highest expected return of any team whose members act on their own observations and histories. \
Where it was not found in time, an upper bound is drawn."""

PARTNERS = {
    "next": "Some learners come from the next run.",
    "others": "Some learners come from each other run in turn, so each of its runs is an ordered pair of earlier runs.",
}


def experiment(results: Results) -> Html:
    """Returns a paragraph on what was run, or one for each phase, and the scenario of each cell."""
    phases: dict[str | None, list[CellResult]] = {}
    for cell in results.cells:
        phases.setdefault(cell.phase, []).append(cell)
    described = [" ".join([*_place(cells), *_trials(cells)]) for cells in phases.values()]
    text = ("\n\n" if any(phases) else " ").join([*described, f"There were {results.agent_steps:,} agent-steps"])
    text += f", and the digest of the numbers is {results.digest}."
    if versions := [f"{name} {found}" for name, found in results.versions.items() if not found.startswith("coordtui ")]:
        text += f" Software: {', '.join(versions)}."
    scenarios = [folded(cell.label or "all", tag("pre", _toml(cell.document))) for cell in results.cells[:MOST_LISTED]]
    which = f"the first {MOST_LISTED} cells" if len(results.cells) > MOST_LISTED else "each cell"
    return joined([paragraphs(text), folded(f"The scenario and learners of {which}", *scenarios)])


def _place(cells: list[CellResult]) -> Iterator[str]:
    """Yields the sentences that say where the learners of a phase come from."""
    if not cells[0].phase:
        return
    earlier = dict.fromkeys(f'"{name}"' for cell in cells for name in phase_names(cell)[-2:-1])
    following = f"goes on from what was learned in {' or '.join(earlier)}" if earlier else "comes first"
    yield f'The phase "{cells[0].phase}" {following}.'
    for partners in dict.fromkeys(cell.document["phase"].get("partners") for cell in cells):
        if partners:
            yield PARTNERS[partners]


def _trials(cells: list[CellResult]) -> Iterator[str]:
    """Yields the sentences that say what some cells played, and which of their trials count."""
    each = [cell.experiment for cell in cells]
    untils = dict.fromkeys(e.until for e in each if e.until)
    runs, trials = _count([cell.runs for cell in cells], "run"), _count([e.trials for e in each], "trial")
    size = f"{runs} of at most {trials}" if untils else f"{runs} of {trials}"
    if len(cells) > 1:
        size = f"{len(cells):,} cells, each of {size}"
    if cells[0].phase:
        size = f"It has {size}"
    yield f"{size}, from seed {_span(e.seed for e in each)}."
    if untils:
        yield f"A run ends once this holds: {'; or, by cell, '.join(untils)}."
    yield f"The cap on a trial's steps is {_span(e.max_steps for e in each)}."
    if frozen := sum(e.evaluate_every == 1 for e in each):
        where = "" if frozen == len(each) else f" in {frozen:,} of the cells"
        yield f"Every learner is frozen{where}: it is greedy, and learns nothing."
    if every := [e.evaluate_every for e in each if e.evaluate_every and e.evaluate_every > 1]:
        yield f"One trial in {_span(every)} is greedy and learns nothing, and only those are reported."
    if all(e.reported == 1 for e in each):
        yield "A run's final value is that of its one reported trial, so it has no curve."
        return
    text = f"A run's final value is the mean of its last {_count([e.final_trials for e in each], 'reported trial')}"
    if windows := [size for cell in cells for size in cell.windows.values()]:
        text += f", or, for a metric that is measured in windows of {_span(windows)} of them, its last window"
    yield f"{text}."


def _count(values: list[int], noun: str) -> str:
    return f"1 {noun}" if set(values) == {1} else f"{_span(values)} {noun}s"


def _span(values: Iterable[int]) -> str:
    ordered = sorted(values)
    return f"{ordered[0]:,}" if ordered[0] == ordered[-1] else f"{ordered[0]:,} to {ordered[-1]:,}"


def _toml(document: Document) -> str:
    left_out = ("claims", "replication", "view", "phase", "metadata")
    return tomlkit.dumps({key: value for key, value in document.items() if key not in left_out})
