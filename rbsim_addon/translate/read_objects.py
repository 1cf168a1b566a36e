"""Objects as bodies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

import rbsim

from ..blender.units import Array
from ..rig.animated_parents import Holder
from ..rig.rig import ReadRig
from ..rig.sources import BodySource, FixedChannels
from ..scene import backup, body_settings, hierarchy, keyability
from ..scene.timeline import can_move
from ..shapes.read_shapes import shapes_in
from . import point_masses


class ObjectSource(BodySource):
    """An object with the parts that ride on it. A rotor is baked and shown through one too."""

    has_deltas = True

    def __init__(
        self,
        rig: ReadRig,
        obj: bpy.types.Object,
        parts: Sequence[bpy.types.Object] = (),
        carries_bodies: bool = False,
    ) -> None:
        super().__init__(obj, rig.poses.solid(obj), rig.timeline, rig.units)
        self._rig, self._parts, self._carries_bodies = rig, parts, carries_bodies
        self._growth = rig.growth(obj)

    def holder(self) -> Holder:
        return self._rig.parents.of_mount(self.owner)

    def starts_with_holder(self) -> bool:
        return bool(self.owner.rbsim.use_animation or self.owner.rbsim.use_parent_motion or self.shares)

    def joint(self) -> rbsim.Joint:
        if hierarchy.is_emitter(self.owner):
            return rbsim.Fixed()
        return body_settings.read_joint(self.owner, self._rig.units, self._growth)

    def matter(self, joint: rbsim.Joint) -> dict[str, Any]:
        rig, obj = self._rig, self.owner
        matter = body_settings.read_matter(obj, rig.units, self._growth)
        hull = [part for part in self._parts if hierarchy.rotor_of(part) is None]
        if hierarchy.is_emitter(obj):
            # Its mass is that of each instance.
            matter = {name: value for name, value in matter.items() if name not in ("mass", "inertia")}
            hull = hull if obj.rbsim.joint == "FIXED" else []
        shapes = shapes_in(self.start.rigid, hull, rig.faces, rig.poses, rig.units)
        if hierarchy.moves(obj) and not self._carries_bodies and all(shape.decorative for shape in shapes):
            matter |= point_masses.inertia_for(obj, joint, matter)
        return rig.colliders.put_in(obj, hull, shapes, matter)

    def keyed_motion(self, span: tuple[float, float]) -> rbsim.Track:
        holder = self.holder()
        return self._rig.timeline.motion(self.owner, base=holder.shown or holder.place, span=span)

    def moves_by_keys(self, span: tuple[float, float]) -> bool:
        return can_move(self.owner) and super().moves_by_keys(span)

    def check_keyable(self) -> None:
        keyability.check_keyable(self.owner)

    def set_aside(self, fixed: FixedChannels) -> None:
        obj, start = self.owner, self.start.channels
        backup.set_aside(obj, start)
        start.write(obj)
        meshes = (part.name for part in self._parts if part.parent == obj and part.type == "MESH")
        obj.rbsim.backup.landmark_child = next(meshes, "")
        obj.rotation_mode = fixed.rotation_mode
        obj.delta_location, obj.delta_rotation_quaternion = (0, 0, 0), (1, 0, 0, 0)
        obj.delta_rotation_euler = fixed.delta_euler.tolist()
        if fixed.scale is not None:
            obj.rbsim.backup.holds_scale = True
            obj.scale, obj.delta_scale = fixed.scale.tolist(), (1, 1, 1)
        if fixed.parent_inverse is not None:
            obj.rbsim.backup.holds_parent_inverse = True
            obj.matrix_parent_inverse = Matrix(fixed.parent_inverse.tolist())
        # The start pose is back as it was read, so its joint value must be too: a target may have posed it since.
        body = self._rig.spec.bodies.get(self.name)
        if body and body.joint.nq == 1:
            obj.rbsim.start = vars(body.joint)["start"] / self._rig.joint_growth(obj)

    def show(self, move: Array, carried: Array) -> None:
        obj, pose = self.owner, self.start
        # Cancelling the parent leaves no shear for the channels to hold, whatever its scale.
        if obj.parent:
            inverse = pose.channels.parent_inverse @ np.linalg.inv(carried @ pose.mount)
            obj.matrix_parent_inverse = Matrix(inverse.tolist())
        obj.matrix_basis = Matrix((move @ pose.world).tolist())
