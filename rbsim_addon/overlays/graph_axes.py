"""The range of a graph's axis, and its round ticks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..blender.units import Array
from .graph_quantities import Curve

# A bake keeps seven digits. What changes by less than this share of its size is level.
_LEVEL = 1e-5
# Noise takes at most this share of an axis.
_NOISE_SHARE = 2e-3
_MARGIN = 0.04


class Axis(NamedTuple):
    """`ticks` has the text at each value. The texts are in units of ten to the `power`."""

    low: float
    high: float
    ticks: dict[float, str]
    power: int

    def shares(self, values: Array | float) -> Array:
        return np.asarray((np.asarray(values, dtype=float) - self.low) / (self.high - self.low))

    def unit_text(self, unit: str) -> str:
        return f"1e{self.power} {unit}".strip() if self.power else unit


def axis_of(curves: Sequence[Curve], most_ticks: int, is_tight: bool = False) -> Axis:
    """An axis that holds all their finite values. One that `is_tight` has no margin."""
    low, high = _range_of(curves)
    margin = 0.0 if is_tight else _MARGIN * (high - low)
    low, high = low - margin, high + margin
    decade = math.floor(math.log10(high - low))
    steps = [(digit, power) for power in range(decade - 2, decade + 2) for digit in (1, 2, 5)]
    counts = {step: _multiples(low, high, step[0] * 10.0 ** step[1]) for step in steps}
    digit, power = next(step for step in steps if len(counts[step]) <= max(most_ticks, 3))
    step, multiples = digit * 10.0**power, counts[digit, power]
    if len(multiples) < 2:
        # One tick gives no scale.
        multiples = _multiples(low - step, high + step, step)
        nearest = sorted(multiples, key=lambda count: abs(count * step - (low + high) / 2))[:2]
        multiples = range(min(nearest), max(nearest) + 1)
        low, high = min(low, multiples[0] * step), max(high, multiples[-1] * step)
    size = math.floor(math.log10(max(abs(multiples[0]), abs(multiples[-1])) * step) + 1e-9)
    shown = 0 if -3 <= size <= 4 else 3 * (size // 3)
    texts = {
        count * step: f"{count * digit * 10.0 ** (power - shown):.{max(shown - power, 0)}f}" if count else "0"
        for count in multiples
    }
    return Axis(low, high, texts, shown)


def _multiples(low: float, high: float, step: float) -> range:
    return range(math.ceil(low / step - 1e-5), math.floor(high / step + 1e-5) + 1)


def _range_of(curves: Sequence[Curve]) -> tuple[float, float]:
    values = np.concatenate([curve.values for curve in curves])
    if not len(values := values[np.isfinite(values)]):
        return -1.0, 1.0
    low, high, noise = float(values.min()), float(values.max()), max(curve.noise for curve in curves)
    size = max(-low, high)
    if high - low > max(noise, _LEVEL * size):
        return low, high
    if size > noise:
        # Level, and seen against zero.
        middle = math.copysign(size, high)
        return min(0, 1.25 * middle), max(0, 1.25 * middle)
    reach = 10.0 ** math.ceil(math.log10(max(size / _NOISE_SHARE, 1)))
    return -reach, reach
