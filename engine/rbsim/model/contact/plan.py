"""Which bodies can collide, with what shapes, and which pairs never do."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import cast

import numpy as np

from ...geometry.frames import UNMOVED, Frame, frame_of
from ...geometry.surfaces import Surface
from ...kernels.language import Routine
from ...spec.checks import Vector
from ...spec.deformations import Deformation
from ...spec.description import Description
from ...spec.joints import Free
from ...spec.shapes import Mesh, Plane, Shape
from ..breaking.holds import Hold
from ..islands import Island
from ..tree import Node, Tree
from .geometries import core_of
from .holders import holders_among
from .queries import MESH_ROUTINES


class ContactPlan:
    """Which bodies and islands can collide. `islands` has those, and those that are glued or wait."""

    def __init__(
        self, spec: Description, tree: Tree, islands: Sequence[Island], bonds: Sequence[Hold] = ()
    ) -> None:
        self._tree, self.bonds = tree, bonds
        self.shapes = {
            node: solid
            for node in tree.nodes.values()
            if node.body.collides and (solid := [shape for shape in node.body.shapes if not shape.decorative])
        }
        handed_over = {own.body: 0.0 if own.physics else own.until for own in spec.animations}
        self.yields_from: dict[Node | None, float] = {None: math.inf}
        for node in tree.nodes.values():
            own = handed_over.get(node.name, 0.0) if node.joint.nv else math.inf
            self.yields_from[node] = min(own, self.yields_from[node.parent])
        self.excluded = {self.key(*pair) for pair in self._held_together(spec)}

        # Those that can be pushed come first, so that a partner is soon found among many that cannot.
        by_group: dict[int, list[Node]] = defaultdict(list)
        for node in sorted(self.shapes, key=self.yields_from.__getitem__):
            for group in node.body.collision_groups:
                by_group[group].append(node)
        self.shapes = {
            node: shapes for node, shapes in self.shapes.items() if self._meets_any(node, by_group)
        }
        self.deforming: list[tuple[Node, Mesh, Deformation]] = []
        for part in spec.deformations:
            if self.yields_from[node := tree.nodes[part.body]] < math.inf:
                raise part.error("forces can move this body. Animate it for good, or fix it.")
            if node in self.shapes:
                self.deforming.append((node, cast(Mesh, node.body.shapes[part.shape]), part))
        colliding = {node.carrier for node in self.shapes}
        self.islands = [
            island
            for island in islands
            if island.is_glued or island.waits or not colliding.isdisjoint(island.carriers)
        ]

    def _meets_any(self, node: Node, by_group: Mapping[int, Sequence[Node]]) -> bool:
        for group in node.body.collision_groups:
            for other in by_group[group]:
                if self.can_meet(node, other):
                    return True
                if self.yields_from[other] == self.yields_from[node] == math.inf:
                    break
        return False

    def key(self, node: Node, other: Node) -> int:
        return min(node.index, other.index) * len(self._tree.nodes) + max(node.index, other.index)

    def _rigid_with(self, node: Node | None) -> list[Node]:
        """The bodies with solid shapes that a body stands for. A moving body stands for all that is welded to it."""
        family = [] if node is None else node.carrier.welded if node.carrier else [node]
        return [member for member in family if member in self.shapes]

    def _held_together(self, spec: Description) -> Iterator[tuple[Node, Node]]:
        nodes = self._tree.nodes
        joined = [(node, node.parent) for node in self._tree.carriers if not isinstance(node.joint, Free)]
        joined += [
            (nodes[loop.body], nodes[loop.other]) for loop in spec.loops if loop.other and not loop.is_rope
        ]
        for node, other in joined:
            yield from itertools.product(self._rigid_with(node), self._rigid_with(other))
        yield from ((nodes[body], nodes[other]) for body, other in spec.exclusions)

    def can_meet(self, node: Node, other: Node) -> bool:
        return (
            node.carrier is not other.carrier
            and (self.yields_from[node] < math.inf or self.yields_from[other] < math.inf)
            and not (self.excluded and self.key(node, other) in self.excluded)
        )

    @cached_property
    def _meshes(self) -> list[tuple[Node, Mesh, Surface]]:
        own = ((node, shape) for node, shapes in self.shapes.items() for shape in shapes)
        return [(node, shape, Surface.of(shape)) for node, shape in own if isinstance(shape, Mesh)]

    @cached_property
    def _holders(self) -> set[tuple[Node, int]]:
        def may_hold(node: Node, other: Node) -> bool:
            shares_a_group = set(node.body.collision_groups) & set(other.body.collision_groups)
            return bool(shares_a_group) and self.can_meet(node, other) and not are_one_mechanism(node, other)

        return holders_among(self._meshes, self.shapes, self._tree, may_hold)

    def collision_of(self, node: Node, shape: Shape) -> str:
        """A mesh's `collision` with "auto" decided, or "hollow" for one that holds something."""
        if not isinstance(shape, Mesh):
            return "auto"
        if (node, id(shape)) in self._holders:
            return "hollow"
        if shape.collision != "auto":
            return shape.collision
        return "triangles" if self.yields_from[node] == math.inf else "parts"

    @cached_property
    def mesh_routines(self) -> tuple[Routine, ...]:
        """The routines that its meshes need."""
        owners = {
            node
            for node, mesh, surface in self._meshes
            if surface.hulls_for(self.collision_of(node, mesh)) is None
        }.union(node for node, _, _ in self.deforming)
        pushed = [node for node in owners if self.yields_from[node] < math.inf]
        if any(self.can_meet(node, other) for node in pushed for other in owners):
            return MESH_ROUTINES
        return MESH_ROUTINES[:1] if owners else ()

    @cached_property
    def sizes(self) -> dict[Node, float]:
        """For each link that can collide, the edge of the cube with the diagonal of the box around its shapes.

        It is zero for one that has none with a size.
        """
        known: dict[Hashable, float] = {}
        sizes = {}
        for carrier in (node for island in self.islands for node in island.carriers):
            key = carrier if len(carrier.welded) > 1 else tuple(map(id, self.shapes.get(carrier, ())))
            if key not in known:
                known[key] = self._size_of(carrier)
            sizes[carrier] = known[key]
        return sizes

    def _size_of(self, carrier: Node) -> float:
        ends = [
            end
            for node in carrier.welded
            for shape in self.shapes.get(node, ())
            if not isinstance(shape, Plane)
            for end in _box_around(shape, node.in_carrier.then(frame_of(shape)))
        ]
        return math.hypot(*(max(axis) - min(axis) for axis in zip(*ends, strict=True))) / math.sqrt(3)


def _box_around(shape: Shape, frame: Frame) -> tuple[Vector, Vector]:
    if isinstance(shape, Mesh):
        if frame is UNMOVED:
            return Surface.of(shape).bounds
        points = frame.points(np.asarray(shape.vertices))
        return points.min(axis=0), points.max(axis=0)
    _, half, radius = core_of(shape)
    if frame is UNMOVED:
        return [-edge - radius for edge in half], [edge + radius for edge in half]
    reach = np.abs(frame.rotation) @ half + radius
    return frame.position - reach, frame.position + reach


def are_one_mechanism(node: Node, other: Node) -> bool:
    """Whether joints other than free ones connect two bodies."""

    def root(body: Node) -> Node:
        return next(up for up in body.lineage() if up.parent is None or isinstance(up.joint, Free))

    return root(node) is root(other)
