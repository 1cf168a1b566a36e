"""What ties a Spec to the objects and bones that show it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import bpy

import rbsim

from ..blender import matrices
from ..blender.owners import Owner
from ..blender.units import Array, Units
from ..scene import body_settings, growth, hierarchy
from ..scene.timeline import Timeline
from ..scene.unbaked_poses import Pose, Poses
from ..shapes.colliders import Colliders
from ..shapes.read_shapes import Surface
from .animated_parents import AnimatedParents
from .crowds import Crowd
from .sources import BodySource


@dataclass(frozen=True)
class Rig:
    scene: bpy.types.Scene
    units: Units
    spec: rbsim.Spec


@dataclass(frozen=True)
class ReadRig(Rig):
    """A Spec that is read from a scene.

    Attributes:
        bodies: by their names in `spec` and in its order, all but the stand-ins of `parents`.
        mounts: for each of those, the body of the Spec in whose frame Blender shows it.
        rotors, thrusters: the object of each, by its name in `spec`.
        faces: the surfaces that were read.
        present: the objects that are in the scene.
        crowds: the bodies that are each emitter's instances. They are the last of the Spec.
        figures: for each armature whose keys are worked out as a whole, the bones that get them. Parents come first.
        followed: the parts whose changes of shape, or of place on their bodies, the Spec has.
    """

    poses: Poses
    timeline: Timeline
    parents: AnimatedParents
    rotors: dict[str, bpy.types.Object]
    thrusters: dict[str, bpy.types.Object]
    faces: dict[bpy.types.Object, Surface]
    colliders: Colliders
    present: set[bpy.types.Object]
    bodies: dict[str, BodySource] = field(default_factory=dict)
    mounts: dict[str, str | None] = field(default_factory=dict)
    crowds: list[Crowd] = field(default_factory=list)
    figures: list[list[Any]] = field(default_factory=list)
    followed: set[bpy.types.Object] = field(default_factory=set)
    _joint_names: set[str] = field(default_factory=set)
    _scales: growth.Known = field(default_factory=dict)

    def add_body(self, source: BodySource) -> None:
        """Add a body to the Spec. Its holder must be there already, unless that is a bone or a stand-in."""
        holder, joint = source.holder(), source.joint()
        self.mounts[source.name] = holder.name
        if joint.name in self._joint_names:
            # A copy of a robot has the same names as the first, and its objects have names of their own.
            joint = replace(joint, name=None)
        self._joint_names.add(joint.name or source.name)
        if isinstance(joint, rbsim.Free) and not source.starts_with_holder():
            holder = self.parents.past_stand_ins(holder)
        place = self.parents.frame_in(holder, source.start)
        if hierarchy.is_fixed(source.owner) and source.moves_by_keys(self.timeline.span):
            # No bake holds a Fixed body, so it goes where its keys take it.
            joint = rbsim.Free()
        can_break = not isinstance(joint, rbsim.Free) and hierarchy.moves(source.owner)
        self.spec.add_body(
            source.name,
            holder.name,
            position=place[:3, 3],
            orientation=matrices.quaternion_of(place[:3, :3]),
            joint=joint,
            **source.matter(joint),
            **(body_settings.read_breaks(source.owner.rbsim, self.units) if can_break else {}),
        )
        self.bodies[source.name] = source

    def growth(self, owner: Owner) -> float:
        """How far an owner has been scaled since its lengths were set."""
        return growth.of(owner, self._scales)

    def joint_growth(self, owner: Owner) -> float:
        return growth.of_joint(owner, self._scales)

    def point(self, owner: Owner, stored: Any) -> Array:
        """A point in an owner's frame, in metres."""
        return growth.point(stored, self.growth(owner), self.units)

    def having(self, setting: str) -> list[tuple[str, Any]]:
        """The name and owner of each body whose kind has that setting."""
        return [
            (name, body.owner) for name, body in self.bodies.items() if hasattr(body.owner.rbsim, setting)
        ]

    @property
    def starts(self) -> dict[str, Pose]:
        """The start pose of every body of the Spec."""
        return self.parents.poses | {name: body.start for name, body in self.bodies.items()}


@dataclass(frozen=True)
class BuiltRig(Rig):
    """Objects that are built from a Spec, whose world origin lies at `origin`, in Blender lengths.

    `objects` holds each body's object under the body's name in `spec`, in the same order.
    """

    objects: dict[str, bpy.types.Object]
    collection: bpy.types.Collection
    origin: Array
    orders: Iterator[int]
