"""Logged efforts, against those that the logged motion needs.

Replaying a robot's torques diverges at once, so this compares inverse dynamics instead. Speeds and accelerations come
from the positions, after a low-pass filter that leaves their own band untouched. Both sides of the balance are then
averaged over the same windows, which takes out noise without biasing either, and leaves rows that are nearly
independent.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import ModelError
from ...run.parameters import Scenario
from ...spec.checks import Array
from ...spec.joints import limits_of
from .observations import Observations

FEWEST_SAMPLES = 100
KINDS = ("mass", "center_of_mass", "inertia", "damping", "stiffness", "joint_friction", "rotor_inertia")
# Sixth-order central differences.
_FIRST = np.array([1, -9, 45, 0, -45, 9, -1]) / 60
_SECOND = np.array([2, -27, 270, -490, 270, -27, 2]) / 180
# Of a parameter's scale. Efforts are at most quadratic in each, so a wide difference is exact.
_STEP = 0.01
# Of a joint's travel in the log. Within this, it counts as on its limit.
_NEAR_LIMIT = 0.01


class EffortResiduals(Observations):
    def __init__(
        self, scenario: Scenario, times: Array, joints: dict[str, Array], efforts: dict[str, Array]
    ) -> None:
        _check(scenario, len(times), joints)
        self._scenario, model = scenario, scenario.model
        step = float(np.median(np.diff(times)))
        if (count := round((times[-1] - times[0]) / step) + 1) > 20 * len(times):
            raise ModelError("time is mostly gaps. Fit one stretch of the log.")
        grid, step = np.linspace(times[0], times[-1], count), (times[-1] - times[0]) / (count - 1)
        q, q_gaps = _on_grid(grid, times, [joints[name] for name in model.dof_names])
        logged, effort_gaps = _on_grid(grid, times, list(efforts.values()))
        # A limit holds any effort, and the blow of meeting one would pass for fast motion, as the corner of a gap does.
        limits = np.array([limits_of(node.joint) for node in model.tree.dof_nodes])
        is_stopped = np.abs(q[..., None] - limits).min(axis=2) <= _NEAR_LIMIT * np.ptp(q, axis=0) + 1e-6
        effort_gaps |= is_stopped[:, [model.dof_names.index(name) for name in efforts]]
        q_gaps[1:] |= is_stopped[1:] != is_stopped[:-1]
        stretch = _best_stretch(q, q_gaps)
        band = min(max(2 * _highest_frequency(stretch), 40 / count, 20 / len(stretch)), 0.25)
        smoothing = _low_pass(band)
        q, edge = _convolved(q, smoothing), len(smoothing) // 2 + 3
        self._q, self._v, self._a = q[3:-3], _convolved(q, _FIRST) / step, _convolved(q, _SECOND) / step**2
        self._columns = [model.dof_names.index(name) for name in efforts]
        self._window = np.hanning(2 * round(1 / band) + 1)
        self._logged = self._averaged(logged[edge:-edge])

        # The filter's far tails are too weak for a bridged gap to matter there.
        reach = np.pad(np.ones(2 * (edge // 2) + 1), edge - edge // 2)
        is_guessed = (_convolved(q_gaps.max(axis=1, keepdims=True), reach) > 0) | effort_gaps[edge:-edge]
        # At rest, dry friction holds any effort up to its limit.
        is_still = np.abs(self._v) < np.maximum(
            0.02 * np.abs(self._v).max(axis=0), 1e-3 * np.abs(self._v).max()
        )
        rubbing = {
            parameter.name[0] for parameter in scenario.parameters if parameter.name[1] == "joint_friction"
        }
        rubs = [node.name in rubbing or vars(node.joint)["friction"] > 0 for node in model.tree.dof_nodes]
        is_stuck = self._averaged((is_still & rubs)[:, self._columns]) > 0.25
        self.seen = (self._averaged(is_guessed) == 0) & ~is_stuck
        self.series, self.owners = [("effort", name) for name in efforts], np.arange(len(efforts))
        self.spreads, self.horizons = np.sqrt((self._logged**2).mean(axis=0)), [len(self.seen)]

    def _averaged(self, rows: NDArray[Any]) -> Array:
        return _convolved(rows, self._window / self._window.sum())[:: len(self._window) // 2]

    def misses(self, values: Array, rows: int) -> Array:
        model = self._scenario.at(values)[0]
        needed = model.inverse_dynamics(self._q, self._v, self._a)
        for index, node in enumerate(model.tree.dof_nodes):
            joint, q, v = vars(node.joint), self._q[:, index], self._v[:, index]
            rest = joint["start" if joint["rest"] is None else "rest"]
            needed[:, index] += (
                joint["damping"] * v + joint["friction"] * np.sign(v) + joint["stiffness"] * (q - rest)
            )
        return (self._averaged(needed[:, self._columns]) - self._logged)[:rows]

    def slopes(self, values: Array, rows: int) -> Array:
        here, found = self.misses(values, rows), []
        for index, parameter in enumerate(self._scenario.parameters):
            step = _STEP * max(parameter.scale, abs(values[index]))
            near, far = (
                self.misses(values + steps * step * (np.arange(len(values)) == index), rows) - here
                for steps in (1, 2)
            )
            found.append((2 * near - far / 2) / step)
        return np.stack(found, axis=-1)


def _check(scenario: Scenario, samples: int, joints: dict[str, Array]) -> None:
    model, otherwise = scenario.model, "Fit the motion instead, with controls in place of efforts."
    for node in model.tree.carriers:
        if node.joint.nv > 1:
            kind = type(node.joint).__name__
            message = f"A fit to efforts needs joints of one freedom, but {node.name!r} has a {kind} joint."
            raise ModelError(f"{message} {otherwise}", node.name)
    for part in model.description.parts:
        if not part.traits.drives_joint:
            raise part.error(f"a fit to efforts cannot allow for it. {otherwise}")
    for name in (parameter.name for parameter in scenario.parameters):
        if name[1].partition(".")[0] not in KINDS:
            raise ModelError(f"Parameter {name!r}: a fit to efforts can find only {', '.join(KINDS)}.")
    if missing := [name for name in model.dof_names if name not in joints]:
        raise ModelError(
            f"A fit to efforts needs the position of every joint, but joints lacks {', '.join(missing):.200}. "
            "Give a constant for one that stood still."
        )
    if samples < FEWEST_SAMPLES:
        raise ModelError(
            f"A fit to efforts needs {FEWEST_SAMPLES} samples or more, not {samples}. {otherwise}"
        )


def _on_grid(grid: Array, times: Array, records: list[Array]) -> tuple[Array, NDArray[np.bool_]]:
    """The records at even times, and where that bridges more than a few missing samples."""
    columns, gaps = [], []
    for record in records:
        seen = times[~np.isnan(record)]
        columns.append(np.interp(grid, seen, record[~np.isnan(record)]))
        spans = np.r_[math.inf, np.diff(seen), math.inf][
            np.searchsorted(seen, grid).clip(grid >= seen[0], None)
        ]
        gaps.append(spans > 5.5 * (grid[1] - grid[0]))
    return np.transpose(columns), np.transpose(gaps)


def _best_stretch(rows: Array, gaps: NDArray[np.bool_]) -> Array:
    """A long and lively stretch of rows without a gap, or all if none is long enough.

    The corners of a bridged gap would pass for fast motion.
    """
    stretches = [
        each[1:] for each in np.split(rows, np.flatnonzero(gaps.any(axis=1))) if len(each) > FEWEST_SAMPLES
    ]
    return max(stretches, key=lambda each: len(each) * np.ptp(each, axis=0).sum(), default=rows)


def _highest_frequency(rows: Array) -> float:
    """The frequency, in cycles a sample, at which the motion sinks into the noise, or into nothing."""
    power = np.abs(np.fft.rfft((rows - rows.mean(axis=0)) * np.kaiser(len(rows), 12)[:, None], axis=0)) ** 2
    floor = np.maximum(np.median(power[len(power) // 2 :], axis=0), 1e-12 * power.max())
    stands_out = (_convolved(power, np.ones(9) / 9) > 10 * floor).any(axis=1)
    return float(np.flatnonzero(stands_out).max(initial=0)) / len(rows)


def _low_pass(band: float) -> Array:
    """A low-pass filter of Kaiser's design: flat to 1e-4 up to `band`, and as small from twice that."""
    half = math.ceil(2.6 / band)
    taps = np.sinc(3 * band * np.arange(-half, half + 1)) * np.kaiser(2 * half + 1, 8)
    return np.asarray(taps / taps.sum())


def _convolved(rows: NDArray[Any], taps: Array) -> Array:
    return np.transpose([np.convolve(column, taps, "valid") for column in rows.T])
