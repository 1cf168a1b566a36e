"""Running a model interval by interval, each from a given state.

With floats it rolls a feedback policy out, and stores the states. With dual numbers it nudges each stored state, and
so finds the Jacobians of all the intervals in one pass. A state is each island's q, and then the rest of its y.
"""

from __future__ import annotations

from ..algebra.rotations import conjugate, log
from ..collision.pairs import forget, retire
from ..contact.islands import SMOOTH
from ..contact.world import BEGIN_TICK, World, go_to
from ..dynamics.kinematics import put_vector, quaternion_at, turns_freely
from ..integrators.stepper import Stepper, displace
from ..language import Record, Routine, Scalar, Table, Task, call, clamp, kernel, part, real, routine, run_all
from ..stepping.advance import ARRIVED, PAUSED, Run, SmoothIsland, abandon_step


class Shots(Record):
    islands: Table[SmoothIsland]
    run: Run  # of those that cannot collide
    advance: Routine
    contact: Table[Task]
    intervals: int
    hold: float
    duration: float
    controls: Table[Scalar]  # the run's table
    states: Table[float]  # a row for each interval's start, and for the end
    nudge: Table[Scalar]
    gap: Table[Scalar]  # between two states, in the tangent space

    steers: bool
    reference: Table[float]  # states
    policy: Table[float]  # by interval and control: the gain on each entry of the gap, and then the control
    least: Table[float]  # by interval and control
    most: Table[float]
    gaps: Table[Scalar]  # when it does not steer: of each interval's end from the stored one

    interval: int
    budget: int
    status: int


class ContactShots(Record):
    shots: Shots
    world: World
    advance: Routine


@kernel
def state_row(shots: Shots, states: Table[float], row: int) -> Table[float]:
    width = len(shots.states) // (shots.intervals + 1)
    return part(states, row * width, width)


@kernel
def moving_part(stepper: Stepper) -> Table[Scalar]:
    """Its speeds and states."""
    return part(stepper.y0, len(stepper.system.dofs), len(stepper.y0) - len(stepper.system.dofs) - 1)


@kernel
def load(shots: Shots, state: Table[float]) -> None:
    at = column = 0
    for island in shots.islands:
        stepper = island.stepper
        q, rest, nv = stepper.q0, moving_part(stepper), len(stepper.system.dofs)
        for index in range(len(q)):
            q[index] = state[at + index]
        displace(stepper.system, q, part(shots.nudge, column, nv), q)
        for index in range(len(rest)):
            rest[index] = state[at + len(q) + index] + shots.nudge[column + nv + index]
        at, column = at + len(q) + len(rest), column + nv + len(rest)
        stepper.start, stepper.y0[len(stepper.y0) - 1] = shots.interval * shots.hold, 0.0
        abandon_step(island)
        if not shots.interval:
            stepper.proposal, island.status, island.window_start = shots.hold, PAUSED, 0.0
            island.next_break = island.sample = island.steps = 0


@kernel
def store(shots: Shots, state: Table[float]) -> None:
    at = 0
    for island in shots.islands:
        for numbers in (island.stepper.q0, moving_part(island.stepper)):
            for number in numbers:
                state[at], at = real(number), at + 1


@kernel
def measure_gap(shots: Shots, state: Table[float], gap: Table[Scalar]) -> None:
    """Write into `gap` the difference from a state to the islands' present one, in the tangent space."""
    at = column = 0
    for island in shots.islands:
        q = island.stepper.q0
        for link in island.stepper.system.links:
            plain = len(link.dofs) - 3 * turns_freely(link)
            for place in range(plain):
                gap[column + place] = q[link.first_q + place] - state[at + place]
            if turns_freely(link):
                turn = conjugate(quaternion_at(state, at + plain)) * quaternion_at(q, link.first_q + plain)
                put_vector(gap, column + plain, log(turn))
            at, column = at + len(link.q), column + len(link.dofs)
        for number in moving_part(island.stepper):
            gap[column], at, column = number - state[at], at + 1, column + 1


@kernel
def steer(shots: Shots) -> None:
    gap, count = shots.gap, len(shots.least) // shots.intervals
    measure_gap(shots, state_row(shots, shots.reference, shots.interval), gap)
    for control in range(count):
        at = shots.interval * count + control
        gains = part(shots.policy, at * (len(gap) + 1), len(gap) + 1)
        level = gains[len(gap)]
        for index in range(len(gap)):
            level += gains[index] * real(gap[index])
        shots.controls[at] = clamp(level, shots.least[at], shots.most[at])


@routine
def shoot(shots: Shots) -> None:
    run = shots.run
    for interval in range(shots.intervals):
        shots.interval = interval
        load(shots, state_row(shots, shots.states, interval))
        if shots.steers:
            steer(shots)
        # A sample at the end of an interval waits, and so belongs to the next.
        run.waits = interval + 1 < shots.intervals
        run.horizon = (interval + 1) * shots.hold if run.waits else shots.duration
        run.island, run.budget, run.stop_sample = 0, shots.budget, len(run.times)
        call(shots.advance, run)
        shots.status, shots.budget = run.status, run.budget
        if shots.status == ARRIVED:
            run_all(shots.contact)
        if shots.status != ARRIVED:
            return
        end = state_row(shots, shots.states, interval + 1)
        if shots.steers:
            store(shots, end)
        else:
            measure_gap(shots, end, part(shots.gaps, interval * len(shots.gap), len(shots.gap)))


@routine
def shoot_contact(request: ContactShots) -> None:
    """Run one interval with contact.

    It starts with no memory of contact, so that its state is all that it depends on.
    """
    shots, world = request.shots, request.world
    for island in world.islands:
        island.state, island.stepper.system.is_engaged = SMOOTH, False
        island.pending_kick, island.still_time, island.was_jolted = 0.0, 0.0, False
        for collider in island.colliders:
            world.search.listed[collider.index].round = 0
    for pair in part(world.pool.pairs, 1, world.pool.used):
        if pair.is_listed:
            forget(pair)
        elif pair.slot:
            retire(world.pool, pair)
    world.has_awake, world.heaped = False, 0
    if not shots.interval:
        world.next_break = world.sample = world.sleep_sample = world.recorded = 0
    world.time, world.ticks, world.event_count = shots.interval * shots.hold, world.ticks + 1, 0
    world.finding_count = world.retries = 0
    go_to(world, BEGIN_TICK)
    world.run.waits, world.run.horizon = shots.run.waits, shots.run.horizon
    world.budget, world.stop_sample = shots.budget, len(shots.run.times)
    call(request.advance, world)
    shots.status, shots.budget = world.status, world.budget
