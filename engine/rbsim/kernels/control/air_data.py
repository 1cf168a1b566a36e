"""What the mixer allows for in rotors that feel the air.

Each channel has a `bias`: what the air adds to the output that its control would give in a hover. The limits of its
output move with the air too.
"""

from __future__ import annotations

import math

from ..algebra.spatial import Wrench
from ..algebra.vectors import Vec3, norm
from ..dynamics.system import System
from ..forces.air_rotors import flap_disc, spin_propeller
from ..forces.rotors import Disc, answers_at_once
from ..language import Record, Scalar, Table, clamp, kernel, larger, real, routine, smaller
from .mixer import Channel, Mixing, control_for, output_of

_MOST_ROUNDS, _SETTLED = 60, 1e-11


class AirChannels(Record):
    """Those of one rotor."""

    disc: Disc
    channels: Table[Channel]


class AirData(Record):
    system: System
    mixing: Mixing
    propellers: Table[AirChannels]
    helicopter_rotors: Table[AirChannels]


@kernel
def cyclic_of(system: System, rotor: AirChannels, index: int, flap: Scalar) -> Scalar:
    """Where a cyclic stands, or without a lag, where it is about to."""
    if len(rotor.channels) <= index:
        return 0.0 * flap
    channel, servo = rotor.channels[index], rotor.channels[index].servo
    return clamp(
        channel.wanted - flap if answers_at_once(system, servo) else servo.state.level,
        servo.least,
        servo.most,
    )


@kernel
def ease_off_yaw(data: AirData, rotor: AirChannels) -> None:
    """In a dive the air drives the propellers. A faster one then twists the craft the other way, so ask for no yaw."""
    disc, channel, wanted = rotor.disc, rotor.channels[0], data.mixing.wanted
    if answers_at_once(data.system, channel.servo):
        channel.wanted = larger(channel.trim * wanted.force.z / data.mixing.hover.force.z, 0.1 * channel.trim)
        find_speed(disc, channel)
    usual = 0.5 * disc.torque_coefficient * disc.speed * disc.speed
    if disc.torque < usual:
        torque = Vec3(
            wanted.torque.x, wanted.torque.y, wanted.torque.z * larger(disc.torque, 0.0) / (usual + 1e-60)
        )
        data.mixing.wanted = Wrench(torque, wanted.force)


@routine
def limit_by_air(data: AirData) -> None:
    for rotor in data.propellers:
        # One that never fails speaks for all.
        if rotor.channels[0].servo.stops_at == rotor.channels[0].idles_from == math.inf:
            ease_off_yaw(data, rotor)
            break
    for rotor in data.propellers:
        disc, channel, servo = rotor.disc, rotor.channels[0], rotor.channels[0].servo
        if not answers_at_once(data.system, servo):
            # What the air adds at its present speed: exact once it has reached the speed that is asked.
            per_square = disc.thrust_coefficient
            channel.bias = disc.thrust - per_square * disc.speed * disc.speed
            channel.least = per_square * servo.least * servo.least + channel.bias
            if real(servo.most) < math.inf:
                channel.most = per_square * servo.most * servo.most + channel.bias
            continue
        channel.bias, channel.least = 0.0, larger(spin_propeller(disc, servo.least).thrust, 0.0)
        if real(servo.most) < math.inf:
            channel.most = larger(spin_propeller(disc, servo.most).thrust, channel.least)
    for rotor in data.helicopter_rotors:
        channel, none = rotor.channels[0], 0.0 * rotor.disc.speed
        for place in range(1, len(rotor.channels)):
            rotor.channels[place].wanted = none
        x, y = cyclic_of(data.system, rotor, 1, none), cyclic_of(data.system, rotor, 2, none)
        channel.least = flap_disc(rotor.disc, channel.servo.least, x, y)[0].thrust
        channel.most = flap_disc(rotor.disc, channel.servo.most, x, y)[0].thrust


@kernel
def find_speed(disc: Disc, channel: Channel) -> None:
    """Newton's method within a bracket, from a speed that is too high even in a climb."""
    servo, radius = channel.servo, disc.blades.radius
    if not (channel.wanted > 0 or disc.flow.climb > 0):
        return
    speed = control_for(channel, larger(channel.wanted, 0.0)) + 1.5 * norm(disc.airspeed) / (
        disc.pitch * radius
    )
    low, high = real(servo.least), math.inf
    for _ in range(_MOST_ROUNDS):
        speed = clamp(speed, servo.least, servo.most)
        loading, before = spin_propeller(disc, speed), real(speed)
        low, high = (low, before) if loading.thrust > channel.wanted else (before, high)
        slope = 2 * loading.thrust / speed if loading.stalled > 0 else loading.by_tip_speed * radius
        speed = smaller(speed + (channel.wanted - loading.thrust) / slope, servo.most)
        if abs(real(speed) - before) <= _SETTLED * before or high - low <= _SETTLED * low:
            break
        if not low < real(speed) < high:
            speed = 0.0 * channel.wanted + min(0.5 * (low + high), 2 * before)
    channel.bias = channel.wanted - output_of(channel, clamp(speed, servo.least, servo.most))


@kernel
def find_pitches(system: System, rotor: AirChannels) -> None:
    channel, servo = rotor.channels[0], rotor.channels[0].servo
    collective = clamp(control_for(channel, channel.wanted), servo.least, servo.most)
    flap_x = flap_y = 0.0 * collective
    for _ in range(_MOST_ROUNDS):
        before = collective + flap_x + flap_y
        x, y = cyclic_of(system, rotor, 1, flap_x), cyclic_of(system, rotor, 2, flap_y)
        loading, flap_x, flap_y = flap_disc(rotor.disc, collective, x, y)
        # Near no thrust the wake takes up nearly all of a change, and a full step would overshoot.
        slope = larger(loading.by_pitch, 0.1 / channel.linear)
        collective = clamp(collective + (channel.wanted - loading.unstalled) / slope, servo.least, servo.most)
        if abs(real(collective + flap_x + flap_y - before)) < _SETTLED:
            break
    channel.bias = channel.wanted - output_of(channel, collective)
    if len(rotor.channels) > 1:
        rotor.channels[1].bias, rotor.channels[2].bias = flap_x, flap_y


@routine
def allow_for_air(data: AirData) -> None:
    """Find the biases of rotors that answer at once. Follows the mixer's choice of outputs."""
    for rotor in data.propellers:
        if answers_at_once(data.system, rotor.channels[0].servo):
            find_speed(rotor.disc, rotor.channels[0])
    for rotor in data.helicopter_rotors:
        find_pitches(data.system, rotor)
