"""Planning the sweep over an island's links that keeps the front of rows small, and making room for it.

A link goes before its parent. Of those that may go, the one that shares rows with the fewest others does.
"""

from __future__ import annotations

import heapq
from collections.abc import Sequence

import numpy as np

from ...errors import ModelError
from ...kernels.algebra.spatial import Wrench
from ...kernels.constraints.active_set import ActiveSet, push_links
from ...kernels.constraints.choice import MOST_WAITING, Choice
from ...kernels.constraints.factor import (
    SPARE_COLUMNS,
    SPARE_ROWS,
    Equation,
    Factor,
    Load,
    Subtraction,
    factorize_rows,
)
from ...kernels.constraints.fronts import Front, Sweep, Visit
from ...kernels.constraints.rows import JOINTS, TENDON, Row
from ...kernels.constraints.small_factor import factorize_few_rows
from ...kernels.constraints.terms import MOST_TERMS, Term
from ...kernels.language import Scalar, Table
from ..pack_island import PackedIsland
from .constraint_rows import Fields, dof_units

# A factorisation cannot be interrupted. These are about a tenth of a second's worth, and the links that one can meet.
MOST_OPERATIONS, MOST_NEIGHBOURS = 500_000_000, 400
# Up to these freedoms and rows, the sweep is slower than whole vectors.
FEW_FREEDOMS, FEW_ROWS = 12, 48
_WORLD = -1


class SweepPlan:
    def __init__(self, packed: PackedIsland, rows: Sequence[Fields], equality_count: int) -> None:
        self._packed, self._equality_count = packed, equality_count
        links = list(packed.system.links)
        numbers = {link.address: index for index, link in enumerate(links)}
        self._parents = [numbers.get(link.parent.address, _WORLD) for link in links]
        self._dofs = [node.joint.nv for node in packed.carriers]
        self._touched: list[set[int]] = []
        for row in rows:
            ends = {numbers.get(row[end].link.address, _WORLD) for end in ("body", "other")} - {_WORLD}
            ends |= {numbers[share.link.address] for share in row.get("shares", ())}
            if row["kind"] in (JOINTS, TENDON):
                ends |= {self._parents[end] for end in ends} - {_WORLD}
            self._touched.append(ends)

        order = self._order()
        ranks = {link: rank for rank, link in enumerate(order)}
        entering: list[list[int]] = [[] for _ in order]
        for index, touched in enumerate(self._touched):
            if touched:
                entering[min(map(ranks.__getitem__, touched))].append(index)
        slots, live = self._assign_slots(order, entering)
        self._measure(order, entering, live)

        memory = packed.memory
        visits = memory.table(Visit, len(order))
        for name, column in (("link", order), ("entering", list(map(len, entering))), ("live", live)):
            visits.column(name)[:] = column
        self._sweep = memory.record(
            Sweep,
            visits=visits,
            entering=memory.integers([index for indices in entering for index in indices]),
            slots=memory.integers(np.repeat(slots, self._dofs)),
            slot_count=max(slots, default=0) + 1,
        )

    def _refusal(self) -> ModelError:
        name = self._packed.name
        message = (
            f"The loops of the mechanism of {name!r} are too tangled to solve in reasonable time. "
            "Use fewer, or close each between bodies that are near each other in the tree."
        )
        return ModelError(message, name)

    def _order(self) -> list[int]:
        """The links that rows act on or through, by least degree, with each branch finished before the next."""
        parents = self._parents
        neighbours: dict[int, set[int]] = {}
        for touched in self._touched:
            for link in touched:
                neighbours.setdefault(link, set()).update(touched - {link})
        children = [0] * len(parents)
        for link in reversed(range(len(parents))):
            if link in neighbours and (parent := parents[link]) != _WORLD:
                neighbours[link].add(parent)
                neighbours.setdefault(parent, set()).add(link)
                children[parent] += 1

        ready = [(len(around), -link) for link, around in neighbours.items() if not children[link]]
        heapq.heapify(ready)
        later: dict[int, set[int]] = {}
        while ready:
            degree, link = heapq.heappop(ready)
            if (link := -link) in later or degree != len(neighbours[link]):
                continue
            if degree > MOST_NEIGHBOURS:
                raise self._refusal()
            around = later[link] = neighbours[link]
            if parents[link] != _WORLD:
                children[parents[link]] -= 1
            for other in around:
                neighbours[other] |= around
                neighbours[other] -= {link, other}
                if not children[other]:
                    heapq.heappush(ready, (len(neighbours[other]), -other))
        return _depth_first(later)

    def _assign_slots(self, order: list[int], entering: list[list[int]]) -> tuple[list[int], list[int]]:
        """Each link's slot, and how many links are live after each visit."""
        slots, live, counts = [0] * len(self._parents), {_WORLD}, []
        spare: list[int] = []
        for link, indices in zip(order, entering, strict=True):
            for met in sorted(
                {link, self._parents[link]}.union(*(self._touched[at] for at in indices)) - live
            ):
                slots[met] = spare.pop() if spare else len(live) - 1
                live.add(met)
            live.remove(link)
            spare.append(slots[link])
            counts.append(len(live) - 1)
        return slots, counts

    def _measure(self, order: list[int], entering: list[list[int]], live: list[int]) -> None:
        """Bound the fronts and the factor, whichever rows are active."""
        last = [0] * len(self._parents)  # the visit at which what acts on a link reaches the world
        ranks = {link: rank for rank, link in enumerate(order)}
        for link in reversed(order):
            last[link] = ranks[link] if self._parents[link] == _WORLD else last[self._parents[link]]
        ending = [0] * len(order)
        for touched in filter(None, self._touched):
            ending[max(last[link] for link in touched)] += 1

        under_way = count = equalities = operations = 0
        self._height = self._choice_height = self._subtractions = 0
        for rank, indices in enumerate(entering):
            count += len(indices)
            equalities += sum(index < self._equality_count for index in indices)
            self._height, self._choice_height = max(self._height, count), max(self._choice_height, equalities)
            # Each pair of rows that meet makes at most two.
            self._subtractions += 2 * len(indices) * count
            operations += (
                4 * (len(indices) + self._dofs[order[rank]]) * count * min(count, 12 * live[rank] + 12)
            )
            under_way += len(indices) - ending[rank]
            count = min(under_way, 6 * live[rank] + SPARE_ROWS)
            equalities = min(equalities, 6 * live[rank] + MOST_WAITING)
        if operations > MOST_OPERATIONS:
            raise self._refusal()

    def _new_front(self, height: int, width: int, spare: int) -> Front:
        memory = self._packed.memory
        return memory.record(
            Front,
            height=height,
            members=memory.table(int, height),
            entries=memory.table(float, height * width),
            spare=memory.table(float, height * spare),
            pivots=memory.table(int, spare),
            is_pivot=memory.table(int, height),
        )

    def new_solver(self, rows: Table[Row]) -> ActiveSet:
        packed, memory, nv = self._packed, self._packed.memory, sum(self._dofs)
        if is_small := nv <= FEW_FREEDOMS and len(rows) <= FEW_ROWS:
            front, subtractions = self._new_front(len(rows), nv + len(rows), 0), len(rows) ** 2 // 2
        else:
            width = 3 * self._height + SPARE_COLUMNS + 6
            front = self._new_front(self._height, width, 6 * self._sweep.slot_count)
            subtractions = self._subtractions
        factor = memory.record(
            Factor,
            system=packed.system,
            sweep=self._sweep,
            front=front,
            equations=memory.table(Equation, len(rows)),
            loads=memory.table(Load, MOST_TERMS * len(rows)),
            wrenches=memory.table(Wrench, nv),
            passing=memory.table(Load, MOST_TERMS * len(rows)),
            products=memory.table(float, self._height),
            subtractions=memory.table(Subtraction, subtractions),
        )
        factor.equations.column("is_bounded")[self._equality_count :] = True
        return memory.record(
            ActiveSet,
            stepper=packed.stepper,
            rows=rows,
            factor=factor,
            factorize=factorize_few_rows if is_small else factorize_rows,
            push=push_links,
            room=memory.table(Term, MOST_TERMS),
            wrenches=factor.wrenches,
            shift=memory.table(Scalar, nv),
            change=memory.table(Scalar, nv),
            taking_part=memory.table(int, len(rows)),
        )

    def new_choice(self, equalities: Table[Row], size: float) -> Choice:
        packed, memory, height = self._packed, self._packed.memory, self._choice_height
        width, wrenches = MOST_WAITING + 6, 6 * self._sweep.slot_count
        return memory.record(
            Choice,
            system=packed.system,
            rows=equalities,
            sweep=self._sweep,
            front=self._new_front(height, width, wrenches + width),
            wrenches=memory.table(float, height * wrenches),
            largest=memory.table(float, height),
            room=memory.table(Term, MOST_TERMS),
            size=size,
            dof_units=memory.numbers(
                float, [unit for node in packed.carriers for unit in dof_units(node, size)]
            ),
        )


def _depth_first(later: dict[int, set[int]]) -> list[int]:
    """An order with the same fill in which few branches wait, from each link's later neighbours."""
    ranks = {link: rank for rank, link in enumerate(later)}
    branches: dict[int, list[int]] = {link: [] for link in (_WORLD, *later)}
    sizes = dict.fromkeys(branches, 1)
    for link, around in later.items():
        above = min(around, key=ranks.__getitem__, default=_WORLD)
        branches[above].append(link)
        sizes[above] += sizes[link]
    order, waiting = [], [_WORLD]
    while waiting:
        order.append(link := waiting.pop())
        waiting += sorted(branches[link], key=sizes.__getitem__, reverse=True)
    return order[:0:-1]
