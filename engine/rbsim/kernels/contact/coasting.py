"""The motion of an engaged island between two kicks, with no forces."""

from __future__ import annotations

import math

from ..algebra.rotations import exp, normalized
from ..algebra.spatial import motion_at
from ..algebra.vectors import cross, dot, solve
from ..dynamics.kinematics import put_quaternion, put_vector, quaternion_at, vector_at
from ..integrators.stepper import Stepper, copy, displace
from ..language import Scalar, call, kernel, real, routine
from ..stepping.ledger import kinetic_energy
from .islands import NO_TURN, ContactIsland, fastest_spin, visit_coasting
from .tolerances import COASTING_ERROR

# In radians: the largest turn in one piece of a coast, and one so slight that the midpoint rule is as good as any.
LARGEST_PIECE, SLIGHT_TURN = 0.5, 2e-3
MOST_PIECES = 256
# In radians: up to this turn, a steered mechanism coasts by the midpoint rule.
STEERED_TURN = 0.1


@kernel
def coast_lone_body(stepper: Stepper, duration: Scalar) -> None:
    """The midpoint rule on Euler's equation, which keeps energy and angular momentum to round-off.

    It turns by Cayley's map, and its step is stretched so that the angle comes out right.
    """
    q, y, inertia = stepper.q0, stepper.y0, stepper.system.links[0].own_inertia.rotational
    spin = middle = vector_at(y, 9)
    stretch = 1.0 + 0.0 * spin.x
    for _ in range(40):
        square = dot(middle, middle) * (duration * duration)
        stretch = 1 + square * (1 / 12 + square * (1 / 120 + square * (17 / 20160 + square * (31 / 362880))))
        better = spin - solve(inertia, cross(middle, inertia * middle)) * (0.5 * duration * stretch)
        settled = dot(better - middle, better - middle) <= 1e-28 * dot(spin, spin)
        middle = better
        if settled:
            break
    put_vector(q, 0, vector_at(q, 0) + vector_at(y, 6) * duration)
    put_quaternion(q, 3, normalized(quaternion_at(q, 3) * exp(middle * duration)))
    put_vector(y, 9, middle * 2 - spin)


@kernel
def coast_links(island: ContactIsland, duration: Scalar, turn: float) -> float:
    """Find the state after a coast, as the island's `total`. Returns its error, as a share of the energy.

    It takes the classic Runge-Kutta step, or less where that is as good.
    """
    stepper, total = island.stepper, island.total
    copy(stepper.y0, stepper.y)
    copy(stepper.y0, total)
    stages, energy = (
        4
        if turn > SLIGHT_TURN * math.sqrt(island.coasting_error / COASTING_ERROR)
        else 2
        if turn > NO_TURN
        else 0,
        0.0,
    )
    for at in range(0 if stages else len(total) // 2):
        total[at] = total[len(total) // 2 + at] * duration
    first = 0
    if len(island.drift) and stages and turn < STEERED_TURN and not island.had_impulsive_kick:
        # A kick changes the slope so little that the one from before it leads to the middle.
        first, stages, nv = 1, 2, len(island.drift)
        for at in range(nv):
            stepper.y[at] = stepper.y0[nv + at] * (0.5 * duration)
            stepper.y[nv + at] += island.drift[at] * (0.5 * duration)
    for index in range(first, stages):
        visit_coasting(island, 2)
        energy = energy if index else real(kinetic_energy(stepper.system))
        weight = duration * (index if stages == 2 else 1 / 6 if index % 3 == 0 else 1 / 3)
        node = duration * (1.0 if index == 2 else 0.5)
        for at in range(len(total)):
            total[at] += stepper.slope[at] * weight
            stepper.y[at] = stepper.y0[at] + stepper.slope[at] * node
    is_driven = False
    for dof in stepper.system.dofs:
        is_driven |= dof.driven
    if stages < 4 or is_driven:
        return 0.0
    copy(total, stepper.y)
    visit_coasting(island, 1)
    return abs(real(kinetic_energy(stepper.system)) - energy) / energy


@routine
def coast(island: ContactIsland) -> None:
    """Move the stepper's state on by the island's `duration`, which may be below zero."""
    stepper, total, duration = island.stepper, island.total, island.duration
    turn = abs(real(duration)) * fastest_spin(island)
    pieces = max(math.ceil(turn / LARGEST_PIECE), 1) if turn < 1e4 else 1
    done = 0
    while done < pieces:
        if island.is_lone:
            coast_lone_body(stepper, duration / pieces)
        elif coast_links(island, duration / pieces, turn) > island.coasting_error and pieces < MOST_PIECES:
            pieces, done = 2 * pieces, 2 * done
            continue
        else:
            displace(stepper.system, stepper.q0, total, stepper.q0)
            for at in range(len(total) // 2, len(total)):
                stepper.y0[at] = total[at]
        done += 1
    island.pieces = pieces


@routine
def shift_links(island: ContactIsland) -> None:
    """Move a mechanism by its `shift`, and give its links the velocities that are nearest to those they had.

    If its joints kept their speeds, a light link that spins fast would swing the heavy ones about.
    """
    stepper, system = island.stepper, island.stepper.system
    copy(stepper.y0, stepper.y)
    visit_coasting(island, 1)
    for link in system.links:
        link.correction = link.velocity
        if link.inertia.mass > 0:
            link.correction = motion_at(link.velocity, link.inertia.moment / link.inertia.mass)
    displace(system, stepper.q0, island.shift, stepper.q0)
    copy(stepper.q0, system.q)
    call(island.coasting_laws[0].routine, system)
    for link in system.links:
        if link.inertia.mass > 0:
            link.correction = motion_at(link.correction, -link.inertia.moment / link.inertia.mass)
        link.demand = link.inertia * (link.velocity - link.correction)
    call(island.coasting_laws[1].routine, system)
    for dof in system.dofs:
        stepper.y0[len(system.dofs) + dof.index] += dof.acceleration
