"""Policies that are quick to find, and so give lower bounds while the search is unfinished."""

from itertools import islice

import numpy as np

from coordtui.engine.exact import Tables

from ..induction import action_values, average
from . import games
from .budget import Budget
from .plans import PartialPolicy
from .stages import Case, Stage, advance
from .tree import Tree, by_upper

MOST_CASES = 150  # past this, the agents of a greedy policy forget what they have seen


def blind(tables: Tables, horizon: int, discount: float, budget: Budget) -> tuple[float, PartialPolicy]:
    """Returns a fixed sequence of joint actions that does at least as well as the random policy."""
    random_values = []
    for values in islice(action_values(tables, discount, average), horizon):
        budget.spend(values.nbytes + 500)
        random_values.append(values)
    edges = tuple(range(len(tables.agents) + 1))
    belief, value, steps = tables.start, 0.0, []
    for step, values in enumerate(reversed(random_values)):
        budget.spend()
        action = int((values @ belief).argmax())
        value += discount**step * float(tables.reward[action] @ belief)
        belief = belief @ tables.transition[action]
        steps.append(PartialPolicy(edges, tuple(map(int, np.unravel_index(action, tables.action_counts)))))
    return value, _chain(steps)


def greedy(tree: Tree, stage: Stage) -> tuple[float, PartialPolicy]:
    """Follows the highest bounds: the tree's as far as it has grown, and then those of each step's game."""
    beliefs = tree.beliefs
    value, weight = 0.0, 1.0
    steps: list[PartialPolicy] = []
    while stage.left:
        node = tree.find(stage)
        if node and node.plan:
            return value + weight * node.upper, _chain([*steps, node.plan])
        while node and node.children:
            node = max(node.children, key=by_upper)
        rule = node.rule if node else ()
        while len(rule) < len(stage.owners):
            rule += (int(np.argmax(games.bounds_by_action(stage, rule, beliefs))),)
        move = advance(stage, rule, beliefs)
        value += weight * move.reward
        weight *= tree.discount
        forget = len(move.cases) > MOST_CASES
        steps.append(PartialPolicy(stage.edges, rule, None if forget else move.links))
        cases = move.cases
        if forget:
            mean = np.array([case.probability for case in cases]) @ [beliefs.vectors[case.belief] for case in cases]
            cases = [Case(tuple(range(len(move.links))), 1.0, beliefs.number(mean))]
        stage = Stage(cases, stage.left - 1)
    return value, _chain(steps)


def _chain(steps: list[PartialPolicy]) -> PartialPolicy:
    plan = steps[-1]
    for step in reversed(steps[:-1]):
        plan = step._replace(rest=plan)
    return plan
