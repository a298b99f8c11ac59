"""The causal influence of a sound on what its listener does next (after Lowe et al., 2019).

At steps drawn from undisturbed play, the world is copied, each symbol is forced in turn, and the listener chooses.
Every copy has the same draws, so a listener that ignores the sound scores exactly 0, even if it acts at random.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from attrs import astuple, frozen
from numpy.typing import NDArray

from coordtui.engine.contracts.metric import Floats
from coordtui.engine.running.run import Run
from coordtui.engine.scenario.resolved import Agent, Channel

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


@frozen
class _Sample:
    """One step, with a row for each member of the listener that has the next turn."""

    situations: Counts
    """The member's index, and all that it observes other than the sound."""
    heard: Counts
    actions: Counts
    observations: Counts
    """Both have a column for things as they are, and then one for each forced symbol."""


def influence(run: Run, channels: list[Channel], steps: Counts, watch: Callable[[Run], None]) -> Influence:
    """Returns the influence of one listener's channels. A sound is forced after each of these rising step counts."""
    samples = []
    for step in steps.tolist():
        watch(run)
        while run.steps_taken < step or run.over:
            run.run_until(ticks=max(step - run.steps_taken, 1), watch=watch)
        if sample := _sample(run, channels):
            samples.append(astuple(sample, recurse=False))
    if not samples:
        return Influence()
    situations, heard, actions, observations = (np.concatenate(part) for part in zip(*samples, strict=True))
    familiar = _familiar(run, channels[0].listener, situations[:, :1], observations)
    symbols = _symbols(run, channels[0])
    frequency = np.bincount(heard.ravel(), minlength=symbols) / heard.size
    other = (heard[:, :, None] != np.arange(symbols)).any(axis=1)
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


def _sample(run: Run, channels: list[Channel]) -> _Sample | None:
    """Takes the coming step as it is, and then with each symbol forced. The run is left where it was."""
    channel, listener = channels[0], run.scenario.agents[channels[0].listener]
    sensors = [listener.variables[each.sensor] for each in channels]
    with run.undone_afterwards():
        run.run_until(ticks=1)
        if run.over or not run.acting(listener).any():
            return None
        has_turn = run.acting(listener).copy()
        others = [run.position(variable) for variable in listener.sees if variable not in sensors]
        situations = _columns([np.arange(listener.members), *others], listener.members)
        heard = _columns([run.position(sensor) for sensor in sensors], listener.members)
        choices = [_next_choice(run, listener)]
    for symbol in range(_symbols(run, channel)):
        with run.undone_afterwards():
            run.disturb(channel, symbol=symbol)
            run.run_until(ticks=1)
            choices.append(_next_choice(run, listener))
    actions, observations = (_columns(part, listener.members) for part in zip(*choices, strict=True))
    return _Sample(situations[has_turn], heard[has_turn], actions[has_turn], observations[has_turn])


def _next_choice(run: Run, listener: Agent) -> tuple[Counts, Counts]:
    """Takes a step, and returns each member's action, or `NO_TURN`, and the observation that it chose on."""
    actions = np.full(listener.members, NO_TURN)
    if not run.over:
        has_turn = run.acting(listener).copy()
        run.run_until(ticks=1)
        actions[has_turn] = run.actions(listener)[has_turn]
    learner = next(learner for learner in run.learners if listener.name in learner.group.agents)
    return actions, run.observations(learner, before=True).copy()


def _symbols(run: Run, channel: Channel) -> int:
    return run.scenario.agents[channel.speaker].parts["sound"].size


def _columns(arrays: Sequence[NDArray[Any]], members: int) -> Counts:
    """Returns a copy of the arrays as `[member, array]`. An array with one entry holds for every member."""
    columns = np.empty((members, len(arrays)), np.int64)
    for i, array in enumerate(arrays):
        columns[:, i] = array
    return columns
