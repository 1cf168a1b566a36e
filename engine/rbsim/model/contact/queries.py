"""The working space of the narrow phase."""

from __future__ import annotations

from ...geometry.hulls import MOST_CORNERS
from ...kernels.algebra.vectors import Vec3
from ...kernels.collision.epa import MOST_FACETS, MOST_VERTICES, expand
from ...kernels.collision.gjk import separate
from ...kernels.collision.manifold import MOST_FACE_CORNERS, clip
from ...kernels.collision.query import Facet, Query, Spot, Vertex
from ...kernels.language import Memory, Routine

QUERY_ROUTINES: tuple[Routine, ...] = separate, expand, clip


def new_query(memory: Memory) -> Query:
    return memory.record(
        Query,
        **{routine.__name__: routine for routine in QUERY_ROUTINES},
        spots=memory.table(Spot, MOST_CORNERS),
        vertices=memory.table(Vertex, MOST_VERTICES),
        facets=memory.table(Facet, MOST_FACETS),
        rim=memory.table(int, 6 * MOST_FACETS),
        **{
            name: memory.table(Vec3, 3 * MOST_FACE_CORNERS)
            for name in ("outline", "other_outline", "spare_outline")
        },
    )
