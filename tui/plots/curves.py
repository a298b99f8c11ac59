"""The curves of a cell's runs, along trials or along steps, as far as any run was still playing."""

import numpy as np

from coordtui.engine import CellResult, Floats, InputError
from coordtui.engine.evidence import thinned


def longest_run(cell: CellResult) -> int:
    """Returns the most trials that any run played. Past that, `until` has left every curve flat."""
    if cell.end_times is None:
        return cell.experiment.trials
    return int(np.nan_to_num(cell.final("trials_played")).max())


def along_trials(cell: CellResult, metric: str, most: int, log: bool = False, beside: int = 0) -> tuple[Floats, Floats]:
    """Returns `[run, point]` with at most `most` points, and the trial at which each point ends.

    It stops with the cell's longest run, or with the longest that is drawn `beside` it, if it has that many trials.
    """
    trials, longest = cell.trials(metric).astype(float), max(longest_run(cell), beside)
    points = int(np.searchsorted(trials, longest)) + 1
    return thinned(cell.usable_curves(metric)[:, :points], np.minimum(trials[:points], longest), most, log)


def along_steps(cell: CellResult, metric: str, most: int, log: bool = False) -> tuple[Floats, Floats]:
    """Returns `[run, point]` with at most `most` points, and the step at which each point ends.

    A point is a run's mean over a stretch of its own steps, in which each step has the value of its trial. The curves
    stop where the first run has used up its trials, so that no point is of the slow runs alone.
    """
    trials, taken = np.append(0, cell.trials("steps")), np.pad(steps_taken(cell), ((0, 0), (1, 0)))
    reach = taken[:, -1].min()
    if cell.end_times is not None:
        played = [np.interp(end, trials, run) for end, run in zip(cell.final("trials_played"), taken, strict=True)]
        reach = taken[cell.final("ended") == 0, -1].min(initial=max(played))
    count, reach = min(most, len(cell.trials(metric))), max(reach, 1)
    ends = np.geomspace(1, reach, count + 1) if log else np.linspace(0, reach, count + 1)
    edges = np.unique([0, *np.round(ends)])
    points = []
    for curve, run in zip(cell.usable_curves(metric), taken, strict=True):
        steps = np.interp(np.append(0, cell.trials(metric)), trials, run)
        steps[-1] = max(steps[-1], edges[-1])  # a run that has ended keeps its last value
        points.append(_means_between(curve, steps, edges))
    return np.array(points), edges[1:]


def smoothed(curves: Floats, ends: Floats, width: int) -> Floats:
    """Returns the centred moving mean of each run, over `width` trials or steps. `ends` are those of the points.

    The window narrows towards both ends of the curve, so that a steep start is not lifted. A gap stays a gap.
    """
    starts = np.append(0, ends[:-1])
    middles = (starts + ends) / 2
    reach = np.minimum(width / 2, np.minimum(middles, ends[-1] - middles))
    first, last = (middles - reach)[:, None], (middles + reach)[:, None]
    weights = np.maximum(np.minimum(last, ends) - np.maximum(first, starts), 0).T  # [point, window]
    known = np.isfinite(curves)
    with np.errstate(all="ignore"):  # a window may have no values
        return np.where(known, (np.where(known, curves, 0) @ weights) / (known @ weights), curves)


def steps_taken(cell: CellResult) -> Floats:
    """Returns how many steps each run had taken at each point of its curves, as `[run, point]`.

    With `evaluate_every` only the greedy trials are recorded, so a metric of the scenario must count the others' steps.
    """
    if (cell.experiment.evaluate_every or 1) == 1:
        return np.cumsum(cell.curves("steps") * np.diff(cell.trials("steps"), prepend=0), axis=1)
    for name, stated in (cell.document.get("metrics") or {}).items():
        if stated in ({"last": "total_steps"}, {"use": "last", "of": "total_steps"}):
            counted = cell.curves(name)
            goes_on = len(cell.line) > 1 or cell.experiment.start_from
            return counted - counted[:, :1] if goes_on else counted
    raise InputError(
        "with evaluate_every, the steps of the learning trials are not recorded, so they cannot be the axis. "
        'Add experience = { last = "total_steps" } to [metrics], and run it again.'
    )


def _means_between(values: Floats, steps: Floats, edges: Floats) -> Floats:
    """Returns the means between `edges` of what is `values[i]` from `steps[i]` to `steps[i + 1]`, where finite."""

    def areas(heights: Floats) -> Floats:
        so_far = np.append(0, np.cumsum(heights * np.diff(steps)))
        return np.asarray(np.diff(np.interp(edges, steps, so_far)))

    known = np.isfinite(values)
    with np.errstate(all="ignore"):  # a stretch may have no values
        return np.asarray(areas(np.where(known, values, 0)) / areas(known.astype(float)))
