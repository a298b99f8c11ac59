"""Two predators and a prey on a torus (Matignon, Laurent and Le Fort-Piat, 2007).

Cells are numbered row by row. A predator's place is its offset from the prey, which is all that the predators see,
so the prey is always at offset 0. The prey's own cell matters only to the view.
"""

from typing import Annotated, Any, ClassVar, NamedTuple

from attrs import frozen

from coordtui.engine import Between, Environment, below, chance

MOVES = ("north", "south", "east", "west", "stay")
DOWN = (-1, 1, 0, 0, 0)
ACROSS = (0, 0, 1, -1, 0)
OPPOSITE = (1, 0, 3, 2, 4)
STAY = 4

NOTHING, COLLISION, ALONE, FIRST_CAPTURES, SECOND_CAPTURES = range(5)


class HuntResult(NamedTuple):
    first_offset: int
    second_offset: int
    prey_move: int
    event: int


@frozen
class Pursuit(Environment):
    """A capture needs one predator to step onto the prey while the other stands still beside it."""

    size: Annotated[int, Between(3, 100)] = 10
    """The side of the torus."""

    functions: ClassVar[tuple[str, ...]] = ("free_offset", "hunt", "neighbour")

    def scenario(self) -> dict[str, Any]:
        side, last = self.size, self.size**2 - 1
        agent = {"actions": {"move": list(MOVES)}}
        sight = {"states": ["first_offset", "second_offset"]}
        return {
            "parameters": {"capture": 37.5, "collision": -10.0, "alone": -25.0, "prey_rests": 0.2},
            "definitions": {
                "outcome": "hunt(first_offset, second_offset, first.move, second.move, prey_rests)",
                "first_captures": f"outcome.event == {FIRST_CAPTURES}",
                "second_captures": f"outcome.event == {SECOND_CAPTURES}",
                "captured": "first_captures or second_captures",
                "blunder": f"collision if outcome.event == {COLLISION} else alone if outcome.event == {ALONE} else 0",
                "place(offset)": f"((next.prey // {side} + offset // {side}) % {side}, (next.prey + offset) % {side})",
            },
            "agents": {"first": agent, "second": agent},
            "states": {
                "prey": {"from": 0, "to": last},
                "first_offset": {"from": 1, "to": last},
                "second_offset": {"from": 1, "to": last, "start": "free_offset(first_offset)"},
            },
            "observations": {"first": sight, "second": sight},
            "transition": {
                "prey": "choice(prey.values) if captured else neighbour(prey, outcome.prey_move)",
                "first_offset": "outcome.first_offset",
                "second_offset": "outcome.second_offset",
            },
            "reward": {"all": "capture if captured else blunder"},
            "metrics": {"captures": {"sum": "captured"}},
            "view": {
                "rows": side,
                "cols": side,
                "marks": {
                    "prey": {"at": "place(0)", "symbol": "●", "colour": "green"},
                    "first": {"at": "place(next.first_offset)", "symbol": "1", "colour": "orange"},
                    "second": {"at": "place(next.second_offset)", "symbol": "2", "colour": "blue"},
                },
            },
        }

    def hunt(
        self, key: int, first: int, second: int, first_move: int, second_move: int, prey_rests: float
    ) -> HuntResult:
        """The predators move, and then the prey if nothing has happened."""
        first, second = self.neighbour(first, first_move), self.neighbour(second, second_move)
        if first == second:
            return self.scattered(key, COLLISION)
        if first == 0 or second == 0:
            partner, partner_move = (second, second_move) if first == 0 else (first, first_move)
            if partner_move == STAY and self.beside_prey(partner):
                return self.scattered(key, FIRST_CAPTURES if first == 0 else SECOND_CAPTURES)
            return self.scattered(key, ALONE)
        move = STAY if chance(key, prey_rests) else self.escape(key + 1, first, second)
        back = OPPOSITE[move]
        return HuntResult(self.neighbour(first, back), self.neighbour(second, back), move, NOTHING)

    def neighbour(self, cell: int, move: int) -> int:
        return (cell // self.size + DOWN[move]) % self.size * self.size + (cell + ACROSS[move]) % self.size

    def beside_prey(self, offset: int) -> bool:
        return offset in (1, self.size - 1, self.size, self.size * (self.size - 1))

    def escape(self, key: int, first: int, second: int) -> int:
        """One of the prey's moves that no predator blocks."""
        skip = below(key, 4 - int(self.beside_prey(first)) - int(self.beside_prey(second)))
        for move in range(4):
            if self.neighbour(0, move) not in (first, second):
                if skip == 0:
                    return move
                skip -= 1
        return STAY

    def free_offset(self, key: int, taken: int) -> int:
        """Any cell but the prey's and one other."""
        offset = 1 + below(key, self.size * self.size - 2)
        return offset + int(offset >= taken)

    def scattered(self, key: int, event: int) -> HuntResult:
        first = 1 + below(key, self.size * self.size - 1)
        return HuntResult(first, self.free_offset(key + 1, first), STAY, event)
