"""The colliders of a run: each piece of each shape, with its mount, its measures and its surface."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter

import numpy as np

from ...geometry.frames import Frame, Frames, frame_of, turn_z_onto
from ...kernels.algebra.vectors import Vec3
from ...kernels.collision.colliders import Collider
from ...kernels.contact.deforming import deform
from ...kernels.contact.world import World
from ...kernels.language import Memory, Record, Routine, Table, fill, fill_rows
from ...spec.joints import Revolute
from ...spec.shapes import Capsule, Cylinder, Shape
from ..pack_island import PackedIsland
from ..pack_loose import LooseBodies, LooseIsland
from ..pack_system import poses
from ..tree import Node
from .deformers import pack_deformer
from .geometries import Geometries
from .plan import ContactPlan

# A shape's tolerances follow its link's size, up to this many times its own thickness.
_SLENDEREST = 10
# Of its link's size: the least that a shape's thickness counts for.
_THINNEST = 1e-3
# In radians: more than comes of writing a half turn as 3.14.
_WOBBLE = 2e-3
# The fields that a collider takes from its body.
_OF_SURFACE = ("friction_priority", "friction", "restitution", "rolling_friction", "spinning_friction")


def _trued(node: Node, shape: Shape) -> Frame:
    """A shape's frame in its body. A wheel that is a hair off its axle is put on it, or it would wobble."""
    frame, hinge = frame_of(shape), node.carrier and node.carrier.joint
    if not (isinstance(hinge, Revolute) and isinstance(shape, Cylinder | Capsule)):
        return frame
    axle = hinge.axis @ node.in_carrier.then(frame).rotation
    if math.hypot(*axle[:2]) > _WOBBLE:
        return frame
    return frame.then(Frame.of(turn_z_onto(axle * math.copysign(1, axle[2]))))


def pack_colliders(
    memory: Memory,
    world: World,
    owners: Sequence[PackedIsland],
    plan: ContactPlan,
    sizes: Mapping[Node, float],
) -> Table[Collider]:
    """Those of all these islands, in their order. `sizes` are those of the links."""
    geometries, routines = Geometries(memory), plan.mesh_routines
    deforming = {
        (node, id(mesh)): pack_deformer(
            memory, geometries, mesh, part, plan.collision_of(node, mesh), routines
        )
        for node, mesh, part in plan.deforming
    }
    found = [
        (index, node, shape, piece)
        for index, packed in enumerate(owners)
        for node in packed.island.nodes
        for shape in plan.shapes.get(node, ())
        for piece in (
            deforming[node, id(shape)][:1]
            if (node, id(shape)) in deforming
            else geometries.pieces(shape, plan.collision_of(node, shape), routines)
        )
    ]
    colliders, rows = memory.table(Collider, len(found)), np.arange(len(found))
    if not found:
        return colliders
    islands, nodes, shapes, pieces = zip(*found, strict=True)
    bodies = [node.body for node in nodes]
    in_link = _point_at_bodies(colliders, [owners[index] for index in islands], nodes)
    frames = in_link.then(Frames.stacked(list(map(_trued, nodes, shapes))))
    mounts = Frames(frames.rotations, frames.points(np.array([piece.center for piece in pieces])))
    size = np.array([sizes[node.carrier] if node.carrier else math.inf for node in nodes])
    yields_from = np.array([plan.yields_from[node] for node in nodes])
    thickness = np.minimum(np.maximum([piece.thickness for piece in pieces], _THINNEST * size), size)
    # What cannot be pushed is never the one that gives way, so it sets no tolerance.
    thickness[yields_from == math.inf] = math.inf
    bits = {groups: sum(1 << bit for bit in groups) for groups in {body.collision_groups for body in bodies}}
    fill_rows(
        colliders,
        rows,
        index=rows,
        kind=[piece.kind for piece in pieces],
        geometry=[piece.geometry for piece in pieces],
        island=islands,
        mount=poses(mounts),
        size=np.minimum(size, _SLENDEREST * thickness),
        thickness=thickness,
        groups=[bits[body.collision_groups] for body in bodies],
        yields_from=yields_from,
        **{name: np.array(list(map(attrgetter(name), bodies))) for name in _OF_SURFACE},
    )
    if belts := [row for row, body in enumerate(bodies) if any(body.surface_velocity)]:
        speeds = [
            bodies[row].surface_velocity @ in_link.rotations[row].T @ mounts.rotations[row] for row in belts
        ]
        fill_rows(colliders, np.array(belts), belt=Vec3(*np.transpose(speeds)))
    tasks: dict[int, list[tuple[Routine, Record]]] = defaultdict(list)
    for row, (index, node, shape, _) in enumerate(found if deforming else ()):
        if own := deforming.get((node, id(shape))):
            tasks[index].append(
                (deform, fill(own[1], world=world, island=world.islands[index], collider=colliders[row]))
            )
    for index, own_tasks in tasks.items():
        world.islands[index].deformers = memory.tasks(own_tasks)
    fixed = np.flatnonzero([node.carrier is None for node in nodes])
    fill_rows(colliders, fixed, pose=poses(Frames(mounts.rotations[fixed], mounts.positions[fixed])))
    return colliders


def _point_at_bodies(
    colliders: Table[Collider], owners: Sequence[PackedIsland], nodes: Sequence[Node]
) -> Frames:
    """Give each collider its body and link, and return the frames of those bodies in those links."""
    by_group: dict[LooseBodies | None, list[int]] = defaultdict(list)
    for row, packed in enumerate(owners):
        by_group[packed.among if isinstance(packed, LooseIsland) else None].append(row)
    in_link = Frames(np.empty((len(nodes), 3, 3)), np.empty((len(nodes), 3)))
    for loose, rows in by_group.items():
        if loose:
            numbers = loose.indices.searchsorted([nodes[row].index for row in rows])
            system = loose.template.system
            body, link = (loose.copies.picks(own[0], numbers) for own in (system.bodies, system.links))
            fill_rows(colliders, np.array(rows), body=body, link=link)
            frames = Frames(loose.in_link.rotations[numbers], loose.in_link.positions[numbers])
        else:
            own = [(owners[row], nodes[row]) for row in rows]
            fill_rows(
                colliders,
                np.array(rows),
                body=[packed.bodies[node] for packed, node in own],
                link=[packed.links[node.carrier] for packed, node in own],
            )
            frames = Frames.stacked([packed.frame_in_link(node) for packed, node in own])
        in_link.rotations[rows], in_link.positions[rows] = frames
    return in_link
