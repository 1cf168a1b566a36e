"""Which closed meshes have a body wholly inside them at the start, and so are vessels rather than solids."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...geometry.frames import Frame, turn_about, turn_z_onto
from ...geometry.surfaces import DIRECTIONS, Surface
from ...kernels.collision.colliders import CYLINDER
from ...spec.checks import Array
from ...spec.joints import Fixed, Free, Planar, Prismatic, Spherical
from ...spec.shapes import Mesh, Plane, Shape
from ..tree import Node, Tree
from .geometries import core_of

# Of a body's reach from its middle: how far it may stick out, as one does that was set on a vessel's floor by eye.
_LEEWAY = 0.05


def holders_among(
    meshes: Sequence[tuple[Node, Mesh, Surface]],
    shapes: Mapping[Node, Sequence[Shape]],
    tree: Tree,
    may_hold: Callable[[Node, Node], bool],
) -> set[tuple[Node, int]]:
    """Each such mesh, as its body and its own id."""
    meshes = [
        (node, mesh, surface)
        for node, mesh, surface in meshes
        if mesh.collision != "hull" and surface.is_closed
    ]
    if not meshes:
        return set()
    poses = _poses_at_start(tree)
    nodes = [node for node, own in shapes.items() if not any(isinstance(shape, Plane) for shape in own)]
    outlines = [np.concatenate([_extremes(shape, poses[node]) for shape in shapes[node]]) for node in nodes]
    outlines = [points + _LEEWAY * (points.mean(axis=0) - points) for points in outlines]
    lows = np.array([points.min(axis=0) for points in outlines]).reshape(-1, 3)
    highs = np.array([points.max(axis=0) for points in outlines]).reshape(-1, 3)
    found = set()
    for node, mesh, surface in meshes:
        frame = poses[node].then(Frame.of(mesh.orientation, mesh.position))
        low, high = surface.extremes.min(axis=0), surface.extremes.max(axis=0)
        middle, half = frame.point((low + high) / 2), np.abs(frame.rotation) @ (high - low) / 2
        for at in np.flatnonzero(((lows > middle - half) & (highs < middle + half)).all(axis=1)):
            points = (outlines[at] - frame.position) @ frame.rotation
            if may_hold(node, nodes[at]) and all(map(surface.encloses, points)):
                found.add((node, id(mesh)))
                break
    return found


def _extremes(shape: Shape, body: Frame) -> Array:
    """Some of its outermost points, in the world."""
    if isinstance(shape, Mesh):
        surface = Surface.of(shape)
        points = surface.extremes if len(surface.cleaned[1]) else np.asarray(shape.vertices)[:1]
    else:
        kind, half, radius = core_of(shape)
        points = np.sign(DIRECTIONS)
        if kind == CYLINDER:
            points[:, :2] /= np.linalg.norm(points[:, :2], axis=1, keepdims=True).clip(1.0)
        points = points * half + DIRECTIONS * radius
    frame = body.then(Frame.of(shape.orientation, shape.position))
    placed: Array = points @ frame.rotation.T + frame.position
    return placed


def _poses_at_start(tree: Tree) -> dict[Node | None, Frame]:
    """Where the bodies are at time zero. An animation may have them elsewhere than in their start pose."""
    poses: dict[Node | None, Frame] = {None: Frame.of()}
    for node in tree.nodes.values():
        joint, q, local = (
            node.joint,
            tree.start_q[node.q],
            Frame.of(node.body.orientation, node.body.position),
        )
        if isinstance(joint, Free):
            local = Frame.of(q[3:], q[:3])
        elif not isinstance(joint, Fixed):
            local = local.then(_moved_by(joint, q))
        poses[node] = poses[node.parent].then(local)
    return poses


def _moved_by(joint: Any, q: Array) -> Frame:
    if isinstance(joint, Planar):
        return Frame.of(
            turn_about(joint.axis, q[2]), Frame.of(turn_z_onto(joint.axis)).point((q[0], q[1], 0))
        )
    if isinstance(joint, Spherical):
        turn, slide = Frame.of(q), 0.0
    elif isinstance(joint, Prismatic):
        return Frame.of(position=np.multiply(joint.axis, q[0] - joint.start))
    else:
        turn = Frame.of(turn_about(joint.axis, q[0] - joint.start))
        slide = getattr(joint, "pitch", 0.0) * (q[0] - joint.start)
    return Frame(turn.quaternion, joint.anchor - turn.point(joint.anchor) + np.multiply(joint.axis, slide))
