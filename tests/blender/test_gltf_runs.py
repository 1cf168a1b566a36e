"""Blender's own importer reads what `save_gltf` writes."""

import bpy
import numpy as np
import pytest
from scenery import corners_at, world_at
from shown_scenes import menagerie

import rbsim
from rbsim.rotations import Rotation


def test_blenders_importer_gives_each_body_its_name_and_its_poses(tmp_path):
    run = rbsim.simulate(menagerie().compile(), 0.5, fps=24)
    run.save_gltf(tmp_path / "run.glb")
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "run.glb"))
    for frame in (7, 12):
        for name in run.body_names:
            expected = np.c_[Rotation(run.orientation(name)[frame]).as_matrix(), run.position(name)[frame]]
            assert world_at(bpy.data.objects[name], frame)[:3] == pytest.approx(expected, abs=1e-4), name
    corners = corners_at(bpy.data.objects["brick Box"], 7)
    assert corners.mean(axis=0) == pytest.approx(run.position("brick", (0.1, 0, 0.2))[7], abs=1e-5)
    assert np.ptp(corners_at(bpy.data.objects["late"], 5), axis=0).max() < 1e-5
    assert tuple(bpy.data.images["Quarters"].size) == (2, 2)
