"""Joints, loops and bonds of glue that can break, all in one form."""

from __future__ import annotations

import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...errors import ModelError, ModelWarning, WarningCode
from ...geometry.outlines import triangles_of
from ...geometry.shared_faces import Patch, shared_faces, skin_of
from ...geometry.winding import piece_labels
from ...spec.checks import ORIGIN, Array
from ...spec.description import Description
from ...spec.glue import Break, Glue
from ...spec.machines import Loop
from ...spec.shapes import Plane
from ..tree import Tree

_NAMED = 5

# Its kind, its two bodies and its number, as in a Break.
Key = tuple[str, str, str | None, int]
Patches = dict[tuple[int, int], Patch]


class Hold(NamedTuple):
    """`point` and `patch` are in the world as it starts."""

    key: Key
    point: Array
    force: float = math.inf
    torque: float = math.inf
    time: float = math.inf
    loop: Loop | None = None
    patch: Patch | None = None
    strength: float = math.inf

    @property
    def body(self) -> str:
        return self.key[1]

    @property
    def other(self) -> str | None:
        return self.key[2]

    @property
    def feels_loads(self) -> bool:
        return min(self.force, self.torque, self.strength) < math.inf

    def broken(self, time: float, point: Array) -> Break:
        kind, body, other, number = self.key
        return Break(time, body, other, kind, tuple(point.tolist()), number)


def key_of(event: Break) -> Key:
    return event.kind, event.body, event.other, event.number


def find_holds(spec: Description, tree: Tree) -> list[Hold]:
    holds = [
        Hold(
            ("joint", name, body.parent, 0),
            tree.start_pose(name).point(getattr(body.joint, "anchor", ORIGIN)),
            body.break_force,
            body.break_torque,
            body.break_at,
        )
        for name, body in spec.bodies.items()
        if body.can_break
    ]
    seen: Counter[tuple[str, ...]] = Counter()
    for loop in spec.loops:
        if loop.can_break:
            key, point = ("loop", loop.body, loop.other, seen[loop.bodies]), tree.anchor_of(loop)
            limits = loop.break_force, loop.break_torque, loop.break_at
            holds.append(Hold(key, tree.start_pose(loop.body).point(point), *limits, loop))
        seen[loop.bodies] += 1
    return holds + list({bond.key: bond for glue in spec.glues for bond in _bonds(glue, tree)}.values())


def _bonds(glue: Glue, tree: Tree) -> Iterator[Hold]:
    nodes = sorted((tree.nodes[name] for name in (*glue.bodies, *glue.to)), key=lambda node: node.index)
    if late := next((node.name for node in nodes if node.body.appears_at), None):
        raise ModelError(
            f"Body {late!r} appears later, so it cannot be glued. Leave it out of the glue.", late
        )
    has_planes = any(isinstance(shape, Plane) for node in nodes for shape in node.body.shapes)
    around = np.concatenate(
        [np.zeros((0, 3))]
        + [
            node.start_pose.points(triangles_of(node.body.shapes)).reshape(-1, 3)
            for node in nodes
            if has_planes
        ]
    )
    skins = {node: skin for node in nodes if len(skin := skin_of(node.body.shapes, node.start_pose, around))}
    solid = list(skins)
    # What a joint can let go of is a body of its own.
    units = [
        next((up.index for up in node.lineage() if up.joint.nv or up.body.can_break), -1) for node in solid
    ]
    patches = shared_faces(list(skins.values()), np.array(units)) if solid else {}
    others = {tree.nodes[name] for name in glue.to}
    patches = _with_one_holder(
        patches, {at: units[at] for at, node in enumerate(solid) if node in others}, len(solid)
    )
    bonded = others | {solid[place] for pair in patches for place in pair}
    if loose := [node.name for node in nodes if node.carrier and node not in bonded]:
        more = f" and {len(loose) - _NAMED} more" if len(loose) > _NAMED else ""
        message = (
            f"Glue holds nothing of {', '.join(map(repr, loose[:_NAMED]))}{more}: no flat face lies on one of another "
            "glued body. Move them together, or use a Fixed loop."
        )
        warnings.warn(ModelWarning(message, loose[0], code=WarningCode.NOT_GLUED), stacklevel=2)
    for (first, second), patch in patches.items():
        yield Hold(
            ("glue", solid[first].name, solid[second].name, 0),
            patch.center,
            patch=patch,
            strength=glue.strength,
        )


def _with_one_holder(patches: Patches, holders: dict[int, int], count: int) -> Patches:
    """Those among the glued bodies, and for each piece of these, those to the holder that it shares most area with.

    `holders` has for each further body what it moves with. Two that move on each other would only tear the piece.
    """
    inner = {pair: patch for pair, patch in patches.items() if holders.keys().isdisjoint(pair)}
    pieces = piece_labels(count + 1, np.array([(count, count), *inner]))
    outer: dict[int, dict[int, Patches]] = defaultdict(lambda: defaultdict(dict))
    for pair, patch in patches.items():
        own, other = sorted(pair, key=holders.__contains__)
        if other in holders and own not in holders:
            outer[pieces[own]][holders[other]][pair] = patch
    for found in outer.values():
        inner |= max(found.values(), key=lambda own: sum(patch.area for patch in own.values()))
    return {pair: patch for pair, patch in patches.items() if pair in inner}
