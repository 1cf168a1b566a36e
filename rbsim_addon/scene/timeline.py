"""Keyframed properties and moving objects, as engine Tracks.

Plain keys are read from their curves. Drivers, constraints, bones and the NLA need the scene to be stepped
through its frames, which is slower.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import fcurves, matrices, messages, sampling
from ..blender.owners import Owner, path_in
from ..blender.transform_channels import KEYABLE_PATHS, MODE, Channel, Channels
from ..blender.units import Array, Units, typed_vector
from . import bake_record, hierarchy, keyability
from .footage import Footage
from .silencing import active_constraints
from .unbaked_poses import Pose, Poses, has_socket

_TRANSFORM = re.compile("location|rotation_|matrix_")

# Picks one pose out of those at some frame.
Place = Callable[[Poses], Pose]


def can_move(obj: bpy.types.Object) -> bool:
    """Whether anything but a bake may move it on its parent."""
    return bool(_keyed(obj, KEYABLE_PATHS) or _is_steered(obj))


class Timeline:
    """Reads keyed settings and the motion of objects as Tracks.

    It leaves the scene at its first frame. A frozen one takes everything to stay as it is now.
    """

    def __init__(
        self, context: bpy.types.Context, is_frozen: bool = False, footage: Footage | None = None
    ) -> None:
        self.is_frozen, self.footage = is_frozen, footage or Footage(context)
        self._scene, self.depsgraph = context.scene, context.evaluated_depsgraph_get()
        self._units = Units.of(context.scene)
        # One frame more, so that the last has its true speed.
        self.span: tuple[float, float] = (self._units.first_frame, self._units.last_frame + 1)

    def number(self, owner: Owner, setting: str, factor: float = 1.0) -> float | rbsim.Track:
        """Read one of an owner's float settings, such as "motor.speed", times a factor. It is a Track if it changes."""
        track = self._setting(owner, setting)
        if factor != 1:
            track = rbsim.Track(track.times, track.rows * factor)
        return float(track.rows[0, 0]) if len(track.times) == 1 else track

    def vector(self, owner: Owner, setting: str) -> tuple[float, ...] | rbsim.Track:
        """Read a vector setting. It is a Track if it changes."""
        track = self._setting(owner, setting)
        return tuple(track.rows[0].tolist()) if len(track.times) == 1 else track

    def _setting(self, owner: Owner, setting: str) -> rbsim.Track:
        return self.of(fcurves.animated_by(owner), path_in(owner, f"rbsim.{setting}"))

    def derived(self, law: Callable[..., Any], *tracks: rbsim.Track) -> Any:
        """Apply a law to the rows of some Tracks. It gives a Track, or a number if that has one value."""
        if all(len(track.times) == 1 for track in tracks):
            return float(np.ravel(law(*(track.rows for track in tracks)))[0])
        units = self._units
        corners = np.concatenate([units.frames_at(own.times[1:][np.diff(own.times) == 0]) for own in tracks])
        found = sampling.track_of(
            lambda frames: law(*(track.at(units.time_at(frames)) for track in tracks)).reshape(-1, 1),
            units,
            self.span,
            np.round(corners, 6),
        )
        return float(found.rows[0, 0]) if len(found.times) == 1 else found

    def of(self, obj: Any, path: str) -> rbsim.Track:
        """Read any number, switch or vector of an object or of the scene."""
        keyed, mixed, now = _keyed(obj, {path}), is_mixed(obj, {path}), np.ravel(obj.path_resolve(path))
        if self.is_frozen or not (keyed or mixed):
            return rbsim.Track([0], [typed_vector(now)])
        if mixed:
            self._check_steppable(obj, {path})

        def row_at(frame: float) -> Array:
            if mixed:
                self.go_to(frame)
                return np.ravel(obj.evaluated_get(self.depsgraph).path_resolve(path))
            row = now.copy()
            for curve in keyed.values():
                row[curve.array_index] = curve.evaluate(frame)
            return row

        def sampler(frames: Array) -> Array:
            values = np.array([typed_vector(row_at(frame)) for frame in frames])
            if not (np.abs(values) < 1e30).all():
                raise messages.refusal(
                    obj, f"has no finite {path} near frame {frames[0]:.0f}. Mend its curve."
                )
            return values

        return self._track(sampler, self.span, keyed.values())

    def values(self, obj: bpy.types.Object, path: str, frames: Array) -> Array:
        """Read one number at just these frames. It is not for a frozen one."""
        keyed = _keyed(obj, {path})
        if is_mixed(obj, {path}):
            self._check_steppable(obj, {path})
            return self.footage.cubics.at(self.footage.of_value(obj, path), frames)
        if not keyed:
            return np.full(len(frames), obj.path_resolve(path))
        return np.array([keyed[path, 0].evaluate(frame) for frame in frames.tolist()])

    def motion(
        self,
        obj: bpy.types.Object,
        place: Place | None = None,
        base: Place | None = None,
        span: tuple[float, float] | None = None,
    ) -> rbsim.Track:
        """Sample an object's unbaked motion, as a Track with rows of x, y, z in metres and a quaternion.

        There is one row if it stands still.

        Args:
            place: the pose that is followed, if not that of `obj` itself; it may depend on `obj` and its parents.
            base: the pose in whose frame the rows are; None is the world.
            span: the first and last frame; the scene's by default.
        """
        lineage = list(hierarchy.lineage(obj))
        live = [] if self.is_frozen else lineage
        keyed = {link: _keyed(link, KEYABLE_PATHS) if live else {} for link in lineage}
        steered = [link for link in live if _is_steered(link) or has_socket(link)]
        for link in steered:
            self._check_steppable(link, KEYABLE_PATHS)
        still = {link: Channels.unbaked(link) for link in lineage}
        sizes: list[Array] = []

        def poses_at(frame: float) -> Poses:
            if not steered:
                return Poses(self.depsgraph, lambda link: still[link].keyed(keyed[link], frame))
            self.go_to(frame)
            return Poses(self.depsgraph)

        def matrix_in(poses: Poses) -> Array:
            pose = poses[obj] if place is None else place(poses)
            sizes.append(np.linalg.norm(pose.world[:3, :3], axis=0))
            return pose.rigid if base is None else np.linalg.inv(base(poses).rigid) @ pose.rigid

        def rows_in(shots: Iterable[Poses]) -> Array:
            return matrices.rows_of_rigid(np.array(list(map(matrix_in, shots))), self._units.metres)

        all_keyed = [curve for found in keyed.values() for curve in found.values()]
        if not (steered or all_keyed):
            return rbsim.Track([0], rows_in([poses_at(0.0)]))
        if steered and follows_a_rig(obj):
            track = self.footage.cubics.track_of(rows_in(self.footage.of_object(obj)), span or self.span)
        else:
            track = self._track(
                lambda frames: rows_in(map(poses_at, frames)), span or self.span, all_keyed, turns=True
            )
        if (np.ptp(sizes, axis=0) > 10 * matrices.ROUND_OFF * sizes[0]).any() and hierarchy.carries_bodies(
            obj
        ):
            messages.warn(
                obj,
                "changes its scale, or hangs from something that does. Only its place and turn are simulated, "
                "so the bodies under it are not shown where they should be. Keep the scale steady.",
            )
        return track

    def _track(
        self,
        sampler: sampling.Sampler,
        span: tuple[float, float],
        keyed: Iterable[bpy.types.FCurve],
        turns: bool = False,
    ) -> rbsim.Track:
        corners = {key.co[0] for curve in keyed for key in curve.keyframe_points}
        try:
            return sampling.track_of(sampler, self._units, span, corners, turns)
        finally:
            self.go_to(self._units.first_frame)

    def go_to(self, frame: float) -> None:
        if not self.is_frozen and self._scene.frame_current_final != np.float32(frame):
            self._units.show(self._scene, frame)

    def _check_steppable(self, obj: bpy.types.Object, paths: Collection[str]) -> None:
        for curve in _drivers(obj, paths):
            if not curve.driver.is_valid:
                raise messages.refusal(
                    obj, f"has a driver on {curve.data_path} that fails. Mend or delete it."
                )
        for target in followed_by(obj, paths):
            if hierarchy.can_be_pushed(target):
                messages.warn(
                    obj,
                    f"follows {target.name!r}, whose simulated motion is ignored here: the run sees it unbaked. "
                    "Use parenting, a gear or feedback instead.",
                )


def followed_by(obj: bpy.types.Object, paths: Collection[str] | None = None) -> list[bpy.types.Object]:
    """The objects whose transforms its constraints and drivers read: all, or those that bear on some paths."""
    constraints = active_constraints(obj) if paths is None or MODE in paths else []
    found = [getattr(constraint, "target", None) for constraint in constraints]
    for curve in _drivers(obj, paths):
        for variable in curve.driver.variables:
            is_transform = variable.type != "SINGLE_PROP" or _TRANSFORM.match(variable.targets[0].data_path)
            found += [target.id for target in variable.targets if is_transform]
    return [target for target in found if isinstance(target, bpy.types.Object)]


def follows_a_rig(obj: bpy.types.Object) -> bool:
    """Whether an armature's bones, constraints or strips bear on where it is."""
    waiting = [obj]
    for link in waiting:
        targets = followed_by(link, KEYABLE_PATHS)
        if any(target.pose for target in targets) or (link.parent_type == "BONE" and has_socket(link)):
            return True
        if link.pose and _is_steered(link):
            return True
        waiting += [other for other in (link.parent, *targets) if other and other not in waiting]
    return False


def _keyed(obj: bpy.types.Object, paths: Collection[str]) -> dict[Channel, bpy.types.FCurve]:
    """The user's own curves that are in effect."""
    found = bake_record.unbaked_curves(obj) if obj.animation_data else ()
    return {(path, curve.array_index): curve for path, curve in found if path in paths}


def _drivers(obj: bpy.types.Object, paths: Collection[str] | None) -> list[bpy.types.FCurve]:
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    return [curve for curve in drivers if (paths is None or curve.data_path in paths) and not curve.mute]


def is_mixed(obj: bpy.types.Object, paths: Collection[str]) -> bool:
    """Whether more than the action's own curves may set these."""
    animation = obj.animation_data
    if animation is None:
        return False
    return bool(
        _drivers(obj, paths)
        or keyability.is_blended(animation)
        or any(curve.data_path in paths for curve in fcurves.curves_in_strips(obj))
    )


def _is_steered(obj: bpy.types.Object) -> bool:
    return bool(active_constraints(obj)) or is_mixed(obj, KEYABLE_PATHS)
