"""Importing, posing and exporting robots."""

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, poll_file_object_drop

from ..rbsim_addon.authoring import urdf
from ..rbsim_addon.scene import posing
from .reporting import Outcome, attempt, is_idle


class ImportsFile(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        # A dropped file gets the options in a pop-up, and the menu gets the file browser.
        if self.properties.is_property_set("filepath"):
            title = bpy.path.basename(self.properties.path_resolve("filepath"))
            return context.window_manager.invoke_props_dialog(self, title=title, confirm_text=self.bl_label)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def finish(self, name: str, warnings: list[str]) -> Outcome:
        if warnings:
            warnings.append(
                f"Imported {name}. See Import Notes ({len(warnings)}) in the sidebar's rbsim tab."
            )
        return {"FINISHED"}


class RBSIM_OT_import_urdf(ImportsFile):
    """Add a robot from a URDF file, at the 3D cursor"""

    bl_idname = "rbsim.import_urdf"
    bl_label = "Import URDF"

    filepath: StringProperty(name="File Path", subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default="*.urdf;*.URDF", options={"HIDDEN"})
    floating: BoolProperty(
        name="Floating Base", description="Leave the root link free, as a walking robot's is"
    )
    motors: BoolProperty(
        name="Position Motors",
        description="Put a servo on every joint, so that the robot holds or follows its keyframed pose",
    )
    repair: BoolProperty(
        name="Repair",
        description="Mend missing masses, impossible inertias and reversed limits, and list each repair",
    )
    mimic: BoolProperty(name="Mimic Joints", description="Gear mimic joints to their leaders", default=True)
    meshes: BoolProperty(name="Meshes", description="Load the mesh files that the robot names", default=True)
    search: StringProperty(
        name="Search Folder", description="Also look here for packages and meshes, if some are not found"
    )

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(warnings: list[str]) -> Outcome:
            options = {name: getattr(self, name) for name in ("floating", "repair", "mimic", "meshes")}
            options["motors"] = "position" if self.motors else None
            options["search"] = [bpy.path.abspath(self.search)] if self.search else []
            spec = urdf.import_robot(context, bpy.path.abspath(self.filepath), warnings, **options)
            return self.finish(spec.name, warnings)

        return attempt(self, context, work)


class RBSIM_FH_urdf(bpy.types.FileHandler):
    bl_label = "URDF"
    bl_import_operator = RBSIM_OT_import_urdf.bl_idname
    bl_file_extensions = ".urdf"

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return bool(poll_file_object_drop(context))


class RBSIM_OT_export_urdf(ExportHelper, bpy.types.Operator):
    """Write the scene's bodies as a URDF file, with their meshes in a folder beside it"""

    bl_idname = "rbsim.export_urdf"
    bl_label = "Export URDF"

    filename_ext = ".urdf"
    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.urdf", options={"HIDDEN"})
    active_only: BoolProperty(
        name="Active Robot Only",
        description="Write only the tree of bodies that the active object is in, without its place in the scene",
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_idle(cls, context)

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(_: list[str]) -> Outcome:
            urdf.export_robot(context, path := bpy.path.abspath(self.filepath), self.active_only)
            self.report({"INFO"}, f"Wrote {path}")
            return {"FINISHED"}

        return attempt(self, context, work)


class RBSIM_OT_key_pose(bpy.types.Operator):
    """Keyframe the targets of all the motors that pose this robot, at the current frame"""

    bl_idname = "rbsim.key_pose"
    bl_label = "Key Pose"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if not any(map(posing.follows_target, posing.mechanism(context.object))):
            cls.poll_message_set("It needs position motors with Pose to Target ticked")
            return False
        return is_idle(cls, context)

    def execute(self, context: bpy.types.Context) -> Outcome:
        posing.key_targets(filter(posing.follows_target, posing.mechanism(context.object)))
        return {"FINISHED"}
