"""A moving mesh as convex parts. Pieces that are not convex already are cut up by CoACD, which is slow, and cached."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import io
from importlib import metadata

import numpy as np

from ..errors import ModelError
from ..kernels.compiler import cache
from ..spec.checks import Array
from ..spec.shapes import Mesh
from .hulls import Hull, convex_hull
from .mesh_mass import doubled_areas, welded
from .winding import Indices, piece_labels

# Of a mesh's size: a dent that is too slight to count, and the largest that a part may hide.
_SLIGHT_DENT, _HIDDEN_DENT = 0.01, 0.05
_MOST_PIECES, _MOST_PROBES = 256, 4000


class Surface:
    """A mesh with twin vertices made one, and no triangles without area. Equal ones share all work on them."""

    def __init__(self, vertices: Array, triangles: Indices) -> None:
        self._given = vertices, triangles
        self.digest = hashlib.sha256(vertices.tobytes() + triangles.tobytes()).hexdigest()[:32]

    @classmethod
    def of(cls, mesh: Mesh) -> Surface:
        return _shared(cls(np.asarray(mesh.vertices), np.asarray(mesh.triangles)))

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Surface) and other.digest == self.digest

    @functools.cached_property
    def cleaned(self) -> tuple[Array, Indices]:
        vertices, triangles = self._given
        first, second = (vertices[triangles[:, at]] - vertices[triangles[:, 0]] for at in (1, 2))
        lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
        triangles = triangles[np.linalg.norm(np.cross(first, second), axis=1) > 1e-9 * lengths]
        _, firsts, renumbered = np.unique(welded(vertices)[triangles], return_index=True, return_inverse=True)
        return vertices[triangles.ravel()[firsts]], renumbered.reshape(-1, 3)

    @functools.cached_property
    def hull(self) -> Hull | None:
        return convex_hull(self.cleaned[0]) if len(self.cleaned[1]) else None

    @functools.cached_property
    def is_convex(self) -> bool:
        """Whether it covers its hull once, and lies close to it."""
        if self.hull is None:
            return True
        vertices, triangles = self.cleaned
        corners = vertices[triangles]
        area = np.linalg.norm(doubled_areas(corners), axis=1).sum() / 2
        probes = corners[:: 1 + len(corners) // _MOST_PROBES].mean(axis=1)
        dent = self.hull.depths(probes).max() / np.linalg.norm(np.ptp(vertices, axis=0))
        return bool(abs(area / self.hull.area - 1) < 0.1 and dent < _SLIGHT_DENT)

    @functools.cached_property
    def pieces(self) -> list[Surface]:
        """Its loose pieces, unless it is convex as a whole or has very many."""
        if self.is_convex:
            return [self]
        vertices, triangles = self.cleaned
        labels = piece_labels(len(vertices), triangles)[triangles[:, 0]]
        names = np.unique(labels)
        if not 1 < len(names) <= _MOST_PIECES:
            return [self]
        return [Surface(vertices, triangles[labels == name]) for name in names]

    @property
    def has_parts_at_hand(self) -> bool:
        return all(
            piece.is_convex or "_cut_up" in vars(piece) or cache.read_data(piece._cache_name) is not None
            for piece in self.pieces
        )

    @property
    def parts(self) -> list[Hull]:
        found = [
            hull for piece in self.pieces for hull in ([piece.hull] if piece.is_convex else piece._cut_up)
        ]
        return [hull for hull in found if hull is not None]

    @property
    def _cache_name(self) -> str:
        try:
            return f"parts-{metadata.version('coacd')}-{_HIDDEN_DENT}-{self.digest}"
        except metadata.PackageNotFoundError:
            raise ModelError(
                "its mesh is not convex, and CoACD, which cuts it into convex parts, is not installed. Install "
                "coacd, or set the mesh's collision to its hull."
            ) from None

    @functools.cached_property
    def _cut_up(self) -> list[Hull | None]:
        if (stored := cache.read_data(self._cache_name)) is None:
            file = io.BytesIO()
            np.savez(file, *_decompose(*self.cleaned))
            stored = file.getvalue()
            # Loading the kernels has warned of a cache that cannot be written.
            with contextlib.suppress(OSError):
                cache.write_data(self._cache_name, stored)
        with np.load(io.BytesIO(stored), allow_pickle=False) as clouds:
            return [convex_hull(clouds[name]) for name in clouds.files]


@functools.lru_cache(maxsize=64)
def _shared(surface: Surface) -> Surface:
    return surface


def _decompose(vertices: Array, triangles: Indices) -> list[Array]:
    try:
        import coacd
    except OSError as error:
        raise ModelError(
            "its mesh is not convex, and CoACD, which cuts it into convex parts, cannot be loaded. On Windows, "
            "install the Microsoft Visual C++ Redistributable. Or set the mesh's collision to its hull."
        ) from error

    coacd.set_log_level("off")
    mesh = coacd.Mesh(vertices, triangles.astype(np.int32))
    # A shorter search than its default gives a few more parts, several times as soon.
    found = coacd.run_coacd(mesh, _HIDDEN_DENT, mcts_nodes=10, mcts_iterations=40, mcts_max_depth=2, seed=0)
    if not found:
        raise ModelError(
            "its mesh could not be cut into convex parts. Mend it, or set its collision to its hull."
        )
    return [corners for corners, _ in found]
