"""How a whole run depends on the numbers in its scene."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import SimulationError
from ..kernels.dynamics import bodies
from ..kernels.language import DUAL
from ..model.model import Model
from ..rotations.quaternions import conjugate, multiply
from ..run.parameters import Name, Scenario
from ..run.simulation import checked_settings
from ..run.trajectory import Trajectory
from ..spec.checks import Array, Vector
from ..spec.scene import known
from .dual_runs import dual_runs


class Sensitivity:
    """The slopes of a run. Each array is like the Trajectory's, with a last axis for the parameters.

    Attributes:
        run: the run itself.
        parameters: their names, with vectors and tables spelled out entry by entry.
        values: the numbers that they have in the scene.
        q: (samples, nv, parameters), in the tangent space: a quaternion's slope is a turn in the body's own axes.
        v: (samples, nv, parameters).
    """

    run: Trajectory
    parameters: tuple[Name, ...]
    values: Array
    q: Array
    v: Array
    _bodies: Array

    @classmethod
    def of(
        cls, scenario: Scenario, values: Array, progress: Callable[[float], Any] | None = None
    ) -> Sensitivity:
        """Find the slopes of a scenario's run at these values of its parameters."""
        self = cls()
        found: list[dict[str, Array]] = []
        for runner, scales in dual_runs(scenario, values, progress):
            if not found:
                self.run = runner.trajectory()
            packed = runner.packed
            lanes = {name: getattr(packed.output, name).lanes for name in ("q", "v", "bodies")}
            found.append(
                {
                    name: numbers.reshape(len(packed.times), *packed.shapes[name], DUAL.words)[
                        ..., 1 : 1 + len(scales)
                    ]
                    / scales
                    for name, numbers in lanes.items()
                }
            )
        q, self.v, self._bodies = (np.concatenate([part[name] for part in found], axis=-1) for name in lanes)
        self.parameters, self.values = tuple(parameter.name for parameter in scenario.parameters), values
        self.q = np.zeros_like(self.v)
        for node in scenario.model.tree.carriers:
            own, tangent = q[:, node.q], self.q[:, node.v]
            tangent[:] = own[:, : node.joint.nv]
            if node.joint.nq > node.joint.nv:
                turn = multiply(conjugate(self.run.q[:, None, node.q][..., -4:]), own[:, -4:].swapaxes(1, 2))
                tangent[:, -3:] = 2 * turn[..., 1:].swapaxes(1, 2)
        return self

    @property
    def time(self) -> Array:
        return self.run.time

    def _body(self, body: str, first: int, count: int = 3) -> Array:
        return self._bodies[
            :,
            self.run.body_names.index(known(body, self.run.body_names, "Sensitivity")),
            first : first + count,
        ]

    def _arm(self, body: str, point: Vector) -> tuple[Array, Array]:
        arm = self.run.arm(body, point)[..., None]
        return arm, np.cross(self.orientation(body), arm, axis=1)

    def position(self, body: str, point: Vector | None = None) -> Array:
        """(samples, 3, parameters): of the body's origin, or of a `point` given in its frame."""
        origin = self._body(body, bodies.POSITION)
        return origin if point is None else origin + self._arm(body, point)[1]

    def orientation(self, body: str) -> Array:
        """(samples, 3, parameters): the slope as a turn about the world's axes."""
        slopes = self._body(body, bodies.ORIENTATION, 4).swapaxes(1, 2)
        return 2 * multiply(slopes, conjugate(self.run.orientation(body)[:, None]))[..., 1:].swapaxes(1, 2)

    def velocity(self, body: str, point: Vector | None = None) -> Array:
        origin = self._body(body, bodies.VELOCITY)
        if point is None:
            return origin
        (arm, arm_slope), spin = self._arm(body, point), self.run.angular_velocity(body)[..., None]
        return origin + np.cross(self.angular_velocity(body), arm, axis=1) + np.cross(spin, arm_slope, axis=1)

    def angular_velocity(self, body: str) -> Array:
        return self._body(body, bodies.ANGULAR_VELOCITY)

    def __repr__(self) -> str:
        return f"<Sensitivity: {len(self.time)} samples, {len(self.parameters)} parameters>"


def sensitivity(
    model: Model,
    duration: float | None = None,
    *,
    parameters: Sequence[Name],
    fps: float = 240.0,
    integrator: str = "auto",
    step: float | None = None,
    tolerance: float | None = None,
    q: ArrayLike | None = None,
    v: ArrayLike | None = None,
    controls: ArrayLike | None = None,
    progress: Callable[[float], Any] | None = None,
) -> Sensitivity:
    """Run a model as `simulate` does, and find the slopes of the run in some of its numbers.

    A slope is that of changing the number in the Spec and running again. So an inertia that comes from shapes grows
    with the mass, and one that was typed does not. Every four parameters cost one run.

    Args:
        parameters: pairs such as ("ball", "mass"), ("arm", "center_of_mass.x") or ("elbow", "v").
            docs/derivatives.md lists them.
    """
    if callable(controls):
        raise SimulationError("A Python function has no derivative. Give the controls as a table.")
    settings = checked_settings(model, duration, fps, integrator, step, tolerance, q, v, controls)
    scenario = Scenario(model, settings, parameters, q is not None, v is not None)
    found = Sensitivity.of(scenario, scenario.values, progress)
    for warning in found.run.warnings:
        warnings.warn(warning, stacklevel=2)
    return found
