"""Glue between the bodies of one group, and to the Fixed bodies that they touch."""

from __future__ import annotations

from collections import defaultdict

import bpy

from ..blender import messages
from ..blender.units import typed
from ..properties.breaking import RBSIM_PG_glue
from ..rig.rig import BuiltRig, ReadRig
from ..scene import hierarchy
from .feature import Feature, Group, Order


def read(rig: ReadRig) -> None:
    groups = defaultdict(list)
    for name, obj in rig.having("glue"):
        if obj.rbsim.glue.group:
            groups[obj.rbsim.glue.group].append(name)
    for names in groups.values():
        first, *others = (rig.bodies[name].owner for name in names)
        strength, to_fixed = first.rbsim.glue.strength, first.rbsim.glue.to_fixed
        if odd := next((obj for obj in others if obj.rbsim.glue.strength != strength), None):
            raise messages.refusal(
                odd,
                f"has another glue strength than {first.name!r} in its group. Type it again, which sets all.",
            )
        fixed = _fixed_bodies(rig) if to_fixed else []
        if len({*names, *fixed}) > 1:
            rig.spec.add_glue(names, strength=typed(strength), to=fixed)
        else:
            messages.warn(first, "is glued to nothing. Give other bodies the same glue group.")


def _fixed_bodies(rig: ReadRig) -> list[str]:
    """Those of instanced collections too."""
    return [
        name
        for name, body in rig.spec.bodies.items()
        if body.collides
        and body.shapes
        and (name not in rig.bodies or hierarchy.is_fixed(rig.bodies[name].owner))
    ]


def new_group(scene: bpy.types.Scene, name: str) -> str:
    """A name like this that no group in the scene has."""
    taken = {obj.rbsim.glue.group for obj in scene.objects}
    return next(
        own
        for count in range(len(taken) + 1)
        if (own := f"{name} {count + 1}" if count else name) not in taken
    )


def join(obj: bpy.types.Object, group: str, strength: float, to_fixed: bool = True) -> None:
    # The group goes last, or each would pass its strength on to all the others.
    glue = obj.rbsim.glue
    glue.group, glue.strength, glue.to_fixed, glue.group = "", strength, to_fixed, group


def write(rig: BuiltRig) -> None:
    for glue in rig.spec.glues:
        group = new_group(rig.scene, rig.spec.name)
        moving = (name for name in glue.to if not hierarchy.is_fixed(rig.objects[name]))
        for obj in (rig.objects[name] for name in (*glue.bodies, *moving)):
            if obj.rbsim.glue.group:
                messages.warn(obj, "is in two glues, and the panels hold one. It has the later.")
            join(obj, group, glue.strength, bool(glue.to))


FEATURE = Feature(
    order=Order.LINKS,
    read=read,
    write=write,
    settings=(Group("glue", "Glue", RBSIM_PG_glue, copied_with="COLLISION"),),
    on_bones=False,
)
