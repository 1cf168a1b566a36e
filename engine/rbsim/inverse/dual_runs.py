"""Runs on dual numbers, whose derivatives start as those of the packed model in each parameter.

Packing is plain arithmetic on the Spec, so a difference of packed models gives those to about 1e-10, and whatever is
derived from a parameter follows it: a link's frame from its centre of mass, a motor's gains from its load. From there
on the derivatives are exact.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..errors import ModelError
from ..kernels.language import DUAL, FLOAT, Table
from ..run.parameters import Scenario
from ..run.simulation import Simulation
from ..spec.checks import Array

# Of a parameter's scale.
_STEP = 1e-5


def _scalars(tables: list[Table[Any]]) -> Array:
    return np.concatenate([table.lanes[:, table.scalar_places].ravel() for table in tables])


def _seed(scenario: Scenario, values: Array, index: int) -> Array:
    """The slope of every packed Scalar in one parameter, times that parameter's scale."""
    parameter = scenario.parameters[index]
    step = _STEP * parameter.scale
    stencil = {-1: -0.5, 1: 0.5}
    if not parameter.least < values[index] - step < parameter.most - 2 * step:
        side = 1 if values[index] - step <= parameter.least else -1
        stencil = {0: -1.5 * side, side: 2 * side, 2 * side: -0.5 * side}
    packed = []
    for steps in stencil:
        moved = values + steps * step * (np.arange(len(values)) == index)
        packed.append(
            _scalars(Simulation._of(*scenario.at(moved), FLOAT, watched=True, starts=False)._tables)
        )
    if len({len(numbers) for numbers in packed}) > 1:
        raise ModelError(
            f"Parameter {parameter.name!r}: a small change of it changes the kind of model. Start off it."
        )
    with np.errstate(invalid="ignore"):
        slopes = sum(
            weight * (numbers - packed[0]) for weight, numbers in zip(stencil.values(), packed, strict=True)
        )
    return np.where(np.isfinite(slopes), slopes, 0.0) / _STEP


def dual_runs(
    scenario: Scenario, values: Array, progress: Callable[[float], Any] | None
) -> Iterator[tuple[Simulation, Array]]:
    """Finished runs, each with the scales of the few parameters whose slopes it carries."""
    count, (model, settings) = len(values), scenario.at(values)
    for first in range(0, count, DUAL.tangents):
        simulation = Simulation._of(model, settings, DUAL, watched=True)
        indices = range(first, min(first + DUAL.tangents, count))
        for lane, index in enumerate(indices, start=1):
            slopes, at = _seed(scenario, values, index), 0
            for table in simulation._tables:
                places = table.scalar_places
                size = len(table) * len(places)
                table.lanes[:, places + lane], at = (
                    slopes[at : at + size].reshape(len(table), len(places)),
                    at + size,
                )
        while not simulation._work(0.1 if progress else math.inf):
            if progress:
                progress((first + simulation.progress * len(indices)) / count)
        yield simulation, np.array([scenario.parameters[index].scale for index in indices])
