"""The settings that the guide gives keep a bake whole in each format."""

import bpy
import numpy as np
import pytest
from scenery import add_box, add_primitive, bake, make_body

FBX = {"bake_anim_use_nla_strips": False, "bake_anim_use_all_actions": False, "bake_anim_simplify_factor": 0}
GLTF = {"export_anim_scene_split_object": False, "export_optimize_animation_size": False}
# The operators and their options, and the frames from one sample to the next.
FORMATS = {
    "fbx": ("export_scene.fbx", FBX | {"bake_anim_step": 0.25}, "import_scene.fbx", {"anim_offset": 0}, 0.25),
    "glb": ("export_scene.gltf", GLTF | {"export_animation_mode": "SCENE"}, "import_scene.gltf", {}, 1),
    "abc": ("wm.alembic_export", {"xsamples": 4, "sh_open": 0, "sh_close": 1}, "wm.alembic_import", {}, 0.25),
    "usdc": ("wm.usd_export", {"export_animation": True}, "wm.usd_import", {}, 1),
}


def call(name, **options):
    group, operator = name.split(".")
    assert getattr(getattr(bpy.ops, group), operator)(**options) == {"FINISHED"}


def vertices_at(frame):
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    meshes = (obj for obj in bpy.context.scene.objects if obj.type == "MESH")
    return np.array([obj.matrix_world @ vertex.co for obj in meshes for vertex in obj.data.vertices])


@pytest.mark.parametrize("ending", FORMATS)
def test_a_bake_comes_back(tmp_path, ending):
    saver, saving, loader, loading, step = FORMATS[ending]
    make_body(add_primitive("plane", size=9), joint="FIXED")
    make_body(add_box("Brick", location=(0, 0, 0.4)), angular_velocity=(2, 7, 1), restitution=0.5)
    arm = make_body(add_box("Arm", center=(0.3, 0, 0), location=(0, 3, 2)), joint="REVOLUTE", axis=(0, 1, 0))
    make_body(add_box("Wheel", parent=arm, location=(0.6, 0, 0)), joint="REVOLUTE", speed=100)
    bake()
    baked = {frame: vertices_at(frame) for frame in np.arange(1, 24, step)}
    call(saver, filepath=(path := str(tmp_path / f"shot.{ending}")), **saving)
    bpy.ops.wm.read_homefile(use_empty=True)
    call(loader, filepath=path, **loading)
    for frame, wanted in baked.items():
        assert np.linalg.norm(wanted[:, None] - vertices_at(frame), axis=2).min(axis=1).max() < 1e-4
