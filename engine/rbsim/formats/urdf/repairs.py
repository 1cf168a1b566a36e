"""Giving links a mass and an inertia that can be simulated."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...errors import ModelWarning
from ...model.mass import POINT_INERTIA, BodyMasses, MassProperties, impossible_inertia
from ...spec.bodies import DEFAULT_DENSITY, Body
from ...spec.joints import Free
from ...spec.shapes import Sphere
from .values import Notes

# Of a moving link that has nothing to go by, in kg.
TOKEN_MASS = 0.001
# A repaired link is at least this thick, as a share of its largest second moment.
THINNEST = 1e-3


def lacking_mass(bodies: Sequence[Body]) -> list[str]:
    """The links without mass that float, or that move and carry none. Parents come first in `bodies`."""
    loaded: set[str | None] = set()
    for body in reversed(bodies):
        if body.mass or body.name in loaded:
            loaded |= {body.name, body.parent}
    return [
        group[0].name
        for group in _welded_groups(bodies)
        if group[0].name not in loaded
        or (isinstance(group[0].joint, Free) and not any(body.mass for body in group))
    ]


def repaired(bodies: Sequence[Body], found: list[ModelWarning]) -> list[Body]:
    """The bodies with missing masses and missing or impossible inertias mended.

    Links that are welded together move as one, so a frame without mass on a link with mass is left alone.
    """
    mended = {body.name: body for body in bodies}

    def mend(name: str, flaw: str, source: str, matter: MassProperties) -> None:
        mended[name] = replace(
            mended[name], mass=matter.mass, center_of_mass=matter.center_of_mass, inertia=matter.inertia
        )
        Notes(found, f"Link {name!r}", name).repaired(f"{flaw}. It was given {source}.")

    for group in _welded_groups(bodies):
        heavy = [body for body in group if body.mass]
        for body in () if heavy else group:
            if matter := _from_shapes(body, None):
                source = f"{matter.mass:.5g} kg, from its shapes at {DEFAULT_DENSITY:g} kg/m^3"
                mend(body.name, "has no mass", source, matter)
        for body in heavy if all(map(_is_point, heavy)) else ():
            matter = _from_shapes(body, body.mass)
            source = "that of its shapes" if matter else "that of a ball of water of its mass"
            mend(body.name, "has no inertia", source, matter or _ball(body, body.mass or 0.0))
    for name in lacking_mass(list(mended.values())):
        mend(name, "has no mass and no shape", f"{TOKEN_MASS:g} kg", _ball(mended[name], TOKEN_MASS))
    for name, body in mended.items():
        if body.inertia is not None and impossible_inertia(name, np.array(body.inertia)):
            matter = _nearest_possible(body)
            source = "principal moments {:.4g}, {:.4g} and {:.4g}".format(*matter.principal_moments)
            mend(name, "has an inertia that no real object has", source, matter)
    return list(mended.values())


def _welded_groups(bodies: Sequence[Body]) -> list[list[Body]]:
    """The groups of bodies that are welded together and move."""
    groups: dict[str | None, list[Body]] = {}
    for body in bodies:
        if body.joint.nv or body.parent in groups:
            groups[body.name] = [] if body.joint.nv else groups[body.parent]
            groups[body.name].append(body)
    return [groups[body.name] for body in bodies if body.joint.nv]


def _is_point(body: Body) -> bool:
    return bool(np.abs(np.array(body.inertia)).max() <= POINT_INERTIA * (body.mass or 0.0))


def _from_shapes(body: Body, mass: float | None) -> MassProperties | None:
    solids = [shape for shape in body.shapes if not shape.decorative]
    shapes = solids or [replace(shape, decorative=False) for shape in body.shapes]
    center = body.center_of_mass if mass else None
    matter = BodyMasses().of(
        Body(name=body.name, shapes=shapes, mass=mass, center_of_mass=center), matters=False
    )
    return matter if matter.volume else None


def _ball(body: Body, mass: float) -> MassProperties:
    ball = Sphere(max(mass / DEFAULT_DENSITY * 0.75 / math.pi, 1e-27) ** (1 / 3))
    return BodyMasses().of(
        Body(name=body.name, shapes=[ball], mass=mass, center_of_mass=body.center_of_mass), False
    )


def _nearest_possible(body: Body) -> MassProperties:
    """A body's mass properties with the nearest possible inertia.

    An inertia is possible when the second moments of its mass, trace / 2 - I, are not negative.
    """
    moments, axes = np.linalg.eigh(np.array(body.inertia))
    spread = np.maximum(moments.sum() / 2 - moments, THINNEST * np.abs(moments).max())
    inertia = axes @ np.diag(spread.sum() - spread) @ axes.T
    return MassProperties(body.mass or 0.0, np.array(body.center_of_mass), inertia, 0.0)
