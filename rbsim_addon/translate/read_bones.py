"""From the bones of armatures to bodies of the Spec."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender import fcurves, matrices, messages
from ..blender.units import Array, typed
from ..features.animations import follow_keys
from ..rig.animated_parents import Holder, refuse_jumps
from ..rig.rig import ReadRig
from ..scene import body_settings, hierarchy, joint_coordinates
from ..scene.skeleton import Skeleton, bodies_in, body_of, body_under, carrier_of, lineage, name_of, refusal
from ..scene.unbaked_poses import Pose
from ..shapes.colliders import Colliders
from ..shapes.read_shapes import shapes_in

# A capsule's radius, as a share of its bone's length.
SLENDERNESS = 0.1
# The rate of the critically damped pull at a strength of 1, in rad/s.
FIRM = 30.0
ALONG = (0.0, 1.0, 0.0)
_Z_ONTO_Y = (math.sqrt(0.5), -math.sqrt(0.5), 0.0, 0.0)
_POINTS_ON_CAPSULE = 16


def parts_by_bone(objects: Iterable[bpy.types.Object]) -> dict[bpy.types.PoseBone, list[bpy.types.Object]]:
    parts = defaultdict(list)
    for obj in sorted((obj for obj in objects if obj.parent), key=hierarchy.rank):
        if bone := carrier_of(obj):
            parts[bone].append(obj)
    return dict(parts)


def radius_of(bone: bpy.types.PoseBone) -> float:
    """In the armature's lengths."""
    return typed(bone.rbsim.radius) if bone.rbsim.use_radius else SLENDERNESS * bone.bone.length


class Armatures:
    """Adds the bones of each armature once, as soon as something needs them."""

    def __init__(
        self,
        rig: ReadRig,
        depsgraph: bpy.types.Depsgraph,
        parts: dict[bpy.types.PoseBone, list[bpy.types.Object]],
        colliders: Colliders,
    ) -> None:
        self._rig, self._depsgraph, self._parts, self._colliders = rig, depsgraph, parts, colliders
        self._added: set[bpy.types.Object] = set()

    def holder_under(self, obj: bpy.types.Object) -> Holder | None:
        """The body that the object is parented to, if that is a bone."""
        if (bone := body_under(obj)) is None:
            return None
        self.add(obj.parent)
        return self._holder(name_of(bone))

    def add(self, armature: bpy.types.Object) -> None:
        if armature in self._added or not (bones := bodies_in(armature)):
            return
        self._added.add(armature)
        rig = self._rig
        skeleton = Skeleton(armature, rig.poses.solid(armature), self._depsgraph, rig.timeline, rig.units)
        poses = {bone: skeleton.start(bone) for bone in bones}
        matter = {bone: self._matter(bone, poses[bone]) for bone in bones}
        loads = _loads(poses, matter, rig.units.metres) if any(bone.rbsim.strength for bone in bones) else {}
        animation = armature.animation_data
        follows = any(bone.rbsim.strength or bone.rbsim.use_animation for bone in bones)
        if (
            follows
            and animation
            and animation.use_nla
            and any(track.strips for track in animation.nla_tracks)
        ):
            messages.warn(
                armature, "has NLA strips, but its bodies follow only its action. Bake them to an action."
            )
        for bone in bones:
            self._add_bone(bone, skeleton, matter[bone], loads.get(bone, (0.0, 0.0)))
        self._exclude_overlaps({bone: pose for bone, pose in poses.items() if not self._has_meshes(bone)})

    def _holder(self, name: str) -> Holder:
        return Holder(name, lambda _: self._rig.parents.poses[name])

    def _frame_of(self, holder: Holder) -> Array:
        return np.eye(4) if holder.place is None else holder.place(self._rig.poses).rigid

    def _mount(self, bone: bpy.types.PoseBone, skeleton: Skeleton) -> Holder:
        """Its parent if that is a body. A parent that is only animated gets a massless stand-in."""
        rig, above = self._rig, body_of(bone.parent)
        if bone.parent and name_of(bone.parent) in rig.parents.poses:
            return self._holder(name_of(bone.parent))
        base = self._holder(name_of(above)) if above else rig.parents.of_object(fcurves.animated_by(bone))
        if bone.parent is None:
            return base
        track = skeleton.motion(bone.parent, above, self._frame_of(base), rig.timeline.span)
        if len(track.times) == 1:
            return base
        refuse_jumps(bone.parent, track, rig.units)
        name = name_of(bone.parent)
        rig.spec.add_body(name, base.name, position=track.rows[0, :3], orientation=track.rows[0, 3:])
        rig.spec.add_animation(name, track)
        rig.parents.poses[name] = skeleton.start(bone.parent)
        return self._holder(name)

    def _add_bone(
        self, bone: bpy.types.PoseBone, skeleton: Skeleton, matter: dict[str, Any], load: tuple[float, float]
    ) -> None:
        rig, name, pose, settings = self._rig, name_of(bone), skeleton.start(bone), bone.rbsim
        holder = self._mount(bone, skeleton)
        place = rig.parents.frame_in(holder, pose)
        motion_over = partial(skeleton.motion, bone, bone.parent, self._frame_of(holder))
        try:
            joint = body_settings.read_joint(bone, rig.units, **_from_rest(bone, pose, rig.units.metres))
        except rbsim.ModelError as error:
            raise refusal(bone, f"has a faulty joint: {error.__context__ or error}") from None
        if not joint.nq and len(motion_over(rig.timeline.span).times) > 1:
            joint = rbsim.Free()
        placed: dict[str, Any] = {
            "position": place[:3, 3],
            "orientation": matrices.quaternion_of(place[:3, :3]),
        }
        pull = None
        if settings.strength and (joint.nq == 1 or isinstance(joint, rbsim.Spherical)):
            motion, rate = motion_over(rig.timeline.span), FIRM * typed(settings.strength)
            rows = joint_coordinates.coordinates(rbsim.Body(name=name, joint=joint, **placed), motion.rows, 0)
            target, inertia = rbsim.Track(motion.times, rows), load[settings.joint != "PRISMATIC"]
            stiffness, damping = inertia * rate**2, 2 * inertia * rate
            if isinstance(joint, rbsim.Spherical):
                joint = replace(
                    joint, rest=target, stiffness=joint.stiffness + stiffness, damping=joint.damping + damping
                )
            else:
                pull = partial(
                    rig.spec.add_motor, mode="position", target=target, stiffness=stiffness, damping=damping
                )
        rig.spec.add_body(name, holder.name, joint=joint, **placed, **matter)
        rig.bones[name], rig.parents.poses[name] = bone, pose
        if pull:
            pull(name)
        follow_keys(rig, name, bone, motion_over)

    def _has_meshes(self, bone: bpy.types.PoseBone) -> bool:
        return any(part in self._rig.faces and part.rbsim.use_shape for part in self._parts.get(bone, ()))

    def _matter(self, bone: bpy.types.PoseBone, pose: Pose) -> dict[str, Any]:
        rig, parts = self._rig, self._parts.get(bone, [])
        matter = body_settings.read_matter(bone, rig.units)
        if self._has_meshes(bone):
            shapes = shapes_in(pose.rigid, parts, rig.faces, rig.poses, rig.units)
            return self._colliders.put_in_frame(name_of(bone), pose.rigid, parts, shapes, matter)
        length, radius = self._capsule_size(bone, pose)
        capsule = rbsim.Capsule(
            radius, max(length - 2 * radius, 0), position=(0, length / 2, 0), orientation=_Z_ONTO_Y
        )
        return {"shapes": [capsule], **matter}

    def _capsule_size(self, bone: bpy.types.PoseBone, pose: Pose) -> tuple[float, float]:
        scale = float(pose.scale[0]) * self._rig.units.metres
        return bone.bone.length * scale, radius_of(bone) * scale

    def _exclude_overlaps(self, poses: dict[bpy.types.PoseBone, Pose]) -> None:
        """Capsules that start inside one another, as those of a trunk do, would be forced apart."""
        cores = {}
        for bone, pose in poses.items():
            length, radius = self._capsule_size(bone, pose)
            steps = length / 2 + np.linspace(-1, 1, _POINTS_ON_CAPSULE) * max(length / 2 - radius, 0)
            points = pose.world[:3, 3] * self._rig.units.metres + np.outer(steps, pose.rotation[:, 1])
            cores[name_of(bone)] = points, math.hypot(radius, (steps[1] - steps[0]) / 2)
        for (name, (points, radius)), (other, (others, reach)) in itertools.combinations(cores.items(), 2):
            if np.linalg.norm(points[:, None] - others, axis=2).min() < radius + reach:
                self._rig.spec.exclude_collision(name, other)


def _from_rest(bone: bpy.types.PoseBone, pose: Pose, metres: float) -> dict[str, Any]:
    """The fields of its joint that make its limits count from the rest pose."""
    settings, turn = bone.rbsim, Rotation.from_matrix(pose.channels.rotation)
    if settings.joint == "SPHERICAL":
        return {"axis": ALONG, "neutral": turn.inverse().as_quaternion()}
    axis = np.array(settings.axis) / (settings.axis.length or 1)
    if settings.joint == "PRISMATIC":
        return {"start": float(pose.channels.vector("location") @ turn.apply(axis) * pose.scale[0] * metres)}
    if settings.joint not in ("REVOLUTE", "HELICAL"):
        return {}
    w, *vector = turn.as_quaternion()
    start = math.remainder(2 * math.atan2(axis @ vector, w), math.tau)
    # A pose that was set right on a limit misses it by round-off.
    ends = (typed(settings.lower_limit), typed(settings.upper_limit))
    return {"start": next((end for end in ends if abs(end - start) < 1e-6), start)}


def _loads(
    poses: dict[bpy.types.PoseBone, Pose], matter: dict[bpy.types.PoseBone, dict[str, Any]], metres: float
) -> dict[bpy.types.PoseBone, tuple[float, float]]:
    """The mass that hangs from each bone's head, and a typical moment of inertia of it about that."""
    loads = {bone: np.zeros(2) for bone in poses}
    for bone, pose in poses.items():
        found = rbsim.mass_properties(rbsim.Body(name=name_of(bone), **matter[bone]))
        center = pose.world[:3, 3] * metres + pose.rotation @ found.center_of_mass
        for link in filter(loads.__contains__, lineage(bone)):
            arm = center - poses[link].world[:3, 3] * metres
            loads[link] += found.mass, found.mass * arm @ arm + max(found.principal_moments)
    return {bone: (float(mass), float(inertia)) for bone, (mass, inertia) in loads.items()}
