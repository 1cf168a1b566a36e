"""Meshes that an armature, shape keys or modifiers deform, as colliders."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

import rbsim

from ..blender.owners import name_of
from ..rig.rig import ReadRig
from ..scene import deforming, hierarchy, skeleton
from ..shapes.colliders import with_typed_mass
from ..shapes.skins import Skin

# In metres: vertices that move less stand still.
_STILL = 1e-6


def add_deformations(rig: ReadRig) -> None:
    """Give the Spec those that it can follow, and note them in the rig's `followed`."""
    for part in sorted(filter(deforming.is_followed, rig.faces), key=hierarchy.rank):
        deforming.order(rig.timeline.footage, part, rig.units.metres)
        shots, surface = rig.timeline.footage.of(deforming.subject_of(part)), rig.faces[part]
        if any(len(shot) != len(surface.vertices) for shot in shots[4:]):
            continue
        rig.followed.add(part)
        name, triangles = hierarchy.body_of(part).name_full, surface.triangles
        if (armature := part.find_armature()) and (limbs := skeleton.bodies_in(armature)):
            # What they move collides as they do.
            triangles = triangles[~_is_simulated(rig, part, armature)[triangles].any(axis=1)]
            for limb in limbs:
                rig.spec.exclude_collision(name, name_of(limb))
        elif all(shot is shots[4] or np.abs(shot - shots[4]).max() < _STILL for shot in shots[4:]):
            continue
        times, keys = rig.timeline.footage.cubics.keys_of([shots[4]] * 4 + shots[4:])
        body = rig.spec.bodies[name]
        shapes = [
            replace(shape, decorative=True) if shape.name == part.name else shape for shape in body.shapes
        ]
        if len(triangles):
            shapes.append(
                rbsim.Mesh(keys[0], triangles, collision="triangles", name=part.name, visible=False)
            )
        rig.spec.replace_body(name, shapes=shapes, **with_typed_mass(body, {}, matters=False))
        if len(triangles):
            rig.spec.add_deformation(name, times, np.array(keys), shape=len(shapes) - 1)


def _is_simulated(rig: ReadRig, part: bpy.types.Object, armature: Any) -> NDArray[np.bool_]:
    """For each vertex, whether bones that are in bodies have most of its weight."""
    skin = Skin.read(part, armature, rig.timeline.depsgraph)
    signs = np.array([1 if skeleton.body_of(bone) else -1 for bone in armature.pose.bones])
    return np.asarray(np.bincount(skin.weighted, skin.weights * signs[skin.bones], len(skin.vertices)) > 0)
