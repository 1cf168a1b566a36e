"""`scene.rbsim.overlay`."""

from typing import Any

import bpy

from .fields import flag, number

# Those that show a run, and those that show the bodies' shapes or what follows from them.
OF_RUN = ("paths", "contacts", "ellipsoid")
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
    ellipsoid: _switch("Inertia Ellipsoid", "With its polhode, and the invariable plane that it rolls on")
    contacts: _switch("Contact Points", "Where bodies press on one another")

    weight: _switch("Weight", "The pull of gravity on each body")
    joint_force: _switch("Joint Force", "What each body gets from its parent, at its joint")
    contact_force: _switch("Contact Force", "What each body gets from each that presses on it")
    thrust: _switch("Thrust", "The push of each rotor and thruster", True)
    other_force: _switch(
        "Other Forces", "The sum of the rest: springs, steady forces, air, fields, and bodies that hang on it"
    )
    velocity: _switch("Velocity", "Of each centre of mass")
    torque: _switch(
        "Torque", "The sum of all on each body about its centre of mass, which changes its angular momentum"
    )
    angular_velocity: _switch("Angular Velocity", "Along the axis about which each body turns")
    angular_momentum: _switch("Angular Momentum", "Of each body about its centre of mass")
    labels: _switch("Labels", "Give the arrows that render their names and values", True)
