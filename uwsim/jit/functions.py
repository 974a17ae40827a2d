"""Elementary functions of lanes, good to about 1e-11."""

import math
from typing import Any

from . import inlined
from .lanes import (
    WIDTH,
    abs2,
    binary_exponent,
    lane,
    make_complex,
    nearest_integer,
    polynomial,
    power_of_two,
    size,
    sqrt,
    where,
)

_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(11))
_ATANH_SERIES = tuple(1 / (2 * n + 1) for n in range(7))
_LN2 = math.log(2)


@inlined
def complex_sqrt(z: Any) -> Any:
    """The principal square root."""
    larger = sqrt(0.5 * (sqrt(abs2(z)) + size(z.real)) + 1e-300)
    smaller = 0.5 * z.imag / larger
    left = make_complex(size(smaller), where(z.imag < 0, -larger, larger))
    return where(z.real < 0, left, make_complex(larger, smaller))


@inlined
def complex_exp(z: Any) -> Any:
    """exp(z) = 2ⁿ exp(w/8)⁸, where w is z less whole multiples of ln 2 and 2πi."""
    doublings = nearest_integer(z.real * (1 / _LN2))
    turns = nearest_integer(z.imag * (1 / math.tau))
    root = polynomial(_EXP_SERIES, 0.125 * make_complex(z.real - _LN2 * doublings, z.imag - math.tau * turns))
    for _ in range(3):
        root = root * root
    return where(doublings < -1000, 0.0, root * power_of_two(doublings))


@inlined
def log(x: Any) -> Any:
    """ln x = n ln 2 + 2 atanh((m - 1) / (m + 1)), where x = 2ⁿ m with m near 1."""
    doublings = binary_exponent(x * math.sqrt(2))
    mantissa = x * power_of_two(-doublings)
    ratio = (mantissa - 1) / (mantissa + 1)
    return doublings * _LN2 + 2 * ratio * polynomial(_ATANH_SERIES, ratio * ratio)


@inlined
def total(lanes: Any) -> Any:
    """The sum of the lanes."""
    result = lane(lanes, 0)
    for index in range(1, WIDTH):
        result += lane(lanes, index)
    return result
