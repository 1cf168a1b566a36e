"""The tolerances with which a solve that changes speeds is started. They are finest where all is nearly at rest."""

from __future__ import annotations

import math

from ..algebra.vectors import dot, norm
from ..language import kernel, real
from .tolerances import COARSE_AIM, NOISY_SPEED, POLISHED_ERROR, RELATIVE_AIM, ROUND_OFF_ERROR, STEPS_PER_FALL
from .world import World, cluster_leader, members_of

# What solves may spend on digits beyond their tolerance in a longest step, and what one may that is differentiated.
SPARE_WORK, AMPLE_WORK = 10_000, 200_000
# More islands than this, in motion, are not worth that.
FEW = 3
# In unit speeds: a slower body is part of a stack. So many layers of those need no finer tolerance.
RESTING_PACE, LOW_LAYERS = 0.1, 6
# The fewest sweeps in a heap that moves, and those for which a low one keeps to its aim.
LEAST_SWEEPS, CHEAP_SWEEPS = 8, 4
# A heap that has been nearly at rest for so many falls aims at that share of its fine error, for so many sweeps.
LINGERING_FALLS, LINGERING_AIM, LINGERING_SWEEPS = 16, 0.01, 16


@kernel
def layers_at_rest(world: World) -> float:
    """How many bodies high its members lie that hardly move. A heavy one counts for the root of its weight."""
    down = world.islands[world.members[0]].stepper.system.gravity
    top, bottom, thickness, count = -math.inf, math.inf, 0.0, 0
    heaviest = lightness = 0.0
    for index in members_of(world):
        island = world.islands[index]
        if island.speed < RESTING_PACE and island.mass > 0:
            height = -real(dot(island.place, down))
            top, bottom = max(top, height), min(bottom, height)
            thickness, count = thickness + island.thickness, count + 1
            heaviest, lightness = max(heaviest, island.mass), lightness + 1 / island.mass
    if not top > bottom:
        return 0.0
    layers = min((top - bottom) * count / (thickness * real(norm(down))), count)
    return max(layers, math.sqrt(heaviest * lightness / count))


@kernel
def lingers(world: World) -> bool:
    """Whether most members have long been nearly at rest."""
    count = 0
    for index in members_of(world):
        island = world.islands[index]
        if island.speed > RESTING_PACE:
            island.last_moved = world.now
        count += world.now - island.last_moved > LINGERING_FALLS * island.fall_time
    return 2 * count > world.member_count


@kernel
def aim_in_heap(world: World, error: float, is_settled: bool) -> None:
    """Errors add up through a stack, and a tall one buckles under them."""
    solver, step = world.solver, world.longest_step
    tallness = max(layers_at_rest(world) / LOW_LAYERS, 1.0) ** 2
    solver.aim, solver.cheap_sweeps = error / tallness / step, CHEAP_SWEEPS * tallness
    solver.loosest = solver.good_enough = error / step
    finest = LINGERING_AIM * world.quality.fine_error / step
    # What still rolls or wobbles in it would set an error under which all the rest creeps.
    if (
        lingers(world)
        and not is_settled
        and finest / LINGERING_SWEEPS**2 < solver.aim / solver.cheap_sweeps**2
    ):
        solver.aim, solver.cheap_sweeps = finest, LINGERING_SWEEPS
    solver.is_thorough &= not is_settled and tallness > 1
    if solver.is_thorough:
        solver.aim = solver.loosest = solver.goal = world.quality.settled_error / step
    # An easing that was hard had to make up for the kick.
    solver.least_sweeps = 0 if is_settled else max(LEAST_SWEEPS, cluster_leader(world).easing_sweeps // 2)


@kernel
def choose_tolerances(world: World, square: float) -> None:
    """`square` is the `fastest_rate` of the blocks."""
    solver, step, speed = world.solver, world.longest_step, 0.0
    last_speed, quality = (
        math.inf if world.solves_fully else 0.0,
        world.for_few if world.bounces else world.quality,
    )
    for index in members_of(world):
        island = world.islands[index]
        last_speed, island.speed = max(last_speed, island.speed), island.pace
        speed = max(speed, island.speed)
    # In sizes a step. What gravity alone would do in one is no motion.
    rate = math.sqrt(square) * step
    motion = min(rate, speed / STEPS_PER_FALL) * (not world.solves_fully)
    error = min(max(quality.relative_error * motion, quality.fine_error), quality.coarse_error)
    # Forces that have kept it still need not be found again. Those that have just stopped it do.
    is_settled = max(speed, last_speed) < 0.5 * quality.still_speed
    solver.is_thorough = speed < NOISY_SPEED and not world.impacts
    solver.goal = (ROUND_OFF_ERROR if world.solves_fully else POLISHED_ERROR) / step
    spare_work = int(SPARE_WORK * world.turning_step / step) * (
        solver.is_thorough or (world.member_count <= FEW and not world.is_steered)
    )
    solver.spare_work = AMPLE_WORK if world.solves_fully else spare_work
    solver.least_sweeps, solver.cheap_sweeps, solver.good_enough = 0, 0.0, 0.0
    if quality is world.for_heaps:
        aim_in_heap(world, error, is_settled)
    elif solver.is_thorough:
        solver.aim = quality.settled_error / step
        solver.loosest = quality.fine_error / step if is_settled else solver.aim
    else:
        solver.aim = max(min(RELATIVE_AIM * rate, COARSE_AIM) * quality.looseness, quality.fine_error) / step
        solver.loosest = max(error / step, solver.aim)
