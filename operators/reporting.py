"""How operators tell the user what happened."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

import bpy

from ..rbsim_addon.baking import upgrade
from ..rbsim_addon.blender import messages
from ..rbsim_addon.blender.units import Units
from ..rbsim_addon.lessons import renewing
from ..rbsim_addon.scene import file_format

Outcome = set[Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH", "INTERFACE"]]


def attempt(
    operator: bpy.types.Operator, context: bpy.types.Context, work: Callable[[list[str]], Outcome]
) -> Outcome:
    """Do `work`, which may add to a list of warnings, and report those and any refusal."""
    warnings: list[str] = []
    units, failure = Units.of(context.scene), None
    try:
        with messages.collecting(warnings, units):
            # The file may have been opened before the extension was enabled.
            upgrade.upgrade_file()
            outcome = work(warnings)
            if "FINISHED" in outcome:
                warnings += renewing.renew(context)
    except messages.FAILURES as error:
        outcome, failure = {"CANCELLED"}, messages.explain(error, units)
    for warning in warnings:
        operator.report({"WARNING"}, warning)
    if failure:
        operator.report({"ERROR"}, failure)
    return outcome


class Editing(bpy.types.Operator):
    """An operator that does its `work` at once, while no bake runs."""

    may_pose = False

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context, cls.may_pose)

    def execute(self, context: bpy.types.Context) -> Outcome:
        def finishing(warnings: list[str]) -> Outcome:
            file_format.check(context.scene)
            warnings += self.work(context) or ()
            return {"FINISHED"}

        return attempt(self, context, finishing)

    def work(self, context: bpy.types.Context) -> list[str] | None:
        """Do the operator's work, and return any warnings."""
        raise NotImplementedError


def is_idle(operator: type[bpy.types.Operator], context: bpy.types.Context, may_pose: bool = False) -> bool:
    if context.window_manager.rbsim.progress is not None:
        operator.poll_message_set("A bake is running")
    elif context.window_manager.rbsim.live is not None:
        operator.poll_message_set("Keep or discard the live take first")
    elif context.mode != "OBJECT" and not (may_pose and context.mode == "POSE"):
        operator.poll_message_set("Switch to Object Mode")
    else:
        return True
    return False
