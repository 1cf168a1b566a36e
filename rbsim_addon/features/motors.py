"""Motors, their keyframed targets, and linear feedback on them."""

from __future__ import annotations

import math
from typing import Any

from ..blender import track_keys
from ..blender.owners import Owner, name_of
from ..blender.units import typed
from ..properties.motor import RBSIM_PG_feedback, RBSIM_PG_motor, target_name
from ..rig import references
from ..rig.rig import BuiltRig, ReadRig
from ..scene.posing import coordinate_name
from .feature import EntryList, Feature, Group, Order

_LIMITS = ("max_effort", "max_speed")
_GAINS = ("stiffness", "damping")


def read(rig: ReadRig) -> None:
    for name, obj in rig.having("motor"):
        if obj.rbsim.motor.enabled:
            _read_motor(rig, name, obj)


def target_growth(rig: ReadRig, obj: Owner) -> float:
    """The factor for a motor's target."""
    return rig.joint_growth(obj) if obj.rbsim.motor.mode == "POSITION" else 1.0


def _read_motor(rig: ReadRig, name: str, obj: Owner) -> None:
    references.need_one_freedom(obj, "a motor")
    motor = obj.rbsim.motor
    optional = _LIMITS if motor.mode == "EFFORT" else _LIMITS + _GAINS
    given: dict[str, Any] = {
        key: typed(getattr(motor, key)) for key in optional if getattr(motor, f"use_{key}")
    }
    target = rig.timeline.number(obj, f"motor.{target_name(obj)}", target_growth(rig, obj))
    is_idle = motor.mode == "EFFORT" and target == 0
    rig.spec.add_motor(name, mode=motor.mode.lower(), target=None if is_idle else target, **given)
    for index, stored in enumerate(obj.rbsim.feedbacks):
        source = references.jointed(rig, obj, stored, "source", "feedback from")
        rig.spec.add_feedback(
            name,
            name_of(source),
            position_gain=typed(stored.position_gain),
            speed_gain=typed(stored.speed_gain),
            target=rig.timeline.number(
                obj, f"feedbacks[{index}].{coordinate_name(source)}", rig.joint_growth(source)
            ),
        )


def write(rig: BuiltRig) -> None:
    for motor in rig.spec.motors:
        obj = rig.objects[motor.body]
        stored = obj.rbsim.motor
        stored.enabled, stored.mode = True, motor.mode.upper()
        for key in _LIMITS + _GAINS:
            if getattr(motor, key) not in (None, math.inf):
                setattr(stored, key, getattr(motor, key))
            elif getattr(stored, f"use_{key}"):
                setattr(stored, f"use_{key}", False)
        default = {"effort": 0.0, "speed": obj.rbsim.speed, "position": obj.rbsim.start}[motor.mode]
        target = default if motor.target is None else motor.target
        track_keys.set_number(stored, target_name(obj), target, rig.units)
    for feedback in rig.spec.feedbacks:
        stored, source = rig.objects[feedback.body].rbsim.feedbacks.add(), rig.objects[feedback.source]
        stored.source = source
        stored.position_gain, stored.speed_gain = feedback.position_gain, feedback.speed_gain
        track_keys.set_number(stored, coordinate_name(source), feedback.target, rig.units)


FEATURE = Feature(
    order=Order.ACTUATORS,
    read=read,
    write=write,
    settings=(
        Group("motor", "Motor", RBSIM_PG_motor, copied_with="MOTOR"),
        EntryList(
            "feedbacks",
            "Feedback",
            RBSIM_PG_feedback,
            word="Feedback",
            tip="Add to the motor's target in proportion to how far a joint lags",
            pointer="source",
            is_read=lambda settings: settings.motor.enabled,
        ),
    ),
    decides_hover=True,
)
