"""How a lesson is filmed: its camera, and the size of arrows that suits it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Vector

from ..baking.recording import Recording
from ..blender.framing import Window
from ..blender.owners import Owner, name_of, owners_of
from ..overlays import generated_objects, riding_camera, vectors
from ..overlays.illustrations import Illustrations
from ..overlays.label_layout import Stage
from . import studio

COLLECTION = "rbsim Lesson Camera"
# The camera rides with a body whose way is so many times its size.
SPECK, SPECK_OF_A_CRAFT = 40, 8
# The longest arrows: in widths of the largest body, and of the way that the bodies go.
LEAST_ARROW, ARROW_OF_WAY = 1.3, 0.22
# Of the picture: what a label needs beyond the tip of an arrow.
LABEL_ROOM = 0.06


class Ride(NamedTuple):
    body: Owner
    turns: bool


def ride_of(scene: bpy.types.Scene, run: Recording) -> Ride | None:
    """That of the scene's camera, if it is a riding one; or with the heaviest body, if all go far together."""
    if asked := scene.camera and scene.camera.get(riding_camera.MARK):
        name, turns = asked["body"], bool(asked["turns"])
    else:
        name, turns = run.bodies[run.masses.argmax()], False
        way = np.ptp(run.centers[:, run.masses.argmax()], axis=0).max()
        if way <= (SPECK_OF_A_CRAFT if len(run.rotors) else SPECK) * _spread(run):
            return None
    return next((Ride(own, turns) for own in owners_of(scene) if name_of(own) == name), None)


def arrow_size(scene: bpy.types.Scene, run: Recording, names: set[str] | None) -> float:
    """What makes arrows stand out of their bodies, and be seen in a picture of the whole motion."""
    if ride_of(scene, run):
        return 1.0
    way = float(np.ptp(run.centers, axis=0).max())
    return max(LEAST_ARROW, ARROW_OF_WAY * way / vectors.full_length(run, names, 1.0))


def add_camera(
    scene: bpy.types.Scene, drawing: Illustrations, towards: Sequence[float] | None, window: Window
) -> None:
    """In place of the last lesson's. Unless it is told, it looks from where the scene's camera did."""
    run = drawing.run
    if ride := ride_of(scene, run):
        reach = _spread(run) if _spread(run) < SPECK_OF_A_CRAFT * run.sizes.max() else 0.0
        made = riding_camera.add(scene, *ride, window=window, least_reach=reach)
    else:
        balls = [
            (studio.bounds(scene), 0.02 * drawing.full),
            (run.centers.reshape(-1, 3), 0.0),
            *drawing.balls,
        ]
        if towards is None:
            room = LABEL_ROOM * bool(drawing.labels)
            window = window[0] + room, window[1] + room, window[2] - room, window[3] - room
        way = riding_camera.way_to_camera(scene) if towards is None else Vector(towards)
        made = [studio.add_camera(scene, balls, way, window)]
    generated_objects.replace(scene, COLLECTION, made)


def stage(scene: bpy.types.Scene, run: Recording, window: Window) -> Stage | None:
    """None if the camera turns, or the user has since chosen or animated one, which may go anywhere."""
    camera, ride = scene.camera, scene.camera.get(riding_camera.MARK)
    is_ours = camera.get(generated_objects.MARK) == COLLECTION and camera.data.type == "PERSP"
    if not is_ours or camera.animation_data or camera.parent or (ride and ride["turns"]):
        return None
    path = run.centers[:, run.bodies == (ride["body"] if ride else "")].sum(axis=1)
    return Stage(
        window, path - run.at(path, scene.frame_current_final) + np.array(camera.matrix_world.translation)
    )


def _spread(run: Recording) -> float:
    """How far the bodies ever reach from the heaviest one."""
    path = run.centers[:, run.masses.argmax(), None]
    return float((np.linalg.norm(run.centers - path, axis=2) + run.sizes).max())
