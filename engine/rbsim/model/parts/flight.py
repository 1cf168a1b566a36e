"""Packing mixers and flight controllers, with gains that follow from the craft."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ...errors import ModelWarning, WarningCode
from ...geometry.frames import Frame
from ...kernels.algebra.bounded import solve_bounded
from ...kernels.algebra.spatial import Motion, Wrench
from ...kernels.algebra.vectors import Vec3
from ...kernels.control import flight, mixer
from ...kernels.language import Scalar, fill
from ...spec.checks import Array
from ...spec.flight import FlightController, Mixer
from ...spec.tracks import Track
from ..airframe import Airframe
from ..bounded_problems import new_problem
from ..curves import Pieces, pieces_of
from ..pack_island import PackedIsland, Phase
from ..pack_system import pose, sym3, vec3
from ..settings import FORGIVING_TOLERANCES
from ..smoothing import flyable
from ..waypoints import course_through
from .registry import Order, packs

# Of the squared errors in roll, pitch, yaw and thrust, and of a change that has no effect on them.
_PRIORITIES, _IDLE_CHANGE = np.array([1.0, 1.0, 1e-5, 3e-3]), 1e-7
# The four poles of position, velocity, tilt and body rate lie together, at most this fast, in 1/s.
_QUICKEST = 8.0
_LEAST_ALLOWED_MISS = 0.1


@packs(Order.PILOTS, Mixer, FlightController)
def pack_flight(packed: PackedIsland) -> None:
    memory = packed.memory
    for direct in packed.island.of(Mixer):
        craft = _airframe(packed, direct.body)
        controls = packed.controls_of(direct)
        mixing = _mixing(packed, craft, math.inf)
        into_craft = pose(craft.mount.inverse()).rotation
        record = memory.record(mixer.DirectInput, mixing=mixing, controls=controls, into_craft=into_craft)
        packed.add(Phase.CONTROL, mixer.read_direct_input, record)
        packed.add(Phase.CONTROL, mixer.mix, mixing)
        packed.add(Phase.ACCOUNT, mixer.report_direct_input, record)
    for controller in packed.island.of(FlightController):
        craft = _airframe(packed, controller.body)
        if not craft.gravity[2] < 0:
            raise controller.error("it needs gravity that pulls down z. Turn gravity on, or use a mixer.")
        craft.check_lift()
        _pack_pilot(packed, controller, craft)


def _airframe(packed: PackedIsland, body: str) -> Airframe:
    setup = packed.setup
    return packed.island.once((Airframe, body), lambda: Airframe(setup.spec, setup.tree, body))


def _wrench(four: Array) -> Wrench:
    return Wrench(vec3(four[:3]), Vec3(0.0, 0.0, four[3]))


def _mixing(packed: PackedIsland, craft: Airframe, longest_lag: float) -> mixer.Mixing:
    servos = [servo for rotor in craft.rotors for servo in packed.servos[rotor.name]]
    rows = [
        {
            "servo": servo,
            "effect": _wrench(effect),
            "share": Motion(vec3(share[:3]), Vec3(0.0, 0.0, share[3])),
            "trim": trim,
            "span": span,
            "lag_ratio": output.lag / longest_lag,
            **{name: getattr(output, name) for name in ("least", "most", "linear", "root")},
        }
        for servo, output, effect, share, trim, span in zip(
            servos, craft.outputs, craft.effects.T, craft.shares, craft.level_trim(), craft.spans, strict=True
        )
    ]
    edges = craft.effects * craft.spans
    scaled = edges / np.linalg.norm(edges, axis=1, keepdims=True)
    costs = scaled.T @ (_PRIORITIES[:, None] * scaled) + _IDLE_CHANGE * np.eye(len(rows))
    problem = fill(new_problem(packed.memory, len(rows)), matrix=packed.memory.numbers(Scalar, costs))
    unlimited = craft.thrust_to_weight == math.inf
    return packed.memory.record(
        mixer.Mixing,
        system=packed.system,
        channels=packed.memory.rows(mixer.Channel, rows),
        problem=problem,
        solve=solve_bounded,
        hover=_wrench(np.array([0, 0, 0, craft.weight])),
        reach=_wrench(
            np.full(4, math.inf) if unlimited else np.abs(edges).sum(axis=1) + np.eye(4)[3] * craft.weight
        ),
    )


def _pack_pilot(packed: PackedIsland, controller: FlightController, craft: Airframe) -> None:
    memory, node, weight = packed.memory, craft.node, craft.weight
    (tilting, yawing), lag = craft.angular_authority(), max(output.lag for output in craft.outputs)
    pole = min(_QUICKEST, 0.6 * math.sqrt(tilting), 0.45 / lag if lag else math.inf)
    if controller.response_time:
        pole = 4 / controller.response_time
    yaw_gain, hurried_lag = min(1.5 * pole, 0.9 * math.sqrt(yawing)), 1 / (12 * pole)
    most_thrust = weight + 0.9 * (craft.most_thrust - weight)
    envelope = flight.Envelope(
        max(0.25 * weight, craft.least_thrust),
        weight + 0.8 * (craft.most_thrust - weight),
        most_thrust,
        math.tan(controller.max_tilt),
    )
    sideways = min(weight * envelope.steepest, math.sqrt(most_thrust**2 - weight**2)) / craft.mass
    braking = min(0.7 * sideways, (envelope.most_lift - weight) / craft.mass, 0.7 * weight / craft.mass)

    family = [child for child in packed.carriers if node in child.lineage()]
    resistances = [
        law.air_resistance
        for law in packed.island.parts
        if packed.setup.tree.nodes[law.body].carrier in family
    ]
    path, bearing = _course(packed, controller, craft, sideways, pole)
    observers = [memory.record(flight.Observer, gain=gain) for gain in (0.5 * pole, 2 * pole)]
    for observer in observers:
        for axis in "xyz":
            packed.add_state(observer, axis)
    pilot = memory.record(
        flight.Pilot,
        system=packed.system,
        mixing=_mixing(packed, craft, hurried_lag),
        link=packed.links[node],
        carried=memory.rows(flight.Carried, [{"link": packed.links[child]} for child in family]),
        mount=pose(craft.mount).rotation,
        center=vec3(packed.frame_in_link(node).point(craft.center)),
        origin=vec3(-craft.center @ craft.mount.rotation),
        mass=craft.mass,
        rigid_mass=craft.rigid_mass,
        inertia=sym3(craft.inertia),
        gravity=vec3(craft.gravity),
        linear_resistance=sum(linear for linear, _ in resistances),
        quadratic_resistance=sum(quadratic for _, quadratic in resistances),
        holds_attitude=controller.holds_attitude,
        path=packed.curve(path),
        bearing=packed.curve(bearing),
        travel=flight.Gains(pole / 4, pole * 2 / 3, math.inf, braking),
        tilt=flight.Gains(1.5 * pole, 4 * pole, 2 * pole, tilting / (1 + 2 * pole * lag)),
        yaw=flight.Gains(yaw_gain, 4 * yaw_gain, pole, yawing),
        envelope=envelope,
        forces=observers[0],
        torques=observers[1],
        allowed_miss=max(craft.size, _LEAST_ALLOWED_MISS),
        head_start=math.inf,  # for a live run that is taken up after time zero
    )
    packed.add(Phase.CONTROL, flight.steer_craft, pilot)
    packed.add(Phase.CONTROL, mixer.mix, pilot.mixing)
    packed.add(Phase.ACCOUNT, flight.update_observers, pilot)
    packed.add(Phase.WATCH, flight.watch_path, pilot)
    packed.reviewers.append(lambda: _strayed(node.name, pilot))
    if packed.setup.settings.is_adaptive and packed.setup.settings.tolerance is None:
        # Longer steps would be unstable, and error control would let a still hover flutter at the tolerance.
        steady = min(
            [1 / pole, *(6 * min(output.lag, hurried_lag) for output in craft.outputs if output.lag)]
        )
        fill(
            packed.stepper,
            tolerance=packed.setup.settings.tolerance_or(FORGIVING_TOLERANCES),
            largest_step=min(packed.stepper.largest_step, steady),
        )


def _course(
    packed: PackedIsland, controller: FlightController, craft: Airframe, most_acceleration: float, pole: float
) -> tuple[Pieces, Pieces]:
    """The path of the craft's origin, and its heading or attitude."""
    node, settings = craft.node, packed.setup.settings
    base, q = packed.setup.tree.start_pose(node.body.parent), settings.q[node.q]
    start = base.then(Frame.of(q[3:], q[:3]))
    nose = start.then(craft.mount).rotation[:, 0]
    heading = math.atan2(nose[1], nose[0])
    if controller.waypoints is not None:
        velocity = base.rotation @ settings.v[node.v][:3]
        return course_through(
            tuple(map(tuple, controller.waypoints)),
            (*start.position, heading),
            tuple(velocity),
            most_acceleration,
        )
    if controller.holds_attitude:
        height = pieces_of(start.position[2] if controller.height is None else controller.height)
        path = Pieces(height.knots, height.coefficients * np.array([0.0, 0.0, 1.0])[:, None])
        return path, pieces_of(start.quaternion if controller.attitude is None else controller.attitude)
    target = start.position if controller.target is None else controller.target
    if isinstance(target, Track):
        target = flyable(target, 1 / pole, most_jerk=pole * craft.weight / craft.mass)
    return (
        pieces_of(target),
        pieces_of(heading if controller.heading is None else controller.heading),
    )


def _strayed(craft: str, pilot: flight.Pilot) -> Iterator[ModelWarning]:
    miss, time = float(pilot.worst_miss), float(pilot.worst_time)
    if pilot.miss > max(pilot.head_start + pilot.allowed_miss, miss):
        miss, time = float(pilot.miss), float(pilot.system.time)
    if miss:
        message = (
            f"Craft {craft!r} cannot follow its path: at {time:.3g} s it is {miss:.3g} m off. Give it more time, "
            "gentler turns or stronger rotors."
        )
        yield ModelWarning(message, craft, time, code=WarningCode.PATH_MISSED)
