"""The statistics that `run` gives beside the mean: shares of runs, the interquartile mean and the time to end."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from attrs import frozen

from coordtui.engine import CellResult, InputError, Results
from coordtui.engine.evidence import cut_text, family
from coordtui.engine.results import Estimate, Waiting
from coordtui.engine.running import interval, number

from . import layout


@frozen
class Asked:
    """One statistic of one metric: the share of runs beyond a cut, or without a cut, the interquartile mean."""

    metric: str
    above: float | None = None
    below: float | None = None

    @property
    def is_share(self) -> bool:
        return self.above is not None or self.below is not None

    def of(self, cell: CellResult, metric: str) -> Estimate:
        return cell.share(metric, above=self.above, below=self.below) if self.is_share else cell.iqm(metric)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--above", action="append", default=[], metavar="METRIC=VALUE", help="add the share of runs above this")
    add("--below", action="append", default=[], metavar="METRIC=VALUE", help="add the share of runs below this")
    add("--iqm", action="append", default=[], metavar="METRIC", help="add its interquartile mean")


def asked_for(given: Namespace) -> dict[str, list[Asked]]:
    """Returns the statistics that each option asks for."""
    return {
        "--above": [Asked(metric, above=cut) for metric, cut in _cuts(given.above, "--above")],
        "--below": [Asked(metric, below=cut) for metric, cut in _cuts(given.below, "--below")],
        "--iqm": [Asked(metric) for metric in given.iqm],
    }


def _cuts(texts: list[str], option: str) -> Iterator[tuple[str, float]]:
    for text in texts:
        metric, _, written = text.rpartition("=")
        try:
            cut = float(written)
        except ValueError:
            cut = math.nan
        if not metric.strip() or not math.isfinite(cut):
            raise InputError(f"{option} {text}: write it as METRIC=NUMBER.")
        yield metric.strip(), cut


def as_json(cell: CellResult, asked: Sequence[Asked]) -> dict[str, list[dict[str, Any]]]:
    """Returns what to add to a cell's JSON: its `shares` and its `iqm`, if they were asked for."""
    found: dict[str, list[dict[str, Any]]] = {}
    for each in asked:
        cuts = {"above": each.above, "below": each.below} if each.is_share else {}
        rows = [{"metric": m, **cuts, **each.of(cell, m).as_json()} for m in family(each.metric, cell.metrics)]
        found.setdefault("shares" if each.is_share else "iqm", []).extend(rows)
    return found


def lines(results: Results, asked: Sequence[Asked], width: int) -> Iterator[str]:
    """Yields a table for each statistic and metric, with a row for each cell that measures it."""
    measured = dict.fromkeys(metric for cell in results for metric in cell.metrics)
    for each in asked:
        if not (metrics := family(each.metric, measured)):
            yield from ("", *layout.wrapped(f"No run measured {each.metric}.", width))
        for metric in metrics:
            found = {cell: each.of(cell, metric) for cell in results if metric in cell.metrics}
            rows = [([cell.label or "all"], _figures(estimate)) for cell, estimate in found.items()]
            if each.is_share:
                title, heading = f"share of runs with {cut_text(metric, each.above, each.below)}", "share"
            else:
                title, heading = f"interquartile mean of {metric}", "IQM"
            yield from ("", layout.printable(title))
            yield from layout.table(["cell"], [heading, "95% interval"], rows, width)


def any_unfinished(cells: Sequence[CellResult]) -> bool:
    """Returns whether some run used up its trials before `until` ended it."""
    return any(np.isinf(times).any() for cell in cells if (times := cell.end_times) is not None)


def times_to_end(cells: Sequence[CellResult], width: int) -> Iterator[str]:
    """Yields a table of how soon `until` ended the runs, in which the others count as later than the rest."""
    rows = []
    for cell in (cell for cell in cells if cell.end_times is not None):
        found = cell.time_to_end()
        figures = [number(found.share.value), *_median_time(found), number(found.restricted_mean.value)]
        rows.append(([cell.label or "all"], figures))
    yield from ("", "trials until a run ended")
    yield from layout.table(["cell"], ["ended", "median", "95% interval", "mean, at least"], rows, width)


def _median_time(waiting: Waiting) -> list[str]:
    """Returns the median and its interval. A time past the last trial is written as `> 500`."""
    median = waiting.median
    value, low, high = (
        f"> {waiting.limit:,}" if time == math.inf else number(time) for time in (median.value, median.low, median.high)
    )
    if median.low == -math.inf:
        return [value, ""]
    return [value, low if median.low == math.inf else f"{low} to {high}"]


def _figures(estimate: Estimate) -> list[str]:
    return [number(estimate.value), interval(estimate.low, estimate.high, missing="")]
