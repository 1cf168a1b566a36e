"""How much of an owner's motion is the simulation's, and how much its own animation's."""

from __future__ import annotations

from ..blender import fcurves
from ..blender.owners import Owner, path_in
from . import hierarchy

PATH = "rbsim.physics"


def setters(owner: Owner) -> list[Owner]:
    """Of it and its armature, those whose Physics is not just 1."""
    obj = fcurves.animated_by(owner)
    is_alone = owner == obj or owner.rbsim.use_own_physics
    return [
        each
        for each in ([owner] if is_alone else [owner, obj])
        if each.rbsim.physics < 1 or fcurves.animating(obj, path_in(each, PATH))
    ]


def is_shared(owner: Owner) -> bool:
    """Whether a bake keys it, and yet it follows its animation at some time."""
    return bool((owner.rbsim.use_animation or setters(owner)) and hierarchy.moves(owner))
