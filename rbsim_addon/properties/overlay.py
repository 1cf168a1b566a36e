"""`scene.rbsim.overlay`."""

from typing import Any

import bpy

from .fields import flag, number

# Those that show a run, and those that show the bodies' shapes or what follows from them.
OF_RUN = ("paths", "angular_momentum", "thrust", "contacts")
OF_MATTER = ("centers", "principal_axes", "colliders")


def _redraw(settings: bpy.types.PropertyGroup, _: bpy.types.Context) -> None:
    settings.id_data.update_tag()


def _switch(name: str, description: str, default: bool = False) -> Any:
    return flag(name, description, default, update=_redraw)


class RBSIM_PG_overlay(bpy.types.PropertyGroup):
    enabled: _switch("Overlays", "Draw the physics over the viewport", True)
    only_selected: _switch("Selected Only", "Draw only for the bodies that are selected")
    size: number("Size", "Scales the marks and arrows", 1, min=0.01, soft_max=10, update=_redraw)

    joints: _switch("Joints", "The axis of each joint, and the range between its limits", True)
    links: _switch("Springs and Loops", "Springs as coils, and where loops are closed", True)
    centers: _switch("Centres of Mass", "Where each body balances")
    principal_axes: _switch("Principal Axes", "Red has the least moment of inertia, and blue the greatest")
    colliders: _switch("Collision Shapes", "What each body collides as")
    paths: _switch("Paths", "The way that each centre of mass takes", True)
    angular_momentum: _switch("Angular Momentum", "Of each body about its centre of mass, all to one scale")
    thrust: _switch("Thrust", "The push of each rotor", True)
    contacts: _switch("Contact Points", "Where bodies press on one another")
