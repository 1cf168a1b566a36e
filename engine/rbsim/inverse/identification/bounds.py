"""The values that a fit may choose: within their bounds, and with inertias that a real body can have."""

from __future__ import annotations

import numpy as np

from ...errors import ModelError
from ...run.parameters import MOMENTS, Scenario
from ...spec.checks import Array

# Of a parameter's scale.
_SLACK = 1e-10
# The least second moment, as a share of the whole. It keeps a rod or a plate physical after rounding.
_THINNEST = 1e-5


class ParameterBounds:
    def __init__(self, scenario: Scenario) -> None:
        self.guess, parameters = scenario.values, scenario.parameters
        self._scales, self.least, self.most = np.array(
            [(parameter.scale, parameter.least, parameter.most) for parameter in parameters]
        ).T
        kinds = [parameter.name[1] for parameter in parameters]
        # A pair's friction is a square root, whose slope at zero is endless.
        self._is_friction = np.array([kind == "friction" for kind in kinds])
        # A body that loses all its mass in one step may be impossible to simulate.
        self._shuns_zero = self._is_friction | [kind.startswith(("mass", "inertia")) for kind in kinds]
        # The second moments of a body's mass, trace(I) / 2 - I, are physical if no eigenvalue is negative.
        # Each is kept as its value at the guess, and its slope in every parameter.
        self._moments: dict[str, tuple[Array, Array]] = {}
        for index, (body, kind, *_) in enumerate(parameter.name for parameter in parameters):
            if kind.startswith("inertia."):
                start = _second_moments(scenario.model.tree.nodes[body].dry.inertia)
                slopes = self._moments.setdefault(body, (start, np.zeros((len(parameters), 3, 3))))[1]
                unit, (row, column) = np.zeros((3, 3)), MOMENTS[kind[-2:]]
                unit[row, column] = unit[column, row] = 1
                slopes[index] = _second_moments(unit)

    def scales(self, values: Array) -> Array:
        return np.maximum(np.abs(values), self._scales)

    def start(self, wish: Array) -> Array:
        """The nearest values that are allowed, and from which slopes lead on."""
        wish = np.where(self._is_friction & (wish == 0), 0.1 * self._scales, wish)
        values = self.nearest(wish, np.diag(self.scales(wish)), wish)
        for body in self._moments:
            if not self._is_physical(body, values):
                raise ModelError(
                    f"No choice of these entries makes the inertia of {body!r} physical. Fit ({body!r}, 'inertia').",
                    body,
                )
        return values

    def allows(self, values: Array) -> bool:
        return all(self._is_physical(body, values) for body in self._moments)

    def nearest(self, wish: Array, moves: Array, present: Array) -> Array:
        """The allowed `wish + moves @ z` with the shortest z, by an active-set method that adds cutting planes."""
        scales = self.scales(present)
        least = np.where(self._shuns_zero & (self.least == 0), 0.05 * present, self.least)
        active: list[tuple[Array, float]] = []
        values = wish
        for _ in range(50 + 10 * len(wish)):
            if active:
                normals, levels = map(np.array, zip(*active, strict=True))
                rows = normals @ moves
                lengths = np.maximum(np.linalg.norm(rows, axis=1), 1e-300)
                inverse = np.linalg.pinv(rows / lengths[:, None], 1e-12)
                z = inverse @ ((levels - normals @ wish) / lengths)
                if (pulls := inverse.T @ z).min() < 0:
                    del active[int(pulls.argmin())]
                    continue
                values = wish + moves @ z
            normal, level = max(
                self._walls(values, least, scales), key=lambda wall: wall[1] - wall[0] @ values
            )
            if level - normal @ values <= _SLACK:
                break
            active.append((normal, level))
        values = np.clip(values, least, self.most)
        return np.where(values - least < _SLACK * scales, least, values)

    def _walls(self, values: Array, least: Array, scales: Array) -> list[tuple[Array, float]]:
        """The bounds and cutting planes, each as (normal, level). Each holds where `normal @ values >= level`."""
        units = np.diag(1 / scales)
        walls = [*zip(units, least / scales, strict=True), *zip(-units, -self.most / scales, strict=True)]
        for body, (start, slopes) in self._moments.items():
            moments = self._moments_at(body, values)
            if np.linalg.eigvalsh(moments)[0] >= 0.1 * _THINNEST * np.trace(moments):
                continue
            axis = np.linalg.eigh(moments)[1][:, 0]
            probe = np.outer(axis, axis) - _THINNEST * np.eye(3)
            normal = np.tensordot(slopes, probe)
            size = np.linalg.norm(normal * scales) or 1.0
            walls.append((normal / size, (normal @ self.guess - np.tensordot(start, probe)) / size))
        return walls

    def _moments_at(self, body: str, values: Array) -> Array:
        start, slopes = self._moments[body]
        return start + np.tensordot(values - self.guess, slopes, 1)

    def _is_physical(self, body: str, values: Array) -> bool:
        moments = np.linalg.eigvalsh(self._moments_at(body, values))
        return bool(moments[0] >= -1e-9 * moments[-1])


def _second_moments(inertia: Array) -> Array:
    return np.asarray(np.trace(inertia) / 2 * np.eye(3) - inertia)
