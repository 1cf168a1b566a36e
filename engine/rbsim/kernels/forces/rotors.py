"""What all rotors have, and fixed-pitch ones whose thrust goes with the square of their speed alone."""

from __future__ import annotations

from ..algebra.spatial import Wrench, power
from ..algebra.vectors import Mat3, Vec3, cross
from ..control.controls import Control
from ..dynamics.system import Body, State, System
from ..language import Record, Scalar, Table, clamp, inlined, routine
from ..stepping.recording import Output
from .applied import push
from .blades import Blades, Flow, Wake
from .drag import Air
from .ground import Ground

SPEED, ANGLE, THRUST, POWER, ROTOR_COLUMNS = range(5)


class Servo(Record):
    """One control of a rotor, with its limits and its lag."""

    control: Control
    least: Scalar
    most: Scalar
    lag: Scalar
    stops_at: float  # when its motor fails
    state: State  # only with a lag
    output: Scalar  # the thrust or the tilt that comes of it
    sway: Scalar  # of a disc's tilt: it is a gyroscope, and falls behind its turning shaft at this rate


class Disc(Record):
    column: int  # in the model
    body: Body
    point: Vec3  # in its link
    axes: Mat3  # there too; z is the shaft
    spin: float
    servos: Table[Servo]
    angle: State
    speed: Scalar
    shaft_power: Scalar
    inertia: Scalar

    thrust_coefficient: Scalar
    torque_coefficient: Scalar

    # Of one that feels the air.
    blades: Blades
    wake: Wake
    flow: Flow  # through a propeller
    turned_axes: Mat3
    airspeed: Vec3  # of its hub
    nearness: Scalar
    thrust: Scalar  # of a propeller, at `speed`
    torque: Scalar

    pitch: Scalar  # a propeller's
    drag_coefficient: Scalar
    lifting_share: Scalar  # of the ideal torque, if its coefficient leaves no room for all of that

    governed_speed: Scalar  # a helicopter's
    hub_stiffness: Scalar
    fails_at: float
    freewheeling: State  # its speed, if it ever fails


class Discs(Record):
    system: System
    output: Output
    air: Air
    ground: Ground
    has_ground: bool
    rows: Table[Disc]


@inlined
def answers_at_once(system: System, servo: Servo) -> bool:
    """One with a lag starts where it is first asked to."""
    return servo.lag <= 0 or system.time == 0


@inlined
def follow(servo: Servo, system: System) -> tuple[Scalar, Scalar]:
    """Where a servo stands, and how fast it moves."""
    asked, least = clamp(servo.control.level, servo.least, servo.most), servo.least
    if system.epoch >= servo.stops_at:
        asked = least = 0.0 * asked
    if servo.lag <= 0:
        return asked, 0.0 * asked
    if system.time == 0:
        servo.state.level = asked
    servo.state.rate = (asked - servo.state.level) / servo.lag
    return clamp(servo.state.level, least, servo.most), servo.state.rate


@inlined
def deliver(system: System, disc: Disc, thrust: Scalar, wrench: Wrench) -> None:
    disc.servos[0].output = disc.servos[0].control.effort = thrust
    disc.angle.rate = disc.spin * disc.speed
    system.power += power(push(disc.body, disc.body.link.pose.rotation * disc.point, wrench), wrench)


@inlined
def twist_of_propeller(system: System, disc: Disc, axis: Vec3, drag: Scalar, rate: Scalar) -> Vec3:
    """The torque on its body, given the air's on the rotor and the rate of its speed."""
    disc.shaft_power = drag * disc.speed * (1.0 if system.epoch < disc.servos[0].stops_at else 0.0)
    momentum_rate = disc.inertia * (axis * rate + cross(disc.body.link.velocity.angular, axis) * disc.speed)
    return (axis * drag + momentum_rate) * -disc.spin


@routine
def run_rotors(discs: Discs) -> None:
    system = discs.system
    for disc in discs.rows:
        disc.speed, rate = follow(disc.servos[0], system)
        axis, square = disc.body.link.pose.rotation * disc.axes.z, disc.speed * disc.speed
        thrust = disc.thrust_coefficient * square
        torque = twist_of_propeller(system, disc, axis, disc.torque_coefficient * square, rate)
        deliver(system, disc, thrust, Wrench(torque, axis * thrust))


@routine
def record_rotors(discs: Discs) -> None:
    output = discs.output
    for disc in discs.rows:
        at = (output.sample * output.rotor_count + disc.column) * ROTOR_COLUMNS
        output.rotors[at + SPEED], output.rotors[at + ANGLE] = disc.speed, disc.angle.level
        output.rotors[at + THRUST], output.rotors[at + POWER] = disc.servos[0].output, disc.shaft_power
