"""A relaxed copy of a model, without what leads a search astray.

A search starts from a limp arm, whose links strike each other and whose joints pass their top speeds, where a motor's
control has no slope. Or it starts from a rocket that crashes. An answer that keeps clear of all that
holds for the model itself.
"""

from __future__ import annotations

import copy
import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from ...model.contact.plan import are_one_mechanism
from ...model.model import Model
from ...model.tree import Node
from ...spec.joints import OneFreedomJoint
from ...spec.machines import Motor
from ...spec.space import Thruster
from .control_ranges import gimbal_servos
from .obstacles import BodyPair


def governed_motors(model: Model) -> list[Motor]:
    motors = model.description.parts_of(Motor)
    return [motor for motor in motors if motor.mode == "effort" and motor.max_speed < math.inf]


def relaxed_model(
    model: Model, arm_joints: Sequence[Node] = (), apart: Sequence[BodyPair] = ()
) -> Model | None:
    """A copy of the model without top speeds, gimbals' stops, and collisions within a mechanism or of a rocket.

    Nor has it the stops of these joints, or collisions of these pairs. None if it would be the same.
    """
    plan, spec, governed = model.contact_plan, copy.copy(model.description), governed_motors(model)
    rockets = {node for island in model.islands if island.of(Thruster) for node in island.nodes}
    for node, other in itertools.combinations(plan.shapes, 2):
        is_crash = not rockets.isdisjoint((node, other)) and not (node.carrier and other.carrier)
        if plan.can_meet(node, other) and (is_crash or are_one_mechanism(node, other)):
            spec.exclude_collision(node.name, other.name)
    for node, other in apart:
        spec.exclude_collision(node.name, other.name)
    for motor in governed:
        spec.replace_part(motor, max_speed=math.inf)
    # A servo that is aimed within its joint's limits seldom meets them, and watching for that doubles the work.
    watched = [*(motor.body for motor in gimbal_servos(model)), *(node.name for node in arm_joints)]
    stopped = [name for name in watched if vars(spec.bodies[name].joint)["limits"]]
    for name in stopped:
        joint = spec.bodies[name].joint
        assert isinstance(joint, OneFreedomJoint)
        spec.replace_body(name, joint=replace(joint, limits=None))
    return (
        Model.variant(spec)
        if governed or stopped or spec.exclusions != model.description.exclusions
        else None
    )
