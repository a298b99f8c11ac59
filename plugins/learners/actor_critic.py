"""Advantage actor-critic (Mnih and others, 2016), with generalised advantage estimation (Schulman and others, 2016).

A *sample* is one choice: the input, the units that it activated, and the policy that they gave. Each owner has room
for a batch of them, and then two for each of its members: the last choice, and the coming one.
"""

import math
from typing import Annotated, ClassVar

import numpy as np
from attrs import frozen

from coordtui.engine import (
    Array,
    Between,
    Experience,
    Kind,
    Learner,
    Rates,
    Schedule,
    Tables,
    Task,
    Turn,
    Unsuitable,
    is_legal,
)

from . import network as net
from .network import CHUNK, Shape
from .weights import heaviest, heaviest_probability, in_proportion, in_proportion_probability

Fraction = Annotated[Schedule, Between(0, 1)]
MOST_SAMPLES = 16_384
VALUE_WEIGHT = 5.0
"""How much the critic's error counts beside the policy's gradient, in the layers that they share."""


@frozen
class ActorCritic(Learner):
    """Learns a policy by its gradient, against a critic's values. It is a table, linear, or a small network."""

    gamma: Fraction = 0.97
    hidden: list[Annotated[int, Kind.SIZE, Between(1, 1024)]] | None = None
    """The sizes of the hidden layers. With none it is linear in the observation's parts; left out, it is a table."""
    central_critic: bool = False
    """Whether the critic sees the whole state. The policy never does."""
    rate: Annotated[Schedule, Between(0)] | None = None
    """Adam's step. By default it is 0.1 for a table, less if linear, and 0.002 for a network."""
    trace: Fraction = 0.8
    """The λ of the advantages: 0 trusts the critic after one step, and 1 only after the batch."""
    entropy: Annotated[Schedule, Between(0)] = 0.01
    """The bonus for keeping its options open."""
    batch: Annotated[int, Kind.SIZE, Between(1, MOST_SAMPLES)] = 256
    """It updates after this many steps, or after `batch_trials` trials if those end first."""
    batch_trials: Annotated[int, Between(1)] = 32

    knows_masks: ClassVar[bool] = True
    sees_features: ClassVar[bool] = True

    @property
    def sees_state(self) -> bool:  # type: ignore[override]
        return self.central_critic

    @property
    def critic(self) -> int:
        """Which network gives the values. The policy is network 0's."""
        return int(self.central_critic)

    @property
    def shape(self) -> Shape:
        """The outputs are a preference for each action, and then the value."""
        hidden = None if self.hidden is None else tuple(self.hidden)
        return net.shape_of(self.task.features + self.task.state, hidden, self.task.actions + 1)

    @property
    def parts(self) -> tuple[int, int]:
        """How many parts of a sample's input each network reads."""
        return len(self.task.features), len(self.task.features) + len(self.task.state)

    @property
    def sharers(self) -> int:
        return self.task.members // self.task.owners

    @property
    def room(self) -> int:
        return min(self.batch * self.sharers, MOST_SAMPLES)

    @property
    def has_rate(self) -> bool:
        return self.rate is not None

    @property
    def default_rate(self) -> float:
        return 0.002 if self.hidden else 0.1 if self.hidden is None else 0.1 / (1 + len(self.task.features))

    def tables(self, task: Task) -> dict[str, Array]:
        sizes = task.features + task.state
        if self.hidden is None and not 0 < math.prod(sizes) * task.owners * task.actions <= 50_000_000:
            what = "real numbers" if 0 in sizes else "so many observations"
            raise Unsuitable(f"no table can hold {what}. Give it hidden = [64, 64] for a network, or [] to be linear.")
        if len(self.hidden or ()) > 8:
            raise Unsuitable("it has at most 8 hidden layers. Larger networks belong to a learner in ordinary Python.")
        samples, networks, layers = self.room + 2 * self.sharers, self.critic + 1, len(self.shape.widths)

        def working(*shape: int, dtype: str = "float32") -> Array:
            return Array(shape, dtype=dtype, kept=False)

        def for_member(start: float = 0, dtype: str = "float64") -> Array:
            return Array((), start, dtype, per="member", kept=False)

        return net.network_arrays(self.shape, networks) | {
            "updates": Array(dtype="int64"),
            "scale": Array(start=1e-30),  # the largest discounted sum of rewards so far, in which values are measured
            "inputs": working(samples, len(sizes)),
            "units": working(networks, samples, layers, self.shape.columns),
            "policy": working(samples, task.actions, 1),
            "slopes": working(CHUNK, layers, self.shape.columns),
            "batch_size": working(dtype="int64"),
            "batch_endings": working(dtype="int64"),
            "action": working(self.room, dtype="int32"),
            "member": working(self.room, dtype="int32"),
            "advantage": working(self.room, dtype="float64"),
            "discount": working(self.room, dtype="float64"),
            "later_advantage": for_member(),
            "earned": for_member(),
            "choices": for_member(0, "int64"),
            "evaluated_at": for_member(-1, "int64"),
        }

    def initialise(self, tables: Tables, turn: Turn) -> None:
        for number in range(self.critic + 1):
            weights = tables.weights[turn.owner, number]
            net.draw_weights(self.shape, weights, self.parts[number], turn.key + 2 * number * weights.size)

    def _coming(self, tables: Tables, member: int, ahead: int) -> int:
        """Returns the sample of a member's coming choice, or of its last one if `ahead` is 0. They swap in turn."""
        return int(self.room + 2 * (member % self.sharers) + (tables.choices[member] + ahead) % 2)

    def _evaluate(self, tables: Tables, turn: Turn) -> int:
        """Returns the member's coming sample, with its units filled. `worth` has usually done that for `act`."""
        sample = self._coming(tables, turn.member, 1)
        inputs, known = (
            tables.inputs[turn.owner, sample],
            tables.evaluated_at[turn.member] == tables.updates[turn.owner],
        )
        known &= _store(inputs, turn.features)
        if self.central_critic:
            known &= _store(inputs[self.parts[0] :], turn.state)
        if not known:
            tables.evaluated_at[turn.member] = tables.updates[turn.owner]
            for number in range(self.critic + 1):
                weights, units = tables.weights[turn.owner, number], tables.units[turn.owner, number, sample]
                net.forward(self.shape, weights, inputs[: self.parts[number]], units)
        return sample

    def _policy(self, tables: Tables, turn: Turn) -> int:
        """Returns the member's coming sample, with each legal action's weight: exp(preference), at most 1."""
        sample = self._evaluate(tables, turn)
        preferences, top = tables.units[turn.owner, 0, sample, -1], -math.inf
        for action in range(self.task.actions):
            top = max(top, np.float64(preferences[action]) if is_legal(tables, action) else -math.inf)
        for action in range(self.task.actions):
            weight = math.exp(max(np.float64(preferences[action]) - top, -30.0)) if is_legal(tables, action) else 0.0
            tables.policy[turn.owner, sample, action, 0] = weight
        return sample

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        sample = self._policy(tables, turn)
        if not turn.learning:
            return heaviest(tables, tables.policy[turn.owner], sample, 0, turn.key)
        tables.choices[turn.member] += 1
        tables.evaluated_at[turn.member] = -1
        return in_proportion(tables, tables.policy[turn.owner], sample, 0, turn.key)

    def probability(self, tables: Tables, turn: Turn, rates: Rates, action: int) -> float:
        sample = self._policy(tables, turn)
        if not turn.learning:
            return heaviest_probability(tables, tables.policy[turn.owner], sample, 0, action)
        return in_proportion_probability(tables, tables.policy[turn.owner], sample, 0, action)

    def _value(self, tables: Tables, owner: int, sample: int) -> float:
        return float(tables.scale[owner] * np.float64(tables.units[owner, self.critic, sample, -1, self.task.actions]))

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        return self._value(tables, turn.owner, self._evaluate(tables, turn))

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        """Puts the choice into the batch, with its temporal-difference error."""
        owner, member, ends = experience.owner, experience.member, experience.done or experience.truncated
        earned = tables.earned[member] + experience.reward
        tables.earned[member] = 0.0 if ends else experience.discount * earned
        tables.scale[owner] = max(tables.scale[owner], abs(earned))
        chosen, place = self._coming(tables, member, 0), tables.batch_size[owner]
        error = experience.target - self._value(tables, owner, chosen)
        if not abs(error) <= 1e6 * tables.scale[owner]:
            raise Unsuitable('"actor-critic" has diverged. Lower its rate, and keep real observations near 1 in size.')
        _store(tables.inputs[owner, place], tables.inputs[owner, chosen])
        _store(tables.policy[owner, place, :, 0], tables.policy[owner, chosen, :, 0])
        for number in range(self.critic + 1):
            for layer in range(len(self.shape.widths)):
                _store(tables.units[owner, number, place, layer], tables.units[owner, number, chosen, layer])
        tables.action[owner, place], tables.member[owner, place] = experience.action, member
        tables.advantage[owner, place], tables.discount[owner, place] = error, 0.0 if ends else experience.discount
        tables.batch_size[owner] += 1
        tables.batch_endings[owner] += int(ends)
        if place + 1 == self.room or tables.batch_endings[owner] >= self.batch_trials * self.sharers:
            self._update(tables, owner, rates)

    def _estimate_advantages(self, tables: Tables, owner: int, trace: float) -> float:
        """Adds to each error its member's later ones, discounted. Returns the root of their mean square."""
        size, squares = tables.batch_size[owner], 0.0
        for place in range(size):
            tables.later_advantage[tables.member[owner, place]] = 0.0
        for place in range(size - 1, -1, -1):
            member = tables.member[owner, place]
            advantage = tables.advantage[owner, place] / tables.scale[owner]
            advantage += trace * tables.discount[owner, place] * tables.later_advantage[member]
            tables.advantage[owner, place] = tables.later_advantage[member] = advantage
            squares += advantage * advantage
        return math.sqrt(squares / size)

    def _update(self, tables: Tables, owner: int, rates: Rates) -> None:
        spread, size = self._estimate_advantages(tables, owner, rates.trace) + 1e-3, tables.batch_size[owner]
        tables.updates[owner] += 1
        for number in range(self.critic + 1):
            network, slopes = net.network_in(tables, owner, number), tables.slopes[owner]
            net.transpose(self.shape, network)
            for first in range(0, size, CHUNK):
                end = min(first + CHUNK, size)
                for place in range(first, end):
                    advantage, slope = tables.advantage[owner, place], slopes[place - first, -1]
                    slope[:] = 0
                    if number == 0:
                        self._policy_slopes(tables, owner, place, advantage / spread, rates.entropy, slope)
                    if number == self.critic:
                        slope[self.task.actions] = VALUE_WEIGHT * advantage
                inputs, units = tables.inputs[owner, first:end, : self.parts[number]], tables.units[owner, number]
                net.add_gradient(self.shape, network, inputs, units[first:end], slopes)
            net.ascend(network, rates.rate if self.has_rate else self.default_rate, tables.updates[owner])
        tables.batch_size[owner] = tables.batch_endings[owner] = 0

    def _policy_slopes(
        self, tables: Tables, owner: int, place: int, advantage: float, entropy: float, slope: net.Floats
    ) -> None:
        """Stores the derivative of `advantage * log policy(action) + entropy * H(policy)` by each preference."""
        weights, preferences = tables.policy[owner, place, :, 0], tables.units[owner, 0, place, -1]
        total = mean = 0.0
        for action in range(self.task.actions):
            total += np.float64(weights[action])
            mean += np.float64(weights[action]) * np.float64(preferences[action])
        for action in range(self.task.actions):
            chance, taken = np.float64(weights[action]) / total, int(action == tables.action[owner, place])
            surprise = mean / total - np.float64(preferences[action])
            slope[action] = advantage * (taken - chance) + entropy * chance * surprise


def _store(out: net.Floats, values: net.Floats) -> bool:
    """Copies values to the start of an array. Returns whether they were there already."""
    same = True
    for at in range(len(values)):
        same &= out[at] == np.float32(values[at])
        out[at] = values[at]
    return same
