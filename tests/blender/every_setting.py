"""Make the .blend that later releases must open and bake alike. Run it with bpy 4.5 when the format's version rises.

Its first scene is baked. In its second, every setting differs from its default. A third has a lesson.
A text lists what they hold.
"""

import json
import shutil
import tempfile
from pathlib import Path

import bpy
from armatures import add_armature, add_humanoid
from checkout import extension, module
from scenery import add, add_box, add_tumbler, bake, key, make_body

FOLDER = Path(__file__).with_name("data")
PRESETS = ("GYROSCOPE", "REACTION_WHEELS", "QUADCOPTER", "HELICOPTER", "FOUR_BAR", "CART_POLE")
RESULTS = ("rna_type", "name", "backup", "size", "spare", "output", "result", "format_version")


def stored_settings(group, prefix):
    """The data path and value of each, with objects by their names."""
    fields, stored = group.bl_rna.properties, set(group.keys()) - set(RESULTS)
    for name in sorted(stored):
        value = getattr(group, name)
        if fields[name].type == "COLLECTION":
            for index, entry in enumerate(value):
                yield from stored_settings(entry, f"{prefix}.{name}[{index}]")
        elif isinstance(value, bpy.types.PropertyGroup):
            yield from stored_settings(value, f"{prefix}.{name}")
        else:
            yield f"{prefix}.{name}", plain(value)


def plain(value):
    if isinstance(value, bpy.types.ID):
        return value.name
    if isinstance(value, set):
        return sorted(value)
    return value if value is None or isinstance(value, str | int | float) else list(value)


def change_everything(group, other):
    for name, field in group.bl_rna.properties.items():
        value = getattr(group, name)
        if name in RESULTS:
            continue
        if field.type == "COLLECTION":
            change_everything(value.add(), other)
        elif isinstance(value, bpy.types.PropertyGroup):
            change_everything(value, other)
        elif field.is_readonly:
            continue
        elif field.type == "POINTER":
            setattr(group, name, other if field.fixed_type.identifier == "Object" else None)
        elif field.type == "ENUM":
            last = field.enum_items[-1].identifier
            setattr(group, name, {last} if field.is_enum_flag else last)
        elif field.type == "STRING":
            setattr(group, name, f"a {name}")
        else:
            change = {"BOOLEAN": lambda old: not old, "INT": lambda old: old + 1}.get(
                field.type, lambda old: old / 2 + 0.125
            )
            setattr(group, name, [change(part) for part in value] if field.is_array else change(value))


def build_baked_scene(scene):
    for place, preset in enumerate(PRESETS):
        scene.cursor.location = (30 * place, 30, 0)
        bpy.ops.rbsim.add_preset(preset=preset)
    scene.frame_end, scene.rbsim.slow_motion, scene.rbsim.wind.velocity, scene.rbsim.wind.gusts = (
        9,
        1.5,
        (2, 0, 0),
        1,
    )
    kite, hook = add_tumbler("Kite", location=(0, 0, 5)), add("Hook")
    key(hook, "location", f1=(0, 0, 6), f9=(1, 0, 6))
    kite.rbsim.springs.add().other, kite.rbsim.forces.add().force = hook, (5, 0, 0)
    kite.rbsim.drags.add()
    joints = {
        "PRISMATIC": {"lower_limit": -0.1},
        "HELICAL": {"joint_friction": 0.01},
        "PLANAR": {"axis": (1, 0, 0)},
    }
    joints["SPHERICAL"] = {"cone": 0.2, "twist": (-0.1, 0.1), "angular_velocity": (1, 2, 3)}
    for place, (joint, settings) in enumerate(joints.items()):
        make_body(add_box(joint.title(), location=(3 + place, 0, 5)), joint=joint, **settings)
    thrown = make_body(add_box("Thrown"), use_animation=True, handover_frame=4, collides=False)
    key(thrown, "location", f1=(0, 2, 0), f8=(1, 2, 1))
    make_body(add_box("Floor", (2, 2, 0.1), location=(0, -5, 0)), joint="FIXED")
    make_body(add_box("Puck", location=(0, -5, 0.1)), velocity=(1, 0, 0), friction=0.2, collision="HULL")
    head = add_humanoid(location=(-5, 0, 0)).pose.bones["head"]
    key(head, "rotation_quaternion", f1=(1, 0, 0, 0), f9=(1, 0.2, 0, 0))
    bpy.ops.rbsim.make_ragdoll(strength=0.5, pin_root=True)
    bake()


def build_lesson():
    first = bpy.context.scene
    scene = bpy.context.window.scene = bpy.data.scenes.new("Lesson")
    scene.frame_end = 9
    bpy.ops.rbsim.add_preset(preset="T_HANDLE")
    bpy.context.view_layer.objects.active = bpy.data.objects["T-handle"]
    bpy.ops.rbsim.trace_point()
    bpy.ops.rbsim.make_lesson()
    bpy.ops.rbsim.make_graph(quantity="energy", title="Mine", place="TOP_LEFT")
    bpy.context.window.scene = first


def make():
    bpy.ops.wm.read_homefile(use_empty=True)
    idle, other = add("Every Setting"), add("Other")
    armature = add_armature([("a", None, (0, 0, 0), (0, 0, 1))], "Every Bone Setting")
    second = bpy.data.scenes.new("Settings")
    for obj in (idle, other, armature):
        second.collection.objects.link(obj)
        bpy.context.scene.collection.objects.unlink(obj)
    build_baked_scene(bpy.context.scene)
    build_lesson()
    for owner in (idle, armature.pose.bones[0], second):
        change_everything(owner.rbsim, other)
    listing = {}
    for kind in ("scenes", "objects"):
        for block in getattr(bpy.data, kind):
            settings = listing[f"{kind}/{block.name}"] = dict(stored_settings(block.rbsim, "rbsim"))
            for bone in block.pose.bones if getattr(block, "pose", None) else ():
                settings.update(stored_settings(bone.rbsim, f"{bone.path_from_id()}.rbsim"))
    bpy.data.texts.new("Settings").write(json.dumps(listing, indent=0))
    FOLDER.mkdir(exist_ok=True)
    path = FOLDER / f"format-{module('rbsim_addon.scene.file_format').VERSION}.blend"
    # A .blend remembers where it was saved.
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(folder) / path.name), compress=True)
        shutil.copy(Path(folder) / path.name, path)


if __name__ == "__main__":
    extension.register()
    make()
    extension.unregister()
