"""Tells when a learner's values grow without limit.

No true value exceeds all the rewards so far together, plus the largest value that the learner began with. That sum is
kept in `explicable`. The first error counts toward it too, since in a team it has the other members' values in it.
"""

from coordtui.engine import Array, Experience, Tables

MARGIN = 1000
"""An error that is this many times what the rewards can explain is taken for divergence."""


def divergence_tables() -> dict[str, Array]:
    return {"explicable": Array(kept=False)}


def values_diverged(tables: Tables, experience: Experience, observations: int, reward: float, error: float) -> bool:
    """Takes note of a reward, and returns whether an error shows that `tables.values` has diverged."""
    if tables.explicable[experience.owner] == 0:
        first, largest = experience.row - experience.row % observations, 0.0
        for row in range(first, first + observations):
            for action in range(tables.values.shape[1]):
                largest = max(largest, abs(tables.values[row, action, experience.lane]))
        tables.explicable[experience.owner] = 1 + abs(error) + largest
    return _is_inexplicable(tables, experience.owner, reward, error)


def weights_diverged(tables: Tables, owner: int, reward: float, error: float) -> bool:
    """The same for `tables.weights`, which is `[owner, feature, action]`."""
    if tables.explicable[owner] == 0:
        largest = 0.0
        for feature in range(tables.weights.shape[1]):
            for action in range(tables.weights.shape[2]):
                largest = max(largest, abs(tables.weights[owner, feature, action]))
        tables.explicable[owner] = 1 + abs(error) + largest
    return _is_inexplicable(tables, owner, reward, error)


def _is_inexplicable(tables: Tables, owner: int, reward: float, error: float) -> bool:
    tables.explicable[owner] += abs(reward)
    return not abs(error) <= MARGIN * tables.explicable[owner]
