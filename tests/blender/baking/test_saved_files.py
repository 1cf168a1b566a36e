"""Files that earlier releases saved, as `every_setting.py` made them, and files from later ones."""

import json

import bpy
import numpy as np
import pytest
from armatures import bone_at
from checkout import module
from every_setting import FOLDER, plain
from scenery import add_tumbler, bake, snapshot, world_at

VERSION = module("rbsim_addon.scene.file_format").VERSION
each_format = pytest.mark.parametrize("version", range(1, VERSION + 1))


def open_format(version):
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / f"format-{version}.blend"))
    return bpy.context.scene


def poses(scene):
    bones = [bone for obj in scene.objects if obj.pose for bone in obj.pose.bones]
    found = {obj.name: world_at(obj, scene.frame_end) for obj in scene.objects}
    return found | {bone.name: bone_at(bone, scene.frame_end) for bone in bones}


@each_format
def test_every_stored_setting_reads_back(version):
    open_format(version)
    listing = json.loads(bpy.data.texts["Settings"].as_string())
    assert len(listing["objects/Every Setting"]) > 100
    for name, settings in listing.items():
        kind, _, block = name.partition("/")
        owner = getattr(bpy.data, kind)[block]
        assert {path: plain(owner.path_resolve(path)) for path in settings} == settings


@each_format
def test_a_stored_scene_bakes_as_it_did(version):
    scene = open_format(version)
    assert not module("rbsim_addon.baking.freshness").is_outdated(scene)
    stored = poses(scene)
    bpy.ops.rbsim.clear_bake()
    assert sum(np.abs(pose - stored[name]).max() > 0.01 for name, pose in poses(scene).items()) > 30
    bake()
    for name, pose in poses(scene).items():
        assert pose == pytest.approx(stored[name], abs=1e-3), name


@pytest.mark.parametrize("operator", ["bake", "clear_bake", "make_bodies", "copy_settings"])
def test_a_newer_format_is_refused_and_left_as_it_is(scene, tmp_path, operator):
    box = bpy.context.view_layer.objects.active = add_tumbler()
    bake()
    scene.rbsim.format_version, before = VERSION + 1, snapshot(box)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "newer.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "newer.blend"))
    with pytest.raises(RuntimeError, match=r"saved by a newer rbsim .* Update the extension"):
        getattr(bpy.ops.rbsim, operator)()
    assert (snapshot(bpy.data.objects["Tumbler"]), bpy.context.scene.rbsim.format_version) == (
        before,
        VERSION + 1,
    )
