"""All that is shown when the add-on does not match its engine, or Blender's Python."""

import sys

import bpy

from .sidebar import Sidebar, paragraph


class RBSIM_PT_notice(Sidebar):
    bl_label = "rbsim Cannot Start"
    problem = ""

    def draw(self, context: bpy.types.Context) -> None:
        paragraph(self.layout, context, self.problem, "ERROR")


def _pop_up() -> None:
    def draw(menu: bpy.types.Menu, _: bpy.types.Context) -> None:
        for sentence in RBSIM_PT_notice.problem.split(". "):
            menu.layout.label(text=sentence)

    manager = bpy.context.window_manager
    with bpy.context.temp_override(window=manager.windows[0]):
        manager.popup_menu(draw, title=RBSIM_PT_notice.bl_label, icon="ERROR")


def is_registered() -> bool:
    return RBSIM_PT_notice.is_registered


def register(problem: str) -> None:
    print(problem, file=sys.stderr)
    RBSIM_PT_notice.problem = problem
    bpy.utils.register_class(RBSIM_PT_notice)
    if not bpy.app.background:
        bpy.app.timers.register(_pop_up, first_interval=0.5)


def unregister() -> None:
    if bpy.app.timers.is_registered(_pop_up):
        bpy.app.timers.unregister(_pop_up)
    bpy.utils.unregister_class(RBSIM_PT_notice)
