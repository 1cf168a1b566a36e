"""MJCF files and textures in Blender."""

import bpy
import numpy as np
import pytest
from draw_sidebar import draw_sidebar
from mjcf_files import PAINT, write_kind
from robot_files import noting, write
from scenery import assert_all_follow, bake, read_spec, reopen, select, world_at

import rbsim


def bring(tmp_path, kind, **options):
    path = write_kind(tmp_path, kind)
    assert bpy.ops.rbsim.import_mjcf(filepath=str(path), **options) == {"FINISHED"}
    return noting(rbsim.load_mjcf, path, **options)[0]


def drive_named(label):
    return next(drive for obj in bpy.data.objects for drive in obj.rbsim.drives if drive.label == label)


@pytest.mark.parametrize(
    ("kind", "options", "controls"),
    [
        ("arm", {"keyframe": "home"}, {"grip": 30}),
        ("dog", {"keyframe": "home"}, {}),
        ("gripper", {}, {"fingers": 150}),
        ("drone", {"keyframe": "hover"}, {"r0.140.18": 3.4}),
        ("hand", {}, {"wave": 0.5, "curl_1": 2, "knuckle_2": 1}),
        ("oddities", {}, {"jet": 1, "socket": 0.5}),
    ],
)
def test_an_imported_model_bakes_as_it_runs_in_python(kind, options, controls, tmp_path, scene):
    spec, scene.frame_end = bring(tmp_path, kind, **options), 7
    for drive in spec.drives:
        if drive.name in controls:
            drive_named(drive.name).control = controls[drive.name]
            spec.replace_part(drive, target=controls[drive.name])
    bake()
    run = noting(lambda: rbsim.simulate(spec.compile(), 0.25, fps=24, step=1e-4))[0]
    assert np.ptp(run.q, axis=0).max() > 0.01
    assert_all_follow(run, {name: bpy.data.objects[name] for name in spec.bodies}, tolerance=2e-3)


def test_servos_are_posed_by_sliders_and_controls_are_keyed(tmp_path, scene):
    bring(tmp_path, "arm")
    base, fore, left = (bpy.data.objects[name] for name in ("base", "fore", "left"))
    assert "keyframes are not kept: 'home'" in base.rbsim.import_notes
    assert sorted(sensor.name for sensor in read_spec().sensors) == ["bend", "load"]
    fore.rbsim.joint_value = 1
    assert fore.rbsim.motor.angle == pytest.approx(1)
    for frame, drive_named("grip").control in ((1, 0), (5, 255)):
        left.keyframe_insert("rbsim.drives[0].control", frame=frame)
    assert "Shared Joint" in draw_sidebar(left)
    bake()
    gap = world_at(left, 25)[:3, 3] - world_at(bpy.data.objects["right"], 25)[:3, 3]
    assert np.linalg.norm(gap) == pytest.approx(0.08, abs=1e-3)
    left.rbsim.shared_joints[0].ratio = 0.4
    assert scene.rbsim.is_outdated


def test_a_copy_of_a_model_has_drives_of_its_own(tmp_path):
    bring(tmp_path, "gripper")
    select(*bpy.data.objects)
    bpy.ops.object.duplicate()
    first, second = read_spec().drives
    assert first.name != second.name and set(first.bodies).isdisjoint(second.bodies)


def test_textures_are_packed_once_and_lie_as_the_file_says(tmp_path):
    bring(tmp_path, "arm")
    spec = bring(tmp_path, "arm")
    (tmp_path / "assets/paint.png").unlink()
    reopen(tmp_path / "saved.blend")
    assert sorted(image.name for image in bpy.data.images) == ["paint", "tiles"]
    (image,) = (
        node.image for node in bpy.data.materials["rbsim paint"].node_tree.nodes if node.type == "TEX_IMAGE"
    )
    assert image.packed_file.data == PAINT and image.pixels[:4] == (0, 0, 1, 1)
    mesh = bpy.data.objects["upper Mesh"].data
    assert [each.vector[:] for each in mesh.uv_layers[0].uv] == pytest.approx(
        spec.bodies["upper"].shapes[0].uv.reshape(-1, 2)
    )


def test_a_flawed_file_adds_nothing(tmp_path):
    path = write(tmp_path / "bad.xml", '<mujoco><worldbody><geom size="x"/></worldbody></mujoco>')
    with pytest.raises(RuntimeError, match=r"line 1 of bad\.xml"):
        bpy.ops.rbsim.import_mjcf(filepath=str(path))
    assert not bpy.data.objects
