"""From a Spec to objects: an Empty for each body, with a child mesh for each of its shapes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from . import body_settings, extents, features, file_format
from .build_shapes import mesh_of
from .rig import BuiltRig, Rig
from .units import Units

FACTORY_RANGE = (1, 250)


def add_spec(context: bpy.types.Context, spec: rbsim.Spec, origin: Sequence[float] = (0, 0, 0)) -> BuiltRig:
    """Build it in a new collection, with the Spec's origin at `origin`, and select it."""
    scene = context.scene
    file_format.check(scene)
    file_format.stamp(scene)
    orders = itertools.count(max((obj.rbsim.order for obj in scene.objects), default=0) + 1)
    collection = bpy.data.collections.new(spec.name)
    scene.collection.children.link(collection)
    rig = BuiltRig(scene, Units.of(scene), spec, {}, collection, np.array(origin, dtype=float))

    def place(obj: bpy.types.Object, parent: bpy.types.Object | None, pose: rbsim.Body | rbsim.Shape) -> None:
        collection.objects.link(obj)
        obj.parent, obj.rbsim.order = parent, next(orders)
        shift = origin if parent is None else (0, 0, 0)
        obj.location = (np.divide(pose.position, rig.units.metres) + shift).tolist()
        obj.rotation_mode = "QUATERNION"
        obj.rotation_quaternion = list(pose.orientation)

    # Bodies come first, so that no shape takes a body's name.
    for name, body in spec.bodies.items():
        obj = rig.objects[name] = bpy.data.objects.new(name, None)
        place(obj, rig.objects[body.parent] if body.parent else None, body)
        obj.rotation_mode = "XYZ"
        obj.rotation_euler = Rotation(body.orientation).as_euler("xyz", intrinsic=False).tolist()
        obj.empty_display_size = 0.5 * extents.size(body) / rig.units.metres
        obj.rbsim.enabled = True
        body_settings.write_joint(obj, body.joint, rig.units)
        body_settings.write_matter(obj, body, rig.units)
    for name, body in spec.bodies.items():
        for shape in body.shapes:
            kind = type(shape).__name__
            label = shape.name or f"{name} {kind}"
            part = bpy.data.objects.new(label, mesh_of(shape, label, rig.units.metres))
            place(part, rig.objects[name], shape)
            part.rbsim.shape, part.rbsim.use_shape = kind.upper(), not shape.decorative
    for feature in features.ALL:
        feature.write(rig)
    _lengthen_frame_range(rig)
    _select(context, collection, next(iter(rig.objects.values()), None))
    return rig


def _lengthen_frame_range(rig: Rig) -> None:
    """Only a range that the user has left as Blender made it."""
    scene = rig.scene
    if (scene.frame_start, scene.frame_end) == FACTORY_RANGE and rig.spec.duration:
        scene.frame_end = max(scene.frame_end, math.ceil(rig.units.frame_at(rig.spec.duration)))


def _select(
    context: bpy.types.Context, collection: bpy.types.Collection, active: bpy.types.Object | None
) -> None:
    context.view_layer.update()
    for obj in list(context.view_layer.objects.selected):
        obj.select_set(False)
    for obj in collection.objects:
        obj.select_set(True)
    context.view_layer.objects.active = active
