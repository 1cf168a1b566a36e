"""A digest of what a bake depends on. It is the same at every frame, and in every session."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

import bpy
import numpy as np

from . import curves, hierarchy
from .backup import PARKED
from .bones import skeleton
from .channels import BONE_PATHS, PATHS, Channels
from .units import Units

# Settings that a bake does not read.
_IDLE = {"name", "backup", "output", "result", "format_version", "import_notes", "conversion_notes"}
_IDLE |= {"overlay", "solve", "goals", "use_throw", "fit"}
_PLAIN = ("BOOLEAN", "INT", "FLOAT", "ENUM")
_COSMETIC = ("show_", "is_", "active", "select", "use_pin", "execution_time", "persistent_uid", "error_")


def steps(scene: bpy.types.Scene) -> Iterator[str]:
    """An empty string after each object, so that the work can be spread out, and then the digest."""
    own = _Reader(scene)
    own.add(Units.of(scene), scene.use_gravity, scene.gravity[:])
    own.add_settings(scene.rbsim, "rbsim.")
    waiting = list({obj for obj in scene.objects if _is_simulated(obj)} | own.referred)
    seen, present, digests, of_mesh = set(waiting), set(scene.objects), [own.digest.digest()], cache(_of_mesh)
    for obj in waiting:
        reader = _Reader(obj)
        reader.add_object(obj)
        reader.add(obj in present, of_mesh(obj.data) if obj.type == "MESH" else None)
        digests.append(reader.digest.digest())
        waiting += reader.referred - seen
        seen |= reader.referred
        yield ""
    yield hashlib.sha256(b"".join(sorted(digests))).hexdigest()


def of(scene: bpy.types.Scene) -> str:
    return "".join(steps(scene))


def _is_simulated(obj: bpy.types.Object) -> bool:
    return bool(hierarchy.body_of(obj) or skeleton.carrier_of(obj) or skeleton.bodies_in(obj))


def _of_mesh(mesh: Any) -> tuple[bytes, int]:
    places = np.empty(3 * len(mesh.vertices), dtype=np.float32)
    mesh.vertices.foreach_get("co", places)
    return hashlib.sha256(places.tobytes()).digest(), len(mesh.polygons)


class _Reader:
    """Of one object or scene. What is animated counts by its curves, and not by its present value."""

    def __init__(self, owner: Any) -> None:
        self.digest = hashlib.sha256()
        self.referred: set[bpy.types.Object] = set()
        self._animated: set[tuple[str, int]] = set()
        if isinstance(owner, bpy.types.Object) and owner.animation_data:
            self._add_animation(owner)

    def add(self, *values: object) -> None:
        self.digest.update(repr(values).encode())

    def add_object(self, obj: Any) -> None:
        start = Channels.unbaked(obj)
        self.add(obj.parent_type, obj.parent_bone, start.rotation_mode, start.parent_inverse.tolist())
        self._add_value("parent", obj.parent)
        for path in PATHS:
            self._add_value(path, start.values[path])
        self.add_settings(obj.rbsim, "rbsim.")
        for struct in (*obj.modifiers, *obj.constraints):
            self._add_fields(struct, f"{struct.path_from_id()}.")
        for bone in obj.pose.bones if obj.pose else ():
            prefix, kept = f"{bone.path_from_id()}.", bone.rbsim.backup
            self.add(
                bone.parent and bone.parent.name, np.array(bone.bone.matrix_local).tolist(), bone.bone.length
            )
            for path in (*BONE_PATHS, "scale"):
                self._add_value(
                    prefix + path, getattr(kept if kept.is_baked and path != "scale" else bone, path)
                )
            self.add_settings(bone.rbsim, f"{prefix}rbsim.")
            for constraint in bone.constraints:
                self._add_fields(constraint, f"{constraint.path_from_id()}.")

    def add_settings(self, group: Any, prefix: str) -> None:
        """Only what differs from its default counts, so that settings of a later release change nothing."""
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
                    self._add_value(prefix + name, value)
            elif value != getattr(field, "default", None):
                self._add_value(prefix + name, value)

    def _add_value(self, path: str, value: Any) -> None:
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

    def _add_fields(self, struct: Any, prefix: str = "") -> None:
        for name, field in struct.bl_rna.properties.items():
            value = getattr(struct, name)
            is_input = field.type in _PLAIN and not field.is_readonly and not name.startswith(_COSMETIC)
            if is_input or name == "show_viewport" or isinstance(value, bpy.types.Object):
                self._add_value(prefix + name, value)

    def _add_animation(self, obj: Any) -> None:
        animation = obj.animation_data
        self._add_curves([curve for curve in curves.curves_of(obj) if curves.is_in_effect(curve)])
        for driver in self._add_curves(animation.drivers):
            self.add(driver.driver.expression)
            targets = [target.id for variable in driver.driver.variables for target in variable.targets]
            self.referred |= {target for target in targets if isinstance(target, bpy.types.Object)}
        for strip in (strip for track in animation.nla_tracks if not track.mute for strip in track.strips):
            self.add(strip.frame_start, strip.frame_end, strip.repeat, strip.mute, strip.blend_type)
            self._add_curves(curves.all_curves(strip.action) if strip.action else ())

    def _add_curves(self, found: Collection[Any]) -> Collection[Any]:
        for curve in found:
            path, keys = curve.data_path.replace(PARKED, ""), curve.keyframe_points
            self._animated.add((path, curve.array_index))
            self.add(path, curve.array_index, curve.extrapolation)
            for name, width in (("co", 2), ("handle_left", 2), ("handle_right", 2), ("interpolation", 1)):
                numbers = np.empty(width * len(keys), dtype=np.float32 if width == 2 else np.int32)
                keys.foreach_get(name, numbers)
                self.digest.update(numbers.tobytes())
            for modifier in curve.modifiers:
                self._add_fields(modifier)
        return found
