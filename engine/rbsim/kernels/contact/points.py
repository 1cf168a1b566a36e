"""Keeping a pair's points up to date. They are found anew only when it has moved far enough to matter."""

from __future__ import annotations

import math

from ..algebra.rotations import Pose
from ..algebra.vectors import ZERO, Mat3, cross, dot, norm, transpose
from ..collision.colliders import BOX, PLANE, Collider, smaller_of
from ..collision.features import is_face
from ..collision.pairs import Pair, flow_at, points_in, renew_points
from ..language import call, kernel, real, routine, where
from .crumbling import forgive_overlap
from .tolerances import SLOP, SQUEEZED, size_of, thickness_of
from .world import WORK_IN_BUDGET, Worker, World, gives_way, island_of


@kernel
def begin_item(worker: Worker) -> None:
    """Have its query forget the way out that it knows, which would depend on the items that it has taken."""
    worker.query.exit.pose = Pose(Mat3(ZERO, ZERO, ZERO), ZERO)


@kernel
def least_gap(pair: Pair) -> float:
    """What is sure to be left of the gap that a pair without points had."""
    # A plane that turns moves ever faster further out.
    if pair.count or (pair.b.kind == PLANE and len(pair.b.link.dofs)):
        return -math.inf
    return pair.clearance - pair.a.odometer - pair.b.odometer


@kernel
def collide_pair(worker: Worker, pair: Pair, a: Collider, b: Collider, span: float, reach: float) -> None:
    query = worker.query
    query.a, query.b, query.triangle_index, query.sweep = a, b, pair.triangle, ZERO
    query.range, query.slop, query.span, query.work = reach, SLOP * size_of(pair), span, 0
    query.last_normal, query.guess, query.has_swept = pair.normal if pair.count else ZERO, pair.normal, False
    call(worker.world.routines.collide, query)
    worker.hand.work += 2 + query.work // WORK_IN_BUDGET


@kernel
def note_stance(pair: Pair) -> None:
    a, b = pair.a.pose, pair.b.pose
    pair.rotation, pair.other_rotation, pair.apart = a.rotation, b.rotation, a.position - b.position


@kernel
def carry_points(world: World, pair: Pair, reach: float) -> bool:
    """Move the points along with the shapes, which is right to first order. False if they have come too far."""
    a, b, near = pair.a, pair.b, world.near * size_of(pair)
    mine = a.pose.rotation * transpose(pair.rotation)
    theirs = b.pose.rotation * transpose(pair.other_rotation)
    apart, turn, small = a.pose.position - b.pose.position, mine - theirs, smaller_of(a, b)
    angle = math.sqrt(0.5 * real(dot(turn.x, turn.x) + dot(turn.y, turn.y) + dot(turn.z, turn.z)))
    shift = real(norm(apart - where(small is a, theirs, mine) * pair.apart))
    pair.drift += shift + angle * small.geometry.reach
    if pair.drift > 0.5 * near or reach + pair.drift > pair.range + 0.75 * near:
        return False
    least = math.inf if pair.count else pair.gap - shift - angle * small.geometry.reach
    for point in points_in(world.pool, pair):
        offset = mine * point.offset
        point.normal = where(is_face(point.feature, point.normal), mine, theirs) * point.normal
        point.gap += dot(point.normal, apart + offset - theirs * (point.offset + pair.apart))
        point.offset, point.feature = offset, mine * point.feature
        point.other_feature, least = theirs * point.other_feature, min(least, real(point.gap))
    pair.gap, pair.normal = least, theirs * pair.normal
    return True


@kernel
def note_approaches(world: World, pair: Pair) -> bool:
    """Find how fast each point closes. True if one that bears no load is about to."""
    a, b, fastest, lands = pair.a, pair.b, 0.0, False
    spin = b.motion.angular - a.motion.angular
    velocity = b.motion.linear + cross(b.motion.angular, a.pose.position - b.pose.position) - a.motion.linear
    for point in points_in(world.pool, pair):
        point.approach = real(
            dot(point.normal, velocity + cross(spin, point.offset) - flow_at(pair, point, 0))
        )
        fastest = max(fastest, point.approach)
        if point.approach * pair.span > max(real(point.gap), 0.0) + SLOP * size_of(pair):
            lands |= not dot(point.force, point.normal) > 0
    pair.approach = fastest
    return lands


@routine
def find_points(worker: Worker) -> None:
    """Bring its `pair` up to date within its `reach`, for a `span` in which it is to `travel` so far."""
    world, pair, reach = worker.world, worker.pair, worker.reach
    a, b, pair.span = pair.a, pair.b, worker.span
    worker.hand.work += 1 + pair.count
    if least_gap(pair) > reach:
        pair.gap, pair.range, pair.drift = least_gap(pair), reach, math.inf
        return
    pair.is_slow = worker.travel < 0.5 * world.near * size_of(pair) and not (
        world.solves_fully or pair.deforms
    )
    # What lands may yet pass by, which only a new search can tell.
    if not (pair.is_slow and pair.drift < math.inf and carry_points(world, pair, reach)) or note_approaches(
        world, pair
    ):
        collide_pair(worker, pair, a, b, pair.span, reach)
        renew_points(world.pool, pair, worker.query)
        if pair.deforms:
            call((a if len(a.geometry.flows) else b).geometry.find_triangles, worker)
        if world.has_glue:
            forgive_overlap(world, pair)
        note_approaches(world, pair)
        # A point does not stay in one place on what is round.
        is_steady = pair.is_slow and not worker.query.has_swept and (a.kind >= BOX or not pair.count)
        pair.range, pair.drift = reach, 0.0 if is_steady else math.inf
        pair.clearance = pair.gap + a.odometer + b.odometer
    if pair.count and pair.gap < -SQUEEZED * thickness_of(pair):
        pair.drift = math.inf
        island_of(world, a if gives_way(world, a) else b).is_squeezed = True
    if pair.drift < math.inf:
        note_stance(pair)


@kernel
def measure(worker: Worker, pair: Pair, span: float, travel: float, reach: float) -> None:
    worker.pair, worker.span, worker.travel, worker.reach = pair, span, travel, reach
    call(worker.world.routines.find_points, worker)
