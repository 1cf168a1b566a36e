"""Thrusters, and the tanks whose propellant they burn.

A tank's state is the propellant that has been asked of it, which goes on rising when it is empty. What it has given
is a smooth function of that, which levels off at what it held. So the thrust ends with no jump, the rocket equation
holds exactly, and derivatives pass through the burnout.

On its way from the tank to a nozzle, the propellant must be given the nozzle's sideways speed. That damps a turn.
"""

from __future__ import annotations

from ..algebra.spatial import Inertia, Wrench, inertia_from, motion_at, power
from ..algebra.vectors import ZERO, Sym3, Vec3, dot, turned
from ..control.controls import Control
from ..dynamics.system import Body, State, System
from ..language import Record, Scalar, Table, clamp, formula, larger, routine, smaller
from ..stepping.recording import Output
from .applied import arm_of, push

THRUST, PROPELLANT, THRUSTER_COLUMNS = range(3)
# Of a tank: the last of it, over which the thrust tails off.
TAIL = 1e-4


class Tank(Record):
    body: Body
    full: Scalar
    center: Vec3  # in the link's frame
    spread: Sym3  # the inertia of each kilogram about that
    gravity_scale: Scalar
    full_link: Inertia  # with all their tanks full
    full_body: Inertia
    asked: State
    burnt: Scalar
    supply: Scalar  # the share of what is asked that it gives
    flow: Scalar


class Tanks(Record):
    system: System
    rows: Table[Tank]


class Nozzle(Record):
    column: int  # in the model
    control: Control
    body: Body
    point: Vec3
    axis: Vec3
    max_thrust: Scalar
    tanks: Table[Tank]  # its own, or none
    flow_per_newton: Scalar


class Nozzles(Record):
    system: System
    output: Output
    rows: Table[Nozzle]


@formula
def _less(full: Inertia, mass: Scalar, center: Vec3, s: Sym3) -> Inertia:
    spread = Sym3(*(-mass * entry for entry in (s.xx, s.yy, s.zz, s.xy, s.xz, s.yz)))
    return full + inertia_from(Inertia(-mass, ZERO, spread), center)


@routine
def drain_tanks(tanks: Tanks) -> None:
    """Take what has been burnt out of the bodies. It comes before `move_links`."""
    for tank in tanks.rows:
        tank.body.link.own_inertia, tank.body.inertia = tank.full_link, tank.full_body
    for tank in tanks.rows:
        width, link = TAIL * tank.full + 1e-60, tank.body.link
        start = tank.full - width / 2
        x = clamp((tank.asked.level - start) / width, 0.0, 1.0)
        tank.supply = (1 - x * x * (3 - 2 * x)) * smaller(tank.full * 1e60, 1.0)
        tank.burnt = smaller(tank.asked.level, start) + width * x * (1 - x * x * (1 - x / 2))
        tank.asked.rate = tank.flow = 0.0
        link.own_inertia = _less(link.own_inertia, tank.burnt, tank.center, tank.spread)
        tank.body.inertia = _less(tank.body.inertia, tank.burnt, tank.center, tank.spread)


@routine
def fire_thrusters(nozzles: Nozzles) -> None:
    system = nozzles.system
    for nozzle in nozzles.rows:
        link, arm = nozzle.body.link, arm_of(nozzle.body, nozzle.point)
        thrust = clamp(nozzle.control.level, 0.0, nozzle.max_thrust)
        for tank in nozzle.tanks:
            tank.asked.rate += thrust * nozzle.flow_per_newton
            thrust *= tank.supply
            flow, holder = thrust * nozzle.flow_per_newton, tank.body.link
            tank.flow += flow
            to_tank = holder.pose.rotation * tank.center
            apart = motion_at(link.velocity, arm).linear - motion_at(holder.velocity, to_tank).linear
            halfway = (to_tank + arm + (link.pose.position - holder.pose.position)) / 2
            coriolis = Wrench(ZERO, apart * (-2 * flow))
            system.power += power(push(tank.body, halfway, coriolis), coriolis)
        nozzle.control.effort = thrust
        wrench = Wrench(ZERO, link.pose.rotation * (nozzle.body.frame.rotation * nozzle.axis) * thrust)
        system.power += power(push(nozzle.body, arm, wrench), wrench)


@routine
def account_for_tanks(tanks: Tanks) -> None:
    """What leaves a tank leaves its spin behind, and takes its energy with it. Follows `fire_thrusters`."""
    system = tanks.system
    for tank in tanks.rows:
        link = tank.body.link
        arm, spin = link.pose.rotation * tank.center, link.velocity.angular
        momentum = turned(link.pose.rotation, tank.spread) * spin
        # The weight that a gravity scale adds was reckoned with the tank full.
        wrench = Wrench(momentum * tank.flow, system.gravity * (tank.burnt * (1 - tank.gravity_scale)))
        motion = push(tank.body, arm, wrench)
        kinetic = 0.5 * (dot(motion.linear, motion.linear) + dot(spin, momentum))
        system.power += power(motion, wrench)
        system.power -= tank.flow * (kinetic - dot(system.gravity, link.pose.position + arm))


@routine
def record_thrusters(nozzles: Nozzles) -> None:
    output = nozzles.output
    for nozzle in nozzles.rows:
        at = (output.sample * output.thruster_count + nozzle.column) * THRUSTER_COLUMNS
        output.thrusters[at + THRUST] = nozzle.control.effort
        for tank in nozzle.tanks:
            output.thrusters[at + PROPELLANT] = larger(tank.full - tank.burnt, 0.0)
