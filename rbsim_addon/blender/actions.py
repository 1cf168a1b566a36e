"""Which actions may be written to, and copies of those that may not."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from . import fcurves


def is_protected(action: bpy.types.Action) -> bool:
    return bool(action.use_fake_user or action.asset_data or action.library or action.override_library)


def is_shared(obj: bpy.types.Object) -> bool:
    """Whether anything else plays the curves of the object's action. Other slots do not count."""
    action, slot = fcurves.action_of(obj), fcurves.slot_of(obj.animation_data)
    if action.library:
        return True
    if action.users - action.use_fake_user < 2:
        return False
    in_strips = any(strip.action == action for strip in fcurves.strips_of(obj, muted_too=True))
    return slot is None or in_strips or len(slot.users()) > 1


def unshare(obj: bpy.types.Object) -> None:
    """Give the object a copy of its action, if anything else plays the same curves."""
    if is_shared(obj):
        Copies().give(obj)


class Copies:
    """Hands out copies of actions. Objects that have a slot each in one action get one copy between them."""

    def __init__(self) -> None:
        self._made: dict[bpy.types.Action, tuple[bpy.types.Action, set[str]]] = {}
        self.spent: set[bpy.types.Action] = set()

    def is_needed_by(self, obj: bpy.types.Object) -> bool:
        """Whether a change to the object's curves would reach anything else, or spoil what is protected."""
        action = fcurves.action_of(obj)
        # Those who have left it for a copy are to come back.
        was_shared = action in self._made and _slot_name(obj) in self._made[action][1]
        return was_shared or is_protected(action) or is_shared(obj)

    def give(self, obj: bpy.types.Object, name: str = "") -> None:
        original, slot = fcurves.action_of(obj), _slot_name(obj)
        copy, taken = self._made.get(original, (None, set()))
        if copy is None or slot in taken:
            copy = original.copy()
            copy.asset_clear()
            copy.use_fake_user = False
            if name:
                copy.name = name
            if slot in taken:
                _keep_only(copy, slot)
            self._made.setdefault(original, (copy, taken))
        taken.add(slot)
        fcurves.assign(obj, copy)


@contextmanager
def copying() -> Iterator[Copies]:
    """Afterwards, delete those of the `spent` actions that nothing uses."""
    copies = Copies()
    yield copies
    if unused := [action for action in copies.spent if not action.users]:
        bpy.data.batch_remove(unused)


def _slot_name(obj: bpy.types.Object) -> str:
    slot = fcurves.slot_of(obj.animation_data)
    return "" if slot is None else str(slot.identifier)


def _keep_only(action: Any, slot_name: str) -> None:
    for slot in [slot for slot in action.slots if slot.identifier != slot_name] if slot_name else ():
        action.slots.remove(slot)
