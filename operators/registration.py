"""Give Blender the operators and the command."""

import bpy

from . import command_line, graphs, mjcf, motion, reach, running, showing
from .add_preset import RBSIM_OT_add_preset
from .bake import (
    RBSIM_OT_bake,
    RBSIM_OT_clear_bake,
    RBSIM_OT_discard_stopped,
    RBSIM_OT_edit_start_pose,
    RBSIM_OT_keep_stopped,
    RBSIM_OT_settle,
)
from .checkup import RBSIM_OT_check_scene, RBSIM_OT_fix_problem, RBSIM_OT_select_problem
from .effects import RBSIM_OT_add_effect
from .entries import (
    RBSIM_OT_add_attitude_target,
    RBSIM_OT_add_entry,
    RBSIM_OT_add_flight_target,
    RBSIM_OT_key_setting,
    RBSIM_OT_remove_entry,
)
from .export_csv import RBSIM_OT_export_breaks, RBSIM_OT_export_contacts, RBSIM_OT_export_csv
from .force_laws import RBSIM_OT_allow_force_law
from .live import (
    RBSIM_OT_live,
    RBSIM_OT_live_discard,
    RBSIM_OT_live_keep,
    RBSIM_OT_live_pause,
    RBSIM_OT_live_restart,
)
from .many import RBSIM_OT_convert_rigid_bodies, RBSIM_OT_copy_settings, RBSIM_OT_make_bodies
from .ragdoll import RBSIM_OT_add_secondary_motion, RBSIM_OT_make_ragdoll
from .rotors import RBSIM_OT_make_rotors
from .searches import RBSIM_OT_fit, RBSIM_OT_solve, RBSIM_OT_swap_controls
from .shots import RBSIM_OT_fracture, RBSIM_OT_make_chain
from .urdf import RBSIM_FH_urdf, RBSIM_OT_export_urdf, RBSIM_OT_import_urdf, RBSIM_OT_key_pose

_CLASSES = (
    RBSIM_OT_add_preset,
    RBSIM_OT_bake,
    RBSIM_OT_keep_stopped,
    RBSIM_OT_discard_stopped,
    RBSIM_OT_settle,
    RBSIM_OT_clear_bake,
    RBSIM_OT_edit_start_pose,
    RBSIM_OT_live,
    RBSIM_OT_live_pause,
    RBSIM_OT_live_restart,
    RBSIM_OT_live_keep,
    RBSIM_OT_live_discard,
    *graphs.CLASSES,
    *showing.CLASSES,
    RBSIM_OT_export_csv,
    RBSIM_OT_export_contacts,
    RBSIM_OT_export_breaks,
    RBSIM_OT_fracture,
    RBSIM_OT_make_chain,
    RBSIM_OT_add_entry,
    RBSIM_OT_remove_entry,
    RBSIM_OT_key_setting,
    RBSIM_OT_add_attitude_target,
    RBSIM_OT_add_flight_target,
    RBSIM_OT_make_rotors,
    RBSIM_OT_add_effect,
    RBSIM_OT_allow_force_law,
    RBSIM_OT_make_ragdoll,
    RBSIM_OT_add_secondary_motion,
    RBSIM_OT_solve,
    RBSIM_OT_swap_controls,
    RBSIM_OT_fit,
    RBSIM_OT_check_scene,
    RBSIM_OT_select_problem,
    RBSIM_OT_fix_problem,
    RBSIM_OT_make_bodies,
    RBSIM_OT_copy_settings,
    RBSIM_OT_convert_rigid_bodies,
    RBSIM_OT_import_urdf,
    RBSIM_FH_urdf,
    RBSIM_OT_export_urdf,
    RBSIM_OT_key_pose,
    *mjcf.CLASSES,
    *motion.CLASSES,
    *reach.CLASSES,
)
_commands: list[object] = []


def register() -> None:
    for kind in _CLASSES:
        bpy.utils.register_class(kind)
    # The bpy module has no command line, and crashes at exit if a command is still registered.
    if bpy.app.binary_path:
        _commands.append(bpy.utils.register_cli_command("rbsim", command_line.main))


def unregister() -> None:
    running.abandon()
    while _commands:
        bpy.utils.unregister_cli_command(_commands.pop())
    for kind in reversed(_CLASSES):
        bpy.utils.unregister_class(kind)
