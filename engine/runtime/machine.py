"""Single machine operations that Python and Numba spell differently. `program/lowering.py` has Numba's spelling."""

import math


def times32(a: int, b: int) -> int:
    """The low 32 bits of a product."""
    return int(a) * int(b) & 0xFFFF_FFFF


def times63(a: int, b: int) -> int:
    """The low 63 bits of a product."""
    return int(a) * int(b) & 0x7FFF_FFFF_FFFF_FFFF


def popcount(bits: int) -> int:
    return int(bits).bit_count()


def larger(a: float, b: float) -> float:
    """The maximum of two numbers that are not NaN. A loop of these can use vector instructions."""
    return a if a > b else b


def floor(x: float) -> float:
    """Stays a float, so that it cannot overflow."""
    return float(math.floor(x)) if math.isfinite(x) else x


def power(base: float, exponent: float) -> float:
    """The C library's `pow`, which the compiler may not trade for a product or a root that rounds differently."""
    return math.pow(base, exponent)
