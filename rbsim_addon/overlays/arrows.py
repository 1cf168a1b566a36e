"""Arrows as keyed objects. Each one's z axis runs from its tail to its tip."""

from __future__ import annotations

import itertools

import bpy
import numpy as np

from ..blender.units import Array
from . import solids
from .generated_objects import animate
from .label_layout import Label, Readout
from .vectors import Vectors

# Of the full length.
HEAD, HEAD_RADIUS, SHAFT_RADIUS = 0.13, 0.042, 0.014
# The share of an arrow that a head may take. A shorter arrow gets thinner too.
LONGEST_HEAD = 0.35
# Of the full length: a label is hidden while its arrow is shorter.
LABELLED = 0.04
# Among more arrows of a kind, only the one that is longest on the whole has a label.
MOST_LABELS = 3
# Of the full length: so too among those that never start so far apart.
APART = 0.6
# Each ring's radius, and how many heads it is from the tip.
_ONE_HEAD = ((SHAFT_RADIUS, 1.0), (HEAD_RADIUS, 1.0), (0.0, 0.0))
_TWO_HEADS = ((SHAFT_RADIUS, 1.5), (HEAD_RADIUS, 1.5), (SHAFT_RADIUS, 0.85), (HEAD_RADIUS, 0.85), (0.0, 0.0))


def make(vectors: Vectors, frames: Array, full: float) -> tuple[list[bpy.types.Object], list[Label]]:
    """Make the arrows, as thick as suits that full length, and say how to label them."""
    kind, spans, made, labels = vectors.kind, vectors.spans, [], []
    lengths = np.linalg.norm(spans, axis=2)
    is_each_labelled = len(vectors.names) <= MOST_LABELS and all(
        np.linalg.norm(a - b, axis=1).max() > APART * full
        for a, b in itertools.combinations(vectors.tails.swapaxes(0, 1), 2)
    )
    for column, name in enumerate(vectors.names):
        tails, own = vectors.tails[:, column], lengths[:, column]
        title = f"{name} {kind.label.title()}"
        arrow = _arrow(title, vectors, frames, tails, spans[:, column], full)
        arrow["unit"], arrow["value_per_length"] = kind.unit, 1 / float(vectors.scales[column])
        made.append(arrow)
        if is_each_labelled or column == lengths.sum(axis=0).argmax():
            readout = Readout(arrow, arrow["value_per_length"], kind.unit, own.max())
            tips = tails + spans[:, column]
            labels.append(
                Label(title, kind.label, kind.color, tips, spans[:, column], own > LABELLED * full, readout)
            )
    return made, labels


def _arrow(
    name: str, vectors: Vectors, frames: Array, tails: Array, spans: Array, full: float
) -> bpy.types.Object:
    def outline(head: float) -> list[tuple[float, float]]:
        rings = _TWO_HEADS if vectors.kind.is_axial else _ONE_HEAD
        return [(0.0, 0.0), (SHAFT_RADIUS, 0.0), *((radius, 1 - heads * head) for radius, heads in rings)]

    lengths = np.linalg.norm(spans, axis=1)
    widths = np.minimum(full, lengths * LONGEST_HEAD / HEAD)
    arrow: bpy.types.Object = solids.lathed(
        name, outline(LONGEST_HEAD), solids.glowing_material(vectors.kind.color)
    )
    scales = np.column_stack([widths, widths, lengths])
    animate(
        arrow, frames, {"location": tails, "rotation_quaternion": solids.turns_along(spans), "scale": scales}
    )
    # Its head keeps its size as its shaft grows.
    arrow.shape_key_add(name="Basis")
    key = arrow.shape_key_add(name="Long")
    key.data.foreach_set("co", solids.lathed_points(outline(0)).ravel())
    heads = HEAD * full / np.maximum(lengths, HEAD * full / LONGEST_HEAD)
    animate(key.id_data, frames, {'key_blocks["Long"].value': 1 - heads / LONGEST_HEAD})
    return arrow
