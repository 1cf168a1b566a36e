"""Solve: from the goals in a scene to keys on its motors and rotors, and to start velocities."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..baking import bake
from ..blender import fcurves, messages, track_keys
from ..blender.units import Array
from ..features import goals
from ..features.rotors import craft_of
from ..properties.motor import target_name
from ..rig.rig import ReadRig
from ..scene import extents, hierarchy, keyability
from .job import Job

# The weight of a control that is to stay as it is.
_UNTOUCHED = 1e9


class _Channel(NamedTuple):
    """A keyable property, with the engine's name for each of its entries."""

    settings: Any
    name: str
    controls: tuple[str, ...]


class Solve(Job):
    def __init__(self, context: bpy.types.Context) -> None:
        super().__init__(context)
        rig = self.rig
        goals.read(rig)
        if not rig.spec.goals:
            raise rbsim.ModelError("There is no goal. Select a body, and press Add Goal under Goals.")
        self._channels, self._throws = _channels(rig), rig.spec.throws
        # Other mechanisms in the scene keep their keys, unless the goals can be reached only through them.
        roots = {_root(rig.objects[goal.body]) for goal in rig.spec.goals}
        channels = [channel for channel in self._channels if _root(channel.settings.id_data) in roots]
        throws = tuple(name for name in self._throws if _root(rig.objects[name]) in roots)
        if channels or self._throws:
            self._channels, self._throws = channels, self._throws if throws or not channels else ()
        elif not self._channels:
            raise rbsim.ModelError(
                "Solve has nothing to choose. Give a body a motor or rotors, or tick Thrown under Goals."
            )
        for channel in self._channels:
            _check(rig, channel)
        duration = max(vars(goal)["time"] for goal in rig.spec.goals)
        keys = math.ceil(duration * rig.units.fps / rig.scene.rbsim.solve.frames_per_key - 1e-6)
        chosen = {control for channel in self._channels for control in channel.controls}
        self.order = rbsim.Problem(
            self.model,
            duration,
            goals=rig.spec.goals,
            throws=self._throws,
            intervals=max(keys, 1) if self.model.control_names else 1,
            effort=[1 if control in chosen else _UNTOUCHED for control in self.model.control_names],
        )

    def write(self, context: bpy.types.Context, answer: rbsim.Solution) -> str:
        bake.clear(context)
        for channel in self._channels:
            self._key(channel, answer)
        for name in self._throws:
            self._throw(name, answer.start_v)
        verdict = "Solved" if answer.converged else "Not solved"
        summary = f"{verdict} in {len(answer.costs)} steps: cost {answer.cost:.4g}, miss {answer.miss:.2g}"
        result = context.scene.rbsim.solve.result
        result.converged, result.miss = answer.converged, answer.miss
        self.keep(result, [summary], filter(None, [answer.warning]))
        baking = bake.Bake(context)
        baking.finish()
        baking.write(context)
        self.warnings += [warning for warning in baking.warnings if warning not in self.warnings]
        return summary

    def _key(self, channel: _Channel, answer: rbsim.Solution) -> None:
        obj, path = channel.settings.id_data, channel.settings.path_from_id(channel.name)
        if any(curve.data_path == path for curve in fcurves.curves_of(obj)):
            fcurves.unshare(obj)
            for curve in [curve for curve in fcurves.curves_of(obj) if curve.data_path == path]:
                fcurves.collection_of(obj).remove(curve)
        elif fcurves.action_of(obj):
            fcurves.unshare(obj)
        rows = answer.controls[:, [self.model.control_names.index(control) for control in channel.controls]]
        track = rbsim.Track(answer.time, np.vstack([rows, self._afterwards(channel, rows[-1])]), "hold")
        track_keys.key_track(channel.settings, channel.name, track, self.rig.units)

    def _afterwards(self, channel: _Channel, last: Array) -> Array:
        """Past the last goal a motor lets go, a servo holds on, and rotors hover if they can."""
        obj = channel.settings.id_data
        if not obj.rbsim.rotor.enabled:
            return 0 * last if channel.name == "effort" else last
        try:
            hover = rbsim.hover(self.rig.spec, craft_of(self.rig.spec, hierarchy.body_of(obj).name_full))
        except rbsim.ModelError:
            return last
        return np.array(
            [hover.controls.get(name, held) for name, held in zip(channel.controls, last, strict=True)]
        )

    def _throw(self, name: str, start_v: Array) -> None:
        model, body, settings = self.model, self.rig.spec.bodies[name], self.rig.objects[name].rbsim
        own = model.v_slice(name)
        if body.joint.nv == 1:
            (settings.speed,) = start_v[own]
        elif isinstance(body.joint, rbsim.Spherical):
            settings.angular_velocity = start_v[own]
        else:
            change = model.jacobian(model.start_q, name)[3:, own] @ (start_v - model.start_v)[own]
            if body.parent is not None:
                turns = model.forward_kinematics(model.start_q)[1]
                change = Rotation(turns[model.body_names.index(body.parent)]).inverse().apply(change)
            settings.velocity = vars(body.joint)["velocity"] + change


def _root(obj: bpy.types.Object) -> bpy.types.Object:
    return [link for link in hierarchy.lineage(obj) if link.rbsim.enabled][-1]


def _channels(rig: ReadRig) -> list[_Channel]:
    motors = [rig.objects[motor.body] for motor in rig.spec.motors if motor.body in rig.objects]
    found = [_Channel(obj.rbsim.motor, target_name(obj), (obj.name_full,)) for obj in motors]
    for rotor in extents.rotors_of(rig.spec):
        settings, (first, *cyclic) = rig.rotors[rotor.name].rbsim.rotor, rotor.control_names
        found.append(
            _Channel(settings, "speed" if isinstance(rotor, rbsim.Rotor) else "collective", (first,))
        )
        found += [_Channel(settings, "cyclic", tuple(cyclic))] if cyclic else []
    return found


def _check(rig: ReadRig, channel: _Channel) -> None:
    """That keys on it would take effect."""
    obj, path = channel.settings.id_data, channel.settings.path_from_id(channel.name)
    keyability.check_keyable(obj)
    if obj.animation_data and any(
        each.data_path == path and not each.mute for each in obj.animation_data.drivers
    ):
        raise messages.refusal(obj, f"has a driver on {path}, which Solve must key. Delete the driver.")
    if obj.rbsim.rotor.enabled:
        craft = rig.objects.get(craft_of(rig.spec, hierarchy.body_of(obj).name_full))
        if craft is not None and craft.rbsim.flight.mode != "ROTORS":
            raise messages.refusal(
                craft, "steers its rotors itself. To solve, set its flight mode to Rotor Speeds."
            )
    elif channel.settings.mode == "POSITION" and channel.settings.use_pose:
        raise messages.refusal(
            obj, "starts on its motor's target, which Solve would change. Untick Pose to Target."
        )
