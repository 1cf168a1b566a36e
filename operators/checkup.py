"""Check Scene, and the buttons of its list."""

import bpy
from bpy.props import IntProperty

import rbsim

from ..rbsim_addon.status import check_scene
from .reporting import Editing


class RBSIM_OT_check_scene(Editing):
    """List what a bake would refuse or warn of before it starts"""

    bl_idname = "rbsim.check_scene"
    bl_label = "Check Scene"
    may_pose = True

    def work(self, context: bpy.types.Context) -> None:
        check_scene.check(context)


class _OfProblem:
    index: IntProperty(name="Problem", description="Its place in the list", min=0)

    def problem(self, context: bpy.types.Context) -> check_scene.Problem:
        problems: list[check_scene.Problem] = context.window_manager.rbsim.problems or []
        index = int(self.index)
        if index >= len(problems):
            raise rbsim.ModelError("That problem is not in the list. Check the scene again.")
        return problems[index]


class RBSIM_OT_select_problem(_OfProblem, Editing):
    """Select what has this problem"""

    bl_idname = "rbsim.select_problem"
    bl_label = "Select"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012
    may_pose = True

    def work(self, context: bpy.types.Context) -> None:
        check_scene.select(context, self.problem(context))


class RBSIM_OT_fix_problem(_OfProblem, Editing):
    """Make this change, and check the scene again"""

    bl_idname = "rbsim.fix_problem"
    bl_label = "Fix"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012
    may_pose = True

    def work(self, context: bpy.types.Context) -> None:
        check_scene.mend(context, self.problem(context))
