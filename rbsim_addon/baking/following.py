"""Showing a run from a frame that moves with one of its bodies. Far from the origin, single precision jitters."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import rbsim

from ..blender import messages
from ..blender.owners import is_bone
from ..blender.units import Array
from ..rig.rig import ReadRig
from ..rig.sources import BodySource
from ..scene import hierarchy

# In Blender lengths: a followed body that starts further from the origin is shown at it.
FAR = 1000.0


class Viewpoint:
    """The frame in which the scene is shown: the world's, unless the scene follows a body.

    Attributes:
        carried: the bodies that move in it though they hang from nothing, fixed ones too.
    """

    def __init__(self, rig: ReadRig) -> None:
        self._body, self._stays_at = "", np.zeros(3)
        self.carried: dict[str, BodySource] = {}
        if (chosen := rig.scene.rbsim.follow) is None:
            return
        body = hierarchy.body_of(chosen)
        if body is None or body.name_full not in rig.bodies:
            raise messages.refusal(
                chosen, "is followed by the scene, but is no body in it. Choose another under Follow."
            )
        self._body, start = body.name_full, rig.bodies[body.name_full].start.world[:3, 3]
        self._stays_at = start * rig.units.metres * (np.linalg.norm(start) < FAR)
        for name, source in rig.bodies.items():
            mount = rig.mounts[name]
            if mount is None and (hierarchy.moves(source.owner) or not is_bone(source.owner)):
                self.carried[name] = source
            elif mount not in rig.bodies:
                messages.warn(
                    source.owner,
                    f"hangs from what is no body, which is not moved with {body.name!r}. Make that a Fixed body.",
                )

    def of(self, run: rbsim.Trajectory) -> rbsim.Trajectory:
        return run.seen_from(self._body, self._stays_at) if self._body else run

    def of_poses(self, poses: Array, names: Sequence[str]) -> Array:
        """The rows of a place and a quaternion that these bodies have in it."""
        shift = self._stays_at - poses[names.index(self._body), :3] if self._body else np.zeros(3)
        return np.asarray(poses + np.r_[shift, np.zeros(4)])

    def shifts(self, run: rbsim.Trajectory) -> Array:
        """(samples, 3) in m: what it adds to a place in the world."""
        return self._stays_at - run.position(self._body) if self._body else np.zeros((len(run.time), 3))
