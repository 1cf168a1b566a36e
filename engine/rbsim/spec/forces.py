"""Passive forces: the entries of a Spec, and the methods that add them."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from . import checks
from .checks import ORIGIN, Z_AXIS, Array, Vector, optional
from .parts import Field, Pair, Part, Traits
from .scene import Scene

Law = Callable[[float, Array, Array, Array, Array], tuple[ArrayLike, ArrayLike]]
# At sea level, in kg/m^3.
AIR_DENSITY = 1.225


@dataclass(frozen=True, kw_only=True)
class Force(Part):
    """One entry of `Spec.forces`."""

    traits = Traits(steady=True, branchless=True, external=True)

    force: Vector = ORIGIN
    torque: Vector = ORIGIN
    point: Vector | None = None
    frame: str = "world"
    start: float = 0.0
    end: float = math.inf

    def _check(self) -> None:
        checks.apply(self, force=checks.vector, torque=checks.vector, point=optional(checks.vector))
        checks.apply(self, start=checks.number, end=checks.bound)
        checks.choice("frame", self.frame, ("world", "body"))
        if self.end <= self.start:
            raise ModelError(f"end ({self.end:g} s) must come after start ({self.start:g} s).")


@dataclass(frozen=True, kw_only=True)
class Spring(Pair):
    """One entry of `Spec.springs`."""

    parameters: ClassVar[Mapping[str, str]] = {"stiffness": "stiffness", "damping": "damping"}

    point: Vector = ORIGIN
    other_point: Vector = ORIGIN
    stiffness: float = 0.0
    damping: float = 0.0
    length: float | None = None

    def _check(self) -> None:
        super()._check()
        checks.apply(
            self, point=checks.vector, other_point=checks.vector, length=optional(checks.non_negative)
        )
        checks.apply(self, stiffness=checks.non_negative, damping=checks.non_negative)

    @property
    def traits(self) -> Traits:
        return Traits(steady=True, branchless=True, external=self.other is None)


def _per_axis(what: str, given: Vector) -> tuple[float, ...]:
    numbers = checks.vector(what, given) if np.ndim(checks.array(what, given)) else (given,) * 3
    return tuple(checks.non_negative(what, number) for number in numbers)


@dataclass(frozen=True, kw_only=True)
class Drag(Part):
    """One entry of `Spec.drags`. Each coefficient is kept as three, one for each axis."""

    traits = Traits(steady=True, branchless=True, external=True, feels_wind=True)
    parameters: ClassVar[Mapping[str, str]] = {"drag": "linear", "quadratic_drag": "quadratic"}

    linear: float | Vector = 0.0
    quadratic: float | Vector = 0.0
    angular: float | Vector = 0.0
    point: Vector | None = None

    def _check(self) -> None:
        checks.apply(
            self, linear=_per_axis, quadratic=_per_axis, angular=_per_axis, point=optional(checks.vector)
        )

    @property
    def air_resistance(self) -> tuple[float, float]:
        return float(np.mean(np.asarray(self.linear)[:2])), float(np.mean(np.asarray(self.quadratic)[:2]))


@dataclass(frozen=True, kw_only=True)
class Fin(Part):
    """One entry of `Spec.fins`."""

    traits = Traits(steady=True, branchless=True, external=True, feels_wind=True)
    parameters: ClassVar[Mapping[str, str]] = {"fin_area": "area", "lift_slope": "lift_slope"}

    area: float
    position: Vector = ORIGIN
    normal: Vector = Z_AXIS
    lift_slope: float = 3.0
    air_density: float = AIR_DENSITY

    def _check(self) -> None:
        checks.apply(self, area=checks.positive, position=checks.vector, normal=checks.direction)
        checks.apply(self, lift_slope=checks.positive, air_density=checks.positive)


@dataclass(frozen=True, kw_only=True)
class ForceLaw(Part):
    """One entry of `Spec.force_laws`."""

    traits = Traits(steady=False, branchless=False, external=True)

    law: Law

    def _check(self) -> None:
        if not callable(self.law):
            raise ModelError(f"law must be a function, not {self.law!r:.60}.")


@dataclass(frozen=True, kw_only=True)
class ScaledGravity(Field):
    """The weight that bodies with a `gravity_scale` have beyond the usual. A Model adds it by itself."""

    traits = Traits(steady=True, branchless=True, external=False)

    def _check(self) -> None:
        """Check nothing, since the bodies hold its numbers."""


@dataclass(frozen=True, kw_only=True)
class Wind:
    """`Spec.wind`; `Spec.set_wind` explains the fields."""

    velocity: Vector = ORIGIN
    gusts: float = 0.0
    gust_time: float = 2.0
    seed: int = 0

    @property
    def blows(self) -> bool:
        return bool(self.gusts or any(self.velocity))

    def __post_init__(self) -> None:
        checks.store(
            self,
            velocity=checks.vector("The wind's velocity", self.velocity),
            gusts=checks.non_negative("gusts", self.gusts),
            gust_time=checks.positive("gust_time", self.gust_time),
            seed=checks.count("The wind's seed", self.seed, 2**63 - 1, least=0),
        )


class ForceParts(Scene):
    """The methods of a Spec that add passive forces."""

    wind = Wind()

    @property
    def forces(self) -> tuple[Force, ...]:
        return self.parts_of(Force)

    @property
    def springs(self) -> tuple[Spring, ...]:
        return self.parts_of(Spring)

    @property
    def drags(self) -> tuple[Drag, ...]:
        return self.parts_of(Drag)

    @property
    def fins(self) -> tuple[Fin, ...]:
        return self.parts_of(Fin)

    @property
    def force_laws(self) -> tuple[ForceLaw, ...]:
        return self.parts_of(ForceLaw)

    def add_force(
        self,
        body: str,
        force: Vector = ORIGIN,
        torque: Vector = ORIGIN,
        *,
        point: Vector | None = None,
        frame: str = "world",
        start: float = 0.0,
        end: float = math.inf,
    ) -> None:
        """Push a body with a steady force (N) and torque (N m) from `start` to `end` (s).

        Args:
            point: where the force acts, in the body's frame; the centre of mass by default.
            frame: "world" keeps both vectors fixed in space, "body" turns them with the body.
        """
        self.add_part(
            Force(body=body, force=force, torque=torque, point=point, frame=frame, start=start, end=end)
        )

    def add_spring(
        self,
        body: str,
        other: str | None = None,
        *,
        point: Vector = ORIGIN,
        other_point: Vector = ORIGIN,
        stiffness: float = 0.0,
        damping: float = 0.0,
        length: float | None = None,
    ) -> None:
        """Join two points with a spring (N/m) and a damper (N s/m), which act along the line between them.

        Args:
            other: None is the world.
            point, other_point: each in the frame of its own body.
            length: at which it is relaxed; its length in the start pose by default.
        """
        self.add_part(
            Spring(
                body=body,
                other=other,
                point=point,
                other_point=other_point,
                stiffness=stiffness,
                damping=damping,
                length=length,
            )
        )

    def add_drag(
        self,
        body: str,
        *,
        linear: float | Vector = 0.0,
        quadratic: float | Vector = 0.0,
        angular: float | Vector = 0.0,
        point: Vector | None = None,
    ) -> None:
        """Slow a body in the air. Each coefficient is one number, or one for each of the body's axes.

        With u the velocity through the wind and w the spin, the force is `-(linear + quadratic |u|) u` and the
        torque `-angular w`. For a drag coefficient Cd and an area A, `quadratic` is density Cd A / 2.

        Args:
            point: where the force acts, in the body's frame; the centre of mass by default.
        """
        self.add_part(Drag(body=body, linear=linear, quadratic=quadratic, angular=angular, point=point))

    def add_fin(
        self,
        body: str,
        *,
        area: float,
        position: Vector = ORIGIN,
        normal: Vector = Z_AXIS,
        lift_slope: float = 3.0,
        air_density: float = AIR_DENSITY,
    ) -> None:
        """Put a flat fin or tailplane of that area (m^2) on a body. The air pushes it along its normal.

        Args:
            position, normal: in the body's frame.
            lift_slope: its lift coefficient for each radian of attack. It stalls at about 20 degrees.
        """
        self.add_part(
            Fin(
                body=body,
                area=area,
                position=position,
                normal=normal,
                lift_slope=lift_slope,
                air_density=air_density,
            )
        )

    def add_force_law(self, body: str, law: Law) -> None:
        """Push a body by a function of your own, which is called inside the integrator's stages.

        `law(time, position, orientation, velocity, angular_velocity)` gets arrays, and returns `(force, torque)`. All
        are in world axes and at the body's centre of mass, and the orientation is a quaternion w, x, y, z. Times come
        out of order and more than once, so it must keep no state.
        """
        self.add_part(ForceLaw(body=body, law=law))

    def set_wind(
        self, velocity: Vector = ORIGIN, *, gusts: float = 0.0, gust_time: float = 2.0, seed: int = 0
    ) -> None:
        """Move the air, everywhere alike. It acts on drag, fins and the rotors that have a radius.

        A mechanism or a body that has none of those is pushed by the areas of its shapes.

        Args:
            velocity: its mean, in m/s.
            gusts: the root mean square of a smooth random velocity that is added along each axis, in m/s.
            gust_time: how long a typical gust lasts, in seconds.
            seed: the same seed gives the same gusts.
        """
        self.wind = Wind(velocity=velocity, gusts=gusts, gust_time=gust_time, seed=seed)
