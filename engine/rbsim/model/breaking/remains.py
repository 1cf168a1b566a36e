"""What is left of a Spec after some breaks, in the form in which it is run.

Glue and breakable welds become bonds, which the kernels break by themselves. That needs a piece that is one rigid body
on at most one thing: the ground, or a link of a mechanism. All other holds are guarded, and each break of one of those
makes a new model.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...errors import ModelError
from ...geometry.winding import piece_labels
from ...spec.animations import Animation
from ...spec.bodies import BREAK_CHECKS
from ...spec.description import Description
from ...spec.flight import AnyRotor, FlightController, Mixer
from ...spec.joints import Fixed, Free
from ...spec.machines import AttitudeController, Coupling, Feedback, Loop, Motor
from ...spec.parts import Part
from ...spec.transmissions import Transmission
from ..islands import find_islands
from ..tree import Node, Tree
from .holds import Hold, Key

# Bonds that must be solved as loops, in one piece.
MOST_WELDS = 200
_UNBREAKABLE: dict[str, Any] = dict.fromkeys(BREAK_CHECKS, math.inf)

Described = TypeVar("Described", bound=Description)


class Holding(NamedTuple):
    bonds: Sequence[Hold] = ()
    guarded: Sequence[Hold] = ()


def remains(
    spec: Described, tree: Tree, holds: Sequence[Hold], broken: Collection[Key]
) -> tuple[Described, Holding]:
    left, whole = spec.emptied(), {hold.key: hold for hold in holds if hold.key not in broken}
    freed = {hold.body for hold in holds if hold.key[0] == "joint" and hold.key in broken}
    roused = {name for hold in holds if hold.key in broken and hold.time < math.inf for name in hold.key[1:3]}
    moving: set[str | None] = set()
    for name, body in spec.bodies.items():
        hold = whole.get(("joint", name, body.parent, 0))
        changes: dict[str, Any] = {}
        # Only what can move has its loads worked out.
        is_welded = hold is not None and hold.feels_loads and not (body.joint.nv or body.parent in moving)
        if is_welded and hold:
            whole[hold.key] = hold._replace(loop=_weld(hold))
        if is_welded or name in freed:
            turn, place = tree.start_pose(name)
            changes = {"parent": None, "joint": Free(), "position": place, "orientation": turn}
        if body.can_break or name in roused:
            body = replace(body, **changes, **_UNBREAKABLE, asleep=body.asleep and name not in roused)
        left.put_body(body)
        if body.joint.nv or body.parent in moving:
            moving.add(name)

    left.glues, in_holds = (), {id(hold.loop) for hold in holds}
    for part in spec.parts:
        if id(part) not in in_holds and not _is_lost(part, freed, spec, tree):
            left.add_part(part)
    welds = [hold for hold in whole.values() if hold.patch or _is_weld(hold.loop)]
    guarded = [hold for hold in whole.values() if not (hold.patch or _is_weld(hold.loop))]
    for hold in guarded:
        if hold.loop:
            left.add_part(hold.loop)
    guarded = [hold for hold in guarded if hold.feels_loads]
    bonds, looped = _sorted_welds(left, welds, guarded) if welds else ([], [])
    for hold in looped:
        guarded.append(hold._replace(loop=(loop := hold.loop or _weld(hold))))
        left.add_part(loop)
    return left, Holding(bonds, [hold for hold in guarded if hold.feels_loads])


def _is_weld(loop: Loop | None) -> bool:
    return loop is not None and isinstance(loop.joint, Fixed) and loop.other_anchor is None


def _weld(hold: Hold) -> Loop:
    return Loop(body=hold.body, other=hold.other, joint=Fixed())


def _is_lost(part: Part, freed: Collection[str], spec: Description, tree: Tree) -> bool:
    """Whether it works through a joint that has broken."""
    if isinstance(part, Motor | Coupling | Feedback | Animation) or (
        isinstance(part, Transmission) and part.ratios
    ):
        return any(name in freed for name in part.bodies)
    if not freed or not isinstance(part, AttitudeController | FlightController | Mixer):
        return False
    steering = [*part.bodies, *(own.body for own in (*spec.parts_of(AnyRotor), *spec.thrusters))]
    lineages = [[up.name for up in tree.nodes[name].lineage()] for name in steering]
    return any(
        name in freed for line in lineages if part.body in line for name in line[: line.index(part.body)]
    )


def _sorted_welds(
    spec: Description, welds: Sequence[Hold], guarded: Sequence[Hold]
) -> tuple[list[Hold], list[Hold]]:
    """Those that can be bonds, and those that must be loops."""
    tree = Tree(spec)
    riders = {island.carriers[0] for island in find_islands(spec, tree, (), guarded) if island.can_ride}
    ends = [[None if name is None else tree.nodes[name].carrier for name in hold.key[1:3]] for hold in welds]
    joined = [[end.index for end in pair if end] for pair in ends]
    labels = piece_labels(len(tree.nodes), np.array([[0, 0], *(own[:1] + own[-1:] for own in joined if own)]))
    by_piece: dict[int, list[Hold]] = defaultdict(list)
    holders: dict[int, set[Node | None]] = defaultdict(set)
    for hold, pair, own in zip(welds, ends, joined, strict=True):
        if pair[0] is not pair[1]:
            by_piece[labels[own[0]]].append(hold)
            holders[labels[own[0]]].update(end for end in pair if end not in riders)
    bonds, looped = [], []
    for label, own_welds in by_piece.items():
        if len(holders[label]) < 2:
            bonds += own_welds
            continue
        if len(own_welds) > MOST_WELDS:
            name = min(holder.name for holder in holders[label] if holder)
            raise ModelError(
                f"Body {name!r} has a joint, a loop or keys, and is glued to a piece that something else holds too. "
                f"Such a piece may have {MOST_WELDS} bonds, not {len(own_welds):,}. Leave one of them out of the glue.",
                name,
            )
        looped += own_welds
    return bonds, looped
