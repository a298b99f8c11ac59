"""Distributed Q-learning (Lauer and Riedmiller, 2000)."""

from attrs import frozen

from coordtui.engine import Experience, Rates, Tables

from .steadfast import Steadfast
from .values import get_value, set_value


@frozen
class Distributed(Steadfast):
    """Remembers the best that each action ever led to. Values only rise, so `initial` must be below the optimum."""

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        row, action, lane = experience.row, experience.action, experience.lane
        if experience.target > get_value(tables, row, action, lane):
            set_value(tables, row, action, lane, experience.target)
            self.reconsider(tables, experience)
