"""One reading of the scene, and showing a sample of its run on the objects."""

from __future__ import annotations

from collections.abc import Iterator

import bpy
import numpy as np

import rbsim

from ..baking.recorder import Recorder
from ..baking.scene_run import MOST_POSES, SceneRun
from . import stash
from .poser import Poser

# The samples to a frame, and the most bodies that get so many.
RATES = ((8, 50), (2, MOST_POSES))


class SceneView(SceneRun):
    def __init__(self, context: bpy.types.Context) -> None:
        super().__init__(context)
        rig, count = self.rig, len(self.rig.spec.bodies) + len(self.rig.rotors)
        self.recorder = Recorder(rig, self.model)
        self.rate = next(rate for rate, most in RATES if count <= most)
        self.most_frames = MOST_POSES // (count * self.rate)
        if rig.crowds or rig.units.paces:
            what = f"the instances of {rig.crowds[0].emitter.name!r}" if rig.crowds else "keyed Slow Motion"
            raise rbsim.ModelError(
                f"Live mode cannot show {what}. Bake instead, which shows the run as it grows."
            )
        self._poser = Poser(self)
        for target in self._targets():
            stash.note(target, stash.TARGET)

    def show(self, sample: rbsim.Trajectory, frame: float) -> None:
        poses = np.array(
            [[*sample.position(name)[0], *sample.orientation(name)[0]] for name in sample.body_names]
        )
        poses = self.viewpoint.of_poses(poses, sample.body_names)
        self._poser.show(poses, frame, lambda name: sample.rotor_angle(name)[0])

    def _targets(self) -> Iterator[bpy.types.Object]:
        for _, obj in self.rig.having("flight"):
            entries = (obj.rbsim.flight, obj.rbsim.attitude, *obj.rbsim.waypoints)
            yield from (it.target for it in entries if it.target and it.target.name_full not in self.moving)
