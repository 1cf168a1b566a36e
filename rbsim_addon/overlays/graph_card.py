"""Laying a graph out on its card: the title, the legend, the axes and the curves."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ..blender.units import Array
from . import graph_lines, screen
from .graph_axes import Axis, axis_of
from .graph_quantities import Curve, shortened

CARD, GRID, ZERO = (0.05, 0.06, 0.085), (0.22, 0.24, 0.29), (0.48, 0.51, 0.57)
PALE = (0.8, 0.83, 0.88)
# On each object: what it is in the graph.
ROLE = "_rbsim_graph_part"
# Of the picture's height, between what lies over one another. More would show as parallax.
_LAYER = 6e-4
# The rest are in sizes of the lettering.
_PAD, _LINE, _TITLE, _SWATCH, _GAP = 0.55, 1.05, 1.15, 0.9, 0.35
_STROKE, _RULE = 0.17, 0.07
# The plots get at least this share of the card's height, and the lettering shrinks until they do.
_PLOT_SHARE = 0.42


class Card:
    """The objects of one graph, from the card's lower left corner and in heights of the picture.

    Curves of one unit share an axis. A plot has one at its left and one at its right, and further plots go below.
    """

    def __init__(
        self, curves: Sequence[Curve], against: Curve, title: str, size: tuple[float, float], letters: float
    ) -> None:
        self._curves, self._against, self._title = curves, against, title
        self._width, self._height = size
        self._units = list(dict.fromkeys(curve.unit for curve in curves))
        self._plots = (len(self._units) + 1) // 2
        self._rules: list[tuple[Array, int]] = []
        self._colors: list[screen.Color] = [CARD, GRID, ZERO]
        self.objects: list[bpy.types.Object] = []
        self._em = letters
        while self._plot_height() * self._plots < _PLOT_SHARE * self._height:
            self._em *= 0.95

    def build(self, frames: Array) -> bpy.types.Object:
        """Make `objects`, and return the Empty that is the parent of the others."""
        em, height = self._em, self._plot_height()
        self._write_heading()
        axes = [
            axis_of([own for own in self._curves if own.unit == unit], min(int(height / (1.15 * em)) + 1, 7))
            for unit in self._units
        ]
        margins = [
            max(
                (_width_of(text) + _GAP for axis in axes[side::2] for text in axis.ticks.values()),
                default=0.6,
            )
            for side in (0, 1)
        ]
        left, right = (_PAD + margins[0]) * em, self._width - (_PAD + margins[1]) * em
        across, floor = self._axis_across(right - left), (_PAD + 2 * _LINE) * em
        spots = {left + float(across.shares(at)) * (right - left): text for at, text in across.ticks.items()}
        for x, text in spots.items():
            self._write(text, x, floor - 0.95 * em, "tick across", PALE, "CENTER")
        name = _with_unit(self._against.label, across.unit_text(self._against.unit))
        self._write(
            _cut(name, self._room), self._width / 2, (_PAD + 0.05) * em, "name across", PALE, "CENTER"
        )
        xs = left + across.shares(self._against.values) * (right - left)
        heights = np.zeros((len(self._curves), len(frames)))
        for place, (unit, axis) in enumerate(zip(self._units, axes, strict=True)):
            bottom = floor + (self._plots - 1 - place // 2) * (height + 1.5 * _LINE * em)
            if place % 2 == 0:
                for x, text in spots.items():
                    self._rule(x, bottom, x, bottom + height, ZERO if text == "0" else GRID)
                self._rule(left, bottom, right, bottom, GRID)
            self._write_axis(place, axis, (left, bottom, right, bottom + height))
            for number, curve in enumerate(self._curves):
                if curve.unit == unit:
                    heights[number] = bottom + axis.shares(curve.values) * height
        for number, own in enumerate(heights):
            # One that others would hide all along shows at their edges.
            hiders = sum(np.allclose(own, other, 0, _STROKE * em / 2, True) for other in heights[:number])
            self._plot(number, frames, np.column_stack([xs, own]), (1 + 1.1 * min(hiders, 2)) * _STROKE * em)
        return self._finish()

    @property
    def _room(self) -> float:
        return self._width / self._em - 2 * _PAD

    def _legend(self) -> list[tuple[str, float, int]]:
        """Each curve's text, its place along its row, and the row."""
        found, x, row = [], 0.0, 0
        for curve in self._curves:
            text = _with_unit(curve.label, curve.unit if len(self._units) > 1 else "")
            text = _cut(text, self._room - _SWATCH - _GAP)
            width = _SWATCH + _GAP + _width_of(text)
            if x and x + width > self._room + 1e-9:
                x, row = 0.0, row + 1
            found.append((text, x, row))
            x += width + 2 * _GAP
        return found

    def _plot_height(self) -> float:
        heading = _TITLE * _LINE * bool(self._title) + _LINE * (self._legend()[-1][2] + 1)
        lettered = 2 * _PAD + heading + 2 * _LINE + (1.5 * self._plots - 0.2) * _LINE
        return (self._height - lettered * self._em) / self._plots

    def _axis_across(self, width: float) -> Axis:
        is_tight = bool((np.diff(self._against.values) > 0).all())
        for most in range(8, 2, -1):
            axis = axis_of([self._against], most, is_tight)
            step = np.diff(axis.shares(np.array(list(axis.ticks))))[0] * width
            if step > (max(map(_width_of, axis.ticks.values())) + 1) * self._em:
                break
        return axis

    def _write_heading(self) -> None:
        em = self._em
        top = self._height - _PAD * em
        if self._title:
            size = min(max(self._room / (_width_of(self._title) or 1), 0.9), _TITLE)
            self._write(
                _cut(self._title, self._room / size + 1e-6), _PAD * em, top - 0.8 * em, "title", size=size
            )
            top -= _TITLE * _LINE * em
        for curve, (text, x, row) in zip(self._curves, self._legend(), strict=True):
            left, base = (_PAD + x) * em, top - (row * _LINE + 0.8) * em
            self._rule(
                left,
                base + 0.27 * em,
                left + (_SWATCH - 0.1) * em,
                base + 0.27 * em,
                curve.color,
                1.5 * _STROKE,
            )
            self._write(text, left + (_SWATCH + _GAP) * em, base, "legend")

    def _write_axis(self, place: int, axis: Axis, box: tuple[float, float, float, float]) -> None:
        (left, bottom, right, top), em, is_right = box, self._em, place % 2
        own = [curve for curve in self._curves if curve.unit == self._units[place]]
        color = own[0].color if len(own) == 1 and len(self._units) > 1 else PALE
        for value, text in axis.ticks.items():
            y = bottom + float(axis.shares(value)) * (top - bottom)
            x, align = (right + _GAP * em, "LEFT") if is_right else (left - _GAP * em, "RIGHT")
            self._write(text, x, y, f"tick {place}", color, align, "CENTER")
            if is_right:
                self._rule(right - 0.3 * em, y, right, y, ZERO)
            else:
                self._rule(left, y, right, y, GRID if value else ZERO)
        if unit := axis.unit_text(self._units[place]):
            x, align = (self._width - _PAD * em, "RIGHT") if is_right else (_PAD * em, "LEFT")
            self._write(unit, x, top + 0.6 * em, f"unit {place}", color, align)

    def _plot(self, number: int, frames: Array, places: Array, width: float) -> None:
        curve = self._curves[number]
        made = graph_lines.line_and_dot(
            curve.label, frames, places, width, 1.2 * _STROKE * self._em + width / 2, curve.color
        )
        for obj, role, layer in zip(made, ("line", "dot"), (3, 5), strict=True):
            # The first lies on top.
            obj.location.z = (layer + 1.5 * (1 - number / len(self._curves))) * _LAYER
            obj[ROLE] = f"{role} {number}"
            self.objects.append(obj)

    def _write(
        self,
        text: str,
        x: float,
        y: float,
        role: str,
        color: Any = screen.INK,
        across: str = "LEFT",
        up: str = "TOP_BASELINE",
        size: float = 1.0,
    ) -> None:
        obj = screen.lettering(text, size * self._em, color, across, up)
        obj.location, obj[ROLE] = (x, y, 2 * _LAYER), role
        self.objects.append(obj)

    def _rule(
        self, left: float, bottom: float, right: float, top: float, color: Any, width: float = _RULE
    ) -> None:
        if color not in self._colors:
            self._colors.append(color)
        half, z = width * self._em / 2, _LAYER * (1 if color == GRID else 2)
        xs, ys = (left - half, right + half), (bottom - half, top + half)
        corners = np.array([(xs[i], ys[j], z) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))])
        self._rules.append((corners, self._colors.index(color)))

    def _finish(self) -> bpy.types.Object:
        radius, angles = 0.5 * self._em, np.linspace(0, np.pi / 2, 6) + np.arange(4)[:, None] * np.pi / 2
        middles = radius + np.array([(1, 1), (0, 1), (0, 0), (1, 0)]) * (
            np.array([self._width, self._height]) - 2 * radius
        )
        outline = (middles[:, None] + radius * np.dstack([np.cos(angles), np.sin(angles)])).reshape(-1, 2)
        faces, colors = zip((np.insert(outline, 2, 0, axis=1), 0), *self._rules, strict=True)
        starts = np.cumsum([0, *map(len, faces)]).tolist()
        mesh = bpy.data.meshes.new(self._title or "Graph")
        mesh.from_pydata(np.concatenate(faces).tolist(), [], list(map(range, starts, starts[1:])))
        for color in self._colors:
            mesh.materials.append(screen.flat_material(color))
        mesh.polygons.foreach_set("material_index", colors)
        self.objects.append(screen.unlit(bpy.data.objects.new(f"{mesh.name} Card", mesh)))
        holder = bpy.data.objects.new(mesh.name, None)
        # The viewport would draw a dashed line from each part to a parent that shows.
        holder.hide_viewport = True
        for obj in self.objects:
            obj.parent = holder
        self.objects.append(holder)
        return holder


def _with_unit(label: str, unit: str) -> str:
    return f"{label} ({unit})" if unit else label


def _cut(text: str, room: float) -> str:
    return shortened(text, lambda shown: _width_of(shown) <= room)


@functools.lru_cache(maxsize=1024)
def _width_of(text: str) -> float:
    """In sizes of the lettering."""
    obj = screen.lettering(text, 1.0, across="LEFT")
    width = max((vertex.co.x for vertex in obj.to_mesh().vertices), default=0.0)
    bpy.data.batch_remove([obj, obj.data])
    return float(width)
