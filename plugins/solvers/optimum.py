"""The best that a team can do when each agent acts on its own observations alone."""

from attrs import define, field
from attrs.validators import ge, gt

from coordtui.engine import Limit, Solution, Solver, Watch
from coordtui.engine.exact import Tables

from .induction import total_weight
from .search import guesses
from .search.beliefs import Beliefs
from .search.budget import Budget, Spent
from .search.plans import PartialPolicy, policies
from .search.stages import Links, Stage, opening
from .search.tree import Tree

TIE = 1e-11  # values this close, as a fraction of the largest possible, count as equal


@define(frozen=True)
class Optimum(Solver):
    """The optimal joint policy, by heuristic search in the manner of GMAA* and RS-MAA*.

    `told` is how many steps of joint history the bounds give away: fewer make them tighter but dearer.
    The search stops with its best bounds when what it keeps reaches about `memory_mb`.
    """

    told: int = field(default=3, validator=ge(1))
    memory_mb: float = field(default=2000, validator=gt(0))

    def run(self, tables: Tables, horizon: int, discount: float, watch: Watch) -> Solution:
        search = _Search(tables, horizon, discount, watch, self.memory_mb * 1e6)
        try:
            search.close_gap(self.told)
        except Spent as spent:
            return search.solution(spent.limit)
        return search.solution(None)


class _Search:
    """Brings the bounds together: the tree lowers one, and guesses raise the other."""

    def __init__(self, tables: Tables, horizon: int, discount: float, watch: Watch, memory: float) -> None:
        self.tables, self.horizon, self.discount = tables, horizon, discount
        weight = total_weight(horizon, discount)
        self.tolerance = TIE * weight * (float(abs(tables.reward).max()) or 1.0)
        self.budget = Budget(watch, memory, weight * float(tables.reward.min()), weight * float(tables.reward.max()))
        self.best: tuple[Links | None, PartialPolicy] | None = None

    def close_gap(self, told: int) -> None:
        budget = self.budget
        self._offer(None, *guesses.blind(self.tables, self.horizon, self.discount, budget))
        tree = Tree(Beliefs(self.tables, self.discount, budget), self.discount, self.tolerance, told)
        first = opening(tree.beliefs)
        root = tree.root(Stage(first.cases, self.horizon))
        budget.upper = max(budget.lower, min(budget.upper, root.upper))

        # The bound is lowered in rounds of limited work. One long round would leave it stale, and would spend its
        # time on policies that a higher floor rules out. Counting visits, not seconds, keeps runs alike.
        drop = (budget.upper - budget.lower) / 64
        visits, next_guess = 0, 1
        while budget.upper - budget.lower > self.tolerance:
            allowed = visits + visits // 4 + 10 * self.horizon + 2000
            for _ in tree.tighten(root, max(budget.lower, root.upper - drop)):
                visits += 1
                if visits == next_guess:
                    next_guess = 3 * visits // 2 + 2000
                    self._offer(first.links, *guesses.greedy(tree, root.stage))
                if visits == allowed:
                    break
            if root.plan:
                self._offer(first.links, root.upper, root.plan)
            budget.upper = max(budget.lower, min(budget.upper, root.upper))
            drop = drop / 4 if visits == allowed else min(2 * drop, budget.upper - budget.lower)

    def _offer(self, links: Links | None, value: float, plan: PartialPolicy) -> None:
        if self.best is None or value > self.budget.lower:
            self.best, self.budget.lower = (links, plan), value
            self.budget.upper = max(self.budget.upper, value)  # by rounding alone

    def solution(self, stopped_by: Limit | None) -> Solution:
        lower, upper = self.budget.lower, self.budget.upper
        if self.best is None:
            return Solution(lower, lower, upper, None, stopped_by)
        policy = policies(*self.best, self.tables.observation_counts, self.tables.first_observation is not None)
        if upper - lower <= self.tolerance:
            return Solution(lower, lower, lower, policy)
        return Solution(lower, lower, upper, policy, stopped_by)
