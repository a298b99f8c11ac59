"""A policy that is written down, for saboteurs, scripted partners and baselines."""

from attrs import field, frozen

from coordtui.engine import Action, Learner, Rates, Tables, Turn


@frozen
class Fixed(Learner):
    """Does what an expression says, and learns nothing."""

    action: Action = field(kw_only=True)
    """An expression of the state; for an action of several parts, a table with one for each."""

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        return int(rates.action)

    def probability(self, tables: Tables, turn: Turn, rates: Rates, action: int) -> float:
        return 1.0 if action == rates.action else 0.0
