"""What a bake keeps besides its keys, for the overlays and the curves. It is stored in the scene."""

from __future__ import annotations

import base64
import functools
import io
import math
import time
import weakref
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender.units import Array
from ..rig.rig import ReadRig
from ..scene import extents

# Past these, frames or points are left out evenly.
MOST_POSES = MOST_POINTS = 100_000
MOST_POINTS_IN_A_FRAME = 10_000
# In rad/s. Slower spins are not blown up to a full arrow.
SLOWEST_SPIN = 0.1
_BY_FRAME = ("frames", "centers", "spins", "hubs", "thrusts", "totals", "joint_rows", "sensor_rows")


@dataclass(frozen=True)
class Recording:
    """What the overlays and the curves show of a run.

    Places are in the world and in Blender lengths; all else is in SI units. Frames are the first axis.

    Attributes:
        bodies, rotors, joints: names. A body stands for all that is welded to it.
        centers, spins: each body's centre of mass, and its angular momentum about that.
        hubs, thrusts: each rotor's place and force.
        totals: kinetic and potential energy, work, momentum and angular momentum.
        joint_rows: the value or speed that each of `joints` names.
        sensors, sensor_rows: the name and the readings of each column of each sensor.
        contacts: rows of a frame and a point.
        sizes: of the bodies.
        least_spin: the least angular momentum that gets an arrow of full length.
        thrust_lengths: for each rotor, the length of the arrow of one newton.
    """

    frames: Array
    bodies: Any
    centers: Array
    spins: Array
    rotors: Any
    hubs: Array
    thrusts: Array
    totals: Array
    joints: Any
    joint_rows: Array
    sensors: Any
    sensor_rows: Array
    contacts: Array
    sizes: Array
    least_spin: Array
    thrust_lengths: Array

    @functools.cached_property
    def spin_arrows(self) -> Array:
        """The angular momenta as arrows, to one scale: the longest is as long as the largest body is wide."""
        full = max(float(np.linalg.norm(self.spins, axis=2).max()), float(self.least_spin), 1e-30)
        return np.asarray(self.spins * (2 * self.sizes.max() / full))

    @functools.cached_property
    def thrust_arrows(self) -> Array:
        return np.asarray(self.thrusts * self.thrust_lengths[:, None])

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
        if not all(
            np.array_equal(vars(self)[name], vars(later)[name])
            for name in ("bodies", "rotors", "joints", "sensors")
        ):
            return later
        earlier = replace(
            self, **{name: vars(self)[name][self.frames < later.frames[0]] for name in _BY_FRAME}
        )
        contacts = np.concatenate([self.contacts[self.contacts[:, 0] < later.frames[0]], later.contacts])
        return replace(later.after(earlier, len(self.frames) + len(later.frames)), contacts=contacts)

    def after(self, earlier: Recording, most_frames: int) -> Recording:
        joined = {name: np.concatenate([vars(earlier)[name], vars(self)[name]]) for name in _BY_FRAME}
        return replace(self, **{name: rows[-most_frames:] for name, rows in joined.items()})


class Recorder:
    def __init__(self, rig: ReadRig, model: rbsim.Model) -> None:
        self._rig, self._model, self._rotors = rig, model, extents.rotors_of(rig.spec)
        self._welded: dict[str, list[str]] = {}
        self._carriers: dict[str | None, str | None] = {None: None}
        for name, body in rig.spec.bodies.items():
            self._carriers[name] = carrier = (
                name if body.joint.nq or body.can_break else self._carriers[body.parent]
            )
            if carrier in rig.bodies:
                self._welded.setdefault(carrier, []).append(name)
        # Where only rotors or instances move, what holds them gives the scale.
        self._welded = self._welded or {rotor.body: [rotor.body] for rotor in self._rotors}
        self._welded = self._welded or {
            crowd.emitter.name_full: [crowd.emitter.name_full] for crowd in rig.crowds
        }
        self._sizes = {
            name: max(extents.size(rig.spec.bodies[member]) for member in members)
            for name, members in self._welded.items()
        }
        self._watched: Callable[[], rbsim.Simulation | None] = lambda: None
        self.contacts: list[Array] = []
        self.levels: list[dict[str, Array]] = []

    def advance(self, simulation: rbsim.Simulation, per_frame: int, seconds: float, frames: int) -> bool:
        """Advance over so many frames as `Simulation.advance` does, and note each one's contacts and levels."""
        if self._watched() is not simulation:
            self._watched, self.contacts, self.levels = weakref.ref(simulation), [], []
        deadline = time.perf_counter() + seconds
        while len(self.contacts) <= frames:
            left = deadline - time.perf_counter()
            if left < 0 or not simulation.advance(left, len(self.contacts) * per_frame + 1):
                return False
            points = simulation.contact_points()
            self.contacts.append(points[:: 1 + len(points) // MOST_POINTS_IN_A_FRAME].copy())
            self.levels.append(simulation.levels())
        return True

    def mass_and_size(self, body: str) -> tuple[float, float]:
        """The mass and size of all that moves as one with the body, in kg and m."""
        carrier = self._carriers[body]
        members = self._welded.get(carrier, [body])
        mass = sum(self._model.mass_properties(member).mass for member in members)
        return mass, self._sizes.get(carrier, extents.DEFAULT_REACH)

    def record(self, run: rbsim.Trajectory, per_frame: int, shifts: Array) -> Recording:
        """Make the Recording of a run. `contacts` must hold the points of the same frames, or be empty.

        `shifts` take those into the frame of the run, at each sample.
        """
        units, every_frame = self._rig.units, np.arange(0, len(run.time), per_frame)
        count = min(len(every_frame), max(MOST_POSES // len(self._welded), 2))
        kept = every_frame[np.linspace(0, len(every_frame) - 1, count).round().astype(int)]
        frames = units.first_frame + np.round(units.frames_at(run.time) - units.first_frame)
        centers, spins, moments = self._bodies(run, kept)
        hubs, thrusts = np.zeros((2, count, len(self._rotors), 3))
        for column, rotor in enumerate(self._rotors):
            hubs[:, column] = run.position(rotor.body, rotor.position)[kept]
            axes = Rotation(run.orientation(rotor.body)[kept]).apply(rotor.axis)
            thrusts[:, column] = axes * run.thrust(rotor.name)[kept, None]
        # A craft's weight gets an arrow as long as the craft is wide.
        crafts = [self.mass_and_size(rotor.body) for rotor in self._rotors]
        joints = self._joints(run)
        totals = run.kinetic_energy, run.potential_energy, run.work, run.momentum, run.angular_momentum
        stride = 1 + sum(map(len, self.contacts)) // MOST_POINTS
        contacts = [
            np.insert((points[::stride] + shift) / units.metres, 0, frame, axis=1)
            for frame, shift, points in zip(
                frames[every_frame], shifts[every_frame], self.contacts, strict=False
            )
            if len(points)
        ]
        return Recording(
            frames=frames[kept],
            bodies=np.array(list(self._welded)),
            centers=centers / units.metres,
            spins=spins,
            rotors=np.array([rotor.name for rotor in self._rotors], dtype=str),
            hubs=hubs / units.metres,
            thrusts=thrusts,
            totals=np.column_stack([rows[kept] for rows in totals]),
            joints=np.array(list(joints), dtype=str),
            joint_rows=np.reshape([rows[kept] for rows in joints.values()], (-1, count)).T,
            sensors=np.array(
                [f"{name} {label}" for name in run.sensor_names for label in run.sensor_labels(name)],
                dtype=str,
            ),
            sensor_rows=np.hstack(
                [np.zeros((count, 0)), *(run.sensor(name)[kept] for name in run.sensor_names)]
            ),
            contacts=np.concatenate([np.zeros((0, 4)), *contacts]),
            sizes=np.array(list(self._sizes.values())) / units.metres,
            least_spin=np.array(SLOWEST_SPIN * moments),
            thrust_lengths=np.array([2 * size / (9.81 * mass or 1) for mass, size in crafts]) / units.metres,
        )

    def _bodies(self, run: rbsim.Trajectory, kept: Any) -> tuple[Array, Array, float]:
        """Centres, angular momenta about them, and the largest moment of inertia."""
        names = [member for members in self._welded.values() for member in members]
        counts = [len(members) for members in self._welded.values()]
        firsts, found = np.cumsum([0, *counts[:-1]]), [self._model.mass_properties(name) for name in names]
        # What is massless still has a place.
        masses = np.array([matter.mass or 1e-30 for matter in found])[:, None]
        inertias = np.array([matter.inertia for matter in found])
        # Each is (parts, bodies, frames), since NumPy is slow along short axes.
        origins, (w, *axis), rates = (
            np.array([quantity(name)[kept].T for name in names]).swapaxes(0, 1)
            for quantity in (run.position, run.orientation, run.angular_velocity)
        )
        own_centers = np.array([matter.center_of_mass for matter in found]).T[:, :, None]
        places = origins + _turned(w, axis, own_centers)
        own = _turned(w, axis, (inertias @ _turned(-w, axis, rates).swapaxes(0, 1)).swapaxes(0, 1))
        if len(names) == len(counts):
            return places.T, own.T, float(inertias.max())
        centers = np.add.reduceat(places * masses, firsts, axis=1) / np.add.reduceat(masses, firsts)
        arms = places - np.repeat(centers, counts, axis=1)
        spins = np.add.reduceat(own + masses * _cross(arms, _cross(rates, arms)), firsts, axis=1)
        return centers.T, spins.T, float(inertias.max())

    def _joints(self, run: rbsim.Trajectory) -> dict[str, Array]:
        found: dict[str, Array] = {}
        model = self._model
        for name in self._welded:
            if not isinstance(self._rig.spec.bodies[name].joint, rbsim.Free):
                q, v = model.q_slice(name), model.v_slice(name)
                found |= dict(zip(model.q_names[q], run.q[:, q].T, strict=True))
                found |= {
                    f"{dof} speed": rows for dof, rows in zip(model.dof_names[v], run.v[:, v].T, strict=True)
                }
        return found


def _cross(a: Any, b: Any) -> Array:
    """Of vectors along the first axis."""
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def _turned(w: Array, axis: Any, vectors: Array) -> Array:
    """Vectors along the first axis, turned by the quaternions with these parts."""
    twice = 2 * _cross(axis, vectors)
    return np.asarray(vectors + w * twice + _cross(axis, twice))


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


@functools.lru_cache(maxsize=1)
def _unpacked(text: str) -> Recording | None:
    try:
        with np.load(io.BytesIO(base64.b64decode(text))) as arrays:
            # Format 1 has no sensors.
            found = {
                "sensors": np.array([], dtype=str),
                "sensor_rows": np.zeros((len(arrays["frames"]), 0)),
                **arrays,
            }
            return Recording(**{field.name: found[field.name] for field in fields(Recording)})
    except (ValueError, KeyError, EOFError, OSError, zipfile.BadZipFile):
        return None
