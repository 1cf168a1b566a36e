"""A run's shapes in a viser scene. Its nodes go by numbers, since viser takes a name for a path."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

import numpy as np

from ..formats.gltf_document import Document, placement
from ..formats.playback import Playback, Prop, carried
from ..geometry.winding import Indices
from ..rotations import quaternions
from ..spec.checks import Array
from ..spec.shapes import Mesh, Plane

# What is framed is drawn with this radius, which suits viser's shadows and clipping whatever its true size.
_RADIUS = 1.5
# A motion that is this many times as large as what moves is followed.
_FAR = 12
# A body that strays this many times as far as most is left out of the frame.
_STRAY = 5
# Fewer like shapes get a node each. A batch moves a frame later, which would pull a robot's fingers off.
_CROWD = 24
_VIEW = np.array([0.55, -0.75, 0.42])
FIELD_OF_VIEW = math.radians(40)
# A node with this turn shows a glTF model with Z up.
_Z_UP = (0, 0, 0, math.sqrt(0.5), math.sqrt(0.5), 0, 0)


class _Batch:
    """Props that share a skin, as one node."""

    def __init__(self, scene: Any, name: str, props: list[Prop], rows: slice, zoom: float) -> None:
        self.rows, self._first, self._shown = rows, props[0], np.full((len(props), 8), np.nan)
        self._scales = np.array([prop.scale for prop in props], dtype=np.float32) * zoom
        # A lone one is moved as a whole, which costs the browser less.
        self._is_lone = len(props) == 1
        first, unmoved = props[0], np.tile(np.eye(7, dtype=np.float32)[3], (len(props), 1))
        places = {
            "batched_positions": unmoved[:, :3],
            "batched_wxyzs": unmoved[:, 3:],
            "batched_scales": self._scales,
        }
        is_ground = isinstance(first.shape, Plane)
        if first.shape.texture and not first.deformation:
            document = Document()
            node = document.add("nodes", {"mesh": document.mesh(first, name), **placement(_Z_UP)})
            data = document.as_glb({"nodes": [node]})
            self._node = scene.add_batched_glb(name, data, **places, lod="off", cast_shadow=not is_ground)
            return
        self._node = scene.add_batched_meshes_simple(
            name,
            first.skin.points.astype(np.float32),
            first.skin.triangles.astype(np.uint32),
            **places,
            batched_colors=np.round([[255 * part for part in prop.color[:3]] for prop in props]).astype(
                np.uint8
            ),
            opacity=first.color[3] if first.color[3] < 1 else None,
            side="double" if isinstance(first.shape, Mesh) else "front",
            lod="off",
            cast_shadow=not is_ground and first.color[3] > 0.5,
        )

    def show(self, rows: Array, time: float) -> None:
        """`rows` are poses, each with 1 after it if it is there and else 0."""
        node, before, self._shown = self._node, self._shown, rows
        if self._first.deformation:
            node.vertices = self._first.deformed(time).astype(np.float32)
        if (rows[:, 7] != before[:, 7]).any():
            node.visible, node.batched_scales = bool(rows[:, 7].any()), self._scales * rows[:, 7:].clip(1e-9)
        if (rows[:, :7] == before[:, :7]).all():
            return
        if self._is_lone:
            node.position, node.wxyz = rows[0, :3], rows[0, 3:7]
        else:
            node.batched_positions, node.batched_wxyzs = rows[:, :3].copy(), rows[:, 3:7].copy()


class ViewerScene:
    """Places are sent relative to the middle of the view, so that no digits are lost far from the origin.

    Attributes:
        followed: the number of the body that stays in the middle, if any.
        axes: the node that shows each body's axes.
    """

    def __init__(self, scene: Any, playback: Playback) -> None:
        self._playback = playback
        self._subjects = _subjects(playback)
        self._middle, self._reach = _ball(playback.bounds(self._subjects))
        self.followed = self._traveller()
        self._zoom = _RADIUS / self._framed_radius()
        groups = defaultdict(list)
        for prop in playback.props:
            look = (prop.color, prop.shape.texture) if prop.shape.texture else prop.color[3]
            groups[prop.skin, look, prop.deformation].append(prop)
        props: list[Prop] = []
        self._batches = []
        for number, group in enumerate(
            part
            for like in groups.values()
            for part in ([like] if len(like) >= _CROWD else [[it] for it in like])
        ):
            rows = slice(len(props), len(props) + len(group))
            self._batches.append(_Batch(scene, f"/shapes/{number}", group, rows, self._zoom))
            props += group
        self._movers = np.array([prop.mover for prop in props], dtype=int)
        self._offsets = np.reshape(
            [[*prop.shape.position, *prop.shape.orientation] for prop in props], (-1, 7)
        )
        start = playback.at(playback.times[0])
        self.axes = scene.add_batched_axes(
            "/axes",
            start[: len(playback.bodies), 3:],
            start[: len(playback.bodies), :3],
            axes_length=0.15 * _RADIUS,
            axes_radius=0.005 * _RADIUS,
            visible=not playback.balls[1][self._subjects].any(),
        )
        self._add_grid(scene, props, start)

    def camera(self) -> Array:
        """Where a camera that looks at the origin sees all that is framed."""
        distance = self._framed_radius() * self._zoom / math.sin(FIELD_OF_VIEW / 2)
        return _VIEW * distance / np.linalg.norm(_VIEW)

    def show(self, time: float) -> None:
        playback, poses = self._playback, self._playback.at(time)
        middle = self._middle
        if (body := self.followed) is not None:
            middle = poses[body, :3] + quaternions.to_matrix(poses[body, 3:]) @ playback.balls[0][body]
        poses[:, :3] -= middle
        rows = np.c_[carried(poses[self._movers], self._offsets), playback.appears_at[self._movers] <= time]
        rows = (rows * np.r_[[self._zoom] * 3, [1] * 5]).astype(np.float32)
        for batch in self._batches:
            batch.show(rows[batch.rows], time)
        if self.axes.visible:
            bodies = poses[: len(playback.bodies)].astype(np.float32)
            self.axes.batched_positions, self.axes.batched_wxyzs = bodies[:, :3] * self._zoom, bodies[:, 3:]
        if self._grid:
            # Whole sections at a time, so that it stays under a followed body and still seems to stand.
            self._grid.position = np.r_[-middle[:2] % self._section, self._floor - middle[2]] * self._zoom

    def _traveller(self) -> int | None:
        """The body to follow, if what moves keeps together and would be a speck beside its path."""
        paths, radii = self._playback.paths[:, self._subjects], self._playback.balls[1][self._subjects]
        if not radii.any():
            return None
        largest = radii.argmax()
        spread = (np.linalg.norm(paths - paths[:, largest, None], axis=2) + radii).max()
        is_far = self._reach > _FAR * (spread if len(radii) > 3 else radii[largest])
        return int(self._subjects[largest]) if is_far else None

    def _framed_radius(self) -> float:
        if self.followed is None:
            return self._reach
        paths, radii = self._playback.paths, self._playback.balls[1]
        reaches = np.linalg.norm(paths - paths[:, self.followed, None], axis=2).max(axis=0) + radii
        is_near = reaches <= _FAR * (radii[self.followed] or self._reach / _FAR)
        return 1.5 * float(reaches[is_near].max()) or self._reach

    def _add_grid(self, scene: Any, props: list[Prop], start: Array) -> None:
        """On the highest level plane, or else under everything."""
        playback, self._grid = self._playback, None
        if playback.spec.planets:
            return
        planes = carried(start[self._movers], self._offsets)[
            [isinstance(prop.shape, Plane) for prop in props]
        ]
        levels = planes[quaternions.to_matrix(planes[:, 3:])[:, 2, 2] > 1 - 1e-9, 2]
        if len(planes) and not len(levels):
            return
        size = _RADIUS / self._zoom
        self._floor = levels.max() + 1e-3 * size if len(levels) else playback.lowest() - 1e-3 * size
        self._section = 10.0 ** round(math.log10(size))
        self._grid = scene.add_grid(
            "/grid",
            cell_size=self._section * self._zoom / 10,
            section_size=self._section * self._zoom,
            cell_color=(205, 205, 205),
            section_color=(165, 165, 165),
            infinite_grid=True,
            fade_distance=20 * _RADIUS,
            width=20 * _RADIUS,
            height=20 * _RADIUS,
            shadow_opacity=0.0 if len(levels) else 0.2,
        )


def _subjects(playback: Playback) -> Indices:
    """The numbers of the bodies to frame: those that move, with what they are jointed to, but for strays."""
    is_wanted = playback.moves.copy() if playback.moves.any() else np.ones(len(playback.bodies), dtype=bool)
    for number in reversed(np.arange(len(is_wanted))):
        if (
            is_wanted[number]
            and (parent := playback.spec.bodies[playback.bodies[number]].parent) in playback.numbers
        ):
            is_wanted[playback.numbers[parent]] = True
    if (is_drawn := is_wanted & (playback.balls[1] > 0)).any():
        is_wanted = is_drawn
    if not len(wanted := np.flatnonzero(is_wanted)):
        return wanted
    paths = playback.paths[:, wanted]
    reaches = (
        np.linalg.norm(paths - np.median(paths[0], axis=0), axis=2).max(axis=0) + playback.balls[1][wanted]
    )
    return wanted[reaches <= _STRAY * np.quantile(reaches, 0.9)]


def _ball(bounds: Array) -> tuple[Array, float]:
    return bounds.mean(axis=0), float(np.linalg.norm(bounds[1] - bounds[0])) / 2 or 0.5
