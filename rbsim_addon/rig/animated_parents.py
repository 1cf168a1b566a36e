"""Animated objects that are not bodies, but carry one or hold a spring. Each gets a massless stand-in."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import bpy
import numpy as np

import rbsim

from ..blender import messages
from ..blender.owners import Owner
from ..blender.units import Array, Units
from ..scene import hierarchy, skeleton
from ..scene.timeline import Place, Timeline, can_move
from ..scene.unbaked_poses import Pose, Poses, has_socket


class Holder(NamedTuple):
    """A body of the Spec, and where to find its pose at any frame. Both are None for the world.

    The place of a bone is always its start, and `shown` finds it at other frames.
    """

    name: str | None
    place: Place | None
    shown: Place | None = None


class AnimatedParents:
    """Finds what holds an object, and adds a stand-in to the Spec where that is animated.

    Attributes:
        poses: the start pose of each stand-in, and of each bone, by its name in the Spec.
        of_bone: finds what a bone moves with, as `of_object` does, and the bone's start pose.
    """

    def __init__(self, spec: rbsim.Spec, units: Units, timeline: Timeline, start: Poses) -> None:
        self._spec, self._units, self._timeline, self._start = spec, units, timeline, start
        self._known: dict[object, Holder] = {}
        self.poses: dict[str, Pose] = {}
        self._bases: dict[str | None, Holder] = {}
        self.of_bone: Callable[[bpy.types.PoseBone], tuple[Holder, Pose]]

    def of_mount(self, obj: bpy.types.Object) -> Holder:
        """What the object hangs from."""
        if obj.parent is None or not has_socket(obj):
            return self.of_object(obj.parent)
        if holder := self._on_bone(obj):
            return holder
        socket = (obj.parent, obj.parent_type, obj.parent_bone, *obj.parent_vertices)
        if socket not in self._known:
            name = f"{obj.parent.name_full} ({obj.parent_bone or obj.parent_type.lower()})"
            self._known[socket] = self._follow(name, obj, lambda poses: poses.socket(obj), obj.parent)
        return self._known[socket]

    def of_object(self, obj: bpy.types.Object | None) -> Holder:
        """What the object moves with: itself if it is a body."""
        while obj is not None and not (obj.rbsim.enabled or can_move(obj) or has_socket(obj)):
            obj = obj.parent
        if obj is None or obj.rbsim.enabled:
            return _body(obj)
        if not can_move(obj) and (holder := self._on_bone(obj)):
            return holder
        if obj not in self._known:
            self._known[obj] = self._follow(obj.name_full, obj, lambda poses: poses[obj], obj)
        return self._known[obj]

    def frame_in(self, holder: Holder, pose: Pose) -> Array:
        """The rigid matrix of a start pose in the holder's frame, in metres."""
        place = pose.rigid if holder.place is None else np.linalg.inv(self.frame_of(holder)) @ pose.rigid
        place[:3, 3] *= self._units.metres
        return place

    def frame_of(self, holder: Holder) -> Array:
        """The rigid world matrix that a holder starts with, in Blender lengths."""
        return np.eye(4) if holder.place is None else holder.place(self._start).rigid

    def add_stand_in(self, name: str, base: Holder, track: rbsim.Track, start: Pose, culprit: Owner) -> None:
        """Add a massless body that follows a track on its base. `culprit` is named if the track jumps."""
        refuse_jumps(culprit, track, self._units)
        self._spec.add_body(name, base.name, position=track.rows[0, :3], orientation=track.rows[0, 3:])
        self._spec.add_animation(name, track)
        self.poses[name], self._bases[name] = start, base

    def past_stand_ins(self, holder: Holder) -> Holder:
        """The nearest real body at or above a holder, or else the world."""
        while holder.name in self._bases:
            holder = self._bases[holder.name]
        return holder

    def _on_bone(self, obj: bpy.types.Object) -> Holder | None:
        """The body that an object is parented to, if that is a bone."""
        return None if (bone := skeleton.body_under(obj)) is None else self.of_bone(bone)[0]

    def _follow(self, name: str, obj: bpy.types.Object, place: Place, culprit: bpy.types.Object) -> Holder:
        base = _body(hierarchy.body_of(obj.parent))
        track = self._timeline.motion(obj, place, base.place)
        if len(track.times) == 1:
            return base
        while name in self._spec.bodies or (name != obj.name_full and name in bpy.data.objects):
            name += "'"
        self.add_stand_in(name, base, track, place(self._start), culprit)
        return Holder(name, place)


def refuse_jumps(obj: Owner, track: rbsim.Track, units: Units) -> None:
    if track.jumps.size:
        raise messages.refusal(
            obj,
            f"jumps at frame {units.frame_at(track.jumps[0]):.6g}, which would take an endless force. "
            "Give it time to move, with Bezier or Linear keys.",
        )


def _body(obj: bpy.types.Object | None) -> Holder:
    return Holder(None, None) if obj is None else Holder(obj.name_full, lambda poses: poses[obj])
