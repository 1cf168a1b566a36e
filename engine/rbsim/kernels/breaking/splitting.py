"""Making each piece one rigid body, at the start and whenever one has come apart.

An anchored piece is part of the ground, and its shards sleep. Any other is its root's link, on which the rest ride.
"""

from __future__ import annotations

import math

from ..algebra.rotations import Pose, rotation_of
from ..algebra.spatial import NO_WRENCH, STILL, Inertia, inertia_from, turned_inertia, wrench_from
from ..algebra.vectors import ZERO, Vec3, cross, norm, solve, transpose
from ..collision.colliders import listed
from ..collision.pairs import points_in
from ..contact.clusters import enter_contact
from ..contact.islands import ASLEEP, ENGAGED, RIDING, SMOOTH, ContactIsland, Rider, find_roots
from ..contact.sleep import put_to_sleep, wake
from ..contact.waking import engage
from ..contact.world import evaluate_island, island_of
from ..dynamics.kinematics import put_vector, quaternion_at, vector_at
from ..forces.applied import body_on
from ..language import call, formula, kernel, larger, part, real, routine
from ..stepping.ledger import NO_INERTIA, mechanical_energy
from .pieces import Glue, Piece, Shard, grow_tree, pieces_of
from .riding import place_rider


@formula
def _inverse(pose: Pose) -> Pose:
    return Pose(transpose(pose.rotation), -(transpose(pose.rotation) * pose.position))


@formula
def _less(inertia: Inertia, other: Inertia) -> Inertia:
    return Inertia(
        inertia.mass - other.mass, inertia.moment - other.moment, inertia.rotational - other.rotational
    )


@kernel
def move_origin(island: ContactIsland, by: Vec3) -> None:
    """Put a lone body's link elsewhere in it."""
    link, q, y = island.links[0], island.stepper.q0, island.stepper.y0
    rotation = rotation_of(quaternion_at(q, 3))
    put_vector(q, 0, vector_at(q, 0) + rotation * by)
    put_vector(y, 6, vector_at(y, 6) + rotation * cross(vector_at(y, 9), by))
    link.body_origin, link.own_inertia = link.body_origin - by, inertia_from(link.own_inertia, -by)
    for body in island.stepper.system.bodies:
        body.frame, body.anchor = Pose(body.frame.rotation, body.frame.position - by), body.anchor - by
        body.inertia = inertia_from(body.inertia, -by)
    for collider in island.colliders:
        collider.mount = Pose(collider.mount.rotation, collider.mount.position - by)


@kernel
def load_root(glue: Glue, piece: Piece) -> None:
    """Give the root's link the inertia of the piece. A lone body's must stay at the centre of mass."""
    root, riding = glue.shards[piece.members[0]], NO_INERTIA
    island, link = root.island, root.link
    for index in part(piece.members, 1, len(piece.members) - 1):
        riding += inertia_from(glue.shards[index].inertia, glue.shards[index].center - root.start.position)
    total = root.own_inertia + turned_inertia(transpose(root.start.rotation), riding)
    if island.is_lone:
        center = total.moment / total.mass
        move_origin(island, center - root.shift)
        root.shift, total = center, Inertia(total.mass, ZERO, inertia_from(total, -center).rotational)
    body = body_on(island.stepper.system, link)
    body.inertia += _less(total, link.own_inertia)
    island.mass, link.own_inertia = island.mass + real(total.mass - link.own_inertia.mass), total
    if island.is_lone or island.is_chain:
        find_roots(island)
    back = _inverse(root.start)
    for index in piece.members:
        shard = glue.shards[index]
        shard.carrier, shard.frame = link, Pose(back.rotation, back.position - root.shift)


@kernel
def mount(glue: Glue, shard: Shard, root: Shard) -> None:
    """Put the colliders of a shard that can ride on the link that it moves with."""
    for collider in shard.island.colliders:
        collider.link, collider.island, collider.yields_from = (
            shard.carrier,
            root.island.index,
            root.yields_from,
        )
        collider.mount = shard.frame * shard.start * glue.mounts[collider.index]
        root.island.reach = max(
            root.island.reach, real(norm(collider.mount.position)) + collider.geometry.reach
        )
        root.island.thickness = min(root.island.thickness, collider.thickness)


@kernel
def join(glue: Glue, piece: Piece) -> None:
    root = glue.shards[piece.members[0]]
    load_root(glue, piece)
    if root.can_ride:
        root.island.reach = 0.0
    for index in piece.members:
        shard = glue.shards[index]
        if shard.can_ride:
            mount(glue, shard, root)
        if shard is not root:
            shard.island.state = RIDING
    glue.world.has_awake = False


@kernel
def anchor(glue: Glue, shard: Shard) -> None:
    put_to_sleep(shard.island)
    shard.carrier = shard.island.stepper.system.world
    shard.frame = shard.carrier.pose
    for collider in shard.island.colliders:
        collider.link, collider.island, collider.yields_from = (
            shard.carrier,
            len(glue.world.islands),
            math.inf,
        )


@kernel
def seat(glue: Glue, rider: Rider, index: int) -> None:
    shard = glue.shards[index]
    rider.island, rider.link, rider.frame, rider.shard = (
        shard.island,
        shard.carrier,
        shard.frame * shard.start,
        index,
    )
    rider.evaluate = glue.world.routines.evaluate_forces


@kernel
def list_riders(glue: Glue) -> None:
    """Give each island those of all the pieces that it carries, as one stretch of the tables."""
    for shard in part(glue.shards, 1, len(glue.shards) - 1):
        shard.island.riders, shard.island.carried = part(glue.riders, 0, 0), part(glue.carried, 0, 0)
    riders = carried = 0
    for place in range(glue.piece_count):
        piece = glue.pieces[place]
        if piece.is_anchored or len(piece.members) < 2:
            continue
        root, first_rider, first_carried = glue.shards[piece.members[0]], riders, carried
        if len(root.island.riders):
            continue
        # Only a mechanism has more than one.
        for own in part(glue.pieces, place, 1 if root.island.is_lone else glue.piece_count - place):
            if not own.is_anchored and glue.shards[own.members[0]].island is root.island:
                for index in part(own.members, 1, len(own.members) - 1):
                    seat(glue, glue.riders[riders], index)
                    riders += 1
                    for collider in glue.shards[index].island.colliders:
                        glue.carried[carried].collider, carried = collider, carried + 1
        root.island.riders = part(glue.riders, first_rider, riders - first_rider)
        root.island.carried = part(glue.carried, first_carried, carried - first_carried)


@kernel
def shelter(glue: Glue) -> None:
    """Keep the wind off the faces that bonds cover."""
    for index in range(1, len(glue.shards)):
        shard = glue.shards[index]
        for row in shard.exposed:
            hull = shard.hull
            for number in listed(glue.around, index):
                section = glue.bonds[number].section
                if len(section.outline) and not glue.bonds[number].is_broken:
                    facing = (
                        transpose(shard.start.rotation) * section.normal * (0.5 * section.area * row.pressure)
                    )
                    hull -= Vec3(abs(facing.x), abs(facing.y), abs(facing.z))
            row.hull = Vec3(larger(hull.x, 0.0), larger(hull.y, 0.0), larger(hull.z, 0.0))


@kernel
def join_moving(glue: Glue, piece: Piece) -> None:
    """Join a free piece, with the momentum that its shards start with."""
    root, momentum = glue.shards[piece.members[0]], NO_WRENCH
    island, link = root.island, root.link
    for index in piece.members:
        own = glue.shards[index].link
        momentum += wrench_from(own.inertia * own.velocity, own.pose.position - link.pose.position)
    join(glue, piece)
    spin = transpose(link.pose.rotation) * wrench_from(momentum, -(link.pose.rotation * root.shift)).torque
    put_vector(island.stepper.y0, 6, momentum.force / link.own_inertia.mass)
    put_vector(island.stepper.y0, 9, solve(link.own_inertia.rotational, spin))


@routine
def join_pieces(glue: Glue) -> None:
    world = glue.world
    for collider in world.colliders:
        glue.mounts[collider.index] = collider.mount
    for shard in part(glue.shards, 1, len(glue.shards) - 1):
        shard.own_inertia = shard.link.own_inertia
        engage(world, shard.island)
        for row in shard.exposed:
            shard.hull = row.hull
    for piece in pieces_of(glue):
        grow_tree(glue, piece)
        if piece.is_anchored:
            for index in piece.members:
                anchor(glue, glue.shards[index])
        elif glue.shards[piece.members[0]].can_ride:
            join_moving(glue, piece)
        else:
            join(glue, piece)
    list_riders(glue)
    shelter(glue)
    for shard in part(glue.shards, 1, len(glue.shards) - 1):
        island = shard.island
        if island.state != RIDING:
            call(world.routines.evaluate_forces, island)
        island.balance = mechanical_energy(island.stepper.system) * (island.state != RIDING)


@kernel
def set_free(glue: Glue, piece: Piece, host: ContactIsland, was_anchored: bool) -> None:
    """Have a new piece go on with the motion that it has."""
    world, rider = glue.world, glue.riders[len(glue.riders) - 1]
    island = glue.shards[piece.members[0]].island
    if not was_anchored:
        seat(glue, rider, piece.members[0])
        place_rider(rider)
        island.pending_kick, island.smooth[0].sample = host.pending_kick, host.smooth[0].sample
    island.state, island.next_break, island.still_time = ENGAGED, min(island.next_break, world.time), 0.0
    for index in piece.members:
        shard = glue.shards[index]
        # What had loaded it was the resistance of the rest.
        shard.last_quick, shard.last_slow, glue.steady.moves[index] = NO_WRENCH, NO_WRENCH, STILL
        for collider in shard.island.colliders:
            world.search.listed[collider.index].round, collider.loosened_at = 0, world.time
    join(glue, piece)


@kernel
def split(glue: Glue, piece: Piece) -> None:
    world, host = glue.world, glue.shards[piece.members[0]].island
    if not piece.is_anchored:
        if host.state == SMOOTH:
            enter_contact(world, host)
        elif host.state == ASLEEP:
            wake(world, host)
        evaluate_island(world, host, world.time)
    rest = part(piece.members, piece.reached, len(piece.members) - piece.reached)
    piece.members = part(piece.members, 0, piece.reached)
    while len(rest):
        new, glue.piece_count = glue.pieces[glue.piece_count], glue.piece_count + 1
        new.members = rest
        grow_tree(glue, new)
        new.members, rest = part(rest, 0, new.reached), part(rest, new.reached, len(rest) - new.reached)
        set_free(glue, new, host, piece.is_anchored)
    if not piece.is_anchored:
        join(glue, piece)


@routine
def split_pieces(glue: Glue) -> None:
    """Part those whose bonds no longer hold them. All stands as it did at the start of the tick."""
    world = glue.world
    if not world.has_split:
        return
    for piece in pieces_of(glue):
        if piece.reached < len(piece.members):
            split(glue, piece)
    list_riders(glue)
    shelter(glue)
    for slot in part(world.pool.listed, 0, world.pool.count):
        pair = world.pool.pairs[slot]
        # The forces of the blow that has been taken back are no start for the next solve.
        if island_of(world, pair.a).had_impulsive_kick or island_of(world, pair.b).had_impulsive_kick:
            for point in points_in(world.pool, pair):
                point.force = ZERO
    world.has_split, world.retries = False, 0
