"""The causal influence of a sound on what its listener does next (after Lowe et al., 2019).

At steps drawn from undisturbed play, the world is copied, each symbol is forced in turn, and the listener chooses.
Every copy has the same draws, so a listener that ignores the sound scores exactly 0, even if it acts at random.
Where a sound has several symbols, each whole message counts as one symbol here.
"""

from collections.abc import Callable
from math import nan
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import Floats, Run, Variable
from coordtui.engine.running import RunningLearner, WorkingMemory
from coordtui.engine.scenario import Channel

Counts = NDArray[np.int64]
NO_TURN = SILENT = -1


@frozen
class Influence:
    bits: float = 0.0
    """The mutual information between a forced symbol, drawn as often as it is heard, and the action.

    It is NaN if the listener sees a real number, since no two steps then look the same apart from the sound.
    """
    changed: float = 0.0
    """The chance that a symbol other than the one heard changes the action."""
    unfamiliar: float = 0.0
    """The part of `changed` in which the symbol makes an observation that the listener has learned nothing about.

    It is NaN if the listener's learner has no table with a row for each observation, which would tell.
    """
    commonest: int = 0
    """The symbol that is heard most."""


class _Sample(NamedTuple):
    """One step, with a row for each member of the listener that is spoken to and has the next turn."""

    situations: Counts
    """The member's index, and all that it observes other than the sound."""
    heard: Counts
    """A column for each voice. It is `SILENT` where that member's role makes no sound."""
    actions: Counts
    observations: Counts
    """Both have a column for things as they are, and then one for each forced symbol."""


def influence(
    run: Run, untrained: Run, channels: list[Channel], steps: Counts, watch: Callable[[Run], None]
) -> Influence:
    """Returns the influence of one listener's channels. A sound is forced after each of these rising step counts.

    `untrained` is a run whose tables hold their first values.
    """
    sampler, samples = _Sampler(run, channels), []
    for step in steps.tolist():
        watch(run)
        while run.steps_taken < step or run.over:
            if (ticks := step - run.steps_taken) > 1:
                run.run_until(ticks=ticks, watch=watch)
            else:
                run.tick()
        if (sample := sampler.sample()) and len(sample.heard):
            samples.append(sample)
    if not samples:
        return Influence()
    situations, heard, actions, observations = (np.concatenate(part) for part in zip(*samples, strict=True))
    familiar = _familiar(run, untrained, channels[0].listener, situations[:, :1], observations)
    spoken = heard != SILENT
    frequency = np.bincount(heard[spoken], minlength=sampler.symbols) / spoken.sum()
    other = (spoken[:, :, None] & (heard[:, :, None] != np.arange(sampler.symbols))).any(axis=1)
    changed = other & (actions[:, 1:] != actions[:, :1])
    lost, cases = changed & familiar[:, :1] & ~familiar[:, 1:], max(int(other.sum()), 1)
    listener = run.scenario.agents[channels[0].listener]
    bits = nan if listener.real_observations else causal_bits(situations, actions[:, 1:], frequency)
    unfamiliar = int(lost.sum()) / cases
    if any(listener.name in each.group.agents and _learns_without_rows(each) for each in run.learners):
        unfamiliar = nan
    return Influence(bits, int(changed.sum()) / cases, unfamiliar, int(frequency.argmax()))


def _learns_without_rows(learner: RunningLearner) -> bool:
    """Returns whether all that a learner learns is in arrays. The engine's counts of visits are not its own."""
    group = learner.group
    return bool(learner.arrays) and all(field in group.visits.values() for field in group.tables.values())


def _familiar(run: Run, untrained: Run, listener: str, members: Counts, observations: Counts) -> NDArray[np.bool_]:
    """Returns whether any of the listener's entries for each observation has moved from its first value."""
    familiar = np.zeros(observations.shape, bool)
    for learner, at_first in zip(run.learners, untrained.learners, strict=True):
        if listener in learner.group.agents and learner.group.numbered:
            rows = members if learner.group.task.owners > 1 else 0, observations
            is_its_member = learner.group.team or run.decides_for(learner)[members]
            for name, table in learner.tables.items():
                familiar |= is_its_member & (table[rows] != at_first.tables[name][rows]).any(axis=-1)
    return familiar


def causal_bits(situations: Counts, actions: Counts, frequency: Floats) -> float:
    """Returns I(symbol; action | situation). `situations` is `[sample, part]`, and `actions` `[sample, symbol]`."""
    situation = np.unique(situations, axis=0, return_inverse=True)[1].reshape(-1, 1)
    _, cell = np.unique(situation * (actions.max() + 2) + actions - NO_TURN, return_inverse=True)
    counts = np.zeros((cell.max() + 1, len(frequency)))
    np.add.at(counts, (cell.reshape(actions.shape), np.arange(len(frequency))), 1)
    joint = counts * frequency
    at = np.nonzero(joint)
    bits = (joint[at] * np.log2(counts[at] / joint.sum(axis=1)[at[0]])).sum() / len(actions)
    return max(0.0, round(float(bits), 12))


class _Sampler:
    """Forces symbols on one listener of a run, at whatever step the run has reached.

    It takes several steps for each sample, so it looks up the run's arrays only once. They follow the run.
    """

    def __init__(self, run: Run, channels: list[Channel]) -> None:
        channel, listener = channels[0], run.scenario.agents[channels[0].listener]
        learners = [learner for learner in run.learners if listener.name in learner.group.agents]
        learner = max(learners, key=lambda each: each.group.numbered)
        sensors = [listener.variables[each.sensor] for each in channels]
        self._run, self._listener, self._has_role, self.symbols = run, listener, bool(channel.role), channel.messages
        self._forced, self._actions = run.parameter(channel.forced), run.actions(listener)
        self._observations = run.observations(learner, before=True)
        self._takes_turns = bool(listener.acts or listener.leaves_some_out)
        self._no_choices = np.full((listener.members, 1 + self.symbols), NO_TURN)
        self._voices = [self._entries(sensor) for sensor in sensors]
        self._places = channel.symbols ** np.arange(len(channel.parts))[::-1]
        self._situation = [np.arange(listener.members)[:, None]]
        self._situation += [
            self._entries(variable) for variable in listener.sees if variable.domain and variable not in sensors
        ]

    def sample(self) -> _Sample | None:
        """Takes the coming step as it is, and then with each symbol forced. The run is left after that step."""
        run, world = self._run, self._run.world.bytes
        before, working_before = world.copy(), self._working_memory()
        run.tick()
        if run.over or not np.count_nonzero(spoken_to := run.acting(self._listener)):
            return None
        situations, heard = np.concatenate(self._situation, axis=1, dtype=np.int64), self._heard()
        actions, observations = self._no_choices.copy(), self._no_choices.copy()
        only_heard = heard.item() if heard.size == 1 and not self._has_role else None
        working_after = self._working_memory()
        with run.undone_afterwards():
            self._choose(actions[:, 0], observations[:, 0])
            for symbol in range(self.symbols):
                if symbol == only_heard:  # forcing it would change nothing
                    actions[:, 1 + symbol], observations[:, 1 + symbol] = actions[:, 0], observations[:, 0]
                    continue
                world[:] = before
                for memory in working_before:
                    memory.put_back()
                self._forced[...] = symbol
                run.tick()
                if self._has_role:
                    heard[self._heard() != symbol] = SILENT  # forcing reaches every voice that makes a sound
                self._choose(actions[:, 1 + symbol], observations[:, 1 + symbol])
        for memory in working_after:
            memory.put_back()
        if self._has_role:
            spoken_to &= (heard != SILENT).any(axis=1)
        sample = _Sample(situations, heard, actions, observations)
        return sample if np.count_nonzero(spoken_to) == len(heard) else _Sample(*(part[spoken_to] for part in sample))

    def _working_memory(self) -> list[WorkingMemory]:
        """Returns what learners remember within a trial. It goes back with the world, or they would recall each try."""
        return [WorkingMemory(learner) for learner in self._run.learners if learner.group.arrays]

    def _choose(self, actions: Counts, observations: Counts) -> None:
        """Takes a step, and fills in each member's action, if it has a turn, and the observation that it chose on."""
        if not self._run.over:
            has_turn = self._run.acting(self._listener) if self._takes_turns else True
            self._run.tick()
            np.copyto(actions, self._actions, where=has_turn)
        observations[:] = self._observations

    def _heard(self) -> Counts:
        """Returns `[member, voice]`: the number of the message that was heard."""
        return np.array([voice @ self._places for voice in self._voices], np.int64).T

    def _entries(self, variable: Variable) -> NDArray[Any]:
        """Returns `[member, entry]`: a view of a variable as each member sees it."""
        entries = self._run.position(variable).reshape(-1, variable.entries)
        return np.broadcast_to(entries, (self._listener.members, variable.entries))
