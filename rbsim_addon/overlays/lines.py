"""All the lines of the present frame. The scene is read in a timer, so that drawing stays quick."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ..baking import recording
from ..baking.recording import Recording
from ..blender.redraw import redraw_views
from ..blender.units import Array
from . import figures
from .fixed_figures import FixedFigures, fixed_figures_of


@dataclass
class _State:
    fixed: FixedFigures = field(default_factory=FixedFigures)
    recording: Recording | None = None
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


def chosen(names: Any, wanted: set[str] | None) -> Any:
    """The places in `names` of those that are wanted."""
    return np.arange(len(names)) if wanted is None else np.flatnonzero(np.isin(names, list(wanted)))


def of_run(run: Recording, frame: float, settings: Any, names: set[str] | None) -> dict[str, Array]:
    found, bodies, rotors = {}, chosen(run.bodies, names), chosen(run.rotors, names)
    if settings.paths:
        found["paths"] = figures.through(run.centers[:, bodies])
    for style, tails, vectors, columns in (
        ("angular_momentum", run.centers, run.spin_arrows, bodies),
        ("thrust", run.hubs, run.thrust_arrows, rotors),
    ):
        if getattr(settings, style):
            arrows = run.at(vectors, frame)[columns] * settings.size
            found[style] = figures.arrows(run.at(tails, frame)[columns], arrows)
    if settings.contacts:
        reach = 0.1 * float(np.median(run.sizes)) * settings.size
        found["contacts"] = figures.crosses(run.contacts_at(frame), reach)
    return found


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
