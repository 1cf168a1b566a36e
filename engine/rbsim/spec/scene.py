"""The bodies of a Spec, and the list of parts that act on them."""

from __future__ import annotations

import copy
import difflib
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any, Self, TypeVar

from numpy.typing import ArrayLike

from ..errors import ModelError
from . import checks
from .bodies import DEFAULT_GROUPS, Body
from .checks import IDENTITY, ORIGIN, Vector
from .joints import Free, Joint
from .parts import Part
from .shapes import Shape

Kind = TypeVar("Kind")

MOST_BODIES = 100_000
_AT_REST = Free()

_MOST_LISTED = 8


def known(name: object, names: Collection[str], asker: str, kind: str = "body", fix: str = "") -> str:
    """`name`, if it is one of `names`."""
    if isinstance(name, str) and name in names:
        return name
    close = difflib.get_close_matches(str(name), list(names), n=1)
    some = ", ".join(map(repr, sorted(names)[:_MOST_LISTED])) + (
        " and more" if len(names) > _MOST_LISTED else ""
    )
    choices = f"Choose from {some}." if names else f"Give the name of a {kind} that was added before."
    hint = f"Did you mean {close[0]!r}?" if close else fix or choices
    raise ModelError(f"{asker}: there is no {kind} {name!r}. {hint}")


class Scene:
    def __init__(
        self, gravity: Vector = (0.0, 0.0, -9.81), *, name: str = "Scene", duration: float | None = None
    ) -> None:
        self.gravity = checks.vector("gravity", gravity)
        self.name = checks.name("The scene's name", name)
        self.duration = None if duration is None else checks.positive("duration", duration)
        self._bodies: dict[str, Body] = {}
        self._parts: list[Part] = []
        self._single: dict[tuple[type, str], Part] = {}
        self._exclusions: dict[frozenset[str], tuple[str, str]] = {}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        # Bodies and parts are frozen, so only what holds them is copied.
        vars(twin).update({name: copy.copy(held) for name, held in vars(self).items()})
        return twin

    @property
    def bodies(self) -> Mapping[str, Body]:
        """The bodies by name, in the order added. Parents come before their children."""
        return MappingProxyType(self._bodies)

    @property
    def exclusions(self) -> tuple[tuple[str, str], ...]:
        """The pairs given to `exclude_collision`."""
        return tuple(self._exclusions.values())

    def exclude_collision(self, body: str, other: str) -> None:
        """Let two bodies pass through each other. Those that a joint or a loop holds together already do."""
        pair = known(body, self._bodies, "exclude_collision"), known(other, self._bodies, "exclude_collision")
        if body == other:
            raise ModelError(f"exclude_collision: {body!r} never collides with itself. Choose another.", body)
        self._exclusions.setdefault(frozenset(pair), pair)

    @property
    def parts(self) -> tuple[Part, ...]:
        """All that acts on the bodies, in the order added."""
        return tuple(self._parts)

    def parts_of(self, kind: type[Kind]) -> tuple[Kind, ...]:
        return tuple(part for part in self._parts if isinstance(part, kind))

    def add_part(self, part: Part) -> None:
        """Add a part as it is. The other `add_` methods also check that it suits its bodies."""
        for name in part.bodies:
            known(name, self._bodies, part.title)
        self._parts.append(part)

    def _add_single(self, part: Part) -> None:
        """Add a part of which a body may have only one."""
        if (type(part), part.body) in self._single:
            raise part.error("it already has one.")
        self.add_part(part)
        self._single[type(part), part.body] = part

    def replace_part(self, old: Part, **fields: Any) -> None:
        """Put a copy with other fields in a part's place."""
        new = replace(old, **fields)
        self._parts = [new if part is old else part for part in self._parts]
        self._single = {key: new if part is old else part for key, part in self._single.items()}

    def replace_body(self, name: str, **fields: Any) -> None:
        """Put a copy with other fields in a body's place. Its name, parent and kind of joint must stay."""
        self._bodies[name] = replace(self._bodies[name], **fields)

    def emptied(self) -> Self:
        """A copy with no bodies and no parts."""
        twin = copy.copy(self)
        twin._bodies, twin._parts, twin._single = {}, [], {}
        return twin

    def put_body(self, body: Body) -> None:
        """Add a body as it is."""
        if body.name in self._bodies:
            raise ModelError(
                f"There is already a body {body.name!r}. Give each body its own name.", body.name
            )
        if len(self._bodies) >= MOST_BODIES:
            message = f"Body {body.name!r} is past the limit of {MOST_BODIES:,}. Split the scene."
            raise ModelError(message, body.name)
        if body.parent is not None:
            known(body.parent, self._bodies, f"Parent of {body.name!r}")
        self._bodies[body.name] = body

    def add_body(
        self,
        name: str,
        parent: str | None = None,
        *,
        position: Vector = ORIGIN,
        orientation: Vector = IDENTITY,
        joint: Joint | None = None,
        shapes: Sequence[Shape] = (),
        mass: float | None = None,
        density: float | None = None,
        center_of_mass: Vector | None = None,
        inertia: ArrayLike | None = None,
        friction: float = 0.5,
        restitution: float = 0.0,
        collides: bool = True,
        rolling_friction: float = 0.0,
        spinning_friction: float = 0.0,
        friction_priority: int = 0,
        collision_groups: Collection[int] = DEFAULT_GROUPS,
        gravity_scale: float = 1.0,
        asleep: bool = False,
        appears_at: float = 0.0,
        surface_velocity: Vector = ORIGIN,
        damping: float = 0.0,
        angular_damping: float = 0.0,
        field_scale: float = 1.0,
        break_force: float = math.inf,
        break_torque: float = math.inf,
        break_at: float = math.inf,
    ) -> str:
        """Add a rigid body, and return its name.

        Args:
            parent: the name of the body that carries it; None is the world.
            position, orientation: its start pose in the parent's frame; the quaternion is w, x, y, z.
            joint: how it may move on the parent; `Free()` by default.
            shapes: its solids. They share one density, and overlaps count twice.
            mass, density: in kg or in kg/m^3. With neither, the density is 1000.
            center_of_mass: in the body's frame; replaces that of the shapes.
            inertia: 3 moments or a 3x3 tensor in kg m^2, about the centre of mass and in the body's axes;
                replaces that of the shapes. A mass with neither shapes nor inertia is a point.
            friction: Coulomb's coefficient. That of a pair is the geometric mean of the two.
            restitution: the share of a head-on speed that a bounce gives back. A pair has the larger.
            collides: False lets it pass through everything.
            rolling_friction, spinning_friction: in m, the torque against rolling, and against turning on the
                spot, for each newton of load. A pair has the larger.
            friction_priority: two bodies that both have one above zero take the friction of the higher, or if
                those are equal the larger, as in MuJoCo.
            collision_groups: numbers from 0 to 31. Two bodies collide only if they share one.
            gravity_scale: it weighs this many times what its mass would: 0 is weightless, and below that it rises.
            asleep: it stays as it starts, even in the air, until it is touched or a field pushes it.
            appears_at: until this time it is not there. Then it starts, with its joint's velocity.
            surface_velocity: in m/s and its own axes. Its surface runs along at this, as a conveyor belt does.
            damping, angular_damping: in 1/s, the rates at which its velocity and its spin die away.
            field_scale: how much it feels the force fields, and the wind on its bare shapes.
            break_force, break_torque, break_at: its joint breaks at this load, in N or in N m about its anchor, or at
                this time. It is then free. A blow counts as its impulse over 1/240 s.
        """
        body = Body(
            name=name,
            parent=parent,
            position=position,
            orientation=orientation,
            joint=_AT_REST if joint is None else joint,
            shapes=shapes,
            mass=mass,
            density=density,
            center_of_mass=center_of_mass,
            inertia=inertia,
            friction=friction,
            restitution=restitution,
            collides=collides,
            rolling_friction=rolling_friction,
            spinning_friction=spinning_friction,
            friction_priority=friction_priority,
            collision_groups=collision_groups,
            gravity_scale=gravity_scale,
            asleep=asleep,
            appears_at=appears_at,
            surface_velocity=surface_velocity,
            damping=damping,
            angular_damping=angular_damping,
            field_scale=field_scale,
            break_force=break_force,
            break_torque=break_torque,
            break_at=break_at,
        )
        self.put_body(body)
        return name
