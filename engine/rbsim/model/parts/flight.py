"""Packing flight controllers, with gains that follow from the craft."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import ModelWarning, WarningCode
from ...kernels.control import flight
from ...kernels.integrators.methods import BRIEF_DOP853, new_method
from ...kernels.language import fill
from ...spec.flight import FlightController
from ..airframe import Airframe
from ..authority import Authority
from ..pack_island import PackedIsland, Phase
from ..pack_system import pose, sym3, vec3
from ..settings import FORGIVING_TOLERANCES
from .flight_aids import pack_glide, pack_lifters, pack_swing_damping
from .flight_courses import course_of
from .mixing import airframe_of, pack_mixing
from .registry import Order, packs

# The four poles of position, velocity, tilt and body rate lie together, at most this fast, in 1/s.
_QUICKEST = 8.0
# The default method is stable for steps of up to 6.39 times a lag.
_STABLE_LAGS = 6.3
_LEAST_ALLOWED_MISS = 0.1
# Of its tip speed: the most at which a helicopter closes on a far target.
_FASTEST_ADVANCE = 0.25


class _Tuned(NamedTuple):
    tuning: flight.Tuning
    pole: float
    sideways: float  # the most acceleration


@packs(Order.PILOTS, FlightController)
def pack_flight(packed: PackedIsland) -> None:
    for controller in packed.island.of(FlightController):
        craft = airframe_of(packed, controller.body)
        if not craft.gravity[2] < 0:
            raise controller.error("it needs gravity that pulls down z. Turn gravity on, or use a mixer.")
        craft.check_lift()
        _pack_pilot(packed, controller, craft)


def _tuned(controller: FlightController, craft: Airframe, authority: Authority) -> _Tuned:
    weight, lag = craft.weight, max(output.lag for output in craft.outputs)
    # A helicopter turns no slower for using all its cyclic, whereas propellers must spin up.
    boldness = 1.0 if craft.main_rotor else 0.6
    pole = min(_QUICKEST, boldness * math.sqrt(authority.tilting), 0.45 / lag if lag else math.inf)
    if controller.response_time:
        pole = 4 / controller.response_time
    yaw_gain = min(1.5 * pole, 0.9 * math.sqrt(authority.yawing))
    most_thrust = weight + 0.9 * (authority.most_thrust - weight)
    envelope = flight.Envelope(
        max(0.25 * weight, authority.least_thrust),
        weight + 0.8 * (authority.most_thrust - weight),
        most_thrust,
        math.tan(controller.max_tilt),
    )
    sideways = min(weight * envelope.steepest, math.sqrt(most_thrust**2 - weight**2)) / craft.mass
    braking = min(0.7 * sideways, (envelope.most_lift - weight) / craft.mass, 0.7 * weight / craft.mass)
    main = craft.main_rotor
    cruise = _FASTEST_ADVANCE * main.speed * main.radius if main else math.inf
    tuning = flight.Tuning(
        travel=flight.Gains(pole / 4, pole * 2 / 3, cruise, braking),
        tilt=flight.Gains(1.5 * pole, 4 * pole, 2 * pole, authority.tilting / (1 + 2 * pole * lag)),
        yaw=flight.Gains(yaw_gain, 4 * yaw_gain, pole, authority.yawing or math.inf),
        envelope=envelope,
    )
    return _Tuned(tuning, pole, sideways)


def _pack_pilot(packed: PackedIsland, controller: FlightController, craft: Airframe) -> None:
    memory, node = packed.memory, craft.node
    stages = {stage.since: _tuned(controller, craft, stage.authority) for stage in craft.stages}
    tuning, pole, sideways = _tuned(controller, craft, craft.stages[0].authority)
    # Slow motors are hurried. Very quick ones are led more gently, since their haste would only shorten the steps.
    shortest, longest = 1 / (12 * max(pole, _QUICKEST)), 1 / (12 * pole)
    lags = [output.lag and min(max(output.lag, shortest), longest) for output in craft.outputs]
    family = [child for child in packed.carriers if node in child.lineage()]
    resistances = [
        law.air_resistance
        for law in packed.island.parts
        if packed.setup.tree.nodes[law.body].carrier in family
    ]
    path, bearing = course_of(packed, controller, craft, sideways, pole)
    observers = [memory.record(flight.Observer, gain=gain) for gain in (0.5 * pole, 2 * pole)]
    for observer in observers:
        for axis in "xyz":
            packed.add_state(observer, axis)
    retunings = [{"since": since, "tuning": tuned.tuning} for since, tuned in stages.items()]
    pilot = memory.record(
        flight.Pilot,
        system=packed.system,
        link=packed.links[node],
        carried=memory.rows(flight.Carried, [{"link": packed.links[child]} for child in family]),
        mount=pose(craft.mount).rotation,
        center=vec3(packed.frame_in_link(node).point(craft.center)),
        origin=vec3(-craft.center @ craft.mount.rotation),
        mass=craft.mass,
        rigid_mass=craft.rigid_mass,
        inertia=sym3(craft.inertia),
        gravity=vec3(craft.gravity),
        linear_resistance=craft.rotor_drag + sum(linear for linear, _ in resistances),
        quadratic_resistance=sum(quadratic for _, quadratic in resistances),
        holds_attitude=controller.holds_attitude,
        path=packed.curve(path),
        bearing=packed.curve(bearing),
        tuning=tuning,
        retunings=memory.rows(flight.Retuning, retunings if len(craft.stages) > 1 else []),
        forces=observers[0],
        torques=observers[1],
        allowed_miss=max(craft.size, _LEAST_ALLOWED_MISS),
        head_start=math.inf,  # for a live run that is taken up after time zero
    )
    pack_lifters(packed, craft, pilot)
    pack_swing_damping(packed, craft, pilot, pole)
    pack_glide(packed, craft, pilot, pole)
    packed.add(Phase.CONTROL, flight.steer_craft, pilot)
    pilot.mixing = pack_mixing(packed, craft, lags)
    packed.add(Phase.ACCOUNT, flight.update_observers, pilot)
    packed.add(Phase.WATCH, flight.watch_path, pilot)
    lost_at = min((stage.since for stage in craft.stages if stage.trouble), default=math.inf)
    packed.reviewers.append(lambda: _strayed(craft, pilot, lost_at))
    if packed.setup.settings.is_adaptive and packed.setup.settings.tolerance is None:
        # Longer steps would be unstable, and error control would let a still hover flutter at the tolerance.
        steady = min([1 / pole, *(_STABLE_LAGS * lag for lag in lags if lag)])
        fill(
            packed.stepper,
            tolerance=packed.setup.settings.tolerance_or(FORGIVING_TOLERANCES),
            largest_step=min(packed.stepper.largest_step, steady),
        )
        if packed.setup.settings.is_automatic:
            packed.stepper.method = new_method(memory, BRIEF_DOP853)


def _strayed(craft: Airframe, pilot: flight.Pilot, lost_at: float) -> Iterator[ModelWarning]:
    miss, time = float(pilot.worst_miss), float(pilot.worst_time)
    if pilot.miss > max(pilot.head_start + pilot.allowed_miss, miss):
        miss, time = float(pilot.miss), float(pilot.system.time)
    if miss and time < lost_at:
        cause = (
            f", after {craft.outputs[pilot.limited - 1].name!r} reached its limit" if pilot.limited else ""
        )
        message = (
            f"Craft {craft.node.name!r} cannot follow its path: at {time:.3g} s it is {miss:.3g} m off{cause}. Give it "
            "more time, gentler turns or stronger rotors."
        )
        yield ModelWarning(message, craft.node.name, time, code=WarningCode.PATH_MISSED)
