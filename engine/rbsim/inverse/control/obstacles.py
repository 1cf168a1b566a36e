"""Which bodies must keep clear of which, and how far apart they are."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Sequence

import numpy as np

from ...errors import ModelError
from ...geometry.frames import Frame, frame_of
from ...kernels.collision.colliders import PLANE, TRIANGLES, Collider, outreach_of
from ...kernels.compiler.loading import bind, new_memory
from ...kernels.dynamics import bodies
from ...kernels.language import Scalar, fill
from ...kernels.language.values import leaves
from ...kernels.optimal.gaps import GAP, GAP_COLUMNS, NORMAL, WITNESS, Gaps, ShapePair, measure_gaps
from ...model.contact.geometries import Geometries
from ...model.contact.queries import new_query
from ...model.model import Model
from ...model.pack_system import pose
from ...model.tree import Node
from ...spec.checks import Array
from ...spec.joints import Free
from ...spec.shapes import Mesh, Shape

BodyPair = tuple[Node, Node]

MOST_SHAPE_PAIRS = 50_000
# Of the size of what moves.
_CLEARANCE = 0.01


def _solids(node: Node) -> list[Shape]:
    return [shape for shape in node.body.shapes if not shape.decorative]


def obstacle_pairs(model: Model, avoid: Sequence[str], steered: Collection[Node]) -> list[BodyPair]:
    """Each steered body with each body to avoid, or one that is welded onto that, unless a joint holds the two."""
    tree, pairs = model.tree, dict[frozenset[Node], BodyPair]()
    exclusions = set(map(frozenset, model.description.exclusions))
    for name in avoid:
        family = tree.family(tree.node(name, "avoid"), lambda node: not node.joint.nv)
        if not (obstacles := [node for node in family if _solids(node)]):
            raise ModelError(f"avoid: {name!r} has no solid shape to keep clear of. Give it one.", name)
        for part in model.description.deformations:
            if tree.nodes[part.body] in family:
                raise part.error("a mesh that deforms cannot be avoided. Avoid a rigid shape around it.")
        own = [
            (node, other)
            for node, other in itertools.product(steered, obstacles)
            if _solids(node)
            and node.carrier is not other.carrier
            and not (_is_jointed_to(node, other) or _is_jointed_to(other, node))
            and frozenset((node.name, other.name)) not in exclusions
        ]
        if not own:
            message = f"avoid: nothing that is steered can touch {name!r}. Give what moves a solid shape."
            raise ModelError(message, name)
        pairs |= {frozenset(pair): pair for pair in own}
    return list(pairs.values())


def _is_jointed_to(node: Node, other: Node) -> bool:
    link = node.carrier
    if link is None or link.parent is None or isinstance(link.joint, Free):
        return False
    return link.parent is other or (other.carrier is not None and link.support is other.carrier)


def own_pairs(model: Model, nodes: Collection[Node]) -> list[BodyPair]:
    """The pairs of an arm's bodies that can collide: with one another, or with the base that it stands on."""
    plan = model.contact_plan
    bases = {up: None for node in nodes for up in node.lineage() if not up.carrier and up.parent}
    solid = [node for node in (*nodes, *bases) if node in plan.shapes]
    return [
        (node, other)
        for node, other in itertools.combinations(solid, 2)
        if plan.can_meet(node, other) and set(node.body.collision_groups) & set(other.body.collision_groups)
    ]


class Obstacles:
    """Measures the gaps of pairs of bodies, with the shapes that they collide as.

    Attributes:
        size: of the bodies that come first in the pairs, all together.
        clearance: the gap that is kept by default.
    """

    def __init__(self, model: Model, pairs: Sequence[BodyPair]) -> None:
        self.model, self.pairs, self._memory = model, pairs, new_memory()
        self._geometries = Geometries(self._memory)
        self._made: dict[tuple[Node, bool], list[Collider]] = {}
        rows, self._signs = [], np.ones(len(pairs))
        for row, (node, other) in enumerate(pairs):
            # Only the second may have triangles or planes. If both have, the first counts as its hulls.
            if not self._is_convex(node) and self._is_convex(other):
                node, other, self._signs[row] = other, node, -1
            own = itertools.product(self._colliders(node, True), self._colliders(other, False))
            rows += [
                {"a": a, "b": b, "body": node.index, "other": other.index, "row": row}
                for a, b in itertools.islice(own, MOST_SHAPE_PAIRS + 1)
                if a.kind != PLANE
            ]
            if len(rows) > MOST_SHAPE_PAIRS:
                raise ModelError(
                    f"There are over {MOST_SHAPE_PAIRS:,} pairs of shapes to keep apart. Avoid fewer."
                )
        self.size = self._size_of({node for node, _ in pairs})
        self.clearance = _CLEARANCE * self.size
        self._record = self._memory.record(
            Gaps,
            query=fill(new_query(self._memory), slop=self.clearance),
            pairs=self._memory.rows(ShapePair, rows),
            stride=self.clearance / 2,
        )
        self._measure = bind(measure_gaps, self._record)

    def _is_convex(self, node: Node) -> bool:
        return all(collider.kind < TRIANGLES for collider in self._colliders(node, False))

    def _colliders(self, node: Node, as_hulls: bool) -> list[Collider]:
        if (node, as_hulls) not in self._made:
            made = self._made[node, as_hulls] = []
            for shape in _solids(node):
                collision = self.model.contact_plan.collision_of(node, shape)
                if isinstance(shape, Mesh) and shape.collision == "auto" and collision != "hollow":
                    collision = "parts"
                pieces = self._geometries.pieces(shape, collision, ())
                if as_hulls and any(piece.kind == TRIANGLES for piece in pieces):
                    pieces = self._geometries.pieces(shape, "hull", ())
                for piece in pieces:
                    mount = pose(frame_of(shape).then(Frame.of(position=piece.center)))
                    made.append(
                        self._memory.record(Collider, kind=piece.kind, geometry=piece.geometry, mount=mount)
                    )
        return self._made[node, as_hulls]

    def _size_of(self, nodes: Collection[Node]) -> float:
        """The widest of the mechanisms that they belong to."""
        sizes = [0.0]
        for island in self.model.islands:
            balls = [
                (*node.start_pose.point(leaves(collider.mount.position)), outreach_of(collider))
                for node in island.nodes
                if node in nodes
                for collider in self._colliders(node, True)
            ]
            if balls:
                centers, radii = np.hsplit(np.array(balls), [3])
                sizes.append(float(((centers + radii).max(axis=0) - (centers - radii).min(axis=0)).max()))
        return max(sizes) or 1.0

    def measure(self, states: Array, widest: float, span: float = 0.0) -> Array:
        """(moments, pairs, `GAP_COLUMNS`), from rows of all bodies' states. Normals point to the first of a pair."""
        answers = np.zeros((len(states), len(self.pairs), GAP_COLUMNS))
        answers[..., GAP] = widest
        if not np.abs(states).max() < 1e15:
            return answers * math.nan
        tables = {"bodies": np.ascontiguousarray(states), "answers": answers}
        shared = {name: self._memory.shared(Scalar, numbers) for name, numbers in tables.items()}
        fill(self._record, moments=len(states), span=span, **shared)
        self._measure()
        answers[..., NORMAL:WITNESS] *= self._signs[:, None]
        return answers

    def at(self, q: Array, widest: float) -> Array:
        """The same for rows of q."""
        poses = np.concatenate(self.model.forward_kinematics(q), axis=-1)
        return self.measure(
            np.pad(poses, ((0, 0), (0, 0), (0, bodies.BODY_COLUMNS - bodies.VELOCITY))), widest
        )
