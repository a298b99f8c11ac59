"""Value decomposition (Sunehag and others, 2018), on tables or on linear features."""

from typing import Any, Literal

from attrs import frozen

from coordtui.engine import Array, Experience, Rates, Tables, Task, Unsuitable

from .features import END, blocks_of
from .linear_q import LinearQ

MOST_ENTRIES = 1_000_000
"""Unless it is told which features to use, it keeps a member's values within this many numbers."""
MOST_PARTS_IN_PAIRS = 20
"""The cost of a step with pairs grows with the square of the number of parts."""


@frozen
class Vdn(LinearQ):
    """Learns the team's value as the sum of its members' values. Each member acts on its own."""

    features: Literal["parts", "pairs", "table"] | None = None
    """As for linear-q. By default it is the first of table, pairs and parts that is small."""

    @property
    def features_in_use(self) -> str:
        task = self.task
        if self.features:
            return self.features
        if 0 < task.observations * task.actions <= MOST_ENTRIES:
            return "table"
        few_parts = len(task.features) <= MOST_PARTS_IN_PAIRS
        if few_parts and blocks_of(task.features, True)[-1, END] <= MOST_ENTRIES // task.actions:
            return "pairs"
        return "parts"

    @property
    def sharers(self) -> int:
        """How many members move one set of values at each step, all by errors from before any of them moved it."""
        return self.task.members // self.task.owners

    def tables(self, task: Task) -> dict[str, Any]:
        if task.takes_turns:
            raise Unsuitable(
                "it adds up the values of choices that are made at the same step, and this agent takes turns. "
                'Use "q" or "linear-q", or replace acts with a legal rule that leaves one action out of turn.'
            )
        note = Array(per="member", kept=False)
        return super().tables(task) | {"last_reward": note, "last_error": note}

    def contribute(self, tables: Tables, experience: Experience, rates: Rates) -> float:
        """Returns the member's gamma * max Q(s', a') - Q(s, a).

        It looks for divergence in the last update, since a check in `learn` would make members learn one at a time.
        """
        reward, error = tables.last_reward[experience.member], tables.last_error[experience.member]
        if error != 0 and self.diverged(tables, experience, reward, error):
            raise Unsuitable(
                '"vdn" has diverged: its values grow without limit. Lower gamma or alpha, or explore less.'
            )
        return experience.target - experience.reward - self.value_of_choice(tables, experience)

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        error = experience.team_reward + experience.team_total
        own_share = error / experience.team_size  # so the sum moves by alpha * error, however large the team is
        tables.last_reward[experience.member], tables.last_error[experience.member] = experience.team_reward, own_share
        self.move_value(tables, experience, rates.alpha * own_share / self.sharers)
