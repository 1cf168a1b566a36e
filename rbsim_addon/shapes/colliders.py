"""What each solid part of a body collides as. That never changes the body's mass."""

from __future__ import annotations

import hashlib
import warnings
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

import rbsim

from ..blender import matrices, messages
from ..blender.units import Array, Units
from ..scene import hierarchy
from ..scene.timeline import can_move
from ..scene.unbaked_poses import Poses
from . import detect_primitives
from .contents import Contents
from .read_shapes import Surface, axes_in, moved, placement

MESH_KINDS = ("HULL", "PARTS", "TRIANGLES")


class Colliders:
    """Chooses the colliders of the parts whose `faces` were read. Equal meshes are recognised once."""

    def __init__(
        self,
        faces: dict[bpy.types.Object, Surface],
        poses: Poses,
        units: Units,
        like: Colliders | None = None,
    ) -> None:
        """It shares what is recognised, and what may lie inside, with the one that it is `like`."""
        self._faces, self._poses, self._units = faces, poses, units
        self._recognised: dict[tuple[bytes, bool], rbsim.Shape | None] = like._recognised if like else {}
        self._contents: Contents = like._contents if like else Contents(faces, poses)

    def put_in(
        self,
        body: bpy.types.Object,
        parts: list[bpy.types.Object],
        shapes: list[rbsim.Shape],
        matter: dict[str, Any],
    ) -> dict[str, Any]:
        """The keywords of `Spec.add_body`, from the shapes of these parts and the body's own `matter`."""
        # What only follows its keys may be as open as a floor, since no force moves it.
        matters = hierarchy.can_be_pushed(body) or any(
            link.rbsim.use_reactions for link in hierarchy.lineage(body)
        )
        is_puppet = not matters and any(can_move(link) for link in hierarchy.lineage(body))
        frame = self._poses.solid(body).rigid
        return self.put_in_frame(body.name_full, frame, parts, shapes, matter, matters, is_puppet)

    def put_in_frame(
        self,
        name: str,
        frame: Array,
        parts: list[bpy.types.Object],
        shapes: list[rbsim.Shape],
        matter: dict[str, Any],
        matters: bool = True,
        is_puppet: bool = False,
    ) -> dict[str, Any]:
        """The keywords of `Spec.add_body`, as from `put_in`, for a body with this rigid world matrix.

        `matters` is whether its mass has any effect.
        """
        found, has_stand_ins = [], False
        for part, shape in zip((part for part in parts if part in self._faces), shapes, strict=True):
            collider = self.of(frame, part, shape) if matter["collides"] and not shape.decorative else shape
            # A mesh that was recognised as a box is that box.
            if type(collider) is type(shape) or (
                isinstance(collider, rbsim.Box) and part.rbsim.collision == "AUTO"
            ):
                found.append(collider)
            else:
                found += [replace(shape, decorative=True), replace(collider, visible=False)]
                has_stand_ins = True
        if has_stand_ins or is_puppet:
            matter = with_typed_mass(rbsim.Body(name=name, shapes=shapes, **matter), matter, matters)
        return {"shapes": found, **matter}

    def of(self, frame: Array, part: bpy.types.Object, shape: rbsim.Shape) -> rbsim.Shape:
        """What a part collides as, in the body's frame. `shape` is the solid that gives it its mass."""
        kind = part.rbsim.collision
        looks: dict[str, Any] = {"name": shape.name, "color": shape.color, "visible": shape.visible}
        if not isinstance(shape, rbsim.Mesh) and kind in ("AUTO", type(shape).__name__.upper()):
            return shape
        pose = self._poses[part]
        axes, mesh = axes_in(frame, pose), shape
        if not isinstance(mesh, rbsim.Mesh):
            mesh = rbsim.Mesh(*moved(self._faces[part], placement(frame, pose, self._units)[0]), **looks)
        chosen = self._choose(part, mesh, axes, may_be_room=not hierarchy.can_be_pushed(part))
        if isinstance(chosen, rbsim.Mesh):
            return chosen
        if kind == "AUTO" and self._contents.has_any_in(part, self._faces[part], pose.world):
            return mesh
        return replace(chosen, **looks)

    def of_loose(self, emitter: bpy.types.Object, mesh: rbsim.Mesh) -> rbsim.Shape:
        """What one of an emitter's instances collides as."""
        return self._choose(emitter, mesh, np.eye(3), may_be_room=False)

    def _choose(
        self, part: bpy.types.Object, mesh: rbsim.Mesh, axes: Array, may_be_room: bool
    ) -> rbsim.Shape:
        if (kind := part.rbsim.collision) in MESH_KINDS:
            return replace(mesh, collision=kind.lower())
        recognised = self._recognise(mesh, axes, may_be_room)
        if recognised and kind in ("AUTO", type(recognised).__name__.upper()):
            return recognised
        return mesh if kind == "AUTO" else _around(part, np.asarray(mesh.vertices), axes)

    def _recognise(self, mesh: rbsim.Mesh, axes: Array, may_be_room: bool) -> rbsim.Shape | None:
        contents = np.asarray(mesh.vertices).tobytes() + np.asarray(mesh.triangles).tobytes()
        key = hashlib.sha256(contents).digest(), may_be_room
        if key not in self._recognised:
            self._recognised[key] = detect_primitives.primitive_in(mesh, axes, may_be_room)
        return self._recognised[key]


def kind_of(part: bpy.types.Object, collider: rbsim.Shape) -> str:
    """The choice of `object.rbsim.collision` that a part's collider comes to."""
    if not isinstance(collider, rbsim.Mesh):
        return type(collider).__name__.upper()
    if collider.collision != "auto":
        return collider.collision.upper()
    if not hierarchy.can_be_pushed(part):
        return "TRIANGLES"
    return "HULL" if rbsim.is_convex(collider) else "PARTS"


def _around(part: bpy.types.Object, vertices: Array, axes: Array) -> rbsim.Shape:
    """The part's chosen primitive, as wide as its bounds along its own axes. A plane lies on top of them."""
    kind, local = part.rbsim.collision, vertices @ axes
    size, middle = np.ptp(local, axis=0), (local.min(axis=0) + local.max(axis=0)) / 2
    pose: dict[str, Any] = {"position": axes @ middle, "orientation": matrices.quaternion_of(axes)}
    if kind == "PLANE":
        return rbsim.Plane(position=axes @ middle + axes[:, 2] * size[2] / 2, orientation=pose["orientation"])
    if size.min() <= matrices.ROUND_OFF * size.max():
        raise messages.refusal(
            part, f"is flat, so no {kind.lower()} fits it. Give it a thickness, or another collision shape."
        )
    if kind == "BOX":
        return rbsim.Box(size, **pose)
    if kind == "SPHERE":
        return rbsim.Sphere(size.max() / 2, **pose)
    radius = size[:2].max() / 2
    if kind == "CYLINDER":
        return rbsim.Cylinder(radius, size[2], **pose)
    return rbsim.Capsule(radius, max(size[2] - 2 * radius, 0.0), **pose)


def with_typed_mass(body: rbsim.Body, matter: dict[str, Any], matters: bool) -> dict[str, Any]:
    with warnings.catch_warnings():
        if not matters:
            warnings.simplefilter("ignore", rbsim.ModelWarning)
        found = rbsim.mass_properties(body)
    typed = {"mass": found.mass, "center_of_mass": found.center_of_mass, "inertia": found.inertia}
    return matter | typed | {"density": None}
