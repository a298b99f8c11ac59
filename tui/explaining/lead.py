"""One sentence that says which cell leads on a metric, and whether the difference is clear."""

import math
from collections import Counter
from collections.abc import Iterable

from attrs import frozen

from coordtui.engine import CellResult, Metadata, Results
from coordtui.engine.evidence import compared_groups, paired
from coordtui.engine.results import LEVEL, Estimate, mean_of
from coordtui.engine.running import counted, number

from .glossary import Glossary, Term, cell_title

ENOUGH_RUNS = 6
"""With fewer, not even a win in every run is beyond chance, and an interval rests wholly on the normal distribution."""


@frozen
class Ranking:
    """Cells that can be compared, from the best to the worst."""

    cells: list[CellResult]
    means: list[float]
    margins: list[Estimate]
    """By how much the first is ahead of each of the others, run by run."""

    @property
    def tied(self) -> list[CellResult]:
        """The first, and those whose mean is the same."""
        return [cell for cell, mean in zip(self.cells, self.means, strict=True) if math.isclose(mean, self.means[0])]

    @property
    def close(self) -> list[CellResult]:
        """Those that the first is not clearly ahead of."""
        return [cell for cell, margin in zip(self.cells[1:], self.margins, strict=True) if not margin.low > 0]

    @property
    def runs(self) -> int:
        """The fewest independent pairs of runs that a margin rests on."""
        return min(margin.runs for margin in self.margins)

    @property
    def is_clear(self) -> bool:
        return not self.close and self.runs >= ENOUGH_RUNS


def main_metric(results: Results, among: Iterable[str] = ()) -> str | None:
    """Returns the first metric that varies and has a better way, or else the first that varies.

    The scenario's own come first. With `among`, only those are considered.
    """
    terms = {term.name: term for term in Glossary.of(results.cells).metrics}
    names = list(among) or sorted(
        terms, key=lambda name: name in ("steps", "truncated") and not terms[name].about.better
    )
    metadata = results.metadata
    for name in sorted(names, key=lambda name: not metadata.metric(name).better):
        finals = (cell.usable_final(name) for cell in results.cells if name in cell.metrics)
        if len({value for values in finals for value in values.tolist() if math.isfinite(value)}) > 1:
            return name
    return None


def who_leads(results: Results, metric: str | None = None, phase: str | None = None, whole: str = "the sweep") -> str:
    """Returns the sentence, or nothing if there are no cells to compare. By default it is about the last phase.

    The leader is picked after the fact, so the intervals hold for all pairs of cells at once (Bonferroni).
    `whole` names what the points belong to, if the conditions are compared at several.
    """
    if len(results.cells) < 2 or not (metric := metric or main_metric(results)):
        return ""
    cells, metadata = [cell for cell in results.cells if metric in cell.metrics], results.metadata
    if metric == "trials_played" and any(math.inf in cell.end_times for cell in cells if cell.end_times is not None):
        return ""  # its mean is not the time to end
    groups = [group for group in compared_groups(cells) if len({cell.phase for cell in group}) == 1]
    comparisons = sum(math.comb(len(group), 2) for group in groups)
    if phase not in {group[0].phase for group in groups}:
        phase = groups[-1][0].phase if groups else None
    sign = -1 if metadata.metric(metric).better == "lower" else 1
    ranked = (_ranking(group, metric, sign, comparisons) for group in groups if group[0].phase == phase)
    if not (rankings := [ranking for ranking in ranked if ranking]):
        return ""
    wording = _Wording(metadata, metric, comparisons)
    sentence = wording.of_one(rankings[0]) if len(rankings) == 1 else wording.of_a_sweep(rankings, whole)
    openings = ["so far"] if any(cell.runs < cell.experiment.runs for cell in results.cells) else []
    if phase:
        openings.append(f'in the phase "{metadata.phase(phase).label}"')
    sentence = ", ".join([*openings, sentence])
    return f"{sentence[0].upper()}{sentence[1:]}."


def _ranking(cells: list[CellResult], metric: str, sign: int, comparisons: int) -> Ranking | None:
    """Returns the cells that have a mean in order, if there are several. `sign` is -1 if lower is better."""
    means = {cell: mean for cell in cells if math.isfinite(mean := cell.summary(metric).mean)}
    if len(means) < 2:
        return None
    first, *others = ordered = sorted(means, key=lambda cell: -sign * means[cell])
    margins = []
    for other in others:
        differences, units = paired(first, first.usable_final(metric), other, other.usable_final(metric))
        margins.append(mean_of(sign * differences, 1 - (1 - LEVEL) / comparisons, units))
    return Ranking(ordered, [means[cell] for cell in ordered], margins)


@frozen
class _Wording:
    """Puts rankings into words. A metric with no better way has a highest cell, and no leader."""

    metadata: Metadata
    metric: str
    comparisons: int

    def of_one(self, ranking: Ranking) -> str:
        about, tied = self.metadata.metric(self.metric), ranking.tied
        figures = _figures_apart(*ranking.means[:2])
        if len(tied) == len(ranking.cells):
            return f"{'both' if len(tied) == 2 else f'all {len(tied):,}'} are level on {about.label}, at {figures[0]}"
        if len(tied) > 1:
            names = self._names(tied, "and") if len(tied) <= 3 else f"{len(tied):,} of the {len(ranking.cells):,}"
            return f"{names} share the {'lead' if about.better else 'highest mean'} on {about.label}, at {figures[0]}"
        figure = " against ".join(figures) if len(ranking.cells) == 2 else figures[0]
        leader = self._names(tied, "and") + self._also(tied[0].condition)
        return f"{leader} {self._leads} ({figure}), {self._clearness(ranking)}"

    def of_a_sweep(self, rankings: list[Ranking], whole: str) -> str:
        """Conditions are compared at each point of the sweep."""
        won = [ranking for ranking in rankings if len(ranking.tied) == 1]
        if not won:
            return f"no one condition {self._leads} at any of {whole}'s {len(rankings):,} points"
        counts = Counter(ranking.cells[0].condition for ranking in won)
        condition, count = counts.most_common(1)[0]
        where = f"all {count:,} points" if count == len(rankings) else f"{count:,} of the {len(rankings):,} points"
        clear = sum(ranking.is_clear for ranking in won if ranking.cells[0].condition == condition)
        runs = min(ranking.runs for ranking in rankings)
        if runs < ENOUGH_RUNS and not clear:
            clearness = f"but {_too_few(runs)}"
        elif clear:
            clearness = f"and clearly at {'each' if clear == count > 1 else f'{clear:,}'} {self._basis(runs)}"
        else:
            clearness = f"but clearly at none {self._basis(runs)}"
        others = [f'"{self.metadata.condition(name).label}" at {n:,}' for name, n in counts.most_common(3)[1:]]
        rest = f"; next comes {', then '.join(others)}" if others else ""
        leader = f'"{self.metadata.condition(condition).label}"{self._also(condition)}'
        return f"{leader} {self._leads} at {where} of {whole}, {clearness}{rest}"

    @property
    def _leads(self) -> str:
        about = self.metadata.metric(self.metric)
        return f"leads on {about.label}" if about.better else f"is highest on {about.label}"

    def _clearness(self, ranking: Ranking) -> str:
        close, others, basis = ranking.close, len(ranking.cells) - 1, self._basis(ranking.runs)
        ahead = "ahead of" if self.metadata.metric(self.metric).better else "above"
        if ranking.runs < ENOUGH_RUNS:
            return f"but {_too_few(ranking.runs)}"
        if others == 1:
            return f"but the difference is not clear {basis}" if close else f"and the difference is clear {basis}"
        if not close:
            return f"and is clearly {ahead} {'both' if others == 2 else f'all {others:,}'} others {basis}"
        some = "any" if len(close) == others else f"{len(close):,}"
        names = self._names(close, "or") if len(close) <= 2 else f"{some} of the {others:,} others"
        return f"but is not clearly {ahead} {names} {basis}"

    def _also(self, condition: str | None) -> str:
        """Returns a condition's name in brackets if it has a label, since tables and narrow legends show the name."""
        return f" ({condition})" if Term(condition or "", self.metadata.condition(condition)).label else ""

    def _basis(self, runs: int) -> str:
        correction = f", allowing for {self.comparisons:,} comparisons" if self.comparisons > 1 else ""
        return f"({counted(runs, 'paired run')}{correction})"

    def _names(self, cells: list[CellResult], conjunction: str) -> str:
        *earlier, last = (f'"{cell_title(cell)}"' for cell in cells)
        return f"{', '.join(earlier)} {conjunction} {last}" if earlier else last


def _too_few(runs: int) -> str:
    return f"{counted(runs, 'paired run')} {'is' if runs == 1 else 'are'} too few to be sure"


def _figures_apart(first: float, second: float) -> tuple[str, str]:
    """Returns two numbers to three figures, or to as many more as tell them apart."""
    figures = next((n for n in range(3, 9) if number(first, n) != number(second, n)), 3)
    return number(first, figures), number(second, figures)
