"""Check Scene: what a bake would refuse or warn of, found without baking."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import bpy

import rbsim

from ..baking.scene_run import SceneRun
from ..blender import fcurves, messages
from ..blender.owners import Owner, name_of, owners_in
from ..scene import hierarchy, keyability, presence
from . import fixes


class Problem(NamedTuple):
    """One entry in the list of Check Scene. `fix` is empty if there is none.

    It holds names and no objects, so that undo cannot leave it dangling.
    """

    text: str
    is_error: bool
    owner: str = ""
    fix: str = ""


# By the name of the scene, once it has been checked.
found: dict[str, list[Problem]] = {}


def check(context: bpy.types.Context) -> None:
    """List every fault that has a fix, and the first other one, since reading the scene stops at that."""
    problems = [problem for problem, _ in _faults(context.scene)]
    mendable = {problem.owner for problem in problems}
    others = _trial(context, _owners(context.scene))
    found[context.scene.name_full] = problems + [
        other for other in others if not (other.is_error and other.owner in mendable)
    ]


def mend(context: bpy.types.Context, problem: Problem) -> None:
    """Apply a problem's fix if the problem is still there, and then check the scene again."""
    if fault := next((fault for other, fault in _faults(context.scene) if other == problem), None):
        keyability.check_editable(fcurves.animated_by(_owners(context.scene)[problem.owner]))
        fault.mend()
    check(context)


def select(context: bpy.types.Context, problem: Problem) -> None:
    owner = _owners(context.scene).get(problem.owner)
    obj: Any = owner and context.view_layer.objects.get(owner.id_data.name)
    if obj is None:
        raise rbsim.ModelError(f"{problem.owner!r} is not in this view layer. Check the scene again.")
    for other in context.selected_objects:
        other.select_set(False)
    obj.hide_set(False)
    obj.select_set(True)
    context.view_layer.objects.active = obj
    if isinstance(owner, bpy.types.PoseBone):
        obj.data.bones.active = owner.bone


def forget(*_: object) -> None:
    found.clear()


def _owners(scene: bpy.types.Scene) -> dict[str, Owner]:
    objects = sorted(presence.objects_in(scene), key=hierarchy.rank)
    return {name_of(owner): owner for obj in objects for owner in owners_in(obj)}


def _faults(scene: bpy.types.Scene) -> Iterator[tuple[Problem, fixes.Fault]]:
    present = set(scene.objects)
    for name, owner in _owners(scene).items():
        if isinstance(owner, bpy.types.Object):
            faults = fixes.of_object(owner, present)
        else:
            faults = fixes.of_bone(owner, present) if owner.rbsim.enabled else iter(())
        yield from ((Problem(f"{name!r} {fault.text}", True, name, fault.fix), fault) for fault in faults)


def _trial(context: bpy.types.Context, owners: Collection[str]) -> list[Problem]:
    """The error or the warnings from reading the scene and building its model, which compiles nothing."""
    try:
        texts = SceneRun(context).warnings
    except messages.FAILURES as error:
        return [
            Problem(str(error), True, error.body if error.body in owners else _named_in(str(error), owners))
        ]
    return [Problem(text, False, _named_in(text, owners)) for text in texts]


def _named_in(text: str, owners: Collection[str]) -> str:
    quoted = (match[2] for match in re.finditer(r"""(?<!\w)(['"])(.+?)\1(?!\w)""", text))
    return next((name for name in quoted if name in owners), "")
