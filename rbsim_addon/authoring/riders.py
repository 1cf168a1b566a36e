"""The bones that a rig would leave behind when its limbs fall: a face, fingers, or the twisting parts of an arm."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy

from ..blender import fcurves, messages
from ..scene import rigging, silencing
from .anatomy import Anatomy

Bone = bpy.types.PoseBone
_LOOKING = ("DAMPED_TRACK", "TRACK_TO", "LOCKED_TRACK")


def riders_of(armature: Any, anatomy: Anatomy) -> dict[Bone, Bone]:
    """The fewest bones that must be keyed to go with a limb, each with that limb. None is a control."""
    followers, limbs = _Followers(armature, anatomy), anatomy.limbs
    over_limbs = {link for limb in limbs for link in limb.parent_recursive}
    keyed = {
        curve.data_path.partition("].")[0] + "]"
        for curve in (*fcurves.curves_of(armature), *fcurves.curves_in_strips(armature))
    }

    def is_control(bone: Bone) -> bool:
        return not bone.bone.use_deform and bool(bone.custom_shape or bone.path_from_id() in keyed)

    for bone, holding in sorted(_seen(armature).items(), key=lambda item: len(item[0].parent_recursive)):
        limb = anatomy.limb_of(bone)
        # A control that is simulated moves the rig as its maker meant.
        if limb is None or bone in limbs or (limb.custom_shape and not limb.bone.use_deform):
            continue
        if bone in over_limbs and limb in bone.parent_recursive:
            followers.riders[bone] = limb
        # Keying what a whole face hangs from spares keying each of its bones.
        above = (
            link
            for link in reversed(bone.parent_recursive)
            if not (link in over_limbs or link.bone.use_connect)
        )
        top = next(
            (
                link
                for link in above
                if anatomy.limb_of(link) == limb and link not in limbs and not is_control(link)
            ),
            bone,
        )
        for link in (top, bone):
            if followers.limb_of(bone) != limb and followers.limb_of(link) != limb and not is_control(link):
                followers.riders[link] = limb
        if holding and followers.limb_of(bone) != limb:
            messages.warn(
                holding, f"is on the control {bone.name!r}, which stays animated. Parent it to {limb.name!r}."
            )
    return followers.riders


def _seen(armature: Any) -> dict[Bone, bpy.types.Object | None]:
    """The bones that shape a skin or carry an object, each with such an object."""
    bones = armature.pose.bones
    found: dict[Bone, bpy.types.Object | None] = {bone: None for bone in bones if bone.bone.use_deform}
    for bone in [bone.bone for bone in found if bone.bone.bbone_segments > 1]:
        handles = filter(None, (bone.bbone_custom_handle_start, bone.bbone_custom_handle_end))
        found |= {bones[handle.name]: None for handle in handles}
    on_bones = (obj for obj in armature.children if obj.parent_type == "BONE" and obj.parent_bone in bones)
    return found | {bones[obj.parent_bone]: obj for obj in on_bones}


class _Followers:
    """Which limb a bone goes with when Blender evaluates it, given the `riders` so far."""

    def __init__(self, armature: Any, anatomy: Anatomy) -> None:
        self._armature, self._limbs, self._chains = (
            armature,
            anatomy.limbs,
            list(rigging.ik_chains(armature.pose.bones)),
        )
        self.riders: dict[Bone, Bone] = {}

    def limb_of(self, bone: Bone | None, asking: tuple[Bone, ...] = ()) -> Bone | None:
        if bone is None or bone in self._limbs or bone in self.riders:
            return self.riders.get(bone, bone) if bone else None
        if bone in asking or not bone.bone.use_inherit_rotation:
            return None
        limb = self.limb_of(bone.parent, asking := (*asking, bone))
        return limb if limb and all(self.limb_of(aim, asking) for aim in self._aims(bone)) else None

    def _aims(self, bone: Bone) -> Iterator[Bone | None]:
        """The bones whose places its constraints go by. None stands for anything else."""
        reaching = (constraint for constraint, chain in self._chains if bone in chain)
        for constraint in (*silencing.active_constraints(bone), *reaching):
            for aim in getattr(constraint, "targets", [constraint]):
                target = getattr(aim, "target", None)
                if target == self._armature and not constraint.target_space.startswith("LOCAL"):
                    yield target.pose.bones.get(getattr(aim, "subtarget", ""))
                elif target not in (None, self._armature) and constraint.type not in _LOOKING:
                    yield None
