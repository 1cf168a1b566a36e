"""Which closed meshes have a body wholly inside them at the start, and so are vessels rather than solids."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ...geometry.frames import UNMOVED, Frame, Frames, frame_of, turn_about, turn_z_onto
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
    if not nodes:
        return set()
    outlines = _Outlines(nodes, shapes, poses)
    frames = Frames.stacked([poses[node] for node, _, _ in meshes])
    frames = frames.then(Frames.stacked([frame_of(mesh) for _, mesh, _ in meshes]))
    bounds = {
        surface: (surface.extremes.min(axis=0), surface.extremes.max(axis=0))
        for surface in {each for *_, each in meshes}
    }
    low, high = np.array([bounds[surface] for *_, surface in meshes]).swapaxes(0, 1)
    middles = frames.points((low + high) / 2)
    halves = frames._replace(rotations=np.abs(frames.rotations)).turned((high - low) / 2)
    found = set()
    for row, at in outlines.within(middles - halves, middles + halves):
        node, mesh, surface = meshes[row]
        if (node, id(mesh)) not in found and may_hold(node, nodes[at]):
            points = (outlines.of(at) - frames.positions[row]) @ frames.rotations[row]
            if all(map(surface.encloses, points)):
                found.add((node, id(mesh)))
    return found


class _Outlines:
    """Some outermost points of each of many bodies, in the world, drawn in by the leeway."""

    def __init__(
        self,
        nodes: Sequence[Node],
        shapes: Mapping[Node, Sequence[Shape]],
        poses: Mapping[Node | None, Frame],
    ) -> None:
        placed = [(node, shape) for node in nodes for shape in shapes[node]]
        distinct = {id(shape): shape for _, shape in placed}
        extremes = {key: _extremes(shape) for key, shape in distinct.items()}
        frames = Frames.stacked([poses[node] for node, _ in placed])
        local = np.array([extremes[id(shape)] for _, shape in placed])
        points = local @ frames.rotations.swapaxes(1, 2) + frames.positions[:, None]
        counts = np.array([len(shapes[node]) for node in nodes])
        self._starts = np.r_[0, counts.cumsum()]
        firsts = self._starts[:-1]
        middles = np.add.reduceat(points.mean(axis=1), firsts) / counts[:, None]
        self._points = points + _LEEWAY * (middles.repeat(counts, axis=0)[:, None] - points)
        self._lows = np.minimum.reduceat(self._points.min(axis=1), firsts)
        self._highs = np.maximum.reduceat(self._points.max(axis=1), firsts)

    def of(self, body: int) -> Array:
        return self._points[self._starts[body] : self._starts[body + 1]].reshape(-1, 3)

    def within(self, lows: Array, highs: Array) -> Iterator[tuple[int, int]]:
        """Each of these boxes with each body that lies in it, by their numbers."""
        axis = int(np.ptp(self._lows, axis=0).argmax())
        order = self._lows[:, axis].argsort()
        # A body is in a box if each of its six numbers is the greater.
        bodies, boxes = np.c_[self._lows, -self._highs][order].T.copy(), np.c_[lows, -highs]
        narrowest = (self._highs - self._lows)[:, axis].min()
        firsts = bodies[axis].searchsorted(lows[:, axis]).tolist()
        lasts = bodies[axis].searchsorted(highs[:, axis] - narrowest, side="right").tolist()
        for box, (first, last) in enumerate(zip(firsts, lasts, strict=True)):
            for at in (bodies[:, first:last] > boxes[box, :, None]).all(axis=0).nonzero()[0].tolist():
                yield box, int(order[first + at])


def _extremes(shape: Shape) -> Array:
    """Its outermost point in each of the `DIRECTIONS`, in its body."""
    if isinstance(shape, Mesh):
        surface = Surface.of(shape)
        first = np.asarray(shape.vertices)[:1]
        points = surface.extremes if len(surface.cleaned[1]) else first.repeat(len(DIRECTIONS), axis=0)
    else:
        kind, half, radius = core_of(shape)
        points = np.sign(DIRECTIONS)
        if kind == CYLINDER:
            points[:, :2] /= np.linalg.norm(points[:, :2], axis=1, keepdims=True).clip(1.0)
        points = points * half + DIRECTIONS * radius
    frame = frame_of(shape)
    return points if frame is UNMOVED else frame.points(points)


def _poses_at_start(tree: Tree) -> dict[Node | None, Frame]:
    """Where the bodies are at time zero. An animation may have them elsewhere than in their start pose."""
    poses: dict[Node | None, Frame] = {None: Frame.of()}
    for node in tree.nodes.values():
        joint, q = node.joint, tree.start_q[node.q]
        if isinstance(joint, Free):
            local = Frame(q[3:], q[:3])
        else:
            local = Frame.of(node.body.orientation, node.body.position)
            local = local if isinstance(joint, Fixed) else local.then(_moved_by(joint, q))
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
