"""Showing a moment of a run on the objects, without keys."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from mathutils import Matrix

from rbsim.rotations import Rotation

from ..baking.rig_poses import RigPoses
from ..baking.scene_run import SceneRun
from ..blender import matrices
from ..blender.units import Array
from ..rig import axes
from ..scene import extents
from . import stash


class Poser:
    """What it displaces is noted in the `stash`."""

    def __init__(self, run: SceneRun) -> None:
        self._rig, self._held, starts = run.rig, run.held, run.rig.starts
        self._shown = run.keyed
        posed = {source.name for figure in run.rig.figures for source in figure}
        self._moving = {name: source for name, source in run.moving.items() if name not in posed}
        self._names = [name for name in run.rig.spec.bodies if name in starts]
        self._from_start = np.linalg.inv([starts[name].rigid for name in self._names])
        self._holders = run.rig.mounts | {rotor.name: rotor.body for rotor in extents.rotors_of(run.rig.spec)}
        self._rows = [row for row, name in enumerate(run.rig.spec.bodies) if name in starts]

    def show(self, poses: Array, frame: float, rotor_angle: Callable[[str], float]) -> None:
        """Give the bodies these poses. What is keyed goes to `frame`, or stays at the end of the range."""
        rig = self._rig
        for source in self._shown.values():
            stash.note(source.owner, stash.BODY)
        rig.units.show(rig.scene, frame := min(frame, rig.units.last_frame))
        for source in self._shown.values():
            for constraint in source.owner.constraints:
                constraint.mute = True
        now = matrices.of_rows(poses[self._rows], rig.units.metres) @ self._from_start
        moves = {None: np.eye(4), **dict(zip(self._names, now, strict=True))}
        for name, source in self._moving.items():
            pose, carried = source.start, moves[self._holders[name]]
            if name in rig.rotors:
                axis = axes.DIRECTIONS[source.owner.rbsim.rotor.axis]
                spin = Rotation.from_axis_angle(axis, rotor_angle(name)).as_matrix()
                move = carried @ pose.rigid @ matrices.transform(spin, (0, 0, 0)) @ np.linalg.inv(pose.rigid)
            else:
                move = moves[name]
            source.show(move, carried)
        rows = dict(zip(self._names, poses[self._rows, None], strict=True))
        for figure in rig.figures:
            for bone, location, turn, scale, _ in RigPoses(
                rig, figure, self._held, np.array([frame]), rows.__getitem__
            ).channels():
                if bone.name in self._shown:
                    bone.owner.matrix_basis = Matrix(
                        matrices.transform(turn[0] * scale[0], location[0]).tolist()
                    )
