"""The large scenes in Blender's own solver, at its defaults but for masses and shapes. It needs bpy."""

from __future__ import annotations

import math
import time

import bpy
import numpy as np
from large_runs import Outcome, parse_options, spec_of
from large_scenes import FPS, FRICTION, SCENES, Form, LargeScene, Thing
from piles import new_mesh, select
from timing import restart_on_one_core

from rbsim.rotations import Rotation

# The start pose stands at this frame, and the one before it gives the start speeds.
START = 2
SHAPES = {"box": "BOX", "ball": "SPHERE", "capsule": "CAPSULE", "hull": "CONVEX_HULL", "mesh": "MESH"}


def _mesh_of(form: Form) -> bpy.types.Mesh:
    """Blender takes a primitive's measures from the bounds of its mesh, so their corners are enough."""
    if form.vertices is not None:
        return new_mesh(form.vertices, form.triangles)
    edges = form.measures
    if form.kind != "box":
        edges = (2 * edges[0], 2 * edges[0], 2 * edges[0] + sum(edges[1:]))
    return new_mesh((np.array(list(np.ndindex(2, 2, 2))) - 0.5) * edges, np.zeros((0, 3)))


def _add_bodies(things: list[Thing], kind: str) -> list[bpy.types.Object]:
    meshes, objects = {form: _mesh_of(form) for form in {thing.form for thing in things}}, []
    for thing in things:
        objects.append(obj := bpy.data.objects.new(f"{kind} {len(objects)}", meshes[thing.form]))
        obj.location, obj.rotation_mode, obj.rotation_quaternion = (
            thing.position,
            "QUATERNION",
            thing.orientation,
        )
        bpy.context.scene.collection.objects.link(obj)
    select(objects)
    bpy.ops.rigidbody.objects_add(type=kind)
    for thing, obj in zip(things, objects, strict=True):
        body = obj.rigid_body
        # Blender multiplies the frictions of a pair. Its margin would make a mesh 4 cm thick.
        body.collision_shape, body.friction = SHAPES[thing.form.kind], math.sqrt(FRICTION)
        if thing.form.vertices is not None:
            body.use_margin, body.collision_margin = True, 0.0
    return objects


def _throw(obj: bpy.types.Object, thing: Thing) -> None:
    for frame in (START - 1, START):
        obj.location = thing.position + np.multiply(thing.velocity, (frame - START) / FPS)
        obj.keyframe_insert("location", frame=frame)
    for frame in (START, START + 1):
        obj.rigid_body.kinematic = frame == START
        obj.rigid_body.keyframe_insert("kinematic", frame=frame)


def _build(scene: LargeScene) -> list[bpy.types.Object]:
    bpy.ops.wm.read_homefile(use_empty=True)
    ground = [Thing(Form("box", (200.0, 200.0, 2.0)), np.array([0, 0, -1.0]))]
    _add_bodies(ground + [Thing(form, np.zeros(3)) for form in filter(None, [scene.vessel])], "PASSIVE")
    objects, model = _add_bodies(scene.things, "ACTIVE"), spec_of(scene).compile()
    for number, (thing, obj) in enumerate(zip(scene.things, objects, strict=True)):
        obj.rigid_body.mass = model.mass_properties(str(number)).mass
        if any(thing.velocity):
            _throw(obj, thing)
        if thing.joint:
            bpy.ops.object.empty_add(
                location=thing.position + Rotation(thing.orientation).apply(thing.joint.in_child)
            )
            bpy.ops.rigidbody.constraint_add(type="POINT")
            joint = bpy.context.object.rigid_body_constraint
            joint.object1, joint.object2 = objects[thing.joint.parent], obj
    return objects


def run_blender(scene: LargeScene, limit: float) -> Outcome:
    """Its time is that of playing the frames, without building the scene."""
    objects, frames, done = _build(scene), round(scene.seconds * FPS), 0
    own = bpy.context.scene
    own.render.fps = FPS
    own.frame_end = own.rigidbody_world.point_cache.frame_end = 1 + frames
    own.frame_set(1)
    began = time.process_time()
    while done < frames and time.process_time() < began + limit:
        done += 1
        own.frame_set(1 + done)
    seconds = time.process_time() - began
    positions, orientations, _ = zip(*(obj.matrix_world.decompose() for obj in objects), strict=True)
    return Outcome(seconds, done / frames, np.array(positions), np.array(orientations))


if __name__ == "__main__":
    options = parse_options(__doc__)
    restart_on_one_core()
    for name in options.scene or SCENES:
        outcome = run_blender(SCENES[name](options.size), options.limit)
        outcome.save(options.size, name, "Blender")
        print(f"{name:<10}{'Blender':<16}{outcome.time_in_words()}", flush=True)
