"""A population as a value in an expression."""

from attrs import frozen

from ..expressions.lists import Listing, Member
from ..expressions.operators import arithmetic, compare, whole
from ..expressions.values import ExpressionError, Scalar, Value, number
from ..expressions.writer import Writer
from ..scenario.resolved import Agent


@frozen
class Population(Listing):
    what = "a population"

    agent: Agent
    after: bool = False

    def length(self, out: Writer) -> Scalar:
        return number(self.agent.members)

    def at(self, out: Writer, position: Scalar) -> Value:
        index = number(0) if self.agent.members == 1 else out.hold(position, "member")
        return Member(self.agent.name, index, self.after)

    def on_grid(self, out: Writer, row: Value, col: Value) -> Value:
        if len(self.agent.shape) != 2:
            raise ExpressionError(f"{self.agent.name} is not a grid, so it takes one index.")
        rows, cols = self.agent.shape
        row, col = (whole(out, x, 0, n - 1, "the index {} is outside the grid.") for x, n in ((row, rows), (col, cols)))
        return self.at(out, arithmetic(out, "+", arithmetic(out, "*", row, number(cols)), col))


@frozen
class Others(Listing):
    """The members of a population but one, as in `[c for c in car if c != me]`, without listing them."""

    population: Population
    left_out: Member

    def length(self, out: Writer) -> Scalar:
        return number(self.population.agent.members - 1)

    def at(self, out: Writer, position: Scalar) -> Value:
        position = out.hold(position)
        is_past = compare(out, ">=", position, self.left_out.index)
        return self.population.at(out, arithmetic(out, "+", position, is_past))
