"""What moves an armature's bones besides their own keys, and which bones a bake must key to overrule that."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, cast

import bpy

from ..blender import fcurves, matrices, messages
from ..blender.owners import hung_from
from . import bake_record, hierarchy, keyability, physics_shares, silencing
from .skeleton import lineage

Bone = bpy.types.PoseBone


def inherits_plainly(bone: Bone) -> bool:
    data = bone.bone
    return data.use_local_location and (
        not bone.parent or (data.use_inherit_rotation and data.inherit_scale == "FULL")
    )


def is_rigged(armature: Any) -> bool:
    """Whether it takes Blender to tell where its bones are, or to show them there."""
    animation, bones = armature.animation_data, armature.pose.bones
    if any(is_steered(bone) or bone.rbsim.backup.is_posed or _is_uneven(bone) for bone in bones):
        return True
    if armature.data.pose_position == "REST" or any(
        physics_shares.is_shared(bone) for bone in bones if bone.rbsim.enabled
    ):
        return True
    return bool(animation) and bool(
        fcurves.strips_of(armature)
        or keyability.is_blended(animation)
        or any(
            path.endswith("].scale") and fcurves.changes(curve)
            for path, curve in bake_record.unbaked_curves(armature)
        )
    )


def is_steered(bone: Bone) -> bool:
    """Whether it stands otherwise than its channels put it on its parent."""
    return bool(
        bone.rbsim.hangs_from
        or silencing.active_constraints(bone)
        or not inherits_plainly(bone)
        or silencing.drivers_on(bone)
    )


def ignores_its_channels(bone: Bone) -> bool:
    """Whether a constraint replaces all that they say, as on the deforming bones of most control rigs."""
    return any(
        each.type == "COPY_TRANSFORMS"
        and each.target
        and (each.mix_mode, each.influence) == ("REPLACE", 1)
        and each.owner_space in ("WORLD", "POSE")
        and not fcurves.animating(each.id_data, each.path_from_id("influence"))
        for each in cast(list[Any], silencing.active_constraints(bone))
    )


def can_widen(bone: Any) -> bool:
    """Whether it is a bendy bone whose scale at its ends is free for a bake to key."""
    obj, paths = bone.id_data, [bone.path_from_id(path) for path in bake_record.WIDTHS]
    is_free = all(
        obj.path_resolve(path)[:] == (1, 1, 1) and not fcurves.animating(obj, path) for path in paths
    )
    return bool(bone.bone.bbone_segments > 1 and (is_free or bone.rbsim.backup.holds_widths))


def ik_chains(bones: Iterable[Bone]) -> Iterator[tuple[Any, list[Bone]]]:
    """Each IK constraint, with the bone that has it and all that it turns."""
    for tip in bones:
        for each in silencing.active_constraints(tip):
            if each.type in ("IK", "SPLINE_IK"):
                count = getattr(each, "chain_count", 0)
                yield (
                    each,
                    [tip, *tip.parent_recursive][
                        : count + (not getattr(each, "use_tail", True)) if count else None
                    ],
                )


def keyed_bones(armature: Any) -> list[Bone]:
    """The bodies that move, and all other bones that would not go with them by themselves. Parents come first."""
    bones = armature.pose.bones
    found = {
        bone
        for bone in bones
        if (bone.rbsim.enabled and hierarchy.moves(bone))
        or (bone.rbsim.hangs_from and any(map(hierarchy.moves, lineage(bone))))
    }
    chains, count = [chain for _, chain in ik_chains(bones)], 0
    while count != (count := len(found)):
        found = found.union(*(chain for chain in chains if not found.isdisjoint(chain)))
        # Keys are relative to a parent, so where that will be must be known.
        above = {link for bone in found for link in bone.parent_recursive} - found
        found |= {
            link
            for link in above
            if not found.isdisjoint(link.parent_recursive)
            and (is_steered(link) or any(link in chain for chain in chains))
        }
    return sorted(found, key=lambda bone: (len(bone.parent_recursive), bone.name))


def check_hanging(armature: Any) -> None:
    for bone in armature.pose.bones:
        if (name := bone.rbsim.hangs_from) and name not in armature.pose.bones:
            raise messages.refusal(
                bone, f"hangs from the bone {name!r}, which is gone or renamed. Choose it again."
            )
        if name and bone in lineage(hung_from(bone)):
            raise messages.refusal(
                bone, f"hangs from the bone {name!r}, which hangs from it. Choose another."
            )


def _is_uneven(bone: Any) -> bool:
    return bool(max(bone.scale) - min(bone.scale) > matrices.ROUND_OFF / 10 * abs(max(bone.scale)))
