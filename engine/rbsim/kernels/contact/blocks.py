"""Building the solver's blocks for a cluster.

A block's offset is the rate that it would have in the middle of the coming coast, after a kick without contacts.
"""

from __future__ import annotations

import math

from ..algebra.spatial import Motion, Wrench, motion_at, wrench_from
from ..algebra.vectors import ZERO, Mat3, Vec3, cross, dot, transpose
from ..collision.colliders import Collider, frame_around
from ..collision.pairs import Pair, Point, pair_at, points_in
from ..constraints.rows import Row
from ..constraints.terms import MOST_TERMS, Wrenches, rates_of, row_terms
from ..dynamics.system import Link
from ..language import (
    LANES,
    Scalar,
    Table,
    clamp,
    formula,
    kernel,
    larger,
    part,
    real,
    routine,
    smaller,
    sqrt,
    where,
)
from .curvature import slip_rate
from .islands import ContactIsland
from .solver import (
    OPEN_BATCHES,
    POINT,
    ROW,
    TWIST,
    UNUSED,
    Block,
    Columns,
    Entry,
    Slab,
    Solver,
    blocks_in,
    on_slabs,
)
from .tolerances import FAST, LOOP_GIVE, LOOP_RECOVERY, SHORTEST_STEP, SLOP, size_of, thickness_of
from .world import Worker, World, gives_way, island_of, kick_of, members_of, sections_of

# A limit further off than this, in radians or in sizes of its island, is left out unless its joint hurries there.
NEAR_LIMIT = 0.05
# A normal with less than this share of a block's mobility is one along which nothing can move.
IMMOVABLE = 1e-8
NO_COLUMNS = Columns(0.0, Mat3(ZERO, ZERO, ZERO))


@formula
def _forces(frame: Mat3, arm: Vec3, sign: float) -> Wrenches:
    return Wrenches(*(Wrench(cross(arm, axis), axis) * sign for axis in (frame.x, frame.y, frame.z)))


@formula
def _torques(frame: Mat3, sign: float) -> Wrenches:
    return Wrenches(*(Wrench(axis * sign, ZERO) for axis in (frame.x, frame.y, frame.z)))


@formula
def _less(loads: Wrenches, share: Wrench, felt: Vec3) -> Wrenches:
    return Wrenches(loads.x - share * felt.x, loads.y - share * felt.y, loads.z - share * felt.z)


@formula
def _shifted(loads: Wrenches, offset: Vec3) -> Wrenches:
    return Wrenches(wrench_from(loads.x, offset), wrench_from(loads.y, offset), wrench_from(loads.z, offset))


@formula
def _columns(torques: Mat3, inverse_root: Mat3, inverse_mass_root: Scalar) -> Columns:
    return Columns(inverse_mass_root, transpose(inverse_root) * torques)


@formula
def _arms(frame: Mat3, arm: Vec3) -> Mat3:
    return Mat3(cross(arm, frame.x), cross(arm, frame.y), cross(arm, frame.z))


@kernel
def entry_for(solver: Solver, first: int, at: int) -> Entry:
    """A coordinate's entry in the block whose entries start at `first`."""
    place = solver.entry_at[at]
    if not (first <= place < solver.entry_count and solver.entries[place].at == at):
        place = solver.entry_at[at] = solver.entry_count
        solver.entries[place].at, solver.entries[place].column = at, ZERO
        solver.entry_count += 1
    return solver.entries[place]


@kernel
def add_entries(solver: Solver, first: int, island: ContactIsland, link: Link, loads: Wrenches) -> None:
    """Add what the block whose entries start at `first` does to a link."""
    if link.first:
        loads = _shifted(loads, -link.center)
        linear = transpose(Mat3(loads.x.force, loads.y.force, loads.z.force))
        angular = transpose(Mat3(loads.x.torque, loads.y.torque, loads.z.torque)) * link.inverse_root
        root, at = link.inverse_mass_root, link.first
        for column in linear.x * root, linear.y * root, linear.z * root, angular.x, angular.y, angular.z:
            entry_for(solver, first, at).column += column
            at += 1
        return
    while link is not island.stepper.system.world:
        for dof in reversed(link.dofs):
            felt = rates_of(dof.axis, loads)
            loads = _less(loads, dof.share, felt)
            if not dof.driven:
                entry_for(solver, first, island.first + dof.index).column += felt * sqrt(dof.mobility)
        loads, link = _shifted(loads, link.offset), link.parent


@formula
def _products(columns: Columns) -> tuple[Vec3, Vec3]:
    """Those of its normal with each row; and of its other rows with themselves, and with each other."""
    rows, square = columns.angular, columns.linear * columns.linear
    across = Vec3(square + dot(rows.y, rows.y), square + dot(rows.z, rows.z), dot(rows.y, rows.z))
    return transpose(rows) * rows.x + Vec3(square, 0.0, 0.0), across


@kernel
def finish_block(block: Block, kind: int) -> None:
    """Find the masses of a block that has its columns."""
    (coupling, across), (other_coupling, other_across) = _products(block.mine), _products(block.theirs)
    coupling, across = coupling + other_coupling, across + other_across
    for entry in block.entries:
        column = entry.column
        coupling += column * column.x
        across += Vec3(column.y * column.y, column.z * column.z, column.y * column.z)
    mean, split = 0.5 * (across.x + across.y), 0.5 * (across.x - across.y)
    largest = mean + sqrt(split * split + across.z * across.z)
    moves = coupling.x > IMMOVABLE * largest
    block.normal_mass = where(moves, 1 / coupling.x, 0.0)
    block.tangent_mass = where(largest > IMMOVABLE * coupling.x, 1 / largest, 0.0)
    block.coupling = where(moves, coupling, Vec3(largest, 0.0, 0.0))
    block.enabled = moves or (kind == TWIST and largest > 0)
    block.kind, block.leans_on, block.least, block.most = kind, 0, 0.0, math.inf
    block.friction, block.give, block.bend = 0.0, 0.0, ZERO


@kernel
def loads_on(block: Block, collider: Collider, sign: float) -> Wrenches:
    """What a pair's block does to the link on one side."""
    if block.kind == TWIST:
        return _torques(block.frame, sign)
    return _forces(
        block.frame, block.pair.a.pose.position + block.point.offset - collider.link.pose.position, sign
    )


@kernel
def add_mechanisms(world: World, block: Block) -> None:
    """Add the entries of the sides that are not free bodies."""
    solver, first = world.solver, world.solver.entry_count
    for sign in 1.0, -1.0:
        collider = block.pair.a if sign > 0 else block.pair.b
        if gives_way(world, collider) and not collider.link.first:
            add_entries(
                solver, first, island_of(world, collider), collider.link, loads_on(block, collider, sign)
            )
    block.entries = part(solver.entries, first, solver.entry_count - first)


@kernel
def pair_block(world: World, slab: Slab, pair: Pair, point: Point, kind: int) -> Block:
    block, slab.count = world.solver.blocks[slab.first_block + slab.count], slab.count + 1
    a, b, is_point = pair.a.link, pair.b.link, kind == POINT
    frame, place = (
        frame_around(point.normal if is_point else pair.normal),
        pair.a.pose.position + point.offset,
    )
    block.frame, block.kind, block.pair, block.point = frame, kind, pair, point
    block.first, block.other_first = a.first * gives_way(world, pair.a), b.first * gives_way(world, pair.b)
    block.mine = block.theirs = NO_COLUMNS
    if block.first:
        torques = _arms(frame, place - a.pose.position - a.center) if is_point else frame
        block.mine = _columns(torques, a.inverse_root, a.inverse_mass_root if is_point else 0.0)
    if block.other_first:
        torques = (
            _arms(frame, b.pose.position + b.center - place)
            if is_point
            else Mat3(-frame.x, -frame.y, -frame.z)
        )
        block.theirs = _columns(torques, b.inverse_root, -b.inverse_mass_root if is_point else 0.0)
    block.entries, block.size = part(world.solver.entries, 0, 0), size_of(pair) if is_point else 1.0
    if (gives_way(world, pair.a) and not a.first) or (gives_way(world, pair.b) and not b.first):
        add_mechanisms(world, block)
    finish_block(block, kind)
    block.has_lane = not len(block.entries)
    return block


@kernel
def kicked(world: World, collider: Collider, point: Vec3) -> Motion:
    link = collider.link
    velocity = link.velocity + link.pull * kick_of(world, island_of(world, collider))
    return motion_at(velocity, point - link.pose.position)


@kernel
def impact_reach(world: World, pair: Pair, speed: float) -> float:
    """The gap across which a point that closes at some speed is part of an impact."""
    return 2 * SLOP * size_of(pair) + min(speed * world.grace, FAST * thickness_of(pair))


@kernel
def takes_part(world: World, pair: Pair, point: Point) -> bool:
    """Whether a point takes part in the solve. A step takes all points. Without one, only those count that touch."""
    if world.step > 0 or (point.in_impact and world.at_impact):
        return True
    reach = impact_reach(world, pair, 2 * world.first_speed * world.at_impact)
    touches = point.gap < reach or dot(point.force, point.normal) > 0
    # A kick would take the speed that its impact is to give back.
    return touches and (world.at_impact or not point.closes)


@kernel
def level_of(world: World, pair: Pair) -> Scalar:
    """The gap at which a pair touches, if it is to tip onto another point in this step. Else infinity.

    Its points then count from there, since a face cannot meet four gaps of which some were rounded to zero.
    """
    slop, level, tips = SLOP * size_of(pair), math.inf + 0.0 * world.step, False
    for point in points_in(world.pool, pair):
        level = smaller(level, point.gap)
        tips |= slop < point.gap < 2 * point.approach * world.step and not point.closes
    return level if tips and abs(level) < 2 * slop else math.inf


@kernel
def add_point(world: World, block: Block, motion: Motion, kick: Scalar, level: Scalar) -> None:
    """`motion` is that of a on b after the kick, at the origin of a."""
    pair, point, step = block.pair, block.point, world.step
    inward, slip = transpose(block.frame), motion_at(motion, point.offset).linear
    block.gap, block.impulse = point.gap, inward * point.force * kick
    if step > 0:
        if world.bends and not (world.is_heap and pair.is_slow):
            block.bend = (
                inward * slip_rate(pair, point, pair.a.link.coasting, pair.b.link.coasting) * (0.5 * step)
            )
        # What is within the slop touches, or four wheels that differ by a hair would fight over the load.
        room = point.gap if point.gap > SLOP * block.size or point.closes else 0.0
        # A very short step must not let go of what rests.
        rests = block.impulse.x > 0 and not point.closes
        allowed = larger(room, 0.0) / (larger(step, 0.5 * world.usual_step) if rests else step)
        if level < math.inf and not point.closes:
            allowed = (point.gap - level) / step
        slip, block.gap = slip + point.normal * allowed, point.gap - allowed * step
    block.offset = inward * slip + block.bend


@kernel
def has_twist(pair: Pair) -> bool:
    a, b = pair.a, pair.b
    return a.rolling_friction + b.rolling_friction + a.spinning_friction + b.spinning_friction > 0


@kernel
def add_pair(world: World, slab: Slab, pair: Pair) -> None:
    a, b, first_block = pair.a, pair.b, slab.count
    kick = larger(kick_of(world, island_of(world, a)), kick_of(world, island_of(world, b)))
    motion = kicked(world, a, a.pose.position) - kicked(world, b, a.pose.position)
    level, friction, twists = level_of(world, pair), sqrt(a.friction * b.friction), has_twist(pair)
    for point in points_in(world.pool, pair):
        if takes_part(world, pair, point):
            block = pair_block(world, slab, pair, point, POINT)
            block.friction, block.has_lane = friction, block.has_lane and not twists
            add_point(world, block, motion, kick, level)

    points = slab.count - first_block
    if points and twists:
        block = pair_block(world, slab, pair, points_in(world.pool, pair)[0], TWIST)
        spin = motion.angular + (a.link.coasting - b.link.coasting).angular * (0.5 * world.step)
        block.offset, block.impulse = (
            transpose(block.frame) * spin,
            transpose(block.frame) * pair.twist * kick,
        )
        block.leans_on, block.has_lane = points, False
        block.most = larger(a.spinning_friction, b.spinning_friction)
        block.friction = larger(a.rolling_friction, b.rolling_friction)


@kernel
def give_of(island: ContactIsland, row: Row) -> float:
    """A loop is a damper and a spring, side by side. This is its rate for each unit of impulse in a whole step."""
    return LOOP_GIVE * (row.unit / island.span) ** 2 / island.mass


@kernel
def stretch_of(world: World, island: ContactIsland, row: Row) -> Scalar:
    """As much of a loop's error as its force explains. The rest is eased away."""
    most = 2 * LOOP_RECOVERY * give_of(island, row) * abs(row.last_force) * world.turning_step**2
    return clamp(row.error, -most, most)


@kernel
def soften(block: Block, give: Scalar) -> None:
    """Set the give of a block of one row."""
    block.give, block.coupling = give, Vec3(larger(block.coupling.x - block.give, 0.0) + give, 0.0, 0.0)
    block.normal_mass, block.enabled = 1 / block.coupling.x, True


@kernel
def add_row(world: World, slab: Slab, island: ContactIsland, row: Row, is_equality: bool) -> None:
    solver, step, kick = world.solver, world.step, kick_of(world, island)
    bend = row.coasting * (step * (0.5 if world.bends else 0.0))
    rate = row.rate + (row.acceleration - row.coasting) * kick + bend
    is_limit, unit = not is_equality and row.friction <= 0, min(island.size, 1.0)
    reach = NEAR_LIMIT * unit + 2 * step * abs(real(rate)) if step > 0 else SLOP * unit
    if is_limit and row.error > reach and row.last_force <= 0:
        return
    block, first = solver.blocks[slab.first_block + slab.count], solver.entry_count
    block.terms = row_terms(row, part(solver.terms, solver.term_count, MOST_TERMS))
    slab.count, solver.term_count = slab.count + 1, solver.term_count + len(block.terms)
    for term in block.terms:
        add_entries(solver, first, island, term.link, term.loads)
    block.entries, block.has_lane = part(solver.entries, first, solver.entry_count - first), False
    block.first, block.other_first, block.mine, block.theirs = 0, 0, NO_COLUMNS, NO_COLUMNS
    finish_block(block, ROW)
    block.row, block.gap, block.impulse = row, row.error, Vec3(row.last_force * kick, 0.0, 0.0)
    block.size, block.bend = min(row.unit, unit) if is_equality else unit, Vec3(bend, 0.0, 0.0)
    if is_equality:
        block.least = -math.inf
        longest, stretch = world.turning_step, stretch_of(world, island, row)
        block.gap = row.error - stretch
        if world.at_impact:
            soften(block, give_of(island, row))
        else:
            soften(block, give_of(island, row) * longest / larger(kick, SHORTEST_STEP * longest))
            rate += stretch / (LOOP_RECOVERY * longest)
    elif not is_limit:
        block.least, block.most = -row.friction * kick, row.friction * kick
    elif step > 0:
        rate, block.gap = rate + larger(row.error, 0.0) / step, row.error - larger(row.error, 0.0)
    block.offset = Vec3(rate, 0.0, 0.0)


@kernel
def fastest_rate(blocks: Table[Block]) -> float:
    """The square of the largest rate that closes or bears a load, over its size."""
    square = 0.0
    for block in blocks:
        if block.enabled and (block.offset.x < 0 or block.impulse.x > 0):
            square = max(square, real(dot(block.offset, block.offset)) / (block.size * block.size))
    return square


@routine
def build_blocks(worker: Worker) -> None:
    """Fill a slab with its section's pairs. The rest has the rows too."""
    world, solver = worker.world, worker.world.solver
    section, slab = world.sections[worker.hand.item], solver.slabs[worker.hand.item]
    slab.count = 0
    if worker.hand.item == solver.slab_count and not world.is_plain:
        for index in members_of(world):
            island = world.islands[index]
            for place in range(len(island.rows)):
                add_row(world, slab, island, island.rows[place], place < len(island.constraints.equalities))
    for place in range(len(section.slots)):
        pair = pair_at(world.pool, section.slots, place)
        if pair.count:
            add_pair(world, slab, pair)
    section.rate = fastest_rate(blocks_in(slab))
    if worker.hand.item < solver.slab_count:
        for block in part(solver.blocks, slab.first_block + slab.count, section.blocks - slab.count):
            block.kind, block.enabled, block.impulse, block.leans_on = UNUSED, False, ZERO, 0
    worker.hand.work += slab.count


@kernel
def build_all(world: World) -> float:
    """Build the cluster's blocks. Returns their `fastest_rate`."""
    solver, first, rate = world.solver, 0, 0.0
    solver.term_count, solver.entry_count, solver.is_connected, solver.has_friction = 0, 0, False, True
    for place in range(solver.slab_count + 1):
        slab = solver.slabs[place]
        slab.first_block, slab.first_batch = first, first // LANES + place * (OPEN_BATCHES + 1) + 1
        first += world.sections[place].blocks
    on_slabs(solver, world.routines.build_blocks)
    solver.count = solver.slabs[solver.slab_count].first_block + solver.slabs[solver.slab_count].count
    for section in sections_of(world):
        rate = max(rate, section.rate)
    world.budget -= solver.count + solver.entry_count // 20
    return rate
