"""One reading of the scene, and showing a sample of its run on the objects."""

from __future__ import annotations

from collections.abc import Iterator

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..baking.recording import Recorder
from ..baking.scene_run import MOST_POSES, SceneRun
from ..blender import matrices
from ..blender.units import Array
from ..rig import axes
from ..scene import extents
from . import stash

# The samples to a frame, and the most bodies that get so many.
RATES = ((8, 50), (2, MOST_POSES))


class SceneView(SceneRun):
    def __init__(self, context: bpy.types.Context) -> None:
        super().__init__(context)
        rig, count = self.rig, len(self.rig.spec.bodies) + len(self.rig.rotors)
        self.recorder = Recorder(rig, self.model)
        self.rate = next(rate for rate, most in RATES if count <= most)
        self.most_frames = MOST_POSES // (count * self.rate)
        starts = rig.starts
        self._from_start = np.linalg.inv([starts[name].rigid for name in rig.spec.bodies])
        self._holders = dict(rig.mounts)
        self._holders |= {rotor.name: rotor.body for rotor in extents.rotors_of(rig.spec)}
        for target in self._targets():
            stash.note(target, stash.TARGET)

    def show(self, sample: rbsim.Trajectory, frame: float) -> None:
        """Pose the bodies and rotors as in the sample.

        What is keyed goes to `frame`, and stays where the run leaves it at the end of the range.
        """
        for source in self._moving.values():
            stash.note(source.owner, stash.BODY)
        self.rig.units.show(self.rig.scene, min(frame, self.rig.units.last_frame))
        moves = self._moves(self.viewpoint.of(sample))
        for name, source in self._moving.items():
            pose, carried = source.start, moves[self._holders[name]]
            if name in self.rig.rotors:
                axis = axes.DIRECTIONS[source.owner.rbsim.rotor.axis]
                spin = Rotation.from_axis_angle(axis, sample.rotor_angle(name)[0]).as_matrix()
                move = carried @ pose.rigid @ matrices.transform(spin, (0, 0, 0)) @ np.linalg.inv(pose.rigid)
            else:
                move = moves[name]
            source.show(move, carried)

    def _moves(self, sample: rbsim.Trajectory) -> dict[str | None, Array]:
        """The matrix that takes each body from its start to the sample."""
        names, now = sample.body_names, np.tile(np.eye(4), (len(sample.body_names), 1, 1))
        now[:, :3, :3] = Rotation([sample.orientation(name)[0] for name in names]).as_matrix()
        now[:, :3, 3] = np.divide([sample.position(name)[0] for name in names], self.rig.units.metres)
        return {None: np.eye(4), **dict(zip(names, now @ self._from_start, strict=True))}

    def _targets(self) -> Iterator[bpy.types.Object]:
        for _, obj in self.rig.having("flight"):
            entries = (obj.rbsim.flight, obj.rbsim.attitude, *obj.rbsim.waypoints)
            yield from (it.target for it in entries if it.target and it.target.name_full not in self._moving)
