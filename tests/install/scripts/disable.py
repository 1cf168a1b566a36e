"""Disable an extension, as its box in Preferences does."""

import sys

import bpy

bpy.ops.preferences.addon_disable(module=f"bl_ext.user_default.{sys.argv[-1]}")
bpy.ops.wm.save_userpref()
print("\nREPORT null", flush=True)
