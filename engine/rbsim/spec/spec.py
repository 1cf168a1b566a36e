"""The editable description of a scene."""

from __future__ import annotations

import difflib
import math
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ..errors import ModelError
from . import checks
from .bodies import Body
from .checks import IDENTITY, ORIGIN, Vector
from .forces import Force
from .joints import Free, Joint
from .shapes import Shape

if TYPE_CHECKING:
    from ..dynamics import Model

MOST_BODIES = 100_000


def known(name: object, names: Collection[str], asker: str, kind: str = "body") -> str:
    """`name`, if it is one of `names`."""
    if isinstance(name, str) and name in names:
        return name
    close = difflib.get_close_matches(str(name), list(names), n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Give the name of a {kind} that was added before."
    raise ModelError(f"{asker}: there is no {kind} {name!r}. {hint}")


class Spec:
    """Bodies, joints and forces as plain checked data, in SI units with Z up.

    Attributes:
        gravity: in m/s^2, in world axes.
        name: a title for the scene.
        duration: how long the scene is worth watching, in seconds; `simulate` uses it when given none.
    """

    def __init__(
        self, gravity: Vector = (0.0, 0.0, -9.81), *, name: str = "Scene", duration: float | None = None
    ) -> None:
        self.gravity = checks.vector("gravity", gravity)
        self.name = checks.name("The scene's name", name)
        self.duration = None if duration is None else checks.positive("duration", duration)
        self._bodies: dict[str, Body] = {}
        self._forces: list[Force] = []

    @property
    def bodies(self) -> Mapping[str, Body]:
        """The bodies by name, in the order added. Parents come before their children."""
        return MappingProxyType(self._bodies)

    @property
    def forces(self) -> tuple[Force, ...]:
        return tuple(self._forces)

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
            friction, restitution, collides: its surface. They are stored, but bodies do not collide yet.
        """
        body = Body(
            name=name,
            parent=parent,
            position=position,
            orientation=orientation,
            joint=Free() if joint is None else joint,
            shapes=shapes,
            mass=mass,
            density=density,
            center_of_mass=center_of_mass,
            inertia=inertia,
            friction=friction,
            restitution=restitution,
            collides=collides,
        )
        if name in self._bodies:
            raise ModelError(f"There is already a body {name!r}. Give each body its own name.", name)
        if len(self._bodies) >= MOST_BODIES:
            raise ModelError(f"Body {name!r} is past the limit of {MOST_BODIES:,}. Split the scene.", name)
        if parent is not None:
            known(parent, self._bodies, f"Parent of {name!r}")
        self._bodies[name] = body
        return name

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
        known(body, self._bodies, "Force")
        self._forces.append(
            Force(body=body, force=force, torque=torque, point=point, frame=frame, start=start, end=end)
        )

    def compile(self) -> Model:
        """Check the whole description and freeze it. Later edits of the Spec leave the Model as it is."""
        # The one call upwards, made late, so that describing a scene depends on nothing else.
        from ..dynamics import Model

        return Model(self)

    def __copy__(self) -> Spec:
        twin = Spec(self.gravity, name=self.name, duration=self.duration)
        for field, parts in vars(self).items():
            if isinstance(parts, list | dict):
                setattr(twin, field, parts.copy())
        return twin

    def __repr__(self) -> str:
        return f"<Spec {self.name!r}: {len(self._bodies)} bodies>"
