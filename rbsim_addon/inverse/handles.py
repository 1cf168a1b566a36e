"""Handles: Empties that pose a robot by inverse kinematics when they are moved, and else keep to their links."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np
from mathutils import Matrix

import rbsim
from rbsim.rotations import Rotation

from ..blender import matrices, messages
from ..blender.units import Array, Units
from ..rig import targets
from ..scene import body_settings, growth, hierarchy, keyability, posing
from ..scene.timeline import can_move
from ..scene.unbaked_poses import Poses

# In sizes of the chain, or in radians. A longer move is no drag, and is worth a longer search.
_LEAP = 0.3
# Restarts. A drag needs some too, or a joint at its stop would leave the link behind.
_IN_A_DRAG, _AFTER_A_LEAP = 8, 40


def handles_of(scene: bpy.types.Scene, bodies: Sequence[bpy.types.Object]) -> list[bpy.types.Object]:
    return [obj for obj in scene.objects if posing.link_of(obj) in bodies]


def hindrance(link: bpy.types.Object | None) -> str:
    """Why a handle cannot pose this body now, if it cannot."""
    bodies = posing.mechanism(link)
    if not any(map(posing.can_pose, hierarchy.lineage(link))):
        return "Select a link that hinges or sliders move"
    if any(body.rbsim.loops for body in bodies):
        return "Posing would pull this mechanism's loops apart"
    return "The bake is showing. Clear it first" if any(body.rbsim.backup.is_baked for body in bodies) else ""


def add_handle(context: bpy.types.Context, link: bpy.types.Object, at_cursor: bool) -> bpy.types.Object:
    poses = Poses(context.evaluated_depsgraph_get())
    size = _Chain([link], poses, context.scene).size / Units.of(context.scene).metres
    handle = targets.add_empty(f"{link.name} Handle", link, context.collection, size / 6)
    handle.show_in_front, handle.hide_render, handle.lock_scale = True, True, (True, True, True)
    if at_cursor:
        cursor = np.linalg.inv(poses.solid(link).rigid) @ np.r_[context.scene.cursor.location[:], 1]
        posing.as_handle(handle).point = cursor[:3].tolist()
    posing.as_handle(handle).link = link
    _keep_to_link(handle, poses)
    return handle


def after_update(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    moved = (update.id.original for update in depsgraph.updates if update.is_updated_transform)
    if any(isinstance(obj, bpy.types.Object) and (obj.rbsim.enabled or posing.link_of(obj)) for obj in moved):
        _attend(scene, depsgraph, is_new_frame=False)


def after_frame(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    _attend(scene, depsgraph, is_new_frame=True)


def _attend(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph, is_new_frame: bool) -> None:
    session = getattr(bpy.context.window_manager, "rbsim", None)
    is_busy = session is None or session.progress is not None or session.live is not None
    if is_busy or depsgraph.mode != "VIEWPORT" or bpy.app.is_job_running("RENDER"):
        return
    handles = [obj for obj in scene.objects if posing.link_of(obj) and keyability.is_editable(obj)]
    dragged: dict[bpy.types.Object, list[bpy.types.Object]] = {}
    usable = [handle for handle in handles if not hindrance(posing.link_of(handle))]
    for handle in handles:
        if _differs(posing.as_handle(handle).seen, own := np.array(handle.matrix_basis)):
            posing.as_handle(handle).seen = own[:3].ravel().tolist()
            if handle not in usable:
                # It goes back to its link when that can be posed again.
                posing.as_handle(handle).property_unset("link_seen")
            elif not (is_new_frame and can_move(handle)):
                dragged.setdefault(posing.mechanism(handle)[0], []).append(handle)
    if not usable:
        return
    # Check Scene reports what is wrong with a body; a drag has nowhere to.
    with messages.collecting([], Units.of(scene)):
        try:
            for together in dragged.values():
                reach(scene, depsgraph, together)
            poses = Poses(depsgraph)
            for handle in usable:
                if _differs(posing.as_handle(handle).link_seen, poses[posing.as_handle(handle).link].rigid):
                    _keep_to_link(handle, poses, stays=any(handle in each for each in dragged.values()))
        except rbsim.ModelError:
            return


def _differs(seen: Sequence[float], matrix: Array) -> bool:
    return not np.array_equal(seen, matrix[:3].ravel().astype(np.float32))


def _keep_to_link(handle: bpy.types.Object, poses: Poses, stays: bool = False) -> None:
    """Put a handle on its link, so that the next drag starts there. One that is animated or carries something stays."""
    settings = posing.as_handle(handle)
    link = poses[settings.link].rigid
    settings.link_seen = link[:3].ravel().tolist()
    if not (stays or can_move(handle) or handle.children):
        held = link @ matrices.transform(np.eye(3), settings.point[:])
        handle.matrix_basis = Matrix((np.linalg.pinv(poses[handle].mount) @ held).tolist())
        settings.seen = np.array(handle.matrix_basis)[:3].ravel().tolist()


class _Chain:
    """The joints that carry some links, and those geared to them, as a model. What a slider cannot pose is fixed."""

    def __init__(self, links: Sequence[bpy.types.Object], poses: Poses, scene: bpy.types.Scene) -> None:
        units, spec = Units.of(scene), rbsim.Spec()
        trains = posing.trains(scene, [body for link in links for body in hierarchy.lineage(link)])
        self.joints = [body for train in trains for body in train]
        lines = (list(hierarchy.lineage(body))[::-1] for body in (*links, *self.joints))
        bodies = dict.fromkeys(body for line in lines for body in line if body.rbsim.enabled)
        for body in bodies:
            parent, place = hierarchy.body_of(body.parent), poses.solid(body).rigid
            place = np.linalg.inv(poses[parent].rigid) @ place if parent else place
            spec.add_body(
                body.name_full,
                parent.name_full if parent else None,
                position=place[:3, 3] * units.metres,
                orientation=matrices.quaternion_of(place[:3, :3]),
                joint=body_settings.read_joint(body, units, growth.of(body), name=None)
                if body in self.joints
                else rbsim.Fixed(),
                mass=1,
                inertia=(1, 1, 1),
            )
        for train in trains:
            leader, *followers = train
            for body in followers:
                ratio = train[body] * growth.of_joint(body) / growth.of_joint(leader)
                spec.add_coupling(body.name_full, leader.name_full, ratio=ratio)
        self.model = spec.compile()
        lengths = [math.hypot(*body.position) for body in spec.bodies.values() if body.parent]
        self.size = sum(lengths) or (max(links[0].dimensions[:]) or 1.0) * units.metres


def reach(
    scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph, handles: Sequence[bpy.types.Object]
) -> None:
    """Pose one robot for its handles. Where it cannot meet them, their places come before their turns."""
    poses, metres = Poses(depsgraph), Units.of(scene).metres
    chain = _Chain([posing.as_handle(handle).link for handle in handles], poses, scene)
    places, turns, restarts = [], [], _IN_A_DRAG
    for handle in handles:
        settings, wanted = posing.as_handle(handle), poses[handle].rigid
        name, point = settings.link.name_full, np.array(settings.point) * metres
        places.append(rbsim.Goal(name, position=wanted[:3, 3] * metres, point=point))
        if settings.use_orientation:
            turns.append(rbsim.Goal(name, orientation=matrices.quaternion_of(wanted[:3, :3])))
        before = np.reshape(settings.link_seen, (3, 4))
        step = math.dist(before @ (*settings.point, 1), wanted[:3, 3]) * metres / chain.size
        if step > _LEAP or (turns and np.abs(before[:, :3] - wanted[:3, :3]).max() > 3 * _LEAP):
            restarts = _AFTER_A_LEAP
    q = _nearest_pose(chain.model, places, turns, restarts, 1e-5 * chain.size)
    values = {
        body: q[chain.model.q_slice(body.name_full)][0] / growth.of_joint(body) for body in chain.joints
    }
    posing.slide_together(scene, depsgraph, values)


def _nearest_pose(
    model: rbsim.Model, places: list[rbsim.Goal], turns: list[rbsim.Goal], restarts: int, tolerance: float
) -> Array:
    with warnings.catch_warnings(record=True) as missed:
        warnings.simplefilter("always", rbsim.ModelWarning)
        q = model.inverse_kinematics([*places, *turns], restarts=restarts, tolerance=tolerance)
        if not (missed and turns):
            return q
        q = model.inverse_kinematics(places, restarts=restarts, tolerance=tolerance)
        positions, quaternions = model.forward_kinematics(q)
        goals = [replace(turn, weight=1) for turn in turns]
        for place in places:
            row = model.body_names.index(place.body)
            reached = positions[row] + Rotation(quaternions[row]).apply(place.point)
            goals.append(replace(place, position=reached))
        return model.inverse_kinematics(goals, q, restarts=0, tolerance=tolerance)
