"""Pose bones as bodies."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

import rbsim
from rbsim.rotations import Rotation

from ..blender import fcurves, messages
from ..blender.owners import name_of
from ..blender.units import Array, typed
from ..rig.animated_parents import Holder
from ..rig.rig import ReadRig
from ..rig.sources import BodySource, FixedChannels
from ..scene import backup, body_settings, bone_keyability, hierarchy, joint_coordinates
from ..scene.skeleton import Skeleton, bodies_in, body_of, carrier_of, lineage
from ..scene.unbaked_poses import Pose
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
    """The radius of a bone's capsule, in the armature's lengths."""
    return typed(bone.rbsim.radius) if bone.rbsim.use_radius else SLENDERNESS * bone.bone.length


class BoneSource(BodySource):
    """A bone with the objects that are parented to it. Without any meshes it is a capsule."""

    has_deltas = False

    def __init__(
        self,
        rig: ReadRig,
        bone: bpy.types.PoseBone,
        skeleton: Skeleton,
        holder: Holder,
        parts: list[bpy.types.Object],
    ) -> None:
        super().__init__(bone, skeleton.start(bone))
        self._rig, self._skeleton, self._holder, self._parts = rig, skeleton, holder, parts
        self.is_capsule = not any(part in rig.faces and part.rbsim.use_shape for part in parts)

    def holder(self) -> Holder:
        return self._holder

    def joint(self) -> rbsim.Joint:
        units = self._rig.units
        return body_settings.read_joint(
            self.owner, units, 1.0, **_from_rest(self.owner, self.start, units.metres)
        )

    def matter(self, joint: rbsim.Joint) -> dict[str, Any]:
        rig, frame = self._rig, self.start.rigid
        matter = body_settings.read_matter(self.owner, rig.units, 1.0)
        if not self.is_capsule:
            shapes = shapes_in(frame, self._parts, rig.faces, rig.poses, rig.units)
            return rig.colliders.put_in_frame(self.name, frame, self._parts, shapes, matter)
        length, radius = self.capsule_size
        capsule = rbsim.Capsule(
            radius, max(length - 2 * radius, 0), position=(0, length / 2, 0), orientation=_Z_ONTO_Y
        )
        return {"shapes": [capsule], **matter}

    @property
    def capsule_size(self) -> tuple[float, float]:
        """Its whole length and its radius, in metres."""
        scale = float(self.start.scale[0]) * self._rig.units.metres
        return self.owner.bone.length * scale, radius_of(self.owner) * scale

    def keyed_motion(self, span: tuple[float, float]) -> rbsim.Track:
        return self._skeleton.motion(
            self.owner, self.owner.parent, self._rig.parents.frame_of(self._holder), span
        )

    def check_keyable(self) -> None:
        bone_keyability.check_keyable(self.owner)

    def set_aside(self, fixed: FixedChannels) -> None:
        backup.set_aside(self.owner, self.start.channels)
        self.owner.rotation_mode = fixed.rotation_mode

    def show(self, move: Array, carried: Array) -> None:
        basis = np.linalg.solve(carried @ self.start.mount, move @ self.start.world)
        self.owner.matrix_basis = Matrix(basis.tolist())


class Armatures:
    """Adds the bones of each armature once, as soon as something needs them."""

    def __init__(
        self,
        rig: ReadRig,
        depsgraph: bpy.types.Depsgraph,
        parts: dict[bpy.types.PoseBone, list[bpy.types.Object]],
    ) -> None:
        self._rig, self._depsgraph, self._parts = rig, depsgraph, parts
        self._skeletons: dict[bpy.types.Object, Skeleton] = {}

    def of_bone(self, bone: bpy.types.PoseBone) -> tuple[Holder, Pose]:
        """What any bone moves with, and its start pose."""
        skeleton = self.add(fcurves.animated_by(bone))
        skeleton.include(bone)
        return self._holder_at(bone, skeleton), skeleton.start(bone)

    def add(self, armature: bpy.types.Object) -> Skeleton:
        """Add those of its bones that are bodies, unless they are there."""
        if armature in self._skeletons:
            return self._skeletons[armature]
        rig, bones = self._rig, []
        skeleton = Skeleton(armature, rig.poses.solid(armature), self._depsgraph, rig.timeline, rig.units)
        self._skeletons[armature] = skeleton
        for bone in bodies_in(armature):
            holder = (
                self._holder_at(bone.parent, skeleton) if bone.parent else rig.parents.of_object(armature)
            )
            bones.append(source := BoneSource(rig, bone, skeleton, holder, self._parts.get(bone, [])))
            rig.add_body(source)
            rig.parents.poses[source.name] = source.start
        if any(bone.owner.rbsim.strength or bone.owner.rbsim.use_animation for bone in bones):
            _warn_of_strips(armature)
        pulled = [bone for bone in bones if bone.owner.rbsim.strength and not bone.owner.rbsim.motor.enabled]
        loads = _loads(bones, rig.spec, rig.units.metres) if pulled else {}
        for source in pulled:
            self._pull_to_keys(source, loads[source.owner])
        self._exclude_overlaps([bone for bone in bones if bone.is_capsule])
        return skeleton

    def _holder_at(self, bone: bpy.types.PoseBone, skeleton: Skeleton) -> Holder:
        """The bone itself if it is a body, a massless stand-in if it is only animated, or else the body above it."""
        rig, name, above = self._rig, name_of(bone), body_of(bone)
        if name in rig.parents.poses:
            return self._holder(name)
        base = self._holder(name_of(above)) if above else rig.parents.of_object(fcurves.animated_by(bone))
        track = skeleton.motion(bone, above, rig.parents.frame_of(base), rig.timeline.span)
        if len(track.times) == 1:
            return base
        rig.parents.add_stand_in(name, base, track, skeleton.start(bone), bone)
        return self._holder(name)

    def _holder(self, name: str) -> Holder:
        return Holder(name, lambda _: self._rig.parents.poses[name])

    def _pull_to_keys(self, bone: BoneSource, load: Array) -> None:
        """Give its joint the critically damped pull of its Strength. `load` is the mass and inertia that it bears."""
        spec, settings = self._rig.spec, bone.owner.rbsim
        joint = (body := spec.bodies[bone.name]).joint
        if not (joint.nq == 1 or isinstance(joint, rbsim.Spherical)):
            return
        motion, rate = bone.keyed_motion(self._rig.timeline.span), FIRM * typed(settings.strength)
        target = rbsim.Track(motion.times, joint_coordinates.coordinates(body, motion.rows, 0))
        inertia = float(load[0 if settings.joint == "PRISMATIC" else 1])
        stiffness, damping = inertia * rate**2, 2 * inertia * rate
        if isinstance(joint, rbsim.Spherical):
            stiffness, damping = joint.stiffness + stiffness, joint.damping + damping
            spec.replace_body(
                bone.name, joint=replace(joint, rest=target, stiffness=stiffness, damping=damping)
            )
        else:
            spec.add_motor(bone.name, mode="position", target=target, stiffness=stiffness, damping=damping)

    def _exclude_overlaps(self, capsules: list[BoneSource]) -> None:
        """Let capsules that start inside one another, as those of a trunk do, pass through each other."""
        cores = {}
        for bone in capsules:
            (length, radius), pose = bone.capsule_size, bone.start
            steps = length / 2 + np.linspace(-1, 1, _POINTS_ON_CAPSULE) * max(length / 2 - radius, 0)
            points = pose.world[:3, 3] * self._rig.units.metres + np.outer(steps, pose.rotation[:, 1])
            cores[bone.name] = points, math.hypot(radius, (steps[1] - steps[0]) / 2)
        for (name, (points, radius)), (other, (others, reach)) in itertools.combinations(cores.items(), 2):
            if np.linalg.norm(points[:, None] - others, axis=2).min() < radius + reach:
                self._rig.spec.exclude_collision(name, other)


def _warn_of_strips(armature: bpy.types.Object) -> None:
    animation = armature.animation_data
    if animation and animation.use_nla and any(track.strips for track in animation.nla_tracks):
        messages.warn(
            armature, "has NLA strips, but its bodies follow only its action. Bake them to an action."
        )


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


def _loads(bones: list[BoneSource], spec: rbsim.Spec, metres: float) -> dict[bpy.types.PoseBone, Array]:
    """The mass that hangs from each bone's head, and a typical moment of inertia of it about that."""
    heads = {bone.owner: bone.start.world[:3, 3] * metres for bone in bones}
    loads = {bone: np.zeros(2) for bone in heads}
    for bone in bones:
        found = rbsim.mass_properties(spec.bodies[bone.name])
        center = heads[bone.owner] + bone.start.rotation @ found.center_of_mass
        for link in filter(loads.__contains__, lineage(bone.owner)):
            arm = center - heads[link]
            loads[link] += found.mass, found.mass * arm @ arm + max(found.principal_moments)
    return loads
