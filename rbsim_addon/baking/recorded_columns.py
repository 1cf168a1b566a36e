"""A Recording's columns of joints, sensors and machines, each with its owner and its unit."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

import rbsim

from ..scene import extents
from .recording import Column
from .rigid_groups import RigidGroups

_SENSOR_UNITS = {
    **dict.fromkeys(("gyro", "angular_velocity"), "rad/s"),
    **dict.fromkeys(("velocimeter", "velocity"), "m/s"),
    **dict.fromkeys(("force", "contact"), "N"),
    **dict.fromkeys(("position", "range"), "m"),
    "accelerometer": "m/s²",
    "torque": "N·m",
    "orientation": "",
}
# Each quantity's unit, and the method of a Trajectory that reads it.
_MACHINES = {
    "rotor_speed": ("rad/s", "rotor_speed"),
    "thrust": ("N", "thrust"),
    "power": ("W", "shaft_power"),
    "propellant": ("kg", "propellant"),
}


class RecordedColumns:
    def __init__(self, spec: rbsim.Spec, model: rbsim.Model, groups: RigidGroups) -> None:
        self._spec, self._model, self._groups = spec, model, groups
        self._joint_names: list[str] = []
        # Of each, in q and v side by side.
        self._joint_places: list[int] = []
        joints = [column for body in groups.names for column in self._add_joint(body)]
        self._machines = list(self._of_machines())
        self._notes = np.array(json.dumps([*joints, *self._of_sensors(), *self._machines]).encode())

    def rows(self, run: rbsim.Trajectory, kept: Any) -> dict[str, Any]:
        """These fields of a Recording, at the samples that are `kept`."""
        none = np.zeros((len(kept), 0))
        machines = [
            getattr(run, _MACHINES[own.quantity][1] if own.quantity in _MACHINES else "effort")(own.source)
            for own in self._machines
        ]
        labels = [f"{name} {label}" for name in run.sensor_names for label in run.sensor_labels(name)]
        return {
            "joints": np.array(self._joint_names, dtype=str),
            "joint_rows": np.hstack([run.q[kept], run.v[kept]])[:, self._joint_places]
            if self._joint_places
            else none,
            "sensors": np.array(labels, dtype=str),
            "sensor_rows": np.hstack([none, *(run.sensor(name)[kept] for name in run.sensor_names)]),
            "machine_rows": np.column_stack([none, *(values[kept] for values in machines)]),
            "column_notes": self._notes,
        }

    def _add_joint(self, body: str) -> Iterator[Column]:
        model, joint = self._model, self._spec.bodies[body].joint
        if isinstance(joint, rbsim.Free):
            return
        for quantity, names, places, first, word in (
            ("joint_value", model.q_names, model.q_slice(body), 0, ""),
            ("joint_speed", model.dof_names, model.v_slice(body), len(model.q_names), " speed"),
        ):
            for place, name in enumerate(names[places], first + places.start):
                part = name.removeprefix(joint.name or body)
                unit = "m" if part in (".x", ".y") else self._unit_of(body)
                self._joint_names.append(name + word)
                self._joint_places.append(place)
                yield Column(
                    quantity + part, body, body, f"{unit}/s" if word else "" if ".q" in part else unit
                )

    def _of_sensors(self) -> Iterator[Column]:
        for sensor in self._spec.sensors:
            joint = self._unit_of(sensor.body)
            units = _SENSOR_UNITS | {"joint_position": joint, "joint_speed": f"{joint}/s"}
            for label in sensor.labels:
                part = (
                    label if "." in label else f"{sensor.kind}.{label}" if sensor.width > 1 else sensor.kind
                )
                yield Column(
                    f"sensor.{part}", self._carrier(sensor.body), sensor.name, units[part.partition(".")[0]]
                )

    def _of_machines(self) -> Iterator[Column]:
        for motor in self._spec.motors:
            unit = "N" if self._unit_of(motor.body) == "m" else "N·m"
            yield Column("effort", self._carrier(motor.body), motor.body, unit)
        pushers: list[tuple[Any, tuple[str, ...]]] = [
            *((rotor, ("rotor_speed", "thrust", "power")) for rotor in extents.rotors_of(self._spec)),
            *(
                (own, ("thrust", "propellant") if own.propellant else ("thrust",))
                for own in self._spec.thrusters
            ),
        ]
        for pusher, quantities in pushers:
            for quantity in quantities:
                yield Column(quantity, self._carrier(pusher.body), pusher.name, _MACHINES[quantity][0])

    def _unit_of(self, body: str) -> str:
        return "m" if isinstance(self._spec.bodies[body].joint, rbsim.Prismatic) else "rad"

    def _carrier(self, body: str) -> str:
        column = self._groups.column_of(body)
        return self._groups.names[column] if column >= 0 else body
