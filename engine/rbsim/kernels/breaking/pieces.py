"""The records of glue. Shards are links, and a piece is the shards that bonds hold together.

A piece is rigid, so its bonds are described once, in the world as it starts. Its loads are turned back into that frame.
Shard 0 stands for all that is fixed.
"""

from __future__ import annotations

from ..algebra.rotations import Pose
from ..algebra.spatial import Inertia, Motion, Wrench
from ..algebra.vectors import Sym3, Vec3
from ..collision.colliders import Lists, listed
from ..contact.islands import Carried, ContactIsland, Rider
from ..contact.world import World
from ..dynamics.system import Link
from ..forces.exposure import Exposed
from ..language import Record, Routine, Scalar, Table, kernel, part
from .sections import Section


class Bond(Record):
    is_broken: bool
    mine: int  # the shards
    theirs: int
    arm: Vec3  # from their centres to its own
    other_arm: Vec3
    softness: float  # one over the way between them
    load: Wrench  # on the first, and the part of that which is from blows:
    blow: Wrench
    overload: float
    time: float  # at which it broke, and where:
    place: Vec3
    section: Section


class Shard(Record):
    island: ContactIsland
    link: Link  # its own
    can_ride: bool
    yields_from: float
    start: Pose  # of its link
    center: Vec3  # of mass, and its inertia about that:
    inertia: Inertia
    own_inertia: Inertia  # of its link alone
    exposed: Table[Exposed]  # its first body, and that one's hull with no bond on it:
    hull: Vec3
    bonds: Table[Bond]  # those in which it comes first

    carrier: Link  # that it moves with
    frame: Pose  # of the world as it starts, in that link
    shift: Vec3  # of its link, to the centre of what it carries
    rank: int  # in its piece, or -1
    stem: int  # the bond that leads towards the root

    impulse: Wrench  # in this tick
    quick: (
        Wrench  # the force of that, over the time of a blow and over a longer one, and both before this tick
    )
    slow: Wrench
    last_quick: Wrench
    last_slow: Wrench
    jolt: Motion  # what solves have added to its link's velocity in this tick
    sliding: Scalar  # the stiffness of its bonds
    turning: Sym3


class Piece(Record):
    members: Table[int]  # from the root or the ground outwards
    reached: int  # those that its bonds still hold
    rests_until: float  # its steady loads are not solved for before then
    is_anchored: bool
    is_dormant: bool  # it sleeps on the ground, and nothing has touched it


class Strain(Record):
    """One elastic problem, by shard."""

    loads: Table[Wrench]
    moves: Table[Motion]
    inertness: Scalar  # the stiffness that each kilogram adds
    is_pinned: bool  # the root stays put


class Glue(Record):
    world: World
    shards: Table[Shard]
    bonds: Table[Bond]
    around: Lists  # the bonds of each shard
    pieces: Table[Piece]
    piece_count: int
    order: Table[int]
    queue: Table[int]
    riders: Table[Rider]
    carried: Table[Carried]
    mounts: Table[Pose]  # of all colliders, on their own links
    weighed: int  # the tick of the shards' impulses
    filtered: float  # the start of the tick that their forces include

    piece: Piece  # at work
    find_overloads: Routine
    steady: Strain
    sudden: Strain
    residuals: Table[Wrench]
    products: Table[Wrench]
    easings: Table[Motion]
    directions: Table[Motion]
    alignment: Scalar  # of the conjugate gradients, and as they began:
    first_alignment: Scalar
    worst: float
    cracking: float  # the overload from which bonds now break


@kernel
def pieces_of(glue: Glue) -> Table[Piece]:
    return part(glue.pieces, 0, glue.piece_count)


@kernel
def across(bond: Bond, index: int) -> int:
    return bond.theirs if bond.mine == index else bond.mine


@kernel
def is_root(glue: Glue, piece: Piece, index: int) -> bool:
    found = not piece.is_anchored and index == piece.members[0]
    for number in listed(glue.around, index):
        found |= piece.is_anchored and not (glue.bonds[number].is_broken or glue.bonds[number].theirs)
    return found


@kernel
def grow_tree(glue: Glue, piece: Piece) -> None:
    """Order its members outwards, with those that are no longer held last, and give each its widest stem."""
    shards, queue, count = glue.shards, glue.queue, 0
    for index in piece.members:
        shards[index].rank = -1
        if is_root(glue, piece, index):
            queue[count], shards[index].rank, count = index, count, count + 1
    place = 0
    while place < count:
        index, widest = queue[place], 0.0
        shards[index].stem = -1
        for number in listed(glue.around, index):
            bond = glue.bonds[number]
            other = across(bond, index)
            if bond.is_broken:
                continue
            if other and shards[other].rank < 0:
                queue[count], shards[other].rank, count = other, count, count + 1
            elif (not other or shards[other].rank < place) and bond.section.area > widest:
                shards[index].stem, widest = number, bond.section.area
        place += 1
    piece.reached = count
    for index in piece.members:
        if shards[index].rank < 0:
            queue[count], count = index, count + 1
    for place in range(count):
        piece.members[place] = queue[place]
