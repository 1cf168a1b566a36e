"""Have the worker prepare a box and a concave plate above a floor, bake them, and report where they rest."""

import json
import time

import bpy
from bl_ext.user_default.rbsim.rbsim_addon import compiling
from bl_ext.user_default.rbsim.rbsim_addon.baking.scene_run import SceneRun


def add_body(primitive, **options):
    primitive(**options)
    bpy.context.object.rbsim.enabled = True
    return bpy.context.object


bpy.ops.wm.read_homefile(use_empty=True)
add_body(bpy.ops.mesh.primitive_cube_add, size=8, location=(0, 0, -4)).rbsim.joint = "FIXED"
box = add_body(bpy.ops.mesh.primitive_cube_add, size=0.5, location=(2, 0, 1))
plate = add_body(bpy.ops.mesh.primitive_cylinder_add, vertices=5, depth=0.3, location=(-1, 0, 0.5))
for vertex in plate.data.vertices[:2]:
    vertex.co.y = 0
bpy.context.scene.frame_end = 49

preparation = compiling.Preparation(SceneRun(bpy.context).model)
while not preparation.is_done():
    time.sleep(0.1)
bpy.ops.rbsim.bake()
bpy.context.scene.frame_set(49)
print("\nREPORT", json.dumps([obj.matrix_world.translation.z for obj in (box, plate)]), flush=True)
