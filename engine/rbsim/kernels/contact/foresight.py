"""Looking ahead to where a step would leave its pairs.

Their points were chosen for a straight path. A spin or a kick can bring in a corner that is none of them.
"""

from __future__ import annotations

from ..algebra.rotations import Pose, exp, rotation_of
from ..algebra.spatial import Motion, acceleration_at, motion_at
from ..algebra.vectors import norm
from ..collision.colliders import TRIANGLES, Collider, velocity_at
from ..collision.pairs import Pair
from ..language import kernel, part, real, routine
from .approach import collide_pair, sweep_of
from .blocks import kick_of
from .tolerances import UNFORESEEN, UNFORESEEN_IN_CROWD, size_of
from .world import World, island_of, slots_of


@kernel
def coming_motion(world: World, collider: Collider) -> Motion:
    """Its mean velocity in the coming coast. Follows `read_answer`."""
    link, island = collider.link, island_of(world, collider)
    arm, velocity = collider.pose.position - link.pose.position, link.velocity
    if island is not world.ground:
        velocity += link.pull * kick_of(world, island) + link.correction
    turning = acceleration_at(link.coasting, velocity.angular, arm)
    return motion_at(velocity, arm) + turning * (0.5 * world.step)


@kernel
def swerve_of(world: World, collider: Collider, motion: Motion) -> float:
    """How far its outline strays from the straight path that it was on."""
    step, change = real(world.step), motion.linear - velocity_at(collider, collider.pose.position).linear
    return sweep_of(collider, motion.angular, step)[0] + real(norm(change)) * step


@kernel
def advance_pose(world: World, collider: Collider, motion: Motion) -> None:
    pose = collider.pose
    turn = rotation_of(exp(motion.angular * world.step))
    collider.pose = Pose(turn * pose.rotation, pose.position + motion.linear * world.step)


@kernel
def would_sink(world: World, pair: Pair) -> bool:
    a, b = pair.a, pair.b
    # Two meshes show the way apart only while their overlap is shallow, and look no deeper than their range.
    are_meshes = a.kind == TRIANGLES and b.kind == TRIANGLES
    allowed = size_of(pair) * (UNFORESEEN if world.is_exact or are_meshes else UNFORESEEN_IN_CROWD)
    mine, theirs = coming_motion(world, a), coming_motion(world, b)
    if swerve_of(world, a, mine) + swerve_of(world, b, theirs) < allowed:
        return False
    pose, other_pose, deepest = a.pose, b.pose, 0.0
    advance_pose(world, a, mine)
    advance_pose(world, b, theirs)
    collide_pair(world, pair, 0.0, allowed if are_meshes else 0.0)
    a.pose, b.pose = pose, other_pose
    for spot in part(world.query.spots, 0, world.query.count):
        deepest = min(deepest, real(spot.gap))
    return deepest < min(pair.gap, 0.0) - allowed


@routine
def look_ahead(world: World) -> None:
    """Find whether the step that was just solved would put a pair deep in one another, while the budget lasts."""
    while world.cursor < world.pair_count and world.budget > 0 and not world.would_sink:
        world.would_sink = would_sink(world, world.pool.pairs[slots_of(world)[world.cursor]])
        world.cursor, world.budget = world.cursor + 1, world.budget - 1
