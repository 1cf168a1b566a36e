"""Packing the trains of coupled joints that limits and dry friction can hold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ...kernels.algebra.spatial import Wrench
from ...kernels.constraints.holding import Holding, Member, Stop, Train, accelerate_holding
from ...kernels.constraints.rows import JOINTS
from ...kernels.constraints.solver import Constraints, constrain
from ...kernels.dynamics.aba import accelerate_links
from ...kernels.language import Scalar, fill, part
from ...spec.animations import Animation
from ...spec.machines import Coupling, Loop
from ..pack_island import PackedIsland, Phase
from ..tree import Node
from .constraint_rows import Fields


def _trains(packed: PackedIsland) -> list[dict[Node, float]] | None:
    """Each train's joints with their speed ratios. None if the couplings could lock a train by themselves."""
    nodes, couplings = packed.setup.tree.nodes, packed.island.of(Coupling)
    meshes: dict[Node, list[tuple[Node, float]]] = defaultdict(list)
    for coupling in couplings:
        if not coupling.ratio:
            return None
        follower, leader = (nodes[name] for name in coupling.bodies)
        meshes[leader].append((follower, coupling.ratio))
        meshes[follower].append((leader, 1 / coupling.ratio))
    trains, placed = [], set[Node]()
    for first in packed.carriers:
        if first not in placed:
            ratios, waiting = {first: 1.0}, [first]
            for node in waiting:
                reached = {
                    other: ratios[node] * ratio for other, ratio in meshes[node] if other not in ratios
                }
                ratios.update(reached)
                waiting += reached
            trains.append(ratios)
            placed.update(ratios)
    return trains if len(trains) + len(couplings) == len(packed.carriers) else None


def pack_holding(packed: PackedIsland, constraints: Constraints, bounded: Sequence[Fields]) -> bool:
    """Let an island lock its held joints. False if it has more than trains."""
    is_plain = not any(isinstance(law, Loop | Animation) for law in packed.island.parts)
    if not is_plain or any(row["kind"] != JOINTS for row in bounded):
        return False
    if (trains := _trains(packed)) is None:
        return False
    rows_of = defaultdict(list)
    for fields, row in zip(bounded, constraints.bounded, strict=True):
        rows_of[fields["body"].index].append((row, fields["factor"]))
    trains = [ratios for ratios in trains if len(ratios) > 1 or next(iter(ratios)).index in rows_of]

    memory, first_member, first_stop = packed.memory, 0, 0
    members, stops = memory.table(Member, sum(map(len, trains))), memory.table(Stop, len(bounded))
    records = memory.table(Train, len(trains))
    for record, ratios in zip(records, trains, strict=True):
        member, stop = first_member, first_stop
        for node, ratio in ratios.items():
            fill(members[member], link=packed.links[node], ratio=ratio)
            member += 1
            for row, factor in rows_of[node.index]:
                fill(stops[stop], row=row, link=packed.links[node], gain=factor * ratio)
                stop += 1
        fill(
            record,
            members=part(members, first_member, member - first_member),
            stops=part(stops, first_stop, stop - first_stop),
        )
        first_member, first_stop = member, stop
    holding = memory.record(
        Holding,
        constraints=constraints,
        accelerate=accelerate_links,
        constrain=constrain,
        trains=records,
        demands=memory.table(Wrench, len(packed.carriers)),
        efforts=memory.table(Scalar, len(packed.dof_nodes)),
    )
    packed.replace(Phase.ACCELERATE, accelerate_holding, holding)
    return True
