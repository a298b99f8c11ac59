"""A finite Dec-POMDP, written out in full."""

from collections.abc import Sequence
from math import prod

import numpy as np
from attrs import define, field
from attrs.converters import optional
from numpy.typing import ArrayLike

from ..contracts.metric import Floats
from ..errors import InputError

Names = tuple[str, ...]

MAX_NUMBERS = 20_000_000  # 160 MB
MAX_NAMES = 1_000_000  # a name takes the room of many numbers
MAX_AGENTS = 30  # an array has at most 64 axes, and each agent takes up to two


def check_agents(count: int) -> None:
    """Refuses more agents than tables can hold."""
    if count > MAX_AGENTS:
        raise InputError(f"too large for exact tables: {count:,} agents, and the limit is {MAX_AGENTS}")


def check_size(states: int, actions: Sequence[int], observations: Sequence[int], *, so_far: bool = False) -> None:
    """Refuses tables past the limits from their counts alone, so call it before building anything."""
    check_agents(len(actions))
    if prod(actions) * states * (states + prod(observations) + 1) > MAX_NUMBERS:
        at_least = "at least " if so_far else ""
        raise InputError(
            f"too large for exact tables: {at_least}{states:,} states, {prod(actions):,} joint actions and "
            f"{prod(observations):,} joint observations need more than the limit of {MAX_NUMBERS:,} numbers"
        )
    if states + sum(actions) + sum(observations) > MAX_NAMES:
        raise InputError(f"too large for exact tables: more than {MAX_NAMES:,} states, actions and observations")


def _read_only(values: ArrayLike) -> Floats:
    array = np.array(values, dtype=np.float64, order="C")
    array.flags.writeable = False
    return array


@define(frozen=True, eq=False, kw_only=True)
class Tables:
    """In a joint action `ja` or a joint observation `jo`, the last agent varies fastest.

        start[s]                  P(s) before the first step
        first_observation[s, jo]  P(jo | s) before the first step, or None if agents begin by seeing nothing
        transition[ja, s, s2]     P(s2 | s, ja)
        observation[ja, s2, jo]   P(jo | ja, s2), where s2 is the state after the step
        reward[ja, s]             the team's expected reward for the step

    Nothing ends early: a trial that does moves to a state that it never leaves and that pays 0.
    """

    agents: Names
    states: Names
    actions: tuple[Names, ...]
    observations: tuple[Names, ...]
    start: Floats = field(converter=_read_only, repr=False)
    transition: Floats = field(converter=_read_only, repr=False)
    observation: Floats = field(converter=_read_only, repr=False)
    reward: Floats = field(converter=_read_only, repr=False)
    discount: float = 1.0
    first_observation: Floats | None = field(default=None, converter=optional(_read_only), repr=False)

    @property
    def action_counts(self) -> tuple[int, ...]:
        return tuple(map(len, self.actions))

    @property
    def observation_counts(self) -> tuple[int, ...]:
        return tuple(map(len, self.observations))

    def __attrs_post_init__(self) -> None:
        """Faults other than size are the builder's and not the user's, so they are ValueErrors."""
        if not len(self.agents) == len(self.actions) == len(self.observations):
            raise ValueError("each agent needs one list of actions and one of observations")
        if not all((self.agents, self.states, *self.actions, *self.observations)):
            raise ValueError("no list of agents, states, actions or observations may be empty")
        if not 0 <= self.discount <= 1:
            raise ValueError(f"the discount is {self.discount}, outside 0 to 1")
        check_size(len(self.states), self.action_counts, self.observation_counts)
        s, ja, jo = len(self.states), prod(self.action_counts), prod(self.observation_counts)
        if self.reward.shape != (ja, s) or not np.isfinite(self.reward).all():
            raise ValueError(f"reward must be finite, and of shape {(ja, s)}")
        _check_distributions("start", self.start, (s,))
        _check_distributions("transition", self.transition, (ja, s, s))
        _check_distributions("observation", self.observation, (ja, s, jo))
        if self.first_observation is not None:
            _check_distributions("first_observation", self.first_observation, (s, jo))


def _check_distributions(name: str, rows: Floats, shape: tuple[int, ...]) -> None:
    if rows.shape != shape:
        raise ValueError(f"{name} has shape {rows.shape}, not {shape}")
    if not ((rows >= 0).all() and (abs(rows.sum(axis=-1) - 1) < 1e-9).all()):
        raise ValueError(f"each row of {name} must be probabilities that sum to 1")
