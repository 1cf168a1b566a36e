"""Posing a mechanism by its joint values. An object and the value that its joint reads move together."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

import rbsim
from rbsim.rotations import Rotation

from ..blender import matrices, messages
from ..blender.owners import Owner
from ..blender.transform_channels import Channels, Placement
from ..blender.units import Array, Units, typed
from . import body_settings, growth, hierarchy, joint_coordinates, keyability
from .timeline import can_move
from .unbaked_poses import Pose, Poses

ONE_FREEDOM = ("REVOLUTE", "PRISMATIC", "HELICAL")

Gears = dict[bpy.types.Object, list[tuple[bpy.types.Object, float]]]

# Of an entry of a matrix: what single precision may have added up to.
_ROUND_OFF = 1e-5
# The joint value and the channels that each body that follows a target last had at the first frame.
_at_start: dict[tuple[str, str], tuple[float, Channels]] = {}


def as_handle(obj: Any) -> Any:
    """Its settings as a handle."""
    return obj.rbsim_handle


def link_of(obj: bpy.types.Object | None) -> bpy.types.Object | None:
    """The body that an object is a handle of. One that has been made part of a body is none."""
    link: bpy.types.Object | None = (
        as_handle(obj).link if obj and obj.is_property_set("rbsim_handle") else None
    )
    return link if link and link.rbsim.enabled and not hierarchy.body_of(obj) else None


def mechanism(obj: bpy.types.Object | None) -> list[bpy.types.Object]:
    """The bodies of the tree that the object is in or is a handle of, the topmost first."""
    above = [link for link in hierarchy.lineage(link_of(obj) or obj) if link.rbsim.enabled]
    below = [child for child in above[-1].children_recursive if child.rbsim.enabled] if above else []
    return [*above[-1:], *sorted(below, key=hierarchy.rank)]


def can_pose(body: bpy.types.Object) -> bool:
    """Whether a slider can pose the body: it is local, has one freedom, and nothing else moves it.

    Keys, drivers and constraints on its transform would put it back, and leave its joint value wrong.
    """
    is_local = keyability.is_editable(body)
    return bool(body.rbsim.enabled and body.rbsim.joint in ONE_FREEDOM and is_local and not can_move(body))


def follows_target(body: bpy.types.Object) -> bool:
    motor = body.rbsim.motor
    return bool(motor.use_pose and motor.enabled and motor.mode == "POSITION")


def coordinate_name(body: Owner) -> str:
    """The name of the property that holds a value of this body's joint."""
    return "travel" if body.rbsim.joint == "PRISMATIC" else "angle"


def slide(body: bpy.types.Object, value: float) -> None:
    """Move a joint to a value, as its slider does.

    It stops at the limits, and a motor that poses the joint gets the same value.
    """
    slide_together(bpy.context.scene, bpy.context.view_layer.depsgraph, {body: value})


def slide_together(
    scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph, values: Mapping[bpy.types.Object, float]
) -> None:
    _pose(scene, depsgraph, values)
    for body in values:
        motor, name = body.rbsim.motor, coordinate_name(body)
        if follows_target(body) and can_pose(body) and getattr(motor, name) != body.rbsim.start:
            setattr(motor, name, body.rbsim.start)


def trains(scene: bpy.types.Scene, bodies: Iterable[bpy.types.Object]) -> list[dict[bpy.types.Object, float]]:
    """The joints of these bodies that can be posed, each with those that are geared to it and their ratios."""
    gears, found = _gears(scene), list[dict[bpy.types.Object, float]]()
    for body in bodies:
        if not any(body in train for train in found) and all(map(can_pose, train := _train(body, gears))):
            found.append(train)
    return found


def on_new_target(motor: Any, _: bpy.types.Context) -> None:
    # The motor of a bone has its armature as `id_data`.
    if (
        isinstance(body := motor.id_data, bpy.types.Object)
        and motor == body.rbsim.motor
        and follows_target(body)
    ):
        slide(body, getattr(motor, coordinate_name(body)))


def show_targets(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    """Pose the joints that follow their motors' targets, after a change of frame.

    A baked body needs only its start pose, and a render must not edit the scene.
    """
    if depsgraph.mode != "VIEWPORT":
        return
    is_start = (scene.frame_current, scene.frame_subframe) == (scene.frame_start, 0)
    targets = {
        obj: getattr(obj.evaluated_get(depsgraph).rbsim.motor, coordinate_name(obj))
        for obj in scene.objects
        if follows_target(obj) and (is_start or not obj.rbsim.backup.is_baked)
    }
    _pose(scene, depsgraph, targets)
    if is_start and targets:
        for body in itertools.chain.from_iterable(trains(scene, targets)):
            _return_exactly(body)


def _return_exactly(body: bpy.types.Object) -> None:
    """Take away the round-off of a trip to other frames and back, by which a new bake would look out of date."""
    now, key = Channels.unbaked(body), (body.name_full, body.rotation_mode)
    start, before = _at_start.get(key, (math.nan, now))
    noise = _ROUND_OFF * np.abs(now.basis[:3]).max(axis=0)
    if start == body.rbsim.start and (np.abs(now.basis - before.basis)[:3] <= noise).all():
        if now.values != before.values and not body.rbsim.backup.is_baked:
            before.write(body)
    else:
        _at_start[key] = body.rbsim.start, now


def key_targets(bodies: Iterable[bpy.types.Object]) -> None:
    for body in bodies:
        body.rbsim.motor.keyframe_insert(coordinate_name(body))


def _pose(
    scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph, values: Mapping[bpy.types.Object, float]
) -> None:
    changed = [body for body, value in values.items() if value != body.rbsim.start and math.isfinite(value)]
    if not changed:
        return
    gears = _gears(scene)
    moves: dict[bpy.types.Object, float] = {}
    for body in changed:
        if body not in moves and all(map(can_pose, train := _train(body, gears))):
            ranges = list(_free_travel(train))
            lower, upper = max(low for low, _ in ranges), min(high for _, high in ranges)
            change = min(max(typed(values[body]) - typed(body.rbsim.start), lower), upper)
            moves |= {member: ratio * change for member, ratio in train.items()}
    poses, units = Poses(depsgraph), Units.of(scene)
    # The bake reports what is wrong with a body; a slider has nowhere to.
    with messages.collecting([], units):
        for body, change in moves.items():
            try:
                _move(body, change, poses[body], units)
            except rbsim.ModelError:
                continue


def _gears(scene: bpy.types.Scene) -> Gears:
    gears: Gears = {}
    for body in scene.objects:
        for coupling in body.rbsim.couplings if body.rbsim.enabled else ():
            # Sliders pose only objects. A gear to a bone holds from wherever the two start.
            if coupling.other and not coupling.other_bone and (ratio := typed(coupling.ratio)):
                gears.setdefault(coupling.other, []).append((body, ratio))
                gears.setdefault(body, []).append((coupling.other, 1 / ratio))
    return gears


def _train(first: bpy.types.Object, gears: Gears) -> dict[bpy.types.Object, float]:
    """How far each joint that is geared to the first moves, when that moves by one."""
    train, waiting = {first: 1.0}, [first]
    for body in waiting:
        for other, ratio in gears.get(body, ()):
            if other not in train:
                train[other] = ratio * train[body]
                waiting.append(other)
    return train


def _limits(settings: Any) -> tuple[float, float]:
    return (
        typed(settings.lower_limit) if settings.use_lower_limit else -math.inf,
        typed(settings.upper_limit) if settings.use_upper_limit else math.inf,
    )


def _free_travel(train: Mapping[bpy.types.Object, float]) -> Iterator[list[float]]:
    for body, ratio in train.items():
        yield sorted((end - typed(body.rbsim.start)) / ratio for end in _limits(body.rbsim))


def _move(body: bpy.types.Object, change: float, pose: Pose, units: Units) -> None:
    lower, upper = _limits(body.rbsim)
    value = typed(min(max(typed(body.rbsim.start) + change, lower), upper))
    if pose.scale is None or value == typed(body.rbsim.start):
        return
    joint = replace(body_settings.read_joint(body, units, growth.of(body)), limits=None)  # type: ignore[call-arg]
    row = joint_coordinates.poses(
        rbsim.Body(name=body.name, joint=joint), np.array([[value * growth.of_joint(body)]])
    )[0]
    motion = matrices.transform(Rotation(row[3:]).as_matrix(), row[:3] / units.metres)
    basis = np.linalg.inv(pose.mount) @ pose.rigid @ motion @ np.linalg.inv(pose.rigid) @ pose.world
    _with_basis(pose.channels, basis).write(body.rbsim.backup if body.rbsim.backup.is_baked else body)
    body.rbsim.start = value


def _with_basis(channels: Channels, basis: Array) -> Channels:
    """The channels moved and turned to this basis. The scale, the deltas and the rotation mode stay."""
    nearest = matrices.nearest_rotation(basis[:3, :3] / channels.scale)
    target = Placement(basis[:3, 3], nearest, channels.scale)
    return channels.reaching(target, "location").reaching(target, "rotation")
