"""Reading illustrations back from the scene as it plays."""

import bpy
import numpy as np
from scenery import world_at


def illustrate(*switches):
    settings = bpy.context.scene.rbsim.overlay
    for name in switches:
        setattr(settings, name, True)
    assert bpy.ops.rbsim.make_illustrations() == {"FINISHED"}


def points_of(name, frame):
    """The vertices of an object as it renders, in the world."""
    obj = bpy.data.objects[name]
    world = world_at(obj, frame)
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    return np.reshape([vertex.co for vertex in mesh.vertices], (-1, 3)) @ world[:3, :3].T + world[:3, 3]


def ends_of(name, frame):
    """An arrow's tail and tip."""
    return points_of(name, frame)[[0, -1]]


def value_of(name, frame):
    tail, tip = ends_of(name, frame)
    return (tip - tail) * bpy.data.objects[name]["value_per_length"]


def tip_of(trail, frame):
    return points_of(trail, frame)[-8:].mean(axis=0)
