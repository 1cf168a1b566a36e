"""Packing the passive forces."""

from __future__ import annotations

import math
import random

import numpy as np

from ...kernels.algebra.spatial import Wrench
from ...kernels.algebra.vectors import Vec3
from ...kernels.forces.applied import AppliedForce, AppliedForces, apply_forces
from ...kernels.forces.drag import Air, BodyDrag, BodyDrags, Gust, apply_drag
from ...kernels.forces.joint_springs import (
    BallSpring,
    BallSprings,
    JointSpring,
    JointSprings,
    apply_ball_springs,
    apply_joint_springs,
)
from ...kernels.forces.springs import PointSpring, PointSprings, apply_springs
from ...kernels.language import Memory
from ...kernels.language.values import leaves
from ...spec.checks import IDENTITY, Vector
from ...spec.forces import Drag, Force, Spring, Wind
from ...spec.joints import Prismatic, Spherical
from ..pack_island import PackedIsland, Phase
from ..pack_system import vec3
from ..tree import Node

_GUSTS_PER_AXIS = 8
_QUICKEST_RINGING = 1000.0


def _point(packed: PackedIsland, part: Force | Drag) -> Vec3:
    return vec3(packed.setup.tree.nodes[part.body].mass.center_of_mass if part.point is None else part.point)


def _mobility(packed: PackedIsland, body: str | None, point: Vector) -> tuple[float, float]:
    """The most acceleration that a newton gives a point of a body, and that a newton metre gives its spin."""
    node = None if body is None else packed.setup.tree.nodes[body]
    if node is None or node.carrier is None:
        return 0.0, 0.0
    mass, center, inertia = node.carrier.welded_mass()
    least = np.linalg.eigvalsh(inertia)[0]
    turning, arm = 1 / least if least > 0 else 0.0, node.in_carrier.point(point) - center
    return (1 / mass if mass else 0.0) + turning * float(arm @ arm), turning


def pack_forces(packed: PackedIsland) -> None:
    if forces := packed.island.of(Force):
        packed.breaks.update(time for force in forces for time in (force.start, force.end))
        rows = [
            {
                "body": packed.body(force.body),
                "point": _point(packed, force),
                "wrench": Wrench(vec3(force.torque), vec3(force.force)),
                "turns_with_body": force.frame == "body",
                "start": force.start,
                "end": force.end,
            }
            for force in forces
        ]
        packed.add_rows(Phase.FORCE, apply_forces, (AppliedForces, AppliedForce), rows)


def _resolve_ringing(packed: PackedIsland, node: Node) -> None:
    """In contact a spring is stable at any step, but one that rings dies down too slowly unless steps follow it."""
    joint = vars(node.joint)
    mobility = _mobility(packed, node.name, node.mass.center_of_mass)[
        0 if isinstance(node.joint, Prismatic) else 1
    ]
    rate = math.sqrt(joint["stiffness"] * mobility)
    if joint["damping"] * mobility < rate / 2:
        packed.limit_kick(min(rate, _QUICKEST_RINGING))


def pack_joint_springs(packed: PackedIsland) -> None:
    rows, balls = [], []
    for node in packed.carriers:
        if node.has_spring_or_damper:
            joint = vars(node.joint)
            row = {"link": packed.links[node], "stiffness": joint["stiffness"], "damping": joint["damping"]}
            if isinstance(node.joint, Spherical):
                balls.append({**row, "rest": packed.curve(joint["rest"] or IDENTITY)})
            else:
                rows.append({**row, "rest": joint["start"] if joint["rest"] is None else joint["rest"]})
                _resolve_ringing(packed, node)
    if rows:
        packed.add_rows(Phase.FORCE, apply_joint_springs, (JointSprings, JointSpring), rows)
    if balls:
        packed.add_rows(Phase.FORCE, apply_ball_springs, (BallSprings, BallSpring), balls)


def pack_springs(packed: PackedIsland) -> None:
    rows, start_pose = [], packed.setup.tree.start_pose
    for spring in packed.island.of(Spring):
        ends = (spring.body, spring.point), (spring.other, spring.other_point)
        mobility = sum(_mobility(packed, *end)[0] for end in ends)
        packed.limit_kick(max(math.sqrt(spring.stiffness * mobility), spring.damping * mobility))
        span = start_pose(spring.body).point(spring.point) - start_pose(spring.other).point(
            spring.other_point
        )
        rows.append(
            {
                "body": packed.body(spring.body),
                "other": packed.body(spring.other),
                "point": vec3(spring.point),
                "other_point": vec3(spring.other_point),
                "stiffness": spring.stiffness,
                "damping": spring.damping,
                "length": np.linalg.norm(span) if spring.length is None else spring.length,
            }
        )
    if rows:
        packed.add_rows(Phase.FORCE, apply_springs, (PointSprings, PointSpring), rows)


def pack_air(memory: Memory, wind: Wind) -> Air:
    """Gusts are sine waves over four octaves, with the power per octave of Kolmogorov's turbulence."""
    # Python promises the same numbers from `random()` in every version; NumPy's generators do not.
    draw, gusts = random.Random(wind.seed).random, []
    for axis in np.eye(3) if wind.gusts else ():
        octaves = [4 * (index + draw()) / _GUSTS_PER_AXIS - 1.5 for index in range(_GUSTS_PER_AXIS)]
        sizes = 2 ** (-np.array(octaves) / 3)
        sizes *= wind.gusts * math.sqrt(2) / np.linalg.norm(sizes)
        for octave, size in zip(octaves, sizes, strict=True):
            frequency = math.pi / wind.gust_time * 2**octave
            gusts.append({"amplitude": vec3(axis * size), "frequency": frequency, "phase": math.tau * draw()})
    return memory.record(Air, mean=vec3(wind.velocity), gusts=memory.rows(Gust, gusts))


def pack_drags(packed: PackedIsland) -> None:
    if drags := packed.island.of(Drag):
        for drag in drags:
            sliding, turning = _mobility(packed, drag.body, leaves(_point(packed, drag)))
            packed.limit_kick(max(np.max(drag.linear) * sliding, np.max(drag.angular) * turning))
        rows = [
            {
                "body": packed.body(drag.body),
                "point": _point(packed, drag),
                **{name: vec3(getattr(drag, name)) for name in ("linear", "quadratic", "angular")},
            }
            for drag in drags
        ]
        air = pack_air(packed.memory, packed.setup.spec.wind)
        packed.add_rows(Phase.FORCE, apply_drag, (BodyDrags, BodyDrag), rows, air=air)
