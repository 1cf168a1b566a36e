"""Packing animated joints."""

from __future__ import annotations

from ...kernels.control.animation import Drive, Drives, add_drive_power, drive_joints, return_to_curves
from ...kernels.dynamics.aba import accelerate_links
from ...kernels.dynamics.reactions import find_reactions
from ...kernels.language import Scalar, part
from ...spec.machines import Animation
from ..curves import pieces_of
from ..pack_island import PackedIsland, Phase


def pack_animations(island: PackedIsland) -> None:
    memory, rows = island.memory, []
    for animation in island.group.of(Animation):
        body = island.body(animation.body)
        link, pieces = body.link, pieces_of(animation.track)
        # Knots after the hand-over must not cut the steps of the free motion.
        island.breaks.update(pieces.knots[pieces.knots < animation.until].tolist(), [animation.until])
        rows.append(
            {
                "body": body,
                "curve": pieces.pack(memory),
                "until": animation.until,
                "q0": part(island.stepper.q0, link.first_q, len(link.q)),
                "wanted": memory.table(Scalar, len(link.q) + 2 * len(link.dofs)),
            }
        )
    if rows:
        drives = memory.record(
            Drives, stepper=island.stepper, accelerate=accelerate_links, rows=memory.rows(Drive, rows)
        )
        island.add(Phase.PREPARE, drive_joints, drives)
        island.add(Phase.ACCOUNT, find_reactions, island.system)
        island.add(Phase.ACCOUNT, add_drive_power, drives)
        island.add(Phase.JUMP, return_to_curves, drives)
