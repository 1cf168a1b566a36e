"""The colliders of an island: each piece of each shape, with its mount, its measures and its surface."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from ...geometry.frames import Frame, turn_z_onto
from ...spec.joints import Revolute
from ...spec.shapes import Capsule, Cylinder, Shape
from ..pack_island import PackedIsland
from ..pack_system import pose
from ..tree import Node
from .geometries import Geometries
from .plan import ContactPlan

# A shape's tolerances follow its link's size, up to this many times its own thickness.
_SLENDEREST = 10
# Of its link's size: the least that a shape's thickness counts for.
_THINNEST = 1e-3
# In radians: more than comes of writing a half turn as 3.14.
_WOBBLE = 2e-3


def _trued(node: Node, shape: Shape) -> Frame:
    """A shape's frame in its body. A wheel that is a hair off its axle is put on it, or it would wobble."""
    frame, hinge = Frame.of(shape.orientation, shape.position), node.carrier and node.carrier.joint
    if not (isinstance(shape, Cylinder | Capsule) and isinstance(hinge, Revolute)):
        return frame
    axle = hinge.axis @ node.in_carrier.then(frame).rotation
    if math.hypot(*axle[:2]) > _WOBBLE:
        return frame
    return frame.then(Frame.of(turn_z_onto(axle * math.copysign(1, axle[2]))))


def colliders_in(
    packed: PackedIsland, index: int, plan: ContactPlan, geometries: Geometries, sizes: Mapping[Node, float]
) -> Iterator[dict[str, object]]:
    """The fields of each `Collider`. `sizes` are those of the links."""
    for node in packed.island.nodes:
        for shape in plan.shapes.get(node, ()):
            pieces = geometries.pieces(shape, plan.collision_of(node, shape), plan.mesh_routines)
            frame = packed.frame_in_link(node).then(_trued(node, shape))
            body, size = node.body, sizes[node.carrier] if node.carrier else math.inf
            for piece in pieces:
                mount = pose(Frame(frame.quaternion, frame.point(piece.center)))
                # What cannot be pushed is never the one that gives way, so it sets no tolerance.
                yields = plan.yields_from[node] < math.inf
                thickness = min(max(piece.thickness, _THINNEST * size), size) if yields else math.inf
                yield {
                    "kind": piece.kind,
                    "geometry": piece.geometry,
                    "island": index,
                    "body": packed.bodies[node],
                    "link": packed.links[node.carrier],
                    "mount": mount,
                    **({} if node.carrier else {"pose": mount}),
                    "size": min(size, _SLENDEREST * thickness),
                    "thickness": thickness,
                    "groups": sum(1 << bit for bit in body.collision_groups),
                    "yields_from": plan.yields_from[node],
                    "friction": body.friction,
                    "restitution": body.restitution,
                    "rolling_friction": body.rolling_friction,
                    "spinning_friction": body.spinning_friction,
                }
