"""Solve: from the goals in a scene to keys on its motors and rotors, and to start velocities."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..baking import bake, clearing
from ..blender import fcurves, messages
from ..blender.owners import Owner, ancestry, is_bone, path_in
from ..blender.units import Array
from ..features import goals
from ..features.motors import target_growth
from ..features.rotors import craft_of, flown_craft
from ..properties.motor import target_name
from ..rig.rig import ReadRig
from ..rig.sources import BodySource
from ..scene import extents, hierarchy, posing, staging
from . import spare_controls
from .job import Job


class _Channel(NamedTuple):
    """A keyable setting of a motor, a rotor or a thruster, with the engine's name for each of its entries."""

    source: BodySource
    group: str
    name: str
    controls: tuple[str, ...]

    @property
    def place(self) -> tuple[bpy.types.Object, str]:
        """The object whose action holds its keys, and its data path there."""
        owner = self.source.owner
        return fcurves.animated_by(owner), path_in(owner, f"rbsim.{self.group}.{self.name}")


class Solve(Job):
    def __init__(self, context: bpy.types.Context) -> None:
        super().__init__(context)
        rig = self.rig
        with staging.staged(context):
            goals.read(rig)
        if not rig.spec.goals:
            raise rbsim.ModelError("There is no goal. Select a body, and press Add Goal under Goals.")
        self._channels, self._throws = _channels(rig, self.sources), rig.spec.throws
        # Other mechanisms in the scene keep their keys, unless the goals can be reached only through them.
        roots = {_root(rig.bodies[goal.body]) for goal in rig.spec.goals}
        channels = [channel for channel in self._channels if _root(channel.source) in roots]
        throws = tuple(name for name in self._throws if _root(rig.bodies[name]) in roots)
        if channels or self._throws:
            self._channels, self._throws = channels, self._throws if throws or not channels else ()
        elif not self._channels:
            raise rbsim.ModelError(
                "Solve has nothing to choose. Give a body a motor, rotors or a thruster, or tick Thrown under Goals."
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
            hold=[control for control in self.model.control_names if control not in chosen],
            avoid=_avoided(rig),
        )

    def write(self, context: bpy.types.Context, answer: rbsim.Solution) -> str:
        clearing.clear(context, of_bodies_only=True)
        for channel in self._channels:
            self._key(channel, answer)
        replaced = spare_controls.holders(context.scene, "own")
        context.scene.rbsim.solve.gives_back = any(map(spare_controls.has_own_curves, replaced))
        for name in self._throws:
            self._throw(name, answer.start_v)
        verdict = "Solved" if answer.converged else "Not solved"
        summary = f"{verdict} in {len(answer.costs)} steps: cost {answer.cost:.4g}, miss {answer.miss:.2g}"
        result = context.scene.rbsim.solve.result
        result.converged, result.miss = answer.converged, answer.miss
        self.keep(result, [summary], map(_in_blenders_words, filter(None, [answer.warning])))
        baking = bake.Bake(context)
        baking.finish()
        baking.write(context)
        self.warnings += [warning for warning in baking.warnings if warning not in self.warnings]
        return summary

    def _key(self, channel: _Channel, answer: rbsim.Solution) -> None:
        rows = answer.controls[:, [self.model.control_names.index(control) for control in channel.controls]]
        owner, rows = channel.source.owner, np.vstack([rows, self._afterwards(channel, rows[-1])])
        growth = target_growth(self.rig, owner) if channel.group == "motor" else 1
        track = rbsim.Track(answer.time, rows / growth, "hold")
        spare_controls.key_solution(owner, f"{channel.group}_{channel.name}", track, self.rig.units)

    def _afterwards(self, channel: _Channel, last: Array) -> Array:
        """A channel's values past the last goal.

        A motor lets go, a thruster stops, a servo holds on, and rotors hover if they can.
        """
        if channel.group != "rotor":
            return 0 * last if channel.name in ("effort", "thrust") else last
        try:
            hover = rbsim.hover(self.rig.spec, craft_of(self.rig.spec, channel.source.holder().name))
        except rbsim.ModelError:
            return last
        return np.array(
            [hover.controls.get(name, held) for name, held in zip(channel.controls, last, strict=True)]
        )

    def _throw(self, name: str, start_v: Array) -> None:
        model, body, settings = self.model, self.rig.spec.bodies[name], self.rig.bodies[name].owner.rbsim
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


def _in_blenders_words(warning: rbsim.ModelWarning) -> rbsim.ModelWarning:
    text = re.sub(r"pass avoid=\[(.*)\]", r"put \1 in the collection under Avoid", str(warning))
    return rbsim.ModelWarning(text, warning.body, warning.time, warning.code)


def _root(source: BodySource) -> Owner:
    """The topmost body of its mechanism."""
    return [link for link in ancestry(source.owner) if link.rbsim.enabled][-1]


def _avoided(rig: ReadRig) -> list[str]:
    """The bodies that the objects of the Avoid collection belong to."""
    collection, names = rig.scene.rbsim.solve.avoid, {body.owner: name for name, body in rig.bodies.items()}
    found = set()
    for obj in rig.present.intersection(collection.all_objects if collection else ()):
        if obj in rig.faces and (body := hierarchy.body_at(obj)) in names:
            found.add(names[body])
        elif obj.type == "MESH" and not hierarchy.is_in_body(obj):
            raise messages.refusal(
                obj, "is to be avoided, but is no body. Make it a Fixed one, or take it out."
            )
    return sorted(found)


def _channels(rig: ReadRig, sources: dict[str, BodySource]) -> list[_Channel]:
    """All the channels that Solve could key."""
    motors = [(name, owner) for name, owner in rig.having("motor") if owner.rbsim.motor.enabled]
    found = [_Channel(sources[name], "motor", target_name(owner), (name,)) for name, owner in motors]
    for rotor in extents.rotors_of(rig.spec):
        source, (first, *cyclic) = sources[rotor.name], rotor.control_names
        found.append(
            _Channel(source, "rotor", "speed" if isinstance(rotor, rbsim.Rotor) else "collective", (first,))
        )
        found += [_Channel(source, "rotor", "cyclic", tuple(cyclic))] if cyclic else []
    return found + [_Channel(sources[name], "thruster", "thrust", (name,)) for name in rig.thrusters]


def _check(rig: ReadRig, channel: _Channel) -> None:
    """Refuse a channel on which keys would take no effect."""
    (obj, path), owner = channel.place, channel.source.owner
    channel.source.check_keyable()
    if obj.animation_data and any(
        each.data_path == path and not each.mute for each in obj.animation_data.drivers
    ):
        raise messages.refusal(obj, f"has a driver on {path}, which Solve must key. Delete the driver.")
    if channel.group == "rotor":
        if craft := flown_craft(rig, channel.source.holder().name):
            raise messages.refusal(
                craft, "steers its rotors itself. To solve, set its flight mode to Rotor Speeds."
            )
    elif channel.group == "motor" and not is_bone(owner) and posing.follows_target(owner):
        raise messages.refusal(
            owner, "starts on its motor's target, which Solve would change. Untick Pose to Target."
        )
