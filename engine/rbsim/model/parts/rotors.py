"""Packing rotors."""

from __future__ import annotations

from typing import Any

from ...geometry.frames import Frame, turn_z_onto
from ...kernels.forces.rotors import Disc, Discs, Servo, record_rotors, run_helicopter_rotors, run_rotors
from ...kernels.integrators.stepper import keep_states
from ...kernels.language import fill
from ...spec.flight import AnyRotor, HelicopterRotor, Rotor
from ..airframe import blades_of
from ..pack_island import PackedIsland, Phase
from ..pack_system import pose, vec3
from .registry import Order, packs


@packs(Order.ROTORS, AnyRotor)
def pack_rotors(packed: PackedIsland) -> None:
    fixed_pitch = [
        _row(
            packed,
            rotor,
            [(rotor.min_speed, rotor.max_speed, rotor.lag)],
            thrust_coefficient=rotor.thrust_coefficient,
            torque_coefficient=rotor.torque_coefficient,
            inertia=rotor.inertia,
        )
        for rotor in packed.island.of(Rotor)
    ]
    variable_pitch = [
        _row(
            packed,
            rotor,
            [(*rotor.collective_limits, 0.0), *[(-rotor.max_cyclic, rotor.max_cyclic, rotor.lag)] * 2],
            speed=rotor.speed,
            blades=blades_of(rotor),
        )
        for rotor in packed.island.of(HelicopterRotor)
    ]
    for routine, rows in ((run_rotors, fixed_pitch), (run_helicopter_rotors, variable_pitch)):
        if rows:
            discs = packed.add_rows(Phase.FORCE, routine, (Discs, Disc), rows, output=packed.setup.output)
            packed.add(Phase.RECORD, record_rotors, discs)
            for disc in discs.rows:
                packed.add_state(disc, "angle")
    packed.add(Phase.SETTLE, keep_states, packed.stepper)


def _row(
    packed: PackedIsland, rotor: AnyRotor, ranges: list[tuple[float, ...]], **more: Any
) -> dict[str, Any]:
    tree = packed.setup.tree
    servos = packed.servos[rotor.name] = packed.memory.rows(
        Servo,
        [
            {"control": control, "least": least, "most": most, "lag": lag}
            for control, (least, most, lag) in zip(packed.controls_of(rotor), ranges, strict=False)
        ],
    )
    for servo in servos:
        if servo.lag:
            packed.add_state(servo, "state")
            packed.limit_kick(1 / servo.lag)
    body = packed.body(rotor.body)
    axes = pose(packed.frame_in_link(tree.nodes[rotor.body]).then(Frame.of(turn_z_onto(rotor.axis)))).rotation
    for cyclic, sway in zip(list(servos)[1:], (axes.y, -axes.x), strict=False):
        fill(cyclic, link=body.link, sway=sway)
    return {
        "column": tree.rotor_columns[rotor.name],
        "body": body,
        "point": vec3(rotor.position),
        "axes": axes,
        "spin": rotor.spin,
        "servos": servos,
        **more,
    }
