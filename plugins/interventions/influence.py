"""The causal influence of a sound on what its listener does next (after Lowe et al., 2019).

At steps drawn from undisturbed play, the world is copied, each symbol is forced in turn, and the listener chooses.
Every copy has the same draws, so a listener that ignores the sound scores exactly 0, even if it acts at random.
Where a sound has several symbols, each whole message counts as one symbol here.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import Floats, Run, Variable
from coordtui.engine.scenario import Channel

Counts = NDArray[np.int64]
NO_TURN = SILENT = -1


@frozen
class Influence:
    bits: float = 0.0
    """The mutual information between a forced symbol, drawn as often as it is heard, and the action."""
    changed: float = 0.0
    """The chance that a symbol other than the one heard changes the action."""
    unfamiliar: float = 0.0
    """The part of `changed` in which the symbol makes an observation that the listener has learned nothing about."""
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
            run.run_until(ticks=max(step - run.steps_taken, 1), watch=watch)
        if sample := sampler.sample():
            samples.append(sample)
    if not samples:
        return Influence()
    situations, heard, actions, observations = (np.concatenate(part) for part in zip(*samples, strict=True))
    familiar = _familiar(run, untrained, channels[0].listener, situations[:, :1], observations)
    spoken = heard != SILENT
    frequency = np.bincount(heard[spoken], minlength=sampler.symbols) / spoken.sum()
    other = (spoken[:, :, None] & (heard[:, :, None] != np.arange(sampler.symbols))).any(axis=1)
    changed = other & (actions[:, 1:] != actions[:, :1])
    lost = changed & familiar[:, :1] & ~familiar[:, 1:]
    bits, cases = causal_bits(situations, actions[:, 1:], frequency), max(int(other.sum()), 1)
    return Influence(bits, int(changed.sum()) / cases, int(lost.sum()) / cases, int(frequency.argmax()))


def _familiar(run: Run, untrained: Run, listener: str, members: Counts, observations: Counts) -> NDArray[np.bool_]:
    """Returns whether any of the listener's entries for each observation has moved from its first value."""
    familiar = np.zeros(observations.shape, bool)
    for learner, at_first in zip(run.learners, untrained.learners, strict=True):
        if listener in learner.group.agents:
            rows = 0 if learner.group.team else members, observations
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
    """Forces symbols on one listener of a run, at whatever step the run has reached."""

    def __init__(self, run: Run, channels: list[Channel]) -> None:
        self._run, self._channel, self._listener = run, channels[0], run.scenario.agents[channels[0].listener]
        self._learner = next(learner for learner in run.learners if self._listener.name in learner.group.agents)
        self._sensors = [self._listener.variables[channel.sensor] for channel in channels]
        self.symbols = channels[0].messages

    def sample(self) -> _Sample | None:
        """Takes the coming step as it is, and then with each symbol forced. The run is left where it was."""
        run, members = self._run, self._listener.members
        actions, observations = np.full((2, members, 1 + self.symbols), NO_TURN)
        with run.undone_afterwards():
            run.run_until(ticks=1)
            has_turn = run.acting(self._listener).copy()
            if run.over or not has_turn.any():
                return None
            seen = [self._entries(variable) for variable in self._listener.sees if variable not in self._sensors]
            situations, heard = np.column_stack([np.arange(members), *seen]), self._heard()
            actions[:, 0], observations[:, 0] = self._next_choice()
        for symbol in range(self.symbols):
            with run.undone_afterwards():
                run.parameter(self._channel.forced)[...] = symbol
                run.run_until(ticks=1)
                heard[self._heard() != symbol] = SILENT  # forcing reaches every voice that makes a sound
                actions[:, 1 + symbol], observations[:, 1 + symbol] = self._next_choice()
        rows = has_turn & (heard != SILENT).any(axis=1)
        return _Sample(situations[rows], heard[rows], actions[rows], observations[rows]) if rows.any() else None

    def _next_choice(self) -> tuple[Counts | int, Counts]:
        """Takes a step, and returns each member's action, or `NO_TURN`, and the observation that it chose on."""
        run = self._run
        if run.over:
            return NO_TURN, run.observations(self._learner, before=True)
        has_turn = run.acting(self._listener).copy()
        run.run_until(ticks=1)
        return np.where(has_turn, run.actions(self._listener), NO_TURN), run.observations(self._learner, before=True)

    def _heard(self) -> Counts:
        """Returns `[member, voice]`: the number of the message that was heard."""
        places = self._channel.symbols ** np.arange(len(self._channel.parts))[::-1]
        return np.column_stack([self._entries(sensor) @ places for sensor in self._sensors])

    def _entries(self, variable: Variable) -> Counts:
        """Returns `[member, entry]`: a variable as each member sees it."""
        entries = self._run.position(variable).reshape(-1, variable.entries).astype(np.int64)
        return np.broadcast_to(entries, (self._listener.members, variable.entries))
