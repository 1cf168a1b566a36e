"""Finding the masses, frictions and other numbers that explain a recorded motion."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...errors import ModelError, ModelWarning, WarningCode
from ...model.model import Model, Spec
from ...model.settings import MOST_BYTES
from ...run.parameters import Name, Scenario
from ...run.simulation import checked_settings
from ...spec import checks
from ...spec.checks import Array
from .bounds import ParameterBounds
from .effort_residuals import EffortResiduals
from .estimate import Estimate, estimate, noise_of, poor_records
from .least_squares import Descent
from .observations import Observations, Records, checked_joints, checked_records, checked_time, unwrapped
from .pose_residuals import PoseResiduals


@dataclass(frozen=True, eq=False, repr=False)
class Identification:
    """What `identify` finds. Print it for a table.

    Attributes:
        parameters: their names in the order asked, with vectors spelled out entry by entry.
        values, deviations: of each, its best value and the standard deviation of that; infinite if undetermined.
        undetermined: groups of names. The data fixes at most a combination of those in a group, and nothing about
            one that stands alone. What it leaves open stays as in the first guess.
        residual: the root mean square of all misses, in the data's units.
        residuals: the same for each record, by ("position", body), ("orientation", body), ("joint", name) or
            ("effort", name).
        converged: whether the search came to rest on values that explain the data.
        warnings: those that it gave.
        spec, start_q, start_v: the scene with these values, and its start state.
    """

    parameters: tuple[Name, ...]
    values: Array
    deviations: Array
    undetermined: tuple[tuple[Name, ...], ...]
    residual: float
    residuals: dict[tuple[str, str], float]
    converged: bool
    warnings: tuple[ModelWarning, ...]
    spec: Spec
    start_q: Array
    start_v: Array

    def __repr__(self) -> str:
        return f"<Identification: {'' if self.converged else 'not '}converged, residual {self.residual:.3g}>"

    def __str__(self) -> str:
        width = max(len(_label(name)) for name in self.parameters)
        lines = [
            f"{_label(name):{width}}  {value:<12.6g} "
            + (f"+- {deviation:.2g}" if deviation < np.inf else "undetermined")
            for name, value, deviation in zip(self.parameters, self.values, self.deviations, strict=True)
        ]
        return "\n".join([repr(self), *lines])


def identify(
    model: Model,
    time: ArrayLike,
    *,
    parameters: Sequence[Name],
    positions: Records | None = None,
    orientations: Records | None = None,
    joints: Records | None = None,
    efforts: Records | None = None,
    controls: ArrayLike | None = None,
    q: ArrayLike | None = None,
    v: ArrayLike | None = None,
    start: float | None = None,
    max_iterations: int = 300,
    progress: Callable[[float, float], Any] | None = None,
) -> Identification:
    """Fit some of a model's numbers to a record, starting from those that it has. NaN marks a missing sample.

    Args:
        time: (samples,), in seconds. It must rise, but need not be even.
        parameters: pairs such as ("ball", "restitution"), as for `sensitivity`.
        positions, orientations: by body, (samples, 3) of its origin and (samples, 4) quaternions, in the world.
        joints: by joint, (samples,) of its coordinate.
        efforts: by joint, (samples,) of what its motor gave. With these the inverse dynamics is fitted, not a run.
        controls: a row for each sample, held until the next; or a table that is spread evenly, as in `simulate`.
        q, v: the start state, in place of the Spec's.
        start: the time at which the model is in that state. By default zero; but the first sample's if that is
            negative, or further from zero than the record is long.
        progress: called at each step with the share of the record in use, and the residual. Raise in it to cancel.
    """
    times = checked_time(time)
    if start is None:
        start = 0.0 if 0 <= times[0] <= times[-1] - times[0] else times[0]
    if checks.number("start", start) > times[0]:
        raise ModelError(
            f"start is {start:g} s, after the first sample at {times[0]:g} s. Drop the earlier samples."
        )
    times, count = times - start, len(times)
    if callable(controls):
        raise ModelError("A Python function has no derivative. Give the controls as a table.")
    settings = checked_settings(model, times[-1], q=q, v=v, controls=controls)
    if len(settings.controls) == count:
        settings = replace(settings, controls=_spread(settings.controls, times))
    scenario = Scenario(model, settings, parameters, q is not None, v is not None)
    if 8 * 13 * count * len(model.body_names) * len(scenario.values) > MOST_BYTES / 2 and not efforts:
        raise ModelError(
            f"{count:,} samples of this model need over {MOST_BYTES >> 30} GB. Use every tenth, say."
        )
    angles = {
        name: unwrapped(model, name, record)
        for name, record in checked_joints("joints", joints, model, count).items()
    }
    records = {
        (kind, name): record
        for kind, given, width in (("position", positions, 3), ("orientation", orientations, 4))
        for name, record in checked_records(f"{kind}s", given, model.body_names, (count, width)).items()
    }
    observations: Observations
    if logged := checked_joints("efforts", efforts, model, count):
        if records or any(given is not None for given in (controls, q, v)):
            raise ModelError(
                "efforts go with joints alone. Leave out positions, orientations, controls, q and v."
            )
        observations = EffortResiduals(scenario, times, angles, logged)
    elif records or angles:
        observations = PoseResiduals(
            scenario, times, records | {("joint", name): record for name, record in angles.items()}
        )
    else:
        raise ModelError("There is nothing to fit to. Give positions, orientations or joints.")
    if (usable := observations.seen.sum()) <= len(scenario.values):
        raise ModelError(
            f"The record gives {usable} usable numbers, too few for {len(scenario.values)} parameters. Record more."
        )
    steps = checks.count("max_iterations", max_iterations, 10**9)
    descent = Descent(observations, ParameterBounds(scenario), steps, progress or (lambda *_: None))
    found = _conclude(scenario, descent, estimate(descent))
    for warning in found.warnings:
        warnings.warn(warning, stacklevel=2)
    return found


def _spread(rows: Array, times: Array) -> Array:
    """Resample a row for each sample into rows that are each held equally long."""
    spans = np.diff(times)
    is_even = np.ptp(spans) < 1e-6 * spans[0] and abs(times[0] / spans[0] - round(times[0] / spans[0])) < 1e-6
    count = round(times[-1] / spans.mean()) * (1 if is_even else 8)
    middles = (np.arange(count) + 0.5) * times[-1] / count
    return rows[(np.searchsorted(times, middles) - 1).clip(0)]


def _label(name: Name) -> str:
    return " ".join(map(str, name))


def _conclude(scenario: Scenario, descent: Descent, found: Estimate) -> Identification:
    names, observations = tuple(parameter.name for parameter in scenario.parameters), descent.observations
    groups = tuple(tuple(names[index] for index in group) for group in found.undetermined)
    found_warnings, noise = [], noise_of(descent)
    if not found.is_settled:
        found_warnings.append(
            ModelWarning(
                "The fit ran out of steps. Raise max_iterations, or start from a better guess.",
                code=WarningCode.FIT_UNFINISHED,
            )
        )
    for (kind, name), miss, is_poor in zip(observations.series, noise, poor_records(descent), strict=True):
        if is_poor and not found_warnings:
            message = (
                f"The best fit still misses the {kind} of {name!r} by {miss:.3g}, which is not noise. Check the start "
                "state and the units, fit more parameters, or start from a better guess."
            )
            found_warnings.append(ModelWarning(message, name, code=WarningCode.FIT_POOR))
    converged = not found_warnings
    for group in groups:
        listed = ", ".join(f"the {name[1]} of {name[0]!r}" for name in group)
        if not converged:
            message = f"Where the search ended, the misses do not settle {listed}. A fit that works may."
        elif len(group) == 1:
            message = f"The data cannot determine {listed}, so it keeps its first guess."
        else:
            message = (
                f"The data fixes only a combination of {listed}; the rest is the first guess. Measure one."
            )
        found_warnings.append(ModelWarning(message, group[0][0], code=WarningCode.FIT_UNDETERMINED))
    model, settings = scenario.at(descent.values, zero=0.0)
    return Identification(
        names,
        descent.values,
        found.deviations,
        groups,
        descent.residual,
        dict(zip(observations.series, noise.tolist(), strict=True)),
        converged,
        tuple(found_warnings),
        model.spec,
        settings.q,
        settings.v,
    )
