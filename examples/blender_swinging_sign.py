"""Rig two objects of your own, bake them and save the result. The rbsim extension must be enabled.

blender -b --python-exit-code 1 --python examples/blender_swinging_sign.py -- sign.blend
"""

import math
import sys
from pathlib import Path

import bpy
from mathutils import Vector

bpy.ops.wm.read_homefile(use_empty=True)
scene = bpy.context.scene
scene.frame_end = 120

# A board, hinged along its top edge and let go at 60 degrees.
bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 2), rotation=(math.radians(60), 0, 0))
sign = bpy.context.object
sign.name, sign.scale = "Sign", (0.8, 0.03, 0.5)
sign.rbsim.enabled = True
sign.rbsim.joint = "REVOLUTE"
sign.rbsim.axis = (1, 0, 0)
sign.rbsim.anchor = (0, 0, 0.25)
sign.rbsim.density = 600
bpy.context.view_layer.update()

# A spinning tag on a ball joint under it. Parenting is what joins two bodies.
bpy.ops.mesh.primitive_cube_add(size=1, location=sign.matrix_world @ Vector((0.4, 0, -0.7)))
tag = bpy.context.object
tag.name, tag.scale, tag.rotation_euler = "Tag", (0.1, 0.02, 0.2), sign.rotation_euler
tag.parent, tag.matrix_parent_inverse = sign, sign.matrix_world.inverted()
tag.rbsim.enabled = True
tag.rbsim.joint = "SPHERICAL"
tag.rbsim.anchor = (0, 0, 0.1)
tag.rbsim.mass = 0.2
tag.rbsim.angular_velocity = (0, 0, 10)

bpy.ops.rbsim.bake()
print(f"Energy drift: {scene.rbsim.result.energy_drift:.1e}")

target = sys.argv[sys.argv.index("--") + 1] if "--" in sys.argv else "sign.blend"
bpy.ops.wm.save_as_mainfile(filepath=str(Path(target).absolute()))
