"""Setting aside what a bake replaces, and putting it back.

The user's transform curves stay in their action. They are pointed at the channels of the backup, so that every
handle and modifier survives, and they go on giving the start pose. `edits` keeps the backup true to what the user
does meanwhile, and must have settled an object before it is restored.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from mathutils import Matrix

from ..blender import actions, curve_copies, fcurves, messages
from ..blender.effect_marks import THRUST, drives_effects
from ..blender.owners import Owner, owners_in, path_in
from ..blender.reset import reset
from ..blender.transform_channels import SCALE_PATHS, Channels
from . import bake_record, silencing
from .bake_record import PARKED, OwnerCurves

_OF_ACTION = ("has_curves", "made_action", "shared_action", "action_name", "was_protected")


def claim_action(obj: bpy.types.Object, copies: actions.Copies) -> None:
    """Leave an object with an action to which baked curves can be added."""
    backup, action = obj.rbsim.backup, fcurves.action_of(obj)
    if backup.has_curves:
        return
    backup.has_curves, backup.made_action = True, action is None
    if action is None:
        fcurves.assign(obj, bpy.data.actions.new(f"{obj.name} Bake"))
    elif copies.is_needed_by(obj):
        backup.shared_action = action
        copies.give(obj)
    backup.action_name = fcurves.action_of(obj).name


def set_aside(owner: Owner, start: Channels, with_scale: bool = True) -> None:
    """Back up the channels of an unbaked owner whose action is claimed, and leave it with no transform curves."""
    backup = owner.rbsim.backup
    start.write(backup)
    backup.parent_inverse, backup.is_baked = start.parent_inverse.ravel().tolist(), True
    for (path, _), curve in bake_record.curves_of(owner).live.items():
        if with_scale or path not in SCALE_PATHS:
            backup.holds_scale |= path in SCALE_PATHS
            curve.data_path = path_in(owner, PARKED + path)


def is_claimed(obj: bpy.types.Object, action: bpy.types.Action) -> bool:
    """Whether the user has made a take of a baked action, by naming or protecting it."""
    backup = obj.rbsim.backup
    is_protected = action.asset_data if backup.was_protected else actions.is_protected(action)
    return bool(is_protected or stem(action.name) != stem(backup.action_name))


def stem(name: str) -> str:
    """The name without the number that Blender gives a copy."""
    return re.sub(r"\.\d+$", "", name)


def detach(obj: bpy.types.Object, copies: actions.Copies, is_reworked: bool = False) -> None:
    """Make the object's baked curves its own to change. A take stays as it is, and the object gets a copy."""
    backup, action = obj.rbsim.backup, fcurves.action_of(obj)
    is_take = is_reworked or is_claimed(obj, action)
    if not (is_take or actions.is_shared(obj)):
        return
    copies.give(obj, backup.action_name if is_take else "")
    backup.action_name, backup.was_protected = fcurves.action_of(obj).name, False
    if is_take and not actions.is_protected(action):
        action.use_fake_user = True
        if is_reworked:
            messages.warn(
                obj, f"has baked curves that were edited. They are kept as the action {action.name!r}."
            )


def restore(obj: bpy.types.Object, copies: actions.Copies, is_wanted: Callable[[Owner], bool]) -> None:
    """Undo the bake of a settled object, or of those of it and its bones that are wanted."""
    owners = {path_in(owner, ""): owner for owner in owners_in(obj)}
    spared = {prefix for prefix, owner in owners.items() if not is_wanted(owner)}
    found = bake_record.by_owner(fcurves.curves_of(obj))
    # Curves of a bone that is gone are taken too.
    prefixes = [prefix for prefix in found if prefix not in spared]
    if any(found[prefix].baked or found[prefix].outputs or found[prefix].parked for prefix in prefixes):
        detach(obj, copies, any(owners[prefix].rbsim.backup.is_reworked for prefix in owners.keys() - spared))
        found = bake_record.by_owner(fcurves.curves_of(obj))
        for prefix in prefixes:
            if found[prefix].switches and prefix in owners:
                silencing.switch(owners[prefix], False, found[prefix].switches)
            strip_bake(fcurves.collection_of(obj), prefix, found[prefix])
    for prefix in owners.keys() - spared:
        put_back(owners[prefix])
    if not any(owners[prefix].rbsim.backup.is_noted for prefix in spared):
        release(obj, copies)
    obj.update_tag(refresh={"OBJECT", "TIME"})


def strip_bake(collection: Any, prefix: str, curves: OwnerCurves) -> None:
    """Remove one owner's baked curves, and point those that were set aside at their own channels again."""
    for curve in (*curves.baked.values(), *curves.outputs, *curves.switches):
        collection.remove(curve)
    for channel, curve in curves.parked.items():
        if (newer := curves.live.get(channel)) is not None:
            curve_copies.merge_into(curve, newer)
            collection.remove(newer)
        curve.data_path, curve.is_valid = prefix + channel[0], True


def put_back(owner: Owner) -> None:
    """Give an owner the channels in its backup, and forget its bake."""
    backup = owner.rbsim.backup
    if backup.is_baked:
        start = Channels.unbaked(owner)
        start.write(owner)
        if backup.holds_parent_inverse:
            owner.matrix_parent_inverse = Matrix(start.parent_inverse.tolist())
    forget(owner)


def forget(owner: Owner) -> None:
    """Drop an owner's backup, apart from what an object knows of its action."""
    if owner.rbsim.is_property_set("backup"):
        if owner.rbsim.backup.is_noted:
            silencing.switch(owner, is_off=False)
        reset(owner.rbsim.backup, but=_OF_ACTION)
    if owner.rbsim.is_property_set("output"):
        reset(owner.rbsim.output)
    if drives_effects(owner):
        owner[THRUST] = 0.0


def release(obj: bpy.types.Object, copies: actions.Copies) -> None:
    """Drop the action that the bake brought, unless the user has put something of their own in it."""
    backup, action, animation = obj.rbsim.backup, fcurves.action_of(obj), obj.animation_data
    original = backup.shared_action
    if action is None or is_claimed(obj, action):
        pass
    elif original and _same(fcurves.curves_in(original, fcurves.slot_of(animation)), fcurves.curves_of(obj)):
        fcurves.assign(obj, original)
        copies.spent.add(action)
    elif backup.made_action and not fcurves.all_curves(action):
        animation.action = None
        copies.spent.add(action)
        if not (animation.drivers or animation.nla_tracks or obj.override_library):
            obj.animation_data_clear()
    backup.shared_action = None
    obj.rbsim.property_unset("backup")


@contextmanager
def lifted(objects: Iterable[bpy.types.Object]) -> Iterator[None]:
    """Take the bake off these objects and their bones for a while, so that Blender evaluates what lies under it."""
    undone = []
    try:
        for obj in objects:
            found = bake_record.by_owner(fcurves.curves_of(obj))
            for owner in (owner for owner in owners_in(obj) if owner.rbsim.backup.is_baked):
                curves, start = found[path_in(owner, "")], Channels.unbaked(owner)
                playing = [curve for curve in (*curves.baked.values(), *curves.switches) if not curve.mute]
                undone.append((owner, curves, playing, Channels.shown(owner)))
                for curve in playing:
                    curve.mute = True
                _show(owner, start, curves, "")
        yield
    finally:
        for owner, curves, playing, shown in reversed(undone):
            for curve in playing:
                curve.mute = False
            _show(owner, shown, curves, PARKED)


def _show(owner: Owner, channels: Channels, curves: OwnerCurves, parking: str) -> None:
    obj, owner.rbsim.backup.is_baked = fcurves.animated_by(owner), bool(parking)
    for (path, _), curve in curves.parked.items():
        curve.data_path = path_in(owner, parking + path)
    silencing.switch(owner, bool(parking), curves.switches)
    channels.write(owner)
    if owner == obj:
        obj.matrix_parent_inverse = Matrix(channels.parent_inverse.tolist())
    obj.update_tag(refresh={"OBJECT", "TIME"})
    fcurves.action_of(obj).update_tag()


def _same(curves: list[bpy.types.FCurve], others: list[bpy.types.FCurve]) -> bool:
    return len(curves) == len(others) and curve_copies.contents(curves) == curve_copies.contents(others)
