"""Keeping what shows a bake in step with it."""

from __future__ import annotations

import bpy

import rbsim

from ..overlays import generated_objects, graph_requests, graphs, illustrations
from . import lesson


def renew(context: bpy.types.Context, for_camera: bool = False) -> list[str]:
    """Make the lesson, arrows and graphs of an earlier bake again for the present one, or all `for_camera`.

    Returns what went wrong.
    """
    scene = context.scene
    if (
        not (outdated := generated_objects.titles(scene, only_outdated=not for_camera))
        or not scene.rbsim.result.recording
    ):
        return []
    warnings = []
    try:
        if lesson.CAPTIONS in outdated:
            lesson.annotate(context, keeps_camera=True)
        elif illustrations.COLLECTION in outdated:
            illustrations.add_illustrations(context)
    except rbsim.ModelError as error:
        warnings.append(f"The collection {illustrations.COLLECTION!r} still shows an earlier bake. {error}")
    if any(card[graphs.MARK]["key"] in outdated for card in graphs.cards_of(scene)):
        warnings += graph_requests.update_graphs(context)
    return warnings
