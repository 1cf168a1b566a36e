"""Building scenes as a user would, and looking at what Blender makes of them."""

import bpy
import numpy as np
from checkout import module
from mathutils import Vector

import rbsim
from rbsim.rotations import Rotation

curves = module("rbsim_addon.blender.fcurves")
CUBE = np.array(list(np.ndindex(2, 2, 2))) - 0.5
CUBE_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


def add(name, data=None, **attributes):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    for attribute, value in attributes.items():
        setattr(obj, attribute, value)
    return obj


def add_mesh(name, vertices, faces, **attributes):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.asarray(vertices).tolist(), [], faces)
    return add(name, mesh, **attributes)


def add_box(name="Box", size=(0.3, 0.2, 0.1), center=(0, 0, 0), **attributes):
    return add_mesh(name, CUBE * size + center, CUBE_FACES, **attributes)


def add_primitive(kind, **options):
    """One of those in Blender's Add menu."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    return bpy.context.object


def make_body(obj, **settings):
    obj.rbsim.enabled = True
    for name, value in settings.items():
        setattr(obj.rbsim, name, value)
    return obj


def add_tumbler(name="Tumbler", **attributes):
    """A thrown, spinning brick whose centre is off its origin."""
    brick = add_box(name, center=(0.1, 0.05, -0.02), **attributes)
    return make_body(brick, velocity=(1, 0.5, 4), angular_velocity=(2, 7, 1), collides=False)


def read_spec():
    return module("rbsim_addon.translate.read_scene").read_scene(bpy.context).spec


def mass_of(obj):
    return rbsim.mass_properties(read_spec().bodies[obj.name])


def bake():
    assert bpy.ops.rbsim.bake() == {"FINISHED"}


def warnings_shown():
    return " ".join(warning.text for warning in bpy.context.scene.rbsim.result.warnings)


def world_at(obj, frame):
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    return np.array(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world)


def corners_at(obj, frame):
    """Where the vertices of a mesh are in the world."""
    world = world_at(obj, frame)
    return np.array([vertex.co for vertex in obj.data.vertices]) @ world[:3, :3].T + world[:3, 3]


def assert_follows(run, name, obj, per_frame=1, tolerance=1e-4, metres=1.0):
    assert_all_follow(run, {name: obj}, per_frame, tolerance, metres)


def assert_all_follow(run, objects, per_frame=1, tolerance=1e-4, metres=1.0):
    """Each object moves rigidly from its first pose, as the run's body of that name does, at every sample."""
    shown = []
    for frame in bpy.context.scene.frame_start + np.arange(len(run.time)) / per_frame:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        shown.append([np.array(obj.evaluated_get(depsgraph).matrix_world) for obj in objects.values()])
    for (name, obj), worlds in zip(objects.items(), np.swapaxes(shown, 0, 1), strict=True):
        poses, start = np.tile(np.eye(4), (len(run.time), 1, 1)), worlds[0]
        poses[:, :3, :3] = Rotation(run.orientation(name)).as_matrix()
        poses[:, :3, 3] = run.position(name) / metres
        np.testing.assert_allclose(start[:3, 3], poses[0, :3, 3], atol=tolerance / metres)
        remainder, sizes = np.linalg.inv(poses[0]) @ start, np.linalg.norm(start[:3, :3], axis=0)
        misses = np.abs((worlds - poses @ remainder)[:, :3] / [*sizes, 1 / metres]).max(axis=(1, 2))
        assert misses.max() < tolerance, f"{obj.name} at sample {misses.argmax()}"


def bake_and_compare(*objects, per_frame=1, tolerance=1e-4):
    """Bake, and check that each object starts where it stood and follows the engine's own run."""
    scene, spec = bpy.context.scene, read_spec()
    before = [world_at(obj, scene.frame_start) for obj in objects]
    bake()
    run = rbsim.simulate(spec.compile(), spec.duration, fps=scene.render.fps * per_frame)
    for obj, start in zip(objects, before, strict=True):
        np.testing.assert_allclose(world_at(obj, scene.frame_start), start, atol=1e-5 * np.abs(start).max())
        assert_follows(run, obj.name, obj, per_frame, tolerance)
    return run


def snapshot(obj):
    """All that a bake might disturb, as plain values."""
    channels = module("rbsim_addon.blender.transform_channels").PATHS
    action = curves.action_of(obj)
    return {
        "channels": {path: tuple(getattr(obj, path)) for path in channels},
        "mode": obj.rotation_mode,
        "inverse": np.array(obj.matrix_parent_inverse).tolist(),
        "action": action and action.name,
        "curves": [
            (
                curve.data_path,
                curve.array_index,
                curve.group and curve.group.name,
                curve.extrapolation,
                [modifier.type for modifier in curve.modifiers],
                [(*key.co, *key.handle_left, key.interpolation) for key in curve.keyframe_points],
            )
            for curve in curves.curves_of(obj)
        ],
    }


def key(obj, path, **values_by_frame):
    """key(obj, "location", f1=(0, 0, 0), f10=(1, 0, 0))"""
    for frame, value in values_by_frame.items():
        setattr(obj, path, Vector(value))
        obj.keyframe_insert(path, frame=int(frame[1:]))


def select(*objects):
    """Select just these, and make the last active."""
    view_layer = bpy.context.view_layer
    view_layer.update()
    for obj in view_layer.objects:
        obj.select_set(obj in objects)
    view_layer.objects.active = objects[-1]


def push_down(obj):
    animation = obj.animation_data
    action = animation.action
    strip = animation.nla_tracks.new().strips.new(action.name, int(action.frame_range[0]), action)
    animation.action = None
    return strip


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.context.scene


def add_collection(name, *objects, into=None):
    """Move the objects to a new collection. It is in no scene unless it goes `into` one."""
    collection = bpy.data.collections.new(name)
    for obj in objects:
        for old in obj.users_collection:
            old.objects.unlink(obj)
        collection.objects.link(obj)
    if into:
        into.children.link(collection)
    return collection
