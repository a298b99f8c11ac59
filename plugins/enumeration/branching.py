"""Runs generated code once for every way in which its random draws can fall.

One key is one uniform number, and each draw asks in which part of 0 to 1 it lies. So a key that is drawn twice, as
when two rules read one definition, gives answers that agree, exactly as in a run.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from math import inf, prod
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, NoReturn, TypeVar

from attrs import frozen

from coordtui.engine import InputError, uniform
from coordtui.engine.jit import Specialiser, Uncompilable

T = TypeVar("T")
MAX_OUTCOMES = 1_000_000


class Inexact(InputError):
    """Says why a scenario has no exact tables."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"no exact tables: {reason}")


@frozen
class SymbolicKey:
    """Names a draw. It is not a number, so code that makes its own randomness from a key cannot go unnoticed."""

    site: tuple[Any, ...]
    offset: int = 0

    def __add__(self, more: int) -> "SymbolicKey":
        return SymbolicKey(self.site, self.offset + more)

    def _refuse(self, *_: object) -> NoReturn:
        raise Inexact("the environment makes its own random numbers from a key. Only chance and below can be listed.")

    __radd__ = __add__
    __and__ = __xor__ = __rxor__ = __mod__ = __mul__ = __rmul__ = __rshift__ = __floordiv__ = __index__ = _refuse


Span = tuple[float, float]
Drawn = tuple[tuple[SymbolicKey, Span], ...]
"""What is known so far of the uniform number behind each key."""


class Branching:
    """Stands in for the random draws, and gives each possible answer in turn."""

    def __init__(self) -> None:
        self._spans: dict[SymbolicKey, Span] = {}
        self._forks: list[list[tuple[int, Span, float]]] = []
        """At each draw of the present path, the answers not yet finished with. The last is being followed."""
        self._depth, self._probability = 0, 1.0
        self.shuffle: Callable[[list[Any]], None] = list.reverse
        """Orders the answers to a draw, which are followed from the last."""

    def every(self, run: Callable[[], T], drawn: Drawn = ()) -> Iterator[tuple[float, T]]:
        """Yields each result of `run` with its probability. Given the same answers, it must draw the same way."""
        forks = self._forks = []
        while True:
            self._spans, self._depth, self._probability = dict(drawn), 0, 1.0
            result = run()
            yield self._probability, result
            while forks and len(forks[-1]) == 1:
                forks.pop()
            if not forks:
                return
            forks[-1].pop()

    def settle(self) -> Drawn:
        """Returns what has been drawn. From here on every key draws afresh, as in a new step."""
        drawn, self._spans = tuple(self._spans.items()), {}
        return drawn

    def _pick(self, key: SymbolicKey, edges: Callable[[], Sequence[float]]) -> int:
        """Returns between which two edges the key's number lies."""
        if self._depth == len(self._forks):
            low, high = self._spans.get(key, (0.0, 1.0))
            spans = enumerate((max(low, a), min(high, b)) for a, b in pairwise(edges()))
            self._forks.append([(i, (a, b), (b - a) / (high - low)) for i, (a, b) in spans if a < b])
            self.shuffle(self._forks[-1])
            _check_width(prod(map(len, self._forks)))
        answer, self._spans[key], probability = self._forks[self._depth][-1]
        self._depth += 1
        self._probability *= probability
        return answer

    def chance(self, key: SymbolicKey, p: float) -> bool:
        return self._pick(key, lambda: (0.0, p, 1.0)) == 0

    def below(self, key: SymbolicKey, n: int) -> int:
        _check_width(n)
        return self._pick(key, lambda: [i / n for i in range(int(n) + 1)]) if n > 1 else 0

    def weighted(self, key: SymbolicKey, weights: Any, n: int) -> int:
        given = [float(weights[i]) for i in range(n)]
        sums = list(accumulate(given, initial=0.0))
        if not (0 < sums[-1] < inf and min(given) >= 0):
            return -1
        return self._pick(key, lambda: [total / sums[-1] for total in sums])

    def take_over(self, functions: dict[str, Any]) -> None:
        """Sends here every draw of a run's plain functions, the environment's too."""
        by_name: dict[str, Any] = {"chance": self.chance, "below": self.below, "weighted": self.weighted}
        by_name |= {"mix": _derive, "split": _derive, "normal": _continuous}
        replacements = {functions[name]: ours for name, ours in by_name.items()} | {uniform: _continuous}
        imported = {name: f for name, f in functions.items() if getattr(f, "__globals__", None) is not functions}
        functions |= _redirected(imported, replacements)


def _derive(key: SymbolicKey | int, counter: int) -> SymbolicKey:
    return SymbolicKey((key, counter))


def _continuous(key: SymbolicKey) -> NoReturn:
    raise Inexact("the environment draws from a continuous distribution, whose outcomes cannot be listed.")


def _check_width(outcomes: int) -> None:
    if outcomes > MAX_OUTCOMES:
        raise Inexact(f"too large: the draws of one step can fall in more than {MAX_OUTCOMES:,} ways.")


def _redirected(things: dict[str, Any], replacements: dict[Any, Any]) -> dict[str, Any]:
    """Returns copies of functions that call the replacements. The originals may be running on other threads."""
    specialiser = Specialiser()
    try:
        things = {name: specialiser.specialise(thing) for name, thing in things.items()}
    except Uncompilable as error:
        raise Inexact(f"the environment's draws cannot be followed, because {error}.") from None
    copies = [
        FunctionType(f.__code__, {**f.__globals__}, None, f.__defaults__, f.__closure__) for f in specialiser.functions
    ]
    swaps = {id(old): new for old, new in (*zip(specialiser.functions, copies, strict=True), *replacements.items())}

    def swapped(thing: Any) -> Any:
        if isinstance(thing, ModuleType) and any(id(value) in swaps for value in vars(thing).values()):
            return SimpleNamespace(**{name: swaps.get(id(value), value) for name, value in vars(thing).items()})
        return swaps.get(id(thing), thing)

    for original, copy in zip(specialiser.functions, copies, strict=True):
        copy.__kwdefaults__ = original.__kwdefaults__
        copy.__globals__.update({name: swapped(thing) for name, thing in copy.__globals__.items()})
    return {name: swapped(thing) for name, thing in things.items()}
