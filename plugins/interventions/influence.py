"""The causal influence of a sound on what its listener does next (after Lowe et al., 2019).

At steps drawn from undisturbed play, the world is copied, each symbol is forced in turn, and the listener chooses.
Every copy has the same draws, so a listener that ignores the sound scores exactly 0, even if it acts at random.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine.codegen.learner_layout import LearnerGroup
from coordtui.engine.contracts.metric import Floats
from coordtui.engine.running.learned_tables import by_member
from coordtui.engine.running.run import Run
from coordtui.engine.scenario.resolved import Channel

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


def influence(run: Run, channels: list[Channel], steps: Counts, check: Callable[[], None]) -> Influence:
    """`channels` are one listener's. `steps` are rising values of `all_steps`, at each of which a sound is forced."""
    fork, w = _Fork(run, channels), run.w
    found = []
    for step in steps.tolist():
        check()
        while w.all_steps < step or w.over:
            run.advance(max(step - w.all_steps, 1))
        found += fork.step()
    if not found:
        return Influence()
    situations, heard, choices = (np.concatenate(part) for part in zip(*found, strict=True))
    actions, familiar = choices[..., 0], _familiar(run, channels[0].listener, situations[:, :1], choices[..., 1])
    frequency = np.bincount(heard.ravel(), minlength=fork.symbols) / heard.size
    other = (heard[:, :, None] != np.arange(fork.symbols)).any(axis=1)
    changed = other & (actions[:, 1:] != actions[:, :1])
    lost = changed & familiar[:, :1] & ~familiar[:, 1:]
    bits, cases = causal_bits(situations, actions[:, 1:], frequency), max(int(other.sum()), 1)
    return Influence(bits, int(changed.sum()) / cases, int(lost.sum()) / cases, int(frequency.argmax()))


def _familiar(run: Run, listener: str, members: Counts, observations: Counts) -> NDArray[np.bool_]:
    """Whether any of the listener's entries for an observation has moved from its first value."""
    familiar = np.zeros(observations.shape, bool)
    for mind, memory in zip(run.program.minds, run.tables, strict=True):
        for name, table in mind.layout.fields.items() if _decides_for(mind, listener) else ():
            entries = by_member(mind, memory.arrays[name])[0 if mind.team else members, observations]
            first = np.ravel(0 if table.start is None else table.start).astype(entries.dtype)
            familiar |= (entries != first).any(axis=-1)
    return familiar


def _decides_for(mind: LearnerGroup, listener: str) -> bool:
    return any(agent.name == listener for agent in mind.agents)


def causal_bits(situations: Counts, actions: Counts, frequency: Floats) -> float:
    """I(symbol; action | situation). `situations` is `[sample, part]`, and `actions` is `[sample, symbol]`."""
    situation = np.unique(situations, axis=0, return_inverse=True)[1].reshape(-1, 1)
    _, cell = np.unique(situation * (actions.max() + 2) + actions - NO_TURN, return_inverse=True)
    counts = np.zeros((cell.max() + 1, len(frequency)))
    np.add.at(counts, (cell.reshape(actions.shape), np.arange(len(frequency))), 1)
    joint = counts * frequency
    at = np.nonzero(joint)
    bits = (joint[at] * np.log2(counts[at] / joint.sum(axis=1)[at[0]])).sum() / len(actions)
    return max(0.0, round(float(bits), 12))


class _Fork:
    def __init__(self, run: Run, channels: list[Channel]) -> None:
        world, listener = run.program.world, run.program.cell.scenario.agents[channels[0].listener]
        sensors = [listener.variables[channel.sensor] for channel in channels]
        self.symbols = world.scenario.agents[channels[0].speaker].parts["sound"].size
        self._run, self._members = run, np.arange(listener.members)
        self._forced = run.field(world.parameters[channels[0].forced])
        self._action = run.field(world.action[listener.name])
        self._acting = run.field(world.acting[listener.name]) if listener.acts else np.ones(listener.members, bool)
        mind = next(mind for mind in run.program.minds if _decides_for(mind, listener.name))
        self._observation = run.field(mind.fields["observation"])
        self._heard = [run.field(world.after[sensor]) for sensor in sensors]
        self._sees = [self._members, *(run.field(world.after[v]) for v in listener.sees if v not in sensors)]

    def step(self) -> list[tuple[Counts, Counts, Counts]]:
        """Takes one step. For each member that then has a turn, it gives its index with what else it observes, what it
        hears, and its choices: first as things are, then on each symbol. A choice is an action and its observation.
        """
        run, memory = self._run, self._run.world.bytes
        before = memory.copy()
        run.advance(1)
        if run.w.over or not self._acting.any():
            return []
        after, turn = memory.copy(), self._acting.copy()
        situation, heard = self._columns(self._sees), self._columns(self._heard)
        choices = np.empty((len(turn), 1 + self.symbols, 2), np.int64)
        self._choose(choices[:, 0])
        for symbol in range(self.symbols):
            memory[:] = before
            self._forced[...] = symbol
            run.advance(1)
            self._choose(choices[:, 1 + symbol])
        memory[:] = after
        return [(situation[turn], heard[turn], choices[turn])]

    def _choose(self, choice: Counts) -> None:
        acting = False if self._run.w.over else self._acting.copy()
        self._run.advance(1)
        choice[:, 0], choice[:, 1] = np.where(acting, self._action, NO_TURN), self._observation

    def _columns(self, fields: list[NDArray[Any]]) -> Counts:
        columns = np.empty((len(self._members), len(fields)), np.int64)
        for i, field in enumerate(fields):
            columns[:, i] = field
        return columns
