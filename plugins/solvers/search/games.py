"""One step as a Bayesian game between the last two agents, after the others have chosen."""

from math import inf

import numpy as np

from coordtui.engine import Floats

from .beliefs import Beliefs
from .budget import Budget
from .stages import Rule, Stage

BATCH = 128  # partial rules extended by one array operation


def game_slot(stage: Stage) -> int:
    """Returns the first slot of the last two agents."""
    return stage.edges[max(len(stage.edges) - 3, 0)]


def payoffs(stage: Stage, rule: Rule, beliefs: Beliefs) -> Floats:
    """payoff[slot, action, last agent's slot, its action]. An earlier agent that has yet to choose sees the case."""
    counts, edges = beliefs.tables.action_counts, stage.edges
    slots, probabilities, numbers = zip(*stage.cases, strict=True)
    beliefs.budget.spend()
    beliefs.budget.check_room(24 * len(slots) * len(beliefs.tables.reward))
    slots_of = np.array(slots).T
    values = np.array([beliefs.bounds(belief, stage.left) for belief in numbers]) * np.array(probabilities)[:, None]
    if len(counts) == 1:  # a lone agent plays with a partner who has no choice
        return np.asarray(values)[None, None]
    values = values.reshape(-1, *counts)
    chosen = np.array(rule + (-1,) * (edges[-1] - len(rule)))
    for own in slots_of[:-2]:
        actions = chosen[own]
        taken = values[np.arange(len(values)), actions]
        values = np.where((actions < 0).reshape(-1, *[1] * (values.ndim - 2)), values.max(axis=1), taken)
    first, second, end = edges[-3:]
    beliefs.budget.check_room(16 * (second - first) * (end - second) * counts[-2] * counts[-1])
    payoff = np.zeros((second - first, end - second, *counts[-2:]))
    np.add.at(payoff, (slots_of[-2] - first, slots_of[-1] - second), values)
    return payoff.swapaxes(1, 2)


def bounds_by_action(stage: Stage, rule: Rule, beliefs: Beliefs) -> list[float]:
    """For each action in the next slot, a bound on the value. The last agent answers as one who sees only its slot."""
    start = game_slot(stage)
    if len(rule) < start:
        actions = range(beliefs.tables.action_counts[stage.owners[len(rule)]])
        games = (payoffs(stage, (*rule, action), beliefs) for action in actions)
        return [float(game.max(axis=1).sum(axis=0).max(axis=1).sum()) for game in games]

    payoff = payoffs(stage, rule, beliefs)
    leader, last = rule[start : stage.edges[-2]], rule[stage.edges[-2] :]
    totals = payoff[range(len(leader)), leader].sum(axis=0)
    if len(stage.edges) == 2:
        totals = payoff[0, 0]
    elif len(leader) < len(payoff):
        totals = totals + payoff[len(leader)] + payoff[len(leader) + 1 :].max(axis=1).sum(axis=0)
        return list(totals.max(axis=2).sum(axis=1).tolist())
    others = totals[range(len(last)), last].sum() + totals[len(last) + 1 :].max(axis=1).sum()
    return list((totals[len(last)] + others).tolist())


def solve(stage: Stage, rule: Rule, floor: float, tolerance: float, beliefs: Beliefs) -> tuple[float, Rule | None]:
    """Returns the best completion of `rule` and its value, or if none exceeds `floor`, None and a bound no higher."""
    payoff = payoffs(stage, rule, beliefs)
    value, found = _branch_and_bound(payoff, floor, tolerance, beliefs.budget)
    if found is None:
        return value, None
    return value, rule + (found[1:] if len(stage.edges) == 2 else found)


def _branch_and_bound(payoff: Floats, floor: float, tolerance: float, budget: Budget) -> tuple[float, Rule | None]:
    """Depth first over the first agent's slots, a batch at a time. The second agent's best answer needs no search."""
    slots, actions = payoff.shape[:2]
    hopeful = payoff.max(axis=1, keepdims=True)
    # Short axes come first, because numpy reduces a short last axis slowly.
    regrets = np.ascontiguousarray((payoff - hopeful).transpose(0, 3, 2, 1))[..., None, :]
    batch = max(1, min(BATCH, 100_000 // payoff[0].size))
    budget.check_room(slots * batch * payoff[0].nbytes)
    best: Rule | None = None
    best_value = bound = -inf
    stack = [(np.zeros((0, 1), dtype=np.int64), hopeful.sum(axis=(0, 1)).T[..., None])]
    while stack:
        budget.spend()
        rules, totals = stack.pop()
        totals = (totals[..., None] + regrets[len(rules)]).reshape(*totals.shape[:2], -1)
        bounds = totals.max(axis=0).sum(axis=0)
        order = np.argsort(-bounds, kind="stable")
        alive = int(np.count_nonzero(bounds > floor))
        if len(rules) + 1 == slots:
            top = int(order[0])
            bound = max(bound, float(bounds[top]))
            if alive:
                best = (*rules[:, top // actions].tolist(), top % actions, *totals[..., top].argmax(axis=0).tolist())
                best_value = float(bounds[top])
                floor = best_value + tolerance
            continue
        if alive < len(order):
            bound = max(bound, float(bounds[order[alive]]))
        for first in reversed(range(0, alive, batch)):
            kept = order[first : min(first + batch, alive)]
            stack.append((np.vstack([rules[:, kept // actions], kept % actions]), totals[..., kept]))
    return (bound, None) if best is None else (best_value, best)
