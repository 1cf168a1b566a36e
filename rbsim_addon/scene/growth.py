"""How far a mechanism has been scaled since its lengths were set. Its anchors, points and travel go with it.

Scaling one mesh only reshapes it. So a body grows with its Empty, or if it has geometry, with what it hangs from.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ..blender.owners import Owner
from ..blender.transform_channels import Channels
from ..blender.units import Array, Units, typed, typed_vector
from . import hierarchy

# The scales of an object's mount and of the object itself, as linear maps to the world.
Known = dict[bpy.types.Object, tuple[Array, Array]]


def of(owner: Owner | None, known: Known | None = None) -> float:
    """The factor for the lengths in an owner's settings. `known` saves work over many owners."""
    if not isinstance(owner, bpy.types.Object) or not (size := owner.rbsim.size).is_noted:
        return 1.0
    known = {} if known is None else known
    mount, world = map(_stretches, _scales(owner, known))
    by_scale = _even_ratio(world, size.world)
    if owner.type == "EMPTY":
        # Applying its scale moves that into its display size and its meshes.
        applied = by_scale * owner.empty_display_size / size.display
        factor = applied if applied != by_scale and _is_near(applied, _by_mesh(owner, known)) else by_scale
    elif owner.parent is None or not size.had_parent:
        factor = 1.0
    else:
        factor = float(np.median([1, _even_ratio(mount, size.mount), by_scale]))
        by_mesh = _by_mesh(owner, known)
        if _is_near(by_mesh, _mesh_ratio(owner.parent, size.parent_mesh, known)):
            factor = by_mesh
    return 1.0 if _is_near(factor, 1) else float(f"{factor:.6g}")


def of_joint(owner: Owner, known: Known | None = None) -> float:
    """The factor for the values of its joint."""
    return of(owner, known) if owner.rbsim.joint == "PRISMATIC" else 1.0


def point(stored: Any, factor: float, units: Units) -> Array:
    """A point in a body's settings, in metres."""
    return typed_vector(stored) * (units.metres * factor)


def on_new_length(settings: bpy.types.PropertyGroup) -> None:
    obj = settings.id_data
    if isinstance(obj, bpy.types.Object):
        size = obj.rbsim.size
        if not size.is_noted or (obj.parent and obj.type != "EMPTY" and not size.had_parent):
            note(obj, obj.children if obj.type == "EMPTY" else (), {})


def note(obj: bpy.types.Object, children: Iterable[bpy.types.Object], known: Known) -> None:
    """Take the object's present size for the one that its lengths are meant for."""
    size, mesh = obj.rbsim.size, next((part for part in (obj, *children) if part.type == "MESH"), None)
    size.mount, size.world = map(_stretches, _scales(obj, known))
    size.is_noted, size.had_parent, size.display = True, obj.parent is not None, obj.empty_display_size
    size.part, size.mesh = (mesh.name if mesh not in (None, obj) else ""), _mesh_size(mesh, known)
    size.parent_mesh = _mesh_size(obj.parent, known)


def _scales(obj: bpy.types.Object, known: Known) -> tuple[Array, Array]:
    unknown = []
    for link in hierarchy.lineage(obj):
        if link in known:
            break
        unknown.append(link)
    for link in reversed(unknown):
        channels = Channels.unbaked(link)
        mount = known[link.parent][1] @ channels.parent_inverse[:3, :3] if link.parent else np.eye(3)
        is_even = np.ptp(scale := channels.scale) == 0 and not link.parent
        known[link] = mount, mount * scale if is_even else mount @ (channels.rotation * scale)
    return known[obj]


def _stretches(linear: Array) -> list[float]:
    return np.linalg.svd(linear, compute_uv=False).tolist() if np.isfinite(linear).all() else [0.0] * 3


def _even_ratio(now: list[float], then: Any) -> float:
    """By how much it has been scaled, or 1 if that was not even."""
    ratios = [new / old for new, old in zip(now, then, strict=True) if new and old]
    return ratios[0] if len(ratios) == 3 and _is_near(min(ratios), max(ratios)) else 1.0


def _by_mesh(obj: bpy.types.Object, known: Known) -> float:
    size = obj.rbsim.size
    return _mesh_ratio(bpy.data.objects.get(size.part) if size.part else obj, size.mesh, known)


def _mesh_ratio(obj: bpy.types.Object | None, then: float, known: Known) -> float:
    return _mesh_size(obj, known) / typed(then) if then else math.nan


def _mesh_size(obj: Any, known: Known) -> float:
    """The distance in the world between the first and the last vertex of a mesh, or 0."""
    if obj is None or obj.type != "MESH" or not obj.data.vertices:
        return 0.0
    return float(
        np.linalg.norm(_scales(obj, known)[1] @ (obj.data.vertices[-1].co - obj.data.vertices[0].co))
    )


def _is_near(one: float, other: float) -> bool:
    return one > 0 and math.isclose(one, other, rel_tol=1e-4)
