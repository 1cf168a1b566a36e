"""What a bake keeps besides its keys, for the overlays and the curves. It is stored in the scene."""

from __future__ import annotations

import base64
import functools
import io
import json
import math
import zipfile
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import bpy
import numpy as np

import rbsim

from ..blender.units import Array

# Of each body, in each sample. Format 1 has none of these.
MOTION = ("orientations", "velocities", "accelerations", "angular_velocities")
LOADS = ("torques", "weights", "joint_forces", "joint_torques", "contact_forces", "other_forces")
_BY_FRAME = (
    "frames",
    "times",
    "shifts",
    "centers",
    "spins",
    *MOTION,
    *LOADS,
    "hubs",
    "thrusts",
    "totals",
    "joint_rows",
    "sensor_rows",
    "machine_rows",
)
_EVENTS = ("contacts", "presses")


class Column(NamedTuple):
    """What a column of joints, sensors or machines holds.

    Attributes:
        quantity: as graphs name it, such as "joint_speed.x".
        body: the one that carries it.
        source: the name of the joint's body, or of the sensor, motor, rotor or thruster.
    """

    quantity: str
    body: str
    source: str
    unit: str


@dataclass(frozen=True)
class Recording:
    """What the overlays, the illustrations and the graphs show of a run.

    Places are in the world and in Blender lengths; all else is in SI units, and in the world's axes. Samples are
    the first axis, and bodies or rotors the second.

    Attributes:
        frames, times: of the samples. A small scene has several to a frame, and a large one fewer than one.
        metres: in a Blender length.
        shifts: in m, what following a body has added to the places.
        bodies, rotors, joints: names. A body stands for all that is welded to it. Thrusters are among the rotors.
        masses, inertias, anchors: the last two in the body's own axes, and about or from its centre of mass.
        centers, spins: each body's centre of mass, and its angular momentum about that.
        orientations, angular_velocities, velocities, accelerations: the last two of that centre.
        torques: the sum of all about that centre, less the blows of impacts.
        weights, joint_forces, joint_torques, contact_forces: the last three as in a Trajectory.
        other_forces: what those and thrust leave of its mass times its acceleration.
        hubs, thrusts: each rotor's place and force.
        totals: kinetic and potential energy, work, momentum and angular momentum.
        joint_rows: the value or speed that each of `joints` names.
        sensors, sensor_rows: the name and the readings of each column of each sensor.
        machine_rows: motors' efforts, and what rotors and thrusters did.
        column_notes: `columns`, as JSON.
        contacts: rows of a frame and a point.
        presses: rows of a frame, a body's column, a number for what presses on it, a point and the force.
        sizes: of the bodies.
        least_spin: the least angular momentum that gets an arrow of full length.
        thrust_lengths: for each rotor, the length of the arrow of one newton.
    """

    frames: Array
    times: Array
    metres: Array
    shifts: Array
    bodies: Any
    masses: Array
    inertias: Array
    anchors: Array
    centers: Array
    spins: Array
    orientations: Array
    velocities: Array
    accelerations: Array
    angular_velocities: Array
    torques: Array
    weights: Array
    joint_forces: Array
    joint_torques: Array
    contact_forces: Array
    other_forces: Array
    rotors: Any
    hubs: Array
    thrusts: Array
    totals: Array
    joints: Any
    joint_rows: Array
    sensors: Any
    sensor_rows: Array
    machine_rows: Array
    column_notes: Any
    contacts: Array
    presses: Array
    sizes: Array
    least_spin: Array
    thrust_lengths: Array

    @property
    def is_whole(self) -> bool:
        """A bake of format 1 has only centres, spins, rotors, totals, joints and contact points."""
        return len(self.masses) > 0

    def check_whole(self, wanted: str) -> None:
        if not self.is_whole:
            raise rbsim.ModelError(
                f"This bake is from an earlier release, which kept no {wanted}. Bake again."
            )

    @functools.cached_property
    def columns(self) -> list[tuple[Column, Array]]:
        """Each column of `joint_rows`, `sensor_rows` and `machine_rows`. Format 1 does not say what they hold."""
        rows = (*self.joint_rows.T, *self.sensor_rows.T, *self.machine_rows.T)
        notes = json.loads(self.column_notes.item())
        return [(Column(*note), values) for note, values in zip(notes, rows, strict=False)]

    def at(self, rows: Array, frame: float) -> Array:
        """Interpolate one of its arrays at any frame."""
        place = float(np.interp(frame, self.frames, np.arange(len(self.frames))))
        early, late = rows[math.floor(place)], rows[math.ceil(place)]
        return np.asarray(early + (late - early) * (place % 1))

    def contacts_at(self, frame: float) -> Array:
        return np.asarray(
            self.contacts[self.contacts[:, 0] == round(np.clip(frame, *self.frames[[0, -1]])), 1:]
        )

    def continued(self, later: Recording) -> Recording:
        """What it has before a later one starts, and then that. Only the later if they are of other things."""
        if not self.is_whole or not all(
            np.array_equal(vars(self)[name], vars(later)[name])
            for name in ("bodies", "rotors", "joints", "sensors", "column_notes")
        ):
            return later
        start = later.frames[0]
        earlier = replace(self, **{name: vars(self)[name][self.frames < start] for name in _BY_FRAME})
        events = {
            name: np.concatenate([vars(self)[name][vars(self)[name][:, 0] < start], vars(later)[name]])
            for name in _EVENTS
        }
        return replace(later.after(earlier, len(self.frames) + len(later.frames)), **events)

    def after(self, earlier: Recording, most_frames: int) -> Recording:
        joined = {name: np.concatenate([vars(earlier)[name], vars(self)[name]]) for name in _BY_FRAME}
        return replace(self, **{name: rows[-most_frames:] for name, rows in joined.items()})


def store(scene: bpy.types.Scene, recording: Recording) -> None:
    packed, arrays = io.BytesIO(), {field.name: vars(recording)[field.name] for field in fields(recording)}
    np.savez(
        packed,
        **{
            name: it.astype(np.float32, order="C") if it.dtype == float else it for name, it in arrays.items()
        },
    )
    scene.rbsim.result.recording = base64.b64encode(packed.getvalue()).decode()


def load(scene: bpy.types.Scene) -> Recording | None:
    """The recording that the scene stores, or None if there is none that can be read."""
    return _unpacked(scene.rbsim.result.recording)


def required(scene: bpy.types.Scene) -> Recording:
    if (found := load(scene)) is None:
        raise rbsim.ModelError("The scene holds no bake to show. Press Bake first.")
    return found


_LACKED_BY_FORMAT_1: dict[str, Any] = {
    **dict.fromkeys(
        ("times", "metres", "shifts", "masses", "inertias", "anchors", *MOTION, *LOADS), np.zeros(0)
    ),
    "sensors": np.array([], dtype=str),
    "column_notes": np.array(b"[]"),
    "presses": np.zeros((0, 9)),
}


@functools.lru_cache(maxsize=1)
def _unpacked(text: str) -> Recording | None:
    try:
        with np.load(io.BytesIO(base64.b64decode(text))) as arrays:
            none = np.zeros((len(arrays["frames"]), 0))
            found = {**_LACKED_BY_FORMAT_1, "sensor_rows": none, "machine_rows": none, **arrays}
            return Recording(**{field.name: found[field.name] for field in fields(Recording)})
    except (ValueError, KeyError, EOFError, OSError, zipfile.BadZipFile):
        return None
