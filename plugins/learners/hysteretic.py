"""Hysteretic Q-learning (Matignon, Laurent and Le Fort-Piat, 2007)."""

from attrs import frozen

from coordtui.engine import Rates

from .q import QLearning, Rate


@frozen
class Hysteretic(QLearning):
    """Learns good news faster than bad, which may only be a partner exploring."""

    beta: Rate = 0.01
    """The learning rate when the target is below the value."""

    @staticmethod
    def update(value: float, target: float, rates: Rates) -> float:
        error = target - value
        return float(value + (rates.alpha if error >= 0 else rates.beta) * error)
