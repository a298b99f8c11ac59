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
from ..results.estimates import share_difference, share_of, within_cuts
from ..results.notes import notes_on
from ..results.results import Results
from ..results.summary import LEVEL, Estimate
from ..running.naming import interval, number
from ..scenario.study import Study, label
from . import curves
from .model import Claim, Cuts, Reading, listed, stated_by, stated_with
from .selection import C, counterpart, in_only_phase, named, names_phase, select, unknown_metric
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
    cuts: Cuts | None = None
    """With these, the number is 1 for a run that counts in a share, and 0 for any other."""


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
        found = _estimate(subject, partner, claim.statistic, level, relation)
        quantities = [subject, partner] if partner else [subject]
        lacking += [each for each in quantities if found.runs < 2 or _has_unfinished_runs(each)]
        needs, outcome, leans = _weigh(found, relation, centre, claim.within or 0.0)
        comparisons.append(Comparison(_describe(subject), against, needs, found, outcome, leans))
    concerned = {each.cell for question in asked for each in question if isinstance(each, Quantity)}
    metrics, on_curves = dict.fromkeys(each.metric for each in lacking), any(each.reading.stated for each in lacking)
    notes = notes_on([cell for cell in cells if cell in concerned], metrics, curves=on_curves) if lacking else []
    return Verdict(
        name, claim.says or name, tuple(comparisons), "share" if claim.cuts else claim.statistic, " ".join(notes)
    )


def _estimate(
    subject: Quantity[CellResult], other: Quantity[CellResult] | None, statistic: str, level: float, relation: str
) -> Estimate:
    """Returns the estimate of the subject, or of the subject minus the other.

    A run that never gets there, or never ends, counts as its length. That is fair between times in runs of one length
    (the restricted mean of survival analysis). Otherwise, an end of the interval that depends on it is unbounded.
    """
    if subject.cuts:
        return _estimate_share(subject, other, level)
    minuends, subtrahends = _read(subject), _read(other) if other else None

    def estimate(subject_never: float, other_never: float) -> Estimate:
        values, units = np.minimum(minuends, subject_never), subject.cell.units
        if other and subtrahends is not None:
            values, units = paired(subject.cell, values, other.cell, np.minimum(subtrahends, other_never))
        return STATISTICS[statistic](values, level, units)

    length, other_length = _time_limit(subject), _time_limit(other) if other else math.inf
    found = estimate(length, other_length)
    unfinished = any(_has_unfinished_runs(each) for each in (subject, other) if each)
    if length == other_length and not (unfinished and relation == "near"):  # cut short, any two times would be near
        return found
    low = found.low if estimate(length, _MUCH_LATER * other_length).low == found.low else -math.inf
    high = found.high if estimate(_MUCH_LATER * length, other_length).high == found.high else math.inf
    return Estimate(found.value, low, high, found.runs)


def _estimate_share(subject: Quantity[CellResult], other: Quantity[CellResult] | None, level: float) -> Estimate:
    if other is None:
        return share_of(_counted(subject), level, subject.cell.units)
    differences, units = paired(subject.cell, _counted(subject), other.cell, _counted(other))
    return share_difference(differences, level, units)


def _counted(quantity: Quantity[CellResult]) -> Floats:
    """Returns 1 for each run that counts in a share, and 0 for the others."""
    values, limit, (above, below) = _read(quantity), _time_limit(quantity), quantity.cuts or (None, None)
    if np.isinf(values).any() and any(cut is not None and cut > limit for cut in (above, below)):
        reason = f"some runs were stopped at {limit:,.0f} trials, so it is not known on which side of the cut they lie."
        raise ScenarioError(quantity.path, f"{reason} Run more trials, or lower the cut.")
    return within_cuts(values, above, below)


def _end_times(quantity: Quantity[CellResult]) -> Floats | None:
    """Returns when each run ended, if that is what the quantity is."""
    is_final = not quantity.reading.stated or quantity.reading.at == "final"
    return quantity.cell.end_times if quantity.metric == "trials_played" and is_final else None


def _has_unfinished_runs(quantity: Quantity[CellResult]) -> bool:
    times = _end_times(quantity)
    return times is not None and bool(np.isinf(times).any())


def _time_limit(quantity: Quantity[CellResult]) -> float:
    """Returns the length of a run if the quantity is a time to a threshold or to the end, and else infinity."""
    if _end_times(quantity) is not None:
        return quantity.cell.experiment.trials
    timed = quantity.reading.falls_to is not None or quantity.reading.rises_to is not None
    return float(quantity.cell.trials(quantity.metric)[-1]) if timed else math.inf


def questions(
    claim: Claim, cells: Sequence[C], path: KeyPath
) -> Iterator[tuple[Quantity[C], str, Quantity[C] | float]]:
    """Yields each comparison that a claim makes: a subject, a relation, and what it is compared with."""
    for subject in _subjects(claim, cells, path):
        for relation, bound in claim.bounds:
            if isinstance(bound, int | float):
                yield subject, relation, bound
                continue
            at = (*path, relation)
            other = named(cells, bound, at) if isinstance(bound, str) else bound
            metric = other.metric or subject.metric
            partner = counterpart(cells, subject.cell, other, metric, at)
            if partner is subject.cell and metric == subject.metric and not (other.stated or other.cuts):
                keys = '"condition", "phase" or "where"' if partner.phase else '"condition" or "where"'
                advice = f"Say which cells the claim is about, with {keys}."
                raise ScenarioError(at, f"this compares {_describe(subject)} with itself. {advice}")
            reading = other if other.stated else claim
            yield subject, relation, Quantity(partner, metric, reading, at, other.cuts or claim.cuts)


def _subjects(claim: Claim, cells: Sequence[C], path: KeyPath) -> list[Quantity[C]]:
    chosen, metrics = select(cells, claim.condition, claim.where, path, claim.phase), listed(claim.metric)
    is_named = names_phase(claim.phase, claim.where)
    meant = {metric: set(chosen if is_named else in_only_phase(chosen, metric, path)) for metric in metrics}
    return [Quantity(cell, m, claim, path, claim.cuts) for cell in chosen for m in metrics if cell in meant[m]]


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
    if (times := _end_times(quantity)) is not None:
        return times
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
    name = f"share of runs with {cut_text(quantity.metric, *quantity.cuts)}" if quantity.cuts else quantity.metric
    return f"{name} ({', '.join(filter(None, notes))})" if any(notes) else name


def cut_text(metric: str, above: float | None, below: float | None) -> str:
    """Returns which runs count in a share, such as `gain > 0.8` or `1.5 < length < 2.5`."""
    if above is not None and below is not None:
        return f"{above:g} < {metric} < {below:g}"
    return f"{metric} < {below:g}" if above is None else f"{metric} > {above:g}"
