"""Secondary motion: a tail, hair or an earring that swings from what carries it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import messages
from ..blender.units import Units
from ..scene import extents, growth, keyability
from ..translate.read_scene import read_body_alone
from .ragdoll import make_ragdoll

# In seconds.
PREROLL = 3.0
# Of critical damping: for an object, which has only its weight to bring it back.
DAMPING = 0.2
# Of its size: an origin this near to its centre of mass is no point to hang it from.
_CENTRAL = 0.2


def add_to_bones(
    context: bpy.types.Context, armature: bpy.types.Object, bones: list[Any], strength: float, loops: bool
) -> None:
    if not bones:
        raise messages.refusal(
            armature, "has no bones selected. Select those of the tail or hair in Pose Mode."
        )
    made = make_ragdoll(context, armature, bones, None, strength, pins_root=False, is_attached=True)
    # On a ragdoll, the armature's Physics says when the figure goes limp. The tail swings before and after that too.
    is_ragdoll = any(
        bone.rbsim.enabled and not bone.rbsim.preroll and bone not in made for bone in armature.pose.bones
    )
    for bone in made:
        _lead_in(context, bone.rbsim, loops)
        if is_ragdoll:
            bone.rbsim.use_own_physics = True


def add_to_objects(context: bpy.types.Context, objects: Sequence[bpy.types.Object], loops: bool) -> None:
    """Each hangs from its origin or, if that is in its middle, from its top."""
    for obj in objects:
        keyability.check_editable(obj)
        if obj.pose:
            raise messages.refusal(obj, "is an armature. Select the bones of its tail or hair in Pose Mode.")
        if obj.parent is None:
            raise messages.refusal(obj, "hangs from nothing. Parent it to what carries it, such as a bone.")
    units = Units.of(context.scene)
    for obj in objects:
        obj.rbsim.enabled = True
    for obj in objects:
        body = read_body_alone(context, obj)
        matter, corners = rbsim.mass_properties(body), extents.corners(body)[1:]
        center, anchor = matter.center_of_mass, np.zeros(3)
        if len(corners) and np.linalg.norm(center) < _CENTRAL * extents.size(body):
            up = np.array(obj.matrix_world.to_quaternion().to_matrix())[2]
            anchor = center + up * ((corners - center) @ up).max()
        arm = float(np.linalg.norm(center - anchor))
        inertia = matter.mass * arm**2 + max(matter.principal_moments)
        settings = obj.rbsim
        settings.joint, settings.anchor = "SPHERICAL", anchor / (units.metres * growth.of(obj))
        settings.joint_damping = 2 * DAMPING * math.sqrt(inertia * matter.mass * 9.81 * arm)
        _lead_in(context, settings, loops)
        obj.update_tag()


def _lead_in(context: bpy.types.Context, settings: Any, loops: bool) -> None:
    settings.preroll, settings.use_loop = round(PREROLL * Units.of(context.scene).fps), loops
