"""Sine and cosine as plain arithmetic: quicker than the C library's, and the same for every kind of scalar."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..language import Scalar, floor, formula

# Pi in three parts, the first two short enough that their products with a whole number of turns are exact.
_PI_HIGH = math.floor(math.pi * 2**24) / 2**24
_PI_MIDDLE = math.pi - _PI_HIGH
_PI_LOW = 1.2246467991473532e-16

# Taylor series in x^2, good to the last digit for |x| <= pi / 2.
_SINE_OVER_X = [(-1) ** n / math.factorial(2 * n + 1) for n in range(11)]
_COSINE = [(-1) ** n / math.factorial(2 * n) for n in range(11)]


def _polynomial(x: Scalar, coefficients: Sequence[Scalar]) -> Scalar:
    """Evaluate a polynomial by Estrin's scheme, whose halves run side by side."""
    if len(coefficients) == 1:
        return coefficients[0]
    pairs = [low + high * x for low, high in zip(coefficients[::2], coefficients[1::2], strict=False)]
    return _polynomial(x * x, [*pairs, *coefficients[2 * len(pairs) :]])


def sinc_cos_of_square(square: Scalar) -> tuple[Scalar, Scalar]:
    """sin(x) / x and cos(x) from x^2, for |x| <= pi / 2. Smooth through zero."""
    return 1 + square * _polynomial(square, _SINE_OVER_X[1:]), 1 + square * _polynomial(square, _COSINE[1:])


@formula
def sin_cos(angle: Scalar) -> tuple[Scalar, Scalar]:
    half_turns = floor(angle * (1 / math.pi) + 0.5)
    rest = angle - half_turns * _PI_HIGH - half_turns * _PI_MIDDLE - half_turns * _PI_LOW
    sign = 1 - 2 * (half_turns - 2 * floor(half_turns * 0.5))
    sinc, cosine = sinc_cos_of_square(rest * rest)
    return sign * rest * sinc, sign * cosine
