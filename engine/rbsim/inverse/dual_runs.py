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
from ..kernels.language import DUAL
from ..run.parameters import Scenario
from ..run.runner import Runner
from ..spec.checks import Array

# Of a parameter's scale.
_STEP = 1e-5


def _seed(scenario: Scenario, values: Array, index: int) -> Array:
    """The slope of every packed Scalar in one parameter, times that parameter's scale."""
    parameter = scenario.parameters[index]
    step = _STEP * parameter.scale
    stencil = {-1: -0.5, 1: 0.5}
    if not parameter.least < values[index] - step < parameter.most - 2 * step:
        side = 1 if values[index] - step <= parameter.least else -1
        stencil = {0: -1.5 * side, side: 2 * side, 2 * side: -0.5 * side}
    packed, layouts = [], set()
    for steps in stencil:
        moved = values + steps * step * (np.arange(len(values)) == index)
        scalars = Runner(*scenario.at(moved), packs_only=True).scalars()
        packed.append(scalars.read())
        layouts.add(tuple(scalars.sizes))
    if len(layouts) > 1:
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
) -> Iterator[tuple[Runner, Array]]:
    """Finished runs, each with the scales of the few parameters whose slopes it carries."""
    count, (model, settings) = len(values), scenario.at(values)
    for first in range(0, count, DUAL.tangents):
        runner = Runner(model, settings, DUAL, packs_only=True)
        indices, scalars = range(first, min(first + DUAL.tangents, count)), runner.scalars()
        runner.start_contact()
        for lane, index in enumerate(indices, start=1):
            scalars.write(lane, _seed(scenario, values, index))
        while not runner.advance(0.1 if progress else math.inf):
            if progress:
                progress((first + runner.recorded / len(runner.times) * len(indices)) / count)
        yield runner, np.array([scenario.parameters[index].scale for index in indices])
