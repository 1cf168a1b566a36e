"""Where the bones of an armature stand without their bake, at the start and at any frame."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any, cast

import bpy
import numpy as np

import rbsim

from ..blender import matrices, messages, sampling
from ..blender.owners import ancestry, is_bone
from ..blender.transform_channels import Channel, Channels
from ..blender.units import Array, Units, typed_vector
from . import bake_record, hierarchy
from .unbaked_poses import Pose


def bodies_in(obj: bpy.types.Object) -> list[bpy.types.PoseBone]:
    """The object's bones that are bodies, parents before their children."""
    found = [bone for bone in obj.pose.bones if bone.rbsim.enabled] if obj.pose else []
    return sorted(found, key=lambda bone: len(list(lineage(bone))))


def is_simulated(obj: bpy.types.Object) -> bool:
    """Whether it is in a body, or has bones that are bodies."""
    return hierarchy.is_in_body(obj) or bool(bodies_in(obj))


def lineage(bone: bpy.types.PoseBone | None) -> Iterator[bpy.types.PoseBone]:
    """The bone and those that it hangs from."""
    return cast(Iterator[bpy.types.PoseBone], itertools.takewhile(is_bone, ancestry(bone)))


def body_of(bone: bpy.types.PoseBone | None) -> bpy.types.PoseBone | None:
    return next((link for link in lineage(bone) if link.rbsim.enabled), None)


def body_under(obj: bpy.types.Object) -> bpy.types.PoseBone | None:
    """The body that the object itself is parented to, if that is a bone."""
    is_on_bone = obj.parent_type == "BONE" and obj.parent is not None and obj.parent.pose is not None
    return body_of(obj.parent.pose.bones.get(obj.parent_bone)) if is_on_bone else None


def carrier_of(obj: bpy.types.Object) -> bpy.types.PoseBone | None:
    """The bone that the object is a part of, unless it is or rides on a nearer body."""
    for link in hierarchy.lineage(obj):
        if link.rbsim.enabled:
            break
        if bone := body_under(link):
            return bone
    return None


def skins_of(armature: bpy.types.Object, objects: Iterable[Any]) -> list[bpy.types.Object]:
    """The solid meshes that it deforms."""
    meshes = (obj for obj in objects if obj.type == "MESH" and obj.rbsim.use_shape)
    return sorted((obj for obj in meshes if obj.find_armature() == armature), key=hierarchy.rank)


def shaping_skins(objects: Collection[bpy.types.Object]) -> list[bpy.types.Object]:
    """Those that give bones their shapes."""
    armatures = (obj for obj in objects if any(bone.rbsim.use_skin for bone in bodies_in(obj)))
    return [skin for armature in armatures for skin in skins_of(armature, objects)]


def own_curves(bone: bpy.types.PoseBone) -> dict[Channel, bpy.types.FCurve]:
    """The user's curves that place and turn a bone. Its scale is taken as it stands."""
    curves = bake_record.curves_of(bone)
    found = curves.own if bone.rbsim.backup.is_baked else curves.playing
    return {channel: curve for channel, curve in found.items() if channel[0] != "scale"}


class Skeleton:
    """The unbaked poses and motion of the bones of an armature that only their own keys move."""

    def __init__(self, pose: Pose, units: Units, is_frozen: bool) -> None:
        """`pose` is the armature's. If it is frozen, bones that are no bodies stay as they are shown."""
        self.pose, self._units, self._is_frozen = pose, units, is_frozen
        self._curves = cache(lambda bone: {} if is_frozen and not bone.rbsim.enabled else own_curves(bone))
        self._start: dict[bpy.types.PoseBone, Pose] = {}

    def start(self, bone: bpy.types.PoseBone) -> Pose:
        if bone not in self._start:
            for link in reversed(
                [link for link in (bone, *bone.parent_recursive) if link not in self._start]
            ):
                self._start[link] = self._start_of(
                    link, self._start[link.parent] if link.parent else self.pose
                )
        return self._start[bone]

    def motion(
        self,
        bone: bpy.types.PoseBone,
        base: bpy.types.PoseBone | None,
        frame: Array,
        span: tuple[float, float],
    ) -> rbsim.Track:
        """Sample a bone's unbaked motion, as a Track with rows of x, y, z in metres and a quaternion.

        Args:
            base: the bone above it that is taken to stay in its start pose; None is the armature.
            frame: the rigid matrix in which the rows are.
        """
        chain = list(itertools.takewhile(lambda link: link != base, lineage(bone)))
        origin = np.linalg.inv(frame) @ (self.start(base) if base else self.pose).world

        def sampler(frames: Array) -> Array:
            found = np.tile(origin, (len(frames), 1, 1))
            for link in reversed(chain):
                found = found @ np.array([self._local(link, at) for at in frames])
            found[:, :3, :3] = matrices.nearest_rotation(found[:, :3, :3])
            return matrices.rows_of_rigid(found, self._units.metres)

        keyed = [curve for link in chain for curve in self._curves(link).values()]
        if self._is_frozen or not keyed:
            return rbsim.Track([0], sampler(np.array([self._units.first_frame])))
        corners = {key.co[0] for curve in keyed for key in curve.keyframe_points}
        return sampling.track_of(sampler, self._units, span, corners, turns=True)

    def without_jumps(self, bone: bpy.types.PoseBone, track: rbsim.Track) -> rbsim.Track:
        """A bone's motion, as far as it can be made fit to follow."""
        return track

    def _start_of(self, bone: bpy.types.PoseBone, above: Pose) -> Pose:
        frame = self._units.first_frame
        world = above.world @ self._local(bone, frame)
        scale = size_of(bone, world)
        channels = Channels.unbaked(bone).keyed(self._curves(bone), frame)
        nearest = matrices.nearest_rotation(world[:3, :3])
        return Pose(channels, above.world @ at_rest(bone, bone.parent), world, nearest, np.full(3, scale))

    def _local(self, bone: bpy.types.PoseBone, frame: float) -> Array:
        """A bone's matrix in its parent's frame, at a frame of the animation."""
        basis = Channels.unbaked(bone).keyed(self._curves(bone), frame).basis
        if bone.bone.use_connect:
            basis[:3, 3] = 0
        return at_rest(bone, bone.parent) @ basis


def size_of(bone: bpy.types.PoseBone, world: Array) -> float:
    """The even scale of a matrix that places a bone."""
    if not (scale := np.isfinite(world).all() and matrices.even_scale(world[:3, :3])) or scale < 0:
        raise messages.refusal(
            bone, "is mirrored or scaled unevenly. Apply the armature's scale, and clear that of its pose."
        )
    return float(scale)


def at_rest(bone: bpy.types.PoseBone, base: bpy.types.PoseBone | None) -> Array:
    """A bone's matrix in the rest pose, in the frame of another or of the armature."""
    own = np.array(bone.bone.matrix_local, dtype=float)
    return (
        own
        if base is None
        else np.asarray(np.linalg.pinv(np.array(base.bone.matrix_local, dtype=float)) @ own)
    )


def tip_of(bone: bpy.types.PoseBone) -> Array:
    """Where its limb ends, in its own frame."""
    if not bone.rbsim.use_tip:
        return np.array([0, bone.bone.length, 0])
    if not any(bone.rbsim.tip):
        raise messages.refusal(bone, "has its tip on its head. Type another, or untick it.")
    return typed_vector(bone.rbsim.tip)
