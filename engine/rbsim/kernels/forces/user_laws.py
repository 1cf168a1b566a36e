"""Forces that a function in Python gives."""

from __future__ import annotations

from ..algebra.rotations import Quat, quaternion_of
from ..algebra.spatial import Motion, Wrench, motion_at, power
from ..algebra.vectors import Vec3
from ..dynamics.system import Body, System
from ..language import Record, Routine, Table, call, routine, value
from .applied import arm_of, push


@value
class BodyState:
    position: Vec3
    orientation: Quat
    motion: Motion


class UserLaw(Record):
    body: Body
    center: Vec3
    near: Quat  # the orientation whose sign is kept
    law: Routine  # from `time` and `state`, it fills `wrench`
    time: float
    state: BodyState
    wrench: Wrench


class UserLaws(Record):
    system: System
    rows: Table[UserLaw]


@routine
def apply_user_laws(laws: UserLaws) -> None:
    for row in laws.rows:
        link, arm = row.body.link, arm_of(row.body, row.center)
        row.near = quaternion_of(link.pose.rotation * row.body.frame.rotation, row.near)
        row.time = laws.system.time
        row.state = BodyState(link.pose.position + arm, row.near, motion_at(link.velocity, arm))
        call(row.law, row)
        laws.system.power += power(push(row.body, arm, row.wrench), row.wrench)
