"""A live run, kept as a bake."""

from __future__ import annotations

import bpy

import rbsim

from ..baking.bake import Bake
from ..blender import fcurves, messages
from ..blender.units import Array


class Take(Bake):
    """A bake made from a finished live run, which cannot be repeated for more samples.

    The scene's frame range must be that of the run.
    """

    def __init__(
        self, context: bpy.types.Context, run: rbsim.Trajectory, rate: int, contacts: list[Array]
    ) -> None:
        self._given_rate = rate
        super().__init__(context)
        self._rate, self._recorder.contacts = rate, contacts
        with messages.collecting(self.warnings, self.rig.units):
            self._take(run)
        self.warnings += [messages.explain(warning, self.rig.units) for warning in run.warnings]

    def write(self, context: bpy.types.Context) -> None:
        super().write(context)
        # No bake could make it again, and a renamed action is kept.
        self.rig.scene.rbsim.result.is_one_run = False
        for action, obj in {fcurves.action_of(obj): obj for obj in self._keyed}.items():
            action.name = f"{obj.name} Take"

    def _rate_within(self, poses: float) -> int:
        return self._given_rate
