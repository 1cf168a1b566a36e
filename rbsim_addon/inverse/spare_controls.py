"""Keeping the controls that Solve replaces, and swapping them with the solved ones.

The curves that are not in use stay in the action, pointed at `rbsim.spare`.
"""

from __future__ import annotations

from typing import Any, Literal

import bpy

import rbsim

from ..baking import clearing
from ..blender import actions, fcurves, messages, stamps, track_keys
from ..blender.owners import Owner, owners_of, path_in
from ..blender.units import Units
from ..scene import backup, keyability

# Whose controls a spare channel holds: the name of the setting that lists such channels.
Kind = Literal["own", "solved"]


def key_solution(owner: Owner, channel: str, track: rbsim.Track, units: Units) -> None:
    """Key a channel such as "motor_effort" on an unbaked owner. What the user had there becomes the spare."""
    obj, (group, name) = fcurves.animated_by(owner), channel.split("_")
    fcurves.ensure_action(obj)
    if (copies := actions.Copies()).is_needed_by(obj):
        copies.give(obj)
    if channel not in _listed(owner, "own"):
        _swap(owner, channel, "own")
    earlier = _curves(owner, _path_in_use(channel))
    if any(any(stamps.changes(curve)) for curve in earlier):
        take = fcurves.action_of(obj).copy()
        take.name, take.use_fake_user = f"{obj.name} Solution", True
        messages.warn(owner, f"had solved keys that were edited. They are kept in the action {take.name!r}.")
    for curve in earlier:
        fcurves.collection_of(obj).remove(curve)
    path = _path_in_use(channel)
    track_keys.key_track(getattr(owner.rbsim, group), name, track, units, path_in(owner, path))
    for curve in _curves(owner, path):
        stamps.stamp(curve)


def holders(scene: bpy.types.Scene, kind: Kind) -> list[Owner]:
    """The owners that have spare controls of this kind."""
    return [
        owner for owner in owners_of(scene) if owner.rbsim.is_property_set("spare") and _listed(owner, kind)
    ]


def has_own_curves(owner: Owner) -> bool:
    return any(_curves(owner, _spare_path(channel)) for channel in _listed(owner, "own"))


def bring_back(scene: bpy.types.Scene, kind: Kind) -> None:
    """Put the spare controls of this kind to use, and keep those that they replace."""
    owners = holders(scene, kind)
    for owner in owners:
        keyability.check_editable(fcurves.animated_by(owner))
    for owner in owners:
        obj = fcurves.animated_by(owner)
        if fcurves.action_of(obj) and obj.rbsim.backup.has_curves:
            backup.detach(obj, actions.Copies())
        elif fcurves.action_of(obj):
            actions.unshare(obj)
        for channel in _listed(owner, kind):
            _swap(owner, channel, "solved" if kind == "own" else "own")
        obj.update_tag(refresh={"OBJECT", "TIME"})
    scene.rbsim.solve.gives_back = False
    clearing.show(scene)


def _swap(owner: Owner, channel: str, outgoing: Kind) -> None:
    """Exchange a channel's value and curves with the spare ones. `outgoing` says whose those in use are."""
    spare, (group, name) = owner.rbsim.spare, channel.split("_")
    settings, in_use, kept = getattr(owner.rbsim, group), _path_in_use(channel), _spare_path(channel)
    value, other = _plain(getattr(settings, name)), _plain(getattr(spare, channel))
    setattr(spare, channel, value)
    setattr(settings, name, other)
    for curves, path in ((_curves(owner, in_use), kept), (_curves(owner, kept), in_use)):
        for curve in curves:
            curve.data_path = path_in(owner, path)
    for kind in ("own", "solved"):
        channels = _listed(owner, kind) - {channel} | ({channel} if kind == outgoing else set())
        setattr(spare, kind, " ".join(sorted(channels)))


def _plain(value: Any) -> Any:
    return value if isinstance(value, float) else value[:]


def _listed(owner: Owner, kind: str) -> set[str]:
    return set(getattr(owner.rbsim.spare, kind).split())


def _path_in_use(channel: str) -> str:
    return f"rbsim.{channel.replace('_', '.')}"


def _spare_path(channel: str) -> str:
    return f"rbsim.spare.{channel}"


def _curves(owner: Owner, path: str) -> list[bpy.types.FCurve]:
    found = fcurves.curves_of(fcurves.animated_by(owner))
    return [curve for curve in found if curve.data_path == path_in(owner, path)]
