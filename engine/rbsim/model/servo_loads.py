"""The loads for which servos' default gains allow, besides the inertia of their own links.

A finger is light, and squeezes hard. An ankle moves a foot in the air, and the whole robot on the ground.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..spec.checks import ORIGIN
from ..spec.joints import Prismatic
from ..spec.machines import Motor
from ..spec.space import STANDARD_GRAVITY
from .pack_island import PackedIsland
from .tree import Node

# In radians and in metres: the lag at which a servo gives the whole of its load.
_TURN_SAG, _SLIDE_SAG = 0.02, 1e-3
# In weights of its mechanism: the load of a motor with no limit.
_UNRATED = 10.0


@dataclass(frozen=True)
class ServoLoad:
    """As in a `Tuning`."""

    wanted: float = 0.0
    needed: float = 0.0
    moves_load: bool = False


def servo_loads(packed: PackedIsland) -> dict[str, ServoLoad]:
    """By the name of each motor's body."""
    sizes = packed.setup.sizes
    return packed.island.once((ServoLoad, bool(sizes)), lambda: _loads(packed))


def _loads(packed: PackedIsland) -> dict[str, ServoLoad]:
    island, reaches, found = packed.island, _reaches(packed), {}
    gravity = max(float(np.linalg.norm(packed.setup.spec.gravity)), STANDARD_GRAVITY)
    weight = gravity * sum(node.mass.mass for node in island.nodes)
    servos = {motor.body for motor in island.of(Motor) if motor.mode != "effort"}
    is_loose: dict[Node | None, bool] = {None: False}
    for node in island.carriers:
        is_loose[node] = is_loose[node.support] or node.name not in servos
    for motor in island.of(Motor):
        node = packed.setup.tree.nodes[motor.body]
        slides, rating = isinstance(node.joint, Prismatic), motor.max_effort
        sag, own = _SLIDE_SAG if slides else _TURN_SAG, weight * (1.0 if slides else reaches.get(node, 0.0))
        if node in reaches:
            wanted = rating if rating < math.inf else _UNRATED * own
            found[motor.body] = ServoLoad(
                wanted / sag, min(own, rating) / sag, is_loose[node] or motor.mode == "speed"
            )
        else:
            found[motor.body] = ServoLoad(
                rating / sag if motor.mode == "position" and rating < math.inf else 0.0
            )
    return found


def _reaches(packed: PackedIsland) -> dict[Node, float]:
    """For each joint that moves something that can collide, how far from it that may be."""
    reaches: dict[Node, float] = {}
    anchors = {node: node.start_pose.point(getattr(node.joint, "anchor", ORIGIN)) for node in packed.carriers}
    for node in reversed(packed.carriers):
        if size := packed.setup.sizes.get(node):
            arm = math.dist(node.start_pose.point(node.welded_mass().center), anchors[node])
            reaches[node] = max(reaches.get(node, 0.0), arm + size / 2)
        if node in reaches and (above := node.support):
            reaches[above] = max(
                reaches.get(above, 0.0), reaches[node] + math.dist(anchors[node], anchors[above])
            )
    return reaches
