"""Setting aside what a bake replaces, and putting it back.

The user's transform curves never leave their action. They are pointed at the channels of the backup, so that
every handle and modifier survives, and they go on giving the start pose.
"""

from __future__ import annotations

import re

import bpy
from mathutils import Matrix

from ..blender import fcurves
from ..blender.owners import path_in
from ..blender.reset import reset
from ..blender.transform_channels import BONE_PATHS, PATHS, SCALE_PATHS, Channels

PARKED = "rbsim.backup."
# At the end of an object's or a bone's data path.
_PARKING = re.compile(rf"{re.escape(PARKED)}(?=\w+$)")


def claim_action(obj: bpy.types.Object) -> None:
    """Leave an object with an action of its own, to which baked curves can be added."""
    backup, action = obj.rbsim.backup, fcurves.action_of(obj)
    if backup.has_curves:
        return
    backup.has_curves, backup.made_action = True, action is None
    if action is None:
        fcurves.assign(obj, bpy.data.actions.new(f"{obj.name} Bake"))
    elif fcurves.is_shared(action):
        backup.shared_action = action
        fcurves.assign(obj, action.copy())


def set_aside(obj: bpy.types.Object, start: Channels) -> None:
    """Leave an unbaked object with an action of its own that has no transform curves."""
    backup = obj.rbsim.backup
    start.write(backup)
    backup.parent_inverse, backup.is_baked = start.parent_inverse.ravel(), True
    claim_action(obj)
    for curve in fcurves.curves_of(obj):
        if curve.data_path in PATHS:
            backup.holds_scale |= curve.data_path in SCALE_PATHS
            curve.data_path = PARKED + curve.data_path


def set_bone_aside(bone: bpy.types.PoseBone, start: Channels) -> None:
    """Leave an unbaked bone with no transform curves, in an action that is its armature's own."""
    armature, kept = fcurves.animated_by(bone), bone.rbsim.backup
    kept.is_baked, kept.rotation_mode = True, start.rotation_mode
    for path in BONE_PATHS:
        setattr(kept, path, start.values[path])
    claim_action(armature)
    replaced = {path_in(bone, path): path_in(bone, PARKED + path) for path in BONE_PATHS}
    for curve in fcurves.curves_of(armature):
        if curve.data_path in replaced:
            curve.data_path = replaced[curve.data_path]


def restore(obj: bpy.types.Object) -> None:
    """Undo the bake of an object that has baked curves."""
    backup, start = obj.rbsim.backup, Channels.unbaked(obj)
    action = fcurves.action_of(obj)
    if action and any(fcurves.is_baked(c) or _PARKING.search(c.data_path) for c in fcurves.curves_of(obj)):
        # A duplicate of a baked object can share its action.
        action = fcurves.unshare(obj)
        fcurves.remove_baked(obj)
        _unpark(obj)
        _release(obj, action)
    start.write(obj)
    for bone in obj.pose.bones if obj.pose else ():
        _restore_bone(bone)
    if backup.holds_parent_inverse:
        obj.matrix_parent_inverse = Matrix(start.parent_inverse.tolist())
    backup.shared_action = None
    obj.rbsim.property_unset("backup")
    reset(obj.rbsim.output)
    obj.update_tag(refresh={"OBJECT", "TIME"})


def _restore_bone(bone: bpy.types.PoseBone) -> None:
    if (kept := bone.rbsim.backup).is_baked:
        for path in ("rotation_mode", *BONE_PATHS):
            setattr(bone, path, getattr(kept, path))
        bone.rbsim.property_unset("backup")
    if bone.rbsim.is_property_set("output"):
        reset(bone.rbsim.output)


def _unpark(obj: bpy.types.Object) -> None:
    """Point the curves that were set aside at their own channels again.

    Where the user has keyed a channel since, the newer curve keeps it and the older one stays aside.
    """
    found = fcurves.curves_of(obj)
    taken = {(curve.data_path, curve.array_index) for curve in found}
    for curve in reversed(found):
        channel = (_PARKING.sub("", curve.data_path), curve.array_index)
        if channel not in taken:
            curve.data_path, curve.is_valid = channel[0], True
            taken.add(channel)


def _release(obj: bpy.types.Object, action: bpy.types.Action) -> None:
    """Drop the action that the bake brought, unless the user has put something of their own in it."""
    backup = obj.rbsim.backup
    if backup.shared_action and _contents(backup.shared_action) == _contents(action):
        fcurves.assign(obj, backup.shared_action)
        bpy.data.actions.remove(action)
    elif backup.made_action and not fcurves.all_curves(action):
        obj.animation_data.action = None
        bpy.data.actions.remove(action)
        if not (obj.animation_data.drivers or obj.animation_data.nla_tracks):
            obj.animation_data_clear()


def _contents(action: bpy.types.Action) -> list[object]:
    return [
        (_state(curve), [_state(part) for part in (*curve.keyframe_points, *curve.modifiers)])
        for curve in fcurves.all_curves(action)
    ]


def _state(struct: bpy.types.bpy_struct) -> list[object]:
    """Its plain editable values, apart from what is selected."""
    return [
        tuple(getattr(struct, name)) if getattr(field, "is_array", False) else getattr(struct, name)
        for name, field in struct.bl_rna.properties.items()
        if field.type not in ("POINTER", "COLLECTION") and not name.startswith("select")
    ]
