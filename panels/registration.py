"""Give Blender the panels, in the order that they are shown, and the menu."""

from typing import Any

import bpy

from . import add_menu, graphs, lists, overlays
from .body import RBSIM_PT_body, RBSIM_PT_mass
from .bone import RBSIM_PT_armature, RBSIM_PT_bone, RBSIM_PT_bone_matter
from .checkup import RBSIM_PT_checkup
from .collision import RBSIM_PT_collision, RBSIM_PT_collision_filter
from .flight import RBSIM_PT_flight, RBSIM_PT_rotor
from .force_laws import RBSIM_PT_force_laws
from .headings import RBSIM_PT_control, RBSIM_PT_measure
from .joint import (
    RBSIM_PT_animation,
    RBSIM_PT_joint,
    RBSIM_PT_limits,
    RBSIM_PT_reactions,
    RBSIM_PT_resistance,
    RBSIM_PT_start,
)
from .loops import RBSIM_PT_loops
from .many import RBSIM_PT_many
from .motor import RBSIM_PT_attitude, RBSIM_PT_feedback, RBSIM_PT_motor
from .result import RBSIM_PT_result
from .robot import RBSIM_PT_import_notes, RBSIM_PT_pose, draw_export_entry, draw_import_entry
from .scene import RBSIM_MT_bake_part, RBSIM_PT_scene
from .searches import RBSIM_PT_fit, RBSIM_PT_goals, RBSIM_PT_solve
from .sensors import RBSIM_PT_sensors
from .settings import RBSIM_PT_settings, RBSIM_PT_solver, RBSIM_PT_thinning, RBSIM_PT_wind
from .shots import RBSIM_PT_breaking, RBSIM_PT_damping, RBSIM_PT_instances
from .space import RBSIM_PT_planet, RBSIM_PT_thruster
from .transmissions import RBSIM_PT_transmissions

# Each panel of the top level is followed by its sub-panels.
_CLASSES: tuple[Any, ...] = (
    *(RBSIM_PT_scene, RBSIM_PT_result, RBSIM_PT_solve, RBSIM_PT_checkup, RBSIM_PT_settings),
    *(RBSIM_PT_solver, RBSIM_PT_wind, RBSIM_PT_thinning),
    *(RBSIM_PT_body, RBSIM_PT_mass, RBSIM_PT_instances),
    *(RBSIM_PT_bone, RBSIM_PT_bone_matter),
    *(RBSIM_PT_joint, RBSIM_PT_start, RBSIM_PT_limits, RBSIM_PT_resistance),
    *(RBSIM_PT_motor, RBSIM_PT_feedback, RBSIM_PT_loops, RBSIM_PT_animation),
    RBSIM_PT_armature,
    RBSIM_PT_pose,
    RBSIM_PT_import_notes,
    *(RBSIM_PT_collision, RBSIM_PT_collision_filter, RBSIM_PT_breaking),
    *(*lists.PANELS, RBSIM_PT_damping, RBSIM_PT_transmissions, RBSIM_PT_planet, RBSIM_PT_force_laws),
    *(
        RBSIM_PT_control,
        RBSIM_PT_flight,
        RBSIM_PT_rotor,
        RBSIM_PT_thruster,
        RBSIM_PT_attitude,
        RBSIM_PT_goals,
    ),
    *(RBSIM_PT_measure, RBSIM_PT_reactions, RBSIM_PT_sensors, RBSIM_PT_fit),
    *overlays.PANELS,
    *graphs.PANELS,
    RBSIM_PT_many,
    RBSIM_MT_bake_part,
)


def register() -> None:
    for kind in _CLASSES:
        bpy.utils.register_class(kind)
    add_menu.register()
    bpy.types.TOPBAR_MT_file_import.append(draw_import_entry)
    bpy.types.TOPBAR_MT_file_export.append(draw_export_entry)


def unregister() -> None:
    add_menu.unregister()
    bpy.types.TOPBAR_MT_file_import.remove(draw_import_entry)
    bpy.types.TOPBAR_MT_file_export.remove(draw_export_entry)
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
