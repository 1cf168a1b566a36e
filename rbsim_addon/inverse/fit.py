"""Fit: from keyframed or tracked objects to the masses, frictions and start speeds that explain them."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np

import rbsim

from .. import features
from ..blender import messages
from ..blender.transform_channels import PATHS
from ..blender.units import Array
from ..properties.body import ONE_FREEDOM
from ..rig import references, targets
from ..scene import bake_record, body_settings, hierarchy, keyability, staging
from .job import Job

_SURFACE = ("friction", "restitution", "rolling_friction", "spinning_friction")


def offered(body: bpy.types.Object) -> list[str]:
    """The fields of `rbsim.fit` that mean something for this body."""
    settings = body.rbsim
    if settings.joint in ONE_FREEDOM:
        of_joint = ["joint_friction", "speed"]
    else:
        of_joint = {"FIXED": [], "SPHERICAL": ["angular_velocity"]}.get(
            settings.joint, ["velocity", "angular_velocity"]
        )
    kinds = [
        "mass",
        "center_of_mass",
        "inertia",
        *(_SURFACE if settings.collides else ()),
        *(("damping", "stiffness") if settings.joint in (*ONE_FREEDOM, "SPHERICAL") else ()),
        *(fitted.name for fitted in features.FITTED if fitted.is_offered(settings)),
        *of_joint,
    ]
    return list(dict.fromkeys(kinds))


class Fit(Job):
    def __init__(self, context: bpy.types.Context) -> None:
        super().__init__(context)
        rig, records = self.rig, {}
        self._wanted = [
            (name, kind)
            for name, obj in rig.having("fit")
            for kind in offered(obj)
            if getattr(obj.rbsim.fit, kind)
        ]
        frames = rig.units.first_frame + np.arange(rig.units.intervals + 1.0)
        with staging.staged(context):
            for name, obj in rig.having("fit"):
                if obj.rbsim.fit.use_position or obj.rbsim.fit.use_orientation:
                    records[name] = self._observed(obj, frames)
        if not records:
            raise rbsim.ModelError(
                "Nothing is observed. Under Fit, tick the Position or Orientation of a body."
            )
        if not self._wanted:
            raise rbsim.ModelError(
                "There is nothing to find. Under Fit, tick Mass or another value of a body."
            )
        for name, _ in self._wanted:
            keyability.check_editable(rig.bodies[name].owner)
        count = max(np.flatnonzero(~np.isnan(rows[:, 0])).max() for rows in records.values()) + 1
        self.order = {
            "model": self.model,
            "time": rig.units.time_at(frames[:count]),
            "parameters": [
                (name, f"{kind}{part}") for name, kind in self._wanted for part in self._parts(name, kind)
            ],
            **{
                f"{what}s": {
                    name: rows[:count, columns]
                    for name, rows in records.items()
                    if getattr(rig.bodies[name].owner.rbsim.fit, f"use_{what}")
                }
                for what, columns in (("position", slice(3)), ("orientation", slice(3, 7)))
            },
        }

    def _observed(self, obj: bpy.types.Object, frames: Array) -> Array:
        """A body's observed pose at each frame; NaN before the first key and after the last."""
        rig, source = self.rig, obj.rbsim.fit.source or obj
        if not hierarchy.carries_bodies(obj) and not any(map(hierarchy.moves, hierarchy.lineage(obj))):
            raise messages.refusal(obj, "is observed, but not simulated. Make it neither Fixed nor Animated.")
        if source != obj and not hierarchy.moves(
            references.present(rig, obj, source, "as its observed object")
        ):
            targets.checked(rig, obj, source, "as its observed object")
        motion = rig.timeline.motion(source)
        rows, (first, last) = motion.at(rig.units.time_at(frames)), _keyed_range(source)
        rows[(frames < first) | (frames > last)] = np.nan
        if len(motion.times) == 1 or np.isfinite(rows[:, 0]).sum() < 2:
            raise messages.refusal(
                source, "does not move in the frame range. Keyframe it, or choose a tracked object under Fit."
            )
        return rows

    def _parts(self, name: str, kind: str) -> list[str]:
        """The suffixes of the parts of a parameter to fit, such as ".x"; one empty suffix for all of it.

        A body on a plane can start to move only within it.
        """
        joint = self.rig.spec.bodies[name].joint
        if not (isinstance(joint, rbsim.Planar) and kind.endswith("velocity")):
            return [""]
        turn = rbsim.rotations.Rotation(self.rig.spec.bodies[name].orientation)
        normal = np.abs(turn.apply(joint.axis) if kind == "velocity" else joint.axis)
        if np.sort(normal)[1] > 1e-6:
            raise messages.refusal(
                self.rig.bodies[name].owner, "slides on a skew plane, so its start cannot be fitted."
            )
        return [
            f".{axis}"
            for axis, along in zip("xyz", normal, strict=True)
            if (along < 0.5) == (kind == "velocity")
        ]

    def write(self, context: bpy.types.Context, answer: rbsim.Identification) -> str:
        values = dict(zip(answer.parameters, answer.values.tolist(), strict=True))
        # What the data says nothing about stays as it is: a mass that comes from the density, say.
        unknown = {group[0] for group in answer.undetermined if len(group) == 1}
        found = {(name, kind.partition(".")[0]) for name, kind in values.keys() - unknown}
        for name, kind in (pair for pair in self._wanted if pair in found):
            self._put(answer.spec, name, kind, values.get((name, kind)))
        summary = f"{'Fitted' if answer.converged else 'Not fitted'}: residual {answer.residual:.2g}"
        lines, result = [summary], context.scene.rbsim.fit.result
        for ((name, kind), value), deviation in zip(values.items(), answer.deviations, strict=True):
            field, _, part = kind.partition(".")
            label = f"{self.rig.bodies[name].owner.rbsim.fit.bl_rna.properties[field].name} {part.upper()}".strip()
            lines.append(
                f"{name}, {label}: {value:.4g} "
                + (f"± {deviation:.2g}" if deviation < math.inf else "(open)")
            )
        result.converged, result.miss = answer.converged, answer.residual
        self.keep(result, lines, answer.warnings)
        return summary

    def _put(self, spec: rbsim.Spec, name: str, kind: str, value: float | None) -> None:
        body, settings = spec.bodies[name], self.rig.bodies[name].owner.rbsim
        growth = self.rig.growth(self.rig.bodies[name].owner)
        of_features = [fitted for fitted in features.FITTED if fitted.name == kind]
        for fitted in of_features:
            fitted.put(self.rig, spec, name, kind)
        if of_features:
            # A joint has a damping and a stiffness too.
            if hasattr(body.joint, kind):
                setattr(settings, f"joint_{kind}", getattr(body.joint, kind))
        elif kind == "center_of_mass":
            settings.center_of_mass = np.divide(vars(body)[kind], self.rig.units.metres * growth)
        elif kind == "inertia":
            body_settings.write_inertia(settings, np.array(body.inertia) / growth**2)
        else:
            setattr(settings, kind, getattr(body.joint, kind) if value is None else value)


def _keyed_range(obj: bpy.types.Object) -> tuple[float, float]:
    """The first and last frame of the keys that move an object; endless unless only plain keys do."""
    keyed: list[Any] = []
    for link in hierarchy.lineage(obj):
        animation = link.animation_data
        if (
            link.constraints
            or link.type == "ARMATURE"
            or (animation and (animation.drivers or animation.nla_tracks))
        ):
            return -math.inf, math.inf
        keyed += [curve for path, curve in bake_record.unbaked_curves(link) if path in PATHS]
    if not keyed or any(curve.modifiers for curve in keyed):
        return -math.inf, math.inf
    return min(curve.range()[0] for curve in keyed), max(curve.range()[1] for curve in keyed)
