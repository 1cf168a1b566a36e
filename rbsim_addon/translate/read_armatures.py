"""The bones of whole armatures as bodies, with what ties them together."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

import bpy
import numpy as np

import rbsim

from ..blender import fcurves, matrices
from ..blender.owners import hung_from, name_of
from ..blender.units import Array, typed
from ..rig.animated_parents import Holder
from ..rig.rig import ReadRig
from ..scene import hierarchy, joint_coordinates, rigging
from ..scene.footage import bone_matrices
from ..scene.played_skeleton import PlayedSkeleton
from ..scene.skeleton import Skeleton, bodies_in, body_of, carrier_of, lineage, size_of, skins_of
from ..scene.unbaked_poses import Pose
from ..shapes import skins
from .read_bones import BoneSource

# The rate of the critically damped pull at a strength of 1, in rad/s.
FIRM = 30.0
# Of their lengths together: limbs that are nearer than this overlap.
_NEAR = 0.01


def parts_by_bone(objects: Iterable[bpy.types.Object]) -> dict[bpy.types.PoseBone, list[bpy.types.Object]]:
    parts = defaultdict(list)
    for obj in sorted((obj for obj in objects if obj.parent), key=hierarchy.rank):
        if bone := carrier_of(obj):
            parts[bone].append(obj)
    return dict(parts)


class Armatures:
    """Adds the bones of each armature once, as soon as something needs them."""

    def __init__(
        self,
        rig: ReadRig,
        parts: dict[bpy.types.PoseBone, list[bpy.types.Object]],
        objects: Collection[bpy.types.Object],
    ) -> None:
        self._rig, self._parts, self._objects = rig, parts, objects
        self._skeletons: dict[bpy.types.Object, Skeleton] = {}

    def of_bone(self, bone: bpy.types.PoseBone) -> tuple[Holder, Pose]:
        """What any bone moves with, and its start pose."""
        skeleton = self.add(fcurves.animated_by(bone))
        return self._holder_at(bone, skeleton), skeleton.start(bone)

    def add(self, armature: bpy.types.Object) -> Skeleton:
        """Add those of its bones that are bodies, unless they are there."""
        if armature in self._skeletons:
            return self._skeletons[armature]
        rig, bones, pose = self._rig, [], self._rig.poses.solid(armature)
        if rigging.is_rigged(armature):
            skeleton: Skeleton = PlayedSkeleton(armature, pose, rig.units, rig.timeline)
        else:
            skeleton = Skeleton(pose, rig.units, rig.timeline.is_frozen)
        self._skeletons[armature], skin = skeleton, self._skin_by_body(armature, pose)
        for bone in bodies_in(armature):
            above = hung_from(bone)
            holder = self._holder_at(above, skeleton) if above else rig.parents.of_object(armature)
            bones.append(
                source := BoneSource(rig, bone, skeleton, holder, self._parts.get(bone, ()), skin.get(bone))
            )
            rig.add_body(source)
            rig.parents.poses[source.name] = source.start
        if isinstance(skeleton, PlayedSkeleton):
            self._pose_as_one(skeleton, bones)
        pulled = [bone for bone in bones if bone.owner.rbsim.strength and not bone.owner.rbsim.motor.enabled]
        loads = _loads(bones, rig.spec, rig.units.metres) if pulled else {}
        for source in pulled:
            self._pull_to_keys(source, loads[source.owner])
        self._exclude_overlaps([bone for bone in bones if not bone.has_meshes])
        return skeleton

    def _skin_by_body(self, armature: bpy.types.Object, pose: Pose) -> dict[bpy.types.PoseBone, Array]:
        if not any(bone.rbsim.use_skin for bone in bodies_in(armature)):
            return {}
        depsgraph = self._rig.timeline.depsgraph
        read = [skins.Skin.read(obj, armature, depsgraph) for obj in skins_of(armature, self._objects)]
        found = skins.points_by_limb(read, list(map(body_of, armature.pose.bones)))
        shown = dict(zip(armature.pose.bones, bone_matrices(armature, depsgraph), strict=True))
        return {
            bone: (points - shown[bone][:3, 3])
            @ matrices.along_y(shown[bone][:3, :3])
            * size_of(bone, pose.world)
            for bone, points in found.items()
        }

    def _pose_as_one(self, skeleton: PlayedSkeleton, bodies: list[BoneSource]) -> None:
        """Note the bones to key, if their bodies' motion alone would not give their keys."""
        keyed, sources = rigging.keyed_bones(skeleton.armature), {body.owner: body for body in bodies}
        if any(
            bone not in sources
            or sources[bone].shares
            or rigging.is_steered(bone)
            or not all(map(skeleton.keeps_its_size, filter(None, (bone, bone.parent))))
            for bone in keyed
        ):
            figure = [
                sources.get(bone) or BoneSource(self._rig, bone, skeleton, Holder(None, None))
                for bone in keyed
            ]
            for source in figure:
                source.is_posed = True
            self._rig.figures.append(figure)

    def _holder_at(self, bone: bpy.types.PoseBone, skeleton: Skeleton) -> Holder:
        """The bone itself if it is a body, a massless stand-in if it is only animated, or else the body above it."""
        rig, above = self._rig, body_of(bone)
        if name_of(bone) in rig.parents.poses:
            return self._holder(bone)
        base = self._holder(above) if above else rig.parents.of_object(fcurves.animated_by(bone))
        track = skeleton.motion(bone, above, rig.parents.frame_of(base), rig.timeline.span)
        if len(track.times) == 1:
            return base
        rig.parents.add_stand_in(
            name_of(bone), base, skeleton.without_jumps(bone, track), skeleton.start(bone), bone
        )
        return self._holder(bone)

    def _holder(self, bone: bpy.types.PoseBone) -> Holder:
        name = name_of(bone)
        return Holder(name, lambda _: self._rig.parents.poses[name], lambda poses: poses.of(bone))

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

    def _exclude_overlaps(self, limbs: list[BoneSource]) -> None:
        """Let limbs that lie inside one another, as those of a trunk do, pass through each other.

        With a skin the rest pose tells, and the start only if physics has that. Else an arm that is animated to lie
        against the body would pass through it for good.
        """
        has_skin = any(limb.has_skin for limb in limbs)
        starts_limp = any(
            not limb.shares or limb.shares.at(0)[0, 0] for limb in limbs if hierarchy.moves(limb.owner)
        )
        for at_rest in [True] * has_skin + [False] * (starts_limp or not has_skin):
            cores = [(limb.name, *limb.core(at_rest)) for limb in limbs]
            lengths = {
                name: float(np.linalg.norm(np.ptp(points, axis=0))) + 2 * radius
                for name, points, radius in cores
            }
            for (name, points, radius), (other, others, reach) in itertools.combinations(cores, 2):
                if skins.are_within(
                    points, others, radius + reach + _NEAR * (lengths[name] + lengths[other])
                ):
                    self._rig.spec.exclude_collision(name, other)


def _loads(bones: list[BoneSource], spec: rbsim.Spec, metres: float) -> dict[bpy.types.PoseBone, Array]:
    """The mass that hangs from each bone's joint, and a typical moment of inertia of it about that."""
    heads = {bone.owner: bone.start.world[:3, 3] * metres for bone in bones}
    anchors = {
        bone.owner: bone.start.rotation @ getattr(spec.bodies[bone.name].joint, "anchor", (0, 0, 0))
        for bone in bones
    }
    loads = {bone: np.zeros(2) for bone in heads}
    for bone in bones:
        found = rbsim.mass_properties(spec.bodies[bone.name])
        center = heads[bone.owner] + bone.start.rotation @ found.center_of_mass
        for link in filter(loads.__contains__, lineage(bone.owner)):
            arm = center - heads[link] - anchors[link]
            loads[link] += found.mass, found.mass * arm @ arm + max(found.principal_moments)
    return loads
