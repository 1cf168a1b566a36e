"""Where objects stand without their bake.

World matrices are composed here from the channels, in double precision: Blender's own would unbalance a
wheel that stands far from the origin, and those of a baked object show the bake.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ..blender import fcurves, matrices, messages
from ..blender.owners import Owner
from ..blender.transform_channels import Channels
from ..blender.units import Array
from . import hierarchy
from .silencing import active_constraints


@dataclass(frozen=True)
class Pose:
    """Where an object or a bone stands, in Blender lengths.

    `world` is `mount` times the object's own channels.

    `rotation` holds the object's own axes and `scale` what is left of `world`; that is None if it is flat.
    """

    channels: Channels
    mount: Array
    world: Array
    rotation: Array
    scale: Array | None

    @property
    def rigid(self) -> Array:
        return matrices.transform(self.rotation, self.world[:3, 3])


def has_socket(obj: bpy.types.Object) -> bool:
    """Whether it hangs from a bone, a vertex or a path, and not from its parent as a whole."""
    if obj.parent is None:
        return False
    on_path = obj.parent.type == "CURVE" and obj.parent.data.use_path
    return bool(on_path or obj.parent_type not in ("OBJECT", "ARMATURE", "LATTICE"))


class Poses:
    """The unbaked pose of any object at the frame that `depsgraph` shows, each worked out once."""

    def __init__(
        self,
        depsgraph: bpy.types.Depsgraph,
        channels_of: Callable[[bpy.types.Object], Channels] = Channels.unbaked,
        root: Array | None = None,
    ) -> None:
        """`root` places the whole, as an instance does its collection."""
        self._depsgraph, self._channels_of = depsgraph, channels_of
        self._root = np.eye(4) if root is None else root
        self._is_placed = root is not None
        self._known: dict[bpy.types.Object, Pose] = {}
        self._bones: dict[bpy.types.PoseBone, Pose] = {}
        self._sockets: dict[bpy.types.Object, Array] = {}

    def __getitem__(self, obj: bpy.types.Object) -> Pose:
        if (found := self._known.get(obj)) is not None:
            return found
        unknown = itertools.takewhile(lambda link: link not in self._known, hierarchy.lineage(obj))
        for link in reversed(list(unknown)):
            self._known[link] = self._place(link)
        return self._known[obj]

    def of(self, owner: Owner) -> Pose:
        """The pose of an object, or that of a bone as it is shown, which is where the objects on it hang from."""
        if isinstance(owner, bpy.types.Object):
            return self[owner]
        if owner not in self._bones:
            armature = self[obj := fcurves.animated_by(owner)]
            world = armature.world @ np.array(
                obj.evaluated_get(self._depsgraph).pose.bones[owner.name].matrix
            )
            self._bones[owner] = replace(
                armature, world=world, rotation=_turn_in(world[:3, :3], armature.rotation)
            )
        return self._bones[owner]

    def solid(self, obj: bpy.types.Object) -> Pose:
        """The pose of an object, which is refused if it is flat."""
        if (pose := self[obj]).scale is None:
            raise messages.refusal(
                obj, "is scaled to nothing along an axis. Give it, and its parents, a size."
            )
        return pose

    def socket(self, obj: bpy.types.Object) -> Pose:
        """The pose of the bone, vertex or path point that the object hangs from."""
        parent = self[obj.parent]
        world = parent.world @ self._socket(obj)
        return replace(parent, world=world, rotation=_turn_in(world[:3, :3], parent.rotation))

    def _place(self, obj: bpy.types.Object) -> Pose:
        channels, parent = self._channels_of(obj), self._known.get(obj.parent)
        mount = self._root if parent is None else parent.world @ self._socket(obj) @ channels.parent_inverse
        location, expected, scale = channels.placement
        world, is_constrained = (
            mount @ matrices.transform(expected * scale, location),
            bool(active_constraints(obj)),
        )
        if is_constrained and not obj.rbsim.backup.is_baked:
            world = (self._root if parent is None else parent.world) @ self._in_parent(obj)
        if not np.isfinite(world).all():
            raise messages.refusal(obj, "has a transform that is not a number. Clear its transform.")
        if parent is None and not (self._is_placed or is_constrained):
            return Pose(channels, mount, world, expected, scale if scale.all() else None)
        if matrices.is_flat(world[:3, :3]):
            return Pose(channels, mount, world, expected, None)
        if parent is not None:
            expected = _turn_in(mount[:3, :3], parent.rotation) @ expected
        elif self._is_placed:
            expected = _turn_in(mount[:3, :3], np.eye(3)) @ expected
        if is_constrained:
            expected = world[:3, :3] * np.sign(channels.scale)
        rotation, scale, is_sheared = matrices.split(world[:3, :3], expected)
        if is_sheared and (hierarchy.moves(obj) or obj.rbsim.rotor.enabled):
            messages.warn(
                obj,
                "is sheared by the uneven scale of a parent. Keys cannot hold a shear, so it is simulated "
                "and baked without it. Apply the parent's scale.",
            )
            world = matrices.transform(rotation * scale, world[:3, 3])
        return Pose(channels, mount, world, rotation, scale)

    def _socket(self, obj: bpy.types.Object) -> Array:
        """The bone, vertex or path point that it hangs from, in its parent's frame."""
        if not has_socket(obj):
            return np.eye(4)
        if obj not in self._sockets:
            shown = Channels.shown(obj)
            self._sockets[obj] = self._in_parent(obj) @ np.linalg.pinv(shown.parent_inverse @ shown.basis)
        return self._sockets[obj]

    def _in_parent(self, obj: bpy.types.Object) -> Array:
        evaluated = obj.evaluated_get(self._depsgraph)
        world = np.array(evaluated.matrix_world, dtype=float)
        if evaluated.parent is None:
            return world
        return np.asarray(np.linalg.pinv(np.array(evaluated.parent.matrix_world, dtype=float)) @ world)


def _turn_in(mount: Array, parent_rotation: Array) -> Array:
    """The rotation in a scaled mount. A mirror counts as being on the axis that the parent has it on."""
    if np.linalg.det(mount) < 0:
        return matrices.split(mount, parent_rotation)[0]
    return matrices.nearest_rotation(mount)
