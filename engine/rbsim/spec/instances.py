"""Many bodies that are alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError
from . import checks
from .checks import IDENTITY, Array
from .scene import Scene
from .shapes import Shape


@dataclass(frozen=True)
class Instances:
    """One entry of `Spec.instances`."""

    name: str
    bodies: tuple[str, ...]


class InstanceParts(Scene):
    instances: tuple[Instances, ...] = ()

    def add_instances(
        self,
        name: str,
        shapes: Sequence[Shape],
        positions: ArrayLike,
        *,
        orientations: ArrayLike = IDENTITY,
        appears_at: ArrayLike = 0.0,
        **settings: Any,
    ) -> tuple[str, ...]:
        """Add a free body at each of the (n, 3) positions, and return their names: "name 0", "name 1" and so on.

        `orientations` and `appears_at` are one for all, or one for each. The rest is as in `add_body`. In Blender they
        become the instances of one object.
        """
        what, places = f"Instances {checks.name('Their name', name)!r}", checks.array("positions", positions)
        if places.ndim != 2 or places.shape[1] != 3 or not len(places):
            raise ModelError(f"{what}: positions must be one or more rows of 3, not of shape {places.shape}.")
        turns = _for_each(f"{what}: orientations", orientations, len(places), 4)
        times = _for_each(f"{what}: appears_at", appears_at, len(places))
        rows = zip(places.tolist(), turns.tolist(), times.tolist(), strict=True)
        names = tuple(
            self.add_body(
                f"{name} {at}", position=place, orientation=turn, shapes=shapes, appears_at=time, **settings
            )
            for at, (place, turn, time) in enumerate(rows)
        )
        self.instances = (*self.instances, Instances(name, names))
        return names


def _for_each(what: str, given: ArrayLike, *shape: int) -> Array:
    found = checks.array(what, given)
    if found.shape not in (shape, shape[1:]):
        raise ModelError(f"{what} must be of shape {shape} or {shape[1:]}, not {found.shape}.")
    return np.broadcast_to(found, shape)
