"""Every panel is drawn into one of Blender's own layouts."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import bpy
from armatures import add_armature
from checkout import ROOT
from scenery import add, add_box, add_tumbler, bake, make_body

import rbsim

LISTS = ("forces", "springs", "drags", "loops", "couplings", "feedbacks", "wheels", "waypoints", "exclusions")
LISTS += ("goals", "fins", "force_laws")
# Too small for Blender's fields, which show them as thrust, torque and grams instead.
NOT_SHOWN = {f"RBSIM_PG_rotor.{name}" for name in ("thrust_coefficient", "torque_coefficient", "inertia")}


def test_every_setting_and_result_has_a_place_in_the_panels_and_each_setting_a_tooltip(scene, tmp_path):
    bpy.ops.rbsim.add_preset(preset="REACTION_WHEELS", reaction_wheels_max_speed=10)
    bpy.data.objects["Wheel Z"].rbsim.speed, scene.rbsim.conserve = 10, True
    scene.use_gravity, body = False, add_tumbler()
    body.rbsim.joint, body.rbsim.motor.enabled, body.rbsim.use_reactions = "REVOLUTE", True, True
    fan = add("Fan", parent=body)
    fan.rbsim.rotor.enabled = body.rbsim.thruster.enabled = True
    make_body(add_box("Wall", location=(5, 0, 0)), joint="FIXED")
    make_body(add_box("Brick", location=(5, 0, 0.2)), velocity=(0, 0, -1))
    bake()
    for name in LISTS:
        getattr(body.rbsim, name).add()
    bpy.context.view_layer.objects.active = body
    body.rbsim.springs[0].use_other = True
    body.rbsim.joint_stiffness, body.rbsim.glue.group, body.rbsim.mesh_source = 1, "Wall", "BASE"
    armature = add_armature([("Bone", None, (0, 0, 0), (0, 0, 1))])
    bone = make_body(armature.pose.bones[0], joint="REVOLUTE")
    armature.data.bones.active = bone.bone
    for name in ("springs", "loops", "couplings", "exclusions"):
        getattr(body.rbsim, name).add().other = armature
    body.rbsim.feedbacks[0].source = body
    watching = body.rbsim.feedbacks.add()
    watching.source, watching.source_bone = armature, bone.name
    for name in set(LISTS) - {"wheels", "waypoints"}:
        getattr(bone.rbsim, name).add()
    bpy.context.view_layer.objects.active = body
    blend, report = tmp_path / "scene.blend", tmp_path / "report.json"
    bpy.ops.wm.save_as_mainfile(filepath=str(blend))
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("draw_sidebar.py"), blend, body.name, report],
        env={**os.environ, "PYTHONPATH": str(Path(rbsim.__file__).parents[1]), "PYTHONUNBUFFERED": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    output = "\n".join(line for line in (done.stdout + done.stderr).splitlines() if "icon" not in line)
    assert done.returncode == 0, output
    assert not re.search("not found|unknown", output)
    shown, of_bone, tips = json.loads(report.read_text()).values()
    assert set(tips) - set(re.findall(r"'rna': '(\w+\.\w+)", shown)) == NOT_SHOWN
    for group in ("motor", "feedback", "force", "spring", "drag", "loop", "coupling", "exclusion", "goal"):
        assert f"RBSIM_PG_{group}." in of_bone
    assert "key_setting" in of_bone
    own = ("use_own_physics", "hangs_from", "strength", "use_skin", "radius", "use_tip", "axis", "friction")
    assert [name for name in own if f"RBSIM_PG_bone.{name}" not in of_bone] == []
    assert [name for name, tip in tips.items() if not tip] == []
    results = ("saturated", "Drift removed", "Baked effort", "Baked thrust", "'Torque'", "Export CSV")
    results += ("Thrust/weight", "Hover speed", "too heavy to hover", "Collides as: Box", "Export Impacts")
    results += ("Baked power", "Propellant left", "Add Flame", "Add Disc")
    assert [words for words in results if words not in shown] == []


def test_every_preset_has_one_group_a_thumbnail_and_a_picture_in_the_gallery():
    functions = [name for name in rbsim.presets.__all__ if name.islower() and name != "parameters"]
    assert sorted(name for names in rbsim.presets.GROUPS.values() for name in names) == sorted(functions)
    page = (ROOT / "docs/gallery.md").read_text(encoding="utf-8")
    for name in functions:
        assert bpy.data.images.load(str(ROOT / f"panels/thumbnails/{name}.jpg")).size[:] == (128, 128)
        assert f"images/gallery/{name}.jpg" in page and (ROOT / f"docs/images/gallery/{name}.jpg").is_file()
