"""Python's mathematical functions that Numba lacks or computes otherwise, written so that both give the same bits."""

import math
from typing import Any

from .machine import floor


def min_or_nothing(a: float, b: float) -> float:
    """The smaller number, or NaN ("nothing yet") if either is."""
    return a if a <= b else b if b < a else math.nan


def max_or_nothing(a: float, b: float) -> float:
    return a if a >= b else b if b > a else math.nan


def round_to(x: float, digits: int) -> float:
    """Python's `round(x, digits)`, for up to 22 digits: what counts is x as it is stored, so 0.45 rounds up."""
    scale = 1.0
    for _ in range(abs(digits)):
        scale *= 10.0
    scaled = x * scale if digits >= 0 else x / scale
    if not abs(scaled) < 2.0**53:
        return x
    whole = floor(scaled)
    above_half = scaled - whole - 0.5
    if above_half == 0:  # perhaps only because scaling rounded it
        above_half = _product_error(x, scale) if digits >= 0 else (x - scaled * scale) - _product_error(scaled, scale)
    if above_half > 0 or (above_half == 0 and whole % 2.0 == 1.0):
        whole += 1.0
    return math.copysign(whole / scale if digits >= 0 else whole * scale, x)


def _product_error(a: float, b: float) -> float:
    """What rounding took from `a * b` (Dekker, 1971)."""
    splitter = 2.0**27 + 1.0
    a_high, b_high = a * splitter - (a * splitter - a), b * splitter - (b * splitter - b)
    a_low, b_low = a - a_high, b - b_high
    return ((a_high * b_high - a * b) + a_high * b_low + a_low * b_high) + a_low * b_low


def exact_sum(terms: Any, count: int) -> float:
    """The sum of the first `count` terms, rounded once (Shewchuk, 1997). It overwrites them with partial sums."""
    partials, rough = 0, 0.0
    for i in range(count):
        x, kept = terms[i], 0
        rough += x
        for j in range(partials):
            x, lost = _sum_and_error(x, terms[j])
            if lost != 0 and abs(x) < math.inf:
                terms[kept] = lost
                kept += 1
        terms[kept] = x
        partials = kept + 1
    if not abs(rough) < math.inf:
        return rough
    total = lost = 0.0
    while partials and lost == 0:
        partials -= 1
        total, lost = _sum_and_error(total, terms[partials])
    if partials and (lost < 0) == (terms[partials - 1] < 0) and (total + 2 * lost) - total == 2 * lost:
        total += 2 * lost  # it seemed a tie, but the smaller partials tip it
    return total


def _sum_and_error(a: float, b: float) -> tuple[float, float]:
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def gcd(a: float, b: float) -> float:
    if a % 1.0 != 0 or b % 1.0 != 0:
        return math.nan
    while b != 0:
        a, b = b, a % b
    return abs(a)


def perm(n: float, k: float) -> float:
    if n % 1.0 != 0 or k % 1.0 != 0 or n < 0 or k < 0:
        return math.nan
    ways = 1.0 if k <= n else 0.0
    for i in range(int(min(k, n, 200.0))):  # 171 factors already overflow
        ways *= n - i
    return ways


def comb(n: float, k: float) -> float:
    if n % 1.0 != 0 or k % 1.0 != 0 or n < 0 or k < 0:
        return math.nan
    ways = 1.0 if k <= n else 0.0
    for i in range(int(max(min(k, n - k, 1100.0), 0.0))):  # 1,030 factors already overflow
        common = gcd(ways, i + 1.0) if ways < math.inf else 1.0  # cancelled first, so that no step exceeds the result
        ways = (ways / common) * ((n - i) / ((i + 1) / common))
    return ways


def lgamma(x: float) -> float:
    """Stirling's series. Python's and the C library's versions differ in the last bit, so neither can be used."""
    if x <= 0 and x % 1.0 == 0:
        return math.nan
    if x % 1.0 == 0 and x < 16:  # so that lgamma(1) and lgamma(2) are exactly 0
        return math.log(perm(x - 1.0, x - 1.0))
    z, below_z = 1.0 - x if x < 0 else x, 1.0
    while z < 16.0:
        z, below_z = z + 1.0, below_z * z
    square = 1.0 / (z * z)
    tail = (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square * (1 / 1680 - square / 1188)))) / z
    result = (z - 0.5) * math.log(z) - z + 0.5 * math.log(2.0 * math.pi) + tail - math.log(below_z)
    return math.log(math.pi / abs(math.sin(math.pi * x))) - result if x < 0 else result


def gamma(x: float) -> float:
    if x % 1.0 == 0:
        return perm(x - 1.0, x - 1.0)
    return (-1.0 if x < 0 and x % 2.0 > 1.0 else 1.0) * math.exp(lgamma(x))
