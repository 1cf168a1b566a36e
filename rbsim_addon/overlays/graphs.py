"""Graphs that lie over the camera's picture, and draw themselves as the scene plays."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

import rbsim

from ..baking import recording
from ..blender.framing import Window
from . import generated_objects, screen
from .graph_card import ROLE, Card
from .graph_places import window_at
from .graph_quantities import PALETTE, Curve, time_of, with_colors

# On a graph's card: its title, what it shows, and its window.
MARK = "_rbsim_graph"
MOST_CURVES = len(PALETTE)
_LEAST_SIDE = 0.05
# The size of the lettering: of the picture's shorter side, and at most of the card's width.
_LETTERS, _LETTERS_OF_WIDTH = 0.04, 0.07


def add_graph(
    context: bpy.types.Context,
    curves: Sequence[Curve],
    against: Curve | None = None,
    title: str = "",
    window: Window | None = None,
) -> bpy.types.Object:
    """Add a graph of the curves against time or another, and return its card: the Empty that holds its parts.

    `window` is its left, bottom, right and top, as shares of the picture; by default its top right corner. It
    replaces a graph that shows the same, and one that has the same window.
    """
    scene = context.scene
    run = recording.required(scene)
    against = time_of(run) if against is None else against
    window = window or window_at("TOP_RIGHT", screen.aspect(scene))
    check(curves, against, len(run.frames), window)
    holder, aspect, key = screen.screen_of(scene), screen.aspect(scene), key_of(curves, against, title)
    left, bottom, right, top = window
    size = (right - left) * aspect, top - bottom
    letters = min(_LETTERS * min(aspect, 1), _LETTERS_OF_WIDTH * size[0])
    layout = Card(with_colors(curves), against, title, size, letters)
    card = layout.build(run.frames.astype(float))
    for old in cards_of(scene):
        if old[MARK]["key"] != key and np.allclose(old[MARK]["window"], window, atol=1e-3):
            remove(scene, old)
    card.parent, card.location = holder, (left * aspect, bottom, 0)
    stem, taken = (
        title or curves[0].label,
        {old[MARK]["title"] for old in cards_of(scene) if old[MARK]["key"] != key},
    )
    names = (stem, *(f"{stem} ({count + 2})" for count in range(len(taken))))
    name = next(own for own in names if own not in taken)
    card[MARK] = {"key": key, "title": name, "window": [float(side) for side in window]}
    for number, obj in enumerate(layout.objects):
        # Named by its text, a part could take the name of a body.
        obj.name = f"Graph {zlib.crc32(key.encode()):08x} {obj.get(ROLE, 'part')} #{number}"
        # It would be in the way of every click through the camera, and of Select All.
        obj.hide_select = True
        # Else Workbench lets shadows fall on it.
        obj.show_in_front = True
    generated_objects.replace(scene, key, layout.objects)
    card.users_collection[0].name = f"rbsim Graph: {name}"
    return card


def key_of(curves: Sequence[Curve], against: Curve, title: str) -> str:
    """What is the same for a graph that is made again."""
    return repr([title, against.label, *(curve.label for curve in curves)])


def cards_of(scene: bpy.types.Scene) -> list[Any]:
    """The card of each graph. Collections are searched, since panels ask and objects may be thousands."""
    made = (own for own in scene.collection.children_recursive if own.get(generated_objects.MARK))
    return [obj for collection in made for obj in collection.objects if obj.get(MARK)]


def remove(scene: bpy.types.Scene, card: bpy.types.Object) -> None:
    """Delete a graph, and leave whatever the user has put in its collection."""
    key = card[MARK]["key"]
    generated_objects.replace(scene, key, [])
    holders = [own for own in scene.collection.children_recursive if own.get(generated_objects.MARK) == key]
    bpy.data.batch_remove([own for own in holders if not (own.objects or own.children)])


def check(curves: Sequence[Curve], against: Curve, samples: int, window: Window) -> None:
    if not 0 < len(curves) <= MOST_CURVES:
        raise rbsim.ModelError(
            f"A graph holds 1 to {MOST_CURVES} curves, not {len(curves):,}. "
            "Choose fewer bodies, or one component, such as 'position.z'."
        )
    for curve in (*curves, against):
        if np.shape(curve.values) != (samples,):
            raise rbsim.ModelError(
                f"The curve {curve.label!r} needs a value for each of {samples:,} samples."
            )
    low, high = np.reshape(window, (2, 2))
    if not (low.min() >= 0 and high.max() <= 1 and (high - low).min() >= _LEAST_SIDE):
        raise rbsim.ModelError(
            "A graph's window is its left, bottom, right and top, from 0 to 1 and at least "
            f"{_LEAST_SIDE} apart, not {', '.join(f'{side:.3g}' for side in window)}."
        )
