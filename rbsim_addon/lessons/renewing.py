"""Keeping what shows a bake in step with it."""

from __future__ import annotations

import bpy

import rbsim

from ..overlays import generated_objects, graph_requests, graphs, illustrations
from . import lesson


def renew(context: bpy.types.Context, for_camera: bool = False) -> list[str]:
    """Make the lesson, arrows and graphs of an earlier bake again for the present one, or all `for_camera`.

    What cannot show it is hidden, as all is while there is no bake. Returns what went wrong.
    """
    scene = context.scene
    if not (outdated := generated_objects.titles(scene, only_outdated=not for_camera)):
        return []
    warnings = _make_again(context, outdated) if scene.rbsim.result.recording else []
    ours = {
        lesson.CAPTIONS,
        illustrations.COLLECTION,
        *(card[graphs.MARK]["key"] for card in graphs.cards_of(scene)),
    }
    generated_objects.put_away(scene, ours & generated_objects.titles(scene, only_outdated=True))
    return warnings


def _make_again(context: bpy.types.Context, outdated: set[str]) -> list[str]:
    warnings = []
    try:
        if lesson.CAPTIONS in outdated:
            lesson.annotate(context, is_renewal=True)
        elif illustrations.COLLECTION in outdated:
            illustrations.add_illustrations(context)
    except rbsim.ModelError as error:
        warnings.append(
            f"The collection {illustrations.COLLECTION!r} is hidden, since it cannot show this bake. {error}"
        )
    if any(card[graphs.MARK]["key"] in outdated for card in graph_requests.asked_for(context.scene)):
        warnings += graph_requests.update_graphs(context)
    return warnings
