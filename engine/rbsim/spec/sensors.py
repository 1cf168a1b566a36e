"""Sensors: what they measure and where they sit. They read a run, and have no effect on it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from . import checks
from .bodies import naming_body
from .checks import IDENTITY, ORIGIN, Z_AXIS, Vector, optional, store
from .joints import OneFreedomJoint
from .parts import Field, Traits
from .scene import Scene, known

_IN_OWN_AXES = "gyro", "accelerometer", "velocimeter", "force", "torque"
_IN_WORLD_AXES = "position", "orientation", "velocity", "angular_velocity", "contact"
_OF_JOINTS = "joint_position", "joint_speed"
# Each kind of sensor, and the quantities that make up its row.
SENSOR_KINDS: dict[str, tuple[str, ...]] = {
    "imu": ("gyro", "accelerometer"),
    "force_torque": ("force", "torque"),
} | {quantity: (quantity,) for quantity in (*_IN_OWN_AXES, *_IN_WORLD_AXES, "range", *_OF_JOINTS)}
MOST_RAYS = 10_000


@dataclass(frozen=True, kw_only=True)
class Sensor:
    """One entry of `Spec.sensors`; `Spec.add_sensor` explains the fields."""

    kind: str
    body: str
    name: str
    position: Vector = ORIGIN
    orientation: Vector = IDENTITY
    other: str | None = None
    directions: ArrayLike = (Z_AXIS,)
    max_range: float = math.inf
    noise: float | Vector = 0.0
    bias: float | Vector = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        try:
            self._check()
        except ModelError as error:
            raise ModelError(f"Sensor {self.name!r}: {error}", self.body) from None

    def _check(self) -> None:
        checks.choice("kind", self.kind, SENSOR_KINDS)
        checks.apply(self, name=checks.name, body=checks.name, other=optional(checks.name))
        checks.apply(self, position=checks.vector, orientation=checks.quaternion)
        checks.apply(self, directions=_rays, max_range=checks.positive_bound)
        if self.other is not None and (self.kind != "contact" or self.other == self.body):
            raise ModelError("only a contact sensor has an other, and that is another body.")
        if self.kind != "range" and (self.directions != (Z_AXIS,) or self.max_range < math.inf):
            raise ModelError("only a range sensor has directions and a max_range. Leave them out.")
        store(self, seed=checks.count("seed", self.seed, 2**63 - 1, 0))
        checks.apply(self, noise=self._for_each_column, bias=self._for_each_column)
        if np.min(self.noise) < 0:
            raise ModelError("noise must be zero or more.")

    def _for_each_column(self, what: str, given: ArrayLike) -> tuple[float, ...]:
        """From one number, one for each quantity or one for each column. An orientation errs by three angles."""
        numbers, count = checks.array(what, given).ravel(), 3 if self.kind == "orientation" else self.width
        if len(numbers) not in (1, len(self.quantities), count):
            raise ModelError(f"{what} must be one number or {count}, not {len(numbers)}.")
        return tuple(numbers.repeat(count // len(numbers)).tolist())

    @property
    def quantities(self) -> tuple[str, ...]:
        return SENSOR_KINDS[self.kind]

    @property
    def labels(self) -> tuple[str, ...]:
        """A name for each column of its readings."""
        if self.kind == "range":
            return tuple(map(str, range(len(np.asarray(self.directions)))))
        if len(self.quantities) > 1:
            return tuple(f"{quantity}.{axis}" for quantity in self.quantities for axis in "xyz")
        return ("0",) if self.kind in _OF_JOINTS else tuple("wxyz" if self.kind == "orientation" else "xyz")

    @property
    def width(self) -> int:
        return len(self.labels)

    @property
    def bodies(self) -> tuple[str, ...]:
        return (self.body,) if self.other is None else (self.body, self.other)


def _rays(what: str, given: ArrayLike) -> tuple[tuple[float, ...], ...]:
    rows = np.atleast_2d(checks.array(what, given))
    if rows.shape[1:] != (3,) or not 0 < len(rows) <= MOST_RAYS:
        raise ModelError(f"{what} must be 1 to {MOST_RAYS:,} rows of 3, not of shape {rows.shape}.")
    return tuple(checks.direction(f"Each of its {what}", row) for row in rows)


@dataclass(frozen=True, kw_only=True)
class Accelerometers(Field):
    """The bodies whose accelerations are recorded. A Model adds it by itself."""

    traits = Traits(steady=True, branchless=True, external=False)

    def _check(self) -> None:
        """Check nothing, since the sensors hold its numbers."""


class SensorParts(Scene):
    _sensors: tuple[Sensor, ...] = ()

    @property
    def sensors(self) -> tuple[Sensor, ...]:
        return self._sensors

    def put_sensor(self, sensor: Sensor) -> None:
        """Add a sensor as it is."""
        for name in sensor.bodies:
            known(name, self._bodies, f"Sensor {sensor.name!r}")
        if any(other.name == sensor.name for other in self._sensors):
            raise ModelError(
                f"There is already a sensor {sensor.name!r}. Give each its own name.", sensor.body
            )
        if sensor.kind in _OF_JOINTS and not isinstance(self._bodies[sensor.body].joint, OneFreedomJoint):
            with naming_body(sensor.body):
                raise ModelError(f"the sensor {sensor.name!r} needs a Revolute, Prismatic or Helical joint.")
        self._sensors += (sensor,)

    def add_sensor(self, kind: str, body: str, *, name: str | None = None, **options: Any) -> str:
        """Put a sensor of one of the `SENSOR_KINDS` on a body, and return its name, by default `body.kind`.

        Args:
            position, orientation: its pose in the body's frame.
            other: a contact sensor feels only this body; by default it feels all.
            directions, max_range: of a range sensor's rays, in its own axes; by default one along z.
            noise: the standard deviation of each reading. One number, one for each quantity, or one for each column.
            bias: what is added to each reading, given in the same way.
            seed: with its name and the time, it decides the noise.
        """
        name = f"{body}.{kind}" if name is None else name
        self.put_sensor(Sensor(kind=kind, body=body, name=name, **options))
        return name

    def add_imu(self, body: str, **options: Any) -> str:
        """`add_sensor` for the angular velocity and then the specific force, in the sensor's own axes."""
        return self.add_sensor("imu", body, **options)
