"""Looking ahead to where a step would leave its pairs.

Their points were chosen for a straight path. A spin or a kick can bring in a corner that is none of them.
"""

from __future__ import annotations

from ..algebra.rotations import Pose, exp, rotation_of
from ..algebra.spatial import acceleration_at, motion_at
from ..algebra.vectors import norm
from ..collision.colliders import TRIANGLES, Collider, tumble
from ..collision.pairs import Pair, flow_at, pair_at, points_in
from ..language import Scalar, kernel, part, real, routine
from .approach import sweep_of
from .crumbling import is_crumbling
from .jobs import GRAIN, share_span
from .points import begin_item, collide_pair
from .tolerances import CRUSHED, UNFORESEEN_IN_CROWD, UNFORESEEN_IN_MESHES, size_of, thickness_of
from .world import Worker, World, slots_of


@kernel
def note_coming_motion(world: World, collider: Collider, kick: Scalar) -> None:
    """Follows `read_answer`."""
    link, step = collider.link, real(world.step)
    arm, velocity = (
        collider.pose.position - link.pose.position,
        link.velocity + link.pull * kick + link.correction,
    )
    motion = motion_at(velocity, arm) + acceleration_at(link.coasting, velocity.angular, arm) * (
        0.5 * world.step
    )
    change = real(norm(motion.linear - collider.motion.linear))
    collider.coming = motion
    collider.swerve = sweep_of(collider, tumble(collider, motion.angular), step)[0] + change * step


@kernel
def send_ahead(world: World, collider: Collider, ghost: Collider) -> Collider:
    """Make the ghost stand for the collider at the end of the step."""
    turn, pose = rotation_of(exp(collider.coming.angular * world.step)), collider.pose
    ghost.pose = Pose(turn * pose.rotation, pose.position + collider.coming.linear * world.step)
    ghost.kind, ghost.geometry, ghost.link = collider.kind, collider.geometry, collider.link
    ghost.size, ghost.thickness = collider.size, collider.thickness
    return ghost


@kernel
def would_sink(worker: Worker, pair: Pair) -> bool:
    world, a, b = worker.world, pair.a, pair.b
    # Two meshes show the way apart only while their overlap is shallow, and look no deeper than their range.
    are_meshes = a.kind == TRIANGLES and b.kind == TRIANGLES
    allowed = (
        UNFORESEEN_IN_MESHES
        if are_meshes
        else max(world.quality.unforeseen, 0.0 if world.is_exact else UNFORESEEN_IN_CROWD)
    )
    allowed = min(allowed * size_of(pair), 0.3 * CRUSHED * thickness_of(pair))
    if a.swerve + b.swerve < allowed or pair.crushed > allowed or is_crumbling(world, pair):
        return False
    a, b, deepest = send_ahead(world, a, worker.ghosts[0]), send_ahead(world, b, worker.ghosts[1]), 0.0
    if pair.deforms and pair.count:
        a.pose = Pose(
            a.pose.rotation, a.pose.position + flow_at(pair, points_in(world.pool, pair)[0], 0) * world.step
        )
    least, is_convex = min(pair.gap, 0.0) - pair.crushed - allowed, a.kind != TRIANGLES and pair.triangle >= 0
    collide_pair(worker, pair, a, b, 0.0, allowed if are_meshes else least if is_convex else 0.0)
    for spot in part(worker.query.spots, 0, worker.query.count):
        deepest = min(deepest, real(spot.gap))
    return deepest < least


@routine
def look_ahead(worker: Worker) -> None:
    """Find whether the step that was just solved would put a pair deep in one another."""
    world = worker.world
    begin_item(worker)
    start, stop = share_span(worker, world.pair_count)
    for place in range(start, stop):
        if not world.would_sink and would_sink(worker, pair_at(world.pool, slots_of(world), place)):
            world.would_sink = True
    worker.hand.work += GRAIN // 8
