"""Packing all that can collide for a run, and reading what happened."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np

from ...errors import ModelWarning, SimulationError
from ...geometry.frames import Frame
from ...kernels.algebra.spatial import Motion
from ...kernels.algebra.vectors import ZERO
from ...kernels.collision.broad import Bounds, Interval, Sweep, list_pairs
from ...kernels.collision.colliders import Collider
from ...kernels.collision.epa import expand
from ...kernels.collision.gjk import separate
from ...kernels.collision.manifold import MOST_POINTS, clip
from ...kernels.collision.narrow import collide
from ...kernels.collision.pairs import Pair, Point, Pool
from ...kernels.constraints.solver import Constraints
from ...kernels.contact import solver
from ...kernels.contact.blocks import build_blocks
from ...kernels.contact.clusters import step_cluster
from ...kernels.contact.impacts import strike
from ...kernels.contact.islands import GROUND, Mover, coast, sense
from ...kernels.contact.kicks import kick
from ...kernels.contact.pair_updates import survey
from ...kernels.contact.samples import record_samples, replay_contacts
from ...kernels.contact.ticks import advance_world
from ...kernels.contact.world import TICKS_PER_FALL, Event, Stages, World
from ...kernels.dynamics.aba import accelerate_links
from ...kernels.dynamics.kinematics import move_links
from ...kernels.dynamics.reactions import clear_applied
from ...kernels.language import Scalar, Stage, Table, fill, part
from ...kernels.stepping.advance import PAUSED, Island, Run, advance
from ...spec.bodies import blaming
from ...spec.flight import AnyRotor
from ...spec.forces import Drag, Force, Spring
from ...spec.machines import Animation, AttitudeController, Coupling, Feedback, Loop, Motor
from ...spec.parts import Part
from ..pack_island import PackedIsland, Phase, Runner, Setup
from ..pack_system import pose
from ..settings import MOST_BYTES
from ..tree import Node
from .findings import Overlaps
from .geometries import Geometries
from .plan import ContactPlan
from .queries import new_query

# Weaker gravity does not make the ticks longer.
_EARTH = 9.81
# In seconds: the longest step of anything with joints or parts, and of what a controller steers.
_MECHANISM_STEP, _STEERED_STEP = 4e-3, 2e-3


_HELD: tuple[Stage, ...] = (
    advance,
    survey,
    list_pairs,
    collide,
    step_cluster,
    sense,
    coast,
    build_blocks,
    kick,
    strike,
)
_HELD += solver.solve_blocks, record_samples
CONTACT_STAGES = (
    *_HELD,
    separate,
    expand,
    clip,
    replay_contacts,
    clear_applied,
    accelerate_links,
    advance_world,
)


def fall_time(size: float, gravity: float) -> float:
    return math.sqrt(size / max(gravity, _EARTH))


class PackedWorld:
    """Made before its islands are packed, and sealed after them."""

    def __init__(self, setup: Setup, plan: ContactPlan) -> None:
        self._setup, self._plan, self._memory = setup, plan, setup.memory
        self._gravity = float(np.linalg.norm(setup.spec.gravity))
        self._sizes = {node: plan.size_of(node) for group in plan.movers for node in group.carriers}
        sizes = [size for node, size in self._sizes.items() if size and plan.yields_from[node] < math.inf]
        self._usual_size = float(np.median(sizes or [1.0]))
        natural_tick = fall_time(self._usual_size, self._gravity) / TICKS_PER_FALL
        self.islands: list[PackedIsland] = []
        self._overlaps: Overlaps | None = None
        self.record = self._memory.record(
            World,
            stages=self._memory.record(Stages, **{stage.__name__: stage for stage in _HELD}),
            query=new_query(self._memory),
            movers=self._memory.table(Mover, len(plan.movers)),
            ground=self._memory.record(Mover, index=len(plan.movers), state=GROUND),
            is_fussy=setup.settings.tolerance is not None or bool(self._memory.scalar.tangents),
            natural_tick=natural_tick,
            tick=min(natural_tick, setup.settings.step),
            gravity=self._gravity,
            unit_speed=self._usual_size / fall_time(self._usual_size, self._gravity),
            members=self._memory.table(int, len(plan.movers)),
        )
        self._no_constraints = self._memory.record(Constraints)

    def add(self, island: PackedIsland, alone: Table[Island]) -> None:
        memory, group, nv = self._memory, island.group, len(island.dof_nodes)
        mover = self.record.movers[len(self.islands)]
        size = min(self._sizes[node] or math.inf for node in group.carriers)
        size = size if size < math.inf else self._usual_size
        longest = min(1.5 * fall_time(size, self._gravity) / TICKS_PER_FALL, self.record.tick)
        depths: dict[Node | None, int] = {None: 0}
        for node in group.carriers:
            depths[node] = depths[node.support] + node.joint.nv
        is_plain = group.is_lone_body and not group.parts
        is_steered = bool(group.of(Feedback) or group.of(AttitudeController) or group.of(AnyRotor))
        fill(
            mover,
            index=len(self.islands),
            alone=alone,
            stepper=island.stepper,
            constraints=island.constraints or self._no_constraints,
            is_lone=group.is_lone_body,
            may_sleep=self._gravity > 0 and all(map(self._is_steady, group.parts)),
            depth=max(depths.values()),
            size=size,
            longest_step=min(
                longest, _STEERED_STEP if is_steered else math.inf if is_plain else _MECHANISM_STEP
            ),
        )
        # One table for all, since there may be thousands of movers.
        scratch = memory.table(Scalar, 5 * nv)
        for place, name in enumerate(("pull", "change", "shift")):
            setattr(mover, name, part(scratch, place * nv, nv))
        fill(mover, total=part(scratch, 3 * nv, 2 * nv), saved_q=memory.table(Scalar, len(island.system.q)))
        mover.saved_y = memory.table(Scalar, island.state_count)
        if not group.is_lone_body:
            mover.coasting_laws = memory.tasks(
                [(move_links, island.system), (accelerate_links, island.system)]
            )
            mover.jumps = island.tasks(Phase.JUMP)
        if island.rows:
            mover.rows = island.rows
        island.bear_forces()
        island.add(Phase.FORCE, replay_contacts, mover)
        self.islands.append(island)

    def _is_steady(self, law: Part) -> bool:
        """Whether, after its last break, it pushes a body that stands still in the same way for ever."""
        if isinstance(law, Motor):
            return law.mode != "speed" and not self._setup.settings.controller
        if isinstance(law, Drag):
            return not self._setup.spec.wind.gusts
        return isinstance(law, Spring | Force | Loop | Coupling | Animation)

    def seal(self, fixed: PackedIsland | None, run: Run) -> None:
        memory, world, geometries = self._memory, self.record, Geometries(self._memory)
        owners = [*self.islands, *([fixed] if fixed else [])]
        rows = [list(self._colliders(island, index, geometries)) for index, island in enumerate(owners)]
        world.colliders = memory.rows(Collider, [row for own in rows for row in own])
        count, first = len(world.colliders), 0
        world.colliders.column("index")[:] = np.arange(count)
        for mover, own in zip([*world.movers, world.ground], rows, strict=False):
            mover.colliders, first = part(world.colliders, first, len(own)), first + len(own)
        if fixed:
            world.ground_body = fixed.bodies[None]
            fixed.system.world.drift = Motion(ZERO, -fixed.system.gravity)

        chains = memory.table(int, 1 << max(14, (16 * count).bit_length()))
        pool = world.pool = memory.record(Pool, chains=chains)
        self._size_pool(memory.table(Pair, 0), memory.table(Point, 0), 8 * count + 32)
        world.sweep = memory.record(
            Sweep,
            colliders=world.colliders,
            bounds=memory.table(Bounds, count),
            intervals=memory.table(Interval, count),
            body_count=len(self._setup.tree.nodes),
            excluded=memory.integers(sorted(self._plan.excluded)),
            pool=pool,
        )
        world.sweep.intervals.column("index")[:] = np.arange(count)
        freedoms = sum(len(island.dof_nodes) for island in self.islands)
        world.solver = memory.record(
            solver.Solver,
            entry_at=memory.table(int, freedoms),
            **{name: memory.table(Scalar, freedoms) for name in ("x", "before", "direction")},
        )
        breaks = sorted(set().union(*(island.breaks for island in self.islands)))
        fill(world, run=run, breaks=memory.numbers(float, breaks))
        world.events = memory.table(Event, 64)

    def _colliders(
        self, island: PackedIsland, mover: int, geometries: Geometries
    ) -> Iterator[dict[str, object]]:
        for node in island.group.nodes:
            for shape in self._plan.shapes.get(node, ()):
                with blaming(node.name):
                    pieces = geometries.pieces(shape, self._plan.collision_of(node, shape))
                frame, body = (
                    island.frame_in_link(node).then(Frame.of(shape.orientation, shape.position)),
                    node.body,
                )
                for piece in pieces:
                    mount = pose(Frame(frame.quaternion, frame.point(piece.center)))
                    yield {
                        "kind": piece.kind,
                        "geometry": piece.geometry,
                        "mover": mover,
                        "body": island.bodies[node],
                        "link": island.links[node.carrier],
                        "mount": mount,
                        **({} if node.carrier else {"pose": mount}),
                        "size": (self._sizes[node.carrier] or self._usual_size) if node.carrier else math.inf,
                        "groups": sum(1 << group for group in body.collision_groups),
                        "yields_from": self._plan.yields_from[node],
                        "friction": body.friction,
                        "restitution": body.restitution,
                        "rolling_friction": body.rolling_friction,
                        "spinning_friction": body.spinning_friction,
                    }

    def _size_pool(self, pairs: Table[Pair], points: Table[Point], length: int) -> None:
        memory = self._memory
        fill(
            self.record.pool,
            pairs=memory.grown(pairs, length),
            points=memory.grown(points, length * MOST_POINTS),
            listed=memory.table(int, length),
        )
        self.record.pair_slots = memory.table(int, length)

    def make_room(self) -> None:
        """Grow whichever table was too short for the tick."""
        memory, world, pool = self._memory, self.record, self.record.pool
        if 8 * memory.scalar.words * max(300 * len(pool.pairs), 8 * world.needed_entries) > MOST_BYTES:
            raise SimulationError(
                f"The contacts at {world.time:.6g} s need over {MOST_BYTES >> 30} GB. Use simpler meshes, or move "
                "apart the bodies that lie in one another.",
                time=float(world.time),
            )
        if pool.is_full:
            self._size_pool(pool.pairs, pool.points, 2 * len(pool.pairs))
            return
        if world.needed_blocks > len(world.solver.blocks):
            world.solver.blocks = memory.table(solver.Block, 2 * world.needed_blocks)
        if world.needed_entries > len(world.solver.entries):
            world.solver.entries = memory.table(solver.Entry, 2 * world.needed_entries)
        if world.event_count + pool.count > len(world.events):
            world.events = memory.grown(world.events, 2 * (world.event_count + pool.count))

    def start(self, run: Runner) -> None:
        """Look for bodies that start in one another. Follows the islands' own starters."""
        world, pool = self.record, self.record.pool
        for mover, island in zip(world.movers, self.islands, strict=True):
            if island.longest_kick < mover.longest_step:
                mover.longest_step = island.longest_kick
        if not self._setup.settings.duration:
            return
        fill(world, end=world.time + world.tick, status=PAUSED, is_rehearsal=True)
        run(survey, world)
        while pool.is_full:
            self.make_room()
            run(survey, world)
        fill(world, is_rehearsal=False, ticks=1)
        self._overlaps = Overlaps(world, list(self._setup.tree.nodes.values()))
        excluded = self._plan.excluded.union(
            self._plan.key(*pair) for pair in self._overlaps.within_mechanisms
        )
        world.sweep.excluded = self._memory.integers(sorted(excluded))

    def review(self) -> Iterable[ModelWarning]:
        return self._overlaps.review() if self._overlaps else ()
