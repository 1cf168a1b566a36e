"""The scene's run as tables."""

import bpy
from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper

import rbsim

from ..rbsim_addon.baking.scene_run import SceneRun
from .reporting import Outcome
from .running import Running


class _Exporting(ExportHelper, Running):
    filename_ext = ".csv"
    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.csv", options={"HIDDEN"})

    def save(self, run: rbsim.Trajectory, path: str) -> None:
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> Outcome:
        return self.run_modal(context) if self.options.is_invoke else self.run_blocking(context)

    def cancel(self, context: bpy.types.Context) -> None:
        # Closing the file browser calls this too, before any run.
        if hasattr(self, "_timer"):
            super().cancel(context)

    def conclude(self, context: bpy.types.Context, job: SceneRun) -> None:
        path = bpy.path.abspath(self.filepath)
        try:
            self.save(job.trajectory(), path)
        except OSError as error:
            raise rbsim.SimulationError(f"Cannot write {path!r}: {error.strerror}.") from None
        self.report({"INFO"}, f"Wrote {path}")


class RBSIM_OT_export_csv(_Exporting):
    """Simulate the scene as it is set now, and write its motion, efforts and reactions, a row for each frame"""

    bl_idname = "rbsim.export_csv"
    bl_label = "Export CSV"

    def save(self, run: rbsim.Trajectory, path: str) -> None:
        run.save_csv(path)


class RBSIM_OT_export_contacts(_Exporting):
    """Simulate the scene as it is set now, and write the time, bodies, point and impulse of every impact"""

    bl_idname = "rbsim.export_contacts"
    bl_label = "Export Impacts"

    def save(self, run: rbsim.Trajectory, path: str) -> None:
        run.save_contacts_csv(path)


class RBSIM_OT_export_breaks(_Exporting):
    """Simulate the scene as it is set now, and write the time, bodies and point of every break"""

    bl_idname = "rbsim.export_breaks"
    bl_label = "Export Breaks"

    def save(self, run: rbsim.Trajectory, path: str) -> None:
        run.save_breaks_csv(path)
