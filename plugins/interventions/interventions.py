"""Trains each run, and now and then tests a copy of it with its sound muted, scrambled, forced or a stranger's."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, frozen

from coordtui.engine.codegen.program import Program, program_of
from coordtui.engine.contracts.metric import Floats, Metric
from coordtui.engine.errors import InputError
from coordtui.engine.experiment import load
from coordtui.engine.jit.compiler import Kernel
from coordtui.engine.replaying import reached
from coordtui.engine.results.cell_result import CellResult
from coordtui.engine.running.run import Run
from coordtui.engine.running.threads import Stopped, Workers
from coordtui.engine.scenario.resolved import Channel
from coordtui.engine.scenario.study import Cell, Study

from .evaluation import Rehearsal
from .findings import INTACT, MUTE, SCRAMBLE, STRANGER, Finding
from .influence import Influence, influence

_FORCING = "forcing"
_Numbers = dict[tuple[str, str], list[Floats]]
"""By listener and intervention: some numbers for each point."""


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
    """A finding for each listener of each cell that has a sound. `options` are those of `load`.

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
    crew, findings = Workers(workers, plain=plain, notify=notify), []
    done, total = 0, sum(cell.scenario.experiment.runs for cell in cells)
    for cell in cells:
        program, trials = program_of(_without_windows(cell)), cell.scenario.experiment.trials
        stops = sorted({-(-trials * point // points) for point in range(1, points + 1)})
        protocol, runs = _Protocol(program, crew.kernel(program), stops, tests, crew), []
        for pair in protocol.pairs():
            runs += pair
            done += len(pair)
            if progress:
                progress(done, total)
        findings += [protocol.finding(channels[0], runs) for channels in _listeners(cell)]
    return findings


def _listeners(cell: Cell) -> list[list[Channel]]:
    """The channels of each agent that could act on what it hears."""
    found = defaultdict(list)
    for channel in cell.scenario.channels:
        if cell.scenario.agents[channel.listener].parts:
            found[channel.listener].append(channel)
    return list(found.values())


def _without_windows(cell: Cell) -> Cell:
    """Window metrics have no mean over trials, and leaving them out changes no other number."""
    metrics = {name: metric for name, metric in cell.scenario.metrics.items() if isinstance(metric, Metric)}
    if len(metrics) == len(cell.scenario.metrics):
        return cell
    return evolve(cell, scenario=evolve(cell.scenario, metrics=dict(metrics)))


@frozen
class _Protocol:
    program: Program
    kernel: Kernel | None
    stops: list[int]
    tests: int
    crew: Workers

    def pairs(self) -> Iterator[list[_Numbers]]:
        """Runs 0 and 1 are trained side by side, so that they can swap listeners, then 2 and 3, and so on."""
        runs = range(self.program.cell.scenario.experiment.runs)
        with ThreadPoolExecutor(self.crew.count) as pool:
            try:
                yield from pool.map(self._train, (runs[first : first + 2] for first in runs[::2]))
            except BaseException:
                self.crew.stop.set()
                raise

    def _check(self) -> None:
        if self.crew.stop.is_set():
            raise Stopped

    def _train(self, numbers: range) -> list[_Numbers]:
        runs = [Run(self.program, number) for number in numbers]
        for run in runs:
            run.kernel = self.kernel
        rehearsals = [Rehearsal(run, self.tests, self._check) for run in runs]
        found: list[_Numbers] = [defaultdict(list) for _ in runs]
        for stop in self.stops:
            for run in runs:
                while not reached(run, stop):
                    self._check()
                    run.advance(1 << 14 if self.kernel else 64, stop)
            for rehearsal, partner, its in zip(rehearsals, reversed(runs), found, strict=True):
                for channels in _listeners(self.program.cell):
                    for name, numbers_ in self._test(rehearsal, channels, partner):
                        its[channels[0].listener, name].append(numbers_)
        return found

    def _test(self, rehearsal: Rehearsal, channels: list[Channel], partner: Run) -> Iterator[tuple[str, Floats]]:
        channel = channels[0]
        rehearsal.take_tables()
        rehearsal.rewind()
        yield INTACT, rehearsal.play()
        forcing = self._force(rehearsal, channels)
        yield _FORCING, np.array([forcing.bits, forcing.changed, forcing.unfamiliar])
        # Not silence: a listener that has never met silence would be lost in it, whether or not it listens.
        rehearsal.rewind({channel.forced: forcing.commonest})
        yield MUTE, rehearsal.play()
        rehearsal.rewind({channel.noise: 1.0})
        yield SCRAMBLE, rehearsal.play()
        rehearsal.rewind()
        if partner is not rehearsal.original and rehearsal.seat(partner, channel):
            yield STRANGER, rehearsal.play()

    def _force(self, rehearsal: Rehearsal, channels: list[Channel]) -> Influence:
        """On other trials than the scores, or the commonest symbol would be the one that suits those trials."""
        rehearsal.rewind(others=True)
        rehearsal.play()
        w = rehearsal.run.w
        random = np.random.default_rng([w.run_key, w.trial])
        steps = np.sort(random.choice(w.all_steps, min(w.all_steps, 2 * self.tests), replace=False))
        rehearsal.rewind(others=True)
        return influence(rehearsal.run, channels, steps, self._check)

    def finding(self, channel: Channel, runs: list[_Numbers]) -> Finding:
        def numbers(name: str) -> Floats:
            """`[number, run, point]`."""
            key = channel.listener, name
            return np.array([run[key] for run in runs if key in run]).transpose(2, 0, 1)

        cell, metrics = self.program.cell, self.program.measures.names
        made = [name for name in (INTACT, MUTE, SCRAMBLE, STRANGER) if (channel.listener, name) in runs[0]]
        units = CellResult.of(cell).units_of(np.arange(len(runs)))
        found = {name: numbers(name) for name in made}
        if STRANGER in found:
            related = (units[: len(runs) - 1 : 2] == units[1::2]).repeat(2)
            found[STRANGER][:, related] = np.nan
            if related.all():
                del found[STRANGER]
        scores = {name: dict(zip(metrics, values, strict=True)) for name, values in found.items()}
        who, (bits, changed, unfamiliar) = (channel.speaker, channel.listener), numbers(_FORCING)
        return Finding(cell.condition, cell.settings, *who, self.stops, scores, bits, changed, unfamiliar, units)
