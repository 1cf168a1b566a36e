"""Building the solver's blocks for a cluster, and reading its answer back.

A block's offset is the rate that it would have in the middle of the coming coast, after a kick without contacts.
"""

from __future__ import annotations

import math

from ..algebra.spatial import Motion, Wrench, motion_at, wrench_from
from ..algebra.vectors import ZERO, Mat3, Vec3, cross, dot, transpose
from ..collision.colliders import Collider, frame_around
from ..collision.pairs import Pair, Point, points_in
from ..constraints.active_set import spread
from ..constraints.rows import Row
from ..constraints.terms import MOST_TERMS, Term, Wrenches, add_term, rates_of, row_terms
from ..language import (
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
from .islands import GROUND, ContactIsland
from .solver import POINT, ROW, TWIST, Block, Solver
from .tolerances import FAST, LOOP_GIVE, LOOP_RECOVERY, SHORTEST_STEP, SLOP, size_of, thickness_of
from .world import World, island_of, members_of, slots_of

# A limit further off than this, in radians or in sizes of its island, is left out unless its joint hurries there.
NEAR_LIMIT = 0.05
# A normal with less than this share of a block's mobility is one along which nothing can move.
IMMOVABLE = 1e-8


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
def _lone_columns(loads: Wrenches, inverse_inertia_root: Mat3, mass: Scalar) -> tuple[Mat3, Mat3]:
    forces = transpose(Mat3(*(load.force / sqrt(mass) for load in (loads.x, loads.y, loads.z))))
    return forces, transpose(Mat3(loads.x.torque, loads.y.torque, loads.z.torque)) * inverse_inertia_root


@kernel
def add_columns(solver: Solver, first: int, island: ContactIsland, term: Term) -> None:
    """Add the columns of one term of the block whose entries start at `first`."""
    link, loads = term.link, term.loads
    if island.is_lone:
        entries = part(solver.entries, solver.entry_count, 6)
        linear, angular = _lone_columns(loads, island.inverse_inertia_root, link.inertia.mass)
        entries[0].column, entries[1].column, entries[2].column = linear.x, linear.y, linear.z
        entries[3].column, entries[4].column, entries[5].column = angular.x, angular.y, angular.z
        for place in range(6):
            entries[place].at = island.first + place
        solver.entry_count += 6
        return
    while link is not island.stepper.system.world:
        for dof in reversed(link.dofs):
            felt, at = rates_of(dof.axis, loads), island.first + dof.index
            loads, place = _less(loads, dof.share, felt), solver.entry_at[at]
            if dof.driven:
                continue
            if not (first <= place < solver.entry_count and solver.entries[place].at == at):
                place = solver.entry_at[at] = solver.entry_count
                solver.entries[place].at, solver.entries[place].column = at, ZERO
                solver.entry_count += 1
            solver.entries[place].column += felt * sqrt(dof.mobility)
        loads, link = _shifted(loads, link.offset), link.parent


@kernel
def new_block(
    solver: Solver, kind: int, terms: Table[Term], mine: ContactIsland, theirs: ContactIsland
) -> Block:
    """Make a block of the terms that have just been written. The first is of `mine`, unless that is the ground."""
    block, first = solver.blocks[solver.count], solver.entry_count
    for place in range(len(terms)):
        add_columns(solver, first, theirs if place or mine.state == GROUND else mine, terms[place])
    block.terms, solver.term_count = terms, solver.term_count + len(terms)
    block.entries, block.bend = part(solver.entries, first, solver.entry_count - first), ZERO
    coupling = across = ZERO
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
    block.friction = block.give = 0.0
    solver.count += 1
    return block


@kernel
def kick_of(world: World, island: ContactIsland) -> Scalar:
    return island.pending_kick + 0.5 * world.step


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
def pair_block(world: World, pair: Pair, kind: int, loads: Wrenches, other_loads: Wrenches) -> Block:
    solver, room = world.solver, part(world.solver.terms, world.solver.term_count, 2)
    count = add_term(room, add_term(room, 0, pair.a.link, loads), pair.b.link, other_loads)
    block = new_block(solver, kind, part(room, 0, count), island_of(world, pair.a), island_of(world, pair.b))
    block.pair, block.size = pair, size_of(pair) if kind == POINT else 1.0
    return block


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
def add_point(world: World, pair: Pair, point: Point, kick: Scalar, level: Scalar) -> None:
    a, b, step = pair.a, pair.b, world.step
    place, frame = a.pose.position + point.offset, frame_around(point.normal)
    loads = _forces(frame, place - a.link.pose.position, 1.0)
    block = pair_block(world, pair, POINT, loads, _forces(frame, place - b.link.pose.position, -1.0))
    inward, slip = transpose(frame), (kicked(world, a, place) - kicked(world, b, place)).linear
    block.point, block.gap = point, point.gap
    block.friction, block.impulse = sqrt(a.friction * b.friction), inward * point.force * kick
    if step > 0:
        if world.bends:
            block.bend = inward * slip_rate(pair, point, a.link.coasting, b.link.coasting) * (0.5 * step)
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
def add_pair(world: World, pair: Pair) -> None:
    a, b, first_block = pair.a, pair.b, world.solver.count
    kick = larger(kick_of(world, island_of(world, a)), kick_of(world, island_of(world, b)))
    level = level_of(world, pair)
    for point in points_in(world.pool, pair):
        if takes_part(world, pair, point):
            add_point(world, pair, point, kick, level)

    rolling = larger(a.rolling_friction, b.rolling_friction)
    spinning = larger(a.spinning_friction, b.spinning_friction)
    points = world.solver.count - first_block
    if points and rolling + spinning > 0:
        frame = frame_around(pair.normal)
        block = pair_block(world, pair, TWIST, _torques(frame, 1.0), _torques(frame, -1.0))
        spin = (kicked(world, a, ZERO) - kicked(world, b, ZERO)).angular
        spin += (a.link.coasting - b.link.coasting).angular * (0.5 * world.step)
        block.offset, block.impulse = transpose(frame) * spin, transpose(frame) * pair.twist * kick
        block.leans_on, block.most, block.friction = points, spinning, rolling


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
def add_row(world: World, island: ContactIsland, row: Row, is_equality: bool) -> None:
    solver, step, kick = world.solver, world.step, kick_of(world, island)
    bend = row.coasting * (step * (0.5 if world.bends else 0.0))
    rate = row.rate + (row.acceleration - row.coasting) * kick + bend
    is_limit, unit = not is_equality and row.friction <= 0, min(island.size, 1.0)
    reach = NEAR_LIMIT * unit + 2 * step * abs(real(rate)) if step > 0 else SLOP * unit
    if is_limit and row.error > reach and row.last_force <= 0:
        return
    terms = row_terms(row, part(solver.terms, solver.term_count, MOST_TERMS))
    block = new_block(solver, ROW, terms, island, island)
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
def add_rows(world: World) -> None:
    solver = world.solver
    solver.count = solver.term_count = solver.entry_count = solver.size = 0
    solver.is_connected = False
    for index in members_of(world):
        island = world.islands[index]
        island.first, solver.size = solver.size, solver.size + len(island.change)
        for place in range(len(island.rows)):
            add_row(world, island, island.rows[place], place < len(island.constraints.equalities))


@routine
def build_blocks(world: World) -> None:
    """Add the rows and then the pairs, while the budget lasts. It is done once the cursor is past the last pair."""
    solver = world.solver
    while world.cursor <= world.pair_count and (world.budget > 0 or not world.cursor):
        count, entries = (solver.count, solver.entry_count) if world.cursor else (0, 0)
        if world.cursor:
            add_pair(world, world.pool.pairs[slots_of(world)[world.cursor - 1]])
        else:
            add_rows(world)
        world.budget -= 2 * (solver.count - count) + (solver.entry_count - entries) // 20
        world.cursor += 1


@kernel
def read_answer(world: World, island: ContactIsland, change: Table[Scalar], kick: Scalar) -> None:
    """The change in each of an island's freedoms that the solver's x stands for, with a kick of its forces."""
    system, x = island.stepper.system, part(world.solver.x, island.first, len(change))
    if island.is_lone:
        link = system.links[0]
        linear = Vec3(x[0], x[1], x[2]) / sqrt(link.inertia.mass)
        link.correction = Motion(island.inverse_inertia_root * Vec3(x[3], x[4], x[5]), linear)
        motion = link.correction + link.pull * kick
        for dof in link.dofs:
            change[dof.index] = dot(dof.axis.angular, motion.angular) + dot(dof.axis.linear, motion.linear)
        return
    for index in range(len(change)):
        change[index] = x[index]
    spread(system, change)
    for index in range(len(change)):
        change[index] += island.pull[index] * kick
