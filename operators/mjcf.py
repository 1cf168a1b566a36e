"""Importing MJCF."""

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy_extras.io_utils import poll_file_object_drop

from ..rbsim_addon.authoring import mjcf
from .reporting import Outcome, attempt
from .urdf import ImportsFile


class RBSIM_OT_import_mjcf(ImportsFile):
    """Add a MuJoCo model from an MJCF file, at the 3D cursor"""

    bl_idname = "rbsim.import_mjcf"
    bl_label = "Import MJCF"

    filepath: StringProperty(name="File Path", subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default="*.xml;*.XML;*.mjcf", options={"HIDDEN"})
    keyframe: StringProperty(
        name="Keyframe",
        description="The name of the file's keyframe to start from, often home. Leave it empty to start as it is drawn",
        options={"SKIP_SAVE"},
    )
    meshes: BoolProperty(
        name="Meshes", description="Load the meshes and textures that it names", default=True
    )

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(warnings: list[str]) -> Outcome:
            spec = mjcf.import_model(
                context, bpy.path.abspath(self.filepath), warnings, self.keyframe, self.meshes
            )
            return self.finish(spec.name, warnings)

        return attempt(self, context, work)


class RBSIM_FH_mjcf(bpy.types.FileHandler):
    bl_label = "MJCF"
    bl_import_operator = RBSIM_OT_import_mjcf.bl_idname
    bl_file_extensions = ".xml;.mjcf"

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return bool(poll_file_object_drop(context))


CLASSES: tuple[type, ...] = (RBSIM_OT_import_mjcf, RBSIM_FH_mjcf)
