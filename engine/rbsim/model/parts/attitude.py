"""Packing attitude controllers, with the limits that their wheels, gyros or thrusters set on a turn."""

from __future__ import annotations

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from ...geometry.frames import parallel_axis
from ...kernels.algebra.bounded import solve_bounded
from ...kernels.control.attitude import Flywheel, Pointing, drive_wheels, point_craft
from ...kernels.control.gyros import Gimbal, Gyros, steer_gyros
from ...kernels.control.jets import Gauge, Jet, Jets, fire_jets
from ...kernels.language import Scalar, fill
from ...spec.checks import Array
from ...spec.joints import Free, Revolute, Spherical
from ...spec.machines import AttitudeController, Motor
from ...spec.scene import known
from ..bounded_problems import new_problem
from ..pack_island import PackedIsland, Phase
from ..pack_system import sym3, vec3
from ..tree import Node
from ..zonotopes import Zonotope, spans_all
from .registry import Order, packs

# Of what flywheels can hold: the rest is kept for momentum that the craft already has.
_USABLE_MOMENTUM = 0.8
# In rad/s, for a gimbal with no top speed; and the share of a top speed that its motor gives in full.
_GIMBAL_RATE, _USABLE_RATE = 1.0, 0.9
# Beside the squared error in torque: the cost of a push on the centre, and of any thrust.
_PUSH_COST, _THRUST_COST = 1e-3, 1e-6
_MOST_THRUSTERS = 64
_WAYS = np.array([way for way in itertools.product(range(-2, 3), repeat=3) if any(way)], dtype=float)
_WAYS /= np.linalg.norm(_WAYS, axis=1, keepdims=True)


class _Limits(NamedTuple):
    """Of a turn, in the direction that is worst. `gauges` are as in `Gauge`."""

    rate: float
    acceleration: float
    torque: float
    gauges: Array


class _Craft:
    """All that an attitude controller turns, in the frame of its hub."""

    def __init__(self, packed: PackedIsland, controller: AttitudeController) -> None:
        self.packed, self.controller, self.tree = packed, controller, packed.setup.tree
        self.motors = {motor.body: motor for motor in packed.island.of(Motor)}
        hub = self.tree.nodes[controller.body].carrier
        if hub is None or not isinstance(hub.joint, Free | Spherical):
            raise controller.error("the body cannot turn every way. Give it a Free or a Spherical joint.")
        self.hub, (mass, self.center, self.inertia) = hub, self.tree.mass_beyond(hub)
        if isinstance(hub.joint, Spherical):
            self.inertia = self.inertia + mass * parallel_axis(self.center - hub.joint.anchor)
            self.center = np.array(hub.joint.anchor)
        self.flywheels: list[dict[str, Any]] = []

    def axis_of(self, node: Node) -> Array:
        assert isinstance(node.joint, Revolute)
        return np.asarray(self.hub.start_pose.rotation.T @ node.start_pose.rotation @ node.joint.axis)

    def mounted(self, kind: str, name: str) -> Node:
        if (node := self.tree.nodes[name]).support is not self.hub:
            raise self.controller.error(f"{kind} {name!r} is not mounted on it. Make it the {kind}'s parent.")
        return node

    def add_flywheel(self, wheel: Node, driver: str, most: float) -> float:
        """Returns its moment about its axis."""
        assert isinstance(wheel.joint, Revolute)
        moment = float(wheel.joint.axis @ wheel.welded_mass().inertia @ wheel.joint.axis)
        if not moment > 0:
            raise self.controller.error(
                f"wheel {wheel.name!r} has no inertia about its axis. Give it a shape."
            )
        self.inertia = self.inertia - moment * np.outer(self.axis_of(wheel), self.axis_of(wheel))
        control = self.packed.controls_of(self.motors[driver])[0]
        dof = self.packed.links[wheel].dofs[0]
        self.flywheels.append({"dof": dof, "inertia": moment, "control": control, "most": most})
        return moment


@packs(Order.CONTROLLERS, AttitudeController)
def pack_attitude_controllers(packed: PackedIsland) -> None:
    for controller in packed.island.of(AttitudeController):
        craft = _Craft(packed, controller)
        pointing = packed.memory.record(
            Pointing,
            system=packed.system,
            hub=packed.body(controller.body),
            target=packed.curve(controller.target),
            gain=1 / controller.response_time,
        )
        if controller.frame == "orbit":
            fill(pointing, follows_orbit=True, planet=vec3(_planet_of(craft)))
        packed.add(Phase.CONTROL, point_craft, pointing)
        jets = packed.memory.record(Jets, pointing=pointing, solve=solve_bounded)
        if controller.thrusters:
            packed.add(Phase.CONTROL, fire_jets, jets)
        stored = (
            _wheels(craft, pointing)
            if controller.wheels
            else _gyros(craft, pointing)
            if controller.gyros
            else None
        )
        limits = _thrusters(craft, jets, stored) if controller.thrusters else stored
        assert limits
        fill(
            pointing,
            flywheels=packed.memory.rows(Flywheel, craft.flywheels),
            inertia=sym3(craft.inertia),
            top_rate=limits.rate,
            top_acceleration=limits.acceleration,
        )


def _planet_of(craft: _Craft) -> Array:
    """The centre of the planet that pulls it hardest at the start."""
    hub, planets = craft.hub, craft.packed.setup.spec.planets
    if not planets:
        raise craft.controller.error(
            "its target is in the frame of an orbit, and there is no planet. Add one."
        )
    place = hub.start_pose.position
    planet = min(planets, key=lambda planet: float(((place - planet.position) ** 2).sum() / planet.mu))
    velocity = craft.tree.start_pose(hub.body.parent).rotation @ craft.tree.start_v[hub.v][:3]
    if not isinstance(hub.joint, Free) or not np.cross(place - planet.position, velocity).any():
        raise craft.controller.error(
            f"it does not orbit {planet.name!r}. Give it a velocity along the ground."
        )
    return np.array(planet.position)


def _wheels(craft: _Craft, pointing: Pointing) -> _Limits:
    names = craft.controller.wheels
    wheels, motors = [craft.mounted("wheel", name) for name in names], [craft.motors[name] for name in names]
    efforts = np.array([motor.max_effort for motor in motors])
    moments = np.array(list(map(craft.add_flywheel, wheels, names, efforts)))
    axes = np.array([craft.axis_of(wheel) for wheel in wheels])
    if np.linalg.svd(axes, compute_uv=False)[2] < 1e-3:
        raise craft.controller.error(
            f"the axes of {', '.join(map(repr, names))} lie in one plane. Turn one out of it."
        )
    shares = np.linalg.pinv(axes.T)
    for row, share in zip(craft.flywheels, shares, strict=True):
        row["share"] = vec3(share)
    craft.packed.add(Phase.CONTROL, drive_wheels, pointing)
    # Each wheel's effort per unit of the hub's acceleration, in the direction that is worst for it.
    burdens, capacities = (
        np.linalg.norm(shares @ craft.inertia, axis=1),
        moments * [m.max_speed for m in motors],
    )
    return _Limits(
        float(_USABLE_MOMENTUM * (capacities / burdens).min()),
        float((efforts / burdens).min()),
        float((efforts / np.linalg.norm(shares, axis=1)).min()),
        shares / capacities[:, None],
    )


def _gyros(craft: _Craft, pointing: Pointing) -> _Limits:
    controller, axes, momenta, rates = craft.controller, [], [], []
    for name in controller.gyros:
        gimbal, top_speed = craft.mounted("gimbal", name), craft.motors[name].max_speed
        rotors = [node for node in craft.packed.carriers if node.support is gimbal]
        if len(rotors) != 1 or not isinstance(joint := rotors[0].joint, Revolute) or not joint.speed:
            raise controller.error(
                f"gimbal {name!r} must carry one wheel, on a Revolute joint with a start speed."
            )
        rates.append(_USABLE_RATE * top_speed if top_speed < math.inf else _GIMBAL_RATE)
        axes.append(craft.axis_of(gimbal))
        across = float(np.linalg.norm(np.cross(axes[-1], craft.axis_of(rotors[0]))))
        if across < 0.1:
            raise controller.error(
                f"the wheel of {name!r} spins about its gimbal's axis. Turn it across that."
            )
        momenta.append(across * abs(joint.speed) * craft.add_flywheel(rotors[0], name, rates[-1]))
    if np.linalg.svd(axes, compute_uv=False)[1] < 1e-3:
        raise controller.error(
            "the axes of its gimbals are all parallel, so it cannot turn about them. Tilt some."
        )
    memory, momentum = craft.packed.memory, float(np.mean(momenta))
    gyros = memory.record(
        Gyros,
        pointing=pointing,
        gimbals=memory.rows(Gimbal, [{"axis": vec3(axis)} for axis in axes]),
        momentum=momentum,
        frequency=min(rates),
    )
    craft.packed.add(Phase.CONTROL, steer_gyros, gyros)
    capacity = float((np.sqrt((1 - (_WAYS @ np.transpose(axes)) ** 2).clip(0)) @ momenta).min())
    # Near a singular pose they give far less torque than at their best.
    heaviest, torque = float(np.linalg.eigvalsh(craft.inertia)[-1]), 0.7 * momentum * min(rates)
    return _Limits(_USABLE_MOMENTUM * capacity / heaviest, torque / heaviest, torque, np.eye(3) / capacity)


def _thrusters(craft: _Craft, jets: Jets, stored: _Limits | None) -> _Limits:
    """With flywheels, the limits stay theirs, and the thrusters only unload them."""
    packed, controller, memory = craft.packed, craft.controller, craft.packed.memory
    by_name = {thruster.name: thruster for thruster in packed.setup.spec.thrusters}
    thrusters = [by_name[known(name, by_name, controller.title, "thruster")] for name in controller.thrusters]
    if len(thrusters) > _MOST_THRUSTERS:
        raise controller.error(f"it can steer at most {_MOST_THRUSTERS} thrusters, not {len(thrusters)}.")
    forces, torques = np.zeros((2, len(thrusters), 3))
    for row, thruster in enumerate(thrusters):
        if (node := craft.tree.nodes[thruster.body]).carrier is not craft.hub:
            raise controller.error(
                f"thruster {thruster.name!r} is not fixed to it. Put it on the body itself."
            )
        forces[row] = thruster.max_thrust * node.in_carrier.rotation @ thruster.axis
        torques[row] = np.cross(node.in_carrier.point(thruster.position) - craft.center, forces[row])
    reach = Zonotope(torques.T, np.zeros(len(torques))) if spans_all(torques.T) else None
    if reach is None or reach.slack.min() < 1e-4:
        way = np.linalg.svd(torques)[2][-1] if reach is None else reach.normals[reach.slack.argmin()]
        axis = int(np.abs(way).argmax())
        raise controller.error(
            f"its thrusters cannot turn it {'anticlockwise' if way[axis] > 0 else 'clockwise'} about {'xyz'[axis]}. "
            "Add some: each only pushes, so each axis takes one either way."
        )
    per_square_torque = 1 / (torques**2).sum(axis=1).max()
    costs = per_square_torque * torques @ torques.T + _THRUST_COST * np.eye(len(torques))
    costs += _PUSH_COST * forces @ forces.T / (forces**2).sum(axis=1).max()
    rows = [
        {
            "control": packed.controls_of(thruster)[0],
            "max_thrust": thruster.max_thrust,
            "torque": vec3(torque),
        }
        for thruster, torque in zip(thrusters, torques, strict=True)
    ]
    bounds = {"matrix": memory.numbers(Scalar, costs), "most": memory.numbers(Scalar, np.ones(len(rows)))}
    problem = fill(new_problem(memory, len(rows)), **bounds)
    fill(jets, rows=memory.rows(Jet, rows), problem=problem, per_square_torque=per_square_torque)
    torque = min(map(reach.room, _WAYS))
    if stored is None:
        return _Limits(
            math.inf, min(reach.room(craft.inertia @ way) for way in _WAYS), torque, np.zeros((0, 3))
        )
    gauges = memory.rows(Gauge, [{"per_momentum": vec3(gauge)} for gauge in stored.gauges])
    fill(jets, gauges=gauges, unloading_torque=min(torque, 0.5 * stored.torque))
    packed.add_state(jets, "unloading")
    return stored
