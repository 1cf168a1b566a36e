"""Where a body with no parent stood in the Spec that it was built from. That tells how far it has been moved since."""

from __future__ import annotations

import bpy
import numpy as np

import rbsim

from ..blender.owners import Owner
from ..blender.units import Array

_KEY = "_rbsim_home"


def note(obj: bpy.types.Object, body: rbsim.Body) -> None:
    if body.parent is None:
        obj[_KEY] = [float(part) for part in (*body.position, *body.orientation)]


def of(owner: Owner) -> Array | None:
    """Its position in metres and its quaternion, unless it was made by hand."""
    return None if (home := owner.get(_KEY)) is None else np.array(home[:])
