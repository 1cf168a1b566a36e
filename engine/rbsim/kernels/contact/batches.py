"""Sweeping eight points at a time, on the processor's vector units."""

from __future__ import annotations

from ..algebra.vectors import ZERO, Vec3, dot, transpose
from ..language import (
    LANES,
    Table,
    clamp,
    gather,
    inlined,
    kernel,
    lane_of,
    lane_sum,
    larger,
    magnitude,
    part,
    routine,
    scatter,
)
from .solver import OPEN_BATCHES, Block, Slab, Solver, within_circle


@inlined
def seats_of(solver: Solver, batch: int, row: int) -> Table[int]:
    """Where its bodies are on one side, where they are on the other, or its blocks."""
    return part(solver.seats, (3 * batch + row) * LANES, LANES)


@kernel
def fill_lane(solver: Solver, batch: int, place: int, block: Block) -> None:
    lane, lane_of(solver.impulses[batch], place).impulse = (
        lane_of(solver.batches[batch], place),
        block.impulse,
    )
    lane.frame, lane.mine, lane.theirs, lane.offset = block.frame, block.mine, block.theirs, block.offset
    lane.direction, lane.coupling = ZERO, block.coupling
    lane.normal_mass, lane.least, lane.most = block.normal_mass, block.least, block.most
    lane.weight = block.coupling.x / (block.size * block.size)
    if solver.has_friction:
        lane.tangent_mass, lane.friction = block.tangent_mass, block.friction


@kernel
def close_batch(slab: Slab, place: int) -> None:
    """Let the bodies of an open batch into another. Its empty lanes get no impulse."""
    solver, (batch, filled) = slab.solver, divmod(slab.filling[place] - 1, LANES)
    for lane in range(LANES):
        for side in range(2):
            seats = seats_of(solver, batch, side)
            if lane > filled:
                seats[lane] = slab.first_x
            solver.taken[seats[lane] // LANES] &= ~(1 << place)
        if lane > filled:
            empty, seats_of(solver, batch, 2)[lane] = lane_of(solver.batches[batch], lane), -1
            empty.least = empty.most = empty.friction = 0.0
            lane_of(solver.impulses[batch], lane).impulse = empty.direction = ZERO
    slab.filling[place] = 0


@routine
def seat_blocks(slab: Slab) -> None:
    """Put each point into the first open batch that has neither of its bodies."""
    solver, filling, slab.single_count = slab.solver, slab.filling, 0
    for index in range(slab.first_block, slab.first_block + slab.count):
        block = solver.blocks[index]
        if not block.enabled:
            continue
        mine, theirs, place = block.first // LANES, block.other_first // LANES, 0
        taken = solver.taken[mine] | solver.taken[theirs] if block.has_lane else -1
        while place < OPEN_BATCHES and taken >> place & 1:
            place += 1
        if place == OPEN_BATCHES:
            solver.singles[slab.first_block + slab.single_count] = index
            slab.single_count += 1
            continue
        if not filling[place]:
            filling[place], slab.batch_count = (
                (slab.first_batch + slab.batch_count) * LANES,
                slab.batch_count + 1,
            )
        batch, lane = divmod(filling[place], LANES)
        fill_lane(solver, batch, lane, block)
        seats_of(solver, batch, 0)[lane] = block.first or slab.first_x
        seats_of(solver, batch, 1)[lane] = block.other_first or slab.first_x
        seats_of(solver, batch, 2)[lane] = index
        for row in mine, theirs:
            if row:
                solver.taken[row] |= 1 << place
        filling[place] += 1
        if lane == LANES - 1:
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
    for turn in range(slab.batch_count):
        # Neighbours share bodies, so each would wait for the last.
        index = slab.first_batch + turn // 2 + (turn & 1) * ((slab.batch_count + 1) // 2)
        batch, seats, other_seats = (
            solver.batches[index],
            seats_of(solver, index, 0),
            seats_of(solver, index, 1),
        )
        own, a, b = solver.impulses[index], gather(x, seats), gather(x, other_seats)
        linear, angular = Vec3(a[0], a[1], a[2]), Vec3(a[3], a[4], a[5])
        other_linear, other_angular = Vec3(b[0], b[1], b[2]), Vec3(b[3], b[4], b[5])
        slip = linear * batch.mine.linear + other_linear * batch.theirs.linear
        if has_friction:
            rate = transpose(batch.mine.angular) * angular + transpose(batch.theirs.angular) * other_angular
            rate += batch.offset + transpose(batch.frame) * slip
            carried = batch.direction * momentum
            old = own.impulse * scale + carried
            normal = clamp(old.x - rate.x * batch.normal_mass, batch.least, batch.most)
            grip = old - (rate + batch.coupling * (normal - old.x)) * batch.tangent_mass
            own.impulse = within_circle(normal, grip.y, grip.z, batch.friction * normal)
            step = own.impulse - old
            batch.direction, change = carried + step, dot(step, step) * batch.coupling.x
            force, torque, other_torque = (
                batch.frame * step,
                batch.mine.angular * step,
                batch.theirs.angular * step,
            )
        else:
            # This reads a third of the memory.
            arm, other_arm = batch.mine.angular.x, batch.theirs.angular.x
            closing = (
                batch.offset.x + dot(batch.frame.x, slip) + dot(arm, angular) + dot(other_arm, other_angular)
            )
            along = batch.direction.x * momentum
            before = own.impulse.x * scale + along
            push = clamp(before - closing * batch.normal_mass, batch.least, batch.most) - before
            own.impulse, batch.direction = Vec3(before + push, 0.0, 0.0), Vec3(along + push, 0.0, 0.0)
            change = push * push * batch.coupling.x
            force, torque, other_torque = batch.frame.x * push, arm * push, other_arm * push
        energy, error = energy + change, larger(error, change * batch.weight)
        linear, angular = linear + force * batch.mine.linear, angular + torque
        scatter(x, seats, (linear.x, linear.y, linear.z, angular.x, angular.y, angular.z))
        linear, angular = other_linear + force * batch.theirs.linear, other_angular + other_torque
        scatter(x, other_seats, (linear.x, linear.y, linear.z, angular.x, angular.y, angular.z))
    slab.energy, slab.error = lane_sum(energy), magnitude(error)


@routine
def empty_batches(slab: Slab) -> None:
    solver = slab.solver
    for batch in range(slab.first_batch, slab.first_batch + slab.batch_count):
        for lane in range(LANES):
            index = seats_of(solver, batch, 2)[lane]
            if index >= 0:
                solver.blocks[index].impulse = lane_of(solver.impulses[batch], lane).impulse
    slab.batch_count = 0
