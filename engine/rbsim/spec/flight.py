"""Rotors, mixers and flight controllers, as entries of a Spec."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from . import checks
from .bodies import shape_list
from .checks import ORIGIN, Z_AXIS, Array, Vector, optional
from .forces import AIR_DENSITY
from .joints import Joint
from .machines import Actuator, orientation_or_track
from .parts import Part, Traits
from .shapes import Shape
from .tracks import Track, columns_of, number_or_track, vector_or_track

MOST_WAYPOINTS = 10_000
# Five times that of a heavily loaded fan.
_MOST_INFLOW = 1.5


@dataclass(frozen=True, kw_only=True)
class AnyRotor(Actuator):
    """What both kinds of rotor have."""

    is_named = True

    name: str
    position: Vector = ORIGIN
    axis: Vector = Z_AXIS
    spin: int = 1
    lag: float = 0.0
    air_density: float = AIR_DENSITY
    fails_at: float | None = None
    shapes: Sequence[Shape] = ()

    def _check(self) -> None:
        checks.apply(self, name=checks.name, position=checks.vector, axis=checks.direction)
        checks.apply(self, lag=checks.non_negative, target=optional(number_or_track))
        checks.apply(self, air_density=checks.positive, fails_at=optional(checks.non_negative))
        if checks.number("spin", self.spin) not in (1, -1):
            raise ModelError(f"spin must be +1 (anticlockwise) or -1 (clockwise), not {self.spin!r}.")
        checks.store(self, spin=int(self.spin), shapes=shape_list(self.shapes))

    @property
    def title(self) -> str:
        return f"Rotor {self.name!r} on {self.body!r}"


@dataclass(frozen=True, kw_only=True)
class Rotor(AnyRotor):
    """One entry of `Spec.rotors`."""

    parameters: ClassVar[Mapping[str, str]] = {
        name: name
        for name in ("thrust_coefficient", "torque_coefficient", "lag", "radius", "drag_coefficient")
    }

    thrust_coefficient: float
    torque_coefficient: float = 0.0
    min_speed: float = 0.0
    max_speed: float = math.inf
    inertia: float = 0.0
    radius: float | None = None
    drag_coefficient: float | None = None

    def _check(self) -> None:
        super()._check()
        checks.apply(self, thrust_coefficient=checks.positive, torque_coefficient=checks.non_negative)
        checks.apply(
            self, min_speed=checks.non_negative, max_speed=checks.positive_bound, inertia=checks.non_negative
        )
        checks.apply(self, radius=optional(checks.positive), drag_coefficient=optional(checks.non_negative))
        if self.min_speed >= self.max_speed:
            raise ModelError(f"min_speed ({self.min_speed:g}) must be below max_speed ({self.max_speed:g}).")
        if self.radius is None and self.drag_coefficient is not None:
            raise ModelError("it has a drag_coefficient, but feels no air without a radius. Give it one.")
        if self.radius and (ratio := self.hover_inflow) > _MOST_INFLOW:
            raise ModelError(
                f"a radius of {self.radius:g} m is too small for its thrust_coefficient: the air would pass it at "
                f"{ratio:.2g} times the speed of its tips. Give it in metres, and the coefficient per (rad/s)^2."
            )

    @property
    def traits(self) -> Traits:
        is_plain = self.radius is None and self.fails_at is None
        return Traits(
            steady=False, branchless=is_plain, external=True, stiff=True, feels_wind=bool(self.radius)
        )

    @property
    def hover_inflow(self) -> float:
        """The speed of the air through one with a radius, over that of its tips."""
        assert self.radius
        return math.sqrt(self.thrust_coefficient / (2 * self.air_density * math.pi)) / self.radius**2

    @property
    def edgewise_drag(self) -> float:
        """Its `drag_coefficient`, or the default."""
        if self.drag_coefficient is not None:
            return self.drag_coefficient
        return self.thrust_coefficient / self.radius if self.radius else 0.0

    @property
    def control_names(self) -> tuple[str, ...]:
        return (self.name,)

    def control_ranges(self, joint: Joint) -> Sequence[Sequence[float]]:
        return [(self.min_speed, self.max_speed)]


@dataclass(frozen=True, kw_only=True)
class HelicopterRotor(AnyRotor):
    """One entry of `Spec.helicopter_rotors`."""

    traits = Traits(steady=False, branchless=False, external=True, stiff=True, feels_wind=True)
    parameters: ClassVar[Mapping[str, str]] = {
        **{name: name for name in ("radius", "solidity", "hub_stiffness", "lag")},
        "rotor_speed": "speed",
        "blade_inertia": "inertia",
    }

    radius: float
    speed: float
    solidity: float = 0.05
    collective_limits: Vector = (-0.05, 0.25)
    max_cyclic: float = 0.2
    hub_stiffness: float = 0.0
    inertia: float | None = None
    cyclic: Vector | Track = (0.0, 0.0)

    def _check(self) -> None:
        super()._check()
        positive, non_negative = checks.positive, checks.non_negative
        checks.apply(self, radius=positive, speed=positive, solidity=positive, inertia=optional(positive))
        checks.apply(self, max_cyclic=non_negative, hub_stiffness=non_negative)
        checks.store(self, cyclic=vector_or_track("cyclic", self.cyclic, 2))
        lower, upper = checks.vector("collective_limits", self.collective_limits, 2)
        if lower >= upper:
            raise ModelError(f"collective_limits must rise, not go from {lower:g} to {upper:g}.")
        checks.store(self, collective_limits=(lower, upper))

    @property
    def control_names(self) -> tuple[str, ...]:
        kinds = ("collective", "cyclic_x", "cyclic_y") if self.max_cyclic else ("collective",)
        return tuple(f"{self.name}.{kind}" for kind in kinds)

    @property
    def targets(self) -> tuple[float | Track | None, ...]:
        return (self.target, *columns_of(self.cyclic))[: len(self.control_names)]

    def control_ranges(self, joint: Joint) -> Sequence[Sequence[float]]:
        cyclic = [(-self.max_cyclic, self.max_cyclic)] * (len(self.control_names) - 1)
        return [tuple(self.collective_limits), *cyclic]


@dataclass(frozen=True, kw_only=True)
class Mixer(Actuator):
    """One entry of `Spec.mixers`. Its `target` is the thrust."""

    traits = Traits(steady=False, branchless=False, external=True, stiff=True)

    torque: Vector | Track = ORIGIN

    def _check(self) -> None:
        checks.store(self, target=number_or_track("thrust", self.target))
        checks.apply(self, torque=vector_or_track)

    @property
    def control_names(self) -> tuple[str, ...]:
        return tuple(f"{self.body}.{kind}" for kind in ("thrust", "torque_x", "torque_y", "torque_z"))

    @property
    def targets(self) -> tuple[float | Track | None, ...]:
        return self.target, *columns_of(self.torque)


def _waypoints(what: str, given: ArrayLike) -> tuple[tuple[float, ...], ...]:
    rows = checks.array(what, given)
    if rows.ndim != 2 or rows.shape[1] not in (4, 5) or not 1 <= len(rows) <= MOST_WAYPOINTS:
        raise ModelError(
            f"{what} must be 1 to {MOST_WAYPOINTS:,} rows of (time, x, y, z, heading), not of shape {rows.shape}."
        )
    if rows[0, 0] < 0:
        raise ModelError(
            f"the first waypoint is at {rows[0, 0]:g} s, before the start. Move it to 0 or later."
        )
    if (stuck := np.flatnonzero(np.diff(rows[:, 0]) < 1e-6)).size:
        raise ModelError(f"the times of its waypoints must rise, but do not after {rows[stuck[0], 0]:g} s.")
    return tuple(map(tuple, rows.tolist()))


@dataclass(frozen=True, kw_only=True)
class FlightController(Part):
    """One entry of `Spec.flight_controllers`."""

    traits = Traits(steady=False, branchless=False, external=True, stiff=True)

    waypoints: Sequence[Vector] | Array | None = None
    target: Vector | Track | None = None
    heading: float | Track | None = None
    attitude: Vector | Track | None = None
    height: float | Track | None = None
    max_tilt: float = 1.0
    response_time: float | None = None
    coordinated: bool | None = None

    def _check(self) -> None:
        checks.apply(self, waypoints=optional(_waypoints), target=optional(vector_or_track))
        checks.apply(self, heading=optional(number_or_track), height=optional(number_or_track))
        checks.apply(self, attitude=optional(orientation_or_track), response_time=optional(checks.positive))
        checks.apply(self, max_tilt=checks.positive, coordinated=optional(checks.flag))
        if self.max_tilt > 1.5:
            raise ModelError(f"max_tilt must be at most 1.5 rad, not {self.max_tilt:g}.")
        follows = self.target is not None or self.heading is not None
        if (self.waypoints is not None) + follows + self.holds_attitude > 1:
            raise ModelError("give it one of: waypoints; a target and a heading; an attitude and a height.")

    @property
    def holds_attitude(self) -> bool:
        return self.attitude is not None or self.height is not None

    @property
    def has_heading(self) -> bool:
        return self.heading is not None or (self.waypoints is not None and len(self.waypoints[0]) > 4)
