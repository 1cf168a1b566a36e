"""Parameters whose slope is zero here, though they matter further off.

Friction holds a box whose speed is guessed as zero, a floor holds a ball, and a limit holds a joint. No slope leads
away from there, so other values are tried outright.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator

import numpy as np

from ...spec.checks import Array
from .least_squares import SIGNIFICANT, Descent

# In scales. A parameter that may be negative is moved by these, and any other is set to them.
_MOVES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
_SIZES = (0.01, 0.1, 0.3, 0.6, 0.9, 3.0, 10.0, 30.0)
# A move that raises the cost this many times has gone too far for a longer one to help.
_HOPELESS = 4


def leaves_plateau(descent: Descent) -> bool:
    """Try far values of each parameter that has no slope, keep the best, and say whether any helped."""
    found, before = descent.directions(), descent.values
    for index in np.flatnonzero((found.rows[~found.is_real] ** 2).sum(axis=0) > 0.99).tolist():
        first_cost = descent.cost
        for ladder in list(_ladders(descent, index)):
            for value in ladder:
                trial = _moved(descent, index, value)
                if trial and trial.cost < min(descent.cost - _noticeable(descent), 0.99 * descent.cost):
                    descent.values, descent.table = trial.values, trial.table
                if descent.unknowns.least[index] < 0 and not (trial and trial.cost <= _HOPELESS * first_cost):
                    break
    return descent.values is not before


def deviation_on_plateau(descent: Descent, index: int) -> float:
    """The deviation of a parameter without a slope, from the shortest move that spoils the fit either way.

    Infinite if the data allow a move of its whole scale.
    """
    unknowns, value = descent.unknowns, descent.values[index]
    scale, deviation = unknowns.scales(descent.values)[index], math.inf
    for reach in scale * np.array([1, 0.3, 0.1, 0.03, 0.01, 0.003]):
        ends = np.clip([value - reach, value + reach], unknowns.least[index], unknowns.most[index])
        # A bound that is near holds its side, but the data must hold the other.
        trials = [_moved(descent, index, end) for end in ends if abs(end - value) > 0.5 * reach]
        if not trials or not all(it and it.cost > descent.cost + _noticeable(descent) for it in trials):
            break
        deviation = reach / SIGNIFICANT
    return deviation


def _noticeable(descent: Descent) -> float:
    """The least change of cost that is neither noise nor round-off."""
    return SIGNIFICANT**2 * descent.variance + (100 * descent.round_off) ** 2


def _ladders(descent: Descent, index: int) -> Iterator[Array]:
    unknowns = descent.unknowns
    scale, most = unknowns.scales(descent.values)[index], unknowns.most[index]
    if unknowns.least[index] < 0:
        yield from (descent.values[index] + side * scale * np.array(_MOVES) for side in (1, -1))
    else:
        sizes = np.array(_SIZES) * (most if most < math.inf else scale)
        yield sizes[sizes <= most]


def _moved(descent: Descent, index: int, value: float) -> Descent | None:
    """The fit with one other value, or None if that does not run."""
    trial, values = copy.copy(descent), descent.values.copy()
    values[index] = value
    return trial if trial.accepts(values, math.inf) else None
