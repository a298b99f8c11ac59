"""Q-learning with linear function approximation (Sutton and Barto, 2018, chapters 9 to 11)."""

from typing import Annotated, Any, ClassVar, Literal

from attrs import Factory, frozen

from coordtui.engine import Array, Between, Experience, Exploration, Rates, Tables, Task, Turn, Unsuitable

from .divergence import divergence_tables, values_diverged, weights_diverged
from .features import END, START, Blocks, blocks_of, entry, is_one_hot
from .q import Rate, ValueLearner
from .values import get_value, rescan, set_value, value_tables
from .weights import legal_maximum


@frozen
class LinearQ(ValueLearner):
    """Values each action by a weighted sum of the observation's features, so that it generalises."""

    epsilon: Annotated[Exploration, Between(0, 1)] = Factory(lambda self: 0.0 if self.warm else 0.1, takes_self=True)
    """The chance of exploring, by taking an action at random. It is 0.1 unless there is a temperature."""
    alpha: Rate = 0.1
    """The share of an error that one update removes, however many features there are."""
    features: Literal["parts", "pairs", "table"] | None = "parts"
    """Those of each part of an observation, those of each pair of parts as well, or one for each whole observation."""

    knows_masks: ClassVar[bool] = True

    @property
    def sees_features(self) -> bool:  # type: ignore[override]
        """A table needs only the observation's row. Whether the weights are one may depend on the task."""
        return not self.tabular if hasattr(self, "task") else self.features != "table"

    @property
    def features_in_use(self) -> str:
        return self.features or "parts"

    @property
    def tabular(self) -> bool:
        """Whether each observation has one feature of its own. The weights are then an ordinary table of values."""
        has_one_part = 0 < self.task.observations == max(self.task.features, default=1)
        return has_one_part or self.features_in_use == "table"

    @property
    def blocks(self) -> Blocks:
        return blocks_of(self.task.features, self.features_in_use == "pairs")

    def tables(self, task: Task) -> dict[str, Any]:
        if self.tabular:
            return super().tables(task) | divergence_tables()
        one_hot = sum(is_one_hot(self.blocks, block) for block in range(len(self.blocks)))
        weights = Array((self.blocks[-1, END], task.actions), self.initial / one_hot)
        one_row = {
            name: Array((1, table.columns, 1), dtype=table.dtype, per="population", kept=False)
            for name, table in value_tables(task, 0.0).items()
        }
        return {"weights": weights} | one_row | divergence_tables()

    def initialise(self, tables: Tables, turn: Turn) -> None:
        """Starts the weights of real features at 0, so that every value starts at `initial`."""
        if not self.tabular:
            blocks = self.blocks
            for block in range(len(blocks)):
                if not is_one_hot(blocks, block):
                    tables.weights[turn.owner, blocks[block, START] : blocks[block, END]] = 0.0

    def set_initial(self, tables: Tables, row: int, lane: int, action: int, value: float) -> None:
        if not self.tabular:
            raise Unsuitable("a sum of features cannot start at any values that you like. Give initial one number.")
        set_value(tables, row, action, lane, value)

    def _sum_values(self, tables: Tables, turn: Turn) -> None:
        """Fills the one row of `tables.values` with Q(s, a) = w(a) · x(s) for every action."""
        blocks, values = self.blocks, tables.values
        for action in range(self.task.actions):
            values[0, action, 0] = 0.0
        for block in range(len(blocks)):
            feature, x = entry(blocks, block, turn.features)
            for action in range(self.task.actions):
                values[0, action, 0] += tables.weights[turn.owner, feature, action] * x

    def _with_values(self, tables: Tables, turn: Turn) -> Turn:
        """Returns a turn whose row of `tables.values` holds every action's value, ready to choose by."""
        if self.tabular:
            return Turn(turn.row, turn.lane, turn.learning, turn.key)
        self._sum_values(tables, turn)
        rescan(tables, 0, 0)
        return Turn(0, 0, turn.learning, turn.key)

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        return super().act(tables, self._with_values(tables, turn), rates)

    def probability(self, tables: Tables, turn: Turn, rates: Rates, action: int) -> float:
        return super().probability(tables, self._with_values(tables, turn), rates, action)

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        if self.tabular:
            return super().worth(tables, turn, rates)
        self._sum_values(tables, turn)
        return legal_maximum(tables, tables.values, 0, 0)

    def value_of_choice(self, tables: Tables, experience: Experience) -> float:
        """Returns Q(s, a) for the observation and the action of an experience."""
        if self.tabular:
            return get_value(tables, experience.row, experience.action, experience.lane)
        blocks, value = self.blocks, 0.0
        for block in range(len(blocks)):
            feature, x = entry(blocks, block, experience.features)
            value += tables.weights[experience.owner, feature, experience.action] * x
        return value

    def move_value(self, tables: Tables, experience: Experience, change: float) -> None:
        """Adds to Q(s, a), by the smallest step that does so: w(a) += change * x / |x|²."""
        if self.tabular:
            value = self.value_of_choice(tables, experience)
            set_value(tables, experience.row, experience.action, experience.lane, value + change)
            return
        blocks, squared_length = self.blocks, 0.0
        for block in range(len(blocks)):
            _, x = entry(blocks, block, experience.features)
            squared_length += x * x
        step = change / squared_length
        for block in range(len(blocks)):
            feature, x = entry(blocks, block, experience.features)
            tables.weights[experience.owner, feature, experience.action] += step * x

    def diverged(self, tables: Tables, experience: Experience, reward: float, error: float) -> bool:
        """Returns whether an error is far beyond what the rewards, with this one, can explain."""
        if self.tabular:
            return values_diverged(tables, experience, self.task.observations, reward, error)
        return weights_diverged(tables, experience.owner, reward, error)

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        error = experience.target - self.value_of_choice(tables, experience)
        if self.diverged(tables, experience, experience.reward, error):
            raise Unsuitable(
                '"linear-q" has diverged: its values grow without limit. Lower gamma or alpha, explore less, '
                "or scale real observations to about 1."
            )
        self.move_value(tables, experience, rates.alpha * error)
