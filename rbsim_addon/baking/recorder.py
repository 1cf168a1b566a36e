"""Making the Recording of a run."""

from __future__ import annotations

import time
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender.units import Array
from ..rig.rig import ReadRig
from ..scene import extents
from .recorded_columns import RecordedColumns
from .recording import Recording
from .rigid_groups import RigidGroups

# Past these, frames or points are left out evenly.
MOST_POSES = MOST_POINTS = 100_000
MOST_POINTS_IN_A_FRAME = 10_000
# Within so many poses, so many samples are kept of each frame.
FEW_POSES, FINE_RATE = 10_000, 4
# Among more bodies only the sum of each one's contact forces is kept.
MOST_PRESSED = 50
# In rad/s. Slower spins are not blown up to a full arrow.
SLOWEST_SPIN = 0.1


class Recorder:
    def __init__(self, rig: ReadRig, model: rbsim.Model) -> None:
        self._rig, self._model, self.groups = rig, model, RigidGroups(rig, model)
        self._pushers: list[extents.AnyRotor | rbsim.Thruster] = [
            *extents.rotors_of(rig.spec),
            *rig.spec.thrusters,
        ]
        self._columns = RecordedColumns(rig.spec, model, self.groups)
        self._watched: Callable[[], rbsim.Simulation | None] = lambda: None
        self._presses: list[Array] = []
        self.contacts: list[Array] = []
        self.levels: list[dict[str, Array]] = []

    def advance(self, simulation: rbsim.Simulation, per_frame: int, seconds: float, frames: int) -> bool:
        """Advance over so many frames as `Simulation.advance` does, and note each one's contacts and levels."""
        if self._watched() is not simulation:
            self._watched, self.contacts, self._presses, self.levels = weakref.ref(simulation), [], [], []
        deadline = time.perf_counter() + seconds
        while len(self.contacts) <= frames:
            left = deadline - time.perf_counter()
            if left < 0 or not simulation.advance(left, len(self.contacts) * per_frame + 1):
                return False
            points = simulation.contact_points()
            self.contacts.append(points[:: 1 + len(points) // MOST_POINTS_IN_A_FRAME].copy())
            is_pressed = len(points) and len(self.groups.names) <= MOST_PRESSED and not self._rig.crowds
            self._presses.append(simulation.contact_forces() if is_pressed else np.zeros((0, 8)))
            self.levels.append(simulation.levels())
        return True

    def record(self, run: rbsim.Trajectory, per_frame: int, shifts: Array) -> Recording:
        """Make the Recording of a run. `contacts` must hold the points of the same frames, or be empty.

        `shifts` take the run's places to where they are shown, at each sample.
        """
        units, every_frame = self._rig.units, np.arange(0, len(run.time), per_frame)
        kept = self._kept(len(every_frame), per_frame)
        frames = (
            units.first_frame
            + np.round((units.frames_at(run.time) - units.first_frame) * per_frame) / per_frame
        )
        pushes = np.zeros((len(kept), len(self.groups.names), 3))
        hubs, thrusts = np.zeros((2, len(kept), len(self._pushers), 3))
        for column, pusher in enumerate(self._pushers):
            hubs[:, column] = (run.position(pusher.body, pusher.position) + shifts)[kept]
            axes = Rotation(run.orientation(pusher.body)[kept]).apply(pusher.axis)
            thrusts[:, column] = axes * run.thrust(pusher.name)[kept, None]
            if (carrier := self.groups.column_of(pusher.body)) >= 0:
                pushes[:, carrier] += thrusts[:, column]
        bodies = self.groups.rows(run, kept, pushes)
        bodies["centers"] = (bodies["centers"] + shifts[kept, None]) / units.metres
        # A craft's weight gets an arrow as long as the craft is wide.
        crafts = [self.groups.mass_and_size(self.groups.root_of(pusher.body)) for pusher in self._pushers]
        totals = run.kinetic_energy, run.potential_energy, run.work, run.momentum, run.angular_momentum
        return Recording(
            frames=frames[kept],
            times=run.time[kept],
            metres=np.array(units.metres),
            shifts=shifts[kept],
            bodies=np.array(self.groups.names),
            **bodies,
            rotors=np.array([pusher.name for pusher in self._pushers], dtype=str),
            hubs=hubs / units.metres,
            thrusts=thrusts,
            totals=np.column_stack([rows[kept] for rows in totals]),
            **self._columns.rows(run, kept),
            contacts=self._contact_rows(frames[every_frame], shifts[every_frame]),
            presses=self._press_rows(frames[every_frame], shifts[every_frame]),
            sizes=self.groups.sizes / units.metres,
            least_spin=np.array(SLOWEST_SPIN * bodies["inertias"].max()),
            thrust_lengths=np.array([2 * size / (9.81 * mass or 1) for mass, size in crafts]) / units.metres,
        )

    def _kept(self, frames: int, per_frame: int) -> Any:
        """The samples that are kept."""
        bodies, last = len(self.groups.names), (frames - 1) * per_frame
        if per_frame % FINE_RATE == 0 and bodies * frames * FINE_RATE <= FEW_POSES:
            return np.arange(0, last + 1, per_frame // FINE_RATE)
        count = min(frames, max(MOST_POSES // bodies, 2))
        return per_frame * np.linspace(0, frames - 1, count).round().astype(int)

    def _contact_rows(self, frames: Array, shifts: Array) -> Array:
        stride = 1 + sum(map(len, self.contacts)) // MOST_POINTS
        rows = [
            np.insert((points[::stride] + shift) / self._rig.units.metres, 0, frame, axis=1)
            for frame, shift, points in zip(frames, shifts, self.contacts, strict=False)
            if len(points)
        ]
        return np.concatenate([np.zeros((0, 4)), *rows])

    def _press_rows(self, frames: Array, shifts: Array) -> Array:
        """Two bodies that both move get a row each."""
        noted = self._presses[: len(frames)]
        if not any(map(len, noted)):
            return np.zeros((0, 9))
        rows, at = np.concatenate(noted), np.repeat(np.arange(len(noted)), [len(own) for own in noted])
        columns = np.array([self.groups.column_of(name) for name in self._model.body_names])
        pairs, points = rows[:, :2].astype(int), (rows[:, 2:5] + shifts[at]) / self._rig.units.metres
        both = np.concatenate(
            [
                np.column_stack(
                    [
                        frames[at],
                        columns[pairs[:, side]],
                        pairs @ (len(columns), 1),
                        points,
                        sign * rows[:, 5:],
                    ]
                )
                for side, sign in enumerate((1, -1))
            ]
        )
        return both[both[:, 1] >= 0]
