"""Give Blender the panels, in the order that they are shown, and the menu."""

import bpy

from .add_menu import RBSIM_MT_add, draw_entry
from .body import RBSIM_PT_body, RBSIM_PT_mass
from .forces import RBSIM_PT_forces
from .joint import RBSIM_PT_joint, RBSIM_PT_start
from .scene import RBSIM_PT_scene, RBSIM_PT_solver

_CLASSES = (
    RBSIM_MT_add,
    RBSIM_PT_scene,
    RBSIM_PT_solver,
    RBSIM_PT_body,
    RBSIM_PT_mass,
    RBSIM_PT_joint,
    RBSIM_PT_start,
    RBSIM_PT_forces,
)


def register() -> None:
    for kind in _CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.VIEW3D_MT_add.append(draw_entry)


def unregister() -> None:
    bpy.types.VIEW3D_MT_add.remove(draw_entry)
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
