"""The policy that every learner should beat."""

from attrs import frozen

from coordtui.engine import Learner, Rates, Tables, Turn, random_action

from .weights import random_probability


@frozen
class Random(Learner):
    """Picks uniformly among its legal actions, even while it is evaluated, and learns nothing."""

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        return random_action(tables, turn.key)

    def probability(self, tables: Tables, turn: Turn, rates: Rates, action: int) -> float:
        return random_probability(tables, action)
