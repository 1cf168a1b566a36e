"""Error against time for Blender's own solver, on the cases of `accuracy.py`. It needs bpy."""

from __future__ import annotations

import json
import math
import time

import bpy
import numpy as np
from cases import CASES, RESULTS, Case
from mathutils import Quaternion, Vector
from piles import select
from timing import restart_on_one_core

import rbsim

SUBSTEPS = (10, 30, 100, 300, 1000)
# The start pose stands at this frame, and the one before it gives the start speeds.
START = 2


def _add_body(case: Case, name: str, start: rbsim.Trajectory, layer: int, fps: int) -> bpy.types.Object:
    """A box with its inertia, since Blender takes that from the shape. It has no start speed but that of keys."""
    own = case.model.mass_properties(name)
    moments = np.diag(own.inertia)
    bpy.ops.mesh.primitive_cube_add(size=1)
    box = bpy.context.object
    for vertex in box.data.vertices:
        vertex.co = np.multiply(vertex.co, np.sqrt(6 * (moments.sum() - 2 * moments) / own.mass))
    select([box])
    bpy.ops.rigidbody.object_add()
    body, box.rotation_mode = box.rigid_body, "QUATERNION"
    body.collision_shape, body.mass, body.linear_damping, body.angular_damping = "BOX", own.mass, 0, 0
    body.collision_collections = [index == layer for index in range(20)]
    place, velocity = (getattr(start, read)(name, own.center_of_mass)[0] for read in ("position", "velocity"))
    for frame in (START - 1, START):
        back = (frame - START) / fps
        box.location, box.rotation_quaternion = (
            place + velocity * back,
            Quaternion(start.angular_velocity(name)[0] * back),
        )
        box.keyframe_insert("location", frame=frame)
        box.keyframe_insert("rotation_quaternion", frame=frame)
    for frame in (START, START + 1):
        body.kinematic = frame == START
        body.keyframe_insert("kinematic", frame=frame)
    return box


def _join(box: bpy.types.Object, parent: bpy.types.Object, place: np.ndarray, is_hinge: bool) -> None:
    bpy.ops.object.empty_add(location=place, rotation=(-math.pi / 2, 0, 0))
    bpy.ops.rigidbody.constraint_add(type="HINGE" if is_hinge else "POINT")
    joint = bpy.context.object.rigid_body_constraint
    joint.object1, joint.object2 = box, parent


def _point(case: Case, substeps: int) -> tuple[float, float]:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, start = bpy.context.scene, rbsim.simulate(case.model, 0)
    # Keys cannot say more than half a turn a frame.
    scene.render.fps = fps = 24 * math.ceil(np.abs(case.model.start_v).max() / 36 + 1e-9)
    scene.gravity, last = case.spec.gravity, START + round(case.duration * fps)
    bpy.ops.mesh.primitive_cube_add(size=0.01, location=(0, 9, 0))
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    boxes = {None: bpy.context.object}
    for layer, (name, body) in enumerate(case.spec.bodies.items()):
        boxes[name] = _add_body(case, name, start, layer, fps)
        if not isinstance(body.joint, rbsim.Free):
            _join(
                boxes[name],
                boxes[body.parent],
                start.position(name)[0],
                isinstance(body.joint, rbsim.Revolute),
            )
    world = scene.rigidbody_world
    world.substeps_per_frame, world.solver_iterations = substeps, min(substeps, 100)
    scene.frame_end = world.point_cache.frame_end = last
    began = time.process_time()
    for frame in range(1, last + 1):
        scene.frame_set(frame)
    seconds, offset = (
        time.process_time() - began,
        case.point - case.model.mass_properties(name).center_of_mass,
    )
    return seconds, float(np.linalg.norm(np.array(boxes[name].matrix_world @ Vector(offset)) - case.answer))


if __name__ == "__main__":
    restart_on_one_core()
    found = {case.title: {"Blender": [_point(case, substeps) for substeps in SUBSTEPS]} for case in CASES}
    (RESULTS / "blender.json").write_text(json.dumps(found), encoding="utf-8")
    for title, lines in found.items():
        seconds, error = min(lines["Blender"], key=lambda point: point[1])
        print(f"{f'{title}, Blender at its best':<40}{seconds:6.2f} s, {error:.1e} m off")
