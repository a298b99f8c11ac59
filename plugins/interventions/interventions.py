"""Trains each run, and now and then tests it with its sound muted, scrambled, forced or a stranger's."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict, evolve, frozen

from coordtui.engine import Cell, CellResult, Floats, InputError, Run, Study, Threads, load
from coordtui.engine.running import Checkpoint
from coordtui.engine.scenario import Channel

from .findings import INTACT, MUTE, SCRAMBLE, STRANGER, Finding
from .influence import Influence, influence
from .phases import Phases, without_windows

MAX_MESSAGES = 4096
SPARE_BYTES = 20_000_000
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
    for cell in cells:
        for channels in _listeners(cell):
            _check_can_force(study.name, cell, channels[0])
    done, total, findings = 0, sum(cell.scenario.experiment.runs for cell in cells), []
    with Threads(workers, plain=plain, notify=notify) as threads:
        for cell in cells:
            tester, numbers = _Tester(cell, points, tests, threads), range(cell.scenario.experiment.runs)
            kernel = tester.kernels[-1] if all(tester.kernels) else None
            pairs = [threads.call(partial(tester.train, numbers[first : first + 2]), kernel) for first in numbers[::2]]
            runs: list[_Measurements] = []
            for wait in pairs:
                runs += wait()
                if progress:
                    progress(done + len(runs), total)
            done += len(runs)
            findings += [tester.finding(channels, runs) for channels in _listeners(cell)]
    return findings


def _check_can_force(name: str, cell: Cell, channel: Channel) -> None:
    """Refuses a channel whose influence cannot be measured."""
    if len(channel.parts) > 1 and channel.messages > MAX_MESSAGES:
        raise InputError(
            f"{name}: {channel.listener} can hear {channel.messages:,} messages, and each is forced in turn, "
            f"so there can be at most {MAX_MESSAGES:,}. Use fewer symbols, or a shorter length."
        )


def _listeners(cell: Cell) -> list[list[Channel]]:
    """Returns the channels of each agent that could act on what it hears."""
    found = defaultdict(list)
    for channel in cell.scenario.channels:
        if cell.scenario.agents[channel.listener].parts:
            found[channel.listener].append(channel)
    return list(found.values())


@frozen
class _Point:
    """A run whose training is stopped for its tests."""

    run: Run
    checkpoint: Checkpoint
    untrained: Run
    spare: dict[Cell, Run]
    """The latest tests, by phase. For a small scenario, making a run takes longer than playing its trials."""

    def start(self, phase: Cell, *partner: Checkpoint, skip: int = 0) -> Run:
        """Returns a test at its start. `trial` goes on from the training, so that the world is as it is then."""
        number, inherits, first_trial = self.run.number, [self.checkpoint, *partner], self.run.trials_over + skip
        if test := self.spare.get(phase):
            test.restart(number, inherits, first_trial)
            return test
        if len(self.spare) * self.run.program.bytes(phase.scenario) > SPARE_BYTES:
            self.spare.clear()
        endless = evolve(phase.scenario.experiment, until=None)  # an overlay would make it another program
        test = Run(phase, number, experiment=endless, inherits=inherits, first_trial=first_trial)
        test.kernel, self.spare[phase] = self.run.kernel, test
        return test


class _Tester:
    """Trains the runs of one cell, and tests them after each number of trials in `stops`."""

    def __init__(self, cell: Cell, points: int, tests: int, threads: Threads) -> None:
        self.cell, self.tests, self.threads = without_windows(cell), tests, threads
        self.stops = sorted({-(-cell.scenario.experiment.trials * point // points) for point in range(1, points + 1)})
        self.phases = [Phases(self.cell, channels, tests) for channels in _listeners(cell)]
        self.kernels = [threads.kernel(each) for each in self.cell.line]
        """Of each phase up to this one. A test shares the last, since it changes only values."""

    def train(self, numbers: range) -> list[_Measurements]:
        """Trains two runs side by side, so that they can swap listeners, or one. Returns what was measured in each."""
        runs = [self.threads.start(self.cell, number) for number in numbers]
        untrained = [self._untrained(number) for number in numbers]
        found: list[_Measurements] = [defaultdict(list) for _ in runs]
        spare: dict[Cell, Run] = {}
        for stop in self.stops:
            for run in runs:
                run.kernel = self.kernels[-1]
                run.run_until(stop, watch=self.threads.check)
            points = [_Point(run, Checkpoint.of(run), blank, spare) for run, blank in zip(runs, untrained, strict=True)]
            for point, other, its in zip(points, reversed(points), found, strict=True):
                for phases in self.phases:
                    for name, measured in self._test(phases, point, other):
                        its[phases.listener.name, name].append(measured)
        return found

    def _untrained(self, number: int) -> Run:
        """Returns a run whose tables hold their first values, which an `initial` expression sets as it starts."""
        experiment = evolve(self.cell.scenario.experiment, start_from=None)
        run = Run(self.cell.alone(), self.cell.first_run(number), experiment=experiment, kernel=self.kernels[-1])
        run.tick()
        return run

    def _test(self, phases: Phases, point: _Point, other: _Point) -> Iterator[tuple[str, dict[str, float]]]:
        yield INTACT, self._score(point.start(phases.intact))
        forcing = self._force(phases, point)
        yield _FORCING, asdict(forcing)
        yield MUTE, self._score(point.start(phases.mute(forcing.commonest)))
        yield SCRAMBLE, self._score(point.start(phases.scramble))
        if phases.stranger and other is not point:
            yield (
                STRANGER,
                self._score(point.start(phases.stranger, phases.partner(point.checkpoint, other.checkpoint))),
            )

    def _score(self, test: Run) -> dict[str, float]:
        """Plays a test's trials, and returns the mean of each metric, in the scenario's order."""
        test.run_until(watch=self.threads.check)
        means = test.finals()
        about_the_run = test.scenario.ending_metrics  # when `until` ended it, which says nothing of these trials
        return {metric: means[metric] for metric in test.measured if metric not in about_the_run}

    def _force(self, phases: Phases, point: _Point) -> Influence:
        """Samples other trials than are scored, or the commonest symbol would suit those trials."""
        test = point.start(phases.intact, skip=self.tests)
        test.run_until(watch=self.threads.check)
        random, taken = np.random.default_rng([test.key, test.trial]), test.steps_taken
        steps = np.sort(random.choice(taken, min(taken, 2 * self.tests), replace=False))
        again = point.start(phases.intact, skip=self.tests)
        return influence(again, point.untrained, phases.channels, steps, self.threads.check)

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
            pairs = zip(units[::2], units[1::2], strict=False)
            related = np.repeat([np.isin(one, other).any() for one, other in pairs], 2)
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
            phase=self.cell.phase,
        )
