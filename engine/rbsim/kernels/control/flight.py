"""A cascaded flight controller: position, velocity, attitude, body rate, and then the mixer.

The path's acceleration gives the force to fly it, and so the attitude; its next two derivatives give the body rate
and its rate. Feedback only corrects what is left. The attitude's error is split into tilt and yaw, so that a wrong
heading never spoils the tilt. Two observers of momentum learn the force and the torque that the controller does
not know of, such as wind or a load. They compare with what the rotors really give, so they cannot wind up.
"""

from __future__ import annotations

from ..algebra.rotations import Quat, conjugate, normalized, quaternion_of, rotation_of
from ..algebra.spatial import Motion, Wrench, motion_at
from ..algebra.trigonometry import sin_cos
from ..algebra.vectors import ZERO, Mat3, Sym3, Vec3, cross, dot, norm, transpose
from ..dynamics.system import Link, State, System
from ..forces.rotors import Disc
from ..language import (
    Record,
    Scalar,
    Table,
    clamp,
    formula,
    kernel,
    larger,
    real,
    routine,
    seldom,
    smaller,
    sqrt,
    value,
    where,
)
from .attitude import UNTURNED, closing_rate
from .curves import Curve, number_on, rotation_on, vector_on
from .mixer import Mixing, present_wrench


@value
class Gains:
    """The gains of two loops: an error asks for a rate, and a lag in rate asks for an acceleration."""

    outer: Scalar
    inner: Scalar
    top_rate: Scalar
    top_acceleration: Scalar


@value
class Envelope:
    """The forces that the controller may ask for."""

    least_lift: Scalar
    most_lift: Scalar
    most_thrust: Scalar
    steepest: Scalar  # the tangent of the largest tilt


@value
class Tuning:
    travel: Gains
    tilt: Gains
    yaw: Gains
    envelope: Envelope


@value
class Lifters:
    """The rotors that feel the air, as one. At their limit they give `still + edgewise V^2 - easing w`."""

    still: Scalar
    edgewise: Scalar
    easing: Scalar
    induced_square: Scalar  # at a thrust that is typical of a hard lean
    most_correction: Scalar  # the sideways force that feedback may add


class Retuning(Record):
    """The tuning for the rotors that are left after a failure."""

    since: float
    tuning: Tuning


class Observer(Record):
    """Estimates an unexplained force or torque. Its states are the momentum that it expects."""

    x: State
    y: State
    z: State
    gain: Scalar
    unexplained: Vec3


class Carried(Record):
    link: Link


class Pilot(Record):
    system: System
    mixing: Mixing
    link: Link
    carried: Table[Carried]  # the craft and all that hangs from it
    mount: Mat3  # the craft's frame in the link's
    center: Vec3  # in the link's frame
    origin: Vec3  # from the centre to the body's origin, in the craft's frame
    mass: Scalar  # of all that is carried
    rigid_mass: Scalar  # without what swings
    inertia: Sym3
    gravity: Vec3  # with the scales of its bodies
    linear_resistance: Scalar
    quadratic_resistance: Scalar

    holds_attitude: bool
    path: Curve
    bearing: Curve  # the heading, or else the attitude
    tuning: Tuning
    retunings: Table[Retuning]  # in order of time, from the start, if a rotor fails
    lifters: Lifters
    sensor: Disc  # one of them, for its airspeed
    forces: Observer
    torques: Observer

    shift: Vec3  # of its aim, which damps a slung load
    shift_rate: Vec3
    shift_acceleration: Vec3
    is_gliding: bool  # its engine has failed, so these two go before its path
    glide_climb: Scalar
    top_speed: Scalar

    miss: float  # from the path
    allowed_miss: float
    head_start: float  # the miss with which it began, until it has caught up
    worst_miss: float
    worst_time: float
    limited: int  # from 1: the first channel that was at its limit while it strayed


@kernel
def observe(observer: Observer, momentum: Vec3, time: float) -> Vec3:
    if time == 0:
        observer.x.level, observer.y.level, observer.z.level = momentum.x, momentum.y, momentum.z
    expected = Vec3(observer.x.level, observer.y.level, observer.z.level)
    observer.unexplained = (momentum - expected) * observer.gain
    return observer.unexplained


@kernel
def expect(observer: Observer, known: Vec3) -> None:
    rate = known + observer.unexplained
    observer.x.rate, observer.y.rate, observer.z.rate = rate.x, rate.y, rate.z


@formula
def at_most(vector: Vec3, size: Scalar) -> Vec3:
    return seldom(dot(vector, vector) > size * size, lambda: vector * (size / norm(vector)), vector)


@formula
def within(envelope: Envelope, force: Vec3) -> Vec3:
    """Limit a force to the envelope. Height comes first."""
    lift = clamp(force.z, envelope.least_lift, envelope.most_lift)
    room = smaller(lift * envelope.steepest, sqrt(envelope.most_thrust * envelope.most_thrust - lift * lift))
    return at_most(Vec3(force.x, force.y, 0.0), room) + Vec3(0.0, 0.0, lift)


@formula
def within_airflow(lifters: Lifters, airspeed: Vec3, force: Vec3) -> Vec3:
    """Lean into the air no further than leaves the thrust to keep its height.

    At a tangent t the thrust is about lift (1 + t^2 / 3), and a flow of V t through the rotors takes from it.
    """
    ahead = Vec3(airspeed.x, airspeed.y, 0.0)
    square = dot(ahead, ahead)
    induced = lifters.induced_square / sqrt(square + lifters.induced_square)
    spare = lifters.still + lifters.edgewise * square - lifters.easing * (induced + airspeed.z) - force.z
    speed, spare = sqrt(square + 0.01 * lifters.induced_square), larger(spare, 0.0)
    loss = lifters.easing * speed
    tangent = 2 * spare / (loss + sqrt(loss * loss + force.z * spare * (4 / 3)))
    return force - ahead * (larger(dot(force, ahead) / speed - tangent * force.z, 0.0) / speed)


@formula
def leaning(force: Vec3, heading: Scalar) -> Quat:
    """The attitude that is turned to the heading, and then tilted the shortest way onto the force."""
    sine, cosine = sin_cos(0.5 * heading)
    return normalized(Quat(norm(force) + force.z, Vec3(-force.y, force.x, 0.0))) * Quat(
        cosine, Vec3(0.0, 0.0, sine)
    )


@formula
def tilt_and_yaw(error: Quat) -> tuple[Vec3, Vec3]:
    """Split an attitude error into tilt and yaw.

    Each is an axis times twice the sine of half the angle. Yaw has no meaning upside down, and fades there.
    """
    w, z = error.w, error.vector.z
    upright = w * w + z * z
    yaw = where(upright > 1e-20, normalized(Quat(w, Vec3(0.0, 0.0, z))), UNTURNED)
    return (error * conjugate(yaw)).vector * 2, yaw.vector * (upright * where(w < 0, -2.0, 2.0))


@formula
def closing(gains: Gains, error: Vec3) -> Vec3:
    return closing_rate(error, gains.outer, gains.top_rate, gains.top_acceleration)


@kernel
def resistance_per_speed(pilot: Pilot, velocity: Vec3) -> Scalar:
    return pilot.linear_resistance + pilot.quadratic_resistance * norm(velocity)


@formula
def turning_with(
    gains: Gains, force: Vec3, rate: Vec3, curvature: Vec3, yaw_rate: float, yaw_curvature: float
) -> Motion:
    """The angular velocity and its rate, in world axes, that keep the thrust along a changing force."""
    per_size = 1 / norm(force)
    up, swing = force * per_size, rate * per_size
    tilting = at_most(cross(up, swing), 0.5 * gains.top_rate)
    tilting_rate = cross(up, curvature) * per_size - tilting * (2 * dot(up, swing))
    yawing = yaw_rate - tilting.z / (1 + up.z)
    return Motion(tilting + up * yawing, at_most(tilting_rate, gains.top_acceleration) + up * yaw_curvature)


@kernel
def within_glide(pilot: Pilot, velocity: Vec3) -> Vec3:
    if not pilot.is_gliding:
        return velocity
    level = Vec3(velocity.x, velocity.y, 0.0)
    if real(norm(level)) > real(pilot.top_speed):
        level *= pilot.top_speed / norm(level)
    return level + Vec3(0.0, 0.0, pilot.glide_climb)


@kernel
def force_in_air(pilot: Pilot, needed: Vec3, pace: Vec3, gap: Vec3, velocity: Vec3) -> Vec3:
    """The force for rotors that feel the air. They lose thrust in a dash, so height has a loop of its own."""
    tuning, height = pilot.tuning, Vec3(0.0, 0.0, gap.z)
    aimed = pace + closing(tuning.travel, gap - height) + closing(tuning.travel, height)
    pull = (within_glide(pilot, aimed) - velocity) * (pilot.rigid_mass * tuning.travel.inner)
    pull = at_most(Vec3(pull.x, pull.y, 0.0), pilot.lifters.most_correction) + Vec3(0.0, 0.0, pull.z)
    return within_airflow(pilot.lifters, pilot.sensor.airspeed, within(tuning.envelope, needed + pull))


@routine
def steer_craft(pilot: Pilot) -> None:
    system, link = pilot.system, pilot.link
    for retuning in pilot.retunings:
        if retuning.since <= system.epoch:
            pilot.tuning = retuning.tuning
    tuning = pilot.tuning
    axes, arm = link.pose.rotation * pilot.mount, link.pose.rotation * pilot.center
    velocity, spin = motion_at(link.velocity, arm).linear, transpose(axes) * link.velocity.angular
    momentum = ZERO
    for carried in pilot.carried:
        momentum += (carried.link.inertia * carried.link.velocity).force
    outside_force = observe(pilot.forces, momentum, system.time)
    outside_torque = observe(pilot.torques, pilot.inertia * spin, system.time)

    place, pace, acceleration, jerk, snap = vector_on(pilot.path, system, 0)
    pace += pilot.shift_rate
    if pilot.is_gliding:
        pace, acceleration, jerk, snap = within_glide(pilot, pace), ZERO, ZERO, ZERO
    gap, resistance = place + pilot.shift - link.pose.position - arm, resistance_per_speed(pilot, pace)
    needed = (acceleration - pilot.gravity) * pilot.mass + pace * resistance - outside_force
    needed += pilot.shift_acceleration * pilot.rigid_mass
    pull = pilot.rigid_mass * tuning.travel.inner
    if pilot.holds_attitude:
        attitude, body_rate, body_acceleration = rotation_on(pilot.bearing, system, 0)
        turned = rotation_of(attitude)
        target = attitude * quaternion_of(pilot.mount, UNTURNED)
        turning = Motion(turned * body_rate, turned * body_acceleration)
        gap = Vec3(0.0, 0.0, (gap - rotation_of(target) * pilot.origin).z)
        lift = (needed + (within_glide(pilot, pace + closing(tuning.travel, gap)) - velocity) * pull).z
        thrust = clamp(lift, tuning.envelope.least_lift, tuning.envelope.most_lift) * axes.z.z
        thrust /= larger(axes.z.z * axes.z.z, 0.1)
        pilot.miss = abs(real(gap.z - (axes * pilot.origin - rotation_of(target) * pilot.origin).z))
    else:
        heading, yaw_rate, yaw_curvature = number_on(pilot.bearing, system, 0)
        possible = within(tuning.envelope, needed)
        rate, curvature = jerk * pilot.mass + acceleration * resistance, snap * pilot.mass + jerk * resistance
        turning = turning_with(tuning.tilt, possible, rate, curvature, yaw_rate, yaw_curvature)
        # A path that is out of reach says little of how to turn.
        excess = (needed - possible) * (4 / tuning.envelope.most_thrust)
        turning = turning * (1 / (1 + dot(excess, excess)))
        origin = rotation_of(leaning(possible, heading)) * pilot.origin
        pace -= cross(turning.angular, origin)
        if pilot.lifters.easing > 0:
            force = force_in_air(pilot, needed, pace, gap - origin, velocity)
        else:
            aimed = within_glide(pilot, pace + closing(tuning.travel, gap - origin))
            force = within(tuning.envelope, needed + (aimed - velocity) * pull)
        target, thrust = leaning(force, heading), dot(force, axes.z)
        pilot.miss = real(norm(gap - axes * pilot.origin))

    tilt, yaw = tilt_and_yaw(conjugate(quaternion_of(axes, UNTURNED)) * target)
    carried_rate = transpose(axes) * turning.angular
    lag = carried_rate + closing(tuning.tilt, tilt) + closing(tuning.yaw, yaw) - spin
    wanted = Vec3(lag.x * tuning.tilt.inner, lag.y * tuning.tilt.inner, lag.z * tuning.yaw.inner)
    wanted += transpose(axes) * turning.linear - cross(spin, carried_rate)
    torque = pilot.inertia * wanted + cross(spin, pilot.inertia * spin) - outside_torque
    pilot.mixing.wanted = Wrench(torque, Vec3(0.0, 0.0, thrust))
    # Standing on something, it idles until its path leads up.
    stays_down = gap.z < 1e-3 * pilot.allowed_miss and pace.z <= 0 and acceleration.z <= 0
    if system.is_supported and (stays_down or pilot.is_gliding):
        pilot.mixing.wanted = Wrench(ZERO, Vec3(0.0, 0.0, tuning.envelope.least_lift))
    if pilot.is_gliding:
        pilot.miss = 0.0


@routine
def update_observers(pilot: Pilot) -> None:
    """Give the observers the force and torque that they should expect. Follows the rotors."""
    link, wrench = pilot.link, present_wrench(pilot.mixing)
    axes = link.pose.rotation * pilot.mount
    velocity = motion_at(link.velocity, link.pose.rotation * pilot.center).linear
    spin, weight = transpose(axes) * link.velocity.angular, pilot.gravity * pilot.mass
    if pilot.system.is_supported:
        # What the ground does says nothing about the air.
        expect(pilot.forces, ZERO)
        expect(pilot.torques, ZERO)
        return
    expect(pilot.forces, axes.z * wrench.force.z + weight - velocity * resistance_per_speed(pilot, velocity))
    expect(pilot.torques, wrench.torque - cross(spin, pilot.inertia * spin))


@routine
def watch_path(pilot: Pilot) -> None:
    """Note the worst miss of the path, and its time.

    A miss counts while the target moves. One that stands still is flown to, in whatever time that takes.
    """
    system = pilot.system
    if system.time == 0:
        pilot.head_start = pilot.miss
    if pilot.miss < pilot.allowed_miss:
        pilot.head_start = 0.0
    pace = norm(vector_on(pilot.path, system, 0)[1])
    if pace > 1e-9 and pilot.miss > max(pilot.head_start + pilot.allowed_miss, pilot.worst_miss):
        for index in range(0 if pilot.limited else len(pilot.mixing.channels)):
            servo = pilot.mixing.channels[index].servo
            level, least = real(servo.control.level), real(servo.least)
            if level >= 0.999 * real(servo.most) or level <= 0.999 * least < 0:
                pilot.limited = index + 1
        pilot.worst_miss, pilot.worst_time = pilot.miss, system.time
