"""The working space of the narrow phase."""

from __future__ import annotations

from ...geometry.hulls import MOST_CORNERS
from ...kernels.algebra.vectors import Vec3
from ...kernels.collision.candidates import MOST_CANDIDATES
from ...kernels.collision.epa import MOST_FACETS, MOST_VERTICES, expand
from ...kernels.collision.gjk import separate
from ...kernels.collision.manifold import MOST_FACE_CORNERS, clip
from ...kernels.collision.mesh_pairs import collide_meshes
from ...kernels.collision.narrow import collide_convex
from ...kernels.collision.patches import collide_mesh
from ...kernels.collision.query import Candidate, Exit, Facet, Query, Scan, Side, Spot, Vertex
from ...kernels.collision.tangles import untangle
from ...kernels.language import Memory, Routine

QUERY_ROUTINES: tuple[Routine, ...] = collide_convex, separate, expand, clip
# A mesh holds these itself. It needs the first against any shape, and the others against another mesh.
MESH_ROUTINES: tuple[Routine, ...] = collide_mesh, collide_meshes, untangle


def new_query(memory: Memory) -> Query:
    return memory.record(
        Query,
        **{routine.__name__: routine for routine in QUERY_ROUTINES},
        spots=memory.table(Spot, MOST_CORNERS),
        candidates=memory.table(Candidate, MOST_CANDIDATES),
        scan=memory.record(Scan, mine=memory.record(Side, sign=1.0), theirs=memory.record(Side, sign=-1.0)),
        exit=memory.record(Exit),
        vertices=memory.table(Vertex, MOST_VERTICES),
        facets=memory.table(Facet, MOST_FACETS),
        rim=memory.table(int, 6 * MOST_FACETS),
        **{
            name: memory.table(Vec3, 3 * MOST_FACE_CORNERS)
            for name in ("outline", "other_outline", "spare_outline")
        },
    )
