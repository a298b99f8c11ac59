"""Centralised Q-learning, the yardstick of Matignon, Laurent and Le Fort-Piat (2007)."""

from typing import ClassVar

from attrs import frozen

from .q import QLearning


@frozen
class Centralised(QLearning):
    """One Q-learner that sees all that its agents see, and picks their joint action."""

    team: ClassVar[bool] = True
