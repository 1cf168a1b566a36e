"""How far a mechanism has been scaled since its lengths were set. Its anchors, points and travel go with it.

Scaling one mesh only reshapes it. So a body grows with its Empty, or if it has geometry, with what it hangs from.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ..blender.owners import Owner
from ..blender.transform_channels import Channels
from ..blender.units import Array, Units, typed_vector
from . import bake_record, hierarchy

# The unbaked world matrices of an object's mount and of the object itself.
Known = dict[bpy.types.Object, tuple[Array, Array]]


def of(owner: Owner | None, known: Known | None = None) -> float:
    """The factor for the lengths in an owner's settings. `known` saves work over many owners."""
    if not isinstance(owner, bpy.types.Object) or not (size := owner.rbsim.size).is_noted:
        return 1.0
    known = {} if known is None else known
    mount, world = map(_stretches, _places(owner, known))
    by_scale = _even_ratio(world, size.world)
    if owner.type == "EMPTY":
        factor = by_scale
    elif owner.parent and size.had_parent:
        factor = float(np.median([1, _even_ratio(mount, size.mount), by_scale]))
    else:
        return 1.0
    # Applying a scale leaves it only in meshes and display sizes. One of those alone may just have been edited.
    own, *others = (
        now / then if then else math.nan
        for now, then in zip(_measures(owner, known), size.measures, strict=True)
    )
    if not _is_near(own, by_scale) and any(_is_near(own, other) for other in others):
        factor = own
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
    size = obj.rbsim.size
    size.mount, size.world = map(_stretches, _places(obj, known))
    size.is_noted, size.had_parent = True, obj.parent is not None
    size.part = next((part.name for part in children if part.type == "MESH"), "")
    size.measures = _measures(obj, known)


def _places(obj: bpy.types.Object, known: Known) -> tuple[Array, Array]:
    unknown = list(itertools.takewhile(lambda link: link not in known, hierarchy.lineage(obj)))
    for link in reversed(unknown):
        channels = Channels.unbaked(link)
        mount = known[link.parent][1] @ channels.parent_inverse if link.parent else np.eye(4)
        known[link] = mount, mount @ channels.basis
    return known[obj]


def _measures(obj: bpy.types.Object, known: Known) -> list[float]:
    """In the world: its own size, those of its part and its parent, and how far that is. 0 where there is none."""
    parent = obj.parent
    part: Any = bpy.data.objects.get(obj.rbsim.size.part)
    offset = (_places(obj, known)[1] - _places(parent, known)[1])[:3, 3] if parent else 0
    # The display sizes of a whole rig are easily changed together.
    is_telling = parent is not None and "MESH" in (obj.type, parent.type)
    sizes = (_size(each, known) for each in (obj, part, parent if is_telling else None))
    return [*sizes, float(np.linalg.norm(offset))]


def _size(obj: Any, known: Known) -> float:
    if obj is None:
        return 0.0
    linear = _places(obj, known)[1][:3, :3]
    if obj.type == "EMPTY":
        return float(np.linalg.norm(linear) * obj.empty_display_size)
    points = bake_record.landmarks(obj) if obj.type == "MESH" else np.zeros((1, 3))
    return float(np.linalg.norm((points - points[0]) @ linear.T))


def _stretches(place: Array) -> list[float]:
    linear = place[:3, :3]
    return np.linalg.svd(linear, compute_uv=False).tolist() if np.isfinite(linear).all() else [0.0] * 3


def _even_ratio(now: list[float], then: Any) -> float:
    """By how much it has been scaled, or 1 if that was not even."""
    ratios = [new / old for new, old in zip(now, then, strict=True) if new and old]
    return ratios[0] if len(ratios) == 3 and _is_near(min(ratios), max(ratios)) else 1.0


def _is_near(one: float, other: float) -> bool:
    return one > 0 and math.isclose(one, other, rel_tol=1e-4)
