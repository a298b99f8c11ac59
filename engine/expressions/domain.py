"""The finite set of values that a variable can take. A running variable is stored as its position here."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import pairwise
from math import inf, ulp

from attrs import frozen

MAX_VALUES = 1_000_000
NOTHING = "nothing yet"
Value = int | float | str


@frozen(slots=False)
class Domain:
    values: Sequence[Value]
    """All words, all `int` or all `float`."""
    optional: bool = False
    """Whether there is one more position, for "nothing yet"."""

    @classmethod
    def of(cls, values: Sequence[Value]) -> "Domain":
        """Raises `ValueError` if the values make no domain."""
        if not 0 < len(values) <= MAX_VALUES:
            raise ValueError(f"a domain has from 1 to {MAX_VALUES:,} values, not {len(values):,}.")
        if len(set(values)) < len(values):
            raise ValueError("a value is listed twice.")
        if NOTHING in values:
            raise ValueError(f'"{NOTHING}" is what a sensor holds before it is read. Choose another word.')
        if all(isinstance(value, str) for value in values):
            return cls(tuple(values))
        if not all(isinstance(value, int | float) and abs(value) < 2**53 for value in values):
            raise ValueError("a domain holds words, or finite numbers below 2 ** 53, but not both.")
        if any(float(value) % 1 for value in values):
            return cls(tuple(map(float, values)))
        whole = tuple(map(int, values))
        run = range(whole[0], whole[0] + len(whole))
        return cls(run if whole == tuple(run) else whole)

    @classmethod
    @lru_cache(maxsize=64, typed=True)
    def span(cls, first: float, last: float, step: float) -> "Domain":
        """Counted in decimal, so that 0.2 to 2.0 by 0.2 holds 0.6 and not 0.6000000000000001."""
        if not (step > 0 and max(abs(first), abs(last), step) < 2**53):
            raise ValueError("step must be positive, and from, to and step must be below 2 ** 53.")
        if last < first:
            raise ValueError(f"the domain is empty: it runs from {first:g} to {last:g}.")
        start, stride = Fraction(repr(first)), Fraction(repr(step))
        steps = (Fraction(repr(last)) - start) / stride
        if steps >= MAX_VALUES:
            raise ValueError(f"a domain has at most {MAX_VALUES:,} values.")
        if abs(steps - round(steps)) > 1e-9:
            raise ValueError(f"steps of {step:g} from {first:g} do not land on {last:g}.")
        if start.denominator == stride.denominator == 1:
            return cls(range(int(start), int(start + round(steps) * stride) + 1, int(stride)))
        scale = start.denominator * stride.denominator
        origin, by = int(start * scale), int(stride * scale)
        return cls.of([(origin + i * by) / scale for i in range(round(steps) + 1)])

    @property
    def size(self) -> int:
        return len(self.values) + self.optional

    @property
    def words(self) -> bool:
        return isinstance(self.values[0], str)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        ends = (self.values[0], self.values[-1]) if isinstance(self.values, range) else self.values
        return min(map(float, ends)), max(map(float, ends))

    @cached_property
    def tolerance(self) -> float:
        """How far rounding may have moved a number that still counts as one of these: 1e-9, as a rule."""
        if isinstance(self.values[0], int):
            return 1e-9
        ordered = sorted(map(float, self.values))
        closest = min((above - below for below, above in pairwise(ordered)), default=inf)
        return min(max(1e-9, 8 * ulp(max(-ordered[0], ordered[-1]))), closest / 1000)

    def __getitem__(self, position: int) -> Value:
        return self.values[position] if position < len(self.values) else NOTHING

    def __str__(self) -> str:
        shown = self.values if len(self.values) <= 8 else [*self.values[:3], "…", self.values[-1]]
        return ", ".join(map(str, shown))
