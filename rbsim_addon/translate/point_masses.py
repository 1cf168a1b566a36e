"""A body with a typed mass and no shape, such as an Empty, is a point. A point cannot spin."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import messages

RADIUS = 0.01


def inertia_for(obj: bpy.types.Object, joint: rbsim.Joint, matter: dict[str, Any]) -> dict[str, Any]:
    """A small ball's inertia, as a keyword of `Spec.add_body`, if a point mass can spin on the spot.

    It is for a shapeless body that carries no other.
    """
    if not matter.get("mass") or "inertia" in matter:
        return {}
    if isinstance(joint, rbsim.Revolute):
        arm = np.cross(joint.axis, matter.get("center_of_mass", np.zeros(3)) - joint.anchor)
        spins = bool(np.linalg.norm(arm) < 1e-9)
    else:
        spins = isinstance(joint, rbsim.Free | rbsim.Spherical | rbsim.Planar)
    if not spins:
        return {}
    messages.warn(
        obj,
        f"has a mass but no shape, so it turns like a solid ball of radius {RADIUS:g} m. "
        "Parent a mesh to it, or type its inertia.",
    )
    return {"inertia": [0.4 * matter["mass"] * RADIUS**2] * 3}
