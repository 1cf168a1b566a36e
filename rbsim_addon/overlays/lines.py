"""All the lines of the present frame. The scene is read in a timer, so that drawing stays quick."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ..baking import recording
from ..baking.recording import Recording
from ..blender.matrices import transform
from ..blender.redraw import redraw_views
from ..blender.units import Array
from ..rig.axes import frame_along
from . import figures, poinsot, vectors
from .fixed_figures import FixedFigures, fixed_figures_of
from .poinsot import Poinsot
from .vectors import Vectors

_OF_FORMAT_1 = ("angular_momentum", "thrust")


@dataclass
class _State:
    fixed: FixedFigures = field(default_factory=FixedFigures)
    recording: Recording | None = None
    worked_out: tuple[Recording, object, tuple[dict[str, Vectors], list[Poinsot]]] | None = None
    goals: list[Array] = field(default_factory=list)
    # The instances of a bake that is running.
    growing: Array | None = None
    # Live mode moves the objects, so it says when they can be read, and it brings its own recording.
    is_live: bool = False
    is_stale: bool = True
    changed_at: float = 0.0
    cost: float = 0.0


state = _State()


def current(scene: bpy.types.Scene) -> dict[str, Array]:
    """The lines of the present frame, by style. Asking for them is what keeps them up to date."""
    if state.is_stale and not state.is_live and not bpy.app.timers.is_registered(_refresh_when_quiet):
        bpy.app.timers.register(_refresh_when_quiet)
    found = state.fixed.lines()
    if run := state.recording:
        frame = run.frames[-1] if state.is_live else scene.frame_current_final
        found |= of_run(run, frame, scene.rbsim.overlay, state.fixed.names)
        reach = 0.3 * run.sizes.max() * scene.rbsim.overlay.size
        found["goals"] = figures.joined(figures.diamond(reach) + goal for goal in state.goals)
    return {style: lines for style, lines in found.items() if len(lines)}


def of_run(run: Recording, frame: float, settings: Any, names: set[str] | None) -> dict[str, Array]:
    arrows, pictures = _worked_out(run, settings, names)
    found = {
        style: figures.arrows(run.at(own.tails, frame), run.at(own.values, frame) * own.scales[:, None])
        for style, own in arrows.items()
    }
    if settings.paths:
        found["paths"] = figures.through(run.centers[:, vectors.chosen(run.bodies, names)])
    if pictures:
        sample = int(abs(run.frames - frame).argmin())
        shells, polhodes = zip(*(_poinsot_lines(picture, sample) for picture in pictures), strict=True)
        found |= {"ellipsoid": figures.joined(shells), "polhode": figures.joined(polhodes)}
    if settings.contacts:
        reach = 0.1 * float(np.median(run.sizes)) * settings.size
        found["contacts"] = figures.crosses(run.contacts_at(frame), reach)
    return found


def _worked_out(
    run: Recording, settings: Any, names: set[str] | None
) -> tuple[dict[str, Vectors], list[Poinsot]]:
    """What is the same at every frame. It is kept until a switch or the run changes."""
    switches = [
        name for name in vectors.KINDS if getattr(settings, name) and (run.is_whole or name in _OF_FORMAT_1)
    ]
    wanted = switches, settings.ellipsoid and run.is_whole, settings.size, names
    if state.worked_out is None or state.worked_out[0] is not run or state.worked_out[1] != wanted:
        pictures = poinsot.of(run, vectors.chosen(run.bodies, names), settings.size) if wanted[1] else []
        state.worked_out = run, wanted, (vectors.shown(run, switches, names, settings.size), pictures)
    return state.worked_out[2]


def _poinsot_lines(picture: Poinsot, sample: int) -> tuple[Array, Array]:
    """The ellipsoid with its plane, and the polhode."""
    center = picture.centers[sample]
    own = transform(picture.frames[sample].as_matrix(), center)
    plane = transform(frame_along(picture.normals[sample]), center + picture.feet[sample])
    shell = [
        figures.placed(figures.ball(1) * picture.radii, own),
        figures.placed(figures.arc(picture.plane_radius), plane),
    ]
    return figures.joined(shell), figures.placed(figures.through(picture.polhode), own)


def refresh(context: bpy.types.Context) -> None:
    began = time.monotonic()
    state.is_stale = False
    state.fixed = fixed_figures_of(context) if context.scene.rbsim.overlay.enabled else FixedFigures()
    if not state.is_live:
        state.recording, state.goals = recording.load(context.scene), []
    state.cost = time.monotonic() - began


def mark_stale(*_: object) -> None:
    state.is_stale, state.changed_at = True, time.monotonic()


def forget(*_: object) -> None:
    vars(state).update(vars(_State()))


def stop() -> None:
    if bpy.app.timers.is_registered(_refresh_when_quiet):
        bpy.app.timers.unregister(_refresh_when_quiet)
    forget()


def _refresh_when_quiet() -> float | None:
    pause = min(5 * state.cost, 1.0) - (time.monotonic() - state.changed_at)
    if pause > 0:
        return pause
    if not state.is_live and bpy.context.window_manager.rbsim.progress is None:
        refresh(bpy.context)
        redraw_views()
    return None
