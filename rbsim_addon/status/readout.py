"""The active body's mass properties, hover and collider, measured in a timer so that drawing a panel costs nothing."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

import bpy

import rbsim

from ..blender import messages
from ..blender.redraw import redraw_sidebars
from ..blender.units import Units
from ..scene import hierarchy
from ..shapes import colliders
from ..translate.read_scene import read_body_alone, read_collider
from . import hover_readout


@dataclass(frozen=True)
class Readout:
    is_measured: bool = False
    note: str = ""
    mass: float = 0.0
    volume: float = 0.0
    center_of_mass: tuple[float, ...] = (0.0, 0.0, 0.0)
    principal_moments: tuple[float, ...] = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class ColliderReadout:
    """What the active part collides as. `kind` is a choice of `object.rbsim.collision`, or empty."""

    kind: str = ""
    note: str = ""


@dataclass
class _State:
    readout: Readout = field(default_factory=Readout)
    hover: hover_readout.Hovering = field(default_factory=hover_readout.Hovering)
    collider: ColliderReadout = field(default_factory=ColliderReadout)
    is_stale: bool = True
    # A hull is slow to find, so the collider is looked at only while a panel asks for it.
    collider_is_stale: bool = True
    wants_collider: bool = False
    changed_at: float = 0.0
    cost: float = 0.0


_state = _State()


def measure(context: bpy.types.Context, body: bpy.types.Object) -> Readout:
    warnings: list[str] = []
    try:
        with messages.collecting(warnings, Units.of(context.scene)):
            found = rbsim.mass_properties(read_body_alone(context, body))
    except rbsim.ModelError as error:
        return Readout(note=str(error))
    center, moments = tuple(found.center_of_mass), tuple(found.principal_moments)
    return Readout(True, " ".join(warnings), found.mass, found.volume, center, moments)


def measure_collider(context: bpy.types.Context, part: bpy.types.Object) -> ColliderReadout:
    try:
        # The mass properties show the warnings.
        with messages.collecting([], Units.of(context.scene)):
            found = read_collider(context, part)
    except rbsim.ModelError as error:
        return ColliderReadout(note=str(error))
    return ColliderReadout("" if found is None else colliders.kind_of(part, found))


def current() -> Readout:
    """The last readout. Asking for it is what keeps it up to date."""
    if (_state.is_stale or _state.wants_collider) and not bpy.app.timers.is_registered(_refresh):
        bpy.app.timers.register(_refresh)
    return _state.readout


def current_hover() -> hover_readout.Hovering:
    current()
    return _state.hover


def current_collider() -> ColliderReadout:
    _state.wants_collider = _state.collider_is_stale
    current()
    return _state.collider


def mark_stale(*_: object) -> None:
    _state.is_stale, _state.collider_is_stale, _state.changed_at = True, True, time.monotonic()


def stop() -> None:
    if bpy.app.timers.is_registered(_refresh):
        bpy.app.timers.unregister(_refresh)


def _refresh() -> float | None:
    # A heavy mesh waits for a pause in the editing.
    began = time.monotonic()
    pause = min(5 * _state.cost, 1.0) - (began - _state.changed_at)
    if pause > 0:
        return pause
    active = bpy.context.view_layer.objects.active
    body = hierarchy.body_of(active)
    if _state.wants_collider:
        _state.collider = ColliderReadout() if body is None else measure_collider(bpy.context, active)
        _state.wants_collider = _state.collider_is_stale = False
    _state.readout = Readout() if body is None else measure(bpy.context, body)
    _state.hover = hover_readout.Hovering() if body is None else hover_readout.measure(bpy.context, body)
    _state.is_stale, _state.cost = False, time.monotonic() - began
    redraw_sidebars()
    return None
