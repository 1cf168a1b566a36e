"""Packing the passive forces."""

from __future__ import annotations

import math

import numpy as np

from ...kernels.algebra.spatial import Wrench
from ...kernels.forces.applied import AppliedForce, AppliedForces, apply_forces
from ...kernels.forces.joint_springs import (
    BallSpring,
    BallSprings,
    JointSpring,
    JointSprings,
    apply_ball_springs,
    apply_joint_springs,
)
from ...kernels.forces.scaled_gravity import ExtraWeight, ExtraWeights, apply_extra_weights
from ...kernels.forces.springs import PointSpring, PointSprings, apply_springs
from ...spec.checks import IDENTITY
from ...spec.forces import Force, ScaledGravity, Spring
from ...spec.joints import Prismatic, Spherical
from ..pack_island import PackedIsland, Phase
from ..pack_system import vec3
from ..tree import Node
from .registry import Order, packs

_QUICKEST_RINGING = 1000.0


@packs(Order.FORCES, Force)
def pack_forces(packed: PackedIsland) -> None:
    forces = packed.island.of(Force)
    packed.breaks.update(time for force in forces for time in (force.start, force.end))
    rows = [
        {
            "body": packed.body(force.body),
            "point": vec3(packed.setup.tree.point_or_center(force.body, force.point)),
            "wrench": Wrench(vec3(force.torque), vec3(force.force)),
            "turns_with_body": force.frame == "body",
            "start": force.start,
            "end": force.end,
        }
        for force in forces
    ]
    packed.add_rows(Phase.FORCE, apply_forces, (AppliedForces, AppliedForce), rows)


def _resolve_ringing(packed: PackedIsland, node: Node) -> None:
    """Limit the step in contact, if a joint's spring rings.

    In contact a spring is stable at any step, but one that rings dies down too slowly unless steps follow it.
    """
    joint = vars(node.joint)
    mobility = packed.setup.tree.mobility(node.name, node.mass.center_of_mass)[
        0 if isinstance(node.joint, Prismatic) else 1
    ]
    rate = math.sqrt(joint["stiffness"] * mobility)
    if joint["damping"] * mobility < rate / 2:
        packed.limit_kick(min(rate, _QUICKEST_RINGING))


@packs(Order.FORCES, always=True)
def pack_joint_springs(packed: PackedIsland) -> None:
    rows, balls = [], []
    for node in packed.carriers:
        if node.has_spring_or_damper:
            packed.may_be_stiff, joint = True, vars(node.joint)
            row = {"link": packed.links[node], "stiffness": joint["stiffness"], "damping": joint["damping"]}
            if isinstance(node.joint, Spherical):
                balls.append({**row, "rest": packed.curve(joint["rest"] or IDENTITY)})
            else:
                rows.append({**row, "rest": joint["start"] if joint["rest"] is None else joint["rest"]})
                if joint["stiffness"]:
                    _resolve_ringing(packed, node)
    if rows:
        packed.add_rows(Phase.FORCE, apply_joint_springs, (JointSprings, JointSpring), rows)
    if balls:
        packed.add_rows(Phase.FORCE, apply_ball_springs, (BallSprings, BallSpring), balls)


@packs(Order.FORCES, Spring)
def pack_springs(packed: PackedIsland) -> None:
    rows, start_pose = [], packed.setup.tree.start_pose
    for spring in packed.island.of(Spring):
        ends = (spring.body, spring.point), (spring.other, spring.other_point)
        mobility = sum(packed.setup.tree.mobility(*end)[0] for end in ends)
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
    packed.add_rows(Phase.FORCE, apply_springs, (PointSprings, PointSpring), rows)


@packs(Order.FIELDS, ScaledGravity)
def pack_scaled_gravity(packed: PackedIsland) -> None:
    tree, gravity = packed.setup.tree, np.array(packed.setup.spec.gravity)
    nodes = [tree.nodes[name] for field in packed.island.of(ScaledGravity) for name in field.bodies]
    rows = [
        {
            "body": packed.bodies[node],
            "center": vec3(node.mass.center_of_mass),
            "force": vec3(node.extra_mass * gravity),
        }
        for node in nodes
    ]
    packed.add_rows(Phase.FORCE, apply_extra_weights, (ExtraWeights, ExtraWeight), rows)
