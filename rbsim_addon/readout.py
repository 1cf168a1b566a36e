"""The active body's mass properties and hover, measured in a timer so that drawing a panel costs nothing."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

import bpy

import rbsim

from . import hierarchy, hovering, notes
from .read_scene import read_body_alone
from .redraw import redraw_sidebars
from .units import Units


@dataclass(frozen=True)
class Readout:
    is_measured: bool = False
    note: str = ""
    mass: float = 0.0
    volume: float = 0.0
    center_of_mass: tuple[float, ...] = (0.0, 0.0, 0.0)
    principal_moments: tuple[float, ...] = (0.0, 0.0, 0.0)


@dataclass
class _State:
    readout: Readout = field(default_factory=Readout)
    hover: hovering.Hovering = field(default_factory=hovering.Hovering)
    is_stale: bool = True
    changed_at: float = 0.0
    cost: float = 0.0


_state = _State()


def measure(context: bpy.types.Context, body: bpy.types.Object) -> Readout:
    warnings: list[str] = []
    try:
        with notes.collecting(warnings, Units.of(context.scene)):
            found = rbsim.mass_properties(read_body_alone(context, body))
    except rbsim.ModelError as error:
        return Readout(note=str(error))
    center, moments = tuple(found.center_of_mass), tuple(found.principal_moments)
    return Readout(True, " ".join(warnings), found.mass, found.volume, center, moments)


def current() -> Readout:
    """The last readout. Asking for it is what keeps it up to date."""
    if _state.is_stale and not bpy.app.timers.is_registered(_refresh):
        bpy.app.timers.register(_refresh)
    return _state.readout


def current_hover() -> hovering.Hovering:
    current()
    return _state.hover


def mark_stale(*_: object) -> None:
    _state.is_stale, _state.changed_at = True, time.monotonic()


def stop() -> None:
    if bpy.app.timers.is_registered(_refresh):
        bpy.app.timers.unregister(_refresh)


def _refresh() -> float | None:
    # A heavy mesh waits for a pause in the editing.
    began = time.monotonic()
    pause = min(5 * _state.cost, 1.0) - (began - _state.changed_at)
    if pause > 0:
        return pause
    body = hierarchy.body_of(bpy.context.view_layer.objects.active)
    _state.readout = Readout() if body is None else measure(bpy.context, body)
    _state.hover = hovering.Hovering() if body is None else hovering.measure(bpy.context, body)
    _state.is_stale, _state.cost = False, time.monotonic() - began
    redraw_sidebars()
    return None
