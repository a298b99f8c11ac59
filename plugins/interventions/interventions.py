"""Trains each run, and now and then tests a copy of it with its sound muted, scrambled, forced or a stranger's."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict, evolve, frozen

from coordtui.engine import Cell, CellResult, Floats, InputError, Metric, Run, Study, Threads, load
from coordtui.engine.jit import Kernel
from coordtui.engine.scenario import Channel

from .findings import INTACT, MUTE, SCRAMBLE, STRANGER, Finding
from .influence import Influence, influence
from .strangers import can_swap_listener, swap_listener

MAX_MESSAGES = 4096
_FORCING = "forcing"
_Measurements = dict[tuple[str, str], list[dict[str, float]]]
"""Of one run, by listener and intervention: what was measured at each point."""


def intervene(
    scenario: Study | str | Path,
    *,
    points: int = 5,
    tests: int = 100,
    workers: int | None = None,
    plain: bool = False,
    progress: Callable[[int, int], None] | None = None,
    notify: Callable[[str], None] = warnings.warn,
    **options: Any,
) -> list[Finding]:
    """Returns a finding for each listener of each cell that has a sound. `options` are those of `load`.

    Training is stopped at `points` even intervals, and each intervention gets `tests` greedy trials.
    """
    if isinstance(scenario, Study) and options:
        raise InputError(f"give {', '.join(options)} to load(): this scenario is already loaded.")
    for name, value, most in (("points", points, 1000), ("tests", tests, 10**6), ("workers", workers, 1024)):
        if value is not None and not 1 <= value <= most:
            raise InputError(f"{name} must be from 1 to {most:,}, not {value}.")
    study = scenario if isinstance(scenario, Study) else load(scenario, **options)
    cells = [cell for cell in study.cells if _listeners(cell)]
    if not cells:
        example = 'sound = { speaker = "…" }'
        raise InputError(f"{study.name}: no agent that acts hears a sound. Give one {example} under [observations].")
    for channel in (channels[0] for cell in cells for channels in _listeners(cell)):
        if len(channel.parts) > 1 and channel.messages > MAX_MESSAGES:
            raise InputError(
                f"{study.name}: {channel.listener} can hear {channel.messages:,} messages, and each is forced in turn, "
                f"so there can be at most {MAX_MESSAGES:,}. Use fewer symbols, or a shorter length."
            )
    done, total, findings = 0, sum(cell.scenario.experiment.runs for cell in cells), []
    with Threads(workers, plain=plain, notify=notify) as threads:
        for cell in map(_without_windows, cells):
            experiment, kernel = cell.scenario.experiment, threads.kernel(cell)
            stops = sorted({-(-experiment.trials * point // points) for point in range(1, points + 1)})
            tester, numbers = _Tester(cell, kernel, stops, tests, threads.check), range(experiment.runs)
            pairs = [threads.call(partial(tester.train, numbers[first : first + 2]), kernel) for first in numbers[::2]]
            runs: list[_Measurements] = []
            for wait in pairs:
                runs += wait()
                if progress:
                    progress(done + len(runs), total)
            done += len(runs)
            findings += [tester.finding(channels, runs) for channels in _listeners(cell)]
    return findings


def _listeners(cell: Cell) -> list[list[Channel]]:
    """Returns the channels of each agent that could act on what it hears."""
    found = defaultdict(list)
    for channel in cell.scenario.channels:
        if cell.scenario.agents[channel.listener].parts:
            found[channel.listener].append(channel)
    return list(found.values())


def _without_windows(cell: Cell) -> Cell:
    """Returns the cell without its window metrics, which have no mean over trials. No other number changes."""
    metrics = {name: metric for name, metric in cell.scenario.metrics.items() if isinstance(metric, Metric)}
    if len(metrics) == len(cell.scenario.metrics):
        return cell
    return evolve(cell, scenario=evolve(cell.scenario, metrics=dict(metrics)))


@frozen
class _Tester:
    """Trains the runs of one cell, and tests forks of them after each number of trials in `stops`.

    A fork plays trials that its run has yet to meet, so every intervention meets the same fresh draws.
    """

    cell: Cell
    kernel: Kernel | None
    stops: list[int]
    tests: int
    watch: Callable[[Run], None]

    def train(self, numbers: range) -> list[_Measurements]:
        """Trains two runs side by side, so that they can swap listeners, or one. Returns what was measured in each."""
        runs = [Run(self.cell, number, kernel=self.kernel) for number in numbers]
        found: list[_Measurements] = [defaultdict(list) for _ in runs]
        for stop in self.stops:
            for run in runs:
                run.run_until(stop, watch=self.watch)
            for run, partner, its in zip(runs, reversed(runs), found, strict=True):
                for channels in _listeners(self.cell):
                    for name, measured in self._test(run, channels, partner):
                        its[channels[0].listener, name].append(measured)
        return found

    def _test(self, run: Run, channels: list[Channel], partner: Run) -> Iterator[tuple[str, dict[str, float]]]:
        channel = channels[0]
        yield INTACT, self._score(run.fork(self.tests))
        forcing = self._force(run, channels)
        yield _FORCING, asdict(forcing)
        # Not silence: a listener that has never met silence would be lost in it, whether or not it listens.
        fork = run.fork(self.tests)
        fork.disturb(channel, symbol=forcing.commonest)
        yield MUTE, self._score(fork)
        fork = run.fork(self.tests)
        fork.disturb(channel, noise=1.0)
        yield SCRAMBLE, self._score(fork)
        if partner is not run and can_swap_listener(run, channels):
            fork = run.fork(self.tests)
            swap_listener(fork, partner, channels)
            yield STRANGER, self._score(fork)

    def _score(self, fork: Run) -> dict[str, float]:
        """Plays a fork's trials, and returns the mean of each metric, in the scenario's order."""
        fork.run_until(watch=self.watch)
        means = fork.finals()
        about_the_run = fork.scenario.ending_metrics  # when `until` ended it, which says nothing of these trials
        return {metric: means[metric] for metric in fork.measured if metric not in about_the_run}

    def _force(self, run: Run, channels: list[Channel]) -> Influence:
        """Returns the influence on other trials than are scored, or the commonest symbol would suit those trials."""
        fork = run.fork(self.tests, skip=self.tests)
        fork.run_until(watch=self.watch)
        random, taken = np.random.default_rng([fork.key, fork.trial]), fork.steps_taken
        steps = np.sort(random.choice(taken, min(taken, 2 * self.tests), replace=False))
        return influence(run.fork(self.tests, skip=self.tests), channels, steps, self.watch)

    def finding(self, channels: list[Channel], runs: list[_Measurements]) -> Finding:
        """Returns what all the runs found about the listener of these channels."""
        listener = channels[0].listener

        def arrays(name: str) -> dict[str, Floats]:
            """Returns each quantity that an intervention measured, as `[run, point]`."""
            series = [run[listener, name] for run in runs if (listener, name) in run]
            return {key: np.array([[point[key] for point in run] for run in series]) for key in series[0][0]}

        made = [name for name in (INTACT, MUTE, SCRAMBLE, STRANGER) if (listener, name) in runs[0]]
        scores, forcing = {name: arrays(name) for name in made}, arrays(_FORCING)
        units = CellResult.of(self.cell).units_of(np.arange(len(runs)))
        if STRANGER in scores:
            related = (units[: len(runs) - 1 : 2] == units[1::2]).repeat(2)
            for values in scores[STRANGER].values():
                values[related] = np.nan
            if related.all():
                del scores[STRANGER]
        return Finding(
            self.cell.condition,
            self.cell.settings,
            " and ".join(dict.fromkeys(channel.speaker for channel in channels)),
            listener,
            self.stops,
            scores,
            influence=forcing["bits"],
            changed=forcing["changed"],
            unfamiliar=forcing["unfamiliar"],
            units=units,
        )
