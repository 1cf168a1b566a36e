"""Principal axes, and the inertia ellipsoid on its invariable plane, as keyed objects."""

from __future__ import annotations

import bpy
import numpy as np

from rbsim.rotations import Rotation

from ..baking.recording import Recording
from ..blender.units import Array
from . import figures, poinsot, solids
from .generated_objects import animate, empty
from .label_layout import Label
from .poinsot import Poinsot
from .screen import Color

# From the least moment of inertia to the greatest.
AXES: dict[str, tuple[str, Color]] = {
    "least_axis": ("Least inertia", (1.0, 0.36, 0.36)),
    "middle_axis": ("Middle", (0.55, 0.92, 0.25)),
    "greatest_axis": ("Greatest", (0.4, 0.6, 1.0)),
}
ELLIPSOID: Color = (0.62, 0.76, 1.0)
POLHODE: Color = (1.0, 0.85, 0.3)
PLANE: Color = (1.0, 0.6, 0.85)
# Of the longest half axis.
WIRE = 0.0035


def make_axes(run: Recording, column: int, reaches: Array) -> tuple[list[bpy.types.Object], list[Label]]:
    """Make three rods that reach so far to either side of a body's centre of mass."""
    name, centers, frames = (
        run.bodies[column],
        run.centers[:, column],
        poinsot.principal_frames(run, column)[1],
    )
    made, labels = [_carrier(f"{name} Principal Axes", run.frames, centers, frames)], []
    for axis, (style, (text, color)) in zip(np.diag(reaches), AXES.items(), strict=True):
        title = f"{name} {style.replace('_', ' ').title()}"
        rod = solids.tubes(
            title, [np.array([-axis, axis])], 2 * WIRE * reaches.max(), solids.glowing_material(color)
        )
        rod.parent, arms = made[0], frames.apply(axis)
        made.append(rod)
        labels.append(Label(title, text, color, centers + arms, arms, np.ones(len(arms), bool)))
    return made, labels


def make_ellipsoid(picture: Poinsot, frames: Array) -> tuple[list[bpy.types.Object], list[Label]]:
    name, wire, radius = picture.name, WIRE * picture.radii[0], picture.plane_radius
    body = _carrier(f"{name} Ellipsoid Axes", frames, picture.centers, picture.frames)
    rings = [ring[:, 0] * picture.radii for ring in np.split(figures.ball(1, 96), 3)]
    on_body = [
        solids.ball(f"{name} Inertia Ellipsoid", picture.radii, solids.glowing_material(ELLIPSOID, 0.1)),
        solids.tubes(
            f"{name} Ellipsoid Rings",
            [np.r_[ring, ring[:1]] for ring in rings],
            0.6 * wire,
            solids.glowing_material(ELLIPSOID),
        ),
        solids.trail(f"{name} Polhode", frames, picture.polhode, 2.2 * wire, POLHODE),
    ]
    plane = solids.lathed(
        f"{name} Invariable Plane", [(radius, 0), (0, 0)], solids.glowing_material(PLANE, 0.14), 96
    )
    turns, rim = solids.turns_along(picture.normals), figures.arc(radius, segments=96)
    animate(plane, frames, {"location": picture.centers + picture.feet, "rotation_quaternion": turns})
    herpolhode = Rotation(turns).inverse().apply(picture.touches - picture.feet)
    on_plane = [
        solids.tubes(
            f"{name} Plane Rim", [np.r_[rim[:, 0], rim[:1, 0]]], wire, solids.glowing_material(PLANE)
        ),
        solids.trail(f"{name} Herpolhode", frames, herpolhode, wire, PLANE),
    ]
    for holder, held in ((body, on_body), (plane, on_plane)):
        for obj in held:
            obj.parent = holder
    touch = solids.ball(f"{name} Point of Contact", 7 * wire, solids.glowing_material(POLHODE))
    animate(touch, frames, {"location": picture.centers + picture.touches})
    upwards = (0, 0, 1) - picture.normals * picture.normals[:, 2:] + (1e-3, 0, 0)
    upwards *= radius / np.linalg.norm(upwards, axis=1, keepdims=True)
    top, always = picture.centers + picture.feet + upwards, np.ones(len(frames), bool)
    return [body, *on_body, plane, *on_plane, touch], [
        Label(f"{name} Invariable Plane", "Invariable plane", PLANE, top, upwards, always)
    ]


def _carrier(name: str, frames: Array, centers: Array, turns: Rotation) -> bpy.types.Object:
    carrier, rows = empty(name), turns.as_quaternion()
    # Each on the side of the one before.
    flips = np.cumprod(np.where((rows[1:] * rows[:-1]).sum(axis=1) < 0, -1, 1))
    animate(carrier, frames, {"location": centers, "rotation_quaternion": rows * np.r_[1, flips][:, None]})
    return carrier
