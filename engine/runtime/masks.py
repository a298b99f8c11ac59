"""Which actions are legal, for a learner to ask in `act`, `worth` and `learn`.

Before each call the engine copies the member's mask to `tables.legal_actions`. In a scenario without `legal` that has
no column, so the compiler drops every question about it.
"""

from typing import Any

from .draws import below


def has_mask(tables: Any) -> bool:
    """Whether some actions may be illegal."""
    return bool(tables.legal_actions.shape[1] > 0)


def is_legal(tables: Any, action: int) -> bool:
    return not has_mask(tables) or bool(tables.legal_actions[action, 0] != 0)


def random_action(tables: Any, key: int) -> int:
    """One of the legal actions, each as likely as any other."""
    actions = tables.legal_actions.shape[0]
    if not has_mask(tables):
        return below(key, actions)
    count = 0
    for action in range(actions):
        count += int(is_legal(tables, action))
    skip, seen, chosen = below(key, count), 0, 0
    for action in range(actions):
        seen += int(is_legal(tables, action))
        chosen += int(seen <= skip)
    return chosen
