"""Packing the bonds of a run, and reading which have broken."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np

from ...geometry.frames import Frame
from ...geometry.winding import Indices, piece_labels
from ...kernels.algebra.rotations import Pose
from ...kernels.algebra.spatial import Motion, Wrench
from ...kernels.breaking.pieces import Bond, Glue, Piece, Shard, Strain
from ...kernels.breaking.sections import Section
from ...kernels.breaking.stresses import find_overloads
from ...kernels.collision.colliders import Lists
from ...kernels.contact.islands import Carried, Rider
from ...kernels.contact.world import World
from ...kernels.language import fill, part
from ...spec.checks import ORIGIN, Array
from ...spec.glue import Break
from ..breaking.sections import section_fields
from ..pack_island import PackedIsland, Setup
from ..pack_system import inertia_in, pose, vec3
from ..tree import Node, link_frame
from .plan import ContactPlan

_AXES = np.eye(3)


class PackedGlue:
    def __init__(
        self, setup: Setup, world: World, plan: ContactPlan, islands: Sequence[PackedIsland]
    ) -> None:
        self._memory, self._world, self._plan = setup.memory, world, plan
        memory, nodes = setup.memory, setup.tree.nodes
        ends = [
            [None if name is None else nodes[name].carrier for name in hold.key[1:3]] for hold in plan.bonds
        ]
        self._links = sorted({end for pair in ends for end in pair if end}, key=lambda node: node.index)
        numbers = {None: 0} | {node: number for number, node in enumerate(self._links, start=1)}
        count, sides = len(numbers), np.array([[numbers[end] for end in pair] for pair in ends])
        homes = {node: place for place, packed in enumerate(islands) for node in packed.carriers}
        self._islands = [islands[homes[node]] for node in self._links]

        def strain() -> Strain:
            return memory.record(Strain, loads=memory.table(Wrench, count), moves=memory.table(Motion, count))

        self.record = memory.record(
            Glue,
            world=world,
            shards=memory.table(Shard, count),
            pieces=memory.table(Piece, 2 * count),
            queue=memory.table(int, count),
            # The last is to spare.
            riders=memory.table(Rider, count),
            carried=memory.table(Carried, len(world.colliders)),
            mounts=memory.table(Pose, len(world.colliders)),
            filtered=-math.inf,
            find_overloads=find_overloads,
            steady=strain(),
            sudden=strain(),
            residuals=memory.table(Wrench, count),
            products=memory.table(Wrench, count),
            easings=memory.table(Motion, count),
            directions=memory.table(Motion, count),
        )
        centers = [np.zeros(3)]
        for node, packed in zip(self._links, self._islands, strict=True):
            shard = fill(self.record.shards[numbers[node]], island=world.islands[homes[node]])
            centers.append(self._fill_shard(shard, node, packed))
        self._add_bonds(sides, np.array(centers))
        self._add_pieces(sides)
        of_bodies = np.array([numbers.get(node.carrier, 0) for node in nodes.values()])
        world.colliders.column("shard")[:] = of_bodies[[collider.body.index for collider in world.colliders]]

    def _fill_shard(self, shard: Shard, node: Node, packed: PackedIsland) -> Array:
        mass, center, inertia = node.welded_mass()
        fill(
            shard,
            link=packed.links[node],
            can_ride=packed.island.can_ride,
            yields_from=self._plan.yields_from[node],
            start=pose(node.start_pose.then(link_frame(node, centered=True))),
            center=vec3(start := node.start_pose.point(center)),
            inertia=inertia_in(Frame.of(node.start_pose.quaternion), mass, np.array(ORIGIN), inertia),
        )
        if packed.island.has_bare_hull and packed.island.can_ride and packed.exposed:
            shard.exposed = part(packed.exposed, 0, 1)
        return start

    def _add_bonds(self, sides: Indices, centers: Array) -> None:
        """The later shard of each comes first, so the ground never does."""
        memory, glue = self._memory, self.record
        order = np.argsort(sides.max(axis=1), kind="stable")
        self._holds = [self._plan.bonds[place] for place in order]
        glue.bonds, sections = memory.table(Bond, len(order)), memory.table(Section, len(order))
        for bond, section, hold, pair in zip(
            glue.bonds, sections, self._holds, sides[order].tolist(), strict=True
        ):
            mine, theirs = max(pair), min(pair)
            arm, other_arm = hold.point - centers[mine], hold.point - centers[theirs]
            width = self._plan.sizes[self._links[mine - 1]] or 1.0
            way = max(math.hypot(*arm) + math.hypot(*other_arm) * bool(theirs), 0.1 * width)
            fill(section, **section_fields(memory, hold, _AXES, width, 1 if pair[0] == mine else -1))
            fill(
                bond,
                mine=mine,
                theirs=theirs,
                arm=vec3(arm),
                other_arm=vec3(other_arm),
                softness=1 / way,
                section=section,
            )
        ends = sides[order].max(axis=1).searchsorted(np.arange(len(centers) + 1)).tolist()
        for shard, start, stop in zip(glue.shards, ends, ends[1:], strict=False):
            shard.bonds = part(glue.bonds, start, stop - start)
        owners = sides[order].ravel()
        glue.around = memory.record(
            Lists,
            starts=memory.integers(np.bincount(owners + 1, minlength=len(centers) + 1).cumsum()),
            items=memory.integers(owners.argsort(kind="stable") // 2),
        )

    def _add_pieces(self, sides: Indices) -> None:
        glue = self.record
        labels = piece_labels(len(glue.shards), np.r_[[[0, 0]], sides[sides.min(axis=1) > 0]])
        anchored = set(labels[sides[sides.min(axis=1) == 0].max(axis=1)].tolist())
        # What cannot ride is the root.
        order = np.lexsort((glue.shards.column("can_ride"), labels))[1:]
        glue.order = self._memory.integers(order)
        firsts, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
        glue.piece_count = len(starts)
        for piece, label, start, size in zip(
            glue.pieces, firsts.tolist(), starts.tolist(), sizes.tolist(), strict=False
        ):
            fill(piece, members=part(glue.order, start, size), is_anchored=label in anchored)

    def sleepers_among(self, asleep: Collection[str]) -> set[str]:
        """Of islands that are to start asleep, by name, those that still do so once they are glued.

        A piece sleeps if all of it that can ride does, and what it rides on too.
        """
        names = [packed.name for packed in self._islands]
        found = set(asleep).difference(names)
        for piece in part(self.record.pieces, 0, self.record.piece_count):
            own = [names[index - 1] for index in piece.members]
            piece.is_dormant = piece.is_anchored and all(name in asleep for name in own)
            root = self._islands[piece.members[0] - 1].island
            if not piece.is_anchored and all(name in asleep for name in (own if root.can_ride else own[:1])):
                found.add(own[0])
        return found

    def breaks(self, until: float) -> list[Break]:
        bonds = self.record.bonds
        times, places = bonds.column("time"), bonds.columns("place")
        broken = np.flatnonzero((bonds.column("is_broken") > 0) & (times <= until))
        return [
            self._holds[at].broken(float(times[at]), places[at])
            for at in broken[times[broken].argsort(kind="stable")]
        ]
