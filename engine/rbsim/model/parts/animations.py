"""Packing animated joints."""

from __future__ import annotations

from ...kernels.control.animation import Drive, Drives, add_drive_power, drive_joints, return_to_curves
from ...kernels.dynamics.aba import accelerate_links
from ...kernels.dynamics.reactions import find_reactions
from ...kernels.language import Scalar, part
from ...spec.animations import Animation
from ..curves import pieces_of
from ..pack_island import PackedIsland, Phase
from .registry import Order, packs


@packs(Order.ANIMATIONS, Animation)
def pack_animations(packed: PackedIsland) -> None:
    memory, rows = packed.memory, []
    for animation in packed.island.of(Animation):
        body = packed.body(animation.body)
        link, pieces = body.link, pieces_of(animation.track)
        # Knots after the hand-over must not cut the steps of the free motion.
        packed.breaks.update(pieces.knots[pieces.knots < animation.until].tolist(), [animation.until])
        rows.append(
            {
                "body": body,
                "curve": pieces.pack(memory),
                "until": animation.until,
                "q0": part(packed.stepper.q0, link.first_q, len(link.q)),
                "wanted": memory.table(Scalar, len(link.q) + 2 * len(link.dofs)),
            }
        )
    drives = memory.record(
        Drives, stepper=packed.stepper, accelerate=accelerate_links, rows=memory.rows(Drive, rows)
    )
    packed.add(Phase.PREPARE, drive_joints, drives)
    packed.add(Phase.ACCOUNT, find_reactions, packed.system)
    packed.add(Phase.ACCOUNT, add_drive_power, drives)
    packed.add(Phase.JUMP, return_to_curves, drives)
