"""Make Chain: links on ball joints from one object to another."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

import rbsim

from ..blender import matrices, messages
from ..blender.selecting import select_only
from ..blender.units import Array
from ..scene import edits, file_format, hierarchy
from ..scene.staging import back_to_this_frame
from ..scene.unbaked_poses import Pose, Poses
from ..shapes.build_shapes import link_mesh, material_of, mesh_of

MOST_LINKS = 500
# Its density, its colour, and its thickness as a share of a link's length.
KINDS = {"CHAIN": (7850.0, (0.35, 0.36, 0.38, 1.0), 0.14), "ROPE": (900.0, (0.45, 0.3, 0.14, 1.0), 0.25)}
# In 1/s: links rub on each other.
SPIN_DAMPING = 5.0
# Between two things that stand still a taut chain would have an endless tension.
SAG = 0.1


def make_chain(
    context: bpy.types.Context,
    ends: Sequence[bpy.types.Object],
    kind: str,
    links: int,
    slack: float | None,
    thickness: float,
) -> float:
    """Return its slack: the length beyond the straight way, as a share of that. A thickness of 0 suits the links."""
    if len(ends) != 2:
        raise rbsim.ModelError(
            f"A chain needs two objects, and {len(ends)} are selected. Select both its ends."
        )
    if not 1 <= links <= MOST_LINKS:
        raise rbsim.ModelError(f"A chain has from 1 to {MOST_LINKS} links, not {links}.")
    scene = context.scene
    edits.settle(ends, scene.frame_current_final)
    with back_to_this_frame(scene):
        scene.frame_set(scene.frame_start)
        depsgraph = context.evaluated_depsgraph_get()
        poses = Poses(depsgraph)
        top, bottom = sorted(ends, key=lambda obj: (hierarchy.can_be_pushed(obj), -poses[obj].world[2, 3]))
        start, end = (
            _eye(obj, poses.solid(obj), other, poses[other], depsgraph)
            for obj, other in ((top, bottom), (bottom, top))
        )
    if (end - start) @ (_middle(bottom, poses[bottom]) - _middle(top, poses[top])) <= 0:
        raise messages.refusal(
            top, f"touches {bottom.name!r}, which leaves no room for a chain. Move them apart."
        )
    if slack is None:
        slack = 0.0 if hierarchy.can_be_pushed(bottom) else SAG
    joints = _arc(start, end, links, slack, np.array(scene.gravity))
    made = _add_links(scene, top, poses[top], joints, kind, thickness)
    loop = made[-1].rbsim.loops.add()
    loop.anchor, loop.other = (0, 0, math.dist(*joints[:2]) / 2), bottom
    file_format.stamp(scene)
    select_only(context, made)
    return slack


def _middle(obj: bpy.types.Object, pose: Pose) -> Array:
    return np.asarray(pose.world[:3] @ [*np.mean(obj.bound_box, axis=0), 1])


def _eye(
    obj: Any, pose: Pose, other: bpy.types.Object, other_pose: Pose, depsgraph: bpy.types.Depsgraph
) -> Array:
    """Where the line from the other's middle to its own meets its surface, or else its middle."""
    middle, far = _middle(obj, pose), _middle(other, other_pose)
    if obj.type != "MESH" or not obj.evaluated_get(depsgraph).data.polygons or (middle == far).all():
        return middle
    back = np.linalg.inv(pose.world)
    is_hit, point, *_ = obj.ray_cast(back[:3] @ [*far, 1], back[:3, :3] @ (middle - far), depsgraph=depsgraph)
    return np.asarray(pose.world[:3] @ [*point, 1]) if is_hit else middle


def _arc(start: Array, end: Array, links: int, slack: float, gravity: Array) -> Array:
    """The joints of equal links on an arc that sags with gravity."""
    span, steps = end - start, np.arange(links) - (links - 1) / 2
    along = span / np.linalg.norm(span)
    sides = (way - along * (way @ along) for way in (gravity, *np.eye(3)))
    down = next(side / np.linalg.norm(side) for side in sides if np.linalg.norm(side) > 1e-3)
    # The bend at each joint for which the links reach just across.
    low, high = 0.0, math.tau / links * (slack > 0 and links > 1)
    for _ in range(50):
        bend = (low + high) / 2
        low, high = (bend, high) if np.cos(steps * bend).mean() * (1 + slack) > 1 else (low, bend)
    ways = np.outer(np.cos(steps * low), along) - np.outer(np.sin(steps * low), down)
    return np.asarray(
        start + np.r_[np.zeros((1, 3)), ways.cumsum(axis=0)] * np.linalg.norm(span) / (ways @ along).sum()
    )


def _add_links(
    scene: bpy.types.Scene, top: bpy.types.Object, pose: Pose, joints: Array, kind: str, thickness: float
) -> list[Any]:
    (density, color, usual), pitch, title = KINDS[kind], math.dist(*joints[:2]), kind.title()
    # A link must not reach the next but one.
    radius = (
        min(
            thickness or usual * min(pitch, math.dist(joints[0], joints[-1]) / 10),
            pitch / (4.5 if kind == "CHAIN" else 1.1),
        )
        / 2
    )
    if thickness > 2 * radius:
        messages.warn(
            top, f"gets a {kind.lower()} only {2 * radius:.3g} thick. Use fewer links for a thicker one."
        )
    name = f"{title} Link"
    mesh = (
        link_mesh(name, pitch, radius)
        if kind == "CHAIN"
        else mesh_of(rbsim.Capsule(radius, pitch), name, 1.0)
    )
    mesh.materials.append(material_of(color))
    collection = bpy.data.collections.new(title)
    scene.collection.children.link(collection)
    made, holder, place = [], top, pose.world
    for index, (first, second) in enumerate(itertools.pairwise(joints)):
        made.append(link := bpy.data.objects.new(f"{title} {index + 1}", mesh))
        collection.objects.link(link)
        turn = Vector((0, 0, 1)).rotation_difference(second - first).to_matrix() @ Matrix.Rotation(
            index * math.pi / 2, 3, "Z"
        )
        link.parent, link.matrix_parent_inverse = holder, Matrix(np.linalg.inv(place).tolist())
        holder, place = link, matrices.transform(np.array(turn), (first + second) / 2)
        link.rotation_mode = "QUATERNION"
        link.matrix_basis = Matrix(place.tolist())
        settings = link.rbsim
        settings.enabled, settings.joint, settings.anchor = True, "SPHERICAL", (0, 0, -pitch / 2)
        settings.density, settings.angular_damping, settings.collision = density, SPIN_DAMPING, "CAPSULE"
        settings.shape = "MESH" if kind == "CHAIN" else "CAPSULE"
    return made
