"""Sampling an engaged island around a kick.

Its speeds are blended across the kick, and its positions coast from there, so steady accelerations come out exact.
A blow is not blended, which would put the bodies in one another.
"""

from __future__ import annotations

from ..algebra.spatial import Wrench, wrench_from
from ..algebra.vectors import ZERO, Vec3, dot
from ..collision.colliders import Collider
from ..constraints.rows import JOINTS, TENDON, measure
from ..constraints.solver import note_force
from ..dynamics.bodies import BODY_COLUMNS
from ..dynamics.kinematics import put_vector, vector_at
from ..forces.applied import body_on, push
from ..integrators.stepper import copy, show_state, visit
from ..integrators.steps import TIME_FUZZ
from ..language import Scalar, Table, call, kernel, part, routine, run_all
from ..stepping.glances import look_at_start
from ..stepping.ledger import POTENTIAL, TOTAL_COLUMNS, WORK, mechanical_energy
from .easing import shift
from .islands import ASLEEP, ENGAGED, RIDING, SMOOTH, ContactIsland
from .jobs import member_grain, share_of, share_out
from .momentum import weight_of
from .world import Worker, World, members_of


@routine
def replay_contacts(island: ContactIsland) -> None:
    """A force law that gives a sample the forces of the last kick, for the joints' reactions."""
    if island.replaying:
        for collider in island.colliders:
            push(collider.body, ZERO, collider.load)
        for carried in island.carried:
            push(body_on(island.stepper.system, carried.collider.link), ZERO, carried.collider.load)
        for dof in part(island.stepper.system.dofs, 0, len(island.efforts)):
            if island.implicit[dof.index] > 0:
                dof.effort = island.efforts[dof.index]
        for row in island.rows:
            measure(row)
            row.multiplier = row.last_force
            if row.kind in (JOINTS, TENDON):
                note_force(row)
            else:
                push(row.body, ZERO, row.wrench * row.multiplier)
                push(row.other, ZERO, row.other_wrench * row.multiplier)


@kernel
def blend(world: World, island: ContactIsland, since: Scalar) -> None:
    """Put the state of a time near the kick in the stepper's `q0` and `y0`."""
    stepper, pending_kick, nv = island.stepper, island.pending_kick, len(island.change)
    y, kick = stepper.y0, pending_kick + 0.5 * world.step
    # The shares of the kick in the speed at that time, and in the mean speed from now until then.
    share, mean = (since + pending_kick) / kick, (0.5 * since + pending_kick) / kick
    if island.had_impulsive_kick:
        share = mean = 1.0 if since > 0 else 0.0
    for index in range(nv):
        y[nv + index] += island.change[index] * mean
    island.duration = since
    call(world.routines.coast, island)
    for index in range(nv):
        y[nv + index] += island.change[index] * (share - mean)
    for index in range(2 * nv, len(y) - 1):
        y[index] += stepper.slopes[index] * since


@kernel
def visit_sample(world: World, island: ContactIsland) -> None:
    stepper, island.replaying = island.stepper, True
    if island.is_plain:
        # Its forces are not recorded, so they are only cleared.
        pushes = island.pushes
        if len(pushes) > 1:
            island.pushes = part(pushes, 0, 1)
            call(world.routines.evaluate_forces, island)
            island.pushes = pushes
        else:
            call(world.routines.evaluate_forces, island)
        stepper.system.time = world.run.times[world.next_sample]
        show_state(stepper)
    else:
        copy(stepper.y0, stepper.y)
        visit(stepper, world.run.times[world.next_sample], len(stepper.method.nodes))
    stepper.y[len(stepper.y) - 1] = mechanical_energy(stepper.system) - island.balance
    island.replaying = False
    copy(island.saved_q, stepper.q0)
    copy(island.saved_y, stepper.y0)


@kernel
def is_blended(world: World, island: ContactIsland) -> bool:
    return island.state == ENGAGED and island.pending_kick + world.step > 0


@routine
def blend_members(worker: Worker) -> None:
    """Take them to the next sample. Those that float are visited once their momentum has been restored."""
    world = worker.world
    for index in share_of(worker, members_of(world), member_grain(world)):
        island = world.islands[index]
        copy(island.stepper.q0, island.saved_q)
        copy(island.stepper.y0, island.saved_y)
        if is_blended(world, island):
            if world.is_heap and world.depenetrates:
                shift(world, island)
            blend(world, island, world.since)
        if not world.floats:
            visit_sample(world, island)
        worker.hand.work += 4 * len(island.links)


@routine
def record_samples(world: World) -> None:
    """Record the members' samples before `sample_until`, while the budget lasts.

    It spoils what `evaluate_forces` found.
    """
    times, kept, output = world.run.times, world.momentum, world.run.output
    while (
        world.next_sample < len(times) and times[world.next_sample] < world.sample_until and world.budget > 0
    ):
        world.since, moves = times[world.next_sample] - world.now - world.lateness, False
        if not share_out(world, world.routines.blend_members, world.member_count, member_grain(world)):
            return
        for index in part(world.members, 0, world.member_count * world.floats):
            if is_blended(world, world.islands[index]):
                world.momentum += weight_of(world.islands[index]) * (world.since - 0.5 * world.step)
                moves = True
        if moves:
            call(world.routines.restore_momentum, world)
        for index in members_of(world):
            island = world.islands[index]
            if world.floats:
                visit_sample(world, island)
            if island.smooth[0].sample == world.next_sample:
                output.sample = world.next_sample - output.first
                island.smooth[0].sample = world.next_sample + 1
                run_all(island.smooth[0].recorders)
            world.budget -= 4 * len(island.links)
        world.next_sample, world.momentum = world.next_sample + 1, kept


@kernel
def record_until(world: World, until: float) -> bool:
    """Record the members' samples before a time, and say whether that is done. One at that very time is left."""
    times, world.sample_until = world.run.times, until * (1 - TIME_FUZZ)
    if world.next_sample < len(times) and times[world.next_sample] < world.sample_until:
        call(world.routines.record_samples, world)
    return world.next_sample == len(times) or times[world.next_sample] >= world.sample_until


@kernel
def record_alone(world: World, island: ContactIsland, until: float) -> bool:
    """`record_until` for an island with no kick pending."""
    world.members[0], world.member_count, world.step = island.index, 1, 0.0
    world.next_sample, world.link_count, world.floats = island.smooth[0].sample, len(island.links), False
    return record_until(world, until)


@kernel
def repeat_row(numbers: Table[Scalar], sample: int, width: int, first: int, count: int) -> None:
    copy(part(numbers, (sample - 1) * width + first, count), part(numbers, sample * width + first, count))


@kernel
def repeat_sample(world: World, island: ContactIsland) -> None:
    """Record a plain body that sleeps, and did so in its last sample."""
    output, link, smooth = world.run.output, island.links[0], island.smooth[0]
    row, sample = island.stepper.system.bodies[0].index * BODY_COLUMNS, smooth.sample - output.first
    repeat_row(output.q, sample, output.nq, link.public_q, 7)
    repeat_row(output.v, sample, output.nv, link.public_v, 6)
    repeat_row(output.bodies, sample, output.body_count * BODY_COLUMNS, row, BODY_COLUMNS)
    energy = dot(link.drift.linear, link.pose.position) * link.inertia.mass
    output.totals[sample * TOTAL_COLUMNS + POTENTIAL] += energy
    output.totals[sample * TOTAL_COLUMNS + WORK] += energy - island.balance
    smooth.sample, world.budget = smooth.sample + 1, world.budget - 1


@kernel
def record_sleepers(world: World) -> bool:
    """Record the samples of this tick for all that sleep, and say whether that is done."""
    times, until, stop = world.run.times, world.end * (1 - TIME_FUZZ), world.sleep_sample
    while stop < len(times) and times[stop] < until:
        stop += 1
    has_sleepers = world.awake_count < len(world.islands) or not world.has_awake
    while world.cursor < len(world.islands) and stop > world.sleep_sample and has_sleepers:
        island = world.islands[world.cursor]
        if (
            island.state == ASLEEP
            and island.is_plain
            and island.was_recorded_asleep
            and not len(island.riders)
        ):
            while island.smooth[0].sample < stop:
                if world.budget <= 0:
                    return False
                repeat_sample(world, island)
        elif island.state == ASLEEP and island.smooth[0].sample < stop:
            if not record_alone(world, island, world.end):
                return False
            island.was_recorded_asleep = True
        world.cursor += 1
    world.sleep_sample = stop
    return True


@kernel
def add_vector(numbers: Table[Scalar], at: int, vector: Vec3) -> None:
    put_vector(numbers, at, vector_at(numbers, at) + vector)


@kernel
def record_load(world: World, row: int, collider: Collider, other: Collider, wrench: Wrench) -> None:
    """The wrench is about the world's origin. What is fixed passes it on to its parents."""
    output, body = world.run.output, collider.body
    for touch in world.touches:
        if touch.body == body.index and touch.other in (other.body.index, -1):
            add_vector(output.sensors, row * output.sensor_width + touch.column, wrench.force)
    first = row * output.body_count
    add_vector(output.contact_forces, 3 * (first + body.index), wrench.force)
    while not len(body.link.dofs) and body.index >= 0:
        load = wrench_from(wrench, -body.anchor)
        add_vector(output.reactions, 6 * (first + body.index), -load.torque)
        add_vector(output.reactions, 6 * (first + body.index) + 3, -load.force)
        body = body.parent


@kernel
def record_loads(world: World, row: int) -> None:
    for pair in part(world.pool.pairs, 1, world.pool.used):
        if pair.may_touch:
            load = wrench_from(pair.load, pair.a.pose.position)
            record_load(world, row, pair.a, pair.b, load)
            record_load(world, row, pair.b, pair.a, load * -1.0)


@kernel
def record_forces(world: World, until: float) -> bool:
    """Give the samples before a time the contact forces as they stand, and say whether that is done."""
    times = world.run.times
    while world.sample < len(times) and times[world.sample] < until * (1 - TIME_FUZZ):
        if world.budget <= 0:
            return False
        record_loads(world, world.sample - world.run.output.first)
        world.sample, world.budget = world.sample + 1, world.budget - 1 - world.pool.used // 4
    return True


@routine
def glance_at_contact(world: World) -> None:
    """Record the state at the horizon in the row that the output names. Follows `arrive`."""
    for island in world.islands:
        stepper = island.stepper
        if island.state != RIDING:
            stepper.start, island.replaying = world.time, island.state != SMOOTH
            look_at_start(stepper)
            island.replaying = False
        if island.state in (ENGAGED, ASLEEP):
            stepper.y[len(stepper.y) - 1] = mechanical_energy(stepper.system) - island.balance
        if island.state != RIDING:
            run_all(island.smooth[0].recorders)
    record_loads(world, world.run.output.sample)
