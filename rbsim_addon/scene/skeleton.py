"""Where the bones of an armature stand without their bake, at the start and at any frame."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender import matrices, messages, sampling
from ..blender.transform_channels import Channel, Channels
from ..blender.units import Array, Units
from . import bake_record, hierarchy
from .timeline import Timeline
from .unbaked_poses import Pose, active_constraints


def bodies_in(obj: bpy.types.Object) -> list[bpy.types.PoseBone]:
    """The object's bones that are bodies, parents before their children."""
    found = [bone for bone in obj.pose.bones if bone.rbsim.enabled] if obj.pose else []
    return sorted(found, key=lambda bone: len(bone.parent_recursive))


def is_simulated(obj: bpy.types.Object) -> bool:
    """Whether it is in a body, or has bones that are bodies."""
    return hierarchy.is_in_body(obj) or bool(bodies_in(obj))


def lineage(bone: bpy.types.PoseBone | None) -> Iterator[bpy.types.PoseBone]:
    while bone is not None:
        yield bone
        bone = bone.parent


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


def own_curves(bone: bpy.types.PoseBone) -> dict[Channel, bpy.types.FCurve]:
    """The user's curves that place and turn a bone. Its scale is taken as it stands."""
    curves = bake_record.curves_of(bone)
    found = curves.own if bone.rbsim.backup.is_baked else curves.playing
    return {channel: curve for channel, curve in found.items() if channel[0] != "scale"}


class Skeleton:
    """The unbaked poses and motion of one armature's bones.

    Bodies are placed by their own channels. Other bones are read as Blender shows them, with constraints.
    """

    def __init__(
        self,
        armature: bpy.types.Object,
        pose: Pose,
        depsgraph: bpy.types.Depsgraph,
        timeline: Timeline,
        units: Units,
    ) -> None:
        self._armature, self._pose, self._depsgraph = armature, pose, depsgraph
        self._timeline, self._units = timeline, units
        self._keyed = {bone: own_curves(bone) for bone in bodies_in(armature)}
        self._others = {link for bone in self._keyed for link in lineage(bone) if link not in self._keyed}
        self._shown_at = cache(self._shown)
        self._start: dict[bpy.types.PoseBone, Pose] = {}

    def include(self, bone: bpy.types.PoseBone) -> None:
        """Make ready to read a bone that neither is a body nor carries one."""
        if added := {link for link in lineage(bone) if link not in self._keyed} - self._others:
            self._others |= added
            self._shown_at.cache_clear()

    def start(self, bone: bpy.types.PoseBone) -> Pose:
        for link in reversed([link for link in lineage(bone) if link not in self._start]):
            above = self._start[link.parent] if link.parent else self._pose
            frame = self._units.first_frame
            world = above.world @ self._local(link, frame)
            if not (scale := np.isfinite(world).all() and matrices.even_scale(world[:3, :3])) or scale < 0:
                raise messages.refusal(
                    link,
                    "is mirrored or scaled unevenly. Apply the armature's scale, and clear that of its pose.",
                )
            nearest = matrices.nearest_rotation(world[:3, :3])
            channels = Channels.unbaked(link).keyed(self._keyed.get(link, {}), frame)
            self._start[link] = Pose(
                channels, above.world @ _at_rest(link), world, nearest, np.full(3, scale)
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
        chain = list(lineage(bone))
        chain = chain[: chain.index(base)] if base else chain
        origin = np.linalg.inv(frame) @ (self.start(base) if base else self._pose).world

        def sampler(frames: Array) -> Array:
            found = np.tile(origin, (len(frames), 1, 1))
            for link in reversed(chain):
                found = found @ np.array([self._local(link, at) for at in frames])
            nearest = matrices.nearest_rotation(found[:, :3, :3])
            turns = Rotation.from_matrix(nearest).as_quaternion()
            return np.hstack([found[:, :3, 3] * self._units.metres, turns])

        prefixes = tuple(link.path_from_id() for link in chain)
        keyed = [
            curve for path, curve in bake_record.unbaked_curves(self._armature) if path.startswith(prefixes)
        ]
        animation = self._armature.animation_data
        is_mixed = animation is not None and bool(animation.drivers or animation.nla_tracks)
        is_steered = any(is_mixed or active_constraints(link) for link in chain if link in self._others)
        # A constraint on a bone's child, such as IK, moves it too.
        is_steered |= any(map(active_constraints, self._armature.pose.bones)) and not self._others.isdisjoint(
            chain
        )
        if not (keyed or is_steered):
            return rbsim.Track([0], sampler(np.array([self._units.first_frame])))
        corners = {key.co[0] for curve in keyed for key in curve.keyframe_points}
        try:
            return sampling.track_of(sampler, self._units, span, corners, turns=True)
        finally:
            self._timeline.go_to(self._units.first_frame)

    def _local(self, bone: bpy.types.PoseBone, frame: float) -> Array:
        """A bone's matrix in its parent's frame, at a frame of the animation."""
        if bone in self._others:
            return self._shown_at(frame)[bone]
        basis = Channels.unbaked(bone).keyed(self._keyed[bone], frame).basis
        if bone.bone.use_connect:
            basis[:3, 3] = 0
        return _at_rest(bone) @ basis

    def _shown(self, frame: float) -> dict[bpy.types.PoseBone, Array]:
        self._timeline.go_to(frame)
        shown = self._armature.evaluated_get(self._depsgraph).pose.bones
        return {
            bone: _within(shown[bone.name].matrix, bone.parent and shown[bone.parent.name].matrix)
            for bone in self._others
        }


def _at_rest(bone: bpy.types.PoseBone) -> Array:
    return _within(bone.bone.matrix_local, bone.parent and bone.parent.bone.matrix_local)


def _within(matrix: object, parent: object | None) -> Array:
    own = np.array(matrix, dtype=float)
    return own if parent is None else np.asarray(np.linalg.pinv(np.array(parent, dtype=float)) @ own)
