"""The range of each control, and the level from which its effort is counted."""

from __future__ import annotations

import math

import numpy as np

from ...errors import ModelError
from ...model.airframe import hover
from ...model.model import Model
from ...model.parts.controls import default_target
from ...spec.checks import Array
from ...spec.flight import AnyRotor, FlightController, HelicopterRotor, Mixer, Rotor
from ...spec.joints import limits_of
from ...spec.machines import Actuator, Motor
from ...spec.tracks import Track


def control_limits(model: Model) -> tuple[Array, Array]:
    ranges: list[tuple[float, ...]] = []
    for actuator in model._spec._of(Actuator):
        if isinstance(actuator, Motor):
            most = actuator.max_effort if actuator.mode == "effort" else actuator.max_speed
            joint = model._spec.bodies[actuator.body].joint
            ranges.append(tuple(limits_of(joint)) if actuator.mode == "position" else (-most, most))
        elif isinstance(actuator, Rotor):
            ranges.append((actuator.min_speed, actuator.max_speed))
        elif isinstance(actuator, HelicopterRotor):
            cyclic = [(-actuator.max_cyclic, actuator.max_cyclic)] * (len(actuator.control_names) - 1)
            ranges += [tuple(actuator.collective_limits), *cyclic]
        else:
            ranges += [(-math.inf, math.inf)] * len(actuator.control_names)
    least, most = np.reshape(ranges, (-1, 2)).T
    return least.astype(float), most.astype(float)


def resting_controls(model: Model, times: Array) -> Array:
    """(times, controls): no effort, a servo's own target, or for rotors that nothing else steers, a hover."""
    spec, columns = model._spec, []
    steered = {part.body for part in spec._parts if isinstance(part, Mixer | FlightController)}
    for actuator in spec._of(Actuator):
        carrier = model._tree.nodes[actuator.body].carrier
        if isinstance(actuator, AnyRotor) and carrier and carrier.name not in steered:
            columns += [np.full(len(times), level) for level in _hovering(model, carrier.name, actuator)]
        elif isinstance(actuator, Motor) and actuator.mode != "effort":
            target = actuator.target
            level = default_target(actuator, spec.bodies[actuator.body].joint) if target is None else target
            columns.append(
                np.ravel(level.at(times)) if isinstance(level, Track) else np.full(len(times), level)
            )
        else:
            columns += [np.zeros(len(times))] * len(actuator.control_names)
    return np.reshape(columns, (-1, len(times))).T.astype(float)


def _hovering(model: Model, craft: str, rotor: AnyRotor) -> list[float]:
    try:
        levels = hover(model._spec, craft).controls
    except ModelError:
        levels = {}
    # A rotor that stands still has no slope to follow, so one that cannot hover starts at a tenth of its speed.
    idle = 0.1 * min(rotor.max_speed, 1000.0) if isinstance(rotor, Rotor) else 0.0
    return [levels.get(name, 0.0) or idle for name in rotor.control_names]
