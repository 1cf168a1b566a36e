"""A large scene in Rapier, on one core."""

from __future__ import annotations

import time

import numpy as np
import rapier3d
from large_runs import Outcome
from large_scenes import FRICTION, GRAVITY, Form, LargeScene

from rbsim.rotations import Rotation

DEFAULT_RATE, FINE_RATE = 60, 240


def _collider(form: Form) -> rapier3d.ColliderBuilder:
    colliders = rapier3d.Collider
    if form.kind == "mesh":
        smooth = rapier3d.TriMeshFlags.FIX_INTERNAL_EDGES
        found = colliders.trimesh(form.vertices.astype(np.float32), form.triangles.astype(np.uint32), smooth)
    elif form.kind == "hull":
        found = colliders.convex_hull(form.vertices.astype(np.float32))
    elif form.kind == "box":
        found = colliders.cuboid(*(edge / 2 for edge in form.measures))
    elif form.kind == "capsule":
        found = colliders.capsule_z(form.measures[1] / 2, form.measures[0])
    else:
        found = colliders.ball(*form.measures)
    return found.friction(FRICTION)


def _set_finely(parameters: rapier3d.IntegrationParameters, length: float) -> None:
    """Contacts as stiff as the shorter step allows, and tolerances for bodies of this length."""
    parameters.length_unit = length
    parameters.normalized_allowed_linear_error = 0.001
    parameters.normalized_prediction_distance = 0.1
    parameters.normalized_max_corrective_velocity = 10
    for name, frequency in (("contact_softness", FINE_RATE / 2), ("static_contact_softness", FINE_RATE)):
        setattr(parameters, name, rapier3d.SpringCoefficients(natural_frequency=frequency, damping_ratio=10))


def _add_things(world: rapier3d.PhysicsWorld, scene: LargeScene) -> list[rapier3d.RigidBodyHandle]:
    turns, handles = Rotation([thing.orientation for thing in scene.things]).as_rotation_vector(), []
    for thing, turn in zip(scene.things, turns.tolist(), strict=True):
        body = rapier3d.RigidBody.dynamic().translation(tuple(thing.position)).rotation(tuple(turn))
        collider = _collider(thing.form).density(thing.density)
        handles.append(world.add_body(body.linvel(thing.velocity), [collider]))
        if joint := thing.joint:
            ball = rapier3d.SphericalJoint.builder().contacts_enabled(False)
            ball = ball.local_anchor1(tuple(joint.in_parent)).local_anchor2(tuple(joint.in_child))
            world.impulse_joints.insert(handles[joint.parent], handles[-1], ball, True)
    return handles


def run_rapier(scene: LargeScene, limit: float, is_fine: bool) -> Outcome:
    """Its time includes building the scene and reading the poses."""
    began, rate = time.process_time(), FINE_RATE if is_fine else DEFAULT_RATE
    world = rapier3d.PhysicsWorld(gravity=(0, 0, -GRAVITY))
    world.set_num_threads(1)
    world.integration_parameters.dt = 1 / rate
    if is_fine:
        _set_finely(world.integration_parameters, scene.length)
    slab = Form("box", (200.0, 200.0, 2.0))
    world.add_body(rapier3d.RigidBody.fixed().translation((0, 0, -1)), [_collider(slab)])
    if scene.vessel:
        world.add_body(rapier3d.RigidBody.fixed(), [_collider(scene.vessel)])
    handles, done, steps = _add_things(world, scene), 0, round(scene.seconds * rate)
    while done < steps and time.process_time() < began + limit:
        world.step()
        done += 1
    bodies = [world.rigid_bodies[handle] for handle in handles]
    positions = np.array([tuple(body.translation) for body in bodies])
    orientations = np.array([(turn.w, turn.i, turn.j, turn.k) for turn in (body.rotation for body in bodies)])
    return Outcome(time.process_time() - began, done / steps, positions, orientations)
