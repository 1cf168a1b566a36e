"""Hashing the settings of Blender's data. Format 1 stored digests of just this much, so it must not change."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from typing import Any

import bpy
import numpy as np

from ..blender import fcurves, modifiers
from ..blender.bulk_values import rows_of
from ..blender.owners import owners_in
from ..blender.transform_channels import BONE_PATHS, PATHS, Channels
from ..blender.units import Units
from ..scene import bake_record, silencing

# Settings that a bake does not read.
_IDLE = {"name", "backup", "output", "result", "format_version", "import_notes", "conversion_notes"}
_IDLE |= {"overlay", "solve", "goals", "use_throw", "fit", "size", "spare", "locked"}
_SINGLE = {type(None), bool, int, float, str}
_PLAIN = ("BOOLEAN", "INT", "FLOAT", "ENUM")
_COSMETIC = ("show_", "is_", "active", "select", "use_pin", "execution_time", "persistent_uid", "error_")


class Reader:
    """Hashes one data-block. What is animated counts by its curves, and not by its present value."""

    def __init__(self, owner: Any) -> None:
        self.digest = hashlib.sha256()
        self.referred: set[bpy.types.Object] = set()
        self._animated: set[tuple[str, int]] = set()
        self._unbaked: dict[str, Any] = {}
        if not isinstance(owner, bpy.types.Scene) and getattr(owner, "animation_data", None):
            self._add_animation(owner)

    def add(self, *values: object) -> None:
        self.digest.update(repr(values).encode())

    def blocks_read(self) -> list[Any]:
        """The data-blocks besides objects that it refers to, in a fixed order."""
        return []

    def add_scene(self, scene: Any) -> None:
        self._add_world(scene)
        self.add_settings(scene.rbsim, "rbsim.")

    def add_mesh(self, mesh: Any, modifier_types: frozenset[str]) -> None:
        self.add_numbers(mesh.vertices, "co", 3)

    def add_object(self, obj: Any) -> None:
        start = Channels.unbaked(obj)
        self._add_mode(obj, start)
        for owner in owners_in(obj):
            self._look_under_switches(owner)
        self.add_value("parent", obj.parent)
        for path in PATHS:
            self.add_value(path, start.values[path])
        self.add_settings(obj.rbsim, "rbsim.")
        for struct in (*modifiers.own(obj), *obj.constraints):
            self.add_fields(struct, f"{struct.path_from_id()}.")
            if struct.type == "NODES":
                self._add_node_inputs(struct)
        for bone in obj.pose.bones if obj.pose else ():
            prefix, kept = f"{bone.path_from_id()}.", bone.rbsim.backup
            self.add(
                bone.parent and bone.parent.name, np.array(bone.bone.matrix_local).tolist(), bone.bone.length
            )
            for path in (*BONE_PATHS, "scale"):
                self.add_value(
                    prefix + path,
                    getattr(kept if kept.is_baked and (path != "scale" or kept.holds_scale) else bone, path),
                )
            self.add_settings(bone.rbsim, f"{prefix}rbsim.")
            for constraint in bone.constraints:
                self.add_fields(constraint, f"{constraint.path_from_id()}.")

    def add_settings(self, group: Any, prefix: str) -> None:
        """Hash only what differs from its default, so that settings of a later release change nothing."""
        fields = group.bl_rna.properties
        for name in sorted(set(group.keys()) - _IDLE):
            if (field := fields.get(name)) is None:
                continue
            value = getattr(group, name)
            if field.type == "COLLECTION":
                for index, entry in enumerate(value):
                    self.add(prefix, name, index)
                    self.add_settings(entry, f"{prefix}{name}[{index}].")
            elif isinstance(value, bpy.types.PropertyGroup):
                self.add_settings(value, f"{prefix}{name}.")
            elif getattr(field, "is_array", False):
                if value[:] != field.default_array[:]:
                    self.add_value(prefix + name, value)
            elif value != getattr(field, "default", None):
                self.add_value(prefix + name, value)

    def add_value(self, path: str, value: Any) -> None:
        # The first two give what the last would, sooner.
        if not self._animated and type(value) is tuple and set(map(type, value)) == {float}:
            self.add(path, list(value))
        elif not self._animated and type(value) in _SINGLE:
            self.add(path, [value])
        elif isinstance(value, bpy.types.ID):
            if isinstance(value, bpy.types.Object):
                self.referred.add(value)
            self.add(path, value.name_full)
        elif isinstance(value, set):
            self.add(path, sorted(value))
        else:
            parts = (
                [value] if value is None or isinstance(value, str | int | float) else np.ravel(value).tolist()
            )
            if still := [part for index, part in enumerate(parts) if (path, index) not in self._animated]:
                self.add(path, still)

    def add_fields(self, struct: Any, prefix: str = "", but: Collection[str] = ()) -> None:
        for name, field in struct.bl_rna.properties.items():
            # Reading some of what is read-only crashes Blender 4.5.
            if name in but or field.is_readonly:
                continue
            value = getattr(struct, name)
            is_input = field.type in _PLAIN and not name.startswith(_COSMETIC)
            if is_input or name == "show_viewport" or isinstance(value, bpy.types.Object):
                self.add_value(prefix + name, self._unbaked.get(prefix + name, value))

    def add_numbers(self, items: Any, name: str, width: int, kind: type = np.float32) -> None:
        self.digest.update(rows_of(items, name, width, kind).tobytes())

    def add_socket(self, socket: Any, name: str) -> None:
        if hasattr(socket, name):
            self.add_value(socket.path_from_id(name), getattr(socket, name))

    def _look_under_switches(self, owner: Any) -> None:
        """Have the constraints that a bake has switched off count as they were."""
        for name, influence in silencing.silenced(owner).items() if owner.constraints else ():
            if constraint := owner.constraints.get(name):
                values = {"mute": False, "enabled": True} if influence is None else {"influence": influence}
                self._unbaked |= {constraint.path_from_id(field): value for field, value in values.items()}

    def _add_world(self, scene: Any) -> None:
        self.add(Units.of(scene), scene.use_gravity, scene.gravity[:])

    def _add_mode(self, obj: Any, start: Channels) -> None:
        self.add(obj.parent_type, obj.parent_bone, start.rotation_mode, start.parent_inverse.tolist())

    def _add_node_inputs(self, modifier: Any) -> None:
        for path, value in modifiers.node_inputs(modifier):
            # A custom property that is saved as False comes back as 0.
            self.add_value(path, int(value) if isinstance(value, bool) and path.endswith("]") else value)

    def _add_animation(self, block: Any) -> None:
        animation = block.animation_data
        self._add_curves(bake_record.unbaked_curves(block))
        self._add_curves([(curve.data_path, curve) for curve in animation.drivers])
        for driver in animation.drivers:
            self.add(driver.driver.expression)
            targets = [target.id for variable in driver.driver.variables for target in variable.targets]
            self.referred |= {target for target in targets if isinstance(target, bpy.types.Object)}
        for strip in (strip for track in animation.nla_tracks if not track.mute for strip in track.strips):
            self.add(strip.frame_start, strip.frame_end, strip.repeat, strip.mute, strip.blend_type)
            found = fcurves.all_curves(strip.action) if strip.action else ()
            self._add_curves([(curve.data_path.replace(bake_record.PARKED, ""), curve) for curve in found])

    def _add_curves(self, found: list[tuple[str, Any]]) -> None:
        for path, curve in found:
            self._animated.add((path, curve.array_index))
            self.add(path, curve.array_index, curve.extrapolation)
            for name, width in (("co", 2), ("handle_left", 2), ("handle_right", 2), ("interpolation", 1)):
                self.add_numbers(curve.keyframe_points, name, width, np.float32 if width == 2 else np.int32)
            for modifier in curve.modifiers:
                self.add_fields(modifier)
