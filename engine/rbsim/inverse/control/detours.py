"""Ways round an obstacle for what is no arm.

A path through the middle of something has no slope that leads round it. So the part of a path that strikes is shifted
sideways until it is clear, and the body is sent through the place that this gives.
"""

from __future__ import annotations

import math

import numpy as np

from ...geometry.frames import Frame, turn_z_onto
from ...kernels.dynamics import bodies
from ...kernels.optimal.gaps import GAP
from ...spec.checks import Array
from ...spec.goals import Goal
from .path_terms import Clearances

_DIRECTIONS, _BERTH = 16, 3.0
# In sizes of what moves.
_SHIFTS = 0.05 * 1.25 ** np.arange(36)


def detour(clearances: Clearances, states: Array, q: Array) -> Goal | None:
    """The nearest place to pass that leads round the first thing that a path goes through.

    `states` and `q` are those at the clearances' times.
    """
    obstacles, times = clearances.obstacles, clearances.times
    span, kept = 2 * times[0], clearances.kept
    strikes = obstacles.measure(states, kept.max(initial=0), span)[..., GAP] < np.minimum(kept, 0)
    strikes[0] = False
    if not strikes.any():
        return None
    first, row = np.argwhere(strikes)[0]
    node, other = obstacles.pairs[row]
    rows = [index for index, pair in enumerate(obstacles.pairs) if pair[1] is other]
    # A hollow mesh is struck on the way in and on the way out.
    last = np.flatnonzero(strikes[:, rows].any(axis=1))[-1]
    middle, stretch = (first + last) // 2, states[first : last + 1]
    place, velocity = (
        states[middle, node.index, : bodies.ORIENTATION],
        states[middle, :, bodies.VELOCITY :][:, :3],
    )
    heading = velocity[node.index] - velocity[other.index]
    across = Frame.of(turn_z_onto(heading / (math.hypot(*heading) or math.inf))).rotation.T[:2]
    angles = np.arange(_DIRECTIONS) * math.tau / _DIRECTIONS
    mobility = obstacles.model.jacobian(q[middle], node.name)[3:]
    directions = np.c_[np.cos(angles), np.sin(angles)] @ across @ mobility @ np.linalg.pinv(mobility, 1e-6)
    island = next(island for island in obstacles.model.islands if node in island.nodes)
    moved, found = [each.index for each in island.nodes if each.carrier], []
    for direction in directions[np.linalg.norm(directions, axis=1) > 0.5]:
        for shift in _SHIFTS * obstacles.size:
            shifted = stretch.copy()
            shifted[:, moved, : bodies.ORIENTATION] += shift * direction
            if (obstacles.measure(shifted, 2 * _BERTH * kept.max(), span)[..., GAP] >= _BERTH * kept).all():
                found.append(shift * direction)
                break
    if not found:
        return None
    return Goal(
        node.name, time=float(times[middle]), position=place + min(found, key=lambda shift: shift @ shift)
    )
