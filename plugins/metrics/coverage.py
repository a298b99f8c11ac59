"""Whether a sample has seen enough of a distribution to support an estimate of its entropy.

The share of steps whose value occurs in no other trial estimates the chance of a value that was never seen (Good,
1953). If f1 values occur in one trial and f2 in two, such a rare value is expected about r = 2 f2 / f1 times in a
sample of this size (Chao, 1984). The entropy that lies beyond the sample's reach is then at most about

    unseen share * log2(1 + 1 / r)

which bounds the last term of the estimator of Chao, Wang and Jost (2013). Values are counted by trial and not by step,
because a value that lasts through one trial has still been drawn only once.
"""

import math

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import Floats

from .codes import Codes, changes, narrowed

TOLERANCE = 0.005
"""The bits that may be out of reach in any sample. A small one may miss as much as one more observation would add."""
AMPLE = 20
"""How often a rare value should be expected in a window that is advised. About 4 would pass, but r is only a guess."""
_FEW = 10
_MOST_UNEVEN = 4.0


@frozen(eq=False)
class Coverage:
    trials_of: NDArray[np.int64]
    """For each value, the number of trials in which it occurs. Each such occurrence is one observation."""
    unseen_share: float

    @classmethod
    def of(cls, trial: Codes, codes: Codes) -> "Coverage":
        """`trial` and `codes` have a small whole number for each step."""
        trials = trial.max() + 1
        observations = np.sort(narrowed(codes * trials + trial))
        trials_of = np.bincount(observations[changes(observations)] // trials)
        return cls(trials_of, int(np.count_nonzero(trials_of[codes] == 1)) / len(codes))

    @property
    def observations(self) -> int:
        return int(self.trials_of.sum())

    def seen(self, times: int) -> int:
        """How many values occur in just so many trials."""
        return int((self.trials_of == times).sum())

    @property
    def rate(self) -> float:
        """How often a rare value is expected in a sample of this size. The added 1 allows for having no pairs."""
        return 2 * (self.seen(2) + 1) / max(self.seen(1), 1)

    @property
    def enough(self) -> bool:
        """Whether the entropy that is out of reach is small enough to give a figure."""
        one_observation = math.log2(self.observations) / self.observations
        return self.unseen_share * math.log2(1 + 1 / self.rate) <= max(TOLERANCE, one_observation)

    def growth_needed(self, columns: Floats) -> float:
        """How many times as many trials would be ample. `columns` are the values behind the codes, `[step, column]`."""
        rate = self.rate
        if self.unseen_share > 0.5 and self.seen(2) < _FEW:  # too few repeats to tell, so assume that all can occur
            possible = math.prod(len(np.unique(column)) for column in np.unique(columns, axis=1).T)
            rate = min(rate, self.observations / min(possible, 2**63))
        return max(AMPLE * self._unevenness / rate, 2.0)

    @property
    def _unevenness(self) -> float:
        """One more than the squared coefficient of variation of the chances (Chao and Lee, 1992), within limits.

        Where some values are much commoner than others, those not yet seen are rarer than those seen once or twice.
        """
        counts, total = self.trials_of, self.observations
        if self.seen(1) == total:
            return 1.0
        values = int(np.count_nonzero(counts)) / (1 - self.seen(1) / total)
        collision_chance = float((counts * (counts - 1)).sum()) / (total * (total - 1))
        return min(max(values * collision_chance, 1.0), _MOST_UNEVEN)
