"""What cannot be baked gets an error that names the object and the fix, and changes nothing."""

import bpy
import pytest
from checkout import extension, module
from scenery import add, add_tumbler, make_body, snapshot

import rbsim


def _join_blenders_own_physics(body):
    bpy.context.view_layer.objects.active = body
    bpy.ops.rigidbody.object_add()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda body: body.constraints.new("LIMIT_LOCATION"), "'Tumbler' has the constraint"),
        (lambda body: body.driver_add("location", 0), "'Tumbler' has a driver on location"),
        (_join_blenders_own_physics, "'Tumbler' is also one of Blender's own"),
        (
            lambda body: setattr(body.animation_data_create(), "action_influence", 0.5),
            "'Tumbler' has its action",
        ),
        (lambda body: setattr(body, "scale", (1, 0, 1)), "'Tumbler' is scaled to nothing"),
        (lambda body: make_body(body, joint="REVOLUTE", axis=(0, 0, 0)), "'Tumbler'.*axis has no length"),
        (lambda body: make_body(body, joint="FIXED"), "Nothing in the scene can move"),
        (lambda body: make_body(add("Hollow")), "'Hollow'.*mass"),
        (lambda body: setattr(body.rbsim.forces.add(), "end", -1), "'Tumbler'.*must come after start"),
        (lambda body: setattr(bpy.context.scene, "frame_end", 1), "one frame long"),
    ],
)
def test_refusal(spoil, message):
    body = add_tumbler()
    spoil(body)
    before = snapshot(body)
    with pytest.raises(RuntimeError, match=message) as refusal:
        bpy.ops.rbsim.bake()
    assert "Traceback" not in str(refusal.value)
    assert snapshot(body) == before


def test_a_bake_too_large_for_memory_is_refused(scene):
    for _ in range(4):
        add_tumbler()
    scene.frame_end = 1_000_000
    with pytest.raises(RuntimeError, match="Shorten the frame range"):
        bpy.ops.rbsim.bake()


def test_a_linked_body_is_refused(scene, tmp_path):
    library = str(tmp_path / "library.blend")
    body = add_tumbler()
    bpy.data.libraries.write(library, {body})
    bpy.data.objects.remove(body)
    with bpy.data.libraries.load(library, link=True) as (_, linked):
        linked.objects = ["Tumbler"]
    scene.collection.objects.link(linked.objects[0])
    with pytest.raises(RuntimeError, match="'Tumbler' is linked from another file"):
        bpy.ops.rbsim.bake()


def test_a_saved_scene_has_a_format_version_and_a_newer_one_is_refused(scene, tmp_path):
    add_tumbler()
    path = str(tmp_path / "scene.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    assert scene.rbsim.format_version == 2
    scene.rbsim.format_version = 3
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    for operator in (bpy.ops.rbsim.bake, bpy.ops.rbsim.clear_bake, bpy.ops.rbsim.add_preset):
        with pytest.raises(RuntimeError, match="saved by a newer rbsim"):
            operator()


@pytest.mark.parametrize("matches", [True, False])
def test_an_engine_of_another_build_asks_for_a_restart(tmp_path, monkeypatch, capsys, matches):
    stamp = tmp_path / "engine_version.txt"
    stamp.write_text(rbsim.__version__ + ("\n" if matches else "+other\n"))
    extension.unregister()
    try:
        with monkeypatch.context() as patch:
            patch.setattr(module("rbsim_addon.engine_version"), "STAMP", stamp)
            extension.register()
        assert matches == ("rbsim" in bpy.types.Object.bl_rna.properties)
        assert hasattr(bpy.types, "RBSIM_PT_notice") != matches
        assert ("Restart Blender" in capsys.readouterr().err) != matches
    finally:
        extension.unregister()
        extension.register()
