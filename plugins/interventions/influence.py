"""The causal influence of a sound on what its listener does next (after Lowe et al., 2019).

At steps drawn from undisturbed play, the world is copied, each symbol is forced in turn, and the listener chooses.
Every copy has the same draws, so a listener that ignores the sound scores exactly 0, even if it acts at random.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import Floats, Run
from coordtui.engine.scenario import Channel

Counts = NDArray[np.int64]
NO_TURN = -1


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
    """One step, with a row for each member of the listener that has the next turn."""

    situations: Counts
    """The member's index, and all that it observes other than the sound."""
    heard: Counts
    actions: Counts
    observations: Counts
    """Both have a column for things as they are, and then one for each forced symbol."""


def influence(run: Run, channels: list[Channel], steps: Counts, watch: Callable[[Run], None]) -> Influence:
    """Returns the influence of one listener's channels. A sound is forced after each of these rising step counts."""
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
    familiar = _familiar(run, channels[0].listener, situations[:, :1], observations)
    frequency = np.bincount(heard.ravel(), minlength=sampler.symbols) / heard.size
    other = (heard[:, :, None] != np.arange(sampler.symbols)).any(axis=1)
    changed = other & (actions[:, 1:] != actions[:, :1])
    lost = changed & familiar[:, :1] & ~familiar[:, 1:]
    bits, cases = causal_bits(situations, actions[:, 1:], frequency), max(int(other.sum()), 1)
    return Influence(bits, int(changed.sum()) / cases, int(lost.sum()) / cases, int(frequency.argmax()))


def _familiar(run: Run, listener: str, members: Counts, observations: Counts) -> NDArray[np.bool_]:
    """Returns whether any of the listener's entries for each observation has moved from its first value."""
    familiar = np.zeros(observations.shape, bool)
    for learner in run.learners:
        if listener in learner.group.agents:
            for name, table in learner.tables.items():
                entries = table[0 if learner.group.team else members, observations]
                familiar |= (entries != learner.starts[name]).any(axis=-1)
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
    """Forces symbols on one listener of a run. It keeps views of the run, which follow it as it goes on."""

    def __init__(self, run: Run, channels: list[Channel]) -> None:
        listener = run.scenario.agents[channels[0].listener]
        learner = next(learner for learner in run.learners if listener.name in learner.group.agents)
        sensors = [listener.variables[channel.sensor] for channel in channels]
        self.symbols = run.scenario.agents[channels[0].speaker].parts["sound"].size
        self._run, self._channel, self._members = run, channels[0], listener.members
        self._acting, self._actions = run.acting(listener), run.actions(listener)
        self._observations = run.observations(learner, before=True)
        self._heard = [run.position(sensor) for sensor in sensors]
        self._situation = [np.arange(listener.members), *(run.position(v) for v in listener.sees if v not in sensors)]

    def sample(self) -> _Sample | None:
        """Takes the coming step as it is, and then with each symbol forced. The run is left where it was."""
        run = self._run
        actions, observations = np.full((2, self._members, 1 + self.symbols), NO_TURN)
        with run.undone_afterwards():
            run.run_until(ticks=1)
            if run.over or not self._acting.any():
                return None
            has_turn = self._acting.copy()
            situations, heard = self._columns(self._situation), self._columns(self._heard)
            actions[:, 0], observations[:, 0] = self._next_choice()
        for symbol in range(self.symbols):
            with run.undone_afterwards():
                run.disturb(self._channel, symbol=symbol)
                run.run_until(ticks=1)
                actions[:, 1 + symbol], observations[:, 1 + symbol] = self._next_choice()
        return _Sample(situations[has_turn], heard[has_turn], actions[has_turn], observations[has_turn])

    def _next_choice(self) -> tuple[Counts | int, Counts]:
        """Takes a step, and returns each member's action, or `NO_TURN`, and the observation that it chose on."""
        if self._run.over:
            return NO_TURN, self._observations
        has_turn = self._acting.copy()
        self._run.run_until(ticks=1)
        return np.where(has_turn, self._actions, NO_TURN), self._observations

    def _columns(self, arrays: list[NDArray[Any]]) -> Counts:
        """Returns a copy of the arrays as `[member, array]`. An array with one entry holds for every member."""
        columns = np.empty((self._members, len(arrays)), np.int64)
        for i, array in enumerate(arrays):
            columns[:, i] = array
        return columns
