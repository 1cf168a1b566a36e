"""Packing the mixer of a craft, and the thrust and torques that a user may give it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...errors import ModelWarning, WarningCode
from ...kernels.algebra.bounded import solve_bounded
from ...kernels.algebra.spatial import Motion, Wrench
from ...kernels.algebra.vectors import Vec3
from ...kernels.control import air_data, mixer
from ...kernels.language import Scalar, part
from ...spec.checks import Array
from ...spec.flight import HelicopterRotor, Mixer, Rotor
from ..airframe import Airframe
from ..bounded_problems import new_problem
from ..pack_island import PackedIsland, Phase
from ..pack_system import pose, vec3
from .registry import Order, packs

# Of the squared errors in roll, pitch, yaw and thrust, and of a change that has no effect on them.
_PRIORITIES, _IDLE_CHANGE = np.array([1.0, 1.0, 1e-5, 3e-3]), 1e-7
# With a tail rotor no control does another's work well, so one that is at its limit must not upset the rest.
_HELICOPTER_PRIORITIES = np.array([1.0, 1.0, 1.0, 0.3])


@packs(Order.PILOTS, Mixer)
def pack_mixers(packed: PackedIsland) -> None:
    for direct in packed.island.of(Mixer):
        craft = airframe_of(packed, direct.body)
        record = packed.memory.record(
            mixer.DirectInput,
            controls=packed.controls_of(direct),
            into_craft=pose(craft.mount.inverse()).rotation,
        )
        packed.add(Phase.CONTROL, mixer.read_direct_input, record)
        record.mixing = pack_mixing(packed, craft, [output.lag for output in craft.outputs])
        packed.add(Phase.ACCOUNT, mixer.report_direct_input, record)


def airframe_of(packed: PackedIsland, body: str) -> Airframe:
    setup = packed.setup
    return packed.island.once((Airframe, body), lambda: Airframe(setup.spec, setup.tree, body))


def _wrench(four: Array) -> Wrench:
    return Wrench(vec3(four[:3]), Vec3(0.0, 0.0, four[3]))


def pack_mixing(packed: PackedIsland, craft: Airframe, lags: Sequence[float]) -> mixer.Mixing:
    """Add the tasks that share out the wrench which the last task has asked for.

    Each output that lags is led so that it answers with its entry of `lags`.
    """
    servos = [servo for rotor in craft.rotors for servo in packed.discs[rotor.name].servos]
    idles_from = np.full(len(servos), math.inf)
    for stage in reversed(craft.stages):
        idles_from[stage.authority.idle] = stage.since
        if stage.trouble:
            message = (
                f"From {stage.since:g} s, when {stage.lost} fails, craft {craft.node.name!r} {stage.trouble}"
            )
            packed.found_warnings.append(
                ModelWarning(message, craft.node.name, stage.since, code=WarningCode.CRAFT_LOST)
            )
    rows = [
        {
            "servo": servos[place],
            "effect": _wrench(craft.effects[:, place]),
            "share": Motion(vec3(craft.shares[place, :3]), Vec3(0.0, 0.0, craft.shares[place, 3])),
            "trim": craft.level_trim[place],
            "span": craft.spans[place],
            "idles_from": idles_from[place],
            "lag_ratio": output.lag and output.lag / lags[place],
            **{name: getattr(output, name) for name in ("least", "most", "linear", "root")},
        }
        for place, output in enumerate(craft.outputs)
    ]
    edges = craft.effects * craft.spans
    scaled = edges / np.linalg.norm(edges, axis=1, keepdims=True)
    priorities = _HELICOPTER_PRIORITIES if craft.tail is not None else _PRIORITIES
    costs, without_yaw = (
        packed.memory.numbers(
            Scalar, scaled.T @ (weights[:, None] * scaled) + _IDLE_CHANGE * np.eye(len(rows))
        )
        for weights in (priorities, priorities * (1, 1, 0, 1))
    )
    unlimited = craft.thrust_to_weight == math.inf
    mixing = packed.memory.record(
        mixer.Mixing,
        system=packed.system,
        channels=packed.memory.rows(mixer.Channel, rows),
        problem=new_problem(packed.memory, len(rows)),
        solve=solve_bounded,
        gives_up_yaw_at=min(
            (stage.since for stage in craft.stages if not stage.authority.yawing), default=math.inf
        ),
        with_yaw=costs,
        without_yaw=without_yaw,
        hover=_wrench(np.array([0, 0, 0, craft.weight])),
        reach=_wrench(
            np.full(4, math.inf) if unlimited else np.abs(edges).sum(axis=1) + np.eye(4)[3] * craft.weight
        ),
    )
    _allow_for_air(packed, craft, mixing)
    packed.add(Phase.CONTROL, mixer.mix, mixing)
    return mixing


def _allow_for_air(packed: PackedIsland, craft: Airframe, mixing: mixer.Mixing) -> None:
    propellers, helicopter_rotors, first = [], [], 0
    for rotor in craft.rotors:
        count = len(rotor.control_names)
        row = {"disc": packed.discs[rotor.name], "channels": part(mixing.channels, first, count)}
        first += count
        if isinstance(rotor, HelicopterRotor):
            helicopter_rotors.append(row)
        elif isinstance(rotor, Rotor) and rotor.radius:
            propellers.append(row)
    if propellers or helicopter_rotors:
        memory = packed.memory
        data = memory.record(
            air_data.AirData,
            system=packed.system,
            mixing=mixing,
            propellers=memory.rows(air_data.AirChannels, propellers),
            helicopter_rotors=memory.rows(air_data.AirChannels, helicopter_rotors),
        )
        packed.add(Phase.CONTROL, air_data.limit_by_air, data)
        mixing.allowances = memory.tasks([(air_data.allow_for_air, data)])
