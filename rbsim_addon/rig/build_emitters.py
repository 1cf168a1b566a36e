"""The instances of a Spec, as a mesh of points with a Geometry Nodes modifier."""

from __future__ import annotations

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender.node_trees import TreeBuilder, points_mesh
from ..scene import body_settings
from . import build_objects
from .rig import BuiltRig


def add_emitter(rig: BuiltRig, group: rbsim.Instances) -> None:
    bodies, units = [rig.spec.bodies[name] for name in group.bodies], rig.units
    places = np.array([body.position for body in bodies]) / units.metres
    births = np.ceil(units.frames_at(np.array([body.appears_at for body in bodies])) - 1e-6)
    turns = np.array([body.orientation for body in bodies])
    mesh = points_mesh(group.name, places, turn=("QUATERNION", turns), birth=("FLOAT", births))
    emitter = build_objects.add_frame(rig, group.name, None, (0, 0, 0), Rotation((1, 0, 0, 0)), 1.0, mesh)
    emitter.rbsim.use_instances = True
    body_settings.write_joint(emitter, bodies[0].joint, units)
    body_settings.write_matter(emitter, bodies[0], units)
    # It is in no scene, so it shows only as instances.
    shapes = bpy.data.collections.new(f"{group.name} Shapes")
    for part in build_objects.add_shapes(rig, emitter, bodies[0].shapes):
        part.parent = None
        rig.collection.objects.unlink(part)
        shapes.objects.link(part)
    nodes = TreeBuilder(group.name)
    is_born = nodes.is_born(nodes.attribute("birth", "FLOAT"))
    shape, turn = nodes.add("GeometryNodeCollectionInfo", shapes)[0], nodes.attribute("turn", "QUATERNION")
    shown = nodes.add("GeometryNodeInstanceOnPoints", nodes.geometry, is_born, shape, None, None, turn)[0]
    nodes.finish(shown)
    nodes.put_on(emitter, "Emitter")
