"""Single machine operations that Python and Numba spell differently. `program/lowering.py` has Numba's spelling."""

import math
from typing import TypeVar

T = TypeVar("T")


def stir(z: int, shift: int, factor: int) -> int:
    """`(z ^ z >> shift) * factor` in 32 bits, which vector units do twice as many of as in 64."""
    z = int(z) & 0xFFFF_FFFF
    return (z ^ z >> shift) * factor & 0xFFFF_FFFF


def times63(a: int, b: int) -> int:
    """The low 63 bits of a product."""
    return int(a) * int(b) & 0x7FFF_FFFF_FFFF_FFFF


def popcount(bits: int) -> int:
    return int(bits).bit_count()


def larger(a: float, b: float) -> float:
    """The maximum of two numbers that are not NaN. A loop of these can use vector instructions."""
    return a if a > b else b


def pick(test: bool, then: T, otherwise: T) -> T:
    """A choice between numbers that involves no jump, so that a loop around it can use vector instructions."""
    return then if test else otherwise


def within(index: int, length: int) -> int:
    """An index that is known to be from 0 to `length - 1`. Told so, the compiler drops the checks on it."""
    return index


def floor(x: float) -> float:
    """Stays a float, so that it cannot overflow."""
    return float(math.floor(x)) if math.isfinite(x) else x


def power(base: float, exponent: float) -> float:
    """The C library's `pow`, which the compiler may not trade for a product or a root that rounds differently."""
    return math.pow(base, exponent)
