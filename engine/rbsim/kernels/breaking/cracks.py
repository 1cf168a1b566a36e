"""The loads that a tick has put on glued pieces, and the bonds that break under them.

If a piece comes apart, the tick is taken again with the parts. So what strikes it is not stopped by what has given way.
"""

from __future__ import annotations

from ..algebra.spatial import (
    NO_WRENCH,
    STILL,
    Motion,
    Wrench,
    acceleration_at,
    inertia_from,
    motion_at,
    newton_euler,
    wrench_from,
)
from ..algebra.vectors import ZERO, Mat3, Vec3, dot, solve, transpose
from ..collision.colliders import listed
from ..contact.impact_times import least_bounce_of
from ..contact.islands import ASLEEP, ENGAGED, SMOOTH
from ..contact.solver import POINT, blocks_of
from ..contact.waking import STIR, feel_forces
from ..contact.world import island_of, members_of
from ..language import call, formula, kernel, part, routine
from ..stepping.ledger import NO_INERTIA
from .pieces import Bond, Glue, Piece, Shard, grow_tree, pieces_of
from .sections import BLOW

# In seconds: a force that has lasted about so long is steady, and is felt by the whole piece.
LASTING = 0.05


@formula
def _turned(rotation: Mat3, wrench: Wrench) -> Wrench:
    return Wrench(rotation * wrench.torque, rotation * wrench.force)


@formula
def _turned_motion(rotation: Mat3, motion: Motion) -> Motion:
    return Motion(rotation * motion.angular, rotation * motion.linear)


@kernel
def as_it_starts(shard: Shard, wrench: Wrench, point: Vec3) -> Wrench:
    """A wrench about a point in the world, about the shard's centre as it starts."""
    moved = shard.carrier.pose * shard.frame
    return _turned(transpose(moved.rotation), wrench_from(wrench, point - moved * shard.center))


@kernel
def begin_weighing(glue: Glue) -> None:
    if glue.weighed != glue.world.ticks:
        glue.weighed = glue.world.ticks
        for shard in glue.shards:
            shard.impulse, shard.jolt = NO_WRENCH, STILL


@kernel
def add_impulse(glue: Glue, index: int, wrench: Wrench, point: Vec3) -> None:
    if index:
        glue.shards[index].impulse += as_it_starts(glue.shards[index], wrench, point)


@routine
def weigh_contacts(glue: Glue) -> None:
    """Add what a solve has done to the shards' impulses."""
    world = glue.world
    begin_weighing(glue)
    # A tick that is longer than a blow must not soften it.
    sharpness = max((world.end - world.time) / BLOW, 1.0)
    for block in blocks_of(world.solver):
        if block.kind == POINT and block.enabled and block.impulse.x > 0:
            pair = block.pair
            if pair.a.shard or pair.b.shard:
                is_blow = (
                    world.in_rounds
                    or block.point.approach > 8 * least_bounce_of(world, pair) + world.gravity * BLOW
                )
                wrench = Wrench(ZERO, block.frame * block.impulse * (sharpness if is_blow else 1.0))
                add_impulse(glue, pair.a.shard, wrench, pair.a.pose.position + block.point.offset)
                add_impulse(glue, pair.b.shard, wrench * -1.0, pair.a.pose.position + block.point.offset)
    for index in members_of(world):
        for rider in part(
            world.islands[index].riders, 0, len(world.islands[index].riders) * (not world.is_plain)
        ):
            glue.shards[rider.shard].jolt += rider.link.correction
    world.budget -= world.solver.count // 8


@kernel
def weigh_sleepers(glue: Glue) -> None:
    """What sleeps on an anchored piece still loads it."""
    world = glue.world
    for pair in part(world.pool.pairs, 1, world.pool.used):
        if not (pair.may_touch and (pair.a.shard or pair.b.shard)) or pair.is_listed:
            continue
        if min(island_of(world, pair.a).state, island_of(world, pair.b).state) >= ASLEEP:
            impulse = pair.load * (world.end - world.time)
            add_impulse(glue, pair.a.shard, impulse, pair.a.pose.position)
            add_impulse(glue, pair.b.shard, impulse * -1.0, pair.a.pose.position)


@kernel
def applied_to(shard: Shard) -> Wrench:
    """The forces of its own laws, as they were last evaluated."""
    total = NO_WRENCH
    for body in shard.island.stepper.system.bodies:
        total += body.applied
    return as_it_starts(shard, total, shard.link.pose.position)


@kernel
def relieve(glue: Glue, piece: Piece) -> None:
    """Take from the contacts of a free piece what accelerates it as a whole."""
    origin, inertia, quick, slow = glue.shards[piece.members[0]].center, NO_INERTIA, NO_WRENCH, NO_WRENCH
    for index in piece.members:
        shard = glue.shards[index]
        inertia += inertia_from(shard.inertia, shard.center - origin)
        quick += wrench_from(shard.quick - shard.slow, shard.center - origin)
        slow += wrench_from(shard.slow, shard.center - origin)
    arm = inertia.moment / inertia.mass
    central, quick, slow = (
        inertia_from(inertia, -arm).rotational,
        wrench_from(quick, -arm),
        wrench_from(slow, -arm),
    )
    jerk = Motion(solve(central, quick.torque), quick.force / inertia.mass)
    pull = Motion(solve(central, slow.torque), slow.force / inertia.mass)
    for index in piece.members:
        shard = glue.shards[index]
        glue.sudden.loads[index] -= shard.inertia * motion_at(jerk, shard.center - origin - arm)
        glue.steady.loads[index] -= shard.inertia * motion_at(pull, shard.center - origin - arm)


@kernel
def find_loads(glue: Glue, piece: Piece) -> bool:
    """Fill both problems' loads, and say whether anything but its weight has stirred the piece."""
    world, root = glue.world, glue.shards[piece.members[0]]
    span, is_stirred, is_held = world.end - world.time, False, not (piece.is_anchored or root.can_ride)
    felt, spin, carrier = Motion(ZERO, -root.island.stepper.system.gravity), ZERO, root.carrier
    if not piece.is_anchored:
        if root.island.state != SMOOTH:
            feel_forces(world, root.island)
        felt, spin = carrier.drift + carrier.response, carrier.velocity.angular
    moved = carrier.pose * root.frame
    inward = transpose(moved.rotation)
    for index in piece.members:
        shard, applied = glue.shards[index], NO_WRENCH
        if shard.can_ride and shard.island.is_pushed:
            if piece.is_anchored:
                feel_forces(world, shard.island)
            applied, is_stirred = applied_to(shard), is_stirred or shard.island.stepper.system.stir > STIR
        arm = moved * shard.center - carrier.pose.position
        needed = newton_euler(
            shard.inertia, inward * spin, _turned_motion(inward, acceleration_at(felt, spin, arm))
        )
        impulse, steady = shard.impulse, applied - needed
        is_stirred |= dot(impulse.force, impulse.force) > 0
        if is_held:
            # Only the two together are steady, whether or not it is in contact.
            impulse += steady * span - shard.inertia * _turned_motion(inward, motion_at(shard.jolt, arm))
            steady = NO_WRENCH
        shard.quick = shard.last_quick + (impulse - shard.last_quick * span) * (1 / max(span, BLOW))
        shard.slow = shard.last_slow + (impulse - shard.last_slow * span) * (1 / max(span, LASTING))
        glue.sudden.loads[index], glue.steady.loads[index] = shard.quick - shard.slow, steady + shard.slow
    glue.steady.is_pinned, glue.sudden.is_pinned = not piece.is_anchored, is_held
    if not (piece.is_anchored or is_held):
        relieve(glue, piece)
    return is_stirred


@kernel
def snap(glue: Glue, bond: Bond) -> None:
    shard = glue.shards[bond.mine]
    bond.is_broken, bond.time = True, glue.world.time
    bond.place = shard.carrier.pose * (shard.frame * (shard.center + bond.arm))


@kernel
def knock_loose(glue: Glue, index: int) -> bool:
    """Break all the bonds of a shard, and say whether it had any."""
    had_any = False
    for number in listed(glue.around, index):
        if index and glue.shards[index].can_ride and not glue.bonds[number].is_broken:
            snap(glue, glue.bonds[number])
            had_any = True
    return had_any


@kernel
def give_way_to_rams(glue: Glue) -> bool:
    """No glue stops what is animated. True if any has broken."""
    pool, has_broken = glue.world.pool, False
    for slot in part(pool.listed, 0, pool.count):
        pair = pool.pairs[slot]
        if pair.is_rammed:
            has_broken |= knock_loose(glue, pair.a.shard) | knock_loose(glue, pair.b.shard)
            pair.is_rammed = False
    return has_broken


@kernel
def crack(glue: Glue, piece: Piece) -> None:
    for index in piece.members:
        for bond in glue.shards[index].bonds:
            if not bond.is_broken and bond.overload >= glue.cracking:
                snap(glue, bond)
    grow_tree(glue, piece)


@kernel
def can_break(glue: Glue, piece: Piece) -> bool:
    if piece.is_anchored:
        return len(piece.members) > 0
    island = glue.shards[piece.members[0]].island
    return len(piece.members) > 1 and (island.state <= ENGAGED or island.remembered == glue.world.ticks)


@routine
def break_bonds(glue: Glue) -> None:
    world = glue.world
    begin_weighing(glue)
    weigh_sleepers(glue)
    if glue.filtered != world.time:
        glue.filtered = world.time
        for shard in glue.shards:
            shard.last_quick, shard.last_slow = shard.quick, shard.slow
    was_rammed = give_way_to_rams(glue)
    for piece in pieces_of(glue):
        if can_break(glue, piece):
            if was_rammed:
                grow_tree(glue, piece)
            piece.is_dormant &= not find_loads(glue, piece) and piece.reached == len(piece.members)
            glue.piece, glue.worst = piece, 0.0 if piece.is_dormant else 2.0
            while glue.worst > 1 and piece.reached == len(piece.members):
                call(glue.find_overloads, glue)
                if glue.worst > 1:
                    crack(glue, piece)
            world.has_split |= piece.reached < len(piece.members)
            world.budget -= len(piece.members)
