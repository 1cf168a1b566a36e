"""URDF files into the scene, and out of it."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import messages
from ..blender.units import Units, typed_vector
from ..rig.rig import BuiltRig
from ..scene import posing
from ..translate.build_scene import add_spec
from ..translate.read_scene import read_scene
from .camera_and_lights import zoom_to


def import_robot(context: bpy.types.Context, path: str, found: list[str], **options: Any) -> rbsim.Spec:
    """Load a URDF file, build the robot at the 3D cursor, and return its Spec.

    Warnings and repairs go into `found`, and stay on the root link's object.
    """
    scene = context.scene

    def load() -> rbsim.Spec:
        spec = rbsim.load_urdf(path, **options)
        # URDF says nothing of gravity, so the scene keeps its own.
        spec.gravity = tuple(typed_vector(scene.gravity) * scene.use_gravity)
        return spec

    rig = build_robot(context, path, load, found)
    for obj in rig.objects.values():
        obj.rbsim.use_gravity, obj.rbsim.motor.use_pose = True, obj.rbsim.motor.enabled
    return rig.spec


def build_robot(
    context: bpy.types.Context, path: str, load: Callable[[], rbsim.Spec], found: list[str]
) -> BuiltRig:
    with messages.collecting(found, Units.of(context.scene)):
        try:
            spec = load()
        except OSError as error:
            raise rbsim.ModelError(f"Cannot read {path!r}: {error.strerror}.") from None
        rig = add_spec(context, spec, context.scene.cursor.location.to_tuple(), frame_size=0.2)
        for name, obj in rig.objects.items():
            _prepare_link(obj, spec.bodies[name])
    for obj in rig.collection.objects:
        if obj.hide_render and any(not other.hide_render for other in obj.parent.children if other.data):
            obj.hide_set(True)
    next(iter(rig.objects.values())).rbsim.import_notes = "\n".join(found)
    zoom_to(context, rig)
    return rig


def _prepare_link(obj: bpy.types.Object, body: rbsim.Body) -> None:
    if body.parent and not isinstance(body.joint, rbsim.Free | rbsim.Planar | rbsim.Spherical):
        # Moving a link by hand would move its joint's zero, and not pose it.
        obj.lock_location = obj.lock_rotation = obj.lock_scale = (True, True, True)
    if body.inertia is not None and np.diagonal(body.inertia).min() < 0:
        messages.warn(obj, "has a negative moment of inertia, which is now zero. Import with repairs.")


def export_robot(context: bpy.types.Context, path: str, active_only: bool) -> None:
    """Write the bodies to a URDF file, as they stand unbaked at the first frame."""
    bodies = posing.mechanism(context.object) if active_only else []
    if active_only and not bodies:
        raise rbsim.ModelError("The active object is not part of a body. Click on the robot first.")
    rig = read_scene(context)
    if not rig.bodies:
        raise rbsim.ModelError("The scene has no bodies. Make some in the sidebar's rbsim tab.")
    rig.spec.name = Path(path).stem or rig.spec.name
    try:
        rbsim.save_urdf(rig.spec, path, root=bodies[0].name_full if bodies else None)
    except OSError as error:
        raise rbsim.ModelError(f"Cannot write {path!r}: {error.strerror}.") from None
