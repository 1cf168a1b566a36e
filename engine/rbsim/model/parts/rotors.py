"""Packing rotors."""

from __future__ import annotations

import math
from typing import Any

from ...geometry.frames import Frame, turn_z_onto
from ...kernels.forces import air_rotors
from ...kernels.forces.blades import Wake
from ...kernels.forces.ground import Ground
from ...kernels.forces.rotors import Disc, Discs, Servo, record_rotors, run_rotors
from ...kernels.integrators.stepper import keep_states
from ...kernels.language import Routine, fill
from ...spec.flight import AnyRotor, HelicopterRotor, Rotor
from ..blades import blade_inertia, helicopter_blades, propeller_blades
from ..ground import GroundMap
from ..pack_island import PackedIsland, Phase
from ..pack_system import pose, vec3
from .registry import Order, packs


@packs(Order.ROTORS, AnyRotor)
def pack_rotors(packed: PackedIsland) -> None:
    propellers, helicopter_rotors = packed.island.of(Rotor), packed.island.of(HelicopterRotor)
    if plain := [rotor for rotor in propellers if not rotor.radius]:
        _add(packed, run_rotors, {rotor.name: _propeller(packed, rotor) for rotor in plain})
    if in_air := [rotor for rotor in propellers if rotor.radius]:
        rows = {rotor.name: _propeller(packed, rotor) | _aerodynamics(rotor) for rotor in in_air}
        _add_air(packed, air_rotors.sense_propellers, _add(packed, air_rotors.run_propellers, rows))
    if helicopter_rotors:
        rows = {rotor.name: _helicopter_rotor(packed, rotor) for rotor in helicopter_rotors}
        _add_air(
            packed, air_rotors.sense_helicopter_rotors, _add(packed, air_rotors.run_helicopter_rotors, rows)
        )
        for rotor in helicopter_rotors:
            if rotor.fails_at is not None:
                packed.add_state(packed.discs[rotor.name], "freewheeling", rotor.speed)
    packed.breaks.update(failure_time(rotor) for rotor in packed.island.of(AnyRotor))
    packed.add(Phase.SETTLE, keep_states, packed.stepper)


def failure_time(rotor: AnyRotor) -> float:
    return math.inf if rotor.fails_at is None else rotor.fails_at


def ground_of(packed: PackedIsland) -> Ground:
    return packed.once(Ground, lambda: _ground_map(packed).pack(packed.memory))


def _ground_map(packed: PackedIsland) -> GroundMap:
    tree = packed.setup.tree
    return tree.once(GroundMap, lambda: GroundMap(tree))


def _add(packed: PackedIsland, routine: Routine, rows: dict[str, dict[str, Any]]) -> Discs:
    discs: Discs = packed.add_rows(
        Phase.FORCE, routine, (Discs, Disc), list(rows.values()), output=packed.setup.output
    )
    packed.add(Phase.RECORD, record_rotors, discs)
    for name, disc in zip(rows, discs.rows, strict=True):
        packed.add_state(disc, "angle")
        packed.discs[name] = disc
    return discs


def _add_air(packed: PackedIsland, sense: Routine, discs: Discs) -> None:
    fill(
        discs,
        air=packed.setup.surroundings.air,
        ground=ground_of(packed),
        has_ground=not _ground_map(packed).is_empty,
    )
    for disc, wake in zip(discs.rows, packed.memory.table(Wake, len(discs.rows)), strict=True):
        disc.wake = wake
    packed.add(Phase.CONTROL, air_rotors.sense_air, discs)
    packed.add(Phase.CONTROL, sense, discs)


def _propeller(packed: PackedIsland, rotor: Rotor) -> dict[str, Any]:
    return _row(packed, rotor, [(rotor.min_speed, rotor.max_speed, rotor.lag, failure_time(rotor))]) | {
        "thrust_coefficient": rotor.thrust_coefficient,
        "torque_coefficient": rotor.torque_coefficient,
        "inertia": rotor.inertia,
    }


def _aerodynamics(rotor: Rotor) -> dict[str, Any]:
    blades, pitch = propeller_blades(rotor)
    ideal_torque = rotor.thrust_coefficient * blades.hover_inflow * blades.radius
    return {
        "blades": blades,
        "pitch": pitch,
        "drag_coefficient": rotor.edgewise_drag,
        "lifting_share": min(rotor.torque_coefficient / ideal_torque, 1.0),
    }


def _helicopter_rotor(packed: PackedIsland, rotor: HelicopterRotor) -> dict[str, Any]:
    cyclic = -rotor.max_cyclic, rotor.max_cyclic, rotor.lag, math.inf
    return _row(packed, rotor, [(*rotor.collective_limits, 0.0, math.inf), cyclic, cyclic]) | {
        "blades": helicopter_blades(rotor),
        "governed_speed": rotor.speed,
        "hub_stiffness": rotor.hub_stiffness,
        "inertia": blade_inertia(rotor),
        "fails_at": failure_time(rotor),
    }


def _row(packed: PackedIsland, rotor: AnyRotor, ranges: list[tuple[float, ...]]) -> dict[str, Any]:
    tree = packed.setup.tree
    servos = packed.memory.rows(
        Servo,
        [
            {"control": control, "least": least, "most": most, "lag": lag, "stops_at": stops_at}
            for control, (least, most, lag, stops_at) in zip(packed.controls_of(rotor), ranges, strict=False)
        ],
    )
    for servo in servos:
        if servo.lag:
            packed.add_state(servo, "state")
            packed.limit_kick(1 / servo.lag)
    hub = packed.frame_in_link(tree.nodes[rotor.body]).then(Frame.of(turn_z_onto(rotor.axis), rotor.position))
    return {
        "column": tree.rotor_columns[rotor.name],
        "body": packed.body(rotor.body),
        "point": vec3(hub.position),
        "axes": pose(hub).rotation,
        "spin": rotor.spin,
        "servos": servos,
    }
