"""What ties a Spec to the objects that show it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import bpy

import rbsim

from ..blender.units import Array, Units
from ..scene.timeline import Timeline
from ..scene.unbaked_poses import Poses
from ..shapes.read_shapes import Surface
from .animated_parents import AnimatedParents


@dataclass(frozen=True)
class Rig:
    """`objects` holds each body's object under the body's name in `spec`, in the same order."""

    scene: bpy.types.Scene
    units: Units
    spec: rbsim.Spec
    objects: dict[str, bpy.types.Object]


@dataclass(frozen=True)
class ReadRig(Rig):
    """A Spec that is read from a scene. It also has the stand-ins of `carriers`, which are not in `objects`.

    `rotors` holds each rotor's object under its name in `spec`, and `faces` the surfaces that were read.
    `bones` holds the bodies that are bones.
    """

    poses: Poses
    timeline: Timeline
    parents: AnimatedParents
    rotors: dict[str, bpy.types.Object]
    faces: dict[bpy.types.Object, Surface]
    bones: dict[str, bpy.types.PoseBone] = field(default_factory=dict)


@dataclass(frozen=True)
class BuiltRig(Rig):
    """Objects that are built from a Spec, whose world origin lies at `origin`, in Blender lengths."""

    collection: bpy.types.Collection
    origin: Array
    orders: Iterator[int]
