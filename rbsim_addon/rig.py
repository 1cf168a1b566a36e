"""What ties a Spec to the objects that show it."""

from __future__ import annotations

from dataclasses import dataclass

import bpy

import rbsim

from .units import Units


@dataclass(frozen=True)
class Rig:
    """`objects` holds each body's object under the body's name in `spec`, in the same order."""

    scene: bpy.types.Scene
    units: Units
    spec: rbsim.Spec
    objects: dict[str, bpy.types.Object]
