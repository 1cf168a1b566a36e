"""Sampling an engaged mover around a kick.

Its speeds are blended across the kick, and its positions coast from there, so steady accelerations come out exact.
A blow is not blended, which would put the bodies in one another.
"""

from __future__ import annotations

from ..algebra.spatial import Wrench, wrench_from
from ..algebra.vectors import ZERO, Vec3
from ..collision.colliders import Collider
from ..collision.pairs import points_in
from ..constraints.rows import JOINTS, measure
from ..constraints.solver import note_force
from ..dynamics.kinematics import put_vector, vector_at
from ..forces.applied import push
from ..integrators.stepper import copy, visit
from ..integrators.steps import TIME_FUZZ
from ..language import Scalar, Table, call, kernel, part, run_all, stage
from ..stepping.ledger import mechanical_energy
from .islands import ENGAGED, Mover
from .world import World


@stage
def replay_contacts(mover: Mover) -> None:
    """A force law that gives a sample the forces of the last kick, for the joints' reactions."""
    if mover.replaying:
        for collider in mover.colliders:
            push(collider.body, ZERO, collider.load)
        for row in mover.rows:
            measure(row)
            row.multiplier = row.last_force
            if row.kind == JOINTS:
                note_force(row)
            else:
                push(row.body, ZERO, row.wrench * row.multiplier)
                push(row.other, ZERO, row.other_wrench * row.multiplier)


@kernel
def blend(world: World, mover: Mover, since: Scalar) -> None:
    """Put the state of a time near the kick in the stepper's `q0` and `y0`."""
    stepper, owed, nv = mover.stepper, mover.owed, len(mover.change)
    y, kick = stepper.y0, owed + 0.5 * world.step
    # The shares of the kick in the speed at that time, and in the mean speed from now until then.
    share, mean = (since + owed) / kick, (0.5 * since + owed) / kick
    if mover.jolted:
        share = mean = 1.0 if since > 0 else 0.0
    for index in range(nv):
        y[nv + index] += mover.change[index] * mean
    mover.duration = since
    call(world.stages.coast, mover)
    for index in range(nv):
        y[nv + index] += mover.change[index] * (share - mean)
    for index in range(2 * nv, len(y) - 1):
        y[index] += stepper.slopes[index] * since


@stage
def record_samples(world: World) -> None:
    """Those of one mover that come before `sample_until`. It spoils what `sense` found."""
    mover, run = world.mover, world.run
    island, stepper = mover.alone[0], mover.stepper
    moves = mover.state == ENGAGED and mover.owed + world.step > 0
    copy(stepper.q0, mover.saved_q)
    copy(stepper.y0, mover.saved_y)
    mover.replaying = True
    while island.sample < len(run.times) and run.times[island.sample] < world.sample_until:
        time = run.times[island.sample]
        if moves:
            blend(world, mover, time - world.now - world.lateness)
        copy(stepper.y0, stepper.y)
        visit(stepper, time, len(stepper.method.nodes))
        stepper.y[len(stepper.y) - 1] = mechanical_energy(stepper.system) - mover.balance
        run.output.sample = island.sample
        run_all(island.recorders)
        island.sample += 1
        copy(mover.saved_q, stepper.q0)
        copy(mover.saved_y, stepper.y0)
    mover.replaying = False


@kernel
def record_until(world: World, mover: Mover, until: float) -> None:
    """A sample at that very time is left for later."""
    times, sample = world.run.times, mover.alone[0].sample
    if sample < len(times) and times[sample] < until * (1 - TIME_FUZZ):
        world.mover, world.sample_until = mover, until * (1 - TIME_FUZZ)
        call(world.stages.record_samples, world)


@kernel
def add_vector(numbers: Table[Scalar], at: int, vector: Vec3) -> None:
    put_vector(numbers, at, vector_at(numbers, at) + vector)


@kernel
def record_load(world: World, collider: Collider, wrench: Wrench) -> None:
    """The wrench is about the world's origin. What is fixed passes it on to its parents."""
    output, body = world.run.output, collider.body
    row = world.sample * output.body_count
    add_vector(output.contact_forces, 3 * (row + body.index), wrench.force)
    while collider.mover == len(world.movers) and body is not world.ground_body:
        load = wrench_from(wrench, -body.anchor)
        add_vector(output.reactions, 6 * (row + body.index), -load.torque)
        add_vector(output.reactions, 6 * (row + body.index) + 3, -load.force)
        body = body.parent


@kernel
def record_forces(world: World, until: float) -> None:
    """Give the samples before a time the contact forces as they stand."""
    pool, times = world.pool, world.run.times
    while world.sample < len(times) and times[world.sample] < until * (1 - TIME_FUZZ):
        for slot in part(pool.listed, 0, pool.count):
            pair = pool.pairs[slot]
            if pair.live:
                total = Wrench(pair.twist, ZERO)
                for point in points_in(pool, pair):
                    total += wrench_from(Wrench(ZERO, point.force), pair.a.pose.position + point.offset)
                record_load(world, pair.a, total)
                record_load(world, pair.b, total * -1.0)
        world.sample += 1
