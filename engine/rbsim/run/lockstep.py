"""Several runs of a smooth scene at once, each in one lane of a pack. They share their steps."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..kernels.language import PACK
from ..model.islands import Island
from ..model.memory_images import ScalarLanes
from ..model.model import Model
from ..model.settings import Settings
from ..spec.joints import limits_of
from .runner import Runner
from .trajectory import Trajectory


def _never_branches(island: Island) -> bool:
    """Whether its laws take one path whatever the state, as the lanes of a pack must."""
    joints = [node.joint for node in island.carriers]
    return all(part.traits.branchless for part in island.parts) and not any(
        getattr(joint, "friction", 0)
        or getattr(joint, "cone", None)
        or any(map(math.isfinite, limits_of(joint)))
        for joint in joints
    )


def run_in_lockstep(cases: Sequence[tuple[Model, Settings]]) -> list[Trajectory] | None:
    """Run up to a pack's width of cases side by side. None if their kernels could take different paths."""
    model, settings = cases[0]
    if (
        settings.conserve
        or model.contact_plan.islands
        or model.has_legs
        or model.description.fields
        or not all(all(map(_never_branches, each.islands)) for each, _ in cases)
    ):
        return None
    together = Runner(model, settings, PACK)
    forms = [island.is_lone_body for island in model.islands]
    is_tuned = any(island.starters for island in together.packed.islands)
    lanes: ScalarLanes | None = None
    for lane, (own_model, own) in enumerate(cases):
        if own_model is model and not is_tuned:
            together.packed.put_start(own, lane)
            continue
        lanes, scalars = lanes or together.scalars(), Runner(own_model, own).scalars()
        if scalars.sizes != lanes.sizes or forms != [island.is_lone_body for island in own_model.islands]:
            return None
        numbers = scalars.read()
        # The lanes that are left over run the first case again.
        for target in (lane, *range(len(cases), PACK.width if lane == 0 else 0)):
            lanes.write(target, numbers)
    together.advance()
    return [together.trajectory(lane) for lane in range(len(cases))]
