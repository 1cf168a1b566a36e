"""Packing what a flight controller does besides following its path: minding the air, damping a load, and gliding."""

from __future__ import annotations

import math

import numpy as np

from ...geometry.outlines import triangles_of
from ...kernels.control.autorotation import Glide, plan_glide
from ...kernels.control.flight import Carried, Lifters, Pilot
from ...kernels.control.swing import Swing, damp_swing
from ...kernels.forces.blades import Wake
from ...spec.flight import HelicopterRotor, Rotor
from ..airframe import Airframe
from ..blades import HoveringRotor, helicopter_blades, propeller_blades
from ..pack_island import PackedIsland, Phase
from .rotors import ground_of

# The damping ratio that a swing is given, if the craft is quick enough for it.
_DAMPING = 0.2
# Of its weight: how hard a helicopter leans to close a gap. Further, and its tail rotor cannot hold the torque.
_GENTLE = 0.6
# In a glide: the deceleration that ends the descent, in g, and the speed allowed for each metre of height, in 1/s.
_CUSHION, _FLARE = 0.7, 0.6


def pack_lifters(packed: PackedIsland, craft: Airframe, pilot: Pilot) -> None:
    """Tell it how the airflow limits its thrust, if all that lifts it feels the air and has a limit."""
    lifting, sums = [rotor for rotor in craft.rotors if craft.lifts_with(rotor)], np.zeros(4)
    for rotor in lifting:
        if isinstance(rotor, HelicopterRotor):
            blades, pitch, speed = helicopter_blades(rotor), rotor.collective_limits[1], rotor.speed
            most = HoveringRotor.of(rotor).thrust(pitch)
        elif isinstance(rotor, Rotor) and rotor.radius and rotor.max_speed < math.inf:
            (blades, pitch), speed = propeller_blades(rotor), rotor.max_speed
            most = rotor.thrust_coefficient * speed**2
        else:
            return
        tip_speed = speed * blades.radius
        sums += [*blades.lift * np.array([pitch * tip_speed**2 / 3, pitch / 2, tip_speed / 2]), most]
    if lifting:
        still, edgewise, easing, most = sums
        usable = pilot.tuning.envelope.most_thrust / most
        induced_square = ((still - most) / easing) ** 2 * min(1.5 * craft.weight / most, 1)
        correction = _GENTLE * craft.weight if craft.main_rotor else 2 * most
        pilot.lifters = Lifters(
            still * usable, edgewise * usable, easing * usable, induced_square, correction
        )
        pilot.sensor = packed.discs[lifting[0].name]


def pack_swing_damping(packed: PackedIsland, craft: Airframe, pilot: Pilot, pole: float) -> None:
    """Damp all that hangs below the craft, by joints, loops or springs, as one pendulum."""
    loads = [node for node in packed.carriers if node not in craft.rigid and not _is_flown(packed, node.name)]
    solids = [node.welded_mass().placed(node.start_pose) for node in loads]
    if not (mass := sum(solid.volume for solid in solids)):
        return
    line = sum(solid.volume * solid.center for solid in solids) / mass - craft.node.start_pose.point(
        craft.center
    )
    if line[2] > -0.1 * craft.size:
        return
    rate = math.sqrt(-craft.gravity[2] / np.linalg.norm(line))
    # A swing that is quicker than the craft's loops would be fed, and not damped.
    slowness = rate * math.sqrt(1 + mass / craft.rigid_mass) / (2 * pole)
    swing = packed.memory.record(
        Swing,
        pilot=pilot,
        loads=packed.memory.rows(Carried, [{"link": packed.links[node]} for node in loads]),
        gain=2 * _DAMPING * rate / (1 + slowness**4),
        leak=rate / 4,
    )
    for name in ("x", "y", "x_rate", "y_rate"):
        packed.add_state(swing, name)
    packed.add(Phase.CONTROL, damp_swing, swing)


def _is_flown(packed: PackedIsland, body: str) -> bool:
    return any(controller.body == body for controller in packed.setup.spec.flight_controllers)


def pack_glide(packed: PackedIsland, craft: Airframe, pilot: Pilot, pole: float) -> None:
    main = craft.main_rotor
    if main is None or main.fails_at is None:
        return
    lowest = [
        frame.points(triangles_of(node.body.shapes))[..., 2].min(initial=0.0)
        for node in craft.node.welded
        for frame in [craft.mount.inverse().then(packed.frame_in_link(node))]
    ]
    gravity = craft.weight / craft.mass
    glide = packed.memory.record(
        Glide,
        pilot=pilot,
        disc=packed.discs[main.name],
        wake=packed.memory.record(Wake),
        ground=ground_of(packed),
        clearance=-min(lowest),
        weight=craft.weight,
        profile_power=HoveringRotor.of(main).profile_torque * main.speed,
        recovery=pole / 4,
        cushion=_CUSHION * gravity,
        flare=_FLARE,
    )
    packed.add(Phase.CONTROL, plan_glide, glide)
