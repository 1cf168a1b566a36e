"""The scene's run as a table."""

import bpy
from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper

import rbsim

from ..rbsim_addon import compiling
from ..rbsim_addon.bake import Bake
from .reporting import Outcome, attempt, is_idle


class RBSIM_OT_export_csv(ExportHelper, bpy.types.Operator):
    """Simulate the scene as it is set now, and write its motion, efforts and reactions, a row for each frame"""

    bl_idname = "rbsim.export_csv"
    bl_label = "Export CSV"

    filename_ext = ".csv"
    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.csv", options={"HIDDEN"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context)

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(warnings: list[str]) -> Outcome:
            job, path = Bake(context), bpy.path.abspath(self.filepath)
            compiling.wait()
            try:
                job.frame_by_frame().save_csv(path)
            except OSError as error:
                raise rbsim.SimulationError(f"Cannot write {path!r}: {error.strerror}.") from None
            warnings += job.warnings
            self.report({"INFO"}, f"Wrote {path}")
            return {"FINISHED"}

        return attempt(self, context, work)
