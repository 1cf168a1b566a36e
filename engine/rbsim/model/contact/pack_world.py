"""Packing all that can collide for a run, and reading what happened."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from ...errors import ModelWarning
from ...geometry.winding import Indices
from ...kernels.algebra.spatial import Motion
from ...kernels.algebra.vectors import ZERO
from ...kernels.breaking.cracks import break_bonds, weigh_contacts
from ...kernels.breaking.hearing import tell_guards
from ...kernels.breaking.riding import probe_riders, push_riders, record_riders
from ...kernels.breaking.splitting import join_pieces, split_pieces
from ...kernels.collision.boxes import Box, BoxTree
from ...kernels.collision.broad import Listed, Search
from ...kernels.collision.pairs import Pool
from ...kernels.constraints.solver import Constraints
from ...kernels.contact.islands import GROUND, ContactIsland
from ...kernels.contact.samples import replay_contacts
from ...kernels.contact.slabs import BINS
from ...kernels.contact.solver import MOST_SLABS
from ...kernels.contact.ticks import advance_world
from ...kernels.contact.tolerances import LONGEST_HOP, NEAR, QUALITIES, STEPS_PER_FALL, Quality
from ...kernels.contact.waking import lay_sleepers, wake_sleepers
from ...kernels.contact.world import BEGIN_TICK, CATCH_UP, Section, Touch, Worker, World
from ...kernels.dynamics.aba import accelerate_links
from ...kernels.dynamics.kinematics import move_links
from ...kernels.language import (
    Picks,
    Record,
    Routine,
    Scalar,
    Table,
    fill,
    fill_rows,
    part,
    table_of,
    tables_under,
)
from ...kernels.sensing.accelerometers import feel_solve
from ...kernels.stepping.advance import NEEDS_ROOM, Run, SmoothIsland
from ...kernels.stepping.ledger import TOTAL_COLUMNS
from ...spec.checks import Array
from ...spec.description import Description
from ...spec.joints import Free
from ...spec.machines import Actuator
from ...spec.parts import Part
from ..pack_island import PackedIsland, Phase, RoutineCaller, Setup
from ..parts.constraint_rows import island_size
from ..settings import Settings
from ..tree import Node
from .colliders import pack_colliders
from .contact_state import ContactState
from .findings import Overlaps, start_overlaps
from .pack_glue import PackedGlue
from .pack_sleepers import PackedSleepers
from .plan import ContactPlan
from .room import Room
from .routines import give_routines, new_solver
from .workers import Workers
from .wreckage import Rubble, Wreckage

# Weaker gravity does not make the ticks longer.
_EARTH = 9.81
# In seconds: the longest step of anything with joints or parts, and with stiff parts.
_MECHANISM_STEP, _STIFF_STEP = 4e-3, 2e-3
# The freedoms between a link and the world, past which a mechanism is solved as a chain.
_CHAIN_DEPTH = 36
# In ticks: a control period so short that a solve to end each would be much of the work.
_SHORT_PERIOD = 2.5

Size = TypeVar("Size", float, Array)


def fall_time(size: Size, gravity: float) -> Size:
    return np.sqrt(size / max(gravity, _EARTH))


class Ticks(NamedTuple):
    """The shortest and the longest tick of a run, and the gravity and the size that they follow from."""

    shortest: float
    longest: float
    gravity: float
    usual_size: float

    @classmethod
    def of(cls, spec: Description, plan: ContactPlan, settings: Settings) -> Ticks:
        strongest = max([1.0, *(abs(node.body.gravity_scale) for node in plan.shapes)])
        gravity = strongest * float(np.linalg.norm(spec.gravity))
        sizes = [size for node, size in plan.sizes.items() if size and plan.yields_from[node] < math.inf]
        usual_size = float(np.median(sizes or [1.0]))
        for_few, for_heaps = QUALITIES["stride"][int(settings.is_draft) :: 2]
        tick = fall_time(usual_size, gravity) / (STEPS_PER_FALL / for_few)
        return cls(
            min(tick, settings.step), min(tick * for_heaps / for_few, settings.step), gravity, usual_size
        )


def _touches(setup: Setup) -> Iterator[dict[str, int]]:
    """A contact sensor takes each of its two bodies with all that is fixed on it."""

    def indices(name: str) -> list[int]:
        return [
            node.index for node in setup.tree.family(setup.tree.nodes[name], lambda node: not node.joint.nv)
        ]

    for sensor in (own for own in setup.spec.sensors if own.kind == "contact"):
        for body, other in itertools.product(
            indices(sensor.body), indices(sensor.other) if sensor.other else [-1]
        ):
            yield {"body": body, "other": other, "column": setup.tree.sensor_columns[sensor.name].start}


class PackedWorld:
    """The contact world of a run. It is made before its islands are packed, and sealed after them."""

    def __init__(self, setup: Setup, plan: ContactPlan) -> None:
        self._setup, self._plan, self._memory = setup, plan, setup.memory
        tick, longest_tick, self._gravity, self._usual_size = Ticks.of(setup.spec, plan, setup.settings)
        self._sizes = plan.sizes
        self.glue: PackedGlue | None = None
        self._sleepers: PackedSleepers | None = None
        self.islands: list[PackedIsland] = []
        self._overlaps: Overlaps | None = None
        draft = int(setup.settings.is_draft)
        quality, for_heaps = (
            self._memory.record(Quality, **{name: row[column] for name, row in QUALITIES.items()})
            for column in (draft, 2 + draft)
        )
        self._steps_per_fall = STEPS_PER_FALL / quality.stride
        nodes = setup.tree.nodes
        self.record = self._memory.record(
            World,
            near=NEAR[draft],
            for_few=quality,
            for_heaps=for_heaps,
            quality=quality,
            usual_size=self._usual_size,
            islands=self._memory.table(ContactIsland, len(plan.islands)),
            ground=self._memory.record(
                ContactIsland,
                index=len(plan.islands),
                state=GROUND,
                is_plain=True,
                size=1.0,
                longest_step=math.inf,
            ),
            solves_fully=setup.settings.tolerance is not None or bool(self._memory.scalar.tangents),
            runs_on=setup.settings.is_brisk and setup.settings.period < _SHORT_PERIOD * tick,
            tick=tick,
            longest_tick=longest_tick,
            touches=self._memory.rows(Touch, list(_touches(setup))),
            logged_bodies=len(nodes)
            if setup.settings.logged_bodies is None
            else setup.settings.logged_bodies,
            gravity=self._gravity,
            sections=self._memory.table(Section, MOST_SLABS + 1),
            bins=self._memory.table(int, BINS),
            **{
                name: self._memory.table(int, len(plan.islands))
                for name in ("members", "spare_members", "awake")
            },
        )
        give_routines(self._memory, self.record)
        self.room = Room(self._memory, self.record)
        self._no_constraints = self._memory.record(Constraints)

    def add(self, packed: PackedIsland, smooth: Table[SmoothIsland], contact: ContactIsland) -> None:
        """Fill in an island's record. That of a loose body is copied for them all, so `adopt` gives it its measures."""
        memory, island, nv = packed.memory, packed.island, len(packed.dof_nodes)
        depths: dict[Node | None, int] = {None: 0}
        for node in island.carriers:
            depths[node] = depths[node.support] + node.joint.nv
        is_plain = island.is_lone_body and not island.laws
        is_chain = max(depths.values()) > _CHAIN_DEPTH
        is_steered = packed.is_steered
        # A robot usually starts just above the ground.
        is_dropped = bool(packed.servoed) and self._gravity > 0 and isinstance(island.roots[0].joint, Free)
        is_stiff = any(law.traits.stiff for law in island.parts)
        fill(
            contact,
            smooth=smooth,
            stepper=packed.stepper,
            constraints=packed.constraints or self._no_constraints,
            links=packed.system.links,
            is_lone=island.is_lone_body,
            is_plain=is_plain and len(island.nodes) == 1 and not island.parts,
            is_chain=is_chain,
            is_steered=is_steered,
            engaged_until=LONGEST_HOP * (is_steered and is_dropped),
            is_passive=not (island.laws or any(node.has_spring_or_damper for node in island.carriers)),
            may_sleep=self._gravity > 0
            and all(map(self._is_steady, island.parts))
            and not (island.has_bare_hull and self._setup.spec.wind.gusts),
            is_pushed=bool(island.parts or island.is_exposed),
            listeners=packed.tasks(Phase.LISTEN),
            depth=0 if is_chain or island.is_lone_body else max(depths.values()),
            floats=island.floats,
            span=0.0 if island.is_lone_body else island_size(packed),
            longest_step=_STIFF_STEP
            if is_stiff
            else math.inf
            if is_plain
            else _MECHANISM_STEP * self.record.for_few.stride,
        )
        # One table for all, since there may be thousands of islands.
        nq, ny = len(packed.system.q), packed.state_count
        lengths = {"pull": nv, "change": nv, "shift": nv, "total": 2 * nv, "drift": nv * is_steered}
        lengths |= dict.fromkeys(("implicit", "efforts"), nv * packed.may_be_stiff)
        lengths |= {"saved_q": nq, "saved_y": ny, "first_q": nq, "first_y": ny}
        scratch, first = memory.table(Scalar, sum(lengths.values())), 0
        for name, length in lengths.items():
            setattr(contact, name, part(scratch, first, length))
            first += length
        if not island.is_lone_body:
            contact.coasting_laws = memory.tasks(
                [(move_links, packed.system), (accelerate_links, packed.system)]
            )
            contact.jumps = packed.tasks(Phase.JUMP)
        if packed.accelerometers:
            fill(packed.accelerometers, world=self.record, islands=table_of(contact))
        if packed.rows:
            contact.rows = packed.rows
        packed.accept_forces()
        if island.is_glued:
            packed.add(Phase.FORCE, push_riders, contact)
            packed.add(Phase.RECORD, record_riders, contact)
            packed.add(Phase.PROBE, probe_riders, contact)
        if contact.is_plain and (island.is_exposed or island.is_glued):
            contact.pushes = packed.tasks(Phase.PREPARE, Phase.FORCE)
        packed.add(Phase.FORCE, replay_contacts, contact)

    def adopt(self, islands: Sequence[PackedIsland]) -> None:
        """Take all the islands, in the order of their records, and give them their measures."""
        self.islands, table, rows = list(islands), self.record.islands, np.arange(len(islands))
        carriers = [node for packed in islands for node in packed.carriers]
        counts = np.array([len(packed.carriers) for packed in islands])
        sizes = np.minimum.reduceat(
            [self._sizes[node] or math.inf for node in carriers], counts.cumsum() - counts
        )
        sizes[sizes == math.inf] = self._usual_size
        owners = [index for index, packed in enumerate(islands) for _ in packed.island.nodes]
        masses = [node.mass.mass for packed in islands for node in packed.island.nodes]
        fall_times = fall_time(sizes, self._gravity)
        longest = np.minimum(1.5 * fall_times / self._steps_per_fall, self._setup.settings.step)
        fill_rows(
            table,
            rows,
            index=rows,
            size=sizes,
            span=np.where(table.column("is_lone"), sizes, table.column("span")),
            mass=np.bincount(owners, masses),
            fall_time=fall_times,
            longest_step=np.minimum(longest, table.column("longest_step")),
        )

    def _is_steady(self, law: Part) -> bool:
        """Whether a part lets its island sleep in this run."""
        is_gusty = law.traits.feels_wind and self._setup.spec.wind.gusts
        is_steered = isinstance(law, Actuator) and self._setup.settings.controller
        return law.traits.steady and not (is_gusty or is_steered)

    def seal(self, fixed: PackedIsland | None, run: Run) -> None:
        memory, world = self._memory, self.record
        sizes = {node: size or self._usual_size for node, size in self._sizes.items()}
        world.colliders = pack_colliders(
            memory, world, [*self.islands, *([fixed] if fixed else [])], self._plan, sizes
        )
        count = len(world.colliders)
        lengths = np.bincount(world.colliders.column("island"), minlength=len(self.islands) + 1)
        starts = lengths.cumsum() - lengths
        fill_rows(
            world.islands,
            np.arange(len(self.islands)),
            colliders=Picks(world.colliders, starts[:-1], lengths[:-1]),
        )
        if fixed:
            world.ground.colliders = part(world.colliders, int(starts[-1]), int(lengths[-1]))
        self._measure_islands()
        if fixed:
            fixed.system.world.drift = Motion(ZERO, -fixed.system.gravity)

        chains = memory.table(int, 1 << max(14, (16 * count).bit_length()))
        world.pool = memory.record(Pool, chains=chains, find_count=memory.table(int, 1))
        tree = memory.record(
            BoxTree,
            boxes=memory.table(Box, count),
            nodes=memory.table(Box, 2 << (count - 1).bit_length()),
            items=memory.integers(np.arange(count)),
            leaves=memory.table(int, count),
            moved=memory.table(int, count),
        )
        world.search = memory.record(
            Search,
            colliders=world.colliders,
            listed=memory.table(Listed, count),
            tree=tree,
            moved_count=memory.table(int, 1),
            body_count=len(self._setup.tree.nodes),
            excluded=memory.integers(sorted(self._plan.excluded)),
            pool=world.pool,
        )
        self.workers = Workers(memory, world)
        freedoms = sum(len(packed.dof_nodes) for packed in self.islands)
        world.solver = new_solver(
            memory, world, freedoms, sum(len(packed.carriers) for packed in self.islands)
        )
        breaks = set().union(*{id(packed.breaks): packed.breaks for packed in self.islands}.values())
        self._add_tasks()
        breaks.update(self._sleepers.times.tolist() if self._sleepers else ())
        has_belts = bool(world.colliders.columns("belt").any())
        fill(world, run=run, breaks=memory.numbers(float, sorted(breaks)), has_belts=has_belts)
        # An island's samples lag by up to a tick.
        samples = min(math.ceil(2 * world.longest_tick * self._setup.settings.fps) + 3, len(run.times))
        world.first_totals = memory.table(Scalar, samples * TOTAL_COLUMNS)
        world.first_loads = memory.table(Scalar, samples * 6 * run.output.support_count)
        world.ticks = 1
        self.room.resize(pairs=8 * count + 32, blocks=1, entries=1, events=1, findings=1)

    def _add_tasks(self) -> None:
        """Add the work of sleepers, glue, guards and accelerometers, where there are any."""
        memory, world, islands = self._memory, self.record, self._plan.islands
        listeners: list[tuple[Routine, Record]] = []
        if any(island.waits for island in islands):
            self._sleepers = PackedSleepers(memory, world, islands)
            world.before_tick = memory.tasks([(wake_sleepers, self._sleepers.record)])
        if self._plan.bonds:
            self.glue = PackedGlue(self._setup, world, self._plan, self.islands)
            listeners.append((weigh_contacts, self.glue.record))
            world.after_tick = memory.tasks([(break_bonds, self.glue.record)])
            world.before_retry = memory.tasks([(split_pieces, self.glue.record)])
        if any(island.guarded for island in islands):
            listeners.append((tell_guards, world))
        listeners += [(feel_solve, packed.accelerometers) for packed in self.islands if packed.accelerometers]
        world.listeners = memory.tasks(listeners)

    def _measure_islands(self) -> None:
        """Give each island the least thickness and the greatest reach of its colliders."""
        colliders, islands = self.record.colliders, self.record.islands
        owners, words = colliders.column("island"), self._memory.scalar.words
        moves = owners < len(islands)
        # A pose ends with its position.
        reaches = np.linalg.norm(colliders.columns("mount")[:, 9 * words :: words], axis=1)
        _, firsts, kinds = np.unique(colliders.column("geometry"), return_index=True, return_inverse=True)
        reaches += np.array([colliders[first].geometry.reach for first in firsts.tolist()])[kinds]
        islands.column("thickness")[:] = math.inf
        np.minimum.at(islands.column("thickness"), owners[moves], colliders.column("thickness")[moves])
        np.maximum.at(islands.column("reach"), owners[moves], reaches[moves])

    def start(
        self,
        run: RoutineCaller,
        earlier: ContactState | None,
        asleep: Collection[str],
        wreckage: Wreckage | None,
    ) -> None:
        """Look for bodies that start in one another, or take over from an earlier run. Follows the starters.

        `asleep` names the islands that start so.
        """
        world = self.record
        longest = world.islands.column("longest_step")
        np.minimum(longest, [packed.longest_kick for packed in self.islands], out=longest)
        if wreckage or self.glue:
            rubble = wreckage.rubble if wreckage else Rubble.of(self._setup.tree, self._plan.bonds)
            rubble.pack(world, self._collider_bodies)
        if self.glue:
            run(join_pieces, self.glue.record)
            asleep = self.glue.sleepers_among(asleep)
        if self._sleepers:
            self._sleepers.choose(asleep, world.time)
            run(lay_sleepers, self._sleepers.record)
        if not self._setup.settings.duration:
            return
        fill(world, end=world.time + world.tick, phase=CATCH_UP, budget=1 << 60, is_dry_run=True)
        run(advance_world, world)
        while world.status == NEEDS_ROOM:
            self.room.grow()
            run(advance_world, world)
        fill(world, is_dry_run=False, phase=BEGIN_TICK, ticks=2)
        at_start = earlier.start_overlaps if earlier else start_overlaps(world)
        nodes = list(self._setup.tree.nodes.values())
        # What a joint has let go of may lie in what held it, and would be thrown out.
        parted = (
            [(nodes[a], nodes[b]) for a, b in start_overlaps(world) if wreckage.were_joined(a, b)]
            if wreckage
            else []
        )
        if self.let_pass(at_start, parted):
            world.search.listed.column("round")[world.colliders.column("island") < len(world.islands)] = 0

        if earlier:
            earlier.resume_pairs(world, self._collider_bodies)

    def let_pass(
        self, at_start: dict[tuple[int, int], float], parted: Sequence[tuple[Node, Node]] = ()
    ) -> bool:
        """Take these as the overlaps at the start, and say whether any bodies thus pass through each other."""
        if self._overlaps and not (at_start or parted or self._overlaps.depths):
            return False
        self._overlaps = Overlaps(self.record, list(self._setup.tree.nodes.values()), self._plan, at_start)
        passing = [*self._overlaps.within_mechanisms, *parted]
        excluded = self._plan.excluded.union(self._plan.key(*pair) for pair in passing)
        self.record.search.excluded = self._memory.integers(sorted(excluded))
        return bool(passing)

    def stateless_tables(self) -> list[Table[Any]]:
        """The large ones that never change, or that mean nothing between two steps."""
        colliders, query = self.record.colliders, cast(Worker, self.record.crew.own.record).query
        firsts = np.unique(colliders.column("geometry"), return_index=True)[1]
        shapes = [
            geometry for first in firsts.tolist() if not len((geometry := colliders[first].geometry).flows)
        ]
        constant = [table for table in tables_under(shapes) if table.hint in (int, float)] if shapes else []
        return [*constant, query.candidates, query.vertices, query.facets, query.rim]

    @property
    def start_overlaps(self) -> dict[tuple[int, int], float]:
        return self._overlaps.depths if self._overlaps else {}

    @cached_property
    def _collider_bodies(self) -> Indices:
        return np.array([collider.body.index for collider in self.record.colliders], dtype=np.int64)

    def save(self) -> ContactState:
        return ContactState.of(self.record, self.islands, self._collider_bodies, self.start_overlaps)

    def review(self) -> Iterable[ModelWarning]:
        return self._overlaps.review() if self._overlaps else ()
