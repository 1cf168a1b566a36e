"""Blade-element and momentum theory of a rotor with uniform inflow.

With U the tip speed, V the flow along the disc, and w = climb + v the flow through it,

    T = lift (pitch (U^2 / 3 + V^2 / 2) - U w / 2)          T = momentum v sqrt(V^2 + w^2 + ring)

where v is the induced speed. `ring` is zero but in a descent of up to twice v, through the rotor's own wake, where
momentum theory fails. It is fitted to the measured curve: v peaks at twice that of a hover, and no air passes the disc
in a descent of 1.7 times it.
"""

from __future__ import annotations

import math

from ..algebra.vectors import Vec3, dot
from ..language import (
    Record,
    Scalar,
    clamp,
    formula,
    inlined,
    kernel,
    larger,
    real,
    smaller,
    sqrt,
    value,
    where,
)

LIFT_SLOPE, PROFILE_DRAG = 5.7, 0.01
# The blades' mean angle of attack at which their lift stops rising, in radians, and their drag far past it.
STALL, STALLED_DRAG = 0.3, 1.5
# Keeps a rotor at rest in still air from dividing by zero.
_TINY = 1e-60
# After a step of this share, the error is its square, and the last step squares that again.
_NEAR, _MOST_ROUNDS = 2e-3, 60


@value
class Blades:
    """The constants of a rotor in air of one density."""

    radius: Scalar
    lift: Scalar  # density area solidity slope / 2
    per_momentum: Scalar  # 1 / (2 density area)
    hover_inflow: Scalar  # a typical v over U


@value
class Flow:
    """The air that a rotor meets."""

    climb: Scalar  # its speed along its axis
    edgewise: Vec3  # the rest of its velocity
    nearness: Scalar  # of the ground: (radius / 4 height)^2


@value
class Loading:
    """What the blades make of a flow. The slopes leave the stall out."""

    thrust: Scalar
    unstalled: Scalar
    by_pitch: Scalar
    by_tip_speed: Scalar
    induced: Scalar  # v
    induced_power: Scalar
    stalled: Scalar  # from 0 to 1


class Wake(Record):
    """The search for a rotor's induced speed. It goes in stages, so that several rotors' divisions can overlap."""

    sign: float
    free: Scalar
    easing: Scalar
    climb: Scalar
    square: Scalar  # of V
    guess: float
    low: float
    high: float
    rounds_left: int


@formula
def _imbalance(
    v: Scalar, free: Scalar, easing: Scalar, climb: Scalar, square: Scalar
) -> tuple[Scalar, Scalar]:
    """The wake's thrust less the blades', which is `free - easing v`, over `momentum`.

    With it comes the inverse of its slope in v.
    """
    through, descent = climb + v, clamp(-climb / v, 0.0, 2.0)
    bump, fit = descent * (2 - descent), -0.62 + descent * (1.11 - 0.37 * descent)
    ring = bump * bump * fit
    ring_slope = bump * ((4 - 4 * descent) * fit + bump * (1.11 - 0.74 * descent))
    speed = sqrt(square + through * through + ring * v * v + _TINY)
    steepness = speed * (speed + easing) + v * (through + v * (ring - 0.5 * descent * ring_slope))
    return v * (speed + easing) - free, speed / steepness


@formula
def _first_guess(free: float, easing: float, climb: float, square: float) -> float:
    """Exact in a hover and in a vertical climb."""
    half = 0.5 * (easing + larger(climb, 0.0))
    upright = free / (half + sqrt(half * half + free))
    through = larger(abs(climb + upright), upright)
    return free / (easing + sqrt(square + through * through))


@inlined
def start_wake(wake: Wake, free: Scalar, easing: Scalar, climb: Scalar, square: Scalar) -> None:
    """Pose the equation of `_imbalance`. A rotor that blows the other way is taken as its mirror image."""
    wake.sign = -1.0 if real(free) < 0 else 1.0
    free, easing, climb = wake.sign * free + _TINY, easing + _TINY, wake.sign * climb
    wake.free, wake.easing, wake.climb, wake.square = free, easing, climb, square
    wake.guess = _first_guess(real(free), real(easing), real(climb), real(square))
    wake.low, wake.high, wake.rounds_left = 0.0, math.inf, _MOST_ROUNDS


@inlined
def refine_wake(wake: Wake) -> bool:
    """Take a step of Newton's method within a bracket, if one is needed. True if there may be more."""
    if wake.rounds_left:
        v = wake.guess
        excess, per_slope = _imbalance(
            v, real(wake.free), real(wake.easing), real(wake.climb), real(wake.square)
        )
        wake.low, wake.high = where(excess > 0, wake.low, v), where(excess > 0, v, wake.high)
        better = v - excess * per_slope
        wake.rounds_left = 0 if abs(better - v) < _NEAR * v else wake.rounds_left - 1
        wake.guess = better if wake.low <= better <= wake.high else min(0.5 * (wake.low + wake.high), 2 * v)
    return wake.rounds_left > 0


@inlined
def finish_wake(wake: Wake) -> tuple[Scalar, Scalar]:
    """The induced speed, and its slope in `free`. This last step gives its last digits, and its derivatives."""
    excess, per_slope = _imbalance(
        wake.guess + 0.0 * wake.free, wake.free, wake.easing, wake.climb, wake.square
    )
    return wake.sign * (wake.guess - excess * per_slope), per_slope


@kernel
def solve_wake(wake: Wake) -> None:
    while refine_wake(wake):
        pass


@formula
def _free_thrust(
    blades: Blades, pitch: Scalar, tip_speed: Scalar, flow: Flow
) -> tuple[Scalar, Scalar, Scalar]:
    """The thrust with no induced speed, its slope in the pitch, and what each m/s of induced speed takes from it."""
    by_pitch = blades.lift * (tip_speed * tip_speed * (1 / 3) + 0.5 * dot(flow.edgewise, flow.edgewise))
    easing = 0.5 * blades.lift * tip_speed
    return pitch * by_pitch - easing * flow.climb, by_pitch, easing


@inlined
def start_blades(wake: Wake, blades: Blades, pitch: Scalar, tip_speed: Scalar, flow: Flow) -> None:
    free, _, easing = _free_thrust(blades, pitch, tip_speed, flow)
    square = dot(flow.edgewise, flow.edgewise)
    start_wake(wake, free * blades.per_momentum, easing * blades.per_momentum, flow.climb, square)


@inlined
def load_blades(wake: Wake, blades: Blades, pitch: Scalar, tip_speed: Scalar, flow: Flow) -> Loading:
    """Follows `start_blades` and the refining of its wake."""
    free, by_pitch, easing = _free_thrust(blades, pitch, tip_speed, flow)
    induced, by_free = finish_wake(wake)
    unstalled, most = free - easing * induced, blades.lift * tip_speed * tip_speed * (STALL / 3) + _TINY
    thrust, gain = clamp(unstalled, -most, most), 1.0 + 0.0 * free
    if real(flow.nearness) > 0 and wake.sign > 0:
        # Cheeseman and Bennett: more thrust for the same power, unless the wake is left behind.
        down = blades.hover_inflow * tip_speed
        gain = 1 / (1 - flow.nearness * down * down / (down * down + wake.square + _TINY))
    kept = gain * (1 - wake.easing * by_free)
    return Loading(
        thrust * gain,
        unstalled * gain,
        by_pitch * kept,
        blades.lift * (pitch * tip_speed * (2 / 3) - 0.5 * (flow.climb + induced)) * kept,
        induced,
        thrust * induced,
        smaller(abs(unstalled - thrust) / most * STALL, 1.0),
    )


@formula
def flap_back(loading: Loading, pitch: Scalar, tip_speed: Scalar, flow: Flow) -> Vec3:
    """How the disc leans away from the air that it meets: 2 mu (4 pitch / 3 - lambda) / (1 - mu^2 / 2).

    The blades of a rotor that hardly turns rest on their stops.
    """
    square, through = dot(flow.edgewise, flow.edgewise), flow.climb + loading.induced
    stiffness = larger(tip_speed * tip_speed - square / 2, 2 * (square + through * through) + _TINY)
    return flow.edgewise * (2 * (through - pitch * tip_speed * (4 / 3)) / stiffness)


@formula
def profile_drag(blades: Blades, loading: Loading, tip_speed: Scalar) -> Scalar:
    """The blades' drag for each m/s of their tips: density area solidity coefficient U / 8."""
    return blades.lift * tip_speed * (PROFILE_DRAG + STALLED_DRAG * loading.stalled) / (4 * LIFT_SLOPE)


@formula
def lifting_torque(blades: Blades, loading: Loading, tip_speed: Scalar, climb: Scalar) -> Scalar:
    """The torque whose power moves the air and the rotor. It drives a rotor that the air passes upwards."""
    return (loading.thrust * climb + loading.induced_power) * blades.radius / (tip_speed + _TINY)
