"""A bake as arrows and trails that render, and as a whole lesson."""

import bpy
from bpy.props import BoolProperty, EnumProperty

import rbsim

from ..rbsim_addon.authoring import presets
from ..rbsim_addon.baking import bake, recording
from ..rbsim_addon.blender.owners import Owner, active_bone
from ..rbsim_addon.blender.selecting import select_only
from ..rbsim_addon.inverse import worker
from ..rbsim_addon.inverse.solve import Solve
from ..rbsim_addon.lessons import lesson, renewing
from ..rbsim_addon.overlays import illustrations, riding_camera, traces
from ..rbsim_addon.scene import hierarchy
from ..rbsim_addon.scene.footage import Footage
from .reporting import Editing, Outcome, attempt, is_idle
from .running import Running

_LESSONS = [
    ("SCENE", "This Scene", "Annotate this scene's bake, and give it a camera"),
    *(item[:3] for item in presets.menu_items()),
]


class OfBake(bpy.types.Operator):
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Bake first")
        return is_idle(cls, context, may_pose=True) and context.scene.rbsim.result.is_baked


class RBSIM_OT_make_illustrations(OfBake):
    """Turn the arrows, paths, axes, ellipsoids, springs and ropes that the overlays show into objects that render"""

    bl_idname = "rbsim.make_illustrations"
    bl_label = "Make Arrows and Trails"

    def execute(self, context: bpy.types.Context) -> Outcome:
        def work(warnings: list[str]) -> Outcome:
            self.report({"INFO"}, f"Objects made: {illustrations.add_illustrations(context)}")
            frames = recording.required(context.scene).frames
            if len(frames) <= frames[-1] - frames[0]:
                warnings.append(
                    f"So large a bake keeps only {len(frames)} frames of its numbers, and arrows and trails go "
                    "straight between those. Shorten the frame range for all of them."
                )
            return {"FINISHED"}

        return attempt(self, context, work)


class _OfActive(Editing):
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012
    may_pose = True

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select an object or a bone")
        return super().poll(context) and context.object is not None


def _active(context: bpy.types.Context) -> Owner:
    return (context.mode == "POSE" and active_bone(context.object)) or context.object


class RBSIM_OT_trace_point(_OfActive):
    """Mark the point of the active object or bone that is at the 3D cursor. Make Arrows and Trails gives it a trail"""

    bl_idname = "rbsim.trace_point"
    bl_label = "Trace Point at Cursor"

    def work(self, context: bpy.types.Context) -> None:
        size = 0.05 * (context.object.dimensions.length or context.object.empty_display_size)
        mark = traces.add_mark(context.scene, _active(context), context.scene.cursor.location, size)
        if context.mode == "OBJECT":
            select_only(context, [mark])


class RBSIM_OT_add_riding_camera(_OfActive):
    """Add a camera that goes with the active body, and make it the scene's camera"""

    bl_idname = "rbsim.add_riding_camera"
    bl_label = "Add Riding Camera"

    turns: BoolProperty(
        name="Turns With It", description="See the world as the body does, instead of staying level"
    )

    def work(self, context: bpy.types.Context) -> list[str]:
        body = hierarchy.active_body(context) or _active(context)
        for obj in riding_camera.add(context.scene, body, self.turns, lesson.free_window(context.scene)):
            context.scene.collection.objects.link(obj)
        context.view_layer.update()
        return renewing.renew(context, for_camera=True)


class RBSIM_OT_make_lesson(Running):
    """Bake if need be, and make a lit, framed clip with arrows, graphs and a title. A preset gets a new scene"""

    bl_idname = "rbsim.make_lesson"
    bl_label = "Make Lesson"
    bl_options = {"UNDO"}  # noqa: RUF012

    preset: EnumProperty(name="Of", items=_LESSONS, options={"SKIP_SAVE"})

    def execute(self, context: bpy.types.Context) -> Outcome:
        return self._prepare(context) or self.run_blocking(context)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Outcome:
        return self._prepare(context) or self.run_modal(context)

    def _prepare(self, context: bpy.types.Context) -> Outcome:
        """Return nothing if a bake is all that is left to do."""

        def work(warnings: list[str]) -> Outcome:
            if self.preset != "SCENE":
                lesson.new_scene(context, name := self.preset.lower())
                if rbsim.presets.ALL[name]().goals:
                    job = Solve(context)
                    job.write(context, worker.search(job.order, lambda *_: None))
                    warnings += job.warnings
            run = recording.load(context.scene)
            if not (run and run.is_whole) or context.scene.rbsim.is_outdated:
                return set()
            self._annotate(context)
            return {"FINISHED"}

        return attempt(self, context, work)

    def make_job(self, context: bpy.types.Context, footage: Footage | None = None) -> bake.Bake:
        return bake.Bake(context, footage=footage)

    def conclude(self, context: bpy.types.Context, job: bake.Bake) -> None:
        job.write(context)
        self._annotate(context)

    def _annotate(self, context: bpy.types.Context) -> None:
        lesson.annotate(context)
        for area in context.screen.areas if context.screen else ():
            if isinstance(space := area.spaces.active, bpy.types.SpaceView3D):
                space.region_3d.view_perspective = "CAMERA"
        self.report({"INFO"}, "The lesson is ready. Space plays it, and Render > Render Animation renders it")


CLASSES = (
    RBSIM_OT_make_illustrations,
    RBSIM_OT_trace_point,
    RBSIM_OT_add_riding_camera,
    RBSIM_OT_make_lesson,
)
