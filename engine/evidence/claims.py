"""Judges claims: each holds, fails, or is undecided by the runs that there are."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Generic, Literal

import numpy as np
from attrs import frozen

from ..contracts.metric import Floats
from ..errors import KeyPath, ScenarioError
from ..results.cell_result import CellResult
from ..results.notes import notes_on
from ..results.results import Results
from ..results.summary import LEVEL, Estimate
from ..running.naming import interval, number
from ..scenario.study import Study, label
from . import curves
from .model import Claim, Other, Reading, listed, stated_by, stated_with
from .selection import C, counterpart, select, unknown_metric
from .statistics import STATISTICS, paired

Decision = Literal["holds", "fails", "undecided"]
_MUCH_LATER = 1000
_MOMENTS = {
    "first": "at first",
    "overall": "over all trials",
    "rise": "last minus first",
    "lowest": "at its lowest",
    "highest": "at its highest",
}


@frozen
class Quantity(Generic[C]):
    """One number for each run of a cell."""

    cell: C
    metric: str
    reading: Reading
    path: KeyPath


@frozen
class Comparison:
    subject: str
    other: str
    """Empty if the subject is compared with a number. Otherwise the estimate is of subject minus other."""
    needs: str
    """Such as `< 0`."""
    estimate: Estimate
    outcome: Decision
    leans: bool
    """Whether the estimate itself is as claimed, whatever its interval."""

    def __str__(self) -> str:
        e, what = self.estimate, " minus ".join(filter(None, [self.subject, self.other]))
        if math.isnan(e.value):
            return f"{what}: no figure, claimed {self.needs}"
        ends = interval(e.low, e.high, 3, "too few runs for an interval")
        return f"{what}: {number(e.value, 3)} ({ends}), claimed {self.needs}"


@frozen
class Verdict:
    name: str
    says: str
    comparisons: tuple[Comparison, ...]
    statistic: str = "mean"
    reason: str = ""
    """Why it could not be judged, or why some of its comparisons lack a figure or an interval."""

    @property
    def outcome(self) -> Decision:
        outcomes = {comparison.outcome for comparison in self.comparisons}
        return "fails" if "fails" in outcomes else "holds" if outcomes == {"holds"} else "undecided"

    @property
    def leans(self) -> bool:
        return bool(self.comparisons) and all(comparison.leans for comparison in self.comparisons)

    @property
    def detail(self) -> str:
        """One line: the first comparison that settles the outcome, with its interval."""
        settling = [str(comparison) for comparison in self.comparisons if comparison.outcome == self.outcome]
        if not settling:
            return self.reason
        more = f" ({self.outcome} in {len(settling)} of {len(self.comparisons)})" if len(self.comparisons) > 1 else ""
        return f"{settling[0]}{more}. {self.reason}" if self.reason else settling[0] + more


def verdicts(study: Study | None, results: Results) -> list[Verdict]:
    """Returns a verdict on each claim that names no part, and whose cells and metrics are among these results.

    Without the study, the claims are those that were stored with the results.
    """
    found = []
    for name, claim in (stated_by(study.files) if study else stated_with(results)).claims.items():
        with suppress(ScenarioError):
            found += [] if claim.part else [judge(name, claim, results.cells)]
    return found


def judge(name: str, claim: Claim, cells: Sequence[CellResult], path: KeyPath = ()) -> Verdict:
    """Returns the verdict on a claim. Its comparisons' intervals hold together with 95% confidence (Bonferroni)."""
    asked = list(questions(claim, cells, path or ("claims", name)))
    level, comparisons, lacking = 1 - (1 - LEVEL) / len(asked), [], list[Quantity[CellResult]]()
    for subject, relation, other in asked:
        if isinstance(other, Quantity):
            partner, centre, against = other, 0.0, _describe(other, subject)
        else:
            partner, centre, against = None, other, ""
        found = _estimate(subject, partner, claim.statistic, level)
        if found.runs < 2:
            lacking += [subject, partner] if partner else [subject]
        needs, outcome, leans = _weigh(found, relation, centre, claim.within or 0.0)
        comparisons.append(Comparison(_describe(subject), against, needs, found, outcome, leans))
    concerned = {each.cell for question in asked for each in question if isinstance(each, Quantity)}
    metrics, on_curves = dict.fromkeys(each.metric for each in lacking), any(each.reading.stated for each in lacking)
    notes = notes_on([cell for cell in cells if cell in concerned], metrics, curves=on_curves) if lacking else []
    return Verdict(name, claim.says or name, tuple(comparisons), claim.statistic, " ".join(notes))


def _estimate(
    subject: Quantity[CellResult], other: Quantity[CellResult] | None, statistic: str, level: float
) -> Estimate:
    """Returns the estimate of the subject, or of the subject minus the other.

    A run that never reaches a threshold counts as the run's length. That is fair between times in runs of one length
    (the restricted mean of survival analysis). Otherwise, an end of the interval that depends on it is unbounded.
    """
    minuends, subtrahends = _read(subject), _read(other) if other else None

    def estimate(subject_never: float, other_never: float) -> Estimate:
        values, units = np.minimum(minuends, subject_never), subject.cell.units
        if other and subtrahends is not None:
            values, units = paired(subject.cell, values, other.cell, np.minimum(subtrahends, other_never))
        return STATISTICS[statistic](values, level, units)

    length, other_length = _time_limit(subject), _time_limit(other) if other else math.inf
    found = estimate(length, other_length)
    if length == other_length:
        return found
    low = found.low if estimate(length, _MUCH_LATER * other_length).low == found.low else -math.inf
    high = found.high if estimate(_MUCH_LATER * length, other_length).high == found.high else math.inf
    return Estimate(found.value, low, high, found.runs)


def _time_limit(quantity: Quantity[CellResult]) -> float:
    """Returns the length of a run if the quantity is a time to a threshold, and else infinity."""
    timed = quantity.reading.falls_to is not None or quantity.reading.rises_to is not None
    return float(quantity.cell.trials(quantity.metric)[-1]) if timed else math.inf


def questions(
    claim: Claim, cells: Sequence[C], path: KeyPath
) -> Iterator[tuple[Quantity[C], str, Quantity[C] | float]]:
    """Yields each comparison that a claim makes: a subject, a relation, and what it is compared with."""
    for cell in select(cells, claim.condition, claim.where, path):
        for metric in listed(claim.metric):
            subject = Quantity(cell, metric, claim, path)
            for relation, bound in claim.bounds:
                if isinstance(bound, int | float):
                    yield subject, relation, bound
                    continue
                at, other = (*path, relation), Other(condition=bound) if isinstance(bound, str) else bound
                partner = counterpart(cells, cell, other.condition, other.where, at)
                if partner is cell and other.metric in (None, metric) and not other.stated:
                    advice = 'Say which cells the claim is about, with "condition" or "where".'
                    raise ScenarioError(at, f"this compares {_describe(subject)} with itself. {advice}")
                yield subject, relation, Quantity(partner, other.metric or metric, other if other.stated else claim, at)


def _weigh(found: Estimate, relation: str, centre: float, within: float) -> tuple[str, Decision, bool]:
    if relation == "near":
        least, most, needs = centre - within, centre + within, f"{centre:g} ± {within:g}"
    elif relation == "below":
        least, most, needs = -math.inf, math.nextafter(centre, -math.inf), f"< {centre:g}"
    else:
        least, most, needs = math.nextafter(centre, math.inf), math.inf, f"> {centre:g}"
    inside, outside = least <= found.low and found.high <= most, found.high < least or found.low > most
    return needs, "holds" if inside else "fails" if outside else "undecided", least <= found.value <= most


def _read(quantity: Quantity[CellResult]) -> Floats:
    cell, metric, reading = quantity.cell, quantity.metric, quantity.reading
    if metric not in cell.metrics:
        raise unknown_metric(metric, cell.metrics, quantity.path)
    if not reading.stated or reading.at == "final":
        return cell.usable_final(metric)
    if reading.at in ("first", "rise"):
        first = cell.usable_curves(metric)[:, 0]
        return first if reading.at == "first" else cell.usable_final(metric) - first
    points, trials = curves.whole_curves(cell, metric), cell.trials(metric).astype(float)
    for threshold, falling in ((reading.falls_to, True), (reading.rises_to, False)):
        if threshold is not None:
            return curves.times_to_reach(points, trials, threshold, falling)
    if reading.trials:
        inside = (trials >= reading.trials[0]) & (trials <= reading.trials[1])
        if not inside.any() or reading.trials[1] > trials[-1]:
            span = f"{trials[0]:,.0f} to {trials[-1]:,.0f}"
            raise ScenarioError((*quantity.path, "trials"), f"these trials were not recorded. Points run from {span}.")
        return curves.mean_along(curves.whole_curves(cell, metric, inside), 1)
    if reading.at in ("lowest", "highest"):
        return curves.at_extreme(points, trials, reading.at == "lowest", cell.units)
    return curves.mean_along(points, 1)


def _describe(quantity: Quantity[C], beside: Quantity[C] | None = None) -> str:
    """Returns a quantity's name for a reader, without what it shares with `beside`, which was just named."""
    reading, cell = quantity.reading, quantity.cell
    if reading.falls_to is not None or reading.rises_to is not None:
        when = f"trials to reach {reading.rises_to if reading.falls_to is None else reading.falls_to:g}"
    elif reading.trials:
        when = f"trials {reading.trials[0]:,} to {reading.trials[1]:,}"
    else:
        when = _MOMENTS.get(reading.at or "", "at the end" if beside and beside.reading is not reading else "")
    shared = beside.cell.settings if beside else {}
    settings = {k: v for k, v in cell.settings.items() if shared.get(k) != v and not k.startswith("experiment.")}
    notes = [label(None if beside and beside.cell.condition == cell.condition else cell.condition, settings), when]
    return f"{quantity.metric} ({', '.join(filter(None, notes))})" if any(notes) else quantity.metric
