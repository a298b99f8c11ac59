"""Adds up what the members of a team contribute before they learn.

A team is all the members whose learners are of one class, or one pair of them if they are matched.
"""

from ..expressions.lists import Member
from ..scenario.resolved import Agent
from .scenario_translator import ScenarioTranslator

_SIZE, _REWARD, _TOTAL = range(3)


class TeamTotals:
    """The sums of one team, or of each pair of a `matched` agent. Making it writes the lines that set them to 0."""

    def __init__(self, translator: ScenarioTranslator, matched: Agent | None) -> None:
        self._translator, self._out, self._matched = translator, translator.out, matched
        self._sums = self._out.module.data.add("team_sums", "float64", (matched.members if matched else 1, 3))
        if matched:
            with translator.each(matched) as me:
                self._clear(me.index.code)
        else:
            self._clear("0")

    def _clear(self, team: str) -> None:
        for column in (_SIZE, _REWARD, _TOTAL):
            self._out.assign(self._sums.at(team, column), "0.0")

    def _team_of(self, me: Member) -> str:
        if not self._matched:
            return "0"
        partner = self._translator.world.after(self._matched.variables["partner"]).at(me.index.code)
        return self._out.let("pair", f"min({me.index.code}, {partner} + 0)")

    def add(self, me: Member, reward: str, contribution: str) -> None:
        team = self._team_of(me)
        for column, amount in ((_SIZE, "1.0"), (_REWARD, reward), (_TOTAL, contribution)):
            self._out.line(f"{self._sums.at(team, column)} += {amount}")

    def of(self, me: Member) -> tuple[str, str, str]:
        """Returns code for the size, the mean reward and the total of a member's team."""
        team = self._team_of(me)
        size, reward, total = (self._sums.at(team, column) for column in (_SIZE, _REWARD, _TOTAL))
        return f"int({size})", f"{reward} / {size}", total
