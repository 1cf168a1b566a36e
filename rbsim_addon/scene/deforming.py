"""Which parts of bodies change their shape or their place on the body, and filming those that a run can follow."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import fcurves, messages, modifiers
from ..blender.bulk_values import rows_of
from ..blender.transform_channels import KEYABLE_PATHS, SCALE_PATHS
from . import bake_record, hierarchy, presence, skeleton
from .footage import Footage
from .timeline import can_move
from .unbaked_poses import Poses

_SURFACES = ("MESH", "CURVE", "SURFACE", "FONT")


def is_followed(part: bpy.types.Object) -> bool:
    """Whether it may change, collides as it is drawn, and owes nothing to the simulation."""
    if not (part.modifiers or part.animation_data or part.parent or getattr(part.data, "shape_keys", None)):
        return False
    settings, body = part.rbsim, hierarchy.body_of(part)
    if body is None or hierarchy.can_be_pushed(part) or part.type not in _SURFACES or part.is_instancer:
        return False
    is_drawn = (
        settings.use_shape
        and settings.shape == "MESH"
        and settings.collision in ("AUTO", "PARTS", "TRIANGLES")
    )
    return bool(
        is_drawn
        and body.rbsim.collides
        and not (hierarchy.is_emitter(body) or hierarchy.rotor_of(part) or skeleton.carrier_of(part))
        and (deforms(part) or moves_on_its_body(part) or has_changing_scale(body))
        and not any(map(hierarchy.can_be_pushed, modifiers.operands(part)))
    )


def order(footage: Footage, part: Any, metres: float) -> None:
    """Have its vertices filmed in its body's frame, in metres. Shots that are alike are one array."""
    body, kept = hierarchy.body_of(part), [np.zeros((0, 3), np.float32)]

    def camera(depsgraph: bpy.types.Depsgraph) -> Any:
        evaluated, poses = part.evaluated_get(depsgraph), Poses(depsgraph)
        mesh = evaluated.data if part.type == "MESH" else evaluated.to_mesh()
        vertices = rows_of(mesh.vertices, "co", 3) if mesh else kept[0]
        evaluated.to_mesh_clear()
        place = (np.linalg.inv(poses[body].rigid) @ poses[part].world * metres).round(9).astype(np.float32)
        if not np.array_equal(shot := vertices @ place[:3, :3].T + place[:3, 3], kept[-1]):
            kept.append(shot)
        if len(kept) * len(shot) > 0.95 * rbsim.MOST_DEFORMED_POINTS:
            raise messages.refusal(
                part,
                f"is past the limit of {0.95 * rbsim.MOST_DEFORMED_POINTS // 4:,.0f} for vertices times the frames in "
                "which they move. Set its Mesh to Deforming Modifiers, use a simpler copy, or shorten the range.",
            )
        return kept[-1]

    if not footage.has(subject_of(part)):
        footage.order([subject_of(part)], camera)


def subject_of(part: bpy.types.Object) -> tuple[bpy.types.Object, str]:
    return part, "vertices"


def deforms(obj: bpy.types.Object) -> bool:
    if modifiers.changes_by_itself(obj):
        return True
    shown = presence.shown_collection(obj)
    if shown and any(_changes_place(each) or modifiers.changes_by_itself(each) for each in shown.all_objects):
        return True
    own = set(hierarchy.lineage(obj))
    for operand in modifiers.operands(obj) if obj.modifiers else ():
        # What carries both does not move one against the other.
        apart = own.symmetric_difference(hierarchy.lineage(operand))
        is_posed = operand.pose and fcurves.changing_paths(operand, "pose.")
        if is_posed or modifiers.changes_by_itself(operand):
            return True
        if any(hierarchy.moves(link) or _changes_place(link) for link in apart):
            return True
    return False


def moves_on_its_body(part: bpy.types.Object) -> bool:
    for link in hierarchy.lineage(part):
        if link.rbsim.enabled or link.parent_type == "BONE":
            return _changes_place(link) and not link.rbsim.enabled
        if _changes_place(link):
            return True
    return False


def _changes_place(obj: bpy.types.Object) -> bool:
    """Whether its own keys, drivers or constraints move it on its parent."""
    if obj.rbsim.backup.is_baked and not obj.rbsim.enabled:
        # It was a body, and this bake takes those keys away.
        return any(
            fcurves.changes(curve) for path, curve in bake_record.unbaked_curves(obj) if path in KEYABLE_PATHS
        )
    is_constrained = any(getattr(constraint, "target", None) for constraint in obj.constraints)
    return can_move(obj) and (is_constrained or not fcurves.changing_paths(obj).isdisjoint(KEYABLE_PATHS))


def has_changing_scale(obj: bpy.types.Object) -> bool:
    own = {path for path, curve in bake_record.unbaked_curves(obj) if fcurves.changes(curve)}
    return not (own | fcurves.changing_paths(obj, SCALE_PATHS)).isdisjoint(SCALE_PATHS)
