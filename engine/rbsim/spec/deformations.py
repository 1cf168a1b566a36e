"""A mesh whose vertices move."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import ModelError
from . import checks
from .checks import Array
from .parts import Part, Traits
from .tracks import Track

# Keys times vertices. Each takes 24 bytes.
MOST_DEFORMED_POINTS = 32_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Deformation(Part):
    """One entry of `Spec.deformations`."""

    traits = Traits(steady=True, branchless=False, external=False)

    times: Array
    vertices: Array
    shape: int = 0

    def _check(self) -> None:
        if np.size(self.vertices) > 3 * MOST_DEFORMED_POINTS:
            raise ModelError(
                f"it has over {MOST_DEFORMED_POINTS:,} keys times vertices. Use a simpler mesh, or fewer keys."
            )
        checks.apply(self, times=checks.array, vertices=checks.array)
        if self.vertices.ndim != 3 or self.vertices.shape[::2] != (self.times.size, 3):
            raise ModelError(f"vertices must be of shape (times, vertices, 3), not {self.vertices.shape}.")
        Track(self.times, self.times)
        for corner in np.flatnonzero(np.diff(self.times) == 0):
            if not np.array_equal(self.vertices[corner], self.vertices[corner + 1]):
                raise ModelError(f"a mesh cannot jump, as at {self.times[corner]:g} s. Give it time to move.")

    def __eq__(self, other: object) -> bool:
        return other is self or (
            isinstance(other, Deformation)
            and all(np.array_equal(mine, vars(other)[name]) for name, mine in vars(self).items())
        )

    def __hash__(self) -> int:
        return hash((self.body, self.shape))
