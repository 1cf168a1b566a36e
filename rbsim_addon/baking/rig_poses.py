"""From the motion of a rig's bodies to the channels of all its bones that are keyed.

A body's joint is rigid, and a rig's is not: it stretches, and bends a knee a little sideways. What a joint leaves out
of the animation is shown on top of the simulated pose, and fades as physics takes over.

A stretched bone shears its children, which neither keys nor file formats can undo. So a bendy bone is scaled evenly,
and gets its width from the scale of its ends. If others stretch, the constraints that replace a bone's keys have it
back while the whole figure follows its animation.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from functools import cache
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix
from numpy.typing import NDArray

import rbsim
from rbsim.rotations import Rotation

from ..blender import matrices
from ..blender.owners import hung_from, name_of
from ..blender.units import Array, Units
from ..rig.rig import ReadRig
from ..rig.sources import FixedChannels
from ..scene import extents, hierarchy, joint_coordinates, rigging
from ..scene.bake_record import WIDTHS
from ..scene.played_skeleton import rigid
from ..scene.skeleton import at_rest, body_of, lineage, size_of
from ..translate.read_bones import BoneSource
from .channel_motion import TOLERANCE, ChannelCurve, Motion

Bone = bpy.types.PoseBone
# Samples to a frame.
HIGHEST_RATE = 4
# In seconds: the least time over which the rig's stretch fades.
_FADE = 0.25
# Single precision leaves this much noise on a channel that stands still.
_NOISE = 5e-6
# In frames: how soon after its last frame the rig lets go.
_JUST = 1 / 32
# A bone that is scaled this unevenly moves the skin under it by under a millimetre.
_SLIGHT_STRETCH = 0.01
_FIXED = FixedChannels("QUATERNION", np.zeros(3), None, None)


class Channels(NamedTuple):
    """Of a bone, at each frame. `turn` has rotation matrices, and `widths` the scale of a bendy bone's ends."""

    source: BoneSource
    location: Array
    turn: Array
    scale: Array
    widths: Array


class RigPoses:
    """One of a rig's `figures` at some frames. `poses_of` gives a body's position and quaternion at each of them."""

    def __init__(
        self,
        rig: ReadRig,
        figure: list[BoneSource],
        held: Container[Any],
        frames: Array,
        poses_of: Callable[[str], Array],
    ) -> None:
        self._rig, self._figure, self._held, self._frames, self._poses_of = (
            rig,
            figure,
            held,
            frames,
            poses_of,
        )
        self._skeleton: Any = figure[0].skeleton
        self._metres = size_of(figure[0].owner, self._skeleton.pose.world) * rig.units.metres
        self._played: Callable[[Bone | None], Array] = cache(lambda bone: self._skeleton.played(bone, frames))
        self._body_pose, self._shown = cache(self._find_body_pose), dict[Bone | None, Array]()
        bodies = [source.owner for source in figure if source.owner.rbsim.enabled]
        self._within_limbs = {link for bone in bodies for link in bone.parent_recursive}
        self._within_limbs -= {link for bone in bodies for link in lineage(bone)}

    def channels(self, widened: Container[Bone] = (), given_back: Container[Bone] = ()) -> Iterator[Channels]:
        is_animated = self._is_animated(self._frames) if given_back else None
        for source in self._figure:
            bone = source.owner
            above, target = self._as_shown(bone.parent), self._target(bone)
            lengths = _lengths(target)
            widths = lengths / lengths[:, 1:2] if bone in widened else np.ones_like(lengths)
            local = _converted(bone, above, target, invert=True)
            location = local[:, :3, 3] * (not bone.bone.use_connect)
            turn = matrices.along_y(local[:, :3, :3])
            unscaled = _converted(bone, above, matrices.stack_of(turn, location))
            scale = lengths / widths / _lengths(unscaled)
            self._shown[bone] = _converted(bone, above, matrices.stack_of(turn * scale[:, None], location))
            if bone in given_back:
                self._shown[bone][is_animated] = self._played(bone)[is_animated]
            yield Channels(source, location, turn, scale, widths)

    def motions(self, per_frame: int) -> Iterator[tuple[BoneSource, Motion]]:
        units, bones = self._rig.units, {source.owner for source in self._figure}
        frames = units.first_frame + np.arange(units.intervals * per_frame + 1) / per_frame
        stretches = {bone: self._stretch_of(bone, frames) for bone in bones if bone.children}
        widened = {
            bone
            for bone, stretch in stretches.items()
            if stretch > _NOISE and rigging.can_widen(bone) and bones.issuperset(bone.children)
        }
        given_back: set[Bone] = set()
        if any(stretch > _SLIGHT_STRETCH for bone, stretch in stretches.items() if bone not in widened):
            in_chains = {bone for _, chain in rigging.ik_chains(bones) for bone in chain}
            widened, given_back = set(), set(filter(rigging.ignores_its_channels, bones - in_chains))
        changes = np.diff(self._is_animated(frames).astype(int), prepend=0)
        switches = tuple((frames + (changes < 0) * (_JUST - 1 / per_frame))[changes != 0].tolist())
        for source, location, turn, scale, widths in self.channels(widened, given_back):
            bone, turns = source.owner, matrices.unbroken(Rotation.from_matrix(turn).as_quaternion())
            body = body_of(bone)
            size = extents.size(self._rig.spec.bodies[name_of(body)]) if body else extents.DEFAULT_REACH
            tracks = (
                _curve(
                    "location", location, per_frame, TOLERANCE * size / self._metres, _NOISE / self._metres
                ),
                _curve("rotation_quaternion", turns, per_frame, TOLERANCE / 2, _NOISE),
            )
            sizes = {"scale": scale} | dict.fromkeys(WIDTHS if bone in widened else (), widths)
            scales = tuple(_curve(path, own, per_frame, TOLERANCE, _NOISE) for path, own in sizes.items())
            yield source, Motion(_FIXED, tracks, scales, switches if bone in given_back else ())

    def _stretch_of(self, bone: Bone, frames: Array) -> float:
        """How unevenly it is scaled at most, while any of its animation shows."""
        body = body_of(bone)
        shows = _faded(self._rig.bodies[name_of(body)], self._rig.units, frames) < 1 if body else True
        lengths = _lengths(self._skeleton.played(bone, frames))[shows | (frames == frames[0])]
        return float((np.ptp(lengths, axis=1) / lengths[:, 1]).max())

    def _is_animated(self, frames: Array) -> NDArray[np.bool_]:
        """Whether physics has no share in any of the figure."""
        times, found = self._rig.units.time_at(frames), np.ones(len(frames), dtype=bool)
        for source in (source for source in self._figure if hierarchy.moves(source.owner)):
            shares = source.shares or rbsim.Track([0], [1])
            found &= np.minimum(shares.at(times - 1e-9), shares.at(times))[:, 0] < 1e-9
        return found

    def _as_shown(self, bone: Bone | None) -> Array:
        """Under the keys that have been worked out. A bone that gets none keeps its place on its parent."""
        if bone not in self._shown:
            keyed = (
                next((link for link in bone.parent_recursive if link in self._shown), None) if bone else None
            )
            played = self._played(bone)
            return self._shown[keyed] @ np.linalg.pinv(self._played(keyed)) @ played if keyed else played
        return self._shown[bone]

    def _target(self, bone: Bone) -> Array:
        if (body := body_of(bone)) is None:
            return self._played(bone)
        pose, share = self._body_pose(body)
        on_body = np.linalg.inv(rigid(self._played(body))) @ self._played(bone)
        if bone == body or bone in self._within_limbs:
            start = np.linalg.inv(rigid(self._skeleton.played(body))) @ self._skeleton.played(bone)
            on_body += share[:, None, None] * (start - on_body)
        return np.asarray(pose @ on_body)

    def _find_body_pose(self, bone: Bone) -> tuple[Array, Array]:
        """Its rigid matrices in the armature, and how far its rig's stretch has faded."""
        rig, above = self._rig, hung_from(bone)
        source, carrier, played = rig.bodies[name_of(bone)], body_of(above), rigid(self._played(above))
        base = (
            self._body_pose(carrier)[0] @ np.linalg.inv(rigid(self._played(carrier))) @ played
            if carrier
            else played
        )
        animated = np.linalg.inv(played) @ rigid(self._played(bone))
        if not hierarchy.moves(bone):
            return base @ animated, np.zeros(len(self._frames))
        start = np.linalg.inv(rigid(self._skeleton.played(above))) @ rigid(self._skeleton.played(bone))
        # On its holder, in the armature's lengths.
        place = rig.parents.frame_in(source.holder(), source.start)
        place[:3, 3] /= self._metres
        moved = matrices.of_rows(self._poses_of(source.name), self._metres)
        if mount := rig.mounts[source.name]:
            moved = np.linalg.inv(matrices.of_rows(self._poses_of(mount), self._metres)) @ moved
        moved, share = np.linalg.inv(place) @ moved, _faded(source, rig.units, self._frames)
        if source.shares and bone not in self._held:
            keyed, body = place @ np.linalg.inv(start) @ animated, rig.spec.bodies[source.name]
            rows = joint_coordinates.coordinates(body, matrices.rows_of_rigid(keyed, self._metres), 0)
            allowed = (
                matrices.of_rows(joint_coordinates.poses(body, rows), self._metres)
                if body.joint.nq
                else place
            )
            moved = moved @ _part_of(np.linalg.inv(allowed) @ keyed, 1 - share[:, None])
        return base @ start @ moved, share


def _faded(source: Any, units: Units, frames: Array) -> Array:
    """Its share of physics, made to rise no faster than over `_FADE`."""
    if source.shares is None:
        return np.ones(len(frames))
    times = np.union1d(
        source.shares.times, units.time_at(units.first_frame + np.arange(4 * units.intervals + 5) / 4)
    )
    arriving = source.shares.at(times - 1e-9)[:, 0]
    share = np.interp(
        units.time_at(frames), times, times / _FADE + np.minimum.accumulate(arriving - times / _FADE)
    )
    return np.asarray(share**2 * (3 - 2 * share))


def _part_of(moves: Array, shares: Array) -> Array:
    turns = Rotation.from_rotation_vector(
        Rotation.from_matrix(moves[:, :3, :3]).as_rotation_vector() * shares
    )
    return matrices.stack_of(turns.as_matrix(), moves[:, :3, 3] * shares)


def _converted(bone: Any, above: Array, given: Array, invert: bool = False) -> Array:
    """From the matrices of a bone's channels to those in the armature, or back, under those of its parent."""
    if rigging.inherits_plainly(bone):
        mount = above @ at_rest(bone, bone.parent)
        return np.asarray((np.linalg.pinv(mount) if invert else mount) @ given)
    rest = bone.parent.bone.matrix_local if bone.parent else Matrix()
    return np.array(
        [
            bone.bone.convert_local_to_pose(
                Matrix(own),
                bone.bone.matrix_local,
                parent_matrix=Matrix(parent),
                parent_matrix_local=rest,
                invert=invert,
            )
            for own, parent in zip(given.tolist(), above.tolist(), strict=True)
        ]
    )


def _lengths(stack: Array) -> Array:
    return np.asarray(np.maximum(np.linalg.norm(stack[:, :3, :3], axis=1), 1e-30))


def _curve(path: str, values: Array, per_frame: int, tolerance: float, noise: float) -> ChannelCurve:
    values = np.where(np.ptp(values, axis=0) < noise, values[0], values)
    slopes = np.gradient(values - values[0], 1 / per_frame, axis=0, edge_order=min(len(values) - 1, 2))  # type: ignore[call-overload]
    return ChannelCurve(path, values, slopes, tolerance)
