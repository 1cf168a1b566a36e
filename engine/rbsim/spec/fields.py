"""Force fields, which act on every body by where it is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import ModelError
from . import checks
from .checks import IDENTITY, ORIGIN, Vector
from .machines import orientation_or_track
from .scene import Scene
from .shapes import Mesh
from .tracks import Track, number_or_track, vector_or_track

FIELD_KINDS = ("force", "wind", "vortex", "harmonic", "drag", "turbulence", "magnet", "gravity")
FIELD_SHAPES = ("point", "line", "plane", "surface", "points")
FALLOFFS = ("sphere", "tube", "cone")
SIDES = ("both", "above", "below")
# Each is looked at for each body in each step.
MOST_FIELD_TRIANGLES = 10_000

Number = float | Track


@dataclass(frozen=True, kw_only=True)
class Falloff:
    """How a field fades with a distance d: as `(1 + (d - start) / unit) ** -power`, and to nothing at `end`.

    It is whole up to `start`. Each number but `unit` may be a Track, and an `end` of None is endless.
    """

    power: Number = 0.0
    start: Number = 0.0
    end: Number | None = None
    unit: float = 1.0

    def __post_init__(self) -> None:
        checks.apply(self, power=number_or_track, start=number_or_track, unit=checks.positive)
        checks.apply(self, end=checks.optional(number_or_track))


@dataclass(frozen=True, kw_only=True)
class ForceField:
    """One entry of `Spec.fields`; `Spec.add_field` explains the fields."""

    kind: str
    strength: Number
    name: str = "Field"
    position: Vector | Track = ORIGIN
    orientation: Vector | Track = IDENTITY
    shape: str = "point"
    mesh: Mesh | None = None
    weight: Number = 1.0
    falloff: Falloff = Falloff()
    radial_falloff: Falloff = Falloff()
    falloff_shape: str = "sphere"
    side: str = "both"
    drag: Number = 0.0
    damping: Number = 0.0
    inflow: Number = 0.0
    size: Number = 0.0
    inverse_square: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        try:
            self._check()
        except ModelError as error:
            raise ModelError(f"Field {self.name!r}: {error}") from None

    def _check(self) -> None:
        checks.name("name", self.name)
        choices = {"kind": FIELD_KINDS, "shape": FIELD_SHAPES, "falloff_shape": FALLOFFS, "side": SIDES}
        for name, options in choices.items():
            checks.choice(name, getattr(self, name), options)
        numbers = ("strength", "weight", "drag", "damping", "inflow", "size")
        checks.apply(self, **dict.fromkeys(numbers, number_or_track))
        checks.apply(self, position=vector_or_track, orientation=orientation_or_track)
        checks.apply(self, inverse_square=checks.flag)
        checks.count("seed", self.seed, 2**63 - 1, least=0)
        if not (isinstance(self.falloff, Falloff) and isinstance(self.radial_falloff, Falloff)):
            raise ModelError("a falloff must be an rbsim.Falloff.")
        if isinstance(self.mesh, Mesh) != (self.shape in ("surface", "points")):
            raise ModelError("the shapes 'surface' and 'points' need a mesh, and no other takes one.")
        if self.mesh and len(np.asarray(self.mesh.triangles)) > MOST_FIELD_TRIANGLES:
            raise ModelError(f"its mesh has over {MOST_FIELD_TRIANGLES:,} triangles. Use a simpler one.")

    @property
    def tracks(self) -> list[Track]:
        """All of it that changes with time."""
        holders = self, self.falloff, self.radial_falloff
        return [held for holder in holders for held in vars(holder).values() if isinstance(held, Track)]


class FieldParts(Scene):
    """The methods of a Spec that add force fields."""

    fields: tuple[ForceField, ...] = ()

    def add_field(self, kind: str, strength: Number, **settings: Any) -> None:
        """Add a force field. It pushes each body at its centre of mass, by that body's `field_scale`.

        With r the way from the field to a body, z its axis, v the body's velocity and f its falloff there:

        | kind | force | strength in |
        |---|---|---|
        | "force" | `strength f` along r; over r squared with `inverse_square` | N |
        | "wind" | `strength f z` | N |
        | "vortex" | `strength f` round z for each metre of r, and `inflow f^2` towards z for each from it | N/m |
        | "harmonic" | a spring to the field, relaxed at the distance `size` | N/m |
        | "drag" | `-strength f abs(v) v` | N s^2/m^2 |
        | "turbulence" | random in space, with eddies of about `size` and a root mean square of `strength f` | N |
        | "magnet" | `strength f v x b`, with b round the axis of a point or a line, and else along z | N s/m |
        | "gravity" | an acceleration of `strength f z`, by the body's `gravity_scale` instead | m/s^2 |

        Any number, and the pose, may be a Track.

        Args:
            name: a label for messages.
            position, orientation: its pose in the world. Its axis is its own z.
            shape: r starts at its origin ("point"), or at the nearest point of its axis ("line"), of its xy "plane",
                or of the "surface" of `mesh`. With "points", each vertex of `mesh` is a field. On a mesh, z is the
                normal.
            weight: a factor in f.
            falloff, falloff_shape, radial_falloff: in a "sphere", `falloff` goes by the length of r. In a "tube" or a
                "cone" it goes by the distance along z, and `radial_falloff` by the distance or the angle from z.
            side: it acts on "both" sides of its plane, or only "above" or "below" it.
            drag, damping: in N s/m, against v. `drag` fades with f, and `damping` is whole wherever the field reaches.
            seed: of the turbulence.
        """
        self.fields = (*self.fields, ForceField(kind=kind, strength=strength, **settings))
