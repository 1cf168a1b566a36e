"""The instances of emitters, as free bodies."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender import matrices, messages
from ..blender.units import Array, typed_vector
from ..rig.crowds import Crowd
from ..rig.rig import ReadRig
from ..scene import body_settings, hierarchy
from ..shapes.colliders import with_typed_mass
from ..shapes.read_shapes import joined, moved
from .emitted import Emitted, Piece

# Instances whose forms agree to so many digits share their shapes.
_DIGITS = 5
_LENGTHS = ("position", "size", "radius", "length", "vertices")


def add_crowds(rig: ReadRig) -> None:
    for source in rig.bodies.values():
        if hierarchy.is_emitter(source.owner):
            _add_crowd(rig, source.owner)


def _add_crowd(rig: ReadRig, emitter: bpy.types.Object) -> None:
    if emitter.instance_type != "NONE":
        raise messages.refusal(
            emitter,
            "instances its children or a collection, and only Geometry Nodes and particles can be bodies. "
            "Use Object > Apply > Make Instances Real.",
        )
    if hierarchy.can_be_pushed(emitter):
        raise messages.refusal(
            emitter, "rides on a simulated body, so it cannot emit. Clear its parent (Alt+P)."
        )
    emitted, units = Emitted(rig, emitter), rig.units
    bodies, is_in_order = emitted.bodies()
    if not bodies:
        raise messages.refusal(
            emitter,
            "has Instances as Bodies ticked, but shows no instances with faces. Use Instance on Points without "
            "Realize Instances, or particles that render as objects.",
        )
    frames = _frames(np.array([pieces[0].world for pieces in bodies]))
    owners = np.repeat(np.arange(len(bodies)), [len(pieces) for pieces in bodies])
    every = [piece for pieces in bodies for piece in pieces]
    places = np.linalg.inv(frames)[owners] @ [piece.world for piece in every]
    births = np.array([pieces[0].frame for pieces in bodies])
    first = np.flatnonzero(births == units.first_frame)
    births[first] += np.arange(len(first)) * emitter.rbsim.emit_frames // max(len(first), 1)
    names = [f"{emitter.name_full} [{index}]" for index in range(len(bodies))]
    matters, ends = _Matters(rig, emitter, emitted), np.cumsum([len(pieces) for pieces in bodies])
    velocity, spin = typed_vector(emitter.rbsim.velocity), typed_vector(emitter.rbsim.angular_velocity)
    turns = Rotation.from_matrix(frames[:, :3, :3]).as_quaternion()
    for name, pieces, end, frame, turn, time in zip(
        names, bodies, ends, frames, turns, units.time_at(births).tolist(), strict=True
    ):
        rig.spec.add_body(
            name,
            position=frame[:3, 3] * units.metres,
            orientation=turn,
            joint=rbsim.Free(
                velocity=velocity + np.multiply(pieces[0].velocity, units.metres), angular_velocity=spin
            ),
            appears_at=time,
            **matters.of(pieces, places[end - len(pieces) : end]),
        )
    kinds = np.array([piece.kind for piece in every])
    rig.crowds.append(Crowd(emitter, names, births, emitted.prototypes, owners, kinds, places, is_in_order))


def _frames(worlds: Array) -> Array:
    """The rigid matrices whose axes are nearest to those of these. A mirror counts as being on X."""
    axes = worlds[:, :3, :3] / np.linalg.norm(worlds[:, :3, :3], axis=1, keepdims=True)
    axes[:, :, 0] *= np.sign(np.linalg.det(axes))[:, None]
    nearest = matrices.nearest_rotation(axes)
    frames = worlds.copy()
    frames[:, :3, :3] = nearest
    return frames


class _Matters:
    """The keywords of `Spec.add_body` for instances. Each form is measured once, whatever its sizes."""

    def __init__(self, rig: ReadRig, emitter: bpy.types.Object, emitted: Emitted) -> None:
        self._rig, self._emitter, self._surfaces = rig, emitter, emitted.surfaces
        self._matter = body_settings.read_matter(emitter, rig.units, 1.0)
        self._forms: dict[object, tuple[float, dict[str, Any]]] = {}
        self._sized: dict[object, dict[str, Any]] = {}

    def of(self, pieces: list[Piece], places: Array) -> dict[str, Any]:
        size = float(np.abs(places[0, :3, :3]).max())
        shape = np.round(places[:, :3] / size, _DIGITS) + 0.0
        form, size = (tuple(piece.kind for piece in pieces), shape.tobytes()), float(f"{size:.{_DIGITS}e}")
        if form not in self._forms:
            self._forms[form] = size, self._measure(pieces, shape * size * self._rig.units.metres)
        if (form, size) not in self._sized:
            measured_at, matter = self._forms[form]
            self._sized[form, size] = self._grown(matter, size / measured_at)
        return self._sized[form, size]

    def _measure(self, pieces: list[Piece], places: Array) -> dict[str, Any]:
        parts = zip(pieces, places, strict=True)
        faces = joined(
            [
                moved(self._surfaces[piece.kind], matrices.transform(own[:, :3], own[:, 3]))
                for piece, own in parts
            ]
        )
        mesh = rbsim.Mesh(*faces, name=self._emitter.name)
        body = rbsim.Body(name=self._emitter.name_full, shapes=[mesh], **self._matter)
        collider = self._rig.colliders.of_loose(self._emitter, mesh)
        return with_typed_mass(body, self._matter, matters=True) | {"shapes": [collider]}

    def _grown(self, matter: dict[str, Any], factor: float) -> dict[str, Any]:
        (shape,), weight = matter["shapes"], 1.0 if self._emitter.rbsim.use_mass else factor**3
        lengths = {
            name: np.multiply(getattr(shape, name), factor) for name in _LENGTHS if hasattr(shape, name)
        }
        return matter | {
            "shapes": [replace(shape, **lengths)],
            "mass": matter["mass"] * weight,
            "center_of_mass": matter["center_of_mass"] * factor,
            "inertia": matter["inertia"] * weight * factor**2,
        }
