"""Import a robot, export it and import that, and report the faces of the meshes each time."""

import json
import sys
from pathlib import Path

import bpy

original, copy = sys.argv[-2:]
report = {}
for path in (original, copy):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.rbsim.import_urdf(filepath=path)
    report[Path(path).name] = sorted(len(mesh.polygons) for mesh in bpy.data.meshes)
    bpy.ops.rbsim.export_urdf(filepath=copy)
print("\nREPORT", json.dumps(report), flush=True)
