"""Best-first search over partial policies, one slot at a time.

A node is bounded by telling the agents part of their joint history, which can only help them. That splits it into
smaller problems of the same kind, which the same search solves, only as far as is needed, and remembers.
"""

from collections.abc import Iterator
from math import inf
from operator import attrgetter
from typing import NamedTuple

from . import games
from .beliefs import Beliefs
from .plans import PartialPolicy
from .stages import Links, Rule, Stage, advance, by_case, carry, joint_actions, restrict

SMALL_GAME = 16  # cases: solving such a last step outright costs no more than bounding it


class Node:
    """A stage with its first slots chosen. `upper` bounds its value, and is its value once it has a `plan`."""

    __slots__ = ("children", "parts", "plan", "rule", "split", "stage", "step", "upper")

    def __init__(self, stage: Stage, rule: Rule, upper: float) -> None:
        self.stage = stage
        self.rule = rule
        self.upper = upper
        self.plan: PartialPolicy | None = None
        self.children: list[Node] | None = None
        self.split: Split | None = None
        self.parts: list[Node] | None = None
        self.step: Continuation | None = None


class Split(NamedTuple):
    """The probability of each of a stage's parts, and for each slot the parts in which it occurs."""

    weights: list[float]
    involved: list[list[int]]


class Continuation(NamedTuple):
    reward: float
    links: Links
    successor: Node


Requests = Iterator[tuple[Node, float]]

by_upper = attrgetter("upper")


class Tree:
    def __init__(self, beliefs: Beliefs, discount: float, tolerance: float, told: int) -> None:
        self.beliefs = beliefs
        self.budget = beliefs.budget
        self.counts = beliefs.tables.action_counts
        self.discount = discount
        self.tolerance = tolerance
        self.told = told
        self._roots: dict[tuple[object, ...], Node] = {}

    def root(self, stage: Stage) -> Node:
        key = stage.key()
        if key not in self._roots:
            self.budget.spend(700 + 330 * len(stage.cases))
            bounds = self.beliefs.bounds
            upper = sum(chance * float(bounds(belief, stage.left).max()) for _, chance, belief in stage.cases)
            self._roots[key] = Node(stage, (), upper)
        return self._roots[key]

    def find(self, stage: Stage) -> Node | None:
        return self._roots.get(stage.key())

    def tighten(self, node: Node, floor: float) -> Iterator[None]:
        """Works until the node is solved or its bound is down to `floor`, pausing at each node that it visits."""
        # Generators stand in for recursion, which would go as deep as there are slots in the whole policy.
        stack = [self._work(node, floor)]
        while stack:
            if request := next(stack[-1], None):
                stack.append(self._work(*request))
                yield
            else:
                stack.pop()

    def _work(self, node: Node, floor: float) -> Requests:
        self.budget.spend()
        # Without some progress at each call, rounding could have a parent ask the same thing for ever.
        floor = min(floor, node.upper - self.tolerance)
        stage = node.stage
        if stage.left == 1 and len(node.rule) == games.game_slot(stage):
            floor = floor if len(stage.cases) > SMALL_GAME else -inf
            node.upper, rule = games.solve(stage, node.rule, floor, self.tolerance, self.beliefs)
            node.plan = None if rule is None else PartialPolicy(stage.edges, rule)
            return
        if node.children is None and node.step is None and stage.left > 1 and len(stage.cases) > 1:
            yield from self._bound_by_parts(node, floor)
            if node.upper <= floor:
                return
        if len(node.rule) == len(stage.owners):
            yield from self._go_on(node, floor)
        else:
            yield from self._choose(node, floor)

    def _bound_by_parts(self, node: Node, floor: float) -> Requests:
        split, parts = self._parts(node)
        total = sum([weight * part.upper for weight, part in zip(split.weights, parts, strict=True)])
        for weight, part in zip(split.weights, parts, strict=True):
            if part.plan is None and total > floor:
                before = part.upper
                yield part, before - (total - floor) / weight - self.tolerance
                total += weight * (part.upper - before)
        node.upper = min(node.upper, total)

    def _choose(self, node: Node, floor: float) -> Requests:
        children = self._children(node)
        while True:
            best, *others = sorted(children, key=by_upper, reverse=True)
            node.upper = min(node.upper, best.upper)
            for child in children:
                if child.plan is not None and child.upper >= node.upper - self.tolerance:
                    node.upper, node.plan = child.upper, child.plan
                    return
            if node.upper <= floor:
                return
            rival = max(floor, others[0].upper) if others else floor
            solved = [child.upper for child in others if child.plan is not None]
            # Going some way past the rival saves turning from one to the other at every small drop.
            yield best, max([(rival + floor) / 2, *solved])

    def _go_on(self, node: Node, floor: float) -> Requests:
        reward, links, successor = self._step(node)
        while successor.plan is None and reward + self.discount * successor.upper > floor:
            yield successor, (floor - reward) / self.discount if self.discount else -inf
        if successor.plan is None:
            node.upper = min(node.upper, reward + self.discount * successor.upper)
        else:
            node.upper = reward + self.discount * successor.upper
            node.plan = PartialPolicy(node.stage.edges, node.rule, links, successor.plan)
        if len(node.stage.cases) == 1:  # what is learned of one belief tightens every game that holds it
            (action,) = joint_actions(node.stage, node.rule, self.counts)
            self.beliefs.bounds(node.stage.cases[0].belief, node.stage.left)[action] = node.upper

    def _children(self, node: Node) -> list[Node]:
        if node.children is None:
            bounds = games.bounds_by_action(node.stage, node.rule, self.beliefs)
            children = [
                Node(node.stage, (*node.rule, action), min(node.upper, bound)) for action, bound in enumerate(bounds)
            ]
            if node.stage.left > 1 and len(node.stage.cases) > 1:
                self._hand_down_parts(node, children)
            self.budget.spend(len(children) * (260 + 8 * (len(node.rule) + len(node.parts or ()))))
            node.children = children
        return node.children

    def _hand_down_parts(self, node: Node, children: list[Node]) -> None:
        """A part keeps its slots in the order of the whole, so a choice made here is the next choice there too."""
        split, parts = self._parts(node)
        involved = [(index, self._children(parts[index])) for index in split.involved[len(node.rule)]]
        for action, child in enumerate(children):
            child.split, child.parts = split, parts.copy()
            for index, options in involved:
                child.parts[index] = options[action]
            total = sum([weight * part.upper for weight, part in zip(split.weights, child.parts, strict=True)])
            child.upper = min(child.upper, total)

    def _parts(self, node: Node) -> tuple[Split, list[Node]]:
        if node.split is None or node.parts is None:
            stage = node.stage
            weights: dict[tuple[Node, tuple[int, ...]], float] = {}
            for share in stage.shares or by_case(stage):
                weight, slots, part = restrict(stage, share)
                key = self.root(part), tuple(slots)
                weights[key] = weights.get(key, 0.0) + weight
            likeliest_first = sorted(weights, key=weights.__getitem__, reverse=True)
            involved: list[list[int]] = [[] for _ in stage.owners]
            for index, (_, members) in enumerate(likeliest_first):
                for slot in members:
                    involved[slot].append(index)
            self.budget.spend(100 * len(involved) + 80 * len(weights))
            node.split = Split([weights[key] for key in likeliest_first], involved)
            node.parts = [part for part, _ in likeliest_first]
        return node.split, node.parts

    def _step(self, node: Node) -> Continuation:
        if node.step is None:
            stage = node.stage
            move = advance(stage, node.rule, self.beliefs)
            after = Stage(move.cases, stage.left - 1)
            after.age = stage.age + 1
            if after.left > 1 and stage.age >= self.told:
                shares = carry(stage.shares or by_case(stage), move)
                # A part as large as the whole would be no easier, and might be the whole itself.
                if max(map(len, shares)) < len(move.cases):
                    after.shares = shares
                    self.budget.spend(sum(200 + 70 * len(share) for share in shares))
            self.budget.spend(400 + sum(250 + 100 * len(link) for link in move.links))
            node.step = Continuation(move.reward, move.links, self.root(after))
        return node.step
