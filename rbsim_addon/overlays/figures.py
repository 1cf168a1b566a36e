"""Figures as (lines, 2, 3) arrays of the ends of their lines."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

import rbsim
from rbsim.rotations import Rotation

from ..blender.matrices import transform
from ..blender.units import Array
from ..rig.axes import frame_along

NOTHING = np.zeros((0, 2, 3))
SEGMENTS = 32
COILS = 10
X, Y, Z = np.eye(3)
# Each takes the circle about z to another plane.
_PLANES = ([0, 1, 2], [0, 2, 1], [2, 0, 1])


def joined(figures: Iterable[ArrayLike]) -> Array:
    return np.concatenate([NOTHING, *(np.reshape(figure, (-1, 2, 3)) for figure in figures)])


def placed(figure: Array, matrix: Array) -> Array:
    return np.asarray(figure @ matrix[:3, :3].T + matrix[:3, 3])


def through(points: Array) -> Array:
    """Lines through points that run along the first axis. Further axes hold further lines."""
    return np.stack([points[:-1], points[1:]], axis=-2).reshape(-1, 2, 3)


def arc(
    radius: float, first: float = 0.0, last: float = math.tau, rise: float = 0.0, segments: int = SEGMENTS
) -> Array:
    """An arc about z, rising by `rise` for each radian."""
    angles = np.linspace(first, last, 2 + min(int(abs(last - first) / math.tau * segments), 20 * segments))
    return through(np.column_stack([radius * np.cos(angles), radius * np.sin(angles), rise * angles]))


def ball(radius: float, segments: int = SEGMENTS) -> Array:
    return joined(arc(radius, segments=segments)[..., plane] for plane in _PLANES)


def crosses(points: Array, reach: float) -> Array:
    return (points[:, None, None] + reach * np.stack([-np.eye(3), np.eye(3)], axis=1)).reshape(-1, 2, 3)


def diamond(reach: float) -> Array:
    tips = reach * np.r_[np.eye(3), -np.eye(3)]
    return np.array([pair for pair in itertools.combinations(tips, 2) if np.any(pair[0] + pair[1])])


def arrows(tails: Array, vectors: Array) -> Array:
    """An arrow for each vector, as five lines of which the first is the shaft."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    along = vectors / np.maximum(lengths, 1e-30)
    side = np.cross(along, np.eye(3)[np.abs(along).argmin(axis=1)])
    side *= 0.06 * lengths / np.maximum(np.linalg.norm(side, axis=1, keepdims=True), 1e-30)
    up, tips, neck = np.cross(along, side), tails + vectors, tails + 0.82 * vectors
    starts = np.stack([tails, neck + side, neck - side, neck + up, neck - up], axis=1)
    return np.stack([starts, np.broadcast_to(tips[:, None], starts.shape)], axis=2).reshape(-1, 2, 3)


def coil(start: Array, end: Array, radius: float) -> Array:
    length = float(np.linalg.norm(end - start))
    if not length:
        return NOTHING
    share = np.linspace(0, 1, 12 * COILS + 1)
    angles = share * COILS * math.tau
    turns = np.column_stack([radius * np.cos(angles), radius * np.sin(angles), length * (0.1 + 0.8 * share)])
    wire = through(np.vstack([0 * Z, 0.1 * length * Z, turns, 0.9 * length * Z, length * Z]))
    return placed(wire, transform(frame_along((end - start) / length), start))


def joint(kind: rbsim.Joint, reach: float) -> tuple[Array, Array]:
    """A joint's two figures: what moves with the body, and what stays with its parent.

    Both are in the body's frame as it starts.
    """
    own, range_ = NOTHING, NOTHING
    axis = arrows(-reach * Z[None], 2 * reach * Z[None])
    if isinstance(kind, rbsim.Spherical):
        own = joined([ball(0.25 * reach), [0 * Z, reach * Z] if kind.cone else NOTHING])
    elif isinstance(kind, rbsim.Planar):
        own = joined([axis, reach * through(np.array([X + Y, Y - X, -X - Y, X - Y, X + Y])) / 2])
    elif isinstance(kind, rbsim.Prismatic):
        own, range_ = joined([axis, arc(0.1 * reach)]), _travel(kind, reach)
    elif isinstance(kind, rbsim.Revolute | rbsim.Helical):
        is_screw = isinstance(kind, rbsim.Helical)
        ring = arc(0.25 * reach, -math.tau, math.tau, 0.04 * reach) if is_screw else arc(0.25 * reach)
        hand = [0 * X, 0.8 * reach * X] if kind.limits else NOTHING
        own, range_ = joined([axis, ring, hand]), _swing(kind, 0.7 * reach)
    frame = transform(frame_along(getattr(kind, "axis", Z)), getattr(kind, "anchor", 0 * Z))
    if isinstance(kind, rbsim.Spherical) and kind.cone:
        neutral = transform(Rotation(kind.neutral).as_matrix() @ frame[:3, :3], kind.anchor)
        rim = arc(0.8 * reach * math.sin(kind.cone)) + 0.8 * reach * math.cos(kind.cone) * Z
        return placed(own, frame), placed(joined([rim, *([0 * Z, at] for at in rim[::4, 0])]), neutral)
    return placed(own, frame), placed(range_, frame)


def _ends(kind: rbsim.Prismatic | rbsim.Revolute | rbsim.Helical, open_span: float) -> tuple[Array, Array]:
    """The two ends of its range, from its start, and those of them that are stops."""
    limits = np.subtract(kind.limits, kind.start)
    ends = np.where(np.isfinite(limits), limits, (-open_span, open_span))
    return ends, limits[np.isfinite(limits)]


def _travel(kind: rbsim.Prismatic, reach: float) -> Array:
    if not kind.limits:
        return NOTHING
    ends, stops = _ends(kind, reach)
    return joined([ends[:, None] * Z, *(arc(0.25 * reach) + stop * Z for stop in stops)])


def _swing(kind: rbsim.Revolute | rbsim.Helical, radius: float) -> Array:
    if not kind.limits:
        return NOTHING
    (ends, stops), rise = _ends(kind, math.pi / 2), getattr(kind, "pitch", 0.0)
    spokes = [
        np.array([0 * Z, radius * (math.cos(at) * X + math.sin(at) * Y)]) + rise * at * Z for at in stops
    ]
    return joined([arc(radius, ends[0], ends[1], rise), *spokes])


def outline(shape: rbsim.Shape, plane_reach: float) -> Array:
    """The lines of a shape, in its body's frame."""
    return placed(
        _outline(shape, plane_reach), transform(Rotation(shape.orientation).as_matrix(), shape.position)
    )


def _outline(shape: rbsim.Shape, plane_reach: float) -> Array:
    if isinstance(shape, rbsim.Mesh):
        return rbsim.collision_edges(shape)
    if isinstance(shape, rbsim.Sphere):
        return ball(shape.radius)
    if isinstance(shape, rbsim.Box):
        pairs = np.array(list(itertools.combinations(np.ndindex(2, 2, 2), 2)))
        return np.asarray((pairs[np.ptp(pairs, axis=1).sum(axis=1) == 1] - 0.5) * shape.size)
    if isinstance(shape, rbsim.Cylinder | rbsim.Capsule):
        top, radius = shape.length / 2 * Z, shape.radius
        end = [arc(radius)]
        if isinstance(shape, rbsim.Capsule):
            end += [arc(radius, 0, math.pi)[..., plane] for plane in _PLANES[1:]]
        sides = [[radius * out - top, radius * out + top] for out in (X, Y, -X, -Y)]
        return joined([joined(end) + top, -joined(end) - top, sides])
    rows = np.array([[(-1, at, 0), (1, at, 0)] for at in np.linspace(-1, 1, 9)]) * plane_reach
    return joined([rows, rows[..., [1, 0, 2]]])
