"""Distributions over states, given a joint history. Each is numbered once, and its updates are remembered."""

from itertools import product
from typing import NamedTuple

import numpy as np

from coordtui.engine import Floats
from coordtui.engine.exact import Tables

from ..induction import action_values, best
from .budget import Budget

GRAIN = 1e13  # probabilities that agree to one part in this many differ only by the order of the arithmetic


class BeliefUpdate(NamedTuple):
    observations: tuple[int, ...]
    probability: float
    belief: int


class Beliefs:
    def __init__(self, tables: Tables, discount: float, budget: Budget) -> None:
        self.tables = tables
        self.budget = budget
        self.vectors: list[Floats] = []
        self._numbers: dict[bytes, int] = {}
        self._outcomes: dict[tuple[int, int], list[BeliefUpdate]] = {}
        self._bounds: dict[tuple[int, int], Floats] = {}
        self._observations = list(product(*map(range, tables.observation_counts)))
        self._induction = action_values(tables, discount, best)
        self._fully_observable: list[Floats] = []

    def number(self, vector: Floats) -> int:
        key = np.rint(vector * GRAIN).tobytes()
        if key not in self._numbers:
            self.budget.spend(2 * vector.nbytes + 300)
            self._numbers[key] = len(self.vectors)
            self.vectors.append(vector.copy())
        return self._numbers[key]

    def first(self) -> list[BeliefUpdate]:
        tables = self.tables
        seen = np.ones((len(tables.states), 1)) if tables.first_observation is None else tables.first_observation
        return self._observe(tables.start, seen)

    def outcomes(self, belief: int, joint_action: int) -> list[BeliefUpdate]:
        key = belief, joint_action
        if key not in self._outcomes:
            moved = self.vectors[belief] @ self.tables.transition[joint_action]
            self._outcomes[key] = self._observe(moved, self.tables.observation[joint_action])
        return self._outcomes[key]

    def _observe(self, prior: Floats, likelihood: Floats) -> list[BeliefUpdate]:
        chances = prior @ likelihood
        possible = np.flatnonzero(chances)
        self.budget.spend(200 + 120 * len(possible))
        posteriors = likelihood.T[possible] * prior / chances[possible, None]
        return [
            BeliefUpdate(self._observations[seen], chance, self.number(posterior))
            for seen, chance, posterior in zip(possible.tolist(), chances[possible].tolist(), posteriors, strict=True)
        ]

    def bounds(self, belief: int, left: int) -> Floats:
        """Returns for each joint action a bound on what agents who share this belief can earn in `left` steps.

        It begins as the fully observable value. The search lowers it in place as it learns better.
        """
        key = belief, left
        if key not in self._bounds:
            while len(self._fully_observable) < left:
                self.budget.spend(self.tables.reward.nbytes + 150)
                self._fully_observable.append(next(self._induction))
            self._bounds[key] = self._fully_observable[left - 1] @ self.vectors[belief]
            self.budget.spend(self._bounds[key].nbytes + 250)
        return self._bounds[key]
