"""Shards that ride on a link. It has their inertia and their colliders, and passes its motion to them."""

from __future__ import annotations

from ..algebra.rotations import quaternion_of
from ..algebra.spatial import NO_WRENCH, motion_at, power
from ..algebra.vectors import transpose
from ..contact.islands import ContactIsland, Rider
from ..dynamics.kinematics import put_quaternion, put_vector, quaternion_at
from ..forces.applied import body_on, push
from ..integrators.stepper import show_state
from ..language import call, kernel, routine, run_all


@kernel
def place_rider(rider: Rider) -> None:
    """Give its own link and coordinates the motion of the one that it rides on."""
    link, stepper, carrier = rider.island.links[0], rider.island.stepper, rider.link
    link.pose = carrier.pose * rider.frame
    link.velocity = motion_at(carrier.velocity, link.pose.position - carrier.pose.position)
    put_vector(stepper.q0, 0, link.pose.position)
    put_quaternion(stepper.q0, 3, quaternion_of(link.pose.rotation, quaternion_at(stepper.q0, 3)))
    put_vector(stepper.y0, 6, link.velocity.linear)
    put_vector(stepper.y0, 9, transpose(link.pose.rotation) * link.velocity.angular)


@routine
def push_riders(island: ContactIsland) -> None:
    """A force law that passes on what the riders' own laws do to them."""
    system = island.stepper.system
    for rider in island.riders:
        if rider.island.is_pushed:
            own, total = rider.island.stepper.system, NO_WRENCH
            place_rider(rider)
            rider.island.stepper.start, own.epoch = system.time, system.epoch
            call(rider.evaluate, rider.island)
            for body in own.bodies:
                total += body.applied
            arm = own.links[0].pose.position - rider.link.pose.position
            system.power += power(push(body_on(system, rider.link), arm, total), total)
            system.stir = max(system.stir, own.stir)


@routine
def record_riders(island: ContactIsland) -> None:
    for rider in island.riders:
        place_rider(rider)
        show_state(rider.island.stepper)
        # The first writes its state. Its energy counts with the link's.
        task = rider.island.smooth[0].recorders[0]
        call(task.routine, task.record)


@routine
def probe_riders(island: ContactIsland) -> None:
    for rider in island.riders:
        place_rider(rider)
        show_state(rider.island.stepper)
        run_all(rider.island.smooth[0].probes)
