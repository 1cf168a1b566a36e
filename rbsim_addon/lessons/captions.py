"""A lesson's title and its sentences, over the picture."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ..blender import fcurves
from ..blender.framing import Window
from ..overlays import screen
from ..overlays.label_layout import LETTER_WIDTH

# Of the picture's height, or of its width if that is less.
TITLE, NOTE, SENTENCE, PADDING = 0.062, 0.032, 0.042, 0.016
FAINT: screen.Color = (0.68, 0.73, 0.82)
CARD: screen.Color = (0.06, 0.075, 0.11, 0.85)


def make_title(scene: bpy.types.Scene, title: str, note: str, window: Window) -> list[bpy.types.Object]:
    """At the window's top left."""
    unit, left = min(screen.aspect(scene), 1), window[0] * screen.aspect(scene)
    lines = [(title, TITLE * unit, screen.INK), *[(note, NOTE * unit, FAINT)] * bool(note)]
    width = max(1.1 * LETTER_WIDTH * len(text) * size for text, size, _ in lines)
    height, padding = sum(size for _, size, _ in lines), PADDING * unit
    made, top = [_card("Title Card", width + 2 * padding, height + 1.5 * padding)], window[3] - 0.5 * padding
    made[0].location = left, window[3] - height - 1.5 * padding, 0
    for text, size, color in lines:
        made.append(screen.lettering(text, size, color, "LEFT", "CENTER"))
        made[-1].name = "Title" if color == screen.INK else "Subtitle"
        made[-1].location, top = (left + padding, top - size / 2, 1e-3), top - size
    return _on_screen(scene, made)


def make_sentences(
    scene: bpy.types.Scene, sentences: Sequence[str], window: Window
) -> list[bpy.types.Object]:
    """They fill the window one after another, each for a share of the frame range that suits its length."""
    if not sentences:
        return []
    left, right = (side * screen.aspect(scene) for side in window[::2])
    # Each fits in two lines.
    room = (right - left - 2 * PADDING) / LETTER_WIDTH
    size = min(SENTENCE * min(screen.aspect(scene), 1), room / (max(map(len, sentences)) / 2 + 8))
    made = [_card("Caption Card", right - left, window[3] - window[1])]
    made[0].location = left, window[1], 0
    shares = np.cumsum([0, *map(len, sentences)]) / sum(map(len, sentences))
    starts = np.round(scene.frame_start + shares[:-1] * (scene.frame_end - scene.frame_start))
    for place, sentence in enumerate(sentences):
        text: Any = screen.lettering(_wrapped(sentence, int(room / size)), size)
        text.name, text.location = f"Caption {place + 1}", ((left + right) / 2, sum(window[1::2]) / 2, 1e-3)
        fcurves.assign(text, bpy.data.actions.new(text.name))
        # Half a frame early, so that motion blur never mixes two.
        shown, flat = 1.0 * (np.arange(len(starts)) == place), np.zeros(len(starts))
        for curve in fcurves.new_curves(text, "scale", [0, 1], ""):
            fcurves.add_keys(curve, starts - 0.5, shown, flat, flat, "CONSTANT")
        made.append(text)
    return _on_screen(scene, made)


def _wrapped(text: str, letters: int) -> str:
    """On one line if it fits. Else on two, which part at a full stop if they can, or are about as long."""
    if len(text) <= letters:
        return text

    def ugliness(at: int) -> tuple[bool, bool, int]:
        longest = max(at, len(text) - at - 1)
        return longest > letters, text[at - 1] != ".", longest

    at = min((at for at, letter in enumerate(text) if letter == " "), key=ugliness)
    return f"{text[:at]}\n{text[at + 1 :]}"


def _card(name: str, width: float, height: float) -> Any:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([(0, 0, 0), (width, 0, 0), (width, height, 0), (0, height, 0)], [], [(0, 1, 2, 3)])
    mesh.materials.append(screen.flat_material(CARD))
    return screen.unlit(bpy.data.objects.new(name, mesh))


def _on_screen(scene: bpy.types.Scene, objects: list[bpy.types.Object]) -> list[bpy.types.Object]:
    holder = screen.screen_of(scene)
    for obj in objects:
        obj.parent = holder
    return objects
