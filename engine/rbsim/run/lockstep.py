"""Several runs of a smooth scene at once, each in one lane of a pack. They share their steps."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..kernels.language import FLOAT, PACK
from ..model.islands import Island
from ..model.model import Model
from ..model.settings import Settings
from ..spec.flight import Rotor
from ..spec.forces import Drag, Force, Spring
from ..spec.joints import limits_of
from ..spec.machines import Feedback, Motor
from .simulation import Simulation
from .trajectory import Trajectory


def _never_branches(island: Island) -> bool:
    """Whether its laws take one path whatever the state, as the lanes of a pack must."""
    joints = [node.joint for node in island.carriers]
    return all(
        isinstance(part, Force | Drag | Spring | Feedback | Rotor)
        or (isinstance(part, Motor) and part.max_speed == math.inf)
        for part in island.parts
    ) and not any(
        getattr(joint, "friction", 0)
        or getattr(joint, "cone", None)
        or any(map(math.isfinite, limits_of(joint)))
        for joint in joints
    )


def run_in_lockstep(cases: Sequence[tuple[Model, Settings]]) -> list[Trajectory] | None:
    """None if they cannot be."""
    model, settings = cases[0]
    if (
        settings.conserve
        or model._plan.islands
        or not all(all(map(_never_branches, each._islands)) for each, _ in cases)
    ):
        return None
    together = Simulation._of(model, settings, PACK, watched=True, starts=False)
    packed, forms = together._packed, [island.is_lone_body for island in model._islands]
    is_tuned = any(island.starters for island in packed.islands)
    for lane, (own_model, own) in enumerate(cases):
        if own_model is model and not is_tuned:
            packed.controls.lanes[:, lane] = own.controls.ravel()
            for island in packed.islands:
                island.stepper.q0.lanes[:, lane], speeds = island.own_state(own.q, own.v)
                island.stepper.y0.lanes[len(speeds) : 2 * len(speeds), lane] = speeds
            continue
        tables = Simulation._of(own_model, own, FLOAT, watched=True)._tables
        if [*map(len, tables)] != [*map(len, together._tables)] or forms != [
            island.is_lone_body for island in own_model._islands
        ]:
            return None
        for source, target in zip(tables, together._tables, strict=True):
            places = target.scalar_places + lane
            target.lanes[:, places] = source.lanes[:, source.scalar_places]
            # The lanes that are left over run the first case again.
            for spare in range(len(cases), PACK.width if lane == 0 else 0):
                target.lanes[:, places + spare] = target.lanes[:, places]
    together._work(math.inf)
    return [together._trajectory(lane) for lane in range(len(cases))]
