"""All the sums of some bounded outputs, such as the wrenches that a craft's rotors can make together.

The outputs lie in a box, so their sums are its image, a zonotope. Its facets give exact limits, for any layout.
"""

from __future__ import annotations

import itertools

import numpy as np

from ..spec.checks import Array


def spans_all(edges: Array) -> bool:
    """Whether these columns, whose rows have like units, lead every way."""
    sizes = np.linalg.svd(edges, compute_uv=False) if edges.size else np.zeros(0)
    return len(sizes) == len(edges) and bool(sizes[-1] > 1e-5 * sizes[0])


class Zonotope:
    """`edges` has the effect of each output's whole range as a column, and `used` the share of each at some point.

    Attributes:
        normals, slack: of each facet, and that point's distance inside it.
    """

    def __init__(self, edges: Array, used: Array) -> None:
        units = np.linalg.norm(edges, axis=1)
        sides = (edges.T / units)[list(itertools.combinations(range(edges.shape[1]), len(edges) - 1))]
        normals = np.linalg.svd(sides)[2][:, -1]
        self.normals = np.vstack([normals, -normals]) / units
        self.along = self.normals @ edges
        self.slack = np.maximum(self.along * (1 - used), -self.along * used).sum(axis=1)

    def room(self, direction: Array) -> float:
        """How far from the point the sum can go that way."""
        closing = self.normals @ direction
        facing = closing > 1e-6 * np.abs(closing).max()
        return float((self.slack[facing] / closing[facing]).min())
