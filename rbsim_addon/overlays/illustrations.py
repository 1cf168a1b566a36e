"""What the overlays show, as plain objects that render."""

from __future__ import annotations

from collections.abc import Sequence

import bpy
import numpy as np

import rbsim

from ..baking import recording
from ..baking.recording import Recording
from ..blender.units import Array
from . import arrows, cords, generated_objects, labels, poinsot, solids, traces, tumbling, vectors
from .drawing import STYLES
from .fixed_figures import FixedFigures, fixed_figures_of
from .label_layout import Label, Stage
from .poinsot import Poinsot
from .screen import Color
from .vectors import Vectors

COLLECTION = "rbsim Arrows and Trails"
# Of its body's size.
TRAIL_RADIUS = 0.02
# Of a body's size: how far its principal axes reach.
AXIS_REACH = 1.3
TRACED: Color = (0.55, 1.0, 0.85)


class Illustrations:
    """Gathers objects for a bake. Labels are made last, when the camera stands and all are known."""

    def __init__(
        self, scene: bpy.types.Scene, run: Recording, names: set[str] | None, size: float = 1.0
    ) -> None:
        """It is for the bodies of those names, or for all. `size` scales arrows and trails beyond the overlay's."""
        self.scene, self.run, self.size = scene, run, size * scene.rbsim.overlay.size
        # The length of a long arrow, which sets how thick and large all else is.
        self.full = vectors.full_length(run, names, self.size)
        self.objects: list[bpy.types.Object] = []
        self.labels: list[Label] = []
        # The centres and radii of what a camera should see besides the bodies.
        self.balls: list[tuple[Array, float]] = []

    def add(self, objects: Sequence[bpy.types.Object], own_labels: Sequence[Label] = ()) -> None:
        self.objects += objects
        self.labels += own_labels

    def add_arrows(self, *kinds: Vectors) -> None:
        for own in kinds:
            self.add(*arrows.make(own, self.run.frames, self.full))
            # A load's peaks may leave the picture.
            is_usual = np.linalg.norm(own.spans, axis=2) < 1.5 * self.full
            self.balls.append(((own.tails + own.spans)[is_usual], 0.1 * self.full))

    def move_label(self, text: str, away: Array, points: Array | None = None) -> None:
        self.labels = [
            own._replace(away=away, points=own.points if points is None else points)
            if own.text == text
            else own
            for own in self.labels
        ]

    def add_ellipsoid(self, picture: Poinsot, has_label: bool) -> None:
        made, own = tumbling.make_ellipsoid(picture, self.run.frames)
        self.add(made, own if has_label else ())
        self.balls.append((picture.centers, picture.radii[0]))

    def add_trail(
        self, name: str, path: Array, radius: float, color: Color, frames: Array | None = None
    ) -> None:
        """Add none for what stays where it is."""
        if np.ptp(path, axis=0).max() > radius:
            self.add(
                [
                    solids.trail(
                        f"{name} Trail", self.run.frames if frames is None else frames, path, radius, color
                    )
                ]
            )

    def add_as_switched(self, fixed: FixedFigures) -> None:
        """Add what the overlays' switches ask for, and the trails of marked points."""
        run, settings = self.run, self.scene.rbsim.overlay
        bodies, size = vectors.chosen(run.bodies, fixed.names), settings.size
        shown = vectors.shown(
            run, [name for name in vectors.KINDS if getattr(settings, name)], fixed.names, self.size
        )
        pictures = poinsot.of(run, bodies, size) if settings.ellipsoid else []
        for column in bodies if settings.principal_axes else ():
            made, own = tumbling.make_axes(run, column, np.full(3, AXIS_REACH * size * run.sizes[column]))
            self.add(made, own if column == bodies[0] else ())
        for picture in pictures:
            self.add_ellipsoid(picture, picture is pictures[0])
        self.add_arrows(*shown.values())
        for column in bodies if settings.paths else ():
            radius = TRAIL_RADIUS * run.sizes[column] * self.size
            self.add_trail(run.bodies[column], run.centers[:, column], radius, STYLES["paths"][0])
        self.add_cords_and_traces(fixed)

    def add_cords_and_traces(self, fixed: FixedFigures) -> None:
        for link in fixed.links:
            self.add(cords.make(link))
            self.balls.append((cords.ends_of(link), link.radius))
        if marks := traces.marks_in(self.scene):
            radius = TRAIL_RADIUS * float(np.median(self.run.sizes)) * self.scene.rbsim.overlay.size / 2
            frames, places = traces.paths(self.scene, marks, radius)
            for column, mark in enumerate(marks):
                self.add_trail(mark.name, places[:, column], radius, TRACED, frames)

    def finish(self, stage: Stage | None = None) -> None:
        """Put it all in the scene, in place of what was made before."""
        wanted = self.labels if self.scene.rbsim.overlay.labels else []
        texts = labels.make(self.scene, wanted, self.run.frames, self.full, stage)
        generated_objects.replace(self.scene, COLLECTION, self.objects + texts)


def add_illustrations(context: bpy.types.Context) -> int:
    """Make what the overlays show, in place of the last ones, and say how many objects that is."""
    scene, run, fixed = context.scene, recording.required(context.scene), fixed_figures_of(context)
    made = Illustrations(scene, run, fixed.names)
    made.add_as_switched(fixed)
    if not made.objects:
        raise rbsim.ModelError(
            f"The overlays show no arrow or path. {fixed.note or 'Tick some, for bodies that have them.'}"
        )
    made.finish()
    return len(made.objects)
