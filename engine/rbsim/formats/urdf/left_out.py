"""Naming all that an export leaves out.

Only what the file keeps is listed here. Any other setting that is not at its default is named, and so is any other kind
of part, so one that is added later cannot be dropped without a word.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import MISSING, fields
from typing import Any

import numpy as np

from ...errors import ModelWarning, WarningCode
from ...model.model import Spec
from ...spec.bodies import Body
from ...spec.joints import Fixed, Free, Helical, Planar, Prismatic, Revolute, Spherical
from ...spec.machines import Coupling, Motor
from ...spec.shapes import Box, Capsule, Cylinder, Mesh, Plane, Sphere
from .values import SURFACE

_OF_SHAPES = ("position", "orientation", "color", "decorative", "visible", "name")
_OF_ONE_FREEDOM = ("name", "axis", "start", "limits", "damping", "friction", "max_effort", "max_speed")
_OF_MASS = ("mass", "density", "center_of_mass", "inertia")
_KEPT: dict[type, tuple[str, ...]] = {
    Spec: ("name", "duration", "bodies", "parts", "single", "exclusions", "instances"),
    Body: (
        "name",
        "parent",
        "position",
        "orientation",
        "joint",
        "shapes",
        "collides",
        "collision_groups",
        *_OF_MASS,
        *SURFACE,
    ),
    Fixed: ("name",),
    Free: ("name",),
    Planar: ("name", "axis"),
    Spherical: ("name", "anchor", "damping"),
    Prismatic: _OF_ONE_FREEDOM,
    Revolute: (*_OF_ONE_FREEDOM, "anchor"),
    Helical: (*_OF_ONE_FREEDOM, "anchor", "pitch"),
    Box: (*_OF_SHAPES, "size"),
    Sphere: (*_OF_SHAPES, "radius"),
    Cylinder: (*_OF_SHAPES, "radius", "length"),
    Capsule: (*_OF_SHAPES, "radius", "length"),
    Mesh: (*_OF_SHAPES, "vertices", "triangles", "collision"),
    Coupling: ("body", "other", "ratio"),
}


def left_out(spec: Spec, written: Collection[str]) -> Iterator[ModelWarning]:
    """The warnings for an export of those bodies of a Spec."""
    for words, body in (*_of_scene(spec), *_of_bodies(spec, written), *_of_parts(spec, written)):
        yield ModelWarning(words, body, code=WarningCode.NOT_EXPORTED)


def _is_default(value: object, default: object) -> bool:
    if isinstance(value, tuple) and isinstance(default, tuple) and len(value) == len(default):
        return all(map(_is_default, value, default))
    if isinstance(value, float) and isinstance(default, float):
        # Blender's numbers have seven digits.
        return bool(np.isclose(value, default, rtol=1e-7, atol=0))
    return type(value) is type(default) and bool(np.all(value == default))


def _unsaid(thing: Any, defaults: dict[str, Any] | None = None) -> str:
    """The settings of a thing that are neither kept nor at their defaults, in words."""
    kept = next((_KEPT[kind] for kind in type(thing).__mro__ if kind in _KEPT), ())
    if defaults is None:
        defaults = {
            it.name: it.default if it.default_factory is MISSING else it.default_factory()
            for it in fields(thing)
        }
    lost = [
        key.strip("_").replace("_", " ")
        for key, default in defaults.items()
        if key.strip("_") not in kept and not _is_default(getattr(thing, key), default)
    ]
    return " and ".join(lost)


def _sentence(subject: str, lost: str) -> str:
    return f"{subject} {lost}, which URDF cannot say, so that is left out."


def _of_scene(spec: Spec) -> Iterator[tuple[str, str | None]]:
    plain = Spec()
    if lost := _unsaid(spec, {key: getattr(plain, key, MISSING) for key in vars(spec)}):
        yield _sentence("The scene has its own", lost), None


def _of_bodies(spec: Spec, written: Collection[str]) -> Iterator[tuple[str, str | None]]:
    for body in (spec.bodies[name] for name in written):
        title = f"Body {body.name!r} has"
        found = {f"{title} a": _unsaid(body), f"{title} a joint with": _unsaid(body.joint)}
        for shape in body.shapes:
            if isinstance(shape, Plane):
                yield (
                    f"{title} an endless plane, which URDF cannot say, so it is left out. Use a box.",
                    body.name,
                )
            elif not shape.visible and (shape.decorative or not body.collides):
                yield f"{title} a shape that is neither visible nor collides, so it is left out.", body.name
            elif lost := _unsaid(shape):
                yield _sentence(f"{title} a shape with", lost), body.name
        yield from ((_sentence(subject, lost), body.name) for subject, lost in found.items() if lost)


def _of_parts(spec: Spec, written: Collection[str]) -> Iterator[tuple[str, str | None]]:
    driven = []
    for part in spec.parts:
        inside = [name in written for name in part.bodies]
        if all(inside) and isinstance(part, Motor):
            driven.append(part.body)
        elif all(inside) and isinstance(part, Coupling):
            if lost := _unsaid(part):
                yield _sentence(f"{part.title} has", lost), part.body
        elif any(inside):
            yield f"{part.title} is left out, since URDF cannot say it.", part.body
    if driven:
        names = ", ".join(map(repr, driven))
        yield f"Of the motors on {names}, URDF keeps only the limits, as their joints' ratings.", driven[0]
