"""Islands that start asleep, and those that appear later. Contact wakes the first kind as it does any sleeper."""

from __future__ import annotations

from ..algebra.spatial import Motion
from ..algebra.vectors import Vec3
from ..collision.boxes import Box
from ..dynamics.kinematics import put_vector, vector_at
from ..integrators.stepper import revisit
from ..integrators.steps import TIME_FUZZ
from ..language import Record, Table, call, kernel, routine
from ..stepping.ledger import mechanical_energy
from .clusters import enter_contact
from .islands import ASLEEP, SMOOTH, ContactIsland
from .sleep import put_to_sleep, wake
from .world import World

# In m/s^2: a field or a wind that would give a sleeper more than this wakes it.
STIR = 0.01
# In m: a box that is turned inside out by this much meets no other, and still has its place in the tree.
INSIDE_OUT = Vec3(1e6, 1e6, 1e6)


class Sleeper(Record):
    island: ContactIsland
    is_waiting: bool
    wakes_at: float
    is_absent: bool  # until then; it then gets these:
    speeds: Motion
    groups: int


class Sleepers(Record):
    world: World
    rows: Table[Sleeper]


@kernel
def engage(world: World, island: ContactIsland) -> None:
    """Take an island that has not begun from its own integrator."""
    if island.state == SMOOTH:
        island.stepper.system.epoch = world.time * (1 + TIME_FUZZ)
        revisit(island.stepper)
        enter_contact(world, island)
        call(world.routines.place_colliders, island)
        island.leader, island.next_in_cluster, world.has_awake = island.index, -1, False


@kernel
def feel_forces(world: World, island: ContactIsland) -> None:
    """Evaluate its laws where it stands, in the middle of the tick."""
    island.stepper.start = island.stepper.system.epoch = 0.5 * (world.time + world.end)
    call(world.routines.evaluate_forces, island)


@routine
def lay_sleepers(sleepers: Sleepers) -> None:
    world = sleepers.world
    for sleeper in sleepers.rows:
        island = sleeper.island
        if sleeper.is_waiting:
            engage(world, island)
            call(world.routines.evaluate_forces, island)
            call(world.routines.place_colliders, island)
            energy = mechanical_energy(island.stepper.system)
            if sleeper.is_absent:
                sleeper.speeds = Motion(vector_at(island.stepper.y0, 9), vector_at(island.stepper.y0, 6))
                for collider in island.colliders:
                    sleeper.groups, collider.groups, place = (
                        sleeper.groups | collider.groups,
                        0,
                        collider.pose.position,
                    )
                    world.search.tree.boxes[collider.index] = Box(place + INSIDE_OUT, place - INSIDE_OUT)
            put_to_sleep(island)
            island.balance += mechanical_energy(island.stepper.system) - energy


@routine
def wake_sleepers(sleepers: Sleepers) -> None:
    world = sleepers.world
    for sleeper in sleepers.rows:
        island = sleeper.island
        if not sleeper.is_waiting:
            continue
        is_due = world.time * (1 + TIME_FUZZ) >= sleeper.wakes_at
        sleeper.is_waiting = island.state == ASLEEP
        if sleeper.is_waiting and island.is_pushed and not (is_due or sleeper.is_absent):
            feel_forces(world, island)
            is_due, world.budget = island.stepper.system.stir > STIR, world.budget - 1 - len(island.riders)
        if sleeper.is_waiting and is_due:
            if sleeper.is_absent:
                put_vector(island.stepper.y0, 6, sleeper.speeds.linear)
                put_vector(island.stepper.y0, 9, sleeper.speeds.angular)
                for collider in island.colliders:
                    collider.groups = sleeper.groups
            wake(world, island)
            sleeper.is_waiting = False
    world.budget -= len(sleepers.rows) // 64
