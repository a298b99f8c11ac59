"""A joint policy in the scenario's own words, with only the choices that can come up when it is followed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from attrs import frozen

from coordtui.engine import Floats, Policy
from coordtui.engine.exact import Tables

from .enumeration import ended

MOST_SEEN = 16
MOST_HISTORIES = 10**15  # counting stops here, where JSON's numbers are still exact


@frozen
class Choice:
    """What one agent does at one step, after any of some histories that call for the same from here on."""

    step: int
    node: int
    after: tuple[str, ...]
    """The observations of one such history; only the latest, if it is long."""
    histories: int
    chance: float
    action: str
    then: dict[str, int]
    """The node that each observation leads to."""


def choices(tables: Tables, policies: Sequence[Policy]) -> dict[str, list[Choice]]:
    """Returns each agent's choices, step by step. Its nodes are numbered from 0 in that order."""
    chances, links = _follow(tables, policies)
    return {
        name: list(_choices(policies[i], tables.actions[i], tables.observations[i], chances[i], links[i]))
        for i, name in enumerate(tables.agents)
    }


Node = tuple[int, int]
"""A step, and a node of that step."""
Links = dict[Node | None, dict[int | None, Node]]
"""From a node, or from before the first step, by observation."""


def _follow(tables: Tables, policies: Sequence[Policy]) -> tuple[list[dict[Node, float]], list[Links]]:
    """Returns for each agent the chance of each node, and the links that are used."""
    chances: list[dict[Node, float]] = [defaultdict(float) for _ in policies]
    links: list[Links] = [defaultdict(dict) for _ in policies]
    live, steps = ~ended(tables), len(policies[0].actions)
    layer: dict[tuple[int, ...], Floats] = defaultdict(lambda: np.zeros(len(tables.states)))

    def observe(step: int, nodes: tuple[int, ...] | None, mass: Floats, likelihood: Floats | None) -> None:
        masses = mass[:, None] * (1.0 if likelihood is None else likelihood)
        for joint in np.flatnonzero(masses.any(axis=0)):
            reached = []
            for i, seen in enumerate(map(int, np.unravel_index(joint, tables.observation_counts))):
                reached.append(policies[i].successors[step - 1][nodes[i]][seen] if nodes else policies[i].first[seen])
                source = (step - 1, nodes[i]) if nodes else None
                links[i][source][None if likelihood is None else seen] = step, reached[i]
            layer[tuple(reached)] += masses[:, joint]

    observe(0, None, tables.start, tables.first_observation)
    for step in range(steps):
        present = list(layer.items())
        layer.clear()
        for nodes, mass in present:
            for i, node in enumerate(nodes):
                chances[i][step, node] += float(mass.sum())
            if step + 1 < steps:
                own = [policy.actions[step][node] for policy, node in zip(policies, nodes, strict=True)]
                action = np.ravel_multi_index(own, tables.action_counts)
                observe(step + 1, nodes, mass @ tables.transition[action] * live, tables.observation[action])
    return chances, links


def _choices(
    policy: Policy, actions: Sequence[str], observations: Sequence[str], chances: dict[Node, float], links: Links
) -> Iterator[Choice]:
    order: list[Node | None] = [None]
    numbers: dict[Node, int] = {}
    examples: dict[Node | None, tuple[str, ...]] = {None: ()}
    histories: dict[Node | None, int] = defaultdict(int, {None: 1})
    for node in order:  # grows as it is read
        onward = sorted(links[node].items())
        for seen, target in onward:
            histories[target] = min(histories[target] + histories[node], MOST_HISTORIES)
            if target not in numbers:
                numbers[target] = len(numbers)
                examples[target] = () if seen is None else (*examples[node], observations[seen])[-MOST_SEEN:]
                order.append(target)
        if node:
            then = {observations[seen or 0]: numbers[target] for seen, target in onward}
            action = actions[policy.actions[node[0]][node[1]]]
            yield Choice(node[0], numbers[node], examples[node], histories[node], chances[node], action, then)
