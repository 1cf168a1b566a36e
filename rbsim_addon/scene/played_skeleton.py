"""The bones of a rig as Blender plays them, with its constraints, IK, drivers and NLA."""

from __future__ import annotations

from functools import cache
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import frame_cubics, matrices, messages
from ..blender.owners import hung_from
from ..blender.transform_channels import Channels
from ..blender.units import Array, Units
from . import rigging
from .footage import Footage, bone_matrices
from .skeleton import Skeleton, at_rest, bodies_in, lineage, size_of
from .timeline import Timeline
from .unbaked_poses import Pose

Bone = bpy.types.PoseBone
# In metres, or of a quaternion: a smaller jump is not worth a word.
_SLIGHT = 0.03


def order(footage: Footage, armature: Any) -> None:
    """Have all of a rig filmed that its bake will ask for."""
    own = {link for bone in (*bodies_in(armature), *rigging.keyed_bones(armature)) for link in lineage(bone)}
    footage.order_bones(own.union(*(bone.parent_recursive for bone in own)))


def moved_from_rest(bone: Bone, played: Array, base: Bone | None, base_played: Array) -> Array:
    """How far a bone is from its rest pose on another, given the matrices of both in the armature."""
    return np.asarray(np.linalg.pinv(rigid(base_played) @ at_rest(bone, base)) @ rigid(played))


class PlayedSkeleton(Skeleton):
    """A body takes only the place and the turn of its bone, whose stretch is left out."""

    def __init__(self, armature: Any, pose: Pose, units: Units, timeline: Timeline) -> None:
        super().__init__(pose, units, timeline.is_frozen)
        rigging.check_hanging(armature)
        self.armature, self._footage, self._has_warned = armature, timeline.footage, False
        shown = bone_matrices(armature, timeline.depsgraph).astype(float)
        self._first = dict(zip(armature.pose.bones, shown, strict=True))
        self._filmed = cache(self._footage.of_bone)
        if not timeline.is_frozen:
            order(self._footage, armature)

    def played(self, bone: Bone | None, frames: Array | None = None) -> Array:
        """Its matrices in the armature at these frames, or else at the start. With no bone they do nothing."""
        if bone and frames is not None and not self._is_frozen:
            return self._footage.cubics.at(self._filmed(bone), frames)
        return np.tile(self._first[bone] if bone else np.eye(4), (1 if frames is None else len(frames), 1, 1))

    def from_rest(self, bone: Bone, frames: Array | None = None) -> Array:
        """How far it has moved from its rest pose on the bone that it hangs from, as `played` gives it."""
        above = hung_from(bone)
        return moved_from_rest(bone, self.played(bone, frames), above, self.played(above, frames))

    def keeps_its_size(self, bone: Bone) -> bool:
        """Whether it has one even scale throughout."""
        found = self.played(bone) if self._is_frozen else self._filmed(bone)
        squares = found[:, :3, :3].swapaxes(1, 2) @ found[:, :3, :3]
        return bool(np.abs(squares / squares[0, 0, 0] - np.eye(3)).max() < matrices.ROUND_OFF)

    def motion(self, bone: Bone, base: Bone | None, frame: Array, span: tuple[float, float]) -> rbsim.Track:
        if self._is_frozen:
            own, below = self.played(bone), self.played(base)
        else:
            own, below = self._filmed(bone), self._filmed(base) if base else self.played(None)
        found = np.linalg.inv(rigid(below)) @ rigid(own)
        found[:, :3, 3] *= size_of(bone, self.pose.world)
        origin = np.linalg.inv(frame) @ (self.start(base) if base else self.pose).rigid
        rows = matrices.rows_of_rigid(origin @ found, self._units.metres)
        if self._is_frozen:
            return rbsim.Track([0], rows)
        return self._footage.cubics.track_of(rows, span)

    def without_jumps(self, bone: Bone, track: rbsim.Track) -> rbsim.Track:
        """Strips that cut from one pose to another, and stepped keys, are too common to refuse."""
        smooth = frame_cubics.without_jumps(track)
        if not self._has_warned and (changes := np.abs(smooth.rows - track.rows).max(axis=1)).max() > _SLIGHT:
            self._has_warned, frame = True, self._units.frame_at(track.times[changes.argmax()])
            messages.warn(
                bone, f"jumps at frame {frame:.0f}, which other bodies feel as a move within one frame."
            )
        return smooth

    def _start_of(self, bone: Bone, above: Pose) -> Pose:
        size_of(bone, self.pose.world)
        world = self.pose.world @ self._first[bone]
        is_used = bone.rbsim.enabled or bone.rbsim.hangs_from
        if is_used and not (np.linalg.det(world[:3, :3]) > 0 and not matrices.is_flat(world[:3, :3])):
            raise messages.refusal(bone, "is mirrored or scaled to nothing. Clear the scale of its pose.")
        rotation = matrices.along_y(world[:3, :3])
        scale = np.linalg.norm(world[:3, :3], axis=0)
        return Pose(Channels.unbaked(bone), above.world @ at_rest(bone, bone.parent), world, rotation, scale)


def rigid(stack: Array) -> Array:
    return matrices.stack_of(matrices.along_y(stack[:, :3, :3]), stack[:, :3, 3])
