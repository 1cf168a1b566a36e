"""The scene's gravity, and bodies that are spared it, so that a weightless preset can join any scene."""

from __future__ import annotations

import warnings

import numpy as np

import rbsim

from ..blender.units import Array, typed_vector
from ..rig.rig import ReadRig, Rig
from ..scene import hierarchy


def read(rig: ReadRig) -> None:
    gravity = _of_scene(rig)
    carried: dict[str | None, bool] = {None: False}
    for name, body in rig.spec.bodies.items():
        carried[name] = carried[body.parent] or not isinstance(body.joint, rbsim.Fixed)
    owners = rig.objects | rig.bones
    moving = [name for name in owners if carried[name]]
    weightless = [name for name in moving if not owners[name].rbsim.use_gravity]
    if weightless and weightless == moving:
        gravity = np.zeros(3)
    rig.spec.gravity = tuple(gravity.tolist())
    for name in weightless if gravity.any() else ():
        rig.spec.add_force(name, -rbsim.mass_properties(rig.spec.bodies[name]).mass * gravity)


def write(rig: Rig) -> None:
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
        message = f"{rig.spec.name} is made for a gravity of {rig.spec.gravity} m/s². {outcome}"
        warnings.warn(rbsim.ModelWarning(message), stacklevel=2)


def _of_scene(rig: Rig) -> Array:
    return typed_vector(rig.scene.gravity) if rig.scene.use_gravity else np.zeros(3)
