"""Rotors: fixed-pitch ones steered by their speed, and a helicopter's, steered by their pitch.

A helicopter's is a blade-element rotor in hover with uniform inflow, which comes to

    collective = a T + b sqrt(T)        torque = profile + induced T^1.5

Its thrust is normal to the disc, which follows the cyclic and the shaft with a lag.
"""

from __future__ import annotations

from ..algebra.spatial import Wrench, power
from ..algebra.vectors import Mat3, Vec3, cross, dot, norm
from ..control.controls import Control
from ..dynamics.system import Body, Link, State, System
from ..language import Record, Scalar, Table, clamp, formula, kernel, routine, sqrt, value, where
from ..stepping.recording import Output
from .applied import arm_of, push

SPEED, ANGLE, THRUST, ROTOR_COLUMNS = range(4)


class Servo(Record):
    """One control of a rotor, with its limits and its lag."""

    control: Control
    least: Scalar
    most: Scalar
    lag: Scalar
    state: State  # only with a lag
    link: Link
    sway: Vec3  # in that link: a disc is a gyroscope, and stays behind when its shaft turns about this
    output: Scalar  # the thrust or the tilt that comes of it


@value
class Blades:
    """The constants of a helicopter's rotor."""

    pitch_per_thrust: Scalar
    pitch_per_root: Scalar
    profile_torque: Scalar
    induced_torque: Scalar
    hub_stiffness: Scalar


class Disc(Record):
    column: int  # in the model
    body: Body
    point: Vec3
    axes: Mat3  # in its link; z is the shaft
    spin: float
    servos: Table[Servo]
    angle: State
    speed: Scalar

    thrust_coefficient: Scalar
    torque_coefficient: Scalar
    inertia: Scalar
    blades: Blades


class Discs(Record):
    system: System
    output: Output
    rows: Table[Disc]


@kernel
def falling_behind(servo: Servo) -> Scalar:
    return dot(servo.link.pose.rotation * servo.sway, servo.link.velocity.angular)


@kernel
def follow(servo: Servo, time: float) -> tuple[Scalar, Scalar]:
    """Where a servo stands, and how fast it moves."""
    asked = clamp(servo.control.level, servo.least, servo.most)
    if servo.lag <= 0:
        return asked, 0.0 * asked
    if time == 0:
        servo.state.level = asked
    servo.state.rate = (asked - servo.state.level) / servo.lag
    return clamp(servo.state.level, servo.least, servo.most), servo.state.rate


@kernel
def deliver(system: System, disc: Disc, thrust: Scalar, wrench: Wrench) -> None:
    disc.servos[0].output = disc.servos[0].control.effort = thrust
    disc.angle.rate = disc.spin * disc.speed
    system.power += power(push(disc.body, arm_of(disc.body, disc.point), wrench), wrench)


@routine
def run_rotors(discs: Discs) -> None:
    for disc in discs.rows:
        speed, rate = follow(disc.servos[0], discs.system.time)
        link, thrust = disc.body.link, disc.thrust_coefficient * speed * speed
        axis = link.pose.rotation * disc.axes.z
        momentum_rate = disc.inertia * (axis * rate + cross(link.velocity.angular, axis) * speed)
        torque = (axis * (disc.torque_coefficient * speed * speed) + momentum_rate) * -disc.spin
        disc.speed = speed
        deliver(discs.system, disc, thrust, Wrench(torque, axis * thrust))


@formula
def thrust_at(blades: Blades, collective: Scalar) -> Scalar:
    b = blades.pitch_per_root
    root = 2 * collective / (b + sqrt(b * b + 4 * blades.pitch_per_thrust * abs(collective)))
    return where(root < 0, -root * root, root * root)


@formula
def disc_wrench(blades: Blades, axes: Mat3, spin: float, thrust: Scalar, x: Scalar, y: Scalar) -> Wrench:
    """The rotor's wrench about the hub, for a disc that leans towards x and y."""
    lean = axes.x * x + axes.y * y
    drag = blades.profile_torque + blades.induced_torque * abs(thrust) * sqrt(abs(thrust))
    torque = cross(axes.z, lean) * blades.hub_stiffness - axes.z * (spin * drag)
    return Wrench(torque, (axes.z + lean) * (thrust / norm(axes.z + lean)))


@routine
def run_helicopter_rotors(discs: Discs) -> None:
    system = discs.system
    for disc in discs.rows:
        link, servos = disc.body.link, disc.servos
        axes, thrust = (
            link.pose.rotation * disc.axes,
            thrust_at(disc.blades, follow(servos[0], system.time)[0]),
        )
        x = y = 0.0
        if len(servos) > 1:
            x, y = follow(servos[1], system.time)[0], follow(servos[2], system.time)[0]
            servos[1].output, servos[2].output = x, y
            servos[1].control.effort, servos[2].control.effort = x, y
            if servos[1].lag > 0:
                servos[1].state.rate -= falling_behind(servos[1])
                servos[2].state.rate -= falling_behind(servos[2])
        deliver(system, disc, thrust, disc_wrench(disc.blades, axes, disc.spin, thrust, x, y))


@routine
def record_rotors(discs: Discs) -> None:
    output = discs.output
    for disc in discs.rows:
        at = (output.sample * output.rotor_count + disc.column) * ROTOR_COLUMNS
        output.rotors[at + SPEED], output.rotors[at + ANGLE] = disc.speed, disc.angle.level
        output.rotors[at + THRUST] = disc.servos[0].output
