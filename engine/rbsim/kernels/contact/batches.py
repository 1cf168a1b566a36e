"""Sweeping sixteen points at a time, on the processor's vector units."""

from __future__ import annotations

from ..algebra.vectors import ZERO, Vec3, dot, transpose
from ..language import (
    LANES,
    LINE,
    Table,
    clamp,
    expect,
    gather,
    inlined,
    kernel,
    lane_of,
    lane_sum,
    larger,
    load_lanes,
    magnitude,
    part,
    routine,
    scatter,
    where,
)
from .solver import OPEN_BATCHES, Slab, Solver, within_circle

# In kg: past these, the squares of impulses could leave the range of single precision.
LEAST_MASS, MOST_MASS = 1e-10, 1e12
# The blocks by which memory is fetched ahead.
AHEAD = 8
# The rows of a batch's seats: where in x it reads on either side, where it writes, and its blocks.
READ, WRITTEN, BLOCKS, SEAT_ROWS = 0, 2, 4, 5


@inlined
def seats_of(solver: Solver, batch: int, row: int) -> Table[int]:
    return part(solver.seats, (SEAT_ROWS * batch + row) * LANES, LANES)


@inlined
def seat(slab: Slab, batch: int, lane: int, index: int) -> None:
    """A side without a body reads zeros, and adds to a row of its own. A shared one would make batches wait."""
    solver, spare = slab.solver, slab.first_x + lane * LINE
    first, other_first, seats_of(solver, batch, BLOCKS)[lane] = (
        solver.blocks[index].first,
        solver.blocks[index].other_first,
        index,
    )
    seats_of(solver, batch, READ)[lane], seats_of(solver, batch, READ + 1)[lane] = first, other_first
    seats_of(solver, batch, WRITTEN)[lane] = first or spare
    seats_of(solver, batch, WRITTEN + 1)[lane] = other_first or spare


@inlined
def push(solver: Solver, index: int, force: Vec3, torque: Vec3, other_torque: Vec3) -> None:
    linear, other = force * solver.batches[index].mine.linear, force * solver.batches[index].theirs.linear
    scatter(
        solver.x,
        seats_of(solver, index, WRITTEN),
        (linear.x, linear.y, linear.z, torque.x, torque.y, torque.z),
    )
    turn = other_torque
    scatter(
        solver.x, seats_of(solver, index, WRITTEN + 1), (other.x, other.y, other.z, turn.x, turn.y, turn.z)
    )


@kernel
def close_batch(slab: Slab, place: int) -> None:
    """Load an open batch, apply its impulses, and let its bodies into another. The last block is always empty."""
    solver, (index, last) = slab.solver, divmod(slab.filling[place] - 1, LANES)
    for lane in range(LANES):
        if lane > last:
            seat(slab, index, lane, len(solver.blocks) - 1)
        for side in range(2):
            row = seats_of(solver, index, READ + side)[lane] // LINE
            if row:
                solver.taken[row] &= ~(1 << place)
    batch, slab.filling[place] = solver.batches[index], 0
    load_lanes(batch, solver.blocks, seats_of(solver, index, BLOCKS))
    batch.direction, batch.size = ZERO, where(batch.size > 0, batch.size, 1.0)
    if solver.has_friction:
        impulse = batch.impulse
        slab.gain -= lane_sum(dot(impulse, batch.offset))
        push(
            solver, index, batch.frame * impulse, batch.mine.angular * impulse, batch.theirs.angular * impulse
        )


@routine
def seat_blocks(slab: Slab) -> None:
    """Put each point into the first open batch that has neither of its bodies."""
    solver, filling, slab.single_count = slab.solver, slab.filling, 0
    for index in range(slab.first_block, slab.first_block + slab.count):
        block = solver.blocks[index]
        expect(solver.blocks[min(index + AHEAD, solver.count)])
        mine, theirs, place = block.first // LINE, block.other_first // LINE, 0
        fits = block.has_lane and LEAST_MASS < block.normal_mass < MOST_MASS
        taken = solver.taken[mine] | solver.taken[theirs] if fits else -1
        while place < OPEN_BATCHES and taken >> place & 1:
            place += 1
        if not block.enabled:
            block.impulse = ZERO
        elif place == OPEN_BATCHES:
            solver.singles[slab.first_block + slab.single_count] = index
            slab.single_count += 1
        else:
            if not filling[place]:
                filling[place], slab.batch_count = (
                    (slab.first_batch + slab.batch_count) * LANES,
                    slab.batch_count + 1,
                )
            seat(slab, filling[place] // LANES, filling[place] % LANES, index)
            for row in mine, theirs:
                if row:
                    solver.taken[row] |= 1 << place
            filling[place] += 1
            if filling[place] % LANES == 0:
                close_batch(slab, place)
    for place in range(OPEN_BATCHES):
        if filling[place]:
            close_batch(slab, place)


@routine
def sweep_batches(slab: Slab) -> None:
    """What `sweep_singles` does."""
    solver = slab.solver
    x, scale, momentum, has_friction = solver.x, solver.scale, solver.momentum, solver.has_friction
    energy = error = 0.0
    for index in range(slab.first_batch, slab.first_batch + slab.batch_count):
        batch = solver.batches[index]
        a, b = gather(x, seats_of(solver, index, READ)), gather(x, seats_of(solver, index, READ + 1))
        linear, angular = Vec3(a[0], a[1], a[2]), Vec3(a[3], a[4], a[5])
        other_linear, other_angular = Vec3(b[0], b[1], b[2]), Vec3(b[3], b[4], b[5])
        slip = linear * batch.mine.linear + other_linear * batch.theirs.linear
        if has_friction:
            rate = transpose(batch.mine.angular) * angular + transpose(batch.theirs.angular) * other_angular
            rate += batch.offset + transpose(batch.frame) * slip
            carried = batch.direction * momentum
            old = batch.impulse * scale + carried
            normal = clamp(old.x - rate.x * batch.normal_mass, batch.least, batch.most)
            grip = old - (rate + batch.coupling * (normal - old.x)) * batch.tangent_mass
            batch.impulse = within_circle(normal, grip.y, grip.z, batch.friction * normal)
            step = batch.impulse - old
            batch.direction, change = carried + step, dot(step, step) * batch.coupling.x
            force, torque, other_torque = (
                batch.frame * step,
                batch.mine.angular * step,
                batch.theirs.angular * step,
            )
        else:
            # A third of the work.
            arm, other_arm = batch.mine.angular.x, batch.theirs.angular.x
            closing = (
                batch.offset.x + dot(batch.frame.x, slip) + dot(arm, angular) + dot(other_arm, other_angular)
            )
            along = batch.direction.x * momentum
            before = batch.impulse.x * scale + along
            nudge = clamp(before - closing * batch.normal_mass, batch.least, batch.most) - before
            batch.impulse, batch.direction = Vec3(before + nudge, 0.0, 0.0), Vec3(along + nudge, 0.0, 0.0)
            change = nudge * nudge * batch.coupling.x
            force, torque, other_torque = batch.frame.x * nudge, arm * nudge, other_arm * nudge
        energy, error = (
            energy + change,
            larger(error, change * (batch.coupling.x / (batch.size * batch.size))),
        )
        push(solver, index, force, torque, other_torque)
    slab.energy, slab.error = lane_sum(energy), magnitude(error)


@routine
def empty_batches(slab: Slab) -> None:
    solver = slab.solver
    for batch in range(slab.first_batch, slab.first_batch + slab.batch_count):
        for lane in range(LANES):
            index = seats_of(solver, batch, BLOCKS)[lane]
            if index < solver.count:
                solver.blocks[index].impulse = lane_of(solver.batches[batch], lane).impulse
    slab.batch_count = 0
