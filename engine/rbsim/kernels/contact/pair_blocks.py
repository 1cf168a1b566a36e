"""The blocks of a pair: one for each point, and one for its rolling and spinning friction."""

from __future__ import annotations

import math

from ..algebra.spatial import Motion, Wrench, motion_at
from ..algebra.vectors import ZERO, Mat3, Vec3, cross, dot, transpose
from ..collision.colliders import Collider, frame_around
from ..collision.pairs import Pair, Point, flow_at, points_in
from ..constraints.terms import Wrenches
from ..language import (
    Scalar,
    formula,
    kernel,
    larger,
    part,
    smaller,
    sqrt,
)
from .blocks import NO_COLUMNS, add_entries, finish_block
from .crumbling import crushing_impulse, is_crumbling
from .curvature import slip_rate
from .solver import (
    POINT,
    TWIST,
    Block,
    Columns,
    Slab,
)
from .tolerances import FAST, SLOP, size_of, thickness_of
from .world import World, gives_way, island_of, kick_of


@formula
def _forces(frame: Mat3, arm: Vec3, sign: float) -> Wrenches:
    return Wrenches(*(Wrench(cross(arm, axis), axis) * sign for axis in (frame.x, frame.y, frame.z)))


@formula
def _torques(frame: Mat3, sign: float) -> Wrenches:
    return Wrenches(*(Wrench(axis * sign, ZERO) for axis in (frame.x, frame.y, frame.z)))


@formula
def _columns(torques: Mat3, inverse_root: Mat3, inverse_mass_root: Scalar) -> Columns:
    return Columns(inverse_mass_root, transpose(inverse_root) * torques)


@formula
def _arms(frame: Mat3, arm: Vec3) -> Mat3:
    return Mat3(cross(arm, frame.x), cross(arm, frame.y), cross(arm, frame.z))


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
    inward, slip = transpose(block.frame), motion_at(motion, point.offset).linear + flow_at(pair, point, 0)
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
    if world.has_belts:
        belt = pair.a.pose.rotation * pair.a.belt - pair.b.pose.rotation * pair.b.belt
        slip += belt - point.normal * dot(belt, point.normal)
    block.offset = inward * slip + block.bend


@kernel
def has_twist(pair: Pair) -> bool:
    a, b = pair.a, pair.b
    return a.rolling_friction + b.rolling_friction + a.spinning_friction + b.spinning_friction > 0


@kernel
def friction_between(a: Collider, b: Collider) -> Scalar:
    if not min(a.friction_priority, b.friction_priority):
        return sqrt(a.friction * b.friction)
    if a.friction_priority == b.friction_priority:
        return larger(a.friction, b.friction)
    return a.friction if a.friction_priority > b.friction_priority else b.friction


@kernel
def add_pair(world: World, slab: Slab, pair: Pair) -> None:
    a, b, first_block = pair.a, pair.b, slab.count
    kick = larger(kick_of(world, island_of(world, a)), kick_of(world, island_of(world, b)))
    motion = kicked(world, a, a.pose.position) - kicked(world, b, a.pose.position)
    level, friction, twists = level_of(world, pair), friction_between(a, b), has_twist(pair)
    crumbles = is_crumbling(world, pair)
    for point in points_in(world.pool, pair):
        if takes_part(world, pair, point) and not (crumbles and world.at_impact):
            block = pair_block(world, slab, pair, point, POINT)
            block.friction, block.has_lane = friction, block.has_lane and not twists
            add_point(world, block, motion, kick, level)
            if crumbles:
                block.most = crushing_impulse(world, pair, point, kick)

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
