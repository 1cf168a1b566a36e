"""Rotors that feel the air: propellers that have a radius, and a helicopter's.

A helicopter's cyclic tilts the plane in which its blades keep one pitch. That plane follows the cyclic and the shaft
with a lag. The disc flaps back from it, and the thrust is normal to the disc.
"""

from __future__ import annotations

from ..algebra.spatial import Wrench, motion_at
from ..algebra.vectors import Mat3, Vec3, cross, dot
from ..dynamics.system import System
from ..language import Scalar, clamp, formula, inlined, kernel, larger, routine, sqrt
from .blades import (
    Flow,
    Loading,
    flap_back,
    lifting_torque,
    load_blades,
    profile_drag,
    refine_wake,
    solve_wake,
    start_blades,
)
from .drag import wind_at
from .ground import nearness_of_ground
from .rotors import Disc, Discs, answers_at_once, deliver, follow, twist_of_propeller


@routine
def sense_air(discs: Discs) -> None:
    """Find the air that each rotor meets. It comes before the controllers, which allow for it."""
    wind = wind_at(discs.air, discs.system.time)
    for disc in discs.rows:
        link = disc.body.link
        arm, disc.turned_axes = link.pose.rotation * disc.point, link.pose.rotation * disc.axes
        disc.airspeed = motion_at(link.velocity, arm).linear - wind
        if discs.has_ground:
            hub = link.pose.position + arm
            disc.nearness = nearness_of_ground(discs.ground, hub, disc.turned_axes, disc.blades.radius)


@inlined
def flow_through(disc: Disc, normal: Vec3) -> Flow:
    climb = dot(disc.airspeed, normal)
    return Flow(climb, disc.airspeed - normal * climb, disc.nearness)


@inlined
def start_propeller(disc: Disc, speed: Scalar) -> None:
    disc.speed = speed
    start_blades(disc.wake, disc.blades, disc.pitch, speed * disc.blades.radius, disc.flow)


@inlined
def load_propeller(disc: Disc) -> Loading:
    """Find its thrust and torque. In still air they are those of its coefficients."""
    blades, tip_speed, square = disc.blades, disc.speed * disc.blades.radius, disc.speed * disc.speed
    loading = load_blades(disc.wake, blades, disc.pitch, tip_speed, disc.flow)
    in_hover = disc.thrust_coefficient * square * blades.hover_inflow * blades.radius
    extra = lifting_torque(blades, loading, tip_speed, disc.flow.climb) - in_hover
    disc.thrust, disc.torque = loading.thrust, disc.torque_coefficient * square + disc.lifting_share * extra
    return loading


@kernel
def spin_propeller(disc: Disc, speed: Scalar) -> Loading:
    start_propeller(disc, speed)
    solve_wake(disc.wake)
    return load_propeller(disc)


@routine
def sense_propellers(discs: Discs) -> None:
    """Follows `sense_air`. Where speeds lag they are states, so their loads are known before the controllers act."""
    for disc in discs.rows:
        disc.flow, servo = flow_through(disc, disc.turned_axes.z), disc.servos[0]
        if servo.lag > 0:
            least = servo.least * (1.0 if discs.system.epoch < servo.stops_at else 0.0)
            start_propeller(disc, clamp(servo.state.level, least, servo.most))
    is_searching = True
    while is_searching:
        is_searching = False
        for disc in discs.rows:
            is_searching |= refine_wake(disc.wake)
    for disc in discs.rows:
        if disc.servos[0].lag > 0:
            load_propeller(disc)


@routine
def run_propellers(discs: Discs) -> None:
    system = discs.system
    for disc in discs.rows:
        speed, rate = follow(disc.servos[0], system)
        if answers_at_once(system, disc.servos[0]):
            spin_propeller(disc, speed)
        axis = disc.turned_axes.z
        force = axis * disc.thrust - disc.flow.edgewise * (disc.drag_coefficient * speed)
        torque = twist_of_propeller(system, disc, axis, disc.torque, rate)
        deliver(system, disc, disc.thrust, Wrench(torque, force))


@formula
def leaning_normal(axes: Mat3, x: Scalar, y: Scalar) -> Vec3:
    return (axes.z + axes.x * x + axes.y * y) / sqrt(1 + x * x + y * y)


@formula
def disc_wrench(axes: Mat3, stiffness: Scalar, twist: Scalar, thrust: Scalar, x: Scalar, y: Scalar) -> Wrench:
    """A helicopter rotor's wrench about its hub, for a disc that leans towards x and y."""
    torque = cross(axes.z, axes.x * x + axes.y * y) * stiffness - axes.z * twist
    return Wrench(torque, leaning_normal(axes, x, y) * thrust)


@kernel
def flap_disc(disc: Disc, collective: Scalar, x: Scalar, y: Scalar) -> tuple[Loading, Scalar, Scalar]:
    """A helicopter rotor's loading at a collective and cyclic, and how far its disc flaps towards x and y."""
    axes, tip_speed = disc.turned_axes, disc.speed * disc.blades.radius
    flow = flow_through(disc, leaning_normal(axes, x, y))
    start_blades(disc.wake, disc.blades, collective, tip_speed, flow)
    solve_wake(disc.wake)
    loading = load_blades(disc.wake, disc.blades, collective, tip_speed, flow)
    # The hinge of a tail rotor is made to keep it from flapping.
    flap = flap_back(loading, collective, tip_speed, flow) * (1.0 if len(disc.servos) > 1 else 0.0)
    return loading, dot(flap, axes.x), dot(flap, axes.y)


@routine
def sense_helicopter_rotors(discs: Discs) -> None:
    """Follows `sense_air`."""
    for disc in discs.rows:
        has_failed = discs.system.epoch >= disc.fails_at
        disc.speed = larger(disc.freewheeling.level, 0.0) if has_failed else disc.governed_speed
        if len(disc.servos) > 1:
            spin = disc.body.link.velocity.angular
            disc.servos[1].sway = dot(disc.turned_axes.y, spin)
            disc.servos[2].sway = -dot(disc.turned_axes.x, spin)


@kernel
def follow_cyclic(system: System, disc: Disc, index: int) -> Scalar:
    if len(disc.servos) <= index:
        return 0.0 * disc.speed
    servo = disc.servos[index]
    servo.control.effort = follow(servo, system)[0]
    if servo.lag > 0:
        servo.state.rate -= servo.sway
    return servo.control.effort


@routine
def run_helicopter_rotors(discs: Discs) -> None:
    system = discs.system
    for disc in discs.rows:
        blades, servos, axes = disc.blades, disc.servos, disc.turned_axes
        x, y = follow_cyclic(system, disc, 1), follow_cyclic(system, disc, 2)
        loading, flap_x, flap_y = flap_disc(disc, follow(servos[0], system)[0], x, y)
        x, y = x + flap_x, y + flap_y
        if len(servos) > 1:
            servos[1].output, servos[2].output = x, y

        tip_speed, flow = disc.speed * blades.radius, flow_through(disc, leaning_normal(axes, x, y))
        drag = profile_drag(blades, loading, tip_speed)
        torque = drag * blades.radius * sqrt(tip_speed * tip_speed + 2 * dot(flow.edgewise, flow.edgewise))
        torque += lifting_torque(blades, loading, tip_speed, flow.climb)
        if system.epoch >= disc.fails_at:
            disc.freewheeling.rate, torque = -torque / disc.inertia, 0.0 * torque
        disc.shaft_power, share = torque * disc.speed, disc.speed / disc.governed_speed
        wrench = disc_wrench(
            axes, disc.hub_stiffness * share * share, disc.spin * torque, loading.thrust, x, y
        )
        deliver(
            system, disc, loading.thrust, Wrench(wrench.torque, wrench.force - flow.edgewise * (2 * drag))
        )
