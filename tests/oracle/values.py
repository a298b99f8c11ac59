"""The values that expressions have beside Python's own numbers, words, lists and tuples."""

from dataclasses import dataclass
from typing import NamedTuple


class Stop(Exception):
    """The manual says that the run stops here."""


class Unspecified(Exception):
    """The manual does not say what the value is."""


class NothingYet:
    """The value of a sensor that has not been read."""

    def __bool__(self):
        return False

    def __repr__(self):
        return "nothing yet"


NOTHING = NothingYet()


@dataclass(frozen=True)
class Member:
    agent: str
    index: int
    after: bool = False
    """Whether it was reached through `next`."""


class Hypothesis(NamedTuple):
    """The value that a state stands for, in a likelihood or in `expected`."""

    member: Member | None
    name: str
    value: object


class Candidate(NamedTuple):
    """The values that the parts of a member's action stand for, in `legal`."""

    member: Member
    values: tuple


@dataclass(frozen=True)
class Population:
    members: list
    shape: tuple

    def __iter__(self):
        return iter(self.members)

    def __len__(self):
        return len(self.members)


class Set:
    """A set literal. Python's own set would take "nothing yet" to equal itself."""

    def __init__(self, items):
        self.items = []
        for item in items:
            if not contains(self.items, item):
                self.items.append(item)

    def __iter__(self):
        return iter(self.items)

    def __len__(self):
        return len(self.items)


class LazyList:
    """A list whose items are worked out when they are first read, each by a call without arguments."""

    def __init__(self, calls):
        self.calls, self.known = list(calls), {}

    def __len__(self):
        return len(self.calls)

    def __getitem__(self, position):
        if position not in self.known:
            self.known[position] = self.calls[position]()
        return self.known[position]

    def __iter__(self):
        return (self[position] for position in range(len(self)))


def is_list(value):
    return isinstance(value, list | tuple | range | LazyList)


def equal(a, b):
    """Python's `==`, except that "nothing yet" equals nothing, even inside a list, and a tuple can equal a list."""
    if a is NOTHING or b is NOTHING:
        return False
    if isinstance(a, Member) and isinstance(b, Member):
        return (a.agent, a.index) == (b.agent, b.index)
    if isinstance(a, Set) and isinstance(b, Set):
        return len(a) == len(b) and all(contains(b, item) for item in a)
    if is_list(a) and is_list(b):
        return len(a) == len(b) and all(map(equal, a, b))
    return a == b


def contains(items, sought):
    return any(equal(item, sought) for item in items)


def whole(x):
    """Returns x as an int, or stops if it is not a whole number."""
    if x is NOTHING or x % 1 != 0:
        raise Stop(f"{x} is not a whole number")
    return int(x)


def present(items):
    """Returns the items as a list, or stops if one is "nothing yet"."""
    items = list(items)
    if any(item is NOTHING for item in items):
        raise Stop('an item is "nothing yet"')
    return items


def item_at(items, position):
    if not 0 <= whole(position) < len(items):
        raise Stop(f"the index {position} is outside the list")
    return items[int(position)]


def storable(x):
    """Returns a reward, a real state or a metric as a float, or stops if it cannot be one."""
    if x is NOTHING or not abs(x) < 1e100:
        raise Stop(f"{x} is not a number below 1e100 in size")
    return float(x)


def in_domain(x, domain):
    """Returns the value of the domain that x counts as, or stops if there is none."""
    for value in domain if x is not NOTHING else ():
        if x == value or (not isinstance(value, str) and abs(x - value) <= 1e-9):
            return value
    raise Stop(f"{x} is outside the domain {domain}")
