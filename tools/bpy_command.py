"""`blender -b -c COMMAND ...` and `blender -b --python SCRIPT ...` for the bpy module, which has no command line."""

import importlib
import os
import runpy
import sys
from pathlib import Path

import bpy

HANDLERS = {
    "extension": ("bl_pkg.bl_extension_cli", "cli_extension_handler"),
    "rbsim": ("bl_ext.user_default.rbsim.operators.command_line", "main"),
}


def load_profile() -> None:
    """The module starts from factory settings, where the executable would load the profile."""
    if bpy.app.version >= (4, 3):
        bpy.ops.wm.read_userpref()
        return
    # That crashes the 4.2 module. So enable each extension that the saved preferences name.
    saved = b"".join(
        path.read_bytes() for path in Path(bpy.utils.user_resource("CONFIG")).glob("userpref.blend")
    )
    for manifest in Path(bpy.utils.user_resource("EXTENSIONS")).glob("user_default/*/blender_manifest.toml"):
        module = f"bl_ext.user_default.{manifest.parent.name}"
        if f"{module}\0".encode() in saved:
            bpy.ops.preferences.addon_enable(module=module)


def run() -> int:
    if sys.argv[1] == "--python":
        runpy.run_path(sys.argv[2], run_name="__main__")
        return 0
    module, function = HANDLERS[sys.argv[1]]
    return int(getattr(importlib.import_module(module), function)(sys.argv[2:]))


if __name__ == "__main__":
    load_profile()
    status = run()
    if bpy.app.version < (4, 3):
        # Once the add-on has been loaded twice, the 4.2 module frees its panels after Python has ended, and crashes.
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)
