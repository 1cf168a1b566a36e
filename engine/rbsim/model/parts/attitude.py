"""Packing reaction-wheel controllers, with the limits that the wheels set on a turn."""

from __future__ import annotations

import math

import numpy as np

from ...geometry.frames import parallel_axis
from ...kernels.control.attitude import Wheel, WheelControl, steer_with_wheels
from ...spec.joints import Free, Revolute, Spherical
from ...spec.machines import AttitudeController, Motor
from ..pack_island import PackedIsland, Phase
from ..pack_system import sym3, vec3
from .registry import Order, packs

# Of a wheel's top speed: the rest is kept for momentum that the craft already has.
_USABLE_SPEED = 0.8


@packs(Order.CONTROLLERS, AttitudeController)
def pack_attitude_controllers(packed: PackedIsland) -> None:
    for controller in packed.island.of(AttitudeController):
        _pack(packed, controller)


def _pack(packed: PackedIsland, controller: AttitudeController) -> None:
    tree, by_body = packed.setup.tree, {motor.body: motor for motor in packed.island.of(Motor)}
    hub = tree.nodes[controller.body].carrier
    if hub is None or not isinstance(hub.joint, Free | Spherical):
        raise controller.error("the body cannot turn every way. Give it a Free or a Spherical joint.")
    mass, center, inertia = tree.mass_beyond(hub)
    if isinstance(hub.joint, Spherical):
        inertia = inertia + mass * parallel_axis(center - hub.joint.anchor)

    axes, moments = [], []
    for name in controller.wheels:
        wheel = tree.nodes[name]
        assert isinstance(wheel.joint, Revolute)
        if wheel.support is not hub:
            raise controller.error(f"wheel {name!r} is not mounted on it. Make it the wheel's parent.")
        axis = np.array(wheel.joint.axis)
        axes.append(hub.start_pose.rotation.T @ wheel.start_pose.rotation @ axis)
        moments.append(axis @ wheel.welded_mass().inertia @ axis)
        inertia = inertia - moments[-1] * np.outer(axes[-1], axes[-1])
        if not moments[-1] > 0:
            raise controller.error(f"wheel {name!r} has no inertia about its axis. Give it a shape.")
    if np.linalg.svd(axes, compute_uv=False)[2] < 1e-3:
        wheels = ", ".join(map(repr, controller.wheels))
        raise controller.error(f"the axes of {wheels} lie in one plane. Turn one out of it.")

    motors, shares = [by_body[name] for name in controller.wheels], np.linalg.pinv(np.transpose(axes))
    # Each wheel's effort per unit of the hub's acceleration, in the direction that is worst for it.
    burdens = np.linalg.norm(shares @ inertia, axis=1)
    slowness = (burdens / moments / [motor.max_speed for motor in motors]).max()
    weakness = (burdens / [motor.max_effort for motor in motors]).max()
    rows = [
        {
            "control": packed.controls_of(motor)[0],
            "dof": packed.body(motor.body).link.dofs[0],
            "axis": vec3(axis),
            "inertia": moment,
            "share": vec3(share),
            "max_effort": motor.max_effort,
        }
        for motor, axis, moment, share in zip(motors, axes, moments, shares, strict=True)
    ]
    record = packed.memory.record(
        WheelControl,
        system=packed.system,
        hub=packed.body(controller.body),
        target=packed.curve(controller.target),
        wheels=packed.memory.rows(Wheel, rows),
        inertia=sym3(inertia),
        gain=1 / controller.response_time,
        top_rate=_USABLE_SPEED / slowness if slowness else math.inf,
        top_acceleration=1 / weakness if weakness else math.inf,
    )
    packed.add(Phase.CONTROL, steer_with_wheels, record)
