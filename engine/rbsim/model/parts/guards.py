"""Packing the guards of joints and loops that break under a load."""

from __future__ import annotations

import math

from ...kernels.breaking.guards import Guard, Guards, watch_loads, weigh_jolt, weigh_solve
from ...kernels.breaking.sections import BLOW, Section
from ...kernels.dynamics.reactions import find_reactions
from ..breaking.sections import section_fields
from ..pack_island import PackedIsland, Phase
from ..pack_system import vec3
from .registry import Order, packs

# A run of hours looks at its loads only so often.
_MOST_LOOKS = 1e6


@packs(Order.GUARDS, always=True)
def pack_guards(packed: PackedIsland) -> None:
    if not packed.island.guarded:
        return
    memory, rows = packed.memory, []
    for hold in packed.island.guarded:
        pose = packed.setup.tree.start_pose(hold.body)
        rows.append(
            {
                "body": packed.body(hold.body),
                "point": vec3(pose.inverse().point(hold.point)),
                "section": memory.record(Section, **section_fields(memory, hold, pose.rotation)),
                "rows": memory.integers(packed.loop_rows[id(hold.loop)] if hold.loop else []),
                "time": math.inf,
                "safe_time": -math.inf,
            }
        )
    packed.guards = memory.rows(Guard, rows)
    guards = memory.record(Guards, system=packed.system, find_reactions=find_reactions, guards=packed.guards)
    if packed.settling and packed.rows:
        guards.rows, guards.change = packed.rows, packed.settling.constraints.solver.change
        packed.add(Phase.JOLT, weigh_jolt, guards)
    if (settings := packed.setup.settings).is_adaptive:
        # A load can rise, or pass its peak, in a motion that is simple enough for very long steps.
        longest = max(BLOW, settings.duration / _MOST_LOOKS)
        packed.stepper.largest_step = min(packed.stepper.largest_step, longest)
    packed.add(Phase.WATCH, watch_loads, guards)
    packed.add(Phase.RECORD, watch_loads, guards)
    packed.add(Phase.LISTEN, weigh_solve, guards)
