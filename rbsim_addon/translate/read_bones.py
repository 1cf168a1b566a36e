"""A pose bone as a body."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

import rbsim

from ..blender import matrices
from ..blender.owners import hung_from
from ..blender.units import Array, typed
from ..rig import handovers
from ..rig.animated_parents import Holder
from ..rig.rig import ReadRig
from ..rig.sources import BodySource, FixedChannels
from ..scene import backup, body_settings, bone_keyability
from ..scene.played_skeleton import PlayedSkeleton
from ..scene.skeleton import Skeleton, tip_of
from ..shapes import skins
from ..shapes.read_shapes import shapes_in
from .bone_joints import admitting, from_rest

# A capsule's radius, as a share of its bone's length.
SLENDERNESS = 0.1


def radius_of(bone: bpy.types.PoseBone) -> float:
    """The radius of a bone's capsule, in the armature's lengths."""
    return (
        typed(bone.rbsim.radius)
        if bone.rbsim.use_radius
        else SLENDERNESS * float(np.linalg.norm(tip_of(bone)))
    )


class BoneSource(BodySource):
    """A bone with the objects that are parented to it. Without any meshes it is the hull of its skin, or a capsule.

    One that is no body is baked and shown through one too, if it is keyed along with those that are.

    Attributes:
        is_posed: whether its keys are worked out with those of the whole armature.
    """

    has_deltas = False

    def __init__(
        self,
        rig: ReadRig,
        bone: bpy.types.PoseBone,
        skeleton: Skeleton,
        holder: Holder,
        parts: Sequence[bpy.types.Object] = (),
        skin: Array | None = None,
    ) -> None:
        """`skin` has the points of it that the bone holds, along its own axes and in the lengths of the world."""
        super().__init__(bone, skeleton.start(bone), rig.timeline, rig.units)
        self._rig, self.skeleton, self._holder, self._parts = rig, skeleton, holder, list(parts)
        self.is_posed, self.keeps_to_joint = False, not isinstance(skeleton, PlayedSkeleton)
        self.has_meshes = any(part in rig.faces and part.rbsim.use_shape for part in parts)
        self._hull = None
        if skin is not None and bone.rbsim.use_skin and not self.has_meshes:
            self._hull = skins.hull_around(skin * rig.units.metres)

    def holder(self) -> Holder:
        return self._holder

    def joint(self) -> rbsim.Joint:
        bone, units = self.owner, self._rig.units
        if not isinstance(self.skeleton, PlayedSkeleton):
            return body_settings.read_joint(
                bone, units, 1.0, **from_rest(bone, self.start.channels.basis, self._metres)
            )
        times = handovers.releases(self.shares) if self.shares else np.zeros(0)
        start = self.skeleton.from_rest(bone)[0]
        others = self.skeleton.from_rest(bone, units.frames_at(times))
        return admitting(bone, units, [from_rest(bone, pose, self._metres) for pose in (start, *others)])

    def matter(self, joint: rbsim.Joint) -> dict[str, Any]:
        rig, frame = self._rig, self.start.rigid
        matter = body_settings.read_matter(self.owner, rig.units, 1.0)
        if self.has_meshes:
            shapes = shapes_in(frame, self._parts, rig.faces, rig.poses, rig.units)
            return rig.colliders.put_in_frame(self.name, frame, self._parts, shapes, matter)
        return {"shapes": [self._hull or self._capsule()], **matter}

    def core(self, at_rest: bool) -> tuple[Array, float]:
        """Points in the world whose hull, rounded by a radius, is its shape. Both are in metres."""
        place = (
            self.skeleton.pose.world @ np.array(self.owner.bone.matrix_local) if at_rest else self.start.world
        )
        if self._hull:
            points, radius = np.asarray(self._hull.vertices), 0.0
        else:
            capsule = self._capsule()
            half = np.array(capsule.position) * capsule.length / (2 * np.linalg.norm(capsule.position))
            points, radius = np.array([capsule.position - half, capsule.position + half]), capsule.radius
        return points @ matrices.along_y(place[:3, :3]).T + place[:3, 3] * self._rig.units.metres, radius

    @property
    def has_skin(self) -> bool:
        return self._hull is not None

    def keyed_motion(self, span: tuple[float, float]) -> rbsim.Track:
        return self.skeleton.motion(
            self.owner, hung_from(self.owner), self._rig.parents.frame_of(self._holder), span
        )

    def without_jumps(self, track: rbsim.Track) -> rbsim.Track:
        return super().without_jumps(self.skeleton.without_jumps(self.owner, track))

    def check_keyable(self) -> None:
        bone_keyability.check_keyable(self.owner)

    def set_aside(self, fixed: FixedChannels) -> None:
        backup.set_aside(self.owner, self.start.channels, with_scale=self.is_posed)
        if self.is_posed:
            self.owner.rbsim.backup.is_posed = self.owner.rbsim.backup.holds_scale = True
        self.owner.rotation_mode = fixed.rotation_mode

    def show(self, move: Array, carried: Array) -> None:
        basis = np.linalg.solve(carried @ self.start.mount, move @ self.start.world)
        self.owner.matrix_basis = Matrix(basis.tolist())

    @property
    def _metres(self) -> float:
        """In one of its own lengths."""
        return float(self.start.scale[1]) * self._rig.units.metres

    def _capsule(self) -> rbsim.Capsule:
        tip, radius = tip_of(self.owner) * self._metres, radius_of(self.owner) * self._metres
        length = float(np.linalg.norm(tip))
        # A capsule has no top, so the shorter way to the tip's line will do.
        x, y, z = tip / length * (-1 if tip[2] < 0 else 1)
        return rbsim.Capsule(
            radius,
            max(length - 2 * radius, 0),
            position=tip / 2,
            orientation=np.array([1 + z, -y, x, 0]) / math.sqrt(2 + 2 * z),
        )
