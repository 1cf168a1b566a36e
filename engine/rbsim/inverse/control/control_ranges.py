"""The range of each control, and the level from which its effort is counted."""

from __future__ import annotations

import math

import numpy as np

from ...errors import ModelError
from ...model.airframe import hover
from ...model.model import Model
from ...spec.checks import Array
from ...spec.flight import AnyRotor, FlightController, Mixer, Rotor
from ...spec.machines import Actuator, Motor
from ...spec.space import Thruster
from ...spec.tracks import Track

# In radians, for one without limits.
_GIMBAL_REACH = 0.15


def control_limits(model: Model) -> tuple[Array, Array]:
    """The least and the most of each control that has an effect."""
    spec = model.description
    ranges = [
        ends
        for actuator in spec.parts_of(Actuator)
        for ends in actuator.control_ranges(spec.bodies[actuator.body].joint)
    ]
    least, most = np.reshape(ranges, (-1, 2)).T
    return least.astype(float), most.astype(float)


def own_controls(model: Model, times: Array) -> Array:
    """(times, controls): the actuators' own targets, which a run follows when it is given no controls."""
    spec, columns = model.description, []
    for actuator in spec.parts_of(Actuator):
        for level in actuator.levels(spec.bodies[actuator.body].joint):
            columns.append(
                np.ravel(level.at(times)) if isinstance(level, Track) else np.full(len(times), level)
            )
    return np.reshape(columns, (-1, len(times))).T.astype(float)


def resting_controls(model: Model, own: Array) -> Array:
    """From `own_controls`: no effort, a servo's own target, or for rotors that nothing else steers, a hover."""
    spec, rest = model.description, own.copy()
    steered = {part.body for part in spec.parts if isinstance(part, Mixer | FlightController)}
    for actuator in spec.parts_of(Actuator):
        carrier, columns = model.tree.nodes[actuator.body].carrier, model.tree.columns[id(actuator)]
        if isinstance(actuator, AnyRotor) and carrier and carrier.name not in steered:
            rest[:, columns] = _hovering(model, carrier.name, actuator)
        elif not isinstance(actuator, Motor) or actuator.mode == "effort":
            rest[:, columns] = 0.0
    return rest


def control_units(model: Model) -> Array:
    """What counts as a unit of each control's effort: 1, but for a thruster and its gimbal their whole reach.

    Beside the newtons of an engine, the radians of its gimbal would cost nothing.
    """
    spec, tree = model.description, model.tree
    units, (least, most) = np.ones(len(model.control_names)), control_limits(model)
    for actuator in (*spec.thrusters, *gimbal_servos(model)):
        (column,) = tree.columns[id(actuator)]
        units[column] = (
            max(-least[column], most[column]) if most[column] - least[column] < math.inf else _GIMBAL_REACH
        )
    return units


def gimbal_servos(model: Model) -> list[Motor]:
    """The motors that point thrusters."""
    spec = model.description
    carriers = {node.name for each in spec.thrusters for node in model.tree.nodes[each.body].lineage()}
    return [motor for motor in spec.motors if motor.mode == "position" and motor.body in carriers]


def starting_controls(model: Model, rest: Array) -> Array:
    """The resting controls, but with thrusters that bear their craft's weight, as a gimbal needs to steer."""
    tree, gravity, start = model.tree, np.array(model.description.gravity), rest.copy()
    for island in model.islands if gravity.any() else ():
        thrusters, least = island.of(Thruster), 0.5 * math.hypot(*gravity)
        lifts = [-gravity @ tree.start_pose(each.body).rotation @ each.axis for each in thrusters]
        upright = [(each, lift) for each, lift in zip(thrusters, lifts, strict=True) if lift > least]
        needed = sum(node.mass.mass for node in island.nodes) * (gravity @ gravity)
        most = sum(each.max_thrust * lift for each, lift in upright)
        for thruster, _ in upright:
            start[:, tree.columns[id(thruster)]] = needed / most * thruster.max_thrust
    return start


def _hovering(model: Model, craft: str, rotor: AnyRotor) -> list[float]:
    try:
        levels = hover(model.description, craft).controls
    except ModelError:
        levels = {}
    # A rotor that stands still has no slope to follow, so one that cannot hover starts at a tenth of its speed.
    idle = 0.1 * min(rotor.max_speed, 1000.0) if isinstance(rotor, Rotor) else 0.0
    return [levels.get(name, 0.0) or idle for name in rotor.control_names]
