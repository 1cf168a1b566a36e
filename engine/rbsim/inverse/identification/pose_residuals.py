"""Observed poses and joint values, against a run of the model."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...errors import ModelError, SimulationError
from ...model.settings import Settings
from ...rotations.quaternions import conjugate, left_jacobian, multiply, to_rotation_vector
from ...run.parameters import Scenario
from ...run.runner import Runner
from ...run.trajectory import Trajectory
from ...spec.checks import Array
from ..sensitivity import Sensitivity
from .observations import Observations

_FEWEST_ROWS = 6
# A trial may take this many times the work of the first whole run or of one that fits, and a few turns more.
_PATIENCE, _SPARE_TURNS = 10, 50


class PoseResiduals(Observations):
    """The misses of a run against recorded motion.

    `records` are by kind and name, and `times` are on the model's clock.
    """

    def __init__(self, scenario: Scenario, times: Array, records: dict[tuple[str, str], Array]) -> None:
        self._scenario, self._settings = scenario, scenario.settings
        self._first = int(times[0] > 0)
        self._times, self._most_turns = np.r_[[0.0] * self._first, times], math.inf
        self._records, seen, spreads = {}, [], []
        for (kind, name), record in records.items():
            rows = record.reshape(len(times), -1)
            is_seen = ~np.isnan(rows)
            if kind == "orientation":
                rows, is_seen = (
                    _unit_quaternions(name, rows),
                    np.repeat(is_seen.all(axis=1, keepdims=True), 3, axis=1),
                )
                present = rows[is_seen[:, 0]]
                spread = to_rotation_vector(multiply(present, conjugate(present[:1]))).std(axis=0)
            else:
                spread = np.ma.masked_invalid(rows).std(axis=0).filled(0)
            self._records[kind, name] = np.nan_to_num(rows)
            seen.append(is_seen)
            spreads.append(spread)
        self.seen, self.series, self.spreads = np.hstack(seen), list(records), np.concatenate(spreads)
        self.owners = np.repeat(np.arange(len(seen)), [part.shape[1] for part in seen])
        # Chaos and bounces give a long run many false minima. A short one has few, and leads the next to the right one.
        measured = np.flatnonzero(self.seen.any(axis=1)) + 1
        counts = {math.ceil(len(measured) * 2 ** (-level / 2)) for level in (*range(1, 8), *range(8, 40, 2))}
        self.horizons = [int(measured[count - 1]) for count in sorted(counts) if count >= _FEWEST_ROWS]
        self.horizons.append(len(times))

    def _until(self, rows: int) -> Settings:
        return replace(self._settings, times=self._times[: self._first + rows])

    def misses(self, values: Array, rows: int) -> Array:
        self._scenario.settings = self._until(rows)
        runner, turns = Runner(*self._scenario.at(values)), 1
        share = self._times[self._first + rows - 1] / self._times[-1]
        while not runner.advance(0):
            turns += 1
            if turns > self._most_turns * max(share, 0.1):
                raise SimulationError("The run has become too slow to fit. Start from a better guess.")
        run = runner.trajectory()
        table = np.hstack([self._miss(run, *series) for series in self.series])
        patience = _PATIENCE * turns / max(share, 0.1) + _SPARE_TURNS
        if share == 1 and self._most_turns == math.inf:
            self._most_turns = patience
        # A first guess at rest takes next to no work, and says nothing of what the true motion takes.
        elif np.sum((table * self.seen[:rows]) ** 2) < 0.01 * np.sum(self.spreads**2 * self.seen[:rows]):
            self._most_turns = max(self._most_turns, patience)
        return table

    def _miss(self, run: Trajectory, kind: str, name: str) -> Array:
        record = self._records[kind, name][: len(run.time) - self._first]
        if kind == "orientation":
            return to_rotation_vector(multiply(run.orientation(name)[self._first :], conjugate(record)))
        found = run.position(name) if kind == "position" else run.q[:, [run.q_names.index(name)]]
        return found[self._first :] - record

    def slopes(self, values: Array, rows: int) -> Array:
        self._scenario.settings = self._until(rows)
        found, parts = Sensitivity.of(self._scenario, values), []
        for kind, name in self.series:
            if kind == "orientation":
                turning = left_jacobian(self._miss(found.run, kind, name))
                parts.append(np.linalg.solve(turning, found.orientation(name)[self._first :]))
            else:
                dofs = found.run.dof_names
                slopes = found.position(name) if kind == "position" else found.q[:, [dofs.index(name)]]
                parts.append(slopes[self._first :])
        return np.concatenate(parts, axis=1)


def _unit_quaternions(body: str, rows: Array) -> Array:
    is_missing = np.isnan(rows).any(axis=1, keepdims=True)
    if is_missing.all():
        raise ModelError(f"orientations[{body!r}] has no whole quaternion. Leave it out.", body)
    rows = np.where(is_missing, (1.0, 0.0, 0.0, 0.0), rows)
    lengths = np.linalg.norm(rows, axis=1)
    if lengths.min() < 1e-6:
        message = (
            f"orientations[{body!r}] is all zeros at sample {lengths.argmin()}. Mark a missing one with NaN."
        )
        raise ModelError(message, body)
    return np.asarray(rows / lengths[:, None])
