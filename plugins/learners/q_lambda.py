"""Watkins's Q(λ) (Watkins, 1989), with replacing traces (Singh and Sutton, 1996)."""

from typing import Any

from attrs import frozen

from coordtui.engine import Array, Experience, Rates, Tables, Task, Turn, Unsuitable

from .divergence import divergence_tables, values_diverged
from .q import QLearning, Rate
from .values import best_value, get_value, set_value

LONGEST = 1000
"""A trace holds at most this many choices. The oldest then makes room."""
FAINTEST = 1e-9
"""A choice leaves the trace once its share of an error is below this."""


@frozen
class QLambda(QLearning):
    """Passes each error back along the greedy choices that led to it, fading by gamma * lambda at each."""

    lambda_: Rate = 0.5
    """How much of an error is passed back to the choice before. At 0 it is Q-learning."""

    def tables(self, task: Task) -> dict[str, Any]:
        longest = min(task.observations * task.actions, LONGEST)
        trace = {
            "trace_length": Array(dtype="int64", per="member", kept=False),
            "trace_rows": Array(longest, dtype="int64", per="member", kept=False),
            "trace_actions": Array(longest, dtype="int64", per="member", kept=False),
            "trace_shares": Array(longest, per="member", kept=False),  # each choice's alpha times its eligibility
        }
        return super().tables(task) | trace | divergence_tables()

    def begin_trial(self, tables: Tables, turn: Turn, rates: Rates) -> None:
        tables.trace_length[turn.member] = 0

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        row, action, lane, me = experience.row, experience.action, experience.lane, experience.member
        rows, actions, shares = tables.trace_rows, tables.trace_actions, tables.trace_shares
        value = get_value(tables, row, action, lane)
        error, fading = experience.target - value, experience.discount * rates.lambda_
        if values_diverged(tables, experience, self.task.observations, experience.reward, error):
            raise Unsuitable('"q-lambda" has diverged: its values grow without limit. Lower alpha or lambda.')

        explored = value < best_value(tables, row, lane)
        length, kept = 0 if explored else tables.trace_length[me], 0
        for k in range(length):
            if rows[me, k] == row and actions[me, k] == action:
                continue  # this visit replaces that one
            earlier = get_value(tables, rows[me, k], actions[me, k], lane) + shares[me, k] * error
            set_value(tables, rows[me, k], actions[me, k], lane, min(earlier, rates.cap))
            if shares[me, k] * fading >= FAINTEST and length - k < LONGEST:
                rows[me, kept], actions[me, kept] = rows[me, k], actions[me, k]
                shares[me, kept] = shares[me, k] * fading
                kept += 1

        super().learn(tables, experience, rates)
        if rates.alpha * fading >= FAINTEST:
            rows[me, kept], actions[me, kept], shares[me, kept] = row, action, rates.alpha * fading
            kept += 1
        tables.trace_length[me] = kept
