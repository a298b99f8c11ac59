"""The bookkeeping of a learner that trains networks on batches of its own choices.

A *sample* is one choice: the input, and the units that it activated. Each owner has room for a batch of them, and then
for two of each member: its last choice, and its coming one. So a network runs forward just once for each choice.
"""

import math
from typing import Annotated, ClassVar

import numpy as np
from attrs import frozen

from coordtui.engine import Array, Between, Experience, Kind, Learner, Rates, Schedule, Tables, Task, Turn, Unsuitable

from . import network as net
from .network import Floats, Shape

MOST_SAMPLES = 16_384
MOST_ENTRIES = 50_000_000


@frozen
class BatchLearner(Learner):
    """Network 0 reads the observation. If the learner `sees_state`, network 1 reads that as well."""

    hidden: list[Annotated[int, Kind.SIZE, Between(1, 1024)]] | None = None
    """A neural network's hidden layers, as [64, 64]. With [] it is linear in the observation, by default a table."""
    rate: Annotated[Schedule, Between(0)] | None = None
    """Adam's step. By default 0.003 for a network, 0.1 for a table, and that shared among the parts if linear."""
    batch: Annotated[int, Kind.SIZE, Between(1, MOST_SAMPLES)] = 256
    """It updates after this many steps, or after `batch_trials` trials if those end first."""
    batch_trials: Annotated[int, Between(1)] = 16

    sees_features: ClassVar[bool] = True

    @property
    def shape(self) -> Shape:
        """There is an output for each action, and one more."""
        hidden = None if self.hidden is None else tuple(self.hidden)
        return net.shape_of(self.task.features + self.task.state, hidden, self.task.actions + 1)

    @property
    def parts(self) -> tuple[int, ...]:
        """How many parts of a sample's input each network reads."""
        observed = len(self.task.features)
        return (observed, observed + len(self.task.state)) if self.sees_state else (observed,)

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
        if self.hidden is None:
            return 0.1
        return 0.003 if self.hidden else 0.1 / (1 + len(self.task.features))

    def tables(self, task: Task) -> dict[str, Array]:
        sizes = task.features + task.state
        if self.hidden is None and not 0 < math.prod(sizes) * task.owners * task.actions <= MOST_ENTRIES:
            what = "real numbers" if 0 in sizes else "so many observations"
            raise Unsuitable(f"no table can hold {what}. Give it hidden = [64, 64] for a network, or [] to be linear.")
        if len(self.hidden or ()) > 8:
            raise Unsuitable("it has at most 8 hidden layers. Larger networks belong to a learner in ordinary Python.")
        samples, networks = self.room + 2 * self.sharers, len(self.parts)
        units = (len(self.shape.widths), self.shape.columns)
        return net.network_arrays(self.shape, networks) | {
            "updates": Array(dtype="int64"),
            "lowest": Array(len(sizes), math.inf),
            "highest": Array(len(sizes), -math.inf),
            "inputs": Array((samples, len(sizes)), dtype="float32", kept=False),
            "units": Array((networks, samples, *units), dtype="float32", kept=False),
            "slopes": Array(units, dtype="float32", per="population", kept=False),
            "batch_size": Array(dtype="int64", kept=False),
            "batch_endings": Array(dtype="int64", kept=False),
            "playing": Array(dtype="int64", kept=False),
            "has_played": Array(dtype="bool", kept=False),
            "choices": Array(dtype="int64", per="member", kept=False),
            "evaluated_at": Array(start=-1, dtype="int64", per="member", kept=False),
        }

    def initialise(self, tables: Tables, turn: Turn) -> None:
        for number in range(len(self.parts)):
            weights = tables.weights[turn.owner, number]
            net.draw_weights(self.shape, weights, self.parts[number], turn.key + 2 * number * weights.size)

    def begin_trial(self, tables: Tables, turn: Turn, rates: Rates) -> None:
        """Counts the members that fill the batch in this trial. Groups and matching may leave many sharers out."""
        if turn.learning:
            counted = 0 if tables.has_played[turn.owner] else tables.playing[turn.owner]
            tables.playing[turn.owner], tables.has_played[turn.owner] = min(counted + 1, self.sharers), False

    def chosen_sample(self, tables: Tables, member: int, ahead: int = 0) -> int:
        """Returns the sample of a member's last choice, or with `ahead=1` of its coming one. The two take turns."""
        return int(self.room + 2 * (member % self.sharers) + (tables.choices[member] + ahead) % 2)

    def evaluate(self, tables: Tables, turn: Turn) -> int:
        """Returns the member's coming sample, with its units filled. `worth` has usually done that for `act`."""
        owner, sample = turn.owner, self.chosen_sample(tables, turn.member, 1)
        known = self._store_input(tables, owner, sample, 0, turn.features)
        if self.sees_state:
            known &= self._store_input(tables, owner, sample, self.parts[0], turn.state)
        if not (known and tables.evaluated_at[turn.member] == tables.updates[owner]):
            tables.evaluated_at[turn.member] = tables.updates[owner]
            for number in range(len(self.parts)):
                parts, units = tables.inputs[owner, sample, : self.parts[number]], tables.units[owner, number, sample]
                net.forward(self.shape, net.network_in(tables, owner, number), parts, units)
        return sample

    def _store_input(self, tables: Tables, owner: int, sample: int, first: int, values: Floats) -> bool:
        """Returns whether it was stored already. A real number is scaled so that those met so far span -1 to 1."""
        same = True
        for part in range(first, first + len(values)):
            value = values[part - first]
            if self.shape.sizes[part] == 0:
                low, high = min(tables.lowest[owner, part], value), max(tables.highest[owner, part], value)
                value = 2 * (value - low) / (high - low) - 1 if high > low else 0.0
            same &= tables.inputs[owner, sample, part] == np.float32(value)
            tables.inputs[owner, sample, part] = value
        return same

    def _note_range(self, tables: Tables, owner: int, first: int, values: Floats) -> None:
        for part in range(first, first + len(values)):
            if self.shape.sizes[part] == 0:
                tables.lowest[owner, part] = min(tables.lowest[owner, part], values[part - first])
                tables.highest[owner, part] = max(tables.highest[owner, part], values[part - first])

    def choose(self, tables: Tables, member: int) -> None:
        """Makes a member's coming sample its last choice."""
        tables.choices[member] += 1
        tables.evaluated_at[member] = -1

    def add_to_batch(self, tables: Tables, experience: Experience) -> int:
        """Copies the member's last choice into the batch, and returns its place there."""
        owner = experience.owner
        chosen, place = self.chosen_sample(tables, experience.member), int(tables.batch_size[owner])
        copy(tables.inputs[owner, place], tables.inputs[owner, chosen])
        for number in range(len(self.parts)):
            for layer in range(len(self.shape.widths)):
                copy(tables.units[owner, number, place, layer], tables.units[owner, number, chosen, layer])
        self._note_range(tables, owner, 0, experience.features)
        if self.sees_state:
            self._note_range(tables, owner, self.parts[0], experience.state)
        tables.has_played[owner] = True
        tables.batch_size[owner] += 1
        tables.batch_endings[owner] += int(experience.done or experience.truncated)
        return place

    def batch_is_full(self, tables: Tables, owner: int) -> bool:
        playing = tables.playing[owner]
        ended = tables.batch_endings[owner] >= self.batch_trials * playing
        return bool(ended or tables.batch_size[owner] >= min(self.batch * playing, self.room))

    def output_slopes(self, tables: Tables, owner: int, number: int, place: int, rates: Rates, slopes: Floats) -> None:
        """Stores the objective's derivative by each output of one network, for one sample. They start as zeros."""
        raise NotImplementedError

    def update(self, tables: Tables, owner: int, rates: Rates) -> None:
        """Moves each network up the gradient of the batch's objective, and empties the batch."""
        size, slopes = tables.batch_size[owner], tables.slopes
        tables.updates[owner] += 1
        for number in range(len(self.parts)):
            network = net.network_in(tables, owner, number)
            net.begin_gradient(self.shape, network)
            for place in range(size):
                net.clear(slopes[-1])
                self.output_slopes(tables, owner, number, place, rates, slopes[-1])
                parts, units = tables.inputs[owner, place, : self.parts[number]], tables.units[owner, number, place]
                net.add_gradient(self.shape, network, parts, units, slopes)
            net.ascend(network, rates.rate if self.has_rate else self.default_rate, tables.updates[owner])
        tables.batch_size[owner] = tables.batch_endings[owner] = 0


def copy(out: Floats, values: Floats) -> None:
    """Does `out[:] = values`, for which Numba would allocate."""
    for at in range(len(out)):
        out[at] = values[at]
