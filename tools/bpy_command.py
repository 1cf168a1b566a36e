"""`blender -b -c COMMAND ...` for the bpy module, which has no command line of its own."""

import importlib
import sys

import bpy

HANDLERS = {
    "extension": ("bl_pkg.bl_extension_cli", "cli_extension_handler"),
    "rbsim": ("bl_ext.user_default.rbsim.operators.command_line", "main"),
}

if __name__ == "__main__":
    # The module starts from factory settings, where the executable would load the profile.
    bpy.ops.wm.read_userpref()
    module, function = HANDLERS[sys.argv[1]]
    sys.exit(getattr(importlib.import_module(module), function)(sys.argv[2:]))
