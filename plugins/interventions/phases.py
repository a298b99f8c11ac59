"""Each intervention as a frozen phase that follows the training."""

import numpy as np
from attrs import evolve

from coordtui.engine import Cell, Metric
from coordtui.engine.codegen import program_of
from coordtui.engine.running import Checkpoint, digits
from coordtui.engine.scenario import Channel, Document

NAME = "intervention"
"""A phase's draws follow from its name. All the interventions have this one, so that they meet the same draws."""


class Phases:
    """The phases that test one listener of a cell, each for `trials` greedy trials."""

    def __init__(self, cell: Cell, channels: list[Channel], trials: int) -> None:
        self._cell, self._trials, self.channels = cell, trials, channels
        self.listener = cell.scenario.agents[channels[0].listener]
        self._muted: dict[int, Cell] = {}
        self._hears_itself = self.listener.members > 1 and any(
            channel.speaker == self.listener.name for channel in channels
        )
        self.intact = self._phase({})
        self.scramble = self._with_sound({"noise": 1, "always": False})
        self.stranger = None
        if self._can_meet_a_stranger():
            self.stranger = self._phase({"agents": {self.listener.name: {"from_run": "next"}}})

    def mute(self, message: int) -> Cell:
        """Returns the phase in which one message is always heard.

        It is not silence: a listener that has never met silence would be lost in it, whether or not it listens.
        """
        if message not in self._muted:
            channel = self.channels[0]
            self._muted[message] = self._with_sound({"always": digits(message, [channel.symbols] * len(channel.parts))})
        return self._muted[message]

    def partner(self, own: Checkpoint, other: Checkpoint) -> Checkpoint:
        """Returns what the stranger comes from. If members hear each other, only every second one is replaced."""
        if not self._hears_itself:
            return other
        return own.with_members_of(other, self.listener, np.arange(self.listener.members) % 2 == 1)

    def _can_meet_a_stranger(self) -> bool:
        """Returns False if the listener cannot be parted from its speakers, team or tables, or has met strangers."""
        scenario = self._cell.scenario
        groups = [group for group in program_of(self._cell).groups if self.listener.name in group.agents]
        if any(group.team and len(group.members(scenario)) > 1 for group in groups):
            return False
        if self._hears_itself and any(group.task.shared for group in groups):  # half a shared table cannot be swapped
            return False
        if any(phase.partners for phase in self._cell.line):
            return False
        return self.listener.members > 1 or any(channel.speaker != self.listener.name for channel in self.channels)

    def _with_sound(self, sound: Document) -> Cell:
        return self._phase({"observations": {self.listener.name: {"sound": sound}}})

    def _phase(self, overlay: Document) -> Cell:
        frozen = {"evaluate_every": 1, "trials": self._trials, "final": self._trials, "record": self._trials}
        return without_windows(self._cell.followed_by(NAME, {"experiment": frozen, **overlay}))


def without_windows(cell: Cell) -> Cell:
    """Returns the cell without its window metrics, which have no mean over trials. No other number changes."""
    metrics = {name: metric for name, metric in cell.scenario.metrics.items() if isinstance(metric, Metric)}
    if len(metrics) == len(cell.scenario.metrics):
        return cell
    return evolve(cell, scenario=evolve(cell.scenario, metrics=dict(metrics)))
