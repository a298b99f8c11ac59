"""Advantage actor-critic (Mnih and others, 2016), with generalised advantage estimation (Schulman and others, 2016)."""

import math
from typing import Annotated, ClassVar

import numpy as np
from attrs import frozen

from coordtui.engine import Array, Between, Experience, Rates, Schedule, Tables, Task, Turn, Unsuitable, is_legal

from .batches import BatchLearner, copy
from .network import Floats
from .weights import heaviest, heaviest_probability, in_proportion, in_proportion_probability

VALUE_WEIGHT = 5.0
"""How much the critic's error counts beside the policy's gradient, in the layers that they share."""


@frozen
class ActorCritic(BatchLearner):
    """Follows the gradient of its policy, against a critic's values. It is a table, linear, or a neural network.

    The outputs are a preference for each action, and the value. Values are measured in `scale`, the largest discounted
    sum of rewards so far, so the size of the rewards does not matter.
    """

    gamma: Annotated[Schedule, Between(0, 1)] = 0.97
    trace: Annotated[Schedule, Between(0, 1)] = 0.8
    """The λ of the advantages: 0 trusts the critic after one step, and 1 only at the batch's end."""
    barrier: Annotated[Schedule, Between(0)] = 0.02
    """Keeps it exploring, by a bonus for the mean log probability of the legal actions (Agarwal and others, 2021)."""
    entropy: Annotated[Schedule, Between(0)] = 0.0
    """The usual bonus for exploring. Unlike the barrier, it fades just when the policy has become too sure."""
    central_critic: bool = False
    """Whether the critic is a second network, which also sees the state. The policy never does."""

    knows_masks: ClassVar[bool] = True

    @property
    def sees_state(self) -> bool:  # type: ignore[override]
        return self.central_critic

    @property
    def critic(self) -> int:
        """Which network gives the value."""
        return int(self.central_critic)

    def tables(self, task: Task) -> dict[str, Array]:
        return super().tables(task) | {
            "scale": Array(start=1e-100),
            "policy": Array((self.room + 2 * self.sharers, task.actions, 1), dtype="float32", kept=False),
            "action": Array(self.room, dtype="int32", kept=False),
            "member": Array(self.room, dtype="int32", kept=False),
            "advantage": Array(self.room, kept=False),
            "discount": Array(self.room, kept=False),
            "spread": Array(kept=False),
            "later_advantage": Array(per="member", kept=False),
            "earned": Array(per="member", kept=False),
        }

    def _weigh_actions(self, tables: Tables, turn: Turn) -> int:
        """Gives each legal action a weight in proportion to exp(preference), and returns the sample."""
        sample = self.evaluate(tables, turn)
        preferences, top = tables.units[turn.owner, 0, sample, -1], -math.inf
        for action in range(self.task.actions):
            top = max(top, np.float64(preferences[action]) if is_legal(tables, action) else -math.inf)
        for action in range(self.task.actions):
            weight = math.exp(max(np.float64(preferences[action]) - top, -30.0)) if is_legal(tables, action) else 0.0
            tables.policy[turn.owner, sample, action, 0] = weight
        return sample

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        sample = self._weigh_actions(tables, turn)
        if not turn.learning:
            return heaviest(tables, tables.policy[turn.owner], sample, 0, turn.key)
        self.choose(tables, turn.member)
        return in_proportion(tables, tables.policy[turn.owner], sample, 0, turn.key)

    def probability(self, tables: Tables, turn: Turn, rates: Rates, action: int) -> float:
        sample = self._weigh_actions(tables, turn)
        if not turn.learning:
            return heaviest_probability(tables, tables.policy[turn.owner], sample, 0, action)
        return in_proportion_probability(tables, tables.policy[turn.owner], sample, 0, action)

    def _value(self, tables: Tables, owner: int, sample: int) -> float:
        return float(tables.scale[owner] * np.float64(tables.units[owner, self.critic, sample, -1, self.task.actions]))

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        return self._value(tables, turn.owner, self.evaluate(tables, turn))

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        owner, member = experience.owner, experience.member
        discount = 0.0 if experience.truncated else experience.discount  # the next sample is of another trial
        earned = tables.earned[member] + experience.reward
        tables.earned[member], tables.scale[owner] = discount * earned, max(tables.scale[owner], abs(earned))
        place = self.add_to_batch(tables, experience)
        error = experience.target - self._value(tables, owner, place)
        if not abs(error) <= 1e6 * tables.scale[owner]:
            raise Unsuitable('"actor-critic" has diverged: its values are a million times any return. Lower its rate.')
        copy(tables.policy[owner, place, :, 0], tables.policy[owner, self.chosen_sample(tables, member), :, 0])
        tables.action[owner, place], tables.member[owner, place] = experience.action, member
        tables.advantage[owner, place], tables.discount[owner, place] = error, discount
        if self.batch_is_full(tables, owner):
            self._estimate_advantages(tables, owner, rates.trace)
            self.update(tables, owner, rates)

    def _estimate_advantages(self, tables: Tables, owner: int, trace: float) -> None:
        """Turns the batch's errors into advantages: A = error + discount * λ * the member's next A."""
        size, squares = tables.batch_size[owner], 0.0
        for place in range(size):
            tables.later_advantage[tables.member[owner, place]] = 0.0
        for place in range(size - 1, -1, -1):
            member, error = tables.member[owner, place], tables.advantage[owner, place] / tables.scale[owner]
            advantage = error + tables.discount[owner, place] * trace * tables.later_advantage[member]
            tables.advantage[owner, place] = tables.later_advantage[member] = advantage
            squares += advantage * advantage
        tables.spread[owner] = math.sqrt(squares / size) + 1e-3

    def output_slopes(self, tables: Tables, owner: int, number: int, place: int, rates: Rates, slopes: Floats) -> None:
        """The objective is A / spread * log policy(action), plus the two bonuses, less the value's squared error."""
        advantage = tables.advantage[owner, place]
        if number == self.critic:
            slopes[self.task.actions] = VALUE_WEIGHT * advantage
        if number == 0:
            weights, preferences = tables.policy[owner, place, :, 0], tables.units[owner, 0, place, -1]
            legal, total, weighted = 0, 0.0, 0.0
            for action in range(self.task.actions):
                legal += int(weights[action] > 0)
                total += np.float64(weights[action])
                weighted += np.float64(weights[action]) * np.float64(preferences[action])
            for action in range(self.task.actions):
                chance, taken = np.float64(weights[action]) / total, int(action == tables.action[owner, place])
                slopes[action] = (
                    advantage / tables.spread[owner] * (taken - chance)
                    + rates.barrier * (int(weights[action] > 0) / legal - chance)
                    + rates.entropy * chance * (weighted / total - np.float64(preferences[action]))
                )
