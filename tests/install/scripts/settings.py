"""Save a .blend with a body, or open it, try to bake, and save it again. Report what the user is told and sees."""

import json
import sys
from pathlib import Path

import bpy

blend = sys.argv[-1]
report = {"blender": bpy.app.version, "numba_is_loaded": "numba" in sys.modules}
if Path(blend).exists():
    bpy.ops.wm.open_mainfile(filepath=blend)
else:
    body = bpy.data.objects["Cube"].rbsim
    body.enabled, body.collides, body.velocity = True, False, (1, 2, 3)
    bpy.context.scene.frame_end = 3

if hasattr(bpy.types, "RBSIM_PT_notice"):
    report["panel"] = bpy.types.RBSIM_PT_notice.problem
elif hasattr(bpy.context.scene, "rbsim"):
    report["panel"] = bpy.context.window_manager.rbsim.compile_error
    report["velocity"] = list(bpy.data.objects["Cube"].rbsim.velocity)
    if report["panel"]:
        try:
            bpy.ops.rbsim.bake()
        except RuntimeError as error:
            report["bake"] = str(error)
bpy.ops.wm.save_as_mainfile(filepath=blend)
print("\nREPORT", json.dumps(report), flush=True)
