"""Mass, centre and inertia of bodies, from their shapes and what was typed."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import ModelError, ModelWarning, WarningCode
from ..geometry.frames import frame_of, parallel_axis
from ..geometry.mesh_mass import Solid
from ..geometry.surfaces import Surface
from ..spec.bodies import DEFAULT_DENSITY, Body
from ..spec.checks import Array
from ..spec.shapes import Box, Capsule, Cylinder, Mesh, Plane, Shape, Sphere
from ..spec.space import Thruster

# For each kilogram. Less than this is the round-off that CAD programs leave on a point mass.
POINT_INERTIA = 1e-14


@dataclass(frozen=True, eq=False)
class MassProperties:
    """Mass (kg), its centre (m) and the inertia about that centre (kg m^2), in the body's frame.

    `volume` (m^3) is that of the shapes.
    """

    mass: float
    center_of_mass: Array
    inertia: Array
    volume: float

    @property
    def principal_moments(self) -> Array:
        """From the smallest to the largest."""
        return np.linalg.eigvalsh(self.inertia).astype(np.float64)

    @property
    def principal_axes(self) -> Array:
        """A rotation matrix whose columns go with `principal_moments`."""
        axes = np.linalg.eigh(self.inertia)[1]
        return axes * (1, 1, np.sign(np.linalg.det(axes)))


def mass_properties(body: Body) -> MassProperties:
    """The mass properties of one of `Spec.bodies`. Warns where a mesh is not a closed solid."""
    return BodyMasses().of(body, matters=True)


def propellant_of(thruster: Thruster, dry: MassProperties, mass: float) -> Solid:
    """So many kilograms in a thruster's tank, in the frame of the body that holds it."""
    if not isinstance(thruster.tank, Shape):
        center = dry.center_of_mass if thruster.tank is None else np.array(thruster.tank)
        return Solid(mass, center, np.zeros((3, 3)))
    filled = mass_properties(Body(name=thruster.name, shapes=[thruster.tank], mass=mass))
    return Solid(mass, filled.center_of_mass, filled.inertia)


def fuelled(dry: MassProperties, thrusters: Sequence[Thruster]) -> MassProperties:
    """A body with the full tanks of these thrusters."""
    tanks = [
        propellant_of(thruster, dry, thruster.propellant) for thruster in thrusters if thruster.propellant
    ]
    if not tanks:
        return dry
    return MassProperties(
        *Solid.joined([Solid(dry.mass, dry.center_of_mass, dry.inertia), *tanks]), dry.volume
    )


class BodyMasses:
    """Works out mass properties once for all the bodies that have the same shapes and numbers."""

    def __init__(self) -> None:
        self._known: dict[object, tuple[MassProperties, list[tuple[Mesh, str]]]] = {}

    def of(self, body: Body, matters: bool) -> MassProperties:
        """A body's mass properties, as given or from its shapes.

        The mass of a body that is fixed to the world does not matter, so a floor need not be closed.
        """
        key = body.mass, body.density, body.center_of_mass, body.inertia, *map(id, body.shapes)
        if key not in self._known:
            self._known[key] = _mass_and_flaws(body)
        found, flaws = self._known[key]
        all_typed = not (body.mass is None or body.center_of_mass is None or body.inertia is None)
        for mesh, flaw in flaws if matters and body.mass != 0 and not all_typed else ():
            named = f"Mesh {mesh.name!r} of" if mesh.name not in (None, body.name) else "The mesh of"
            message = f"{named} body {body.name!r} {flaw}."
            warnings.warn(ModelWarning(message, body.name, code=WarningCode.MESH_NOT_SOLID), stacklevel=2)
        if body.inertia is not None:
            _check_physical(body.name, found.inertia, found.mass)
        return found


def _mass_and_flaws(body: Body) -> tuple[MassProperties, list[tuple[Mesh, str]]]:
    solids, flaws = [], []
    for shape in body.shapes:
        if shape.decorative or isinstance(shape, Plane):
            continue
        if isinstance(shape, Mesh):
            solid, flaw = Surface.of(shape).solid
            flaws += [(shape, flaw)] if flaw else []
        else:
            solid = _primitive_solid(shape)
        solids.append(solid.placed(frame_of(shape)))
    whole = Solid.joined(solids)
    mass = whole.volume * (body.density or DEFAULT_DENSITY) if body.mass is None else body.mass
    center = whole.center if body.center_of_mass is None else np.array(body.center_of_mass)
    if body.inertia is None:
        inertia = whole.inertia * (mass / whole.volume) if whole.volume else np.zeros((3, 3))
    else:
        inertia = np.array(body.inertia)
    return MassProperties(mass, center, inertia, whole.volume), flaws


def impossible_inertia(body: str, inertia: Array) -> ModelWarning | None:
    least, middle, most = np.linalg.eigvalsh(inertia)
    if least + middle >= most - 1e-6 * abs(most):
        return None
    message = (
        f"Body {body!r} has principal moments {least:.4g}, {middle:.4g} and {most:.4g}, which no real object has: "
        "the two smaller must add up to the largest or more. They are used as given; check its inertia."
    )
    return ModelWarning(message, body, code=WarningCode.IMPOSSIBLE_INERTIA)


def _check_physical(body: str, inertia: Array, mass: float) -> None:
    # Published robots have products of inertia that make a principal moment negative, so that only warns.
    if (least := inertia.diagonal().min()) < -1e-6 * np.abs(inertia).max() - POINT_INERTIA * mass:
        raise ModelError(f"Body {body!r} has a negative moment, {least:.4g}. Check its inertia.", body)
    if warning := impossible_inertia(body, inertia):
        warnings.warn(warning, stacklevel=2)


def _primitive_solid(shape: Shape) -> Solid:
    if isinstance(shape, Box):
        x, y, z = shape.size
        return _centered(x * y * z, (y * y + z * z) / 12, (x * x + z * z) / 12, (x * x + y * y) / 12)
    if isinstance(shape, Sphere):
        return _ball(shape.radius)
    if isinstance(shape, Cylinder):
        return _cylinder(shape.radius, shape.length)
    assert isinstance(shape, Capsule)
    tube, ball = _cylinder(shape.radius, shape.length), _ball(shape.radius)
    # Each half ball moves outwards by half the length; its own centre is 3/8 r from its flat face.
    inner = np.array([0, 0, 3 / 8 * shape.radius])
    moved = parallel_axis(inner + np.array([0, 0, shape.length / 2])) - parallel_axis(inner)
    return Solid(tube.volume + ball.volume, np.zeros(3), tube.inertia + ball.inertia + ball.volume * moved)


def _centered(volume: float, x: float, y: float, z: float) -> Solid:
    """From the squares of its radii of gyration."""
    inertia = np.zeros((3, 3))
    inertia[0, 0], inertia[1, 1], inertia[2, 2] = volume * x, volume * y, volume * z
    return Solid(volume, np.zeros(3), inertia)


def _ball(radius: float) -> Solid:
    return _centered(4 / 3 * math.pi * radius**3, *[0.4 * radius**2] * 3)


def _cylinder(radius: float, length: float) -> Solid:
    across = radius**2 / 4 + length**2 / 12
    return _centered(math.pi * radius**2 * length, across, across, radius**2 / 2)
