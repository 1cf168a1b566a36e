"""Watching the loads on joints and loops that can break. A run goes back to the first overload, and breaks it there."""

from __future__ import annotations

from ..algebra.spatial import NO_WRENCH, Wrench, newton_euler, turned_inertia, wrench_from
from ..algebra.vectors import Vec3, transpose
from ..constraints.rows import JOINTS, Row
from ..dynamics.kinematics import spread_speed_change
from ..dynamics.reactions import pass_on
from ..dynamics.system import Body, System
from ..forces.applied import arm_of
from ..language import Record, Routine, Scalar, Table, call, kernel, larger, routine
from .sections import BLOW, Section, overload_of

# In seconds: how long before an exact impact it breaks.
JUST_BEFORE = 1e-6


class Guard(Record):
    body: Body
    point: Vec3  # this, the section and the load are in the body's frame
    section: Section
    rows: Table[int]  # of a loop; a joint has none
    load: Wrench

    time: float  # of its first overload, or infinity
    overload: float
    lead: float  # how long before that it is to break
    safe_time: float  # the last look before, and what that found:
    safe_load: float


class Guards(Record):
    system: System
    rows: Table[Row]
    change: Table[Scalar]  # of the speeds, in an impact at a limit or a rope
    find_reactions: Routine
    guards: Table[Guard]


@kernel
def load_on(guards: Guards, guard: Guard) -> Wrench:
    """What it passes to its body, from the body's `load` or the rows' multipliers."""
    body = guard.body
    load = NO_WRENCH if len(guard.rows) else body.load
    for index in guard.rows:
        row = guards.rows[index]
        if row.active or guards.system.is_engaged:
            load += (row.wrench if row.body is body else row.other_wrench) * row.multiplier
    load, inward = (
        wrench_from(load, -arm_of(body, guard.point)),
        transpose(body.link.pose.rotation * body.frame.rotation),
    )
    return Wrench(inward * load.torque, inward * load.force)


@kernel
def observe(guard: Guard, time: float, lead: float) -> None:
    overload = overload_of(guard.section, guard.load)
    if overload > 1 and time < guard.time:
        if lead > 0 or time < guard.safe_time:
            guard.safe_time = time
        guard.time, guard.overload, guard.lead = time, overload, lead
    elif overload <= 1 and guard.safe_time < time < guard.time and not lead > 0:
        guard.safe_time, guard.safe_load = time, overload


@routine
def watch_loads(guards: Guards) -> None:
    """Look at the forces of an island that is not in contact."""
    system = guards.system
    if not system.is_engaged:
        call(guards.find_reactions, system)
        for guard in guards.guards:
            guard.load = load_on(guards, guard)
            observe(guard, system.time, 0.0)


@kernel
def weigh_impulses(guards: Guards, kick: Scalar, lead: float) -> None:
    """Each body's `load` holds the impulse of its contacts, and each link's `correction` what all impulses did."""
    system = guards.system
    for row in guards.rows:
        if row.kind < JOINTS and (row.active or system.is_engaged):
            row.body.load += row.wrench * row.multiplier
            row.other.load += row.other_wrench * row.multiplier
    for body in system.bodies:
        link = body.link
        inertia = turned_inertia(link.pose.rotation, body.inertia)
        unhindered = newton_euler(inertia, link.velocity.angular, link.drift + link.response) - body.applied
        body.load = unhindered * kick + inertia * link.correction - body.load
    for body in reversed(system.bodies):
        pass_on(body)
    for guard in guards.guards:
        guard.load += (load_on(guards, guard) - guard.load * kick) * (1 / larger(kick, BLOW))
        observe(guard, system.time, lead)


@routine
def weigh_solve(guards: Guards) -> None:
    weigh_impulses(guards, guards.system.last_kick, BLOW)


@routine
def weigh_jolt(guards: Guards) -> None:
    system = guards.system
    spread_speed_change(system, guards.change)
    for body in system.bodies:
        body.load = NO_WRENCH
    weigh_impulses(guards, 0.0 * guards.change[0], JUST_BEFORE)
