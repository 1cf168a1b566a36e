"""The scene's gravity. A weightless Spec has its bodies spared it, so that it can join any scene.

A planet takes its place.
"""

from __future__ import annotations

import numpy as np

from ..blender import messages
from ..blender.units import Array, typed_vector
from ..rig.rig import BuiltRig, ReadRig, Rig
from ..scene import hierarchy
from .feature import Feature, Order


def read(rig: ReadRig) -> None:
    """Give the Spec the scene's gravity, or none if all that moves is spared it: the reverse of `write`."""
    spec, carried = rig.spec, set()
    if spec.planets:
        return
    for name, body in spec.bodies.items():
        if body.parent in carried or body.joint.nq:
            carried.add(name)
    scales = [spec.bodies[name].gravity_scale for name in rig.bodies if name in carried]
    is_weightless = scales and not any(scales)
    spec.gravity = (0.0, 0.0, 0.0) if is_weightless else tuple(_of_scene(rig).tolist())
    for name in rig.bodies if is_weightless else ():
        spec.replace_body(name, gravity_scale=1.0)


def write(rig: BuiltRig) -> None:
    if rig.spec.planets:
        return
    wanted, ours = np.array(rig.spec.gravity), set(rig.objects.values())
    if not wanted.any():
        for obj in ours:
            obj.rbsim.use_gravity = False
    elif not np.allclose(wanted, _of_scene(rig)):
        if any(hierarchy.moves(obj) and obj not in ours for obj in rig.scene.objects):
            outcome = "The scene has other bodies, so its own gravity stays."
        else:
            rig.scene.use_gravity, rig.scene.gravity = True, wanted.tolist()
            outcome = "The scene's gravity is now set to that."
        messages.warn_of_scene(f"{rig.spec.name} is made for a gravity of {rig.spec.gravity} m/s². {outcome}")


def _of_scene(rig: Rig) -> Array:
    return typed_vector(rig.scene.gravity) if rig.scene.use_gravity else np.zeros(3)


FEATURE = Feature(order=Order.LAST, read=read, write=write, decides_hover=True)
