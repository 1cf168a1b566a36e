"""Playing a saved run or a log on a robot."""

import bpy
from bpy.props import StringProperty
from bpy_extras.io_utils import ImportHelper

from ..rbsim_addon.baking.motion_import import import_motion
from ..rbsim_addon.live import preview
from .reporting import Outcome, attempt, is_idle


class RBSIM_OT_import_motion(ImportHelper, bpy.types.Operator):
    """Key a saved run or a log of joint positions on the robot that it fits. Clear Bake takes it off again"""

    bl_idname = "rbsim.import_motion"
    bl_label = "Import Motion"
    bl_options = {"UNDO"}  # noqa: RUF012

    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.npz;*.csv;*.tsv;*.txt;*.log;*.dat", options={"HIDDEN"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context, may_pose=True)

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(warnings: list[str]) -> Outcome:
            import_motion(context, bpy.path.abspath(self.filepath), warnings)
            preview.drop_stopped()
            self.report({"INFO"}, f"Imported {context.scene.rbsim.result.summary}")
            return {"FINISHED"}

        return attempt(self, context, work)


CLASSES: tuple[type, ...] = (RBSIM_OT_import_motion,)
