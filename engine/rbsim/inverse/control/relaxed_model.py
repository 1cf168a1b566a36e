"""A relaxed copy of a model, without what leads a search astray.

A search starts from a limp arm, whose links strike each other and whose joints pass their top speeds, where a motor's
control has no slope. Or it starts from a rocket that crashes. An answer that keeps clear of all that
holds for the model itself.
"""

from __future__ import annotations

import copy
import itertools
import math
from dataclasses import replace

import numpy as np

from ...model.contact.plan import are_one_mechanism
from ...model.model import Model
from ...run.trajectory import Trajectory
from ...spec.checks import Array
from ...spec.joints import OneFreedomJoint
from ...spec.machines import Motor
from ...spec.space import Thruster
from .control_ranges import gimbal_servos

_NEAR_TOP_SPEED = 0.9
_CALM = "a wish for low speeds in every interval, such as Goal(body, v=0, time=[...], weight=100)"


def _governed(model: Model) -> list[Motor]:
    motors = model.description.parts_of(Motor)
    return [motor for motor in motors if motor.mode == "effort" and motor.max_speed < math.inf]


def relaxed_model(model: Model) -> Model | None:
    """A copy of the model without top speeds, gimbals' stops, and collisions within a mechanism or of a rocket.

    None if it would be the same.
    """
    plan, spec, governed = model.contact_plan, copy.copy(model.description), _governed(model)
    rockets = {node for island in model.islands if island.of(Thruster) for node in island.nodes}
    for node, other in itertools.combinations(plan.shapes, 2):
        is_crash = not rockets.isdisjoint((node, other)) and not (node.carrier and other.carrier)
        if plan.can_meet(node, other) and (is_crash or are_one_mechanism(node, other)):
            spec.exclude_collision(node.name, other.name)
    for motor in governed:
        spec.replace_part(motor, max_speed=math.inf)
    # A servo that is aimed within its joint's limits seldom meets them, and watching for that doubles the work.
    stopped = [motor.body for motor in gimbal_servos(model) if vars(spec.bodies[motor.body].joint)["limits"]]
    for name in stopped:
        joint = spec.bodies[name].joint
        assert isinstance(joint, OneFreedomJoint)
        spec.replace_body(name, joint=replace(joint, limits=None))
    return (
        Model.variant(spec)
        if governed or stopped or spec.exclusions != model.description.exclusions
        else None
    )


def advice(model: Model, run: Trajectory, planned_v: Array) -> str:
    """What to try when a search has missed its goal, going by its best attempt and the replay of that."""
    nodes = model.tree.nodes
    for hit in run.contacts:
        if are_one_mechanism(nodes[hit.body], nodes[hit.other]):
            return (
                f"On the way {hit.body!r} strikes {hit.other!r}, at {hit.time:.3g} s. Add goals that lead them past "
                f"each other, or {_CALM}."
            )
    for motor in _governed(model):
        if np.abs(planned_v[:, model.v_slice(motor.body)]).max() > _NEAR_TOP_SPEED * motor.max_speed:
            return f"On the way {motor.body!r} reaches its top speed. Allow more time, or add {_CALM}."
    return "Allow more time or effort, or start from other controls."
