"""Thrusters and planets: the entries of a Spec, and the methods that add them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from ..errors import ModelError
from . import checks
from .checks import ORIGIN, Z_AXIS, Vector, optional
from .joints import Joint
from .machines import Actuator
from .parts import Field, Traits
from .scene import Scene, known
from .shapes import Plane, Shape
from .tracks import Track, number_or_track

# In m/s^2: what turns a specific impulse into the speed of the exhaust.
STANDARD_GRAVITY = 9.80665


@dataclass(frozen=True, kw_only=True)
class Thruster(Actuator):
    """One entry of `Spec.thrusters`."""

    is_named = True
    parameters: ClassVar[Mapping[str, str]] = {
        name: name for name in ("max_thrust", "specific_impulse", "propellant")
    }

    name: str
    max_thrust: float
    position: Vector = ORIGIN
    axis: Vector = Z_AXIS
    specific_impulse: float | None = None
    propellant: float | None = None
    tank: Vector | Shape | None = None
    tank_body: str | None = None
    feed: str | None = None

    def _check(self) -> None:
        checks.apply(self, name=checks.name, position=checks.vector, axis=checks.direction)
        checks.apply(self, max_thrust=checks.positive, target=optional(number_or_track))
        checks.apply(
            self, specific_impulse=optional(checks.positive), propellant=optional(checks.non_negative)
        )
        if not isinstance(self.tank, Shape):
            checks.apply(self, tank=optional(checks.vector))
        elif isinstance(self.tank, Plane) or self.tank.decorative:
            raise ModelError("its tank holds nothing. Give a point, or a solid shape that is not decorative.")
        if self.feed is not None and (self.propellant is not None or self.tank is not None):
            raise ModelError(f"it burns the propellant of {self.feed!r}, and so takes none of its own.")
        if self.burns and self.specific_impulse is None:
            raise ModelError(
                "it needs a specific_impulse, in seconds, to tell how fast it burns its propellant."
            )
        if not self.burns and (self.tank is not None or self.tank_body is not None):
            raise ModelError("it has a tank, but no propellant. Give it some.")

    @property
    def burns(self) -> bool:
        return self.propellant is not None or self.feed is not None

    @property
    def traits(self) -> Traits:
        return Traits(steady=not self.burns, branchless=True, external=True, changes_mass=self.burns)

    @property
    def bodies(self) -> tuple[str, ...]:
        return (self.body,) if self.tank_body is None else (self.body, self.tank_body)

    @property
    def title(self) -> str:
        return f"Thruster {self.name!r} on {self.body!r}"

    @property
    def control_names(self) -> tuple[str, ...]:
        return (self.name,)

    def control_ranges(self, joint: Joint) -> Sequence[Sequence[float]]:
        return [(0.0, self.max_thrust)]


@dataclass(frozen=True, kw_only=True)
class Planet:
    """One entry of `Spec.planets`."""

    name: str
    mu: float
    position: Vector = ORIGIN
    radius: float = 0.0
    j2: float = 0.0
    axis: Vector = Z_AXIS

    def __post_init__(self) -> None:
        try:
            checks.apply(self, name=checks.name, mu=checks.positive, position=checks.vector)
            checks.apply(self, radius=checks.non_negative, j2=checks.number, axis=checks.direction)
            if self.j2 and not self.radius:
                raise ModelError("j2 is measured against its radius. Give it one.")
        except ModelError as error:
            raise ModelError(f"Planet {self.name!r}: {error}") from None


@dataclass(frozen=True, kw_only=True)
class PlanetGravity(Field):
    """The pull of the planets on the bodies that can move. A Model adds it by itself."""

    traits = Traits(steady=True, branchless=False, external=True)

    def _check(self) -> None:
        """Check nothing, since the planets hold its numbers."""


class SpaceParts(Scene):
    _planets: tuple[Planet, ...] = ()

    @property
    def planets(self) -> tuple[Planet, ...]:
        return self._planets

    @property
    def thrusters(self) -> tuple[Thruster, ...]:
        return self.parts_of(Thruster)

    def add_planet(
        self,
        mu: float,
        *,
        position: Vector = ORIGIN,
        radius: float = 0.0,
        j2: float = 0.0,
        axis: Vector = Z_AXIS,
        name: str | None = None,
    ) -> str:
        """Add a planet that stays where it is, and return its name. Its pull replaces `gravity`, which is set to zero.

        It pulls every body, and turns it by the gradient of its pull. Nothing collides with it.

        Args:
            mu: the gravitational constant times its mass, in m^3/s^2. The Earth's is 3.986004418e14.
            radius, j2: that of its equator, and its oblateness. The Earth's are 6378137 m and 1.08263e-3.
            axis: its pole.
        """
        count = len(self._planets)
        name = name if name is not None else f"Planet {count + 1}" if count else "Planet"
        if any(planet.name == name for planet in self._planets):
            raise ModelError(f"There is already a planet {name!r}. Give each its own name.")
        self._planets += (Planet(name=name, mu=mu, position=position, radius=radius, j2=j2, axis=axis),)
        self.gravity = ORIGIN
        return name

    def replace_planet(self, name: str, **fields: Any) -> None:
        """Put a copy with other fields in a planet's place."""
        self._planets = tuple(replace(old, **fields) if old.name == name else old for old in self._planets)

    def add_thruster(
        self,
        body: str,
        *,
        position: Vector = ORIGIN,
        axis: Vector = Z_AXIS,
        max_thrust: float,
        specific_impulse: float | None = None,
        propellant: float | None = None,
        tank: Vector | Shape | None = None,
        tank_body: str | None = None,
        feed: str | None = None,
        target: float | Track | None = None,
        name: str | None = None,
    ) -> str:
        """Put a rocket engine on a body, and return its name. This adds one control, its thrust in N.

        Args:
            position, axis: in the body's frame. It pushes along the axis, and the exhaust goes the other way.
            specific_impulse: in seconds.
            propellant: in kg, on top of the body's mass. With None it never runs out, and no mass changes.
            tank: where that lies: a point, or a shape that it fills evenly. By default, the body's centre of mass.
            tank_body: the body that carries the tank, if that is another, as under a gimbal.
            feed: the name of an earlier thruster whose propellant it shares.
            target: the control, when `simulate` is given none; zero by default.
        """
        others = {thruster.name: thruster for thruster in self.thrusters}
        if name is None:
            name = f"{body} thruster {1 + sum(other.body == body for other in others.values())}"
        thruster = Thruster(
            body=body,
            name=name,
            position=position,
            axis=axis,
            max_thrust=max_thrust,
            specific_impulse=specific_impulse,
            propellant=propellant,
            tank=tank,
            tank_body=tank_body,
            feed=feed,
            target=target,
        )
        if name in others:
            raise thruster.error("another thruster has that name. Give each its own.")
        if feed is not None:
            source = others[known(feed, others, thruster.title, "thruster")]
            if not source.burns:
                raise thruster.error(f"{feed!r} has no propellant to share. Give it some.")
            thruster = replace(thruster, feed=source.feed or feed, tank_body=source.tank_body or source.body)
        self.add_part(thruster)
        return name
