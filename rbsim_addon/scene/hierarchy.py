"""Which objects are bodies, which body carries which, and which objects ride along as parts."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator

import bpy

from ..blender.owners import Owner, active_bone, ancestry


def lineage(obj: bpy.types.Object | None) -> Iterator[bpy.types.Object]:
    """The object and its ancestors, nearest first."""
    while obj is not None:
        yield obj
        obj = obj.parent


def body_of(obj: bpy.types.Object | None) -> bpy.types.Object | None:
    """The object itself if it is a body, else the body that it rides on."""
    while obj is not None and not obj.rbsim.enabled:
        obj = obj.parent
    return obj


def body_at(owner: Owner | None) -> Owner | None:
    """The object or bone itself if it is a body, else the nearest one above it that is."""
    return next((link for link in ancestry(owner) if link.rbsim.enabled), None)


def is_in_body(owner: Owner) -> bool:
    return body_at(owner) is not None


def is_baked_with_bodies(owner: Owner) -> bool:
    """Whether a new bake replaces its bake. A rig's bones may have been keyed without being in a body."""
    return is_in_body(owner) or bool(owner.rbsim.backup.is_posed)


def active_body(context: bpy.types.Context) -> Owner | None:
    """The body whose settings the panels show. Outside Pose Mode an armature that is a body goes before its bones."""
    obj = context.object
    bone = active_bone(obj)
    if bone and bone.rbsim.enabled and (obj.mode == "POSE" or not obj.rbsim.enabled):
        return bone  # type: ignore[no-any-return]
    return body_at(obj)


def rotor_of(obj: bpy.types.Object | None) -> bpy.types.Object | None:
    """The object itself if it is a rotor, else the rotor that it is a blade of."""
    owner = next((link for link in lineage(obj) if link.rbsim.rotor.enabled or link.rbsim.enabled), None)
    return owner if owner is not None and owner.rbsim.rotor.enabled else None


def moves(obj: Owner) -> bool:
    """Whether it is a body that a bake keys. A fixed body follows its parent, and an animated one its own keys."""
    settings = obj.rbsim
    if not settings.enabled or (settings.use_animation and not settings.use_handover) or is_emitter(obj):
        return False
    return bool(
        settings.joint != "FIXED"
        or settings.use_break_force
        or settings.use_break_torque
        or settings.use_break_frame
    )


def is_emitter(owner: Owner) -> bool:
    """Whether its instances are bodies. It is then a Fixed body itself."""
    return bool(getattr(owner.rbsim, "use_instances", False) and owner.rbsim.enabled)


def is_fixed(owner: Owner) -> bool:
    """Whether it is a body that only its parent or its own keys move."""
    return is_emitter(owner) or (owner.rbsim.joint == "FIXED" and not moves(owner))


def can_be_pushed(owner: Owner) -> bool:
    """Whether it is, or rides on, a body that a bake moves."""
    return any(map(moves, ancestry(owner)))


def carries_bodies(obj: bpy.types.Object) -> bool:
    """Whether a bake keys it or anything under it."""
    return moves(obj) or any(map(moves, obj.children_recursive))


def rank(obj: bpy.types.Object) -> tuple[int, str]:
    return obj.rbsim.order, obj.name_full


def parts_by_body(objects: Iterable[bpy.types.Object]) -> dict[bpy.types.Object, list[bpy.types.Object]]:
    """Each body's own object and those that ride on it. Parents come before their children."""
    parts = defaultdict(list)
    for obj in sorted(objects, key=rank):
        if body := body_of(obj):
            parts[body].append(obj)
    bodies = sorted(parts, key=rank)
    carried = defaultdict(list)
    for place, body in enumerate(bodies):
        parent = body_of(body.parent)
        carried[parent if parent in parts else None].append(place)
    ready, ordered = carried[None], {}
    while ready:
        body = bodies[heapq.heappop(ready)]
        ordered[body] = parts[body]
        for place in carried[body]:
            heapq.heappush(ready, place)
    return ordered
