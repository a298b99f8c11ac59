"""The tables of a report."""

import math
import re
from collections.abc import Sequence

from coordtui.engine import CellResult, Results, paired_differences
from coordtui.engine.evidence import Verdict, median_of
from coordtui.engine.results import Waiting, mean_of
from coordtui.plugins.replication.protocol import Combination, Tally, tally

from ..explaining.glossary import Term
from .markup import NO_INTERVAL, Html, folded, interval, joined, number, table, tag
from .thresholds import Threshold, reached

MARKS = {"holds": "✓", "undecided": "?", "fails": "✗"}
LONG = 12
"""A table with more rows than this starts folded."""


def summary(results: Results, metrics: Sequence[str]) -> Html:
    rows, metadata = [], results.metadata
    for cell in results.cells:
        label = Term(cell.condition or "", metadata.condition(cell.condition)).label
        for metric in (metric for metric in metrics if metric in cell.metrics):
            values, units = cell.usable_final(metric), cell.units
            mean, median = mean_of(values, units=units), median_of(values, units=units)
            estimates = [text for e in (mean, median) for text in (number(e.value), interval(e.low, e.high))]
            name = ", ".join(filter(None, [cell.label, metric if "." in metric else ""])) or "all"
            rows.append(
                [
                    joined([name, " ", tag("small", label)]) if label else name,
                    f"{mean.runs:,}",
                    *estimates,
                    _truncated(cell),
                ]
            )
    unit = "ancestors" if any(not cell.independent for cell in results.cells) else "runs"
    return table(["cell", unit, "mean", "95% interval", "median", "95% interval", "truncated"], rows)


def differences(results: Results, metric: str) -> Html:
    rows = [
        [d.first, d.second, number(d.mean), interval(d.low, d.high), number(d.effect), _p(d.p) if d.runs > 1 else "–"]
        for d in paired_differences(results, metric)
    ]
    headers = ["cell", "minus", "difference", "joint 95% interval", "effect size", "corrected p"]
    shown = len(rows) <= 6 and "." not in metric
    return folded(f"Paired differences in {metric}", table(headers, rows, 2), shown=shown) if rows else Html()


def times(results: Results, threshold: Threshold) -> Html:
    cells = [cell for cell in results.cells if threshold.metric in cell.metrics]
    return _waiting(f"Time until {threshold}", "runs that reach it", {cell: reached(cell, threshold) for cell in cells})


def endings(results: Results) -> Html:
    """Returns a table of how many runs `until` ended, and how soon, or nothing if no cell has it."""
    ended = {cell: cell.time_to_end() for cell in results.cells if cell.runs and cell.end_times is not None}
    return _waiting("Time until a run ends", "runs that end", ended) if ended else Html()


def _waiting(title: str, which_runs: str, waited: dict[CellResult, Waiting]) -> Html:
    rows = []
    for cell, found in waited.items():
        share, (median, low, high) = found.share, map(_trial, (found.median.value, found.median.low, found.median.high))
        if not share.runs:
            rows.append([cell.label or "all", *["–"] * 4])
            continue
        shares = f"{share.low:.0%} to {share.high:.0%}" if math.isfinite(share.low) else NO_INTERVAL
        trials = NO_INTERVAL if found.median.low == -math.inf else low if low == high else f"{low} to {high}"
        rows.append([cell.label or "all", f"{share.value:.0%}", shares, median, trials])
    headers = ["cell", which_runs, "95% interval", "median trial", "95% interval"]
    if len(rows) > LONG:
        return folded(title, table(headers, rows))
    return joined([tag("h3", title), table(headers, rows)])


def claims(verdicts: Sequence[Verdict]) -> Html:
    return tag("div", *map(_claim, verdicts), class_="claims")


def survival(combinations: Sequence[Combination], among: str) -> Html:
    counted = sum(combination.counted for combination in combinations)
    which = f"In {counted:,} of them {among.rstrip('.')}, and only those are counted." if among else ""
    rows = [[t.says, _bar(t), t.holds, t.undecided, t.fails, t.means_agree] for t in tally(combinations)]
    keys = list(combinations[0].settings)
    each = [
        [*map(c.settings.get, keys), "yes" if c.counted else "no", *(_mark(v.outcome) for v in c.verdicts)]
        for c in combinations
    ]
    names = [verdict.name.replace("_", " ") for verdict in combinations[0].verdicts]
    return joined(
        [
            tag("p", f"The claims were judged afresh at each of {len(combinations):,} combinations. {which}"),
            table(["claim", "", "holds", "undecided", "fails", "means agree"], rows, 2),
            tag("p", "The last column ignores the intervals, and asks only whether the means lie as claimed."),
            folded("Every combination", table([*keys, "counted", *names], each, len(keys) + 1 + len(names))),
        ]
    )


def _claim(verdict: Verdict) -> Html:
    count = len(verdict.comparisons)
    rows = [
        [
            _badge(c.outcome),
            " minus ".join(filter(None, [c.subject, c.other])),
            c.needs.replace("-", "−"),
            number(c.estimate.value),
            interval(c.estimate.low, c.estimate.high),
        ]
        for c in verdict.comparisons
    ]
    headers = ["", "of", "claimed", verdict.statistic, "joint 95% interval" if count > 1 else "95% interval"]
    detail = tag("small", re.sub(r"(?<=[ (])-(?=\d)", "−", verdict.detail))
    head = joined([_badge(verdict.outcome), tag("span", verdict.says, detail)])
    return folded(head, table(headers, rows, 2) if rows else "")


def _badge(outcome: str) -> Html:
    return tag("span", f"{MARKS[outcome]} {outcome}", class_=f"badge {outcome}")


def _mark(outcome: str) -> Html:
    return tag("span", MARKS[outcome], class_=f"badge mark {outcome}", title=outcome)


def _bar(counts: Tally) -> Html:
    parts = ((outcome, getattr(counts, outcome)) for outcome in MARKS)
    return tag("span", *(tag("i", class_=name, style=f"flex: {count}") for name, count in parts), class_="bar")


def _truncated(cell: CellResult) -> str:
    share = cell.summary("truncated").mean
    return "< 0.1%" if 0 < share < 0.001 else f"{share:.1%}".replace(".0%", "%")


def _trial(trial: float) -> str:
    return f"{trial:,.0f}" if math.isfinite(trial) else "not reached"


def _p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
